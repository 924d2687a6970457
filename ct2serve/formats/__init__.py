"""From a file to units of text, and from their translations back to a file.

A format is one module and one line of `FORMATS`, which the command line, the Python API, the page
and every protocol share.
"""

import dataclasses
import io
import pkgutil
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any, BinaryIO, NamedTuple, cast

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats import plain
from ct2serve.formats.declarations import Declarations, in_html, in_po, in_xhtml, in_xml
from ct2serve.formats.decoding import Encoding, chunks_of, own_encoding, read_blocks
from ct2serve.formats.document import (
    WHOLE_FILE,
    Document,
    FileOptions,
    ReaderWarning,
    RecordOptions,
    TextCount,
    TooMuchText,
)
from ct2serve.formats.selection import Selection
from ct2serve.text.notices import Notice


class FileFormat(NamedTuple):
    """`reader` is imported when it is first used. It takes the file's text, or the file itself if
    it is `zipped`, and the `FileOptions`. That of a dataset takes what `read_file` gives it."""

    name: str
    reader: str  # module:function, inside this package
    declarations: Declarations | None = None  # finds where a file names its own encoding
    zipped: bool = False
    is_dataset: bool = False
    is_bilingual: bool = False  # it holds translations beside their sources, so it may be finished

    def read(self, *arguments: object) -> Any:
        return pkgutil.resolve_name(f"{__name__}.{self.reader}")(*arguments)


_JSON_LINES = FileFormat("JSON Lines", "records.json_lines:read", is_dataset=True)
_CSV = FileFormat("CSV", "records.table:read_csv", is_dataset=True)
_TSV = FileFormat("TSV", "records.table:read_tsv", is_dataset=True)

FORMATS = {
    ".txt": FileFormat("Plain text", "plain:read"),
    ".html": FileFormat("HTML", "html:parse", in_html),
    ".htm": FileFormat("HTML", "html:parse", in_html),
    ".srt": FileFormat("SubRip subtitles", "subtitles:parse_srt"),
    ".vtt": FileFormat("WebVTT subtitles", "subtitles:parse_vtt"),
    ".ass": FileFormat("SubStation Alpha subtitles", "substation:parse"),
    ".ssa": FileFormat("SubStation Alpha subtitles", "substation:parse"),
    ".po": FileFormat("gettext catalogue", "po:parse", in_po, is_bilingual=True),
    ".pot": FileFormat("gettext template", "po:parse", in_po, is_bilingual=True),
    ".md": FileFormat("Markdown", "markdown:parse"),
    ".markdown": FileFormat("Markdown", "markdown:parse"),
    ".mdx": FileFormat("MDX", "markdown:parse_mdx"),
    ".json": FileFormat("JSON", "json:parse"),
    ".arb": FileFormat("Flutter resources", "json:parse"),
    ".yaml": FileFormat("YAML", "yaml:parse"),
    ".yml": FileFormat("YAML", "yaml:parse"),
    ".properties": FileFormat("Java properties", "properties:parse"),
    ".resx": FileFormat(".NET resources", "resx:parse", in_xml),
    ".strings": FileFormat("Apple strings", "apple_strings:parse"),
    ".xcstrings": FileFormat("Apple string catalogue", "xcstrings:parse", is_bilingual=True),
    ".xml": FileFormat("XML, or Android resources", "xml:parse", in_xml),
    ".xhtml": FileFormat("XHTML", "xml:parse", in_xhtml),
    ".xlf": FileFormat("XLIFF", "xliff:parse", in_xml, is_bilingual=True),
    ".xliff": FileFormat("XLIFF", "xliff:parse", in_xml, is_bilingual=True),
    ".docx": FileFormat("Word document", "office.docx:read", zipped=True),
    ".pptx": FileFormat("PowerPoint presentation", "office.pptx:read", zipped=True),
    ".xlsx": FileFormat("Excel workbook", "office.xlsx:read", zipped=True),
    ".odt": FileFormat("OpenDocument text", "office.odf:read_text", zipped=True),
    ".odp": FileFormat("OpenDocument presentation", "office.odf:read_presentation", zipped=True),
    ".epub": FileFormat("EPUB book", "office.epub:read", zipped=True),
    ".jsonl": _JSON_LINES,
    ".ndjson": _JSON_LINES,
    ".csv": _CSV,
    ".tsv": _TSV,
    ".parquet": FileFormat("Parquet", "records.parquet:read", zipped=True, is_dataset=True),
    ".jsonl.gz": _JSON_LINES._replace(zipped=True),
    ".ndjson.gz": _JSON_LINES._replace(zipped=True),
    ".json.gz": _JSON_LINES._replace(zipped=True),
    ".csv.gz": _CSV._replace(zipped=True),
    ".tsv.gz": _TSV._replace(zipped=True),
}
SUFFIXES = tuple(FORMATS)
DATASET_SUFFIXES = tuple(suffix for suffix, kind in FORMATS.items() if kind.is_dataset)
DOCUMENT_SUFFIXES = tuple(suffix for suffix, kind in FORMATS.items() if not kind.is_dataset)


# On the command line and in Python, a file with an unknown extension, such as `news.en`, is read as
# plain text. Those in `_BINARY` and `_KEYED` are refused, and those in `_STRUCTURED` get a warning.
_BINARY = {
    ".pdf": "PDF", ".doc": "old Word", ".xls": "old Excel", ".ppt": "old PowerPoint",
    ".docm": "Word macro", ".xlsm": "Excel macro", ".pptm": "PowerPoint macro", ".rtf": "RTF",
    ".ods": "OpenDocument spreadsheet", ".odg": "OpenDocument drawing", ".pages": "Pages",
    ".mobi": "Mobipocket", ".mo": "compiled gettext",
    ".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zip": "zip", ".tar": "tar", ".7z": "7-Zip",
    ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".gif": "GIF", ".webp": "WebP",
}  # fmt: skip
_KEYED = {
    ".ts": "Qt Linguist or TypeScript", ".ftl": "Fluent", ".stringsdict": "Apple plural",
    ".plist": "Property list", ".tmx": "Translation memory", ".ini": "INI", ".toml": "TOML",
    ".json5": "JSON5", ".jsonc": "Commented JSON", ".desktop": "Desktop entry", ".dtd": "DTD",
}  # fmt: skip
_STRUCTURED = (".tex", ".rst", ".adoc", ".svg", ".js", ".php", ".py", ".sbv", ".ttml", ".eml")


def suffix_of(path: PurePath) -> str:
    """Its extension, such as ".docx" or ".jsonl.gz"."""
    both = "".join(path.suffixes[-2:])
    return both if both.lower() in FORMATS else path.suffix


def format_of(suffix: str) -> FileFormat:
    if found := FORMATS.get(suffix.lower()):
        return found
    name = (_BINARY | _KEYED).get(suffix.lower())
    subject = f"{name} files" if name else "Files"
    raise BadRequest(
        "unsupported_format",
        f"{subject} that end in {quoted(suffix)} cannot be translated. "
        f"Expected one of {', '.join(SUFFIXES)}.",
    )


def format_named(name: str) -> str:
    """The extension for a format's name, such as "txt". An unknown name is refused."""
    format_of(suffix := f".{name.lstrip('.')}")
    return suffix


def local_format(suffix: str) -> tuple[str, Notice | None]:
    """The format in which to read a user's own file, and a warning if that may break it."""
    if (suffix := suffix.lower()) in FORMATS or suffix in _BINARY:
        format_of(suffix)  # refuses a binary file
        return suffix, None
    if suffix in _KEYED:
        raise BadRequest(
            "unsupported_format",
            f"{_KEYED[suffix]} files that end in {quoted(suffix)} cannot be translated: their keys "
            "and syntax would change too. To read one as plain text all the same, give --format "
            'txt, or format="txt" in Python.',
        )
    message = (
        f"A {suffix} file is read as plain text, so its keys, separators and syntax may change too."
    )
    return ".txt", Notice("read_as_plain_text", message) if suffix in _STRUCTURED else None


def read_file(file: BinaryIO, name: str, suffix: str, options: FileOptions) -> Iterator[Document]:
    """Read a file in the format of `suffix`. `name` is what an error calls it. This blocks.

    No format can pass `options.text_limit`, since its documents are counted here.
    """
    count = TextCount(options)
    for document in _documents(file, name, suffix, options):
        count.add(document.characters)
        yield document


def _documents(file: BinaryIO, name: str, suffix: str, options: FileOptions) -> Iterator[Document]:
    kind, (fields, skip, *_) = format_of(suffix), options.records
    if kind.is_dataset:
        yield from kind.read(file, name, options, suffix.lower().endswith(".gz"))
    elif options.records != RecordOptions(fields, skip):
        raise BadRequest(
            "invalid_option",
            f"{name} is read as {kind.name}, which has no records. A suffix, details and a text "
            f"format are for {', '.join(DATASET_SUFFIXES)}. If it is a dataset with another "
            "extension, rename it, or name its format with --format.",
        )
    elif suffix.lower() == ".txt":
        skipped = Selection(fields, skip).skipped(name, options.is_one_of_many)
        for document in plain.read(read_blocks(file, name, options.encoding), options):
            yield dataclasses.replace(document, skipped=skipped)
    else:
        yield _read_whole(file, name, kind, options)


def _read_whole(file: BinaryIO, name: str, kind: FileFormat, options: FileOptions) -> Document:
    content: BinaryIO | str
    file, encoding = file if file.seekable() else io.BytesIO(file.read()), Encoding()
    if kind.zipped:
        content, size = file, file.seek(0, io.SEEK_END)
        file.seek(0)
    else:
        if not options.encoding:
            start = file.tell()
            encoding = own_encoding(chunks_of(file), name, kind.declarations)
            file.seek(start)
        blocks = list(read_blocks(file, name, options.encoding or encoding.codec))
        content, size = "".join(text for text, _ in blocks), sum(size for _, size in blocks)
        del blocks

    def read(selection: Selection) -> Document:
        return cast(Document, kind.read(content, dataclasses.replace(options, selection=selection)))

    document, selection = _minding_twins(read, options.records)
    skipped = selection.skipped(name, options.is_one_of_many)
    warnings = [*_about(encoding), *document.warnings]
    return dataclasses.replace(document, size=size, skipped=skipped, warnings=warnings)


def _about(encoding: Encoding) -> Iterator[ReaderWarning]:
    if encoding.set_aside:
        message = (
            f"The file declares the encoding {quoted(encoding.set_aside)}, but its bytes are "
            "UTF-8, so it was read as that. If letters came out wrong, name the encoding."
        )
        yield ReaderWarning(Notice("read_as_utf8", message), WHOLE_FILE, 0)


def _minding_twins(
    read: Callable[[Selection], Document], records: RecordOptions
) -> tuple[Document, Selection]:
    """A file with twins such as `Title` and `title` is read again, and may then have less text."""
    selection = Selection(records.fields, records.skip)
    try:
        document = read(selection)
    except TooMuchText:
        if not (narrowest := selection.narrowest()):
            raise
        read(narrowest)
        if not (stricter := narrowest.minding_case()):
            raise
    else:
        if not (stricter := selection.minding_case()):
            return document, selection
    return read(stricter), stricter

"""From a file to units of text, and from their translations back to a file.

A format is one module and one line of `FORMATS`, which the command line, the Python API, the page
and every protocol share.
"""

import pkgutil
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.document import Document, FileOptions, TextDocument


class FileFormat(NamedTuple):
    """A text format's reader is `(str, FileOptions) -> TextDocument`, and a zipped format's is
    `(BinaryIO, FileOptions) -> Document`. A reader is imported when it is first used."""

    name: str
    reader: str  # module:function, inside this package
    zipped: bool = False

    def read(self, content: str | BinaryIO, options: FileOptions) -> Any:
        return pkgutil.resolve_name(f"{__name__}.{self.reader}")(content, options)


FORMATS = {
    ".txt": FileFormat("Plain text", "plain:parse"),
    ".html": FileFormat("HTML", "html:parse"),
    ".htm": FileFormat("HTML", "html:parse"),
    ".srt": FileFormat("SubRip subtitles", "subtitles:parse_srt"),
    ".vtt": FileFormat("WebVTT subtitles", "subtitles:parse_vtt"),
    ".po": FileFormat("gettext catalogue", "po:parse"),
    ".pot": FileFormat("gettext template", "po:parse"),
    ".md": FileFormat("Markdown", "markdown:parse"),
    ".markdown": FileFormat("Markdown", "markdown:parse"),
    ".json": FileFormat("JSON", "json:parse"),
    ".arb": FileFormat("Flutter resources", "json:parse"),
    ".yaml": FileFormat("YAML", "yaml:parse"),
    ".yml": FileFormat("YAML", "yaml:parse"),
    ".xml": FileFormat("XML, or Android resources", "xml:parse"),
    ".xhtml": FileFormat("XHTML", "xml:parse"),
    ".xlf": FileFormat("XLIFF", "xliff:parse"),
    ".xliff": FileFormat("XLIFF", "xliff:parse"),
    ".docx": FileFormat("Word document", "office.docx:read", zipped=True),
    ".pptx": FileFormat("PowerPoint presentation", "office.pptx:read", zipped=True),
    ".xlsx": FileFormat("Excel workbook", "office.xlsx:read", zipped=True),
    ".odt": FileFormat("OpenDocument text", "office.odf:read_text", zipped=True),
    ".odp": FileFormat("OpenDocument presentation", "office.odf:read_presentation", zipped=True),
    ".epub": FileFormat("EPUB book", "office.epub:read", zipped=True),
}
SUFFIXES = tuple(FORMATS)


def format_of(suffix: str) -> FileFormat:
    if found := FORMATS.get(suffix.lower()):
        return found
    raise BadRequest(
        "unsupported_format",
        f"Files that end in {quoted(suffix)} cannot be translated. "
        f"Expected one of {', '.join(SUFFIXES)}.",
    )


def read_document(file: BinaryIO, suffix: str, options: FileOptions) -> Document:
    """Read a file of the format that `suffix` names. A zipped one must be seekable."""
    if (kind := format_of(suffix)).zipped:
        document: Document = kind.read(file, options)
        return document
    parsed: TextDocument = kind.read(
        file.read().decode(options.encoding).removeprefix("\ufeff"), options
    )

    def write(translations: Sequence[str], output: BinaryIO) -> None:
        output.write(parsed.render(translations).encode())

    return Document(parsed.units, write, parsed.options)


def parse_document(text: str, suffix: str, target: str) -> TextDocument:
    """Read a text format from a string. A byte-order mark is dropped."""
    parsed: TextDocument = format_of(suffix).read(text.removeprefix("\ufeff"), FileOptions(target))
    return parsed

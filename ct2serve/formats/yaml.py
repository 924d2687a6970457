"""Messages in YAML. Strings change, and keys, comments, anchors and order do not."""

from collections.abc import Iterator

from ct2serve.formats import keys
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.entries import Entries, Entry, Sibling
from ct2serve.formats.locales import is_source
from ct2serve.text.plurals import CATEGORIES
from ct2serve.text.readers import yaml_strings
from ct2serve.text.readers.yaml_strings import InvalidYaml, Scalar

_LONGEST_INDENT = 400


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    entries = Entries(edits, options)
    roots: dict[str, Scalar] = {}
    pairs: dict[int, tuple[Scalar, Scalar]] = {}  # of plural forms, by where their values start
    count, before = 0, None
    for scalar in _scalars(text):
        if scalar.is_key:
            entries.add_key(scalar.path)
            if len(scalar.path) == 1 and len(roots) < 2:
                roots[scalar.value] = scalar
        elif not declare_language(edits, scalar, options):
            entries.add(Entry(scalar.path, value := yaml_strings.value_of(text, scalar)))
            if before and before.is_key and before.value.endswith(CATEGORIES):
                pairs[value.start] = before, scalar
        count, before = count + 1, scalar
    # Rails keeps all messages under their language's code. If that key stayed, the application
    # would load the translation in place of the original.
    for root in roots.values() if len(roots) == 1 and count > 2 else ():
        if is_source(root.value, options):
            edits.replace(root.start, root.end, yaml_strings.spelled(root, options.target))

    def sibling_of(entry: Entry) -> Sibling | None:
        pair = pairs.get(entry.value.start)
        return _sibling(edits, *pair) if pair else None

    entries.add_units(sibling_of)
    return edits.document()


def _scalars(text: str) -> Iterator[Scalar]:
    try:
        yield from yaml_strings.scalars(text, 0, len(text))
    except InvalidYaml as error:
        raise malformed("YAML", error.line, error.problem) from None


def _sibling(edits: Edits, key: Scalar, value: Scalar) -> Sibling | None:
    """None if the key has an anchor or a `?` before it, which a new key would take over."""
    start = edits.line_start(key.start)
    before = edits.text[max(start, key.start - _LONGEST_INDENT) : key.start]
    if key.in_flow and before.rstrip()[-1:] in ("", ",", "{"):
        space = ", " if before.strip() else "," + edits.newline + before
    elif not key.in_flow and not before.strip(" -"):
        space = edits.newline + " " * (key.start - start)
    else:
        return None
    # A block's last line end is no part of the text that is translated.
    ending = value.value[len(value.value.rstrip()) :] if value.style in ("|", ">") else ""

    def write(name: str, new: str) -> str:
        is_symbol = not key.style and name.startswith(":")
        written = name if is_symbol else yaml_strings.spelled(key, name)
        return f"{written}: {yaml_strings.spelled(value, new + ending)}{space}"

    return Sibling(key.start, write)


def declare_language(edits: Edits, scalar: Scalar, options: FileOptions) -> bool:
    """If the value is the file's language, as in `lang: en`, change it and return true."""
    if declares := not scalar.is_key and keys.names_source(scalar.path, scalar.value, options):
        edits.replace(scalar.start, scalar.end, yaml_strings.spelled(scalar, options.target))
    return declares

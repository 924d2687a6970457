"""Messages in YAML. Strings change, and keys, comments, anchors and order do not."""

import itertools

from ct2serve.formats import keys
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.entries import Entry, Sibling, add_entries
from ct2serve.formats.locales import is_source
from ct2serve.text.plurals import CATEGORIES
from ct2serve.text.readers import yaml_strings
from ct2serve.text.readers.yaml_strings import InvalidYaml, Scalar

_LONGEST_INDENT = 400


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    try:
        scalars = list(yaml_strings.scalars(text, 0, len(text)))
    except InvalidYaml as error:
        raise malformed("YAML", error.line, error.problem) from None
    # Rails keeps all messages under their language's code. If that key stayed, the application
    # would load the translation in place of the original.
    roots = list({key.value: key for key in scalars if key.is_key and len(key.path) == 1}.values())
    if len(roots) == 1 and len(scalars) > 2 and is_source(roots[0].value, options):
        edits.replace(roots[0].start, roots[0].end, yaml_strings.spelled(roots[0], options.target))
    entries = [
        Entry(scalar.path, yaml_strings.value_of(text, scalar))
        for scalar in scalars
        if not scalar.is_key and not declare_language(edits, scalar, options)
    ]
    pairs = {
        yaml_strings.value_of(text, value).start: (key, value)
        for key, value in itertools.pairwise(scalars)
        if key.is_key and not value.is_key and key.value.endswith(CATEGORIES)
    }
    paths = {scalar.path for scalar in scalars if scalar.is_key}

    def sibling_of(entry: Entry) -> Sibling | None:
        pair = pairs.get(entry.value.start)
        return _sibling(edits, *pair) if pair else None

    add_entries(edits, entries, paths, sibling_of, options)
    return edits.document()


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

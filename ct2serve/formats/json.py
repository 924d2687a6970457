"""Messages in JSON. Strings change, and keys, numbers, comments and layout do not."""

import re

from ct2serve.formats import json_syntax, keys
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.entries import Entries, Entry, Sibling
from ct2serve.formats.json_syntax import spelled
from ct2serve.text.plurals import CATEGORIES
from ct2serve.text.ranges import Range
from ct2serve.text.readers.yaml_strings import Value

# The notes of ARB and MediaWiki ("@save", "@metadata"), and the keys of JSON's own tools.
_NOT_A_MESSAGE = re.compile(r"@\S{1,200}+\Z|\$(?:schema|id|ref|comment)\Z|_{1,2}comment|//")


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    if not text.strip():
        return edits.document()
    entries = Entries(edits, options)
    plural_keys: dict[int, Range] = {}  # by where their values start
    key, note = (0, 0), None  # where the latest key is, and the path of the latest note
    for path, is_key, value, start, end in json_syntax.strings(edits):
        is_note = note is not None and path[: len(note)] == note
        if is_key:
            key = start, end
            if not is_note and _NOT_A_MESSAGE.match(value):
                note = path
            elif not is_note:
                entries.add_key(path)
        elif (is_arb := path == ("@@locale",)) or keys.names_source(path, value, options):
            edits.replace(start, end, spelled(options.target.replace("-", "_" if is_arb else "-")))
        elif not is_note:
            entries.add(Entry(path, Value(start, end, value, spelled)))
            if path and str(path[-1]).endswith(CATEGORIES):
                plural_keys[start] = key

    def sibling_of(entry: Entry) -> Sibling:
        start, end = plural_keys[entry.value.start]
        colon = json_syntax.colon(edits, end, entry.value.start)
        space = json_syntax.space_before(edits, start)
        return Sibling(start, lambda key, new: f"{spelled(key)}{colon}{spelled(new)},{space}")

    entries.add_units(sibling_of)
    return edits.document()

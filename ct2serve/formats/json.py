"""Messages in JSON. Strings change, and keys, numbers, comments and layout do not."""

import bisect
import re
from typing import Any

from ct2serve.formats import json_syntax, keys
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.entries import Entry, Sibling, add_entries
from ct2serve.formats.json_syntax import Object, spelled
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import KeyPath

# The notes of ARB and MediaWiki ("@save", "@metadata"), and the keys of JSON's own tools.
_NOT_A_MESSAGE = re.compile(r"@\S{1,200}+\Z|\$(?:schema|id|ref|comment)\Z|_{1,2}comment|//")


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    if not text.strip():
        return edits.document()
    root, _, strings = json_syntax.load(edits)
    spans = iter(strings)
    entries: list[Entry] = []
    paths: set[KeyPath] = set()

    def read(value: Any, path: KeyPath, is_note: bool) -> None:
        if isinstance(value, Object):
            for key, member in value:
                next(spans)
                inner, in_note = (*path, key), is_note or bool(_NOT_A_MESSAGE.match(key))
                if not in_note:
                    paths.add(inner)
                read(member, inner, in_note)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                read(item, (*path, index), is_note)
        elif isinstance(value, str):
            span = next(spans)
            if (is_arb := path == ("@@locale",)) or keys.names_source(path, value, options):
                edits.replace(*span, spelled(options.target.replace("-", "_" if is_arb else "-")))
            elif not is_note:
                entries.append(Entry(path, Value(*span, value, spelled)))

    def sibling_of(entry: Entry) -> Sibling:
        start, end = strings[bisect.bisect_left(strings, entry.value[:2]) - 1]  # of its key
        colon = json_syntax.colon(edits, end, entry.value.start)
        space = json_syntax.space_before(edits, start)
        return Sibling(start, lambda key, new: f"{spelled(key)}{colon}{spelled(new)},{space}")

    read(root, (), False)
    add_entries(edits, entries, paths, sibling_of, options)
    return edits.document()

"""Messages in JSON. Strings change, and keys, numbers, comments and layout do not."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ct2serve.formats import keys
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.text.readers.yaml_strings import MAX_DEPTH, TOO_DEEP, Value
from ct2serve.text.unit import KeyPath

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}")
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]")
# The notes of ARB and MediaWiki ("@save", "@metadata"), and the keys of JSON's own tools.
_NOT_A_MESSAGE = re.compile(r"@\S{1,200}+\Z|\$(?:schema|id|ref|comment)\Z|_{1,2}comment|//")
# Formats in which each message is an object: the key of its text, and the other keys it may have.
_ENTRY_SHAPES = {
    "message": {"description", "meaning", "placeholders", "content", "example"},  # web extensions
    "defaultMessage": {"description", "id", "file", "start", "end", "line", "col"},  # FormatJS
    "string": {"context", "developer_comment", "character_limit", "comment"},  # Transifex
    "translation": {"id"},  # go-i18n
}


class _Object(list[tuple[str, Any]]):
    """An object's members in their order, repeated keys included."""


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text)
    if not text.strip():
        return edits.document()
    # Browsers and editors accept comments and trailing commas, so those become spaces.
    plain = _STRING_OR_LAST_COMMA.sub(_blank, _STRING_OR_COMMENT.sub(_blank, text))
    spans = iter(_string_spans(plain, edits))
    try:
        root = json.loads(plain, object_pairs_hook=_Object, parse_int=float)
    except json.JSONDecodeError as error:
        column = error.pos - edits.line_start(error.pos) + 1
        problem = f"is not valid at column {column}: {error.msg.removesuffix(' at')}. Correct it."
        raise malformed("JSON", edits.line(error.pos), problem) from None

    def strings(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str, tuple[int, int]]]:
        if isinstance(value, _Object):
            keys.check_plural_keys(edits, dict(value), path, options.target)
            for key, member in value:
                next(spans)
                yield from strings(member, (*path, key))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from strings(item, (*path, index))
        elif isinstance(value, str):
            yield path, value, next(spans)

    text_key = _text_key(root)
    for path, value, span in strings(root, ()):
        if (is_arb := path == ("@@locale",)) or keys.names_source(path, value, options):
            edits.replace(*span, _spelled(options.target.replace("-", "_" if is_arb else "-")))
        elif any(isinstance(key, str) and _NOT_A_MESSAGE.match(key) for key in path):
            continue
        elif text_key is None or path[1:2] == (text_key,):
            shown = path[:1] if text_key and len(path) == 2 else path
            keys.add_value(edits, Value(*span, value, _spelled), shown, options)
    return edits.document()


def _blank(found: re.Match[str]) -> str:
    return found[1] or " " * len(found[0])


def _spelled(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _string_spans(text: str, edits: Edits) -> list[tuple[int, int]]:
    """Where each key and each string is written. The `json` module does not tell."""
    spans, depth = [], 0
    for found in _STRING_OR_BRACKET.finditer(text):
        if found[0][0] == '"':
            spans.append(found.span())
        elif (depth := depth + (1 if found[0] in "[{" else -1)) > MAX_DEPTH:
            raise malformed("JSON", edits.line(found.start()), TOO_DEEP)
    return spans


def _text_key(root: Any) -> str | None:
    """If all entries have one of the known shapes, the key that holds their text."""
    if isinstance(root, _Object):
        root = [entry for key, entry in root if not _NOT_A_MESSAGE.match(key)]
    if not isinstance(root, list) or not all(isinstance(entry, _Object) for entry in root):
        return None
    names = [set(dict(entry)) for entry in root]
    for text_key, others in _ENTRY_SHAPES.items():
        if all(entry - others == {text_key} for entry in names):
            return text_key
    return None

"""JSON as people write it, with comments and last commas, and where its parts are written."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.text import stopping
from ct2serve.text.ranges import skip
from ct2serve.text.readers.yaml_strings import MAX_DEPTH, TOO_DEEP
from ct2serve.text.unit import KeyPath

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
# Each of these passes over all that it need not look at in one match, which is far quicker.
_KEPT_OR_COMMENT = re.compile(rf'((?:[^"/]++|{_STRING})++)|{COMMENT}')
_KEPT_OR_LAST_COMMA = re.compile(rf'((?:[^",]++|{_STRING}|,(?!\s*+[\]}}]))++)|,')
_UP_TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|{_STRING})*+([\[\]{{}}]|\Z)')
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]|{COMMENT}")
_BETWEEN_VALUES = re.compile(r"[\s,:]*+")
_DECODER = json.JSONDecoder(parse_int=float)  # Python refuses a whole number of 4,300 digits
_FORGETFUL = json.JSONDecoder(object_hook=bool, parse_int=bool, parse_float=bool)  # keeps no tree
_LONGEST_INDENT = 400


class String(NamedTuple):
    """A key or a value that is a string. The path of a key includes the key."""

    path: KeyPath
    is_key: bool
    value: str
    start: int
    end: int


class Member(NamedTuple):
    """Where a key and its value are written."""

    key_start: int
    key_end: int
    start: int
    end: int


@dataclass(slots=True)
class _Container:
    """An object or an array whose end has not been read yet."""

    path: KeyPath
    is_object: bool
    commas: int = 0
    key: str | None = None  # of the member that is being read


def strings(edits: Edits) -> Iterator[String]:
    """The strings one by one, which `json` cannot give. After the last, the file is validated."""
    text, done, stack = edits.text, 0, list[_Container]()
    for token in stopping.stoppable(_TOKEN.finditer(text)):
        (start, end), path, is_key = token.span(), KeyPath(), False
        if parent := stack[-1] if stack else None:
            if commas := text.count(",", done, start):
                parent.commas, parent.key = parent.commas + commas, None
            is_key = parent.is_object and parent.key is None
            path = (*parent.path, parent.commas if parent.key is None else parent.key)
        sign, done = text[start], end
        if sign in "[{":
            stack.append(_Container(path, sign == "{"))
            if len(stack) > MAX_DEPTH:
                break
        elif sign in "]}":
            del stack[-1:]
        elif sign == '"':
            try:
                value = _DECODER.raw_decode(token[0])[0]
            except json.JSONDecodeError:
                break
            if parent and is_key:
                parent.key, path = value, (*parent.path, value)
            yield String(path, is_key, value, start, end)
    validated(edits)


def validated(edits: Edits) -> str:
    """The text with spaces in the place of its comments and last commas, if it is valid."""
    plain = edits.text
    if not (is_strict := _is_strict(plain)):
        plain = _KEPT_OR_LAST_COMMA.sub(_blank, _KEPT_OR_COMMENT.sub(_blank, plain))
    depth = 0
    for found in stopping.stoppable(_UP_TO_BRACKET.finditer(plain)):
        if (depth := depth + (1 if found[1] in ("[", "{") else -1)) > MAX_DEPTH:
            raise malformed("JSON", edits.line(found.start(1)), TOO_DEEP)
    try:
        if not is_strict:
            _FORGETFUL.decode(plain)
    except json.JSONDecodeError as error:
        column = error.pos - edits.line_start(error.pos) + 1
        problem = f"is not valid at column {column}: {error.msg.removesuffix(' at')}. Correct it."
        raise malformed("JSON", edits.line(error.pos), problem) from None
    return plain


def members(plain: str, start: int) -> dict[str, Member]:
    """Those of the object that begins at this offset of a validated text."""
    found, at = {}, start + 1
    while plain[at := skip(_BETWEEN_VALUES, plain, at, len(plain))] != "}":
        stopping.check()
        key, key_end = value_at(plain, at)
        value_start = skip(_BETWEEN_VALUES, plain, key_end, len(plain))
        _, end = _FORGETFUL.raw_decode(plain, value_start)
        found[key], at = Member(at, key_end, value_start, end), end
    return found


def keys_under(name: str, plain: str, start: int) -> list[str]:
    """The keys of all objects with this name, inside the value that begins at this offset."""
    found: dict[str, None] = {}

    def only_keys(parent: dict[str, Any]) -> dict[str, None]:
        stopping.check()
        if isinstance(named := parent.get(name), dict):
            found.update(named)
        return dict.fromkeys(parent)

    json.JSONDecoder(object_hook=only_keys, parse_int=bool).raw_decode(plain, start)
    return list(found)


def value_at(plain: str, start: int) -> tuple[Any, int]:
    """The value that begins at this offset of a validated text, and its end."""
    return _DECODER.raw_decode(plain, start)


def spelled(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def space_before(edits: Edits, key_start: int) -> str:
    """The line end and indentation before a key, or what space there is if it begins no line."""
    line_start = edits.line_start(key_start)
    before = edits.text[max(line_start, key_start - _LONGEST_INDENT) : key_start]
    return " " * before.endswith(" ") if before.strip() else edits.newline + before


def colon(edits: Edits, key_end: int, value_start: int) -> str:
    """The colon after a key, with its spaces."""
    written = edits.text[key_end:value_start]
    return written if written.strip(" ") == ":" else ": "


def _is_strict(text: str) -> bool:
    try:
        _FORGETFUL.decode(text)
    except (json.JSONDecodeError, RecursionError):
        return False
    return True


def _blank(found: re.Match[str]) -> str:
    stopping.check()
    return found[1] or " " * len(found[0])

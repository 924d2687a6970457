"""JSON as people write it, with comments and last commas, and where its parts are written."""

import json
import re
from typing import Any, NamedTuple

from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.text.ranges import Range, skip
from ct2serve.text.readers.yaml_strings import MAX_DEPTH, TOO_DEEP

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{COMMENT}")
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]")
_BETWEEN_VALUES = re.compile(r"[\s,:]*+")
_DECODER = json.JSONDecoder(parse_int=float)  # Python refuses a whole number of 4,300 digits
_LONGEST_INDENT = 400


class Object(list[tuple[str, Any]]):
    """An object's members in their order, repeated keys included."""


class Parsed(NamedTuple):
    root: Any
    plain: str  # the text with spaces in the place of its comments and last commas
    strings: list[Range]  # where each key and each string is written


class Member(NamedTuple):
    value: Any
    key_start: int
    key_end: int
    start: int
    end: int


def load(edits: Edits) -> Parsed:
    plain = _STRING_OR_LAST_COMMA.sub(_blank, _STRING_OR_COMMENT.sub(_blank, edits.text))
    strings = _string_spans(plain, edits)
    try:
        return Parsed(json.loads(plain, object_pairs_hook=Object, parse_int=float), plain, strings)
    except json.JSONDecodeError as error:
        column = error.pos - edits.line_start(error.pos) + 1
        problem = f"is not valid at column {column}: {error.msg.removesuffix(' at')}. Correct it."
        raise malformed("JSON", edits.line(error.pos), problem) from None


def members(plain: str, start: int) -> dict[str, Member]:
    """Those of the object that begins at this offset of a text that `load` has accepted."""
    found, at = {}, start + 1
    while plain[at := skip(_BETWEEN_VALUES, plain, at, len(plain))] != "}":
        key, key_end = value_at(plain, at)
        value_start = skip(_BETWEEN_VALUES, plain, key_end, len(plain))
        value, end = value_at(plain, value_start)
        found[key], at = Member(value, at, key_end, value_start, end), end
    return found


def value_at(plain: str, start: int) -> tuple[Any, int]:
    """The value that begins at this offset of a text that `load` has accepted, and its end."""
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


def _blank(found: re.Match[str]) -> str:
    return found[1] or " " * len(found[0])


def _string_spans(text: str, edits: Edits) -> list[Range]:
    """The `json` module does not tell where a string is written."""
    spans, depth = [], 0
    for found in _STRING_OR_BRACKET.finditer(text):
        if found[0][0] == '"':
            spans.append(found.span())
        elif (depth := depth + (1 if found[0] in "[{" else -1)) > MAX_DEPTH:
            raise malformed("JSON", edits.line(found.start()), TOO_DEEP)
    return spans

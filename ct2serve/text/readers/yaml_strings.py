"""The strings of YAML: where each is written, and how to write another in its place.

YAML files and the front matter of Markdown are both read with this.
"""

import functools
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import skip
from ct2serve.text.unit import KeyPath

MAX_DEPTH = 100
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, which is the limit."

_CHECKED_EVERY = 512  # characters
_STRING_TAG = "tag:yaml.org,2002:str"
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*+\s++|#[^\r\n]*+\s++)*+")
_BLOCK_HEADER = re.compile(r"[^\r\n]*+\s*+")
# What YAML takes for a line end or does not allow, and JSON leaves unescaped.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Without quotes, these would be syntax, or a value of another type to some parser.
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s\d.+]|: | #|[:\s]$|^[yYnN]?$""")
_SYMBOL = re.compile(r":\S+")  # Ruby's, which names another key


class InvalidYaml(ValueError):
    def __init__(self, text: str, offset: int, problem: str) -> None:
        self.line, self.problem = len(LINE_END.findall(text, 0, offset)) + 1, problem
        super().__init__(f"Line {self.line} {problem}")


class Value(NamedTuple):
    """A string to translate. `write` spells a new one for the range in which this one stands."""

    start: int
    end: int
    text: str
    write: Callable[[str], str]


class _Loader(yaml.SafeLoader):
    """PyYAML refuses `[:day, :month]`, which is valid YAML and common in Rails."""

    def peek(self, index: int = 0) -> str:
        """Every character is looked at here, so even one long comment or text can be stopped."""
        if not (at := self.pointer + index) % _CHECKED_EVERY:
            stopping.check()
        character: str = self.buffer[at]
        return character

    def _at_symbol(self) -> bool:
        scanner: Any = self
        before = scanner.buffer[scanner.pointer - 1]
        return bool(before in "[, \n" and re.fullmatch(r":\w", scanner.prefix(2)))

    def check_value(self) -> bool:
        return not self._at_symbol() and bool(super().check_value())

    def check_plain(self) -> bool:
        return self._at_symbol() or bool(super().check_plain())


class Scalar(NamedTuple):
    """A key or a value that is a string. The path of a key includes the key."""

    path: KeyPath
    is_key: bool
    value: str
    style: str | None
    in_flow: bool  # between brackets or braces
    start: int
    end: int


@dataclass
class _Collection:
    """A mapping or a sequence whose end has not been read yet."""

    path: KeyPath | None  # None for one that is a key, or inside a key
    is_mapping: bool
    is_flow: bool
    nodes: int = 0  # keys count too
    key: str = ""


def scalars(text: str, start: int, end: int) -> Iterator[Scalar]:
    """Read from the parser's events, so that no alias is expanded and no object is built."""
    stack: list[_Collection] = []
    for event in events(text, start, end):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        first, last = _span(event, start)
        path, is_key = _next_path(stack[-1], event) if stack else ((), False)
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_Collection(None if is_key else path, is_mapping, bool(event.flow_style)))
            if len(stack) > MAX_DEPTH:
                raise InvalidYaml(text, first, TOO_DEEP)
        elif (
            isinstance(event, yaml.ScalarEvent)
            and path is not None
            and (is_key or is_string(event))
        ):
            first = skip(_ANCHOR_AND_TAG, text, first, last)
            in_flow = bool(stack) and stack[-1].is_flow
            yield Scalar(path, is_key, event.value, event.style, in_flow, first, last)


def events(text: str, start: int, end: int) -> Iterator[yaml.Event]:
    try:
        yield from yaml.parse(text[start:end], _Loader)
    except yaml.MarkedYAMLError as error:
        at = start + (error.problem_mark.index if error.problem_mark else 0)
        raise InvalidYaml(text, at, f"is not valid: {error.problem}. Correct it.") from None
    except yaml.reader.ReaderError as error:
        problem = (
            f"has the character U+{error.character:04X}, which YAML does not allow. Remove it."
        )
        raise InvalidYaml(text, start + error.position, problem) from None


def _span(event: Any, offset: int) -> tuple[int, int]:
    return offset + event.start_mark.index, offset + event.end_mark.index


def _next_path(parent: _Collection, node: yaml.NodeEvent) -> tuple[KeyPath | None, bool]:
    """Count a node as its parent's next child. Return its path, and whether it is a key."""
    index, parent.nodes = parent.nodes, parent.nodes + 1
    if is_key := parent.is_mapping and index % 2 == 0:
        parent.key = node.value if isinstance(node, yaml.ScalarEvent) else "?"
    if parent.path is None:
        return None, is_key
    return (*parent.path, parent.key if parent.is_mapping else index), is_key


def is_string(event: yaml.ScalarEvent) -> bool:
    if event.tag:
        return event.tag in ("!", _STRING_TAG)
    return bool(event.style) or (
        _reads_as_string(event.value) and not _SYMBOL.fullmatch(event.value)
    )


def _reads_as_string(plain: str) -> bool:
    resolver: Any = yaml.resolver.Resolver()
    return bool(resolver.resolve(yaml.ScalarNode, plain, (True, False)) == _STRING_TAG)


def spelled(scalar: Scalar, new: str) -> str:
    """The new value in the scalar's own style where that can hold it, or else in double quotes."""
    if not re.search(r"[\x00-\x1f]", new) and not _UNPRINTABLE.search(new):
        if scalar.style == "'":
            return "'" + new.replace("'", "''") + "'"
        if not (
            scalar.style
            or _NOT_PLAIN.search(new)
            or (scalar.in_flow and re.search(r"[,:?\[\]{}]", new))
            or not _reads_as_string(new)
        ):
            return new
    in_json = json.dumps(new, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04X}", in_json)


def value_of(text: str, scalar: Scalar) -> Value:
    """A block keeps its header, its indentation and the empty lines around it."""
    if scalar.style not in ("|", ">") or not scalar.value.strip():
        return Value(scalar.start, scalar.end, scalar.value, functools.partial(spelled, scalar))
    start = skip(_BLOCK_HEADER, text, scalar.start, scalar.end)
    written = text[start : scalar.end].rstrip()
    header = text[scalar.start : start]
    newline = found[0] if (found := LINE_END.search(header)) else "\n"
    # With an explicit indentation, the first line may begin with spaces of its own.
    own = scalar.value[: -len(scalar.value.lstrip())].rpartition("\n")[2]
    indent = " " * (len(LINE_END.split(header)[-1]) - len(own))
    width = max(60, *(len(line.strip()) for line in LINE_END.split(written)))

    def write(new: str) -> str:
        body = own + new.strip()
        lines = (_folded(body, width) if scalar.style == ">" else body).split("\n")
        indented = newline.join(indent + line if line else "" for line in lines)
        return indented.removeprefix(indent + own)

    return Value(start, start + len(written), scalar.value.strip(), write)


def _folded(text: str, width: int) -> str:
    """In a folded block, a line end between lines with no indentation is written twice."""
    text = re.sub(r"(?m)^[^ \t\n].*\n(?=\n*+[^ \t\n])", r"\g<0>\n", text)
    wrapper = textwrap.TextWrapper(
        width,
        expand_tabs=False,
        replace_whitespace=False,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return re.sub(r"(?m)^[^ \t\n].*", lambda line: wrapper.fill(line[0]), text)

"""Messages in YAML. Strings change, and keys, comments, anchors and order do not."""

import functools
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from ct2serve.formats import keys
from ct2serve.formats.document import FileOptions, TextDocument, malformed
from ct2serve.formats.edits import LINE_END, Edits
from ct2serve.formats.locales import is_source

_STRING_TAG = "tag:yaml.org,2002:str"
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*+\s++|#[^\r\n]*+\s++)*+")
_BLOCK_HEADER = re.compile(r"[^\r\n]*+\s*+")
# What YAML takes for a line end or does not allow, and JSON leaves unescaped.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Without quotes, these would be syntax, or a value of another type to some parser.
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s\d.+]|: | #|[:\s]$|^[yYnN]?$""")
_SYMBOL = re.compile(r":\S+")  # Ruby's, which names another key


class _Loader(yaml.SafeLoader):
    """PyYAML refuses `[:day, :month]`, which is valid YAML and common in Rails."""

    def _at_symbol(self) -> bool:
        scanner: Any = self
        before = scanner.buffer[scanner.pointer - 1]
        return bool(before in "[, \n" and re.fullmatch(r":\w", scanner.prefix(2)))

    def check_value(self) -> bool:
        return not self._at_symbol() and bool(super().check_value())

    def check_plain(self) -> bool:
        return self._at_symbol() or bool(super().check_plain())


class _Scalar(NamedTuple):
    """A string of the file. The path of a key includes the key."""

    path: keys.Path
    is_key: bool
    value: str
    style: str | None
    in_flow: bool  # between brackets or braces
    start: int
    end: int


@dataclass
class _Collection:
    """A mapping or a sequence whose end has not been read yet."""

    path: keys.Path | None  # None for one that is a key, or inside a key
    is_mapping: bool
    is_flow: bool
    nodes: int = 0  # keys count too
    key: str = ""
    names: dict[str, None] = field(default_factory=dict)


def parse(text: str, options: FileOptions) -> TextDocument:
    edits = Edits(text)
    scalars = list(_scalars(edits, 0, len(text), options))
    roots = [scalar for scalar in scalars if scalar.is_key and len(scalar.path) == 1]
    # Rails keeps all messages under their language's code. Left as it is, the translation would
    # take the place of the original in the application.
    if len(roots) == 1 and len(scalars) > 2 and is_source(roots[0].value, options):
        edits.replace(roots[0].start, roots[0].end, _spelled(roots[0], options.target))
    _translate(edits, scalars, options, lambda path: True)
    return edits.document()


def translate_part(
    edits: Edits, start: int, end: int, options: FileOptions, wanted: Callable[[keys.Path], bool]
) -> None:
    """Translate some of the values of the YAML that is a part of another file."""
    _translate(edits, list(_scalars(edits, start, end, options)), options, wanted)


def _translate(
    edits: Edits, scalars: list[_Scalar], options: FileOptions, wanted: Callable[[keys.Path], bool]
) -> None:
    for scalar in scalars:
        path, is_key, value, style, _, start, end = scalar
        if is_key:
            continue
        if len(path) == 1 and path[0] in keys.LANGUAGE_KEYS and is_source(value, options):
            edits.replace(start, end, _spelled(scalar, options.target))
        elif not wanted(path) or not value.strip():
            continue
        elif style in ("|", ">"):
            _translate_block(edits, scalar, options)
        else:
            write = functools.partial(_spelled, scalar)
            keys.translate_value(edits, (start, end), value, path, write, options.target)


def _scalars(edits: Edits, start: int, end: int, options: FileOptions) -> Iterator[_Scalar]:
    """Read from the parser's events, so that no alias is expanded and no object is built."""
    stack: list[_Collection] = []
    for event in _events(edits, start, end):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            keys.check_plural_keys(edits, closed.names, closed.path or (), options.target)
        if not isinstance(event, yaml.NodeEvent):
            continue
        first, last = _span(event, start)
        path, is_key = _next_path(stack[-1], event) if stack else ((), False)
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_Collection(None if is_key else path, is_mapping, bool(event.flow_style)))
            if len(stack) > keys.MAX_DEPTH:
                raise keys.too_deep("YAML", edits.line(first))
        elif (
            isinstance(event, yaml.ScalarEvent)
            and path is not None
            and (is_key or _is_string(event))
        ):
            first = _skip(_ANCHOR_AND_TAG, edits.text, first, last)
            in_flow = bool(stack) and stack[-1].is_flow
            yield _Scalar(path, is_key, event.value, event.style, in_flow, first, last)


def _events(edits: Edits, start: int, end: int) -> Iterator[yaml.Event]:
    try:
        yield from yaml.parse(edits.text[start:end], _Loader)
    except yaml.MarkedYAMLError as error:
        line = edits.line(start + (error.problem_mark.index if error.problem_mark else 0))
        raise malformed("YAML", line, f"is not valid: {error.problem}. Correct it.") from None
    except yaml.reader.ReaderError as error:
        problem = (
            f"has the character U+{error.character:04X}, which YAML does not allow. Remove it."
        )
        raise malformed("YAML", edits.line(start + error.position), problem) from None


def _span(event: Any, offset: int) -> tuple[int, int]:
    return offset + event.start_mark.index, offset + event.end_mark.index


def _skip(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    found = pattern.match(text, start, end)
    return found.end() if found else start


def _next_path(parent: _Collection, node: yaml.NodeEvent) -> tuple[keys.Path | None, bool]:
    """Count a node as its parent's next child. Return its path, and whether it is a key."""
    index, parent.nodes = parent.nodes, parent.nodes + 1
    if is_key := parent.is_mapping and index % 2 == 0:
        parent.key = node.value if isinstance(node, yaml.ScalarEvent) else "?"
        parent.names[parent.key] = None
    if parent.path is None:
        return None, is_key
    return (*parent.path, parent.key if parent.is_mapping else index), is_key


def _is_string(event: yaml.ScalarEvent) -> bool:
    if event.tag:
        return event.tag in ("!", _STRING_TAG)
    return bool(event.style) or (
        _reads_as_string(event.value) and not _SYMBOL.fullmatch(event.value)
    )


def _reads_as_string(plain: str) -> bool:
    resolver: Any = yaml.resolver.Resolver()
    return bool(resolver.resolve(yaml.ScalarNode, plain, (True, False)) == _STRING_TAG)


def _spelled(scalar: _Scalar, new: str) -> str:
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


def _translate_block(edits: Edits, scalar: _Scalar, options: FileOptions) -> None:
    """A block keeps its header, its indentation and the empty lines around it."""
    start = _skip(_BLOCK_HEADER, edits.text, scalar.start, scalar.end)
    written = edits.text[start : scalar.end].rstrip()
    # With an explicit indentation, the first line may begin with spaces of its own.
    own = scalar.value[: -len(scalar.value.lstrip())].rpartition("\n")[2]
    indent = " " * (start - edits.line_start(start) - len(own))
    width = max(60, *(len(line.strip()) for line in LINE_END.split(written)))

    def write(new: str) -> str:
        body = own + new.strip()
        lines = (_folded(body, width) if scalar.style == ">" else body).split("\n")
        indented = edits.newline.join(indent + line if line else "" for line in lines)
        return indented.removeprefix(indent + own)

    span = (start, start + len(written))
    keys.translate_value(edits, span, scalar.value.strip(), scalar.path, write, options.target)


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

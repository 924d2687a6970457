"""The documents of a YAML file as nodes. No alias is expanded, and no object is built."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from ct2serve.bundle.errors import quoted
from ct2serve.formats.pieces.members import OTHER, STRING
from ct2serve.text.readers.yaml_strings import MAX_DEPTH, TOO_DEEP, InvalidYaml, events, is_string

_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(slots=True)
class Node:
    event: Any
    start: int  # of its anchor or tag, if it has one
    end: int  # of its last token. For a collection without brackets it is not known.
    children: list["Node"] = field(default_factory=list)  # in a mapping, each key and its value

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.event, yaml.ScalarEvent)

    @property
    def is_block_scalar(self) -> bool:
        return self.is_scalar and self.event.style in ("|", ">")

    @property
    def is_null(self) -> bool:
        return self.is_scalar and not self.event.style and self.event.value in _NULLS

    @property
    def kind(self) -> str:
        return STRING if self.is_null or (self.is_scalar and is_string(self.event)) else OTHER


def documents(text: str) -> list[Node]:
    """Each has its value as its one child."""
    stack = [Node(None, 0, 0)]
    for event in _with_known_aliases(text):
        node = Node(event, event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.CollectionEndEvent | yaml.DocumentEndEvent):
            stack.pop().end = node.end
        elif isinstance(event, yaml.CollectionStartEvent | yaml.DocumentStartEvent):
            stack[-1].children.append(node)
            stack.append(node)
            if len(stack) > MAX_DEPTH + 2:
                raise InvalidYaml(text, node.start, TOO_DEEP)
        elif isinstance(event, yaml.NodeEvent):
            stack[-1].children.append(node)
    return stack[0].children


def _with_known_aliases(text: str) -> Iterator[Any]:
    """PyYAML's parser lets an alias without its anchor pass, but no program can load that file."""
    anchors: set[str | None] = set()
    event: Any
    for event in events(text, 0, len(text)):
        start = event.start_mark.index
        if isinstance(event, yaml.DocumentStartEvent):
            anchors.clear()
        elif isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            problem = (
                f"has the alias {quoted(f'*{event.anchor}')}, but no anchor of that name above it. "
                "Add the anchor to the value that it stands for."
            )
            raise InvalidYaml(text, start, problem)
        elif isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
        yield event


def meaning(node: Node) -> str:
    """What a node says, however it is quoted or wrapped. Other values rely on its anchor too."""
    event = node.event
    if isinstance(event, yaml.AliasEvent):
        return f"*{event.anchor}"
    if node.is_scalar:
        value = "" if node.is_null else event.value
    else:
        value = ", ".join(map(meaning, node.children))
        value = value and (f"[{value}]" if node.is_list else f"{{{value}}}")
    tag = event.tag if node.kind == OTHER else None
    return " ".join(filter(None, [event.anchor and f"&{event.anchor}", tag, value]))

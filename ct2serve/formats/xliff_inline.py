"""The content of an XLIFF source as text and codes. Versions 1.2 and 2 use different names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ct2serve.formats.codes import Code, Message, Role, joined
from ct2serve.formats.xml_tree import Element, content, escape

_AROUND_TEXT = ("g", "pc", "mrk")
_FIRST_HALVES = ("bpt", "bx", "sc", "sm")
_SECOND_HALVES = ("ept", "ex", "ec", "em")
_WRAPPED = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S|\Z)|\A[ \t]*+\n[ \t]++")


def may_translate(element: Element, inherited: bool) -> bool:
    if element.get("mtype") == "protected":
        return False
    return {"yes": True, "no": False}.get(element.get("translate"), inherited)


@dataclass
class InlineReader:
    """Reads the sources of one unit in order, since a marked range may cross its segments."""

    text: str
    _ranges: dict[str, bool] = field(default_factory=dict)  # each open `<sm>`, and its `translate`

    def message(self, source: Element, translate: bool, keep_space: bool) -> Message:
        parts: list[str | Code] = []
        halves: list[tuple[str, int] | None] = []  # open first halves; None for an open element
        for part, half in self._parts(source, translate):
            if isinstance(part, Code) and part.role is Role.OPEN:
                halves.append(None)
            elif isinstance(part, Code) and part.role is Role.CLOSE:
                while halves.pop():
                    pass
            elif half.startswith("+"):
                halves.append((half[1:], len(parts)))
            elif half and halves and (first := halves[-1]) and first[0] == half[1:]:
                # Two halves that nest properly follow their words, as one element does.
                opening = parts[first[1]]
                assert isinstance(opening, Code) and isinstance(part, Code)
                parts[first[1]] = opening._replace(role=Role.OPEN)
                part = part._replace(role=Role.CLOSE)
                halves.pop()
            parts.append(part)
        if keep_space:
            return Message(parts)
        # A line end before an indented line is the layout of the file, and not of the message.
        return Message([_WRAPPED.sub(" ", p) if isinstance(p, str) else p for p in joined(parts)])

    def _parts(self, element: Element, translate: bool) -> Iterator[tuple[str | Code, str]]:
        """Each part, and for half of a pair of codes "+id" or "-id"."""
        text = self.text
        for part in content(text, element):
            if isinstance(part, str):
                wanted = next(reversed(self._ranges.values()), translate)
                yield (part if wanted else Code(escape(part))), ""
            elif isinstance(part, Code):
                yield part, ""
            elif part.name == "mrk" and not may_translate(part, True) and not part.children:
                yield Code(text[part.start : part.end]), ""
            elif part.name in _AROUND_TEXT and part.inner_start < part.inner_end:
                yield Code(text[part.start : part.inner_start], Role.OPEN), ""
                yield from self._parts(part, may_translate(part, translate))
                yield Code(text[part.inner_end : part.end], Role.CLOSE), ""
            else:
                if part.name == "sm" and "translate" in part.attributes:
                    self._ranges[part.get("id")] = may_translate(part, translate)
                elif part.name == "em":
                    self._ranges.pop(part.get("startRef"), None)
                half = _half(part)
                is_word = part.name in ("x", "ph") and not half and _may_move(text, part)
                yield (
                    Code(text[part.start : part.end], Role.WORD if is_word else Role.ORDERED),
                    half,
                )


def _half(code: Element) -> str:
    name = code.get("startRef") or code.get("rid") or code.get("id")
    if code.name == "x" and (angular := re.fullmatch(r"(START|CLOSE)_(.+?)(?:_\d+)?", name)):
        return ("+" if angular[1] == "START" else "-") + angular[2]
    if code.name in _FIRST_HALVES:
        return "+" + name
    return "-" + name if code.name in _SECOND_HALVES else ""


def _may_move(text: str, code: Element) -> bool:
    """A code that stands for `%s` or for a tag of the original file must keep its order."""
    original = text[code.inner_start : code.inner_end]
    return code.get("canReorder", "yes") == "yes" and not re.match(r"%(?!\d|\()|&lt;|<", original)

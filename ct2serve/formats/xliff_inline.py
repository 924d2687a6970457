"""The content of an XLIFF source as text and codes. Versions 1.2 and 2 use different names."""

import re
from dataclasses import dataclass, field

from ct2serve.formats.xml_tree import Element, as_pair, children, escape
from ct2serve.text.unit import Code, Content, Pair, Role, content_of

_AROUND_TEXT = ("g", "pc", "mrk")
_FIRST_HALVES = ("bpt", "bx", "sc", "sm")
_SECOND_HALVES = ("ept", "ex", "ec", "em")
_MOST_OPEN_HALVES = 8  # deeper ones keep their order, as codes with no partner do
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

    def content(self, source: Element, translate: bool, keep_space: bool) -> Content:
        return content_of(self._items(source, translate, keep_space))

    def _items(self, parent: Element, translate: bool, keep_space: bool) -> list[str | Code | Pair]:
        text = self.text
        items: list[str | Code | Pair] = []
        opened: list[tuple[str, str, int]] = []  # first halves: the id, the XML, and its index
        for part in children(text, parent):
            if isinstance(part, Code):
                items.append(part)
            elif isinstance(part, str):
                if not next(reversed(self._ranges.values()), translate):
                    items.append(Code(Role.WORD, escape(part)))
                else:  # a line end before an indented line is the file's layout, not the message's
                    items.append(part if keep_space else _WRAPPED.sub(" ", part))
            elif part.name == "mrk" and not may_translate(part, True) and not part.children:
                items.append(Code(Role.WORD, text[part.start : part.end]))
            elif part.name in _AROUND_TEXT and part.inner_start < part.inner_end:
                inner = self._items(part, may_translate(part, translate), keep_space)
                items.append(as_pair(text, part, inner))
            else:
                self._follow_range(part, translate)
                written, half = text[part.start : part.end], _half(part)
                if half.startswith("-") and opened and opened[-1][0] == half[1:]:
                    # Two halves that nest properly follow their words, as one element does.
                    _, opening, at = opened.pop()
                    items[at:] = [Pair(content_of(items[at + 1 :]), opening, written)]
                    continue
                if half.startswith("+") and len(opened) < _MOST_OPEN_HALVES:
                    opened.append((half[1:], written, len(items)))
                is_word = part.name in ("x", "ph") and not half and _may_move(text, part)
                items.append(Code(Role.WORD if is_word else Role.ORDERED, written))
        return items

    def _follow_range(self, code: Element, translate: bool) -> None:
        if code.name == "sm" and "translate" in code.attributes:
            self._ranges[code.get("id")] = may_translate(code, translate)
        elif code.name == "em":
            self._ranges.pop(code.get("startRef"), None)


def _half(code: Element) -> str:
    """For the first half of a pair of codes "+id", for the second "-id", and otherwise nothing."""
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

"""The content of an XLIFF source as text and codes. Versions 1.2 and 2 use different names."""

import re

from ct2serve.formats.xml_tree import Element, escape
from ct2serve.text.unit import Code, Pair, Role, content_of

_AROUND_TEXT = ("g", "pc", "mrk")
_FIRST_HALVES = ("bpt", "bx", "sc", "sm")
_SECOND_HALVES = ("ept", "ex", "ec", "em")
_DEEPEST_HALF = 32  # one that is nested deeper makes no pair, and only keeps its order
WRAPPED = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S|\Z)|\A[ \t]*+\n[ \t]++")


def may_translate(element: Element, inherited: bool) -> bool:
    if element.get("mtype") == "protected":
        return False
    return {"yes": True, "no": False}.get(element.get("translate"), inherited)


def read_inline(
    parent: Element, translate: bool, keep_space: bool, ranges: dict[str, bool], depth: int = 0
) -> list[str | Code | Pair]:
    """The content of a source. `ranges` has the `translate` of each `<sm>` that is open. The caller
    keeps it for a whole unit, since a marked range may cross segments."""
    items: list[str | Code | Pair] = []
    opened: list[tuple[str, str, int]] = []  # each first half's id, its XML, and its index in items
    for part in parent.content():
        if isinstance(part, Code):
            items.append(part)
        elif isinstance(part, str):
            if not next(reversed(ranges.values()), translate):
                items.append(Code(Role.WORD, escape(part)))
            else:  # a line end before an indented line is the file's layout, not the message's
                items.append(part if keep_space else WRAPPED.sub(" ", part))
        elif part.name == "mrk" and not may_translate(part, True) and not part.children:
            items.append(Code(Role.WORD, part.written))
        elif part.name in _AROUND_TEXT and part.inner:
            wanted, deeper = may_translate(part, translate), depth + len(opened) + 1
            items.append(part.as_pair(read_inline(part, wanted, keep_space, ranges, deeper)))
        else:
            if part.name == "sm" and "translate" in part.attributes:
                ranges[part.get("id")] = may_translate(part, translate)
            elif part.name == "em":
                ranges.pop(part.get("startRef"), None)
            half = _half(part)
            if half.startswith("-") and opened and opened[-1][0] == half[1:]:
                # Two halves that nest properly follow their words, as one element does.
                _, opening, at = opened.pop()
                items[at:] = [Pair(content_of(items[at + 1 :]), opening, part.written)]
                continue
            if half.startswith("+") and depth + len(opened) < _DEEPEST_HALF:
                opened.append((half[1:], part.written, len(items)))
            is_word = part.name in ("x", "ph") and not half and _may_move(part)
            items.append(Code(Role.WORD if is_word else Role.ORDERED, part.written))
    return items


def _half(code: Element) -> str:
    """Which half of a pair the code is: "+id" for the first, "-id" for the second, if either."""
    name = code.get("startRef") or code.get("rid") or code.get("id")
    if code.name == "x" and (angular := re.fullmatch(r"(START|CLOSE)_(.+?)(?:_\d+)?", name)):
        return ("+" if angular[1] == "START" else "-") + angular[2]
    if code.name in _FIRST_HALVES:
        return "+" + name
    return "-" + name if code.name in _SECOND_HALVES else ""


def _may_move(code: Element) -> bool:
    """A code that stands for `%s` or for a tag of the original file must keep its order."""
    keeps_order = re.match(r"%(?!\d|\()|&lt;|<", code.inner)
    return code.attributes.get("canReorder", "yes") == "yes" and not keeps_order

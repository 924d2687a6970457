"""Paragraphs that are made of runs, as in Word, PowerPoint and Excel.

A run is a piece of text with all its formatting. Programs cut runs at every edit and spelling
mistake, so neighbours that look the same are merged. The commonest plain look is the
paragraph's own, and only the others become groups.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from ct2serve.formats.office.editor import LAYOUT
from ct2serve.formats.office.items import Atom, Group, Item, Look, merged, split_text, text_of
from ct2serve.formats.office.nodes import Children, Node, usual_name
from ct2serve.text.prose.runs import Treatment
from ct2serve.text.tags.letters import is_surely_an_ending
from ct2serve.text.unit import Role

# Elements and attributes that make no difference that a reader would see, or that only choose the
# font for characters of other scripts.
_UNSEEN = frozenset({
    "w:lang", "w:noProof", "w:kern", "w:hint", "w:webHidden", "w:rtl",
    "w:eastAsia", "w:eastAsiaTheme", "w:cs", "w:cstheme", "w:szCs", "w:bCs", "w:iCs",
    "a:ea", "a:cs", "lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId", "kern",
})  # fmt: skip
# Letter spacing below one point, with which converted PDF files cut every word into pieces.
_FINE_SPACING = {"w:spacing": re.compile(r"-?1?\d"), "spc": re.compile(r"-?\d\d?")}
_EMPHASIS = re.compile(
    r"[:@](?:b|i|u|strike|highlight|vertAlign|baseline|rStyle|font-weight|font-style"
    r"|text-underline-style|text-line-through-style)(?:$|[@/])"
)
_ROLES = {"a:pPr": Role.BREAK, "a:endParaRPr": Role.BREAK, "a:br": Role.LINE_BREAK}
_OFF = ("0", "false", "none", "normal", "noStrike", "baseline")
_LONGEST_INDEX = 3

Treatments = Mapping[Node, Treatment]  # of a paragraph's runs. One that it lacks is prose.


class TextRun:
    """A run element, which is taken apart into items that each keep its formatting."""

    def __init__(self, node: Node, treatments: Treatments | None = None) -> None:
        self._treatment = (treatments or {}).get(node, Treatment.PROSE)
        self._node, self._prefix = node, node.name.partition(":")[0]
        self._properties = node.find(f"{self._prefix}:rPr")
        properties = self._properties or Node("")
        self._look = frozenset(_seen(properties, ""))
        self._is_link = bool(properties.find("a:hlinkClick"))
        self._is_shifted = _is_raised_or_lowered(properties)

    def items(self, text: str) -> list[Item]:
        if self._is_shifted and is_index(text):
            return [Atom(Role.NOTE, self.write_text(text))]
        pieces: list[Item] = (
            [text] if self._treatment is Treatment.KEPT else split_text(text, LAYOUT)
        )
        run = Group(pieces, list, self.write_text, self._look, self._is_link, self._treatment)
        return [run] if text else []

    def write_text(self, text: str) -> Children:
        holder = self._node.new(f"{self._prefix}:t", text)
        if self._prefix != "a":  # DrawingML always keeps spaces, and does not allow the attribute
            holder.set("xml:space", "preserve")
        return [self.holding(holder)]

    def holding(self, child: Node) -> Node:
        """A run with the same formatting that holds only this child."""
        return self._node.holding([self._properties, child] if self._properties else [child])


def paragraph_of(node: Node, items: list[Item]) -> Group:
    """The group for a paragraph. If all its text is in links, new words get a plain run."""
    plain = TextRun(node.new(node.name.partition(":")[0] + ":r"))
    return with_own_look(Group(items, write_text=plain.write_text))


def read_runs(node: Node, others: Role, treatments: Treatments | None = None) -> Group:
    """A paragraph of DrawingML or Excel. `others` is the role of a child with no known role."""
    prefix = node.name.partition(":")[0]
    items: list[Item] = []
    for child in node.elements():
        if child.name == f"{prefix}:r" and (text := child.find(f"{prefix}:t")):
            items += TextRun(child, treatments).items(text.text)
        elif child.name != "x:rPh":  # a reading of Japanese text, which points into the old text
            items.append(Atom(_ROLES.get(child.name, others), [child]))
    return paragraph_of(node, items)


def is_index(text: str) -> bool:
    """Whether raised or lowered text is a mark or an index, as in m² or H₂O, and no word."""
    return 0 < len(text.strip()) == len(text) <= _LONGEST_INDEX and not is_surely_an_ending(text)


def with_own_look(group: Group) -> Group:
    """Give the group the commonest plain look of its runs, which then become its bare text."""
    items = group.items = merged(group.items)
    sizes: Counter[Look] = Counter()
    writers: dict[Look, Callable[[str], Children] | None] = {}
    for run in items:
        if isinstance(run, Group) and run.look is not None and not run.is_link:
            sizes[run.look] += sum(map(str.isalnum, text_of(run)))
            writers.setdefault(run.look, run.write_text)
    if sizes:
        # New words and spaces get the group's own look, so it should not be an emphasis.
        own = max(sizes, key=lambda look: (sizes[look] > 0 and not _is_emphasis(look), sizes[look]))
        group.items, group.write_text = [], writers[own]
        for item in items:
            group.items += item.items if isinstance(item, Group) and item.look == own else [item]
    return group


def _is_emphasis(look: Look) -> bool:
    return any(_EMPHASIS.search(name) and value not in _OFF for name, value in look)


def _seen(node: Node, path: str) -> Iterator[tuple[str, str]]:
    for key, value in node.attributes.items():
        if _shows(name := usual_name(key), value):
            yield f"{path}@{name}", value
    for child in node.elements():
        if _shows(child.name, child.get("w:val")):
            inner = list(_seen(child, f"{path}/{child.name}"))
            yield from inner if child.attributes or inner else [(f"{path}/{child.name}", "")]


def _shows(name: str, value: str) -> bool:
    fine = _FINE_SPACING.get(name)
    return (
        name not in _UNSEEN
        and not name.startswith("xmlns")
        and not (fine and fine.fullmatch(value))
    )


def _is_raised_or_lowered(properties: Node) -> bool:
    if position := properties.find("w:vertAlign") or properties.find("x:vertAlign"):
        return (position.get("w:val") or position.get("val")) != "baseline"
    return properties.get("baseline") not in ("", "0", "0%")

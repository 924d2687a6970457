"""A paragraph of a Word document as items."""

from collections.abc import Iterator

from ct2serve.formats.office.items import (
    Atom,
    Group,
    Item,
    between,
    inside,
    render,
    text_of,
    treatment_of,
    with_ranges,
)
from ct2serve.formats.office.nodes import Children, Node
from ct2serve.formats.office.runs import TextRun, Treatments, paragraph_of, with_own_look
from ct2serve.text.prose.runs import Treatment
from ct2serve.text.unit import Role

# Elements whose runs are part of the sentence.
_CONTAINERS = ("w:hyperlink", "w:ins", "w:moveTo", "w:smartTag", "w:customXml", "w:dir", "w:bdo")
# Word computes these again, and they would be wrong for the translation.
_STALE = ("w:proofErr", "w:lastRenderedPageBreak")
_HYPHENS = {"w:softHyphen": "", "w:noBreakHyphen": "\u2011"}
_ROLES = {
    **dict.fromkeys(("w:pPr", "w:tab", "w:ptab"), Role.BREAK),
    **dict.fromkeys(("w:fldChar", "w:instrText"), Role.BREAK),  # unless `_with_fields` takes them
    **dict.fromkeys(("w:br", "w:cr"), Role.LINE_BREAK),
    **dict.fromkeys(("w:footnoteReference", "w:endnoteReference"), Role.NOTE),
    **dict.fromkeys(("w:drawing", "w:pict", "w:sym", "?:AlternateContent"), Role.PICTURE),
    **dict.fromkeys(("m:oMath", "m:oMathPara", "w:object", "w:pgNum", "w:sdt"), Role.WORD),
}
# Fields whose result is text to translate. The result of any other is a number, date or name.
_TEXT_FIELDS = ("HYPERLINK", "REF", "STYLEREF", "TOC", "INDEX", "FORMTEXT")
# Content controls whose text is one of a fixed set of values.
_CHOICES = ("w:dropDownList", "w:comboBox", "w:date", "w:citation")
_DEEPEST_FIELD = 20  # as in Word


def read_paragraph(paragraph: Node, treatments: Treatments) -> Group:
    return paragraph_of(paragraph, _content(paragraph, treatments))


def _content(parent: Node, treatments: Treatments) -> list[Item]:
    items = [item for child in parent.elements() for item in _items(child, treatments)]
    return with_ranges(_with_fields(items), with_own_look)


def _items(node: Node, treatments: Treatments) -> Iterator[Item]:
    name = node.name
    if name == "w:r":
        yield from _run(node, treatments)
    elif name in _CONTAINERS:
        yield _container(node, treatments, is_link=name == "w:hyperlink")
    elif name == "w:fldSimple":
        field = _keyword(node.get("w:instr"))
        if field in _TEXT_FIELDS or _is_kept(node, treatments):
            yield _container(node, treatments, is_link=field == "HYPERLINK")
        else:
            yield Atom(Role.WORD, [node])
    elif name == "w:sdt" and (inner := node.find("w:sdtContent")):
        if any(node.descendants("?:checkbox")):
            yield Atom(Role.PICTURE, [node])
        elif _is_kept(inner, treatments):
            yield _container(node, treatments, inner)
        elif (settings := node.find("w:sdtPr")) and any(settings.descendants(*_CHOICES)):
            yield Atom(Role.WORD, [node])
        else:
            yield _container(node, treatments, inner)
    elif name.endswith("Start"):
        yield Atom(Role.MARK, [node], opens=(name.removesuffix("Start"), node.get("w:id")))
    elif name.endswith("End"):
        yield Atom(Role.MARK, [node], closes=(name.removesuffix("End"), node.get("w:id")))
    elif name not in (*_STALE, "w:smartTagPr", "w:customXmlPr"):  # `_container` writes those
        yield Atom(_ROLES.get(name, Role.MARK), [node])


def _is_kept(node: Node, treatments: Treatments) -> bool:
    """A citation is then read as kept text and not as an atom, so that the report can list it."""
    runs = [
        run
        for run in node.descendants("w:r")
        if any(t.text.strip() for t in run.descendants("w:t"))
    ]
    return {treatments.get(run) for run in runs} == {Treatment.KEPT}


def _container(node: Node, treatments: Treatments, *path: Node, is_link: bool = False) -> Group:
    items = _content(path[-1] if path else node, treatments)
    group = with_own_look(inside(node, items, *path, is_link=is_link))
    if properties := node.find(f"{node.name}Pr") if not path else None:
        wrap = group.wrap
        group.wrap = lambda content: wrap([properties, *content])
    return group


def _run(node: Node, treatments: Treatments) -> Iterator[Item]:
    run = TextRun(node, treatments)
    for child in node.elements():
        name = child.name
        if name == "w:t":
            yield from run.items(child.text)
        elif name in _HYPHENS:
            yield from run.items(_HYPHENS[name])
        elif name == "w:ruby" and (base := child.find("w:rubyBase")):
            yield _container(run.holding(child), treatments, child, base)
        elif name != "w:rPr" and name not in _STALE:
            yield Atom(_role_in_run(child), [run.holding(child)])


def _role_in_run(node: Node) -> Role:
    role = _ROLES.get(node.name, Role.MARK)
    if role is Role.LINE_BREAK and node.get("w:type") in ("page", "column"):
        return Role.BREAK
    if role is Role.PICTURE and any(node.descendants("wp:anchor")):
        return Role.MARK  # it floats, and takes no room in the line
    return role


def _with_fields(items: list[Item]) -> list[Item]:
    """Make one item of each field: its start, instruction, separator, result and end.

    The pieces of a field that goes on in another paragraph stay breaks, and so keep their order.
    """
    result: list[Item] = []
    starts: list[int] = []
    for item in items:
        result.append(item)
        if (role := _field_role(item)) == "begin":
            starts.append(len(result) - 1)
        elif role == "end" and starts:
            start = starts.pop()
            if len(starts) < _DEEPEST_FIELD:
                result[start:] = [_field(result[start:])]
    return result


def _field(items: list[Item]) -> Item:
    roles = list(map(_field_role, items))
    if "separate" not in roles:
        return Atom(Role.MARK, _xml(items))  # it shows no text, like an index entry
    shown = roles.index("separate") + 1
    head = _xml(items[:shown])
    field = _keyword("".join(n.text for n in Node("", {}, head).descendants("w:instrText")))
    result = items[shown:-1]
    group = between(head, result, _xml(items[-1:]))
    if field in _TEXT_FIELDS and text_of(group).strip():
        group.is_link = field == "HYPERLINK"
        return with_own_look(group)
    if (treatment := treatment_of(group)) is Treatment.KEPT:
        group.treatment = treatment
        return group
    is_raised = {each.role if isinstance(each, Atom) else None for each in result} == {Role.NOTE}
    role = Role.NOTE if field == "NOTEREF" or (field == "ADDIN" and is_raised) else Role.WORD
    return Atom(Role.MARK if treatment is Treatment.APART else role, _xml(items))


def _field_role(item: Item) -> str:
    if isinstance(item, Atom) and item.role is Role.BREAK:
        run = item.content[0]
        if isinstance(run, Node) and (character := run.find("w:fldChar")):
            return character.get("w:fldCharType")
    return ""


def _keyword(instruction: str) -> str:
    return next(iter(instruction.upper().split()), "")


def _xml(items: list[Item]) -> Children:
    return render(Group(items))

"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats import plurals, printf
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.keys import key_location
from ct2serve.formats.xml_tree import (
    Element,
    escape_like,
    line_break_before,
    set_attributes,
    with_attributes,
)
from ct2serve.text.plurals import OTHER, next_form
from ct2serve.text.stopping import stoppable
from ct2serve.text.unit import Code, Content, KeyPath, Pair, Role, Unit, content_of, spelled, words

_RESOURCE = re.compile(
    r"string|plurals|(?:\w+-)?array|item|style|color|dimen|bool|integer|attr|drawable"
)
_SPACE = " \t\r\n"
_TOKEN = re.compile(r'((?:\\u[\da-fA-F]{4})++)|\\(.?)|(")|([ \t\r\n]+)|[^\\" \t\r\n]+', re.S)
_UNESCAPED = {"n": "\n", "t": "\t"}
_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | str.maketrans(
    {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}
)


class _String(NamedTuple):
    start: int
    end: int
    content: Content
    write: Callable[[Content, Content], str]  # takes what was translated, and its translation

    def writer(self, unit: Unit) -> Callable[[Content], str]:
        return functools.partial(self.write, unit.content)


def is_resource_file(root: Element) -> bool:
    return root.tag == "resources" and any(
        _RESOURCE.fullmatch(each.tag) and "name" in each.attributes for each in root.each_child()
    )


def read_units(edits: Edits, root: Element, options: FileOptions) -> Document:
    if "tools:locale" in root.attributes:
        set_attributes(edits, root, {"tools:locale": options.target})
    for resource in root.each_child() if is_translatable(root) else ():
        name = resource.get("name")
        kind = resource.get("type") if resource.tag == "item" else resource.tag
        if not is_translatable(resource):
            continue
        if kind == "plurals":
            _add_plurals(edits, resource, options)
        elif kind == "string":
            _add_string(edits, resource, (name,), options)
        elif kind == "string-array":
            for index, item in enumerate(resource.find_each("item")):
                _add_string(edits, item, (name, index), options)
    return edits.document()


def is_translatable(element: Element) -> bool:
    return all(element.get(name).lower() != "false" for name in ("translatable", "translate"))


def _add_string(edits: Edits, element: Element, key: KeyPath, options: FileOptions) -> None:
    string = _read(edits, element)
    if string and options.selection.takes(words(string.content), key):
        unit = Unit(string.content, "text", key_location(key), key)
        edits.add_unit(string.start, string.end, unit, string.writer(unit))


def _add_plurals(edits: Edits, resource: Element, options: FileOptions) -> None:
    """Its forms are chosen together, by the resource's name."""
    name, every = resource.get("name"), resource.find("item")
    items = {item.get("quantity"): item for item in every}
    if len(items) < len(every):
        problem = f"begins the plurals {quoted(name)}, with one quantity twice. Remove one."
        raise malformed("XML", edits.line(resource.start), problem)
    strings = {form: string for form, item in items.items() if (string := _read(edits, item))}
    contents = {form: string.content for form, string in strings.items()}
    if not options.selection.takes(" ".join(map(words, contents.values())), (name,)) or not items:
        return
    forms = plurals.needed_forms(list(items), options)
    wordings = {wording.name: wording for wording in plurals.wordings(forms, contents)}

    def add_item(form: str, model: Element) -> None:
        """A form that is no text, such as `@string/many`, is copied."""
        following = items[next_form(form, items)]
        opening, at = with_attributes(model.start_tag, {"quantity": form}), following.start
        closing = edits.text[model.inner_end : model.end] + line_break_before(edits, following)
        if wording := wordings.get(form):
            unit = wording.unit(key_location((name, form)), (name, form))
            write = strings[wording.source].writer(unit)
            plurals.add_form(edits, at, at, unit, lambda new: opening + write(new) + closing)
        else:
            edits.replace(at, at, opening + model.inner + closing)

    missing = []
    for form in forms:
        if form.name not in items and OTHER in items:
            add_item(form.name, items[form.source])
        elif form.name not in items:
            missing.append(form.name)
        elif (string := strings.get(form.name)) and (wording := wordings.get(form.name)):
            unit = wording.unit(key_location((name, form.name)), (name, form.name))
            add = plurals.add_form if wording.is_changed else Edits.add_unit
            add(edits, string.start, string.end, unit, strings[wording.source].writer(unit))
    plurals.warn_of_missing(edits, key_location([name]), missing, options.target)


def _read(edits: Edits, element: Element) -> _String | None:
    """None if it has no text to translate."""
    written = element.inner.strip(_SPACE)
    if not written or is_reference(element) or not is_translatable(element):
        return None
    content = read_content(edits, element)
    # A style tag ends a quotation, so only a string without one can stay in its quotes.
    in_quotes = written[0] == written[-1] == '"' and all(map(_is_placeholder, element.children))
    to_xml = escape_like(written)

    def escape(text: str) -> str:
        text = text.translate(_ESCAPES)
        return to_xml(text if in_quotes else re.sub(r"(?<= ) ", r"\\u0020", text))

    def write(source: Content, translation: Content) -> str:
        is_format = element.get("formatted") != "false" and printf.directives(spelled(source))
        percents = printf.percent_escape(words(source), words(translation)) if is_format else str
        new = spelled(translation, lambda text: escape(percents(text)))
        if in_quotes:
            return f'"{new}"'
        # Android would drop a space at either end, and take a first @ or ? for a reference.
        new = re.sub(r"^(<!\[CDATA\[)? | (?=(?:\]\]>)?$)", r"\1\\u0020", new)
        return re.sub(r"^(<!\[CDATA\[)?([@?])", r"\1\\\2", new)

    start = element.inner_start + element.inner.index(written)
    return _String(start, start + len(written), content, write)


def is_reference(element: Element) -> bool:
    """A string that starts with @ or ? names another resource."""
    return element.inner.lstrip(_SPACE).startswith(("@", "?"))


def read_content(edits: Edits, element: Element) -> Content:
    try:
        return content_of(_StringReader().items(element))
    except UnicodeError:
        problem = "has half of a surrogate pair, such as \\ud83d. Complete it or remove it."
        raise malformed("XML", edits.line(element.start), problem) from None


def _is_placeholder(element: Element) -> bool:
    """`<xliff:g>` holds what must not be translated, such as `%1$s` or a product's name."""
    return element.tag.endswith(":g")


class _StringReader:
    """Reads one string as Android shows it: without escapes and quotes, its spaces collapsed."""

    def __init__(self) -> None:
        self._in_quotes = self._has_begun = self._space_waits = False

    def items(self, element: Element) -> Iterator[str | Code | Pair]:
        for part in element.content():
            if isinstance(part, str):
                yield from self._words(part)
            else:
                yield self._space()
                yield part if isinstance(part, Code) else self._element(part)

    def _element(self, element: Element) -> Code | Pair:
        if _is_placeholder(element) or not element.inner:
            may_move = _is_placeholder(element) and not re.search(r"%(?!\d+\$)", element.written)
            return Code(Role.WORD if may_move else Role.ORDERED, element.written)
        self._in_quotes = False  # each tag of a style ends a quotation
        items = [*self.items(element), self._space()]
        self._in_quotes = False
        return element.as_pair(items)

    def _words(self, text: str) -> Iterator[str]:
        for found in stoppable(_TOKEN.finditer(text)):
            units, escaped, quote, space = found.groups()
            if space and not self._in_quotes:
                self._space_waits = True
                continue
            yield self._space()
            if quote:
                self._in_quotes = not self._in_quotes
            elif units:
                yield bytes.fromhex(units.replace("\\u", "")).decode("utf-16-be")
            else:
                yield found[0] if escaped is None else _UNESCAPED.get(escaped, escaped)

    def _space(self) -> str:
        """One space if any were skipped since the last call, but none at the string's start."""
        space = " " * (self._space_waits and self._has_begun)
        self._space_waits, self._has_begun = False, True
        return space

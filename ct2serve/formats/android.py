"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

import re
from collections.abc import Iterator

from ct2serve.formats.codes import (
    Code,
    Message,
    Role,
    double_new_percents,
    joined,
    printf_directives,
)
from ct2serve.formats.document import FileOptions, TextDocument, Unit, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.keys import key_location
from ct2serve.formats.plurals import missing_forms
from ct2serve.formats.xml_tree import Element, content, escape_like, set_attributes

_RESOURCE = re.compile(
    r"string|plurals|(?:\w+-)?array|item|style|color|dimen|bool|integer|attr|drawable"
)
_SPACE = " \t\r\n"
_TOKEN = re.compile(r'((?:\\u[\da-fA-F]{4})++)|\\(.?)|(")|([ \t\r\n]+)|[^\\" \t\r\n]+', re.S)
_UNESCAPED = {"n": "\n", "t": "\t"}
_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | str.maketrans(
    {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}
)


def is_resource_file(root: Element) -> bool:
    return root.tag == "resources" and any(
        _RESOURCE.fullmatch(child.tag) and "name" in child.attributes for child in root.children
    )


def translate(edits: Edits, root: Element, options: FileOptions) -> TextDocument:
    if "tools:locale" in root.attributes:
        set_attributes(edits, root, {"tools:locale": options.target})
    for resource in root.children if _is_translatable(root) else ():
        name, items = resource.get("name"), resource.find("item")
        kind = resource.get("type") if resource.tag == "item" else resource.tag
        if not _is_translatable(resource):
            continue
        if kind == "string":
            _translate_string(edits, resource, key_location([name]))
        elif kind in ("plurals", "string-array"):
            for index, item in enumerate(items):
                location = key_location([name, item.get("quantity") or index])
                if _is_translatable(item):
                    _translate_string(edits, item, location)
            if notice := missing_forms([item.get("quantity") for item in items], options.target):
                edits.warn(key_location([name]), notice)
    return edits.document()


def _is_translatable(element: Element) -> bool:
    return all(element.get(name).lower() != "false" for name in ("translatable", "translate"))


def _translate_string(edits: Edits, element: Element, location: str) -> None:
    inner = edits.text[element.inner_start : element.inner_end]
    written = inner.strip(_SPACE)
    if written.startswith(("@", "?")):  # a reference to another resource
        return
    try:
        parts = _decoded(list(_parts(edits.text, element)))
    except UnicodeError:
        problem = "has half of a surrogate pair, such as \\ud83d. Complete it or remove it."
        raise malformed("XML", edits.line(element.start), problem) from None
    if not (message := Message(parts)).has_words:
        return
    # A style tag ends a quotation, so only a string without one can stay in its quotes.
    in_quotes = written[0] == written[-1] == '"' and all(map(_is_placeholder, element.children))
    is_format = element.get("formatted") != "false" and bool(printf_directives(written))
    to_xml = escape_like(written)

    def escape(text: str) -> str:
        text = text.translate(_ESCAPES)
        return to_xml(text if in_quotes else re.sub(r"(?<= ) ", r"\\u0020", text))

    def write(new: str) -> str:
        new = message.write(double_new_percents(message.text, new) if is_format else new, escape)
        if in_quotes:
            return f'"{new}"'
        # Android would drop a space at either end, and take a first @ or ? for a reference.
        new = re.sub(r"^(<!\[CDATA\[)? | (?=(?:\]\]>)?$)", r"\1\\u0020", new)
        return re.sub(r"^(<!\[CDATA\[)?([@?])", r"\1\\\2", new)

    start = element.inner_start + inner.index(written)
    edits.translate(start, start + len(written), Unit(message.text, "text", location), write)


def _is_placeholder(element: Element) -> bool:
    """`<xliff:g>` holds what must not be translated, such as `%1$s` or a product's name."""
    return element.tag.endswith(":g")


def _parts(text: str, element: Element) -> Iterator[str | Code]:
    for part in content(text, element):
        if not isinstance(part, Element):
            yield part
        elif _is_placeholder(part) or part.inner_start == part.inner_end:
            written = text[part.start : part.end]
            is_numbered = _is_placeholder(part) and not re.search(r"%(?!\d+\$)", written)
            yield Code(written, Role.WORD if is_numbered else Role.ORDERED)
        else:
            yield Code(text[part.start : part.inner_start], Role.OPEN)
            yield from _parts(text, part)
            yield Code(text[part.inner_end : part.end], Role.CLOSE)


def _decoded(parts: list[str | Code]) -> list[str | Code]:
    """The text as Android shows it: without its escapes and quotes, and with spaces collapsed."""
    decoded: list[str | Code] = []
    in_quotes = space_waits = False
    for part in joined(parts):
        if isinstance(part, Code):
            decoded += [" "] * (space_waits and bool(decoded)) + [part]
            space_waits = False
            in_quotes &= part.role not in (Role.OPEN, Role.CLOSE)
            continue
        for found in _TOKEN.finditer(part):
            units, escaped, quote, space = found.groups()
            if space and not in_quotes:
                space_waits = True
                continue
            decoded += [" "] * (space_waits and bool(decoded))
            space_waits = False
            if quote:
                in_quotes = not in_quotes
            elif units:
                decoded.append(bytes.fromhex(units.replace("\\u", "")).decode("utf-16-be"))
            else:
                decoded.append(found[0] if escaped is None else _UNESCAPED.get(escaped, escaped))
    return decoded

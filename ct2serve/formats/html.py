"""A web page. The pipeline reads it as one text, and this module changes what it declares."""

import html

import regex

from ct2serve.formats.document import WHOLE_FILE, FileOptions, TextDocument, Unit
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_right_to_left, is_source, same_language
from ct2serve.formats.xml_tree import declare_utf8
from ct2serve.text.readers.tokens import Kind, html_tokens

_ATTRIBUTE = regex.compile(r"""([^\s"'<>/=]++)(?:\s*+=\s*+(?|"([^"]*+)"|'([^']*+)'|([^\s>]++)))?""")
_CHARSET = regex.compile(r"""(?i)charset\s*=\s*["']?(?!utf-?8)([\w.:-]+)""")
_LANGUAGE = ("lang", "xml:lang")

Attributes = dict[str, regex.Match[str]]


def parse(text: str, options: FileOptions) -> TextDocument:
    edits = Edits(text)
    declare_utf8(edits)
    old = None  # the language that the page declares
    for token in html_tokens(text):
        if token.kind not in (Kind.START, Kind.EMPTY):
            continue
        name_end = token.start + 1 + len(token.name)
        found = _ATTRIBUTE.finditer(text, name_end, token.end)
        attributes = {each[1].lower(): each for each in found}
        if token.name == "html":
            old = _value(attributes, "lang") or _value(attributes, "xml:lang")
            _set_language(edits, attributes, name_end, options.target)
        elif token.name == "meta":
            _change_meta(edits, attributes, token.start, token.end, options.target)
        elif not token.untouched:
            for name in _LANGUAGE:
                language = _value(attributes, name)
                if language and (
                    same_language(language, old) if old else is_source(language, options)
                ):
                    _set(edits, attributes[name], options.target)
        if token.name == "body" and _value(attributes, "dir").lower() in ("ltr", "rtl"):
            _set(edits, attributes["dir"], _direction(options.target))
    unit = Unit(edits.render([]), "html", WHOLE_FILE)
    return TextDocument([unit], "".join, {"translate_attributes": True})


def _value(attributes: Attributes, name: str) -> str:
    return (attributes[name][2] or "") if name in attributes else ""


def _set(edits: Edits, attribute: regex.Match[str], value: str) -> None:
    if attribute[2] is None:
        edits.replace(attribute.end(), attribute.end(), f'="{html.escape(value)}"')
    else:
        edits.replace(*attribute.span(2), html.escape(value))


def _direction(language: str) -> str:
    return "rtl" if is_right_to_left(language) else "ltr"


def _set_language(edits: Edits, attributes: Attributes, name_end: int, target: str) -> None:
    """On the root element, where the language is added if it is missing."""
    for name in _LANGUAGE:
        if name in attributes:
            _set(edits, attributes[name], target)
    if attributes.keys().isdisjoint(_LANGUAGE):
        edits.replace(name_end, name_end, f' lang="{html.escape(target)}"')
    if _value(attributes, "dir").lower() in ("ltr", "rtl"):
        _set(edits, attributes["dir"], _direction(target))
    elif "dir" not in attributes and is_right_to_left(target):
        edits.replace(name_end, name_end, ' dir="rtl"')


def _change_meta(edits: Edits, attributes: Attributes, start: int, end: int, target: str) -> None:
    header = _value(attributes, "http-equiv").lower()
    if header == "content-language" and "content" in attributes:
        _set(edits, attributes["content"], target)
    elif _value(attributes, "property") == "og:locale" and "content" in attributes:
        _set(edits, attributes["content"], target.replace("-", "_"))
    elif (header == "content-type" or "charset" in attributes) and (
        charset := _CHARSET.search(edits.text, start, end)
    ):
        edits.replace(*charset.span(1), "utf-8")

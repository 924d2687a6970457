"""A web page. The pipeline reads it as one text, and this module changes what it declares."""

import html
import re

from ct2serve.formats.document import WHOLE_FILE, Document, FileOptions, whole_file
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_right_to_left, is_source, same_language
from ct2serve.formats.xml_tree import declare_utf8, set_value
from ct2serve.text.ranges import skip
from ct2serve.text.readers.tokens import (
    Attribute,
    Token,
    TokenKind,
    html_attributes,
    html_tokens,
    xhtml_tokens,
)
from ct2serve.text.unit import Unit

_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?(?!utf-?8)([\w.:-]+)""")
_OPENING = re.compile(r"<[^\s/>]+")
_LANGUAGE = ("lang", "xml:lang")

_Attributes = dict[str, Attribute]


def parse(text: str, options: FileOptions) -> Document:
    return whole_file(Unit(with_declarations(text, options), "html", WHOLE_FILE))


def with_declarations(
    text: str, options: FileOptions, is_xhtml: bool = False, language_attribute: str = "lang"
) -> str:
    """The page, changed to declare the target language, its direction, and UTF-8.

    `language_attribute` is added to a root element that names no language.
    """
    edits, target = Edits(text), options.target
    declare_utf8(edits)
    old = ""  # the language that the page declares
    for tag in xhtml_tokens(text) if is_xhtml else html_tokens(text):
        if tag.kind not in (TokenKind.START, TokenKind.EMPTY):
            continue
        attributes = html_attributes(text, tag)
        if tag.name == "html":
            old = _value(attributes, "lang") or _value(attributes, "xml:lang")
            _change_root(edits, tag, attributes, target, language_attribute)
        elif tag.name == "meta":
            _change_meta(edits, tag, attributes, target)
        elif not tag.untouched:
            for name in filter(attributes.get, _LANGUAGE):
                language = attributes[name].value
                if same_language(language, old) if old else is_source(language, options):
                    set_value(edits, attributes[name], target)
        if tag.name in ("html", "body") and _value(attributes, "dir").lower() in ("ltr", "rtl"):
            set_value(edits, attributes["dir"], "rtl" if is_right_to_left(target) else "ltr")
    return edits.render([])


def _value(attributes: _Attributes, name: str) -> str:
    return attributes[name].value if name in attributes else ""


def _change_root(
    edits: Edits, tag: Token, attributes: _Attributes, target: str, added: str
) -> None:
    name_end = skip(_OPENING, edits.text, tag.start, tag.end)
    for name in filter(attributes.get, _LANGUAGE):
        set_value(edits, attributes[name], target)
    if attributes.keys().isdisjoint(_LANGUAGE):
        edits.replace(name_end, name_end, f' {added}="{html.escape(target)}"')
    if "dir" not in attributes and is_right_to_left(target):
        edits.replace(name_end, name_end, ' dir="rtl"')


def _change_meta(edits: Edits, tag: Token, attributes: _Attributes, target: str) -> None:
    header = _value(attributes, "http-equiv").lower()
    if header == "content-language" and "content" in attributes:
        set_value(edits, attributes["content"], target)
    elif _value(attributes, "property") == "og:locale" and "content" in attributes:
        set_value(edits, attributes["content"], target.replace("-", "_"))
    elif (header == "content-type" or "charset" in attributes) and (
        charset := _CHARSET.search(edits.text, tag.start, tag.end)
    ):
        edits.replace(*charset.span(1), "utf-8")

"""A web page. The pipeline reads it as one text, and this module then changes what it declares.

That must come second, since the pipeline judges each `lang` by the page's own.
"""

import functools
import html
import re
import sys
from collections.abc import Callable

from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language, is_right_to_left, is_source, same_language
from ct2serve.formats.page import markup_document
from ct2serve.formats.xml_tree import declare_utf8, set_value
from ct2serve.text.ranges import skip
from ct2serve.text.readers import marked_languages, tree
from ct2serve.text.readers.tokens import (
    Attribute,
    Token,
    Tokenizer,
    TokenKind,
    html_attributes,
    html_tokens,
    xhtml_tokens,
)
from ct2serve.text.unit import Unit

_CHARSET = re.compile(r"""(?i)charset\s*=\s*+["']?\s*+(?!utf-?8)([\w.:-]+)""")
_OPENING = re.compile(r"<[^\s/>]+")
_LANGUAGE = ("lang", "xml:lang")

_Attributes = dict[str, Attribute]


def parse(text: str, options: FileOptions) -> Document:
    return markup_document(Unit(text, "html"), options, lambda new: with_declarations(new, options))


def with_declarations(
    text: str, options: FileOptions, is_xhtml: bool = False, language_attribute: str = "lang"
) -> str:
    """The page, changed to declare the target language, its direction, and UTF-8.

    `language_attribute` is added to a root element that names no language.
    """
    edits, target = Edits(text), options.target
    declare_utf8(edits)
    tokenize = xhtml_tokens if is_xhtml else html_tokens
    was_translated = _own_languages(text, tokenize, options)
    for tag in tokenize(text):
        if tag.kind not in (TokenKind.START, TokenKind.EMPTY):
            continue
        attributes = html_attributes(text, tag)
        if tag.name == "html":
            _change_root(edits, tag, attributes, target, language_attribute)
        elif tag.name == "meta":
            _change_meta(edits, tag, attributes, target)
        elif not tag.untouched:
            for name in filter(attributes.get, _LANGUAGE):
                if was_translated(attributes[name].value):
                    set_value(edits, attributes[name], target)
        if tag.name in ("html", "body") and _value(attributes, "dir").lower() in ("ltr", "rtl"):
            set_value(edits, attributes["dir"], "rtl" if is_right_to_left(target) else "ltr")
    return edits.render([])


def _own_languages(text: str, tokenize: Tokenizer, options: FileOptions) -> Callable[[str], bool]:
    """Tells whether a mark names the language of the page, and not of a part that was kept."""

    @functools.cache
    def of_the_page() -> set[str]:  # most pages have no mark below their root, and never ask
        return marked_languages.of_whole_page(
            text, tree.build(list(tokenize(text)), True, sys.maxsize)
        )

    @functools.cache
    def is_own(language: str) -> bool:
        if any(same_language(language, each) for each in of_the_page()):
            return True
        is_named = is_language(options.source or "")
        return (is_named or not of_the_page()) and is_source(language, options)

    return is_own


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

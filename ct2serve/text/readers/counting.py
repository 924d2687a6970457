"""How much of a page is text, which is what a file is limited by and charged for.

Tags, comments, code and the white space of a page's layout do not count. The count is made from
the tokens that the readers translate from, and it is never less than what they give a model.
"""

import re
from collections.abc import Iterable, Iterator

from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import skip
from ct2serve.text.readers import elements, markup, tokens
from ct2serve.text.readers.html import for_people
from ct2serve.text.readers.tokens import CDATA, Token, TokenKind
from ct2serve.text.stopping import stoppable

_TOKENIZERS = {"html": tokens.html_tokens, "xhtml": tokens.xhtml_tokens, "xml": tokens.xml_tokens}
_NEVER_TRANSLATED = elements.UNTOUCHED - {"sup"}  # that may hold the ending of an ordinal
_SPACES = " \t\n\r\f"
_SPACE = re.compile(f"[{_SPACES}]*+")


def page_sizes(text: str, format: str) -> Iterator[int]:
    """The characters of each text in an HTML, XHTML or XML page. It is read as they are taken."""
    return sizes(text, _TOKENIZERS[format](text), is_html=format != "xml")


def sizes(text: str, found: Iterable[Token], is_html: bool = True) -> Iterator[int]:
    """The characters of each text among these tokens, with the space that precedes it."""
    kept = _KeptElement(is_html)
    follows_text = follows_space = False
    for token in found:
        start, end, kind, name = token[:4]
        if kind is not TokenKind.TEXT and name != CDATA:
            kept.follow(token)
            if is_html and name in elements.BLOCKS:
                follows_text = False
            if is_html and kind in (TokenKind.START, TokenKind.EMPTY):
                yield from _attribute_sizes(text, token)
        elif kept.is_open:
            continue
        elif name == CDATA:
            yield max(end - start - len("<![CDATA[]]>"), 0)
        elif (first := skip(_SPACE, text, start, end)) == end:
            # XML does not say which elements are blocks, but those have lines of their own.
            is_layout = not is_html and LINE_END.search(text, start, end)
            follows_space = follows_space or (start < end and not is_layout)
        else:
            has_space = follows_text and (follows_space or start < first)
            follows_text, follows_space = True, text[end - 1] in _SPACES
            yield _size_as_read(text, first, end) + has_space - follows_space


def _size_as_read(text: str, start: int, end: int) -> int:
    """A reference such as `&amp;` is one character, and so is a row of white space."""
    spans = stoppable(markup.HTML.read_text(text, start, end))
    return end - start - sum(span.end - span.start - 1 for span in spans)


def _attribute_sizes(text: str, tag: Token) -> Iterator[int]:
    if text[tag.start] == "<" and text.find("=", tag.start, tag.end) > 0:
        for *_, value in for_people(tag.name, tokens.html_attributes(text, tag)):
            yield _size_as_read(value, 0, len(value))


class _KeptElement:
    """Follows a page's tags, to tell whether they are inside an element that is never translated.

    Where tags do not nest, it takes the element for ended, so that what follows counts.
    """

    def __init__(self, is_html: bool) -> None:
        self._is_html = is_html
        self._open: list[str] = []  # that element, and those that are open inside it

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    def follow(self, tag: Token) -> None:
        name, opened = tag.name, self._open
        if tag.kind is TokenKind.END:
            if opened and opened.pop() != name:
                opened.clear()
        elif tag.kind is TokenKind.START:
            if self._is_html and opened and opened[-1] in elements.ENDED_BY.get(name, ()):
                opened.clear()
            is_kept = opened or tag.untouched or (self._is_html and name in _NEVER_TRANSLATED)
            if is_kept and not (self._is_html and name in elements.VOID):
                opened.append(name)

"""The pieces of a web page. The tags of its blocks stand between them, as leads and feet.

A translation moves tags within a sentence, so a piece holds all that lies between two such tags.
"""

import bisect
import html
import itertools
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from ct2serve.text.characters import LINE_END
from ct2serve.text.pieces import Piece
from ct2serve.text.ranges import skip
from ct2serve.text.readers import elements, tree
from ct2serve.text.readers.html import for_people
from ct2serve.text.readers.pages.parts import Part, page_of, path
from ct2serve.text.readers.tokens import (
    Token,
    Tokenizer,
    TokenKind,
    html_attributes,
    html_tokens,
    xhtml_tokens,
)

_SPACE = " \t\r\n\f"
_SPACES = re.compile(f"[{_SPACE}]++")
_INDENT = re.compile(r"[ \t]{0,200}+")
_END_OF_LINE = re.compile(r"[ \t]*+(?:\r\n?|\n)")
_TAGS = (TokenKind.START, TokenKind.EMPTY)
_ROOTS = ("html", "body")  # a translation declares its language and direction on them
_IMPLIED = (*_ROOTS, "head", "tbody")  # their tags may be left out, so no kind names them
_PROGRAMS = ("script", "style")
_CODE = (*_PROGRAMS, "listing", "plaintext", "pre", "textarea", "xmp")
_LONGEST_PATH = 8


class _Found(NamedTuple):
    """A piece, by the indices of its first and last token."""

    first: int
    last: int
    name: str  # what ends its kind. A run of inline content has the name of its block.


def cut(text: str) -> Piece:
    return page_of(text, parts(text, html_tokens))


def cut_xhtml(text: str) -> Piece:
    return page_of(text, parts(text, xhtml_tokens))


def parts(text: str, tokenize: Tokenizer) -> list[Part]:
    return list(_Cutter(text, tokenize).parts())


class _Cutter:
    def __init__(self, text: str, tokenize: Tokenizer) -> None:
        self._text, self._tokens = text, list(tokenize(text))
        self._tree = tree.build(self._tokens, True, sys.maxsize)
        self._lines = [0, *(end.end() for end in LINE_END.finditer(text))]
        # For each start tag, the names of the blocks that are open inside its element.
        self._paths: dict[int, tuple[str, ...]] = {-1: ()}
        for index in sorted(self._tree.lasts):
            name, outer = self._tokens[index].name, self._paths[self._tree.parents[index]]
            if name in elements.BLOCKS and name not in _IMPLIED:
                outer = (*(each for each in outer if each != "div"), name)[-_LONGEST_PATH:]
            self._paths[index] = outer

    def parts(self) -> Iterator[Part]:
        found = list(self._pieces())
        for index, (first, last, name) in enumerate(found, 1):
            start, end = self._tokens[first].start, self._tokens[last].end
            written = self._text[start:end]
            start, end = end - len(written.lstrip(_SPACE)), start + len(written.rstrip(_SPACE))
            following = found[index].first if index < len(found) else len(self._tokens)
            outer = self._paths[self._tree.parents[first]]
            line = self._lines[bisect.bisect_right(self._lines, start) - 1]
            yield Part(
                start,
                end,
                self._end_of_foot(end, last, following),
                path((*(each for each in outer if each != "div" or not name), name)) or "text",
                self._wording(first, last),
                self._has_prose(first, last),
                None if name else self._text[line : skip(_INDENT, self._text, line, start)],
            )

    def _pieces(self) -> Iterator[_Found]:
        run: list[tuple[int, int]] = []
        for first, last in self._items(0, len(self._tokens) - 1):
            token = self._tokens[first]
            if token.name not in elements.BLOCKS:
                run += [] if self._is_space(token) else [(first, last)]
                continue
            yield from self._of_run(run)
            run = []
            if token.kind is not TokenKind.END and (
                token.name in _ROOTS or self._is_content(first) or self._shows_words(token)
            ):
                yield _Found(first, last, self._name(token))
        yield from self._of_run(run)

    def _items(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The first and last token of each element that is not translated, and each other token."""
        while first <= last:
            end = self._tree.lasts.get(first, first) if self._is_whole(first) else first
            yield first, end
            first = end + 1

    def _of_run(self, run: list[tuple[int, int]]) -> Iterator[_Found]:
        """Where no sentence can carry them away, comments are pieces of their own."""
        if any(self._tokens[first].kind is TokenKind.TEXT for first, _ in run):
            yield _Found(run[0][0], run[-1][1], "")
            return
        for is_comment, items in itertools.groupby(run, self._is_comment):
            if is_comment:
                yield from (_Found(first, last, "comment") for first, last in items)
            else:
                yield from self._without_text(list(items))

    def _is_comment(self, item: tuple[int, int]) -> bool:
        return self._tokens[item[0]].kind is TokenKind.OTHER

    def _without_text(self, run: list[tuple[int, int]]) -> Iterator[_Found]:
        """Pictures and the like, less the tags of links around the blocks before and after them."""
        kinds = [(self._tokens[first].kind, first, last) for first, last in run]
        shown = {at for at, _ in run if self._is_content(at) or self._shows_words(self._tokens[at])}
        if shown:
            yield _Found(
                min(first for kind, first, _ in kinds if kind is not TokenKind.END),
                max(last for kind, at, last in kinds if kind is TokenKind.END or at in shown),
                "",
            )

    def _is_space(self, token: Token) -> bool:
        return token.kind is TokenKind.TEXT and not self._written(token).strip(_SPACE + "\ufeff")

    def _is_whole(self, index: int) -> bool:
        token = self._tokens[index]
        return token.kind in _TAGS and (token.untouched or token.name in elements.UNTOUCHED)

    def _is_content(self, index: int) -> bool:
        """Whether it is a whole element, and not one of the tags around other pieces."""
        is_void = self._tokens[index].kind in _TAGS and index not in self._tree.lasts
        return is_void or self._is_whole(index)

    def _shows_words(self, token: Token) -> bool:
        return token.kind in _TAGS and any(
            for_people(token.name, html_attributes(self._text, token))
        )

    def _has_prose(self, first: int, last: int) -> bool:
        for start, end in self._items(first, last):
            token = self._tokens[start]
            if token.kind is TokenKind.TEXT and not self._is_space(token):
                return True
            if not token.untouched and any(map(self._shows_words, self._tokens[start : end + 1])):
                return True
        return False

    def _name(self, tag: Token) -> str:
        found = html_attributes(self._text, tag) if tag.name == "meta" else {}
        named = found.get("name") or found.get("property")
        return f"<meta {'-'.join(named.value.lower().split())}>" if named else f"<{tag.name}>"

    def _end_of_foot(self, end: int, last: int, following: int) -> int:
        """A foot has the end tags that follow the body, and then the end of their line."""
        for token in self._tokens[last + 1 : following]:
            if token.kind in _TAGS:
                break
            end = token.end if token.kind is TokenKind.END else end
        return skip(_END_OF_LINE, self._text, end, len(self._text))

    def _wording(self, first: int, last: int) -> str:
        """Any white space counts as one space, unless the piece holds code."""
        tokens = self._tokens[first : last + 1]
        if any(token.name in _CODE for token in tokens):
            return self._code(first, last)
        return _SPACES.sub(" ", "".join(map(self._spelled, tokens))).strip(" ")

    def _code(self, first: int, last: int) -> str:
        """A line end after `<pre>` is not shown, and a script may be indented as a whole."""
        opening, *rest = self._tokens[first : last + 1]
        if opening.name in _PROGRAMS:
            code = "".join(self._written(each) for each in rest if each.kind is not TokenKind.END)
            return self._spelled(opening) + textwrap.dedent(LINE_END.sub("\n", code)).strip()
        code = LINE_END.sub("\n", "".join(map(self._spelled, rest)))
        return self._spelled(opening) + code.removeprefix("\n")

    def _spelled(self, token: Token) -> str:
        """A token in one spelling, whatever its quotation marks, entities and letter case."""
        written = self._written(token)
        if token.kind is TokenKind.TEXT:
            return html.escape(html.unescape(written), quote=False)
        if token.kind is TokenKind.OTHER:
            return written.lower() if written[:9].lower() == "<!doctype" else written
        if token.kind is TokenKind.END:
            return f"</{token.name}>"
        if token.name not in written.lower():  # the tokenizer dropped it
            return written
        values = sorted(html_attributes(self._text, token).items())
        spelled = (f'{name}="{html.escape(html.unescape(each.value))}"' for name, each in values)
        return f"<{' '.join([token.name, *spelled])}>"

    def _written(self, token: Token) -> str:
        return self._text[token.start : token.end]

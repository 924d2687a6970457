"""HTML and XML as a passage: which tags end sentences, which lie in them, and what stays."""

import dataclasses
import functools
import html
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.text.characters import BREAK, LINE_END, ORDERED, ORNAMENT, RESERVED, TAG, WORD
from ct2serve.text.draft import Draft
from ct2serve.text.passage import Passage, Span, TagKind
from ct2serve.text.readers import elements, marked_languages, note_marks
from ct2serve.text.readers.arrangement import arrange, space_mark
from ct2serve.text.readers.replacements import paced
from ct2serve.text.readers.templates import with_templates
from ct2serve.text.readers.tokens import CDATA, Token, TokenKind
from ct2serve.text.readers.tree import Tree, build
from ct2serve.text.segments import translate_passage
from ct2serve.text.steps import Steps
from ct2serve.text.stopping import stoppable
from ct2serve.text.tags import letters
from ct2serve.text.task import Task
from ct2serve.text.unit import Segment

_NEAR, _CONTEXT = 6, 40  # the tokens and characters before a superscript that are looked at
_TEXT = re.compile(
    r"(?P<reference>&(?:#\d{1,8}+|#[xX][\da-fA-F]{1,8}+|[A-Za-z][A-Za-z\d]{1,31}+);?)"
    rf"|(?P<space>[ \t\n\r\f]{{2,}}|[\t\n\r\f])|{RESERVED.pattern}"
)
_IN_XML = re.compile(r"&(?:#\w+|amp|lt|gt|quot|apos);")
# XLIFF and TMX wrap a tag of the original document: <ph>&lt;b&gt;</ph>
_ESCAPED_TAG = re.compile(r"&lt;/?[A-Za-z](?:(?!&[lg]t;)[^<>])*+(?:&gt;|>)")
_MARKUP = re.compile(r"<!\[CDATA\[|\]\]>|<[^<>]*>")
_WORD = re.compile(r"[^\W\d_]{4}")  # the label of a footnote is shorter, as "iii" is
_TWO_WORDS = re.compile(r"[^\W\d_]{2} [^\W\d_]{2}")


class Dialect(NamedTuple):
    """How one markup language writes the text between its tags."""

    is_html: bool  # whether its elements have the meaning that they have in HTML
    special: re.Pattern[str]  # a `reference`, an `escaped` sign, `space`, or a reserved character
    escape: Callable[[str], str]
    keeps_line_ends: bool = False  # a line end that reads as a space is in the translation too

    def read_text(self, text: str, start: int = 0, end: int = sys.maxsize) -> Iterator[Span]:
        """The spans of a run of text that has no tags."""
        for found in self.special.finditer(text, start, end):
            kind, written = found.lastgroup, found[0]
            if kind == "space" and self.keeps_line_ends and LINE_END.search(written):
                yield from space_mark(*found.span())
            elif kind == "space":
                yield Span(*found.span(), " ")
            elif kind != "reference":
                yield Span(*found.span(), written[1] if kind == "escaped" else ORNAMENT)
            elif (meant := html.unescape(written)) != written or written.endswith(";"):
                is_known = self.is_html or _IN_XML.fullmatch(written)
                is_character = is_known and len(meant) == 1 and not RESERVED.match(meant)
                yield Span(*found.span(), meant if is_character else WORD)


HTML = Dialect(True, _TEXT, functools.partial(html.escape, quote=False))
XML = HTML._replace(is_html=False)


def translate_markup(
    passage: Passage, tokens: Iterable[Token], dialect: Dialect, task: Task
) -> Steps[Draft]:
    """Translate a passage whose reading has these tokens, and warn of prose that is left alone."""
    tree = build((yield from paced(tokens)), dialect.is_html, task.max_html_depth)
    reader = _TokenReader(passage, tree, dialect, task)
    spans, kept = (yield from paced(reader.spans())), reader.kept
    del tree, reader  # frees a long page's tokens, which take more memory than its passage
    passage = dataclasses.replace(passage, escape=dialect.escape).replace(spans)
    del spans
    placeholder = ORNAMENT if dialect.is_html else ORDERED
    draft = yield from with_templates(
        passage, task, lambda read: translate_passage(arrange(read, placeholder), task)
    )
    return draft._replace(segments=(*draft.segments, *kept))


class _TokenReader:
    """Decides what each token of one text is read as."""

    def __init__(self, passage: Passage, tree: Tree, dialect: Dialect, task: Task) -> None:
        self._passage, self._text = passage, passage.reading
        self._tree, self._dialect = tree, dialect
        self._is_html, self._split_lines = dialect.is_html, task.split_lines
        self._language = task.codec.source
        self._ignored, self._splitting, self._non_splitting = (
            frozenset(map(str.lower, names)) if self._is_html else names
            for names in (task.ignore_tags, task.splitting_tags, task.non_splitting_tags)
        )
        self._runs = self._find_runs(task.outline_detection)
        self._inline = self._find_inline()
        foreign = marked_languages.foreign_tokens(passage, tree, task)
        self._foreign = dict(marked_languages.kept_runs(self._text, tree, foreign))
        self._doubt = marked_languages.doubt(self._text, tree, foreign)
        self.kept: list[Segment] = []  # the prose that stays as it is

    def spans(self) -> Iterator[Span]:
        tree, index = self._tree, 0
        while index < len(tree.tokens):
            token = tree.tokens[index]
            if index in self._foreign:
                yield self._in_another_language(index, self._foreign[index])
                index = self._foreign[index]
            elif token.kind is TokenKind.TEXT:
                spans = self._dialect.read_text(self._text, token.start, token.end)
                if self._split_lines:
                    spans = map(self._breaking_at_line_end, spans)
                yield from spans
            elif token.kind is not TokenKind.END and (whole := self._whole(index)):
                yield whole
                index = tree.lasts.get(index, index)
            else:
                yield self._tag(index)
            index += 1

    def _in_another_language(self, first: int, last: int) -> Span:
        tree = self._tree
        start, end = tree.tokens[first].start, tree.tokens[last].end
        low, high, source = self._passage.locate(start, end)
        self.kept.append(Segment(low, high, source, source, self._doubt))
        self._doubt = ()  # once is enough
        tags = (at for at in range(first, last + 1) if tree.tokens[at].kind is not TokenKind.TEXT)
        movable = all(at in self._inline and tree.is_closed(at) for at in tags)
        return Span(start, end, WORD if movable else BREAK)

    def _breaking_at_line_end(self, span: Span) -> Span:
        has_line_end = LINE_END.search(self._text, span.start, span.end)
        return span._replace(reading=BREAK) if has_line_end else span

    def _whole(self, index: int) -> Span | None:
        """The element as one span, if nothing in it is to be translated."""
        tree, token = self._tree, self._tree.tokens[index]
        name, last = token.name, tree.lasts.get(index, index)
        span = Span(token.start, tree.tokens[last].end, BREAK)
        mark = span._replace(reading=TAG, opener=span.start)
        # Unless it is closed, it would swallow the words that came to stand after it.
        movable = tree.is_closed(index) and index in self._inline
        if self._is_html and name in elements.PRONUNCIATIONS:
            return mark
        if movable and token.is_note and not _WORD.search(self._shown(span)):
            return mark
        is_ignored = token.untouched or name in self._ignored
        if movable and self._holds_no_text(index, last):
            if is_ignored and not self._is_html:  # a word, unless it is one end of a phrase
                return span._replace(reading=WORD, kind=TagKind.PLACEHOLDER)
            return mark._replace(kind=TagKind.EMPTY)
        if is_ignored:
            return span._replace(reading=WORD if movable else BREAK)
        if movable and self._is_html and name == "sup":
            before, raised = self._words_before(index), self._shown(span)
            if letters.is_ordinal(before, raised, self._language):
                return None
            if last == index + 1 or note_marks.is_raised_note(before, raised):
                return mark
        if name == CDATA or (self._is_html and (name in elements.UNTOUCHED or token.is_icon)):
            if name == CDATA or name in elements.MAY_HOLD_PROSE:
                self._note_prose(name, span)
            reading = ORNAMENT if name in elements.PICTURES or token.is_icon else WORD
            return span._replace(reading=reading if movable else BREAK)
        return None

    def _holds_no_text(self, index: int, last: int) -> bool:
        first, end = self._tree.tokens[index], self._tree.tokens[last]
        if last == index:  # XHTML writes an anchor or a page's number as one tag
            is_known = first.name in ("a", "span") if self._is_html else first.name in self._ignored
            return first.kind is TokenKind.EMPTY and is_known
        if self._is_html:
            return last == index + 1 and first.name not in elements.UNTOUCHED
        return last == index + 1 or bool(_ESCAPED_TAG.fullmatch(self._text, first.end, end.start))

    def _written(self, span: Span) -> str:
        return self._text[span.start : span.end]

    def _shown(self, span: Span) -> str:
        return html.unescape(_MARKUP.sub("", self._written(span)))

    def _words_before(self, index: int) -> str:
        near = self._tree.tokens[max(index - _NEAR, 0) : index]
        texts = (self._text[each.start : each.end] for each in near if each.kind is TokenKind.TEXT)
        return html.unescape("".join(texts)[-_CONTEXT:])

    def _note_prose(self, name: str, span: Span) -> None:
        for piece in _MARKUP.split(self._written(span)):
            if _TWO_WORDS.search(piece) and "{" not in piece:  # braces are a sign of CSS
                where = "a CDATA section" if name == CDATA else f"<{name}>"
                words = quoted(" ".join(piece.split()))
                message = f"Text in {where} is not translated: {words}."
                self.kept.append(self._passage.kept(span.start, span.end, message))
                return

    def _tag(self, index: int) -> Span:
        tree = self._tree
        start, end, kind, name, *_ = tree.tokens[index]
        if name.lower() == "br":
            is_soft = (
                kind is not TokenKind.END and index in self._inline and index not in tree.lasts
            )
            return Span(start, end, BREAK, kind=TagKind.LINE_BREAK if is_soft else None)
        if tree.openers.get(index, index) not in self._inline:
            return Span(start, end, BREAK)
        if index in tree.openers:
            return Span(start, end, TAG, opener=tree.tokens[tree.openers[index]].start)
        if kind is TokenKind.OTHER or name == "wbr":
            return Span(start, end, TAG, opener=start)
        if kind is TokenKind.END or index in tree.lasts:
            return Span(start, end, TAG, kind=self._kind(index))
        if self._is_html:
            return Span(start, end, ORNAMENT)
        return Span(start, end, ORDERED, kind=TagKind.PLACEHOLDER)

    def _kind(self, index: int) -> TagKind:
        token = self._tree.tokens[index]
        name = token.name
        if token.is_drop_cap:
            return TagKind.DROP_CAP
        if index in self._runs:
            return TagKind.RUN
        if name in elements.CONTROLS:
            return TagKind.CONTROL
        return TagKind.STYLE if name in elements.STYLES else TagKind.OTHER

    def _find_runs(self, outline_detection: bool) -> set[int]:
        """The tags that never end a sentence."""
        tokens = self._tree.tokens
        every = not outline_detection and not self._is_html
        runs = {
            index
            for index, token in enumerate(tokens)
            if token.kind is not TokenKind.TEXT and (every or token.name in self._non_splitting)
        }
        return runs if self._is_html else runs.union(self._sentences_of_runs())

    def _sentences_of_runs(self) -> Iterator[int]:
        """Elements of one name that touch, and whose texts go on as one sentence does.

        In `<g>Press the </g><g>red</g><g> button</g>`, one space separates each text from the
        next, and a later text starts with a small letter.
        """
        tokens = self._tree.tokens
        rows: list[list[int]] = []
        for index in stoppable(sorted(self._tree.lasts)):
            if (
                self._tree.openers.get(index + 2) == index
                and tokens[index + 1].kind is TokenKind.TEXT
            ):
                touches = rows and rows[-1][-1] == index - 3
                if touches and tokens[index - 3].name == tokens[index].name:
                    rows[-1].append(index)
                else:
                    rows.append([index])
        for row in rows:
            texts = [self._text[tokens[index + 1].start : tokens[index + 1].end] for index in row]
            seams = [left[-1] + right[0] for left, right in itertools.pairwise(texts)]
            if any(text.lstrip()[:1].islower() for text in texts[1:]) and all(
                seam.count(" ") == 1 or seam[1] in ",.;:!?" for seam in seams
            ):
                yield from row

    def _find_inline(self) -> set[int]:
        """The tags that may lie inside a sentence."""
        tokens, parents = self._tree.tokens, self._tree.parents
        # XML has no list of inline elements: those that stand among text are.
        among_text = {
            parent
            for token, parent in zip(tokens, parents, strict=True)
            if token.kind is TokenKind.TEXT and self._text[token.start : token.end].strip()
        }
        among_runs = {parents[index] for index in self._runs}
        inline: set[int] = set()
        for index, (token, parent) in stoppable(enumerate(zip(tokens, parents, strict=True))):
            if token.kind is TokenKind.TEXT or token.name in self._splitting:
                continue
            if self._is_html:
                is_inline = token.name not in elements.BLOCKS
            else:
                is_inline = parent in among_text or parent in inline
                is_inline = is_inline or (parent in among_runs and self._has_no_words(index))
            if is_inline or index in self._runs:
                inline.add(index)
        return inline

    def _has_no_words(self, index: int) -> bool:
        token = self._tree.tokens[index]
        is_empty = self._tree.lasts.get(index, index) <= index + 1
        return is_empty or token.untouched or token.name in self._ignored

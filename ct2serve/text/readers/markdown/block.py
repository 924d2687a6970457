"""Translating one block of a masked page, such as a paragraph or a table's cell."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token as Parsed

from ct2serve.bundle.errors import quoted
from ct2serve.text.draft import Draft, fixed
from ct2serve.text.passage import Passage, Span
from ct2serve.text.ranges import Edit, edited
from ct2serve.text.readers.html import attribute_values, translate_html
from ct2serve.text.readers.markdown import escaping, inline, links, parser
from ct2serve.text.readers.markdown.check import parses_alike
from ct2serve.text.readers.markdown.masks import MaskedPage
from ct2serve.text.readers.markup import translate_markup
from ct2serve.text.readers.replacements import Replacement, at_once, kept, splice, with_inner
from ct2serve.text.readers.tokens import Token
from ct2serve.text.segments import translate_passage
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

_TITLE = r"""(?:^|(?<=\s))("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\((?:\\.|[^()\\])*+\))\s*+"""
_LINK_TITLE = re.compile(rf"{_TITLE}\)\Z", re.S)
DEFINED_TITLE = re.compile(rf"{_TITLE}\Z")


class BlockTranslator:
    """Translates the blocks of one page, and checks that each still parses as it did."""

    def __init__(self, page: MaskedPage, names: parser.Names, task: Task) -> None:
        self._page, self._names, self._task = page, names, task

    def translate(self, block: parser.MarkdownBlock) -> Steps[Draft]:
        """Its content is translated without the prefixes of its lines, which are then put back."""
        first = block.lines[0][0]
        whole = self._page.passage.part(*block.span)
        seams = [
            (end - first, start - first) for (_, end), (start, _) in itertools.pairwise(block.lines)
        ]
        spans = [Span(*seam, "\n", "\n") for seam in seams]
        if block.kind == "cell":
            spans = [Span(*bar.span(), "|", "|") for bar in re.finditer(r"\\\|", whole.reading)]
        content = whole.replace(spans)
        content = dataclasses.replace(content, cells=content.reading)
        if block.kind == "definition":
            title = DEFINED_TITLE.search(content.reading)
            draft = yield from splice(content, self._titles(content, title))
        elif block.kind == "html":
            tokenize = functools.partial(inline.embedded_html_tokens, tags=self._names.tags)
            draft = yield from translate_html(content, self._task, tokenize)
            draft = draft.rewrite(lambda new: escaping.without_new_braces(new, content.reading))
            draft = self._sound(draft, content.reading, "html") or _kept(content)
        else:
            draft = yield from self._inline(content, block.kind)

        def write(new: str) -> str:
            if new == content.reading:
                return whole.reading
            head, *rest = (new.replace("|", "\\|") if block.kind == "cell" else new).split("\n")
            prefixes = [whole.written(*seam) for seam in seams]
            if len(rest) != len(prefixes):
                prefixes = [max(prefixes, key=len)] * len(rest)
            return head + "".join(map(str.__add__, prefixes, rest))

        return draft.rewrite(write)

    def _inline(self, content: Passage, kind: str) -> Steps[Draft]:
        parsed = parser.inline_tokens(content.reading, self._names)
        labels = list(links.with_labels(content.reading, parsed))
        draft = yield from self._words(content, parsed, kind, labels)
        # Beside its new neighbours, a `*` may no longer be emphasis, so `<em>` is tried instead.
        # The model sees no tags, so this asks it for the same sentences again.
        if not draft and (tags := list(_emphasis_as_html(parsed))):
            draft = yield from self._words(content, parsed, kind, sorted(labels + tags))
        return draft or _kept(content)

    def _words(
        self, content: Passage, parsed: Sequence[Parsed], kind: str, edits: list[Edit]
    ) -> Steps[Draft | None]:
        """The translation with these edits to its syntax, or None if it parses differently."""
        text = content.reading
        tokens = inline.tokens(text, parsed, self._names.tags)
        inner = [Replacement(start, end, at_once(fixed(new))) for start, end, new in edits]
        inner += self._inner_words(content, parsed, tokens)
        dialect = escaping.dialect(text, tokens, self._names, self._page.is_mdx)
        draft = yield from with_inner(
            content, inner, lambda held: translate_markup(held, tokens, dialect, self._task)
        )
        source = edited(text, edits)
        draft = draft.rewrite(lambda new: escaping.with_whole_addresses(new, text))
        sound = self._sound(draft, source, kind)
        return sound and sound.rewrite(
            lambda new: text if new == source else links.tidied(new, text)
        )

    def _sound(self, draft: Draft, source: str, kind: str) -> Draft | None:
        """The versions that parse as the source does, or None if the best is not among them."""

        def is_broken(new: str) -> bool:
            return new != source and not parses_alike(source, new, kind, self._page, self._names)

        for repair in (str, *escaping.REPAIRS) if kind == "paragraph" else (str,):
            if not is_broken(repair(draft.text)):
                return draft.rewrite(repair).without(is_broken)
        return None

    def _inner_words(
        self, content: Passage, parsed: Sequence[Parsed], tokens: Sequence[Token]
    ) -> Iterator[Replacement]:
        """The words inside syntax: descriptions of images, titles, and attributes."""
        text = content.reading
        for token in parsed:
            if "label_end" not in token.meta:
                continue
            start, end = token.meta["label_start"], token.meta["label_end"]
            if token.type == "image" and start < end:
                yield Replacement(start, end, self._inline(content.part(start, end), "description"))
            if token.meta["title"] and "label" not in token.meta:
                title = _LINK_TITLE.search(text, end, token.meta["range"][1])
                yield from self._titles(content, title)
        if self._task.translate_attributes and "<" in text:
            yield from attribute_values(content, tokens, self._task)

    def _titles(self, content: Passage, found: re.Match[str] | None) -> Iterator[Replacement]:
        """The title that was found, if it has anything between its quotation marks or brackets."""
        if found and len(found[1]) > 2:
            start, end = found.start(1) + 1, found.end(1) - 1
            signs = re.compile(rf"[\\{re.escape(found[1][0] + found[1][-1])}]|&(?=#?\w+;)")
            title = content.part(start, end).replace(escaping.read_text(found[1][1:-1]))
            title = dataclasses.replace(title, escape=lambda new: signs.sub(r"\\\g<0>", new))
            yield Replacement(start, end, translate_passage(title, self._task))


def _emphasis_as_html(parsed: Sequence[Parsed]) -> Iterator[Edit]:
    for token in parsed:
        if token.tag in ("em", "strong", "s"):
            yield *inline.syntax_range(token), f"<{'/' * (token.nesting < 0)}{token.tag}>"


def _kept(content: Passage) -> Draft:
    _, _, source = content.locate(0, len(content.reading))
    return kept(
        content,
        f"The translation of {quoted(source)} would have changed the Markdown's structure, so it "
        "was left as it is.",
    )

"""Translating Markdown, one block at a time. What lies between the blocks is copied."""

import itertools
import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token as Parsed

from ct2serve.bundle.errors import quoted
from ct2serve.text.draft import Draft, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage
from ct2serve.text.readers import attributes, front_matter, markdown_inline, pages, tree
from ct2serve.text.readers import markdown_parser as parser
from ct2serve.text.readers import markup as reader
from ct2serve.text.readers.replacements import Part, TranslatePassage, paced, splice
from ct2serve.text.readers.tokens import Kind, html_tokens
from ct2serve.text.scripts import LETTER
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

_TITLE = r"""(?:^|(?<=\s))("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\((?:\\.|[^()\\])*+\))\s*+"""
_LINK_TITLE = re.compile(rf"{_TITLE}\)\Z", re.S)
_DEFINED_TITLE = re.compile(rf"{_TITLE}\Z")
_CODE_ELEMENTS = ("code", "pre")


def translate_markdown(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Draft]:
    start = int(text.startswith("\ufeff"))
    blocks, references = yield from parser.blocks(text, front_matter.end(text, start))
    document = _Document(references, task, translate_passage)
    parts = yield from paced(
        Part(block.lines[0][0], block.lines[-1][1], document.block(text, block))
        for block in _translatable(text, blocks, task)
    )
    if task.translate_attributes:
        parts += front_matter.parts(text, start, translate_passage)
    return (yield from splice(text, parts))


def _translatable(text: str, blocks: list[parser.Block], task: Task) -> Iterator[parser.Block]:
    """A blank line ends an HTML block, but not a `<pre>` or a `<div translate="no">` in it."""
    name, depth = "", 0
    for block in blocks:
        written = text[block.lines[0][0] : block.lines[-1][1]]
        if depth > 0:
            slashes = re.findall(rf"<(/?){re.escape(name)}(?=[\s>])", written, re.I)
            depth += slashes.count("") - slashes.count("/")
        elif LETTER.search(written) and not written.startswith(("<?", "<![CDATA[")):
            yield block
            if block.kind == "html":
                name = _left_open(written, task)
                depth = int(bool(name))


def _left_open(block: str, task: Task) -> str:
    """The name of an element that is not to be translated, and goes on after this block."""
    nesting = tree.build(list(html_tokens(block)), True, task.max_html_depth)
    names = {*_CODE_ELEMENTS, *map(str.lower, task.ignore_tags)}
    for index, token in enumerate(nesting.tokens):
        if token.kind is Kind.START and (token.untouched or token.name in names):
            is_last = nesting.lasts.get(index) == len(nesting.tokens) - 1
            if is_last and not nesting.is_closed(index):
                return token.name
    return ""


class _Document:
    """Translates the blocks of one document, and checks that each still parses as it did."""

    def __init__(
        self, references: parser.References, task: Task, translate_passage: TranslatePassage
    ) -> None:
        self._references, self._task = references, task
        self._translate_passage = translate_passage
        self._dialect = markdown_inline.dialect(references)

    def block(self, text: str, block: parser.Block) -> Steps[Draft]:
        """Its content is translated without the prefixes of its lines, which are then put back."""
        content = "\n".join(text[start:end] for start, end in block.lines)
        seams = [text[end:start] for (_, end), (start, _) in itertools.pairwise(block.lines)]
        if block.kind == "cell":
            content = content.replace("\\|", "|")
        if block.kind == "definition":
            outcome = yield from splice(content, self._titles(_DEFINED_TITLE.search(content)))
        elif block.kind == "html":
            outcome = yield from pages.translate_html(content, self._task, self._translate_passage)
            outcome = self._sound(outcome, content, "html") or _kept(content)
        else:
            outcome = yield from self._inline(content, block.kind)

        def write(new: str) -> str:
            if new == content:
                return text[block.lines[0][0] : block.lines[-1][1]]
            first, *rest = (new.replace("|", "\\|") if block.kind == "cell" else new).split("\n")
            own = seams if len(rest) == len(seams) else [max(seams, key=len)] * len(rest)
            return first + "".join(seam + line for seam, line in zip(own, rest, strict=True))

        return outcome.rewrite(write)

    def _inline(self, content: str, kind: str) -> Steps[Draft]:
        may_hold_parts = "[" in content or "<" in content
        parsed = parser.inline_tokens(content, self._references) if may_hold_parts else []
        inner = yield from splice(content, self._inner_parts(content, parsed))
        if not self._sound(inner, content, kind):
            return _kept(content)
        prepared = inner.text
        outcome = self._sound((yield from self._words(prepared)), prepared, kind)
        # Whether `*` is emphasis depends on its neighbours, which are new. `<em>` always is.
        if not outcome and (with_html := self._emphasis_as_html(prepared)) != prepared:
            outcome = self._sound((yield from self._words(with_html)), with_html, kind)
        if not outcome:
            return _kept(content)
        return outcome.rewrite(
            lambda new: content if new == prepared == self._labelled(content, parsed) else new
        ).warn(*inner.warnings)

    def _words(self, content: str) -> Steps[Draft]:
        tokens = markdown_inline.tokens(content, parser.inline_tokens(content, self._references))
        return reader.translate(content, tokens, self._dialect, self._task, self._translate_passage)

    def _sound(self, outcome: Draft, source: str, kind: str) -> Draft | None:
        """The versions that parse as the source does, unless the best is not among them."""
        sound = [
            version
            for version in outcome.versions
            if version.text == source
            or parser.parses_alike(source, version.text, self._references, kind)
        ]
        is_best = sound and sound[0] is outcome.versions[0]
        return Draft(tuple(sound), outcome.warnings) if is_best else None

    def _emphasis_as_html(self, content: str) -> str:
        tags = [
            (*markdown_inline.syntax_range(token), f"<{'/' * (token.nesting < 0)}{token.tag}>")
            for token in parser.inline_tokens(content, self._references)
            if token.tag in ("em", "strong", "s")
        ]
        return _edited(content, tags)

    def _labelled(self, content: str, parsed: Sequence[Parsed]) -> str:
        return _edited(content, _labels(content, parsed))

    def _inner_parts(self, content: str, parsed: Sequence[Parsed]) -> Iterator[Part]:
        """The words inside syntax: descriptions of images, titles, and attributes."""
        for start, end, label in _labels(content, parsed):
            yield Part(start, end, _written(label))
        for token in parsed:
            if "label_end" not in token.meta:
                continue
            start, label_end = token.meta["label_start"], token.meta["label_end"]
            if token.type == "image":
                description = content[start:label_end]
                yield Part(start, label_end, self._inline(description, "description"))
            if token.meta["title"] and "label" not in token.meta:
                yield from self._titles(
                    _LINK_TITLE.search(content, label_end, token.meta["range"][1])
                )
        if self._task.translate_attributes and "<" in content:
            tokens = markdown_inline.tokens(content, parsed)
            yield from attributes.parts(content, tokens, self._task, self._translate_passage)

    def _titles(self, found: re.Match[str] | None) -> Iterator[Part]:
        if found:
            yield Part(*found.span(1), self._title(found[1]))

    def _title(self, written: str) -> Steps[Draft]:
        title = written[1:-1]
        signs = re.compile(rf"[\\{re.escape(written[0] + written[-1])}]|&(?=#?\w+;)")
        passage = Passage(title, title, {}, lambda new: signs.sub(r"\\\g<0>", new))
        spans = markdown_inline.read_text(title, 0, len(title))
        outcome = yield from self._translate_passage(passage.replace(spans))
        return outcome.rewrite(lambda new: written[0] + new + written[-1])


def _labels(content: str, parsed: Sequence[Parsed]) -> list[tuple[int, int, str]]:
    """In `[guide]`, the words are also the label. As `[guide][guide]`, they are free to change."""
    edits = []
    for token in parsed:
        if "label_end" in token.meta and "label" in token.meta:
            first, last = token.meta["label_start"], token.meta["label_end"]
            end = token.meta["range"][1]
            if content[last:end] in ("]", "][]"):
                edits.append((last, end, f"][{' '.join(content[first:last].split())}]"))
    return edits


def _edited(text: str, edits: Sequence[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def _written(text: str) -> Steps[Draft]:
    yield from ()
    return fixed(text)


def _kept(content: str) -> Draft:
    message = (
        f"The translation of {quoted(content)} would have changed the Markdown's structure, "
        "so it was left as it is."
    )
    return fixed(content).warn(Notice("untranslated", message))

"""Translating a page, one block at a time. What lies between the blocks is copied."""

import dataclasses
import re
from collections.abc import Collection, Iterator

from ct2serve.text.draft import Draft, combine
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import edited
from ct2serve.text.readers import front_matter, tree
from ct2serve.text.readers.markdown import check, parser
from ct2serve.text.readers.markdown.anchors import Anchors
from ct2serve.text.readers.markdown.block import BlockTranslator
from ct2serve.text.readers.markdown.masks import MASK, MaskedPage, tag_of
from ct2serve.text.readers.replacements import Replacement, paced
from ct2serve.text.readers.tokens import TokenKind, html_tokens
from ct2serve.text.scripts import LETTER
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task
from ct2serve.text.unit import BODY, KeyPath, Segment

_CODE_ELEMENTS = ("code", "pre")
_CHANGED = Notice(
    "structure_changed",
    "From this line on, the translation does not have the blocks or template tags of its source. "
    "Compare the two.",
)


def translate_markdown(
    source: Passage, task: Task, is_mdx: bool = False, skipped: Collection[KeyPath] = ()
) -> Steps[Draft]:
    """`skipped` has the keys of the front matter that stay as they are, and perhaps `BODY`."""
    page, parsed = yield from _read(source, task, is_mdx)
    text = page.passage.reading
    translator = BlockTranslator(page, parsed.names, task)
    anchors = Anchors(page, parsed, task.site_generator)
    chosen = [] if BODY in skipped else parsed.blocks
    blocks = yield from paced(_translatable(text, chosen, task))
    parts = yield from paced(
        Replacement(*block.span, translator.translate(block))
        for block in blocks
        if block.kind != "tags" and LETTER.search(text, *block.span)
    )
    if task.translate_attributes:
        parts += front_matter.values(page.passage, task, skipped)
    parts.sort(key=lambda part: part[:2])
    masks = [mask for block in blocks for mask in MASK.findall(text, *block.span)]
    masks = [mask for mask in masks if tag_of(mask, page.tags).words]
    steps = [part.steps for part in parts] + [page.translate_tag(mask, task) for mask in masks]
    drafts = yield from gather(steps)

    def join(outputs: list[str], has_anchors: bool = True) -> str:
        edits = {part[:2]: new for part, new in zip(parts, outputs, strict=False)}
        tags = dict(zip(masks, outputs[len(parts) :], strict=True))
        if has_anchors:
            by_offset = {start: new for (start, _), new in edits.items()}
            edits |= {(start, end): new for start, end, new in anchors.edits(by_offset, tags)}
        masked = edited(text, sorted((*span, new) for span, new in edits.items()))
        return page.unmasked(masked, tags)

    whole, best = combine(drafts, join), [draft.text for draft in drafts]
    segments = whole.segments
    if page.tags:
        tags = dict(zip(masks, best[len(parts) :], strict=True))
        segments = tuple(dataclasses.replace(s, text=page.unmasked(s.text, tags)) for s in segments)
    # A lone block was checked when it was translated.
    if whole.text != source.reading and (len(parsed.outline) > 1 or page.tags):
        output = yield from _read(Passage.of(join(best, has_anchors=False)), task, is_mdx)
        if (at := check.first_difference((page, parsed), output)) is not None:
            segments += (Segment(at, at, "", "", (_CHANGED,)),)
    return whole._replace(segments=segments)


def _read(source: Passage, task: Task, is_mdx: bool) -> Steps[tuple[MaskedPage, parser.ParsedPage]]:
    start = front_matter.body_start(source.reading)
    page = MaskedPage(source, start, is_mdx, task.ignore_tags)
    return page, (yield from parser.parse(page, start))


def _translatable(
    text: str, blocks: list[parser.MarkdownBlock], task: Task
) -> Iterator[parser.MarkdownBlock]:
    """The blocks, less those inside a `<pre>` or the like that an earlier one opened."""
    name, depth = "", 0
    for block in blocks:
        written = text[slice(*block.span)]
        if depth > 0:
            slashes = re.findall(rf"<(/?){re.escape(name)}(?=[\s>])", written, re.I)
            depth += slashes.count("") - slashes.count("/")
        elif not written.startswith(("<?", "<![CDATA[")):
            yield block
            if block.kind == "html":
                name = _left_open(written, task)
                depth = int(bool(name))


def _left_open(block: str, task: Task) -> str:
    """The name of an element that is not to be translated, and goes on after this block."""
    nesting = tree.build(list(html_tokens(block)), True, task.max_html_depth)
    names = {*_CODE_ELEMENTS, *map(str.lower, task.ignore_tags)}
    for index, token in enumerate(nesting.tokens):
        if token.kind is TokenKind.START and (token.untouched or token.name in names):
            is_last = nesting.lasts.get(index) == len(nesting.tokens) - 1
            if is_last and not nesting.is_closed(index):
                return token.name
    return ""

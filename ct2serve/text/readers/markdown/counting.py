"""How much of a Markdown page is text. Each block counts as the HTML that it stands for."""

import re
from collections.abc import Iterator

from ct2serve.text.passage import Passage
from ct2serve.text.readers import counting, front_matter
from ct2serve.text.readers.markdown import inline, parser
from ct2serve.text.readers.markdown.block import DEFINED_TITLE
from ct2serve.text.readers.markdown.masks import MASK, MaskedPage, tag_of
from ct2serve.text.readers.tokens import Token, TokenKind
from ct2serve.text.stopping import stoppable

_MAY_BE_SYNTAX = re.compile(r"[<\[*_`~${]")


def body_sizes(text: str, is_mdx: bool) -> Iterator[int]:
    """The characters of each text after the front matter. Blocks are parsed as they are taken."""
    start = front_matter.body_start(text)
    page = MaskedPage(Passage.of(text), start, is_mdx, ())
    masked = page.passage.reading
    for part, is_last in parser.slices(page, start):
        for block in stoppable(part.blocks):
            content = "\n".join(masked[start:end] for start, end in block.lines)
            for mask in stoppable(MASK.findall(masked, *block.span)):
                yield sum(end - start for start, end in tag_of(mask, page.tags).words)
            yield from _block_sizes(content, block.kind, part.names, is_last)


def _block_sizes(content: str, kind: str, names: parser.Names, knows_all: bool) -> Iterator[int]:
    """`knows_all` says that `names` has the definitions of all the page's links."""
    if kind == "html":
        yield from counting.sizes(content, inline.embedded_html_tokens(content, names.tags))
    elif kind == "definition":
        title = DEFINED_TITLE.search(content)
        yield len(title[1]) - len('""') if title else 0
    elif kind != "tags":
        content = content.replace("\\|", "|") if kind == "cell" else content
        yield from _inline_sizes(content, names, knows_all)


def _inline_sizes(content: str, names: parser.Names, knows_all: bool) -> Iterator[int]:
    if not _MAY_BE_SYNTAX.search(content):
        yield from counting.sizes(content, [Token(0, len(content), TokenKind.TEXT)])
        return
    parsed = parser.inline_tokens(content, names)
    # A later definition may make a link of these brackets, and so text of a link around them.
    if not knows_all and any(each.type == "text" and "]" in each.content for each in parsed):
        yield len(content)
        return
    yield from counting.sizes(content, inline.tokens(content, parsed, names.tags))
    for each in stoppable(each for each in parsed if "label_end" in each.meta):
        if each.type == "image":
            yield each.meta["label_end"] - each.meta["label_start"]
        if "label" not in each.meta:  # or else its title is counted where it is defined
            yield len(each.meta["title"] or "")

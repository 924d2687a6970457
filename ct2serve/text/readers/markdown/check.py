"""Whether a translation has its source's structure: first each block alone, then the whole page."""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator

from ct2serve.text.readers.markdown import parser, templates
from ct2serve.text.readers.markdown.masks import MASK, MaskedPage
from ct2serve.text.readers.markdown.parser import Entry, Names, ParsedPage

_ONE_BLOCK = {"paragraph": ["paragraph_open", "inline", "paragraph_close"], "html": ["html_block"]}
_CODE = ("code_inline", "math_inline", "template", "wiki_link")


def parses_alike(source: str, output: str, kind: str, page: MaskedPage, names: Names) -> bool:
    """Whether a masked block's translation has the same elements and code, and is one block."""
    if kind in _ONE_BLOCK:
        after = _block_types(output, names)
        # Without its quotation's or its list's prefix, even the source may look like several.
        if after != _ONE_BLOCK[kind] and after != _block_types(source, names):
            return False
    if Counter(MASK.findall(source)) != Counter(MASK.findall(output)):
        return False
    if (new_tags := _unmasked_tags(output, page)) and new_tags - _unmasked_tags(source, page):
        return False
    return kind == "html" or _elements(source, names) == _elements(output, names)


def _block_types(text: str, names: Names) -> list[str]:
    return [token.type for token in parser.block_tokens(text, Names({}, names.tags))]


def _unmasked_tags(text: str, page: MaskedPage) -> Counter[str]:
    """Escaped brackets around a short word look like a formula, and do no harm."""
    tags = templates.find(MASK.sub("_", text), 0, page.is_mdx).tags
    return Counter(tag.syntax for tag in tags if tag.syntax not in ("math", "name"))


def _elements(content: str, names: Names) -> Counter[tuple[object, ...]]:
    pieces: Counter[tuple[object, ...]] = Counter()
    path: list[str] = []
    for token in parser.inline_tokens(content, names):
        if token.nesting > 0:
            path.append(token.type)
            pieces[*path, token.attrGet("href")] += 1
        elif token.nesting < 0:
            path.pop()
        elif token.type not in ("text", "text_special", "softbreak"):
            code = token.content if token.type in _CODE else None
            pieces[token.type, token.attrGet("src") or code] += 1
    return pieces


def first_difference(
    source: tuple[MaskedPage, ParsedPage], output: tuple[MaskedPage, ParsedPage]
) -> int | None:
    """The offset in the source of the first block or template tag that the output does not have."""
    (page, parsed), (new_page, new_parsed) = source, output

    def shape(entry: Entry | None, owner: MaskedPage) -> object:
        language = entry and owner.unmasked(entry.info).partition("title=")[0]
        return entry and (entry.type, language, owner.unmasked(entry.syntax))

    offset = 0
    for old, new in itertools.zip_longest(parsed.outline, new_parsed.outline):
        offset = page.passage.starts[old.offset] if old else offset
        if shape(old, page) != shape(new, new_page):
            return offset
    tags = dict(_tags(*source))
    missing = Counter(tags.values()) - Counter(kind for _, kind in _tags(*output))
    return next((start for start, kind in tags.items() if kind in missing), None)


def _tags(page: MaskedPage, parsed: ParsedPage) -> Iterator[tuple[int, object]]:
    """Where each tag starts, and what it is, with the number of the block that it stands in."""
    starts = [page.passage.starts[entry.offset] for entry in parsed.outline]
    for tag in page.occurrences:
        if tag.syntax not in ("title", "name"):  # these are known only by their words
            yield tag.start, (bisect.bisect(starts, tag.start), tag.syntax, tag.name, tag.part)

"""Keeps links to headings working, by giving a translated heading the id that it had.

A page is translated alone and cannot know who links to it, so every heading whose id would change
gets its old one. A text that is not a page, such as a chat message, gets none.
"""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import Edit
from ct2serve.text.readers import front_matter
from ct2serve.text.readers.markdown import generators, parser
from ct2serve.text.readers.markdown.generators import Generator
from ct2serve.text.readers.markdown.masks import MASK, MaskedPage, tag_of
from ct2serve.text.readers.markdown.tags import Part
from ct2serve.text.task import SiteGenerator

_LAST_TAG = re.compile(rf"(?:{MASK.pattern}|<!--[^<>]*+-->)\Z")
_OWN_ID = re.compile(r"""(?:\{:?|\s|<!--|/\*)(?:#|id=["']?)([^\s{}"'*>]++)""")
# The two ways in which Docusaurus reads an id from a comment.
_COMMENTS = {"{/*": " {/* #%s */}", "<!--": " <!-- #%s -->"}
_LINK_INTO_A_SITE = re.compile(r"\](?:\(|: ++)[^\s():]{0,300}?(?:#|\.mdx?\b)|href=.#")
_SYNTAX_OF_A_SITE = ("attributes", "esm", "hugo", "include", "myst")
_LONGEST_MESSAGE = 5000  # characters
_UNDERLINE = re.compile(r"[ \t]*+(?:\r\n?|\n)[ \t]*+=++")
_OUTERMOST = re.compile(r"(?<![^\r\n\ufeff])|(?<=# )(?<![^\r\n\ufeff]# )")
_LIST_START = re.compile(r"\{:? ?")
_GAP = re.compile(r"[ \t]*+(?>\r\n?|\n)?+[ \t]*+(?:[\r\n]|\Z)")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")


class _Heading(NamedTuple):
    block: parser.MarkdownBlock
    written: str  # with masks
    own_id: str | None
    last_tag: str  # the comment or template tag with which it ends, as it was written


class Anchors:
    """The headings of one page."""

    def __init__(
        self, page: MaskedPage, parsed: parser.ParsedPage, named: SiteGenerator | None
    ) -> None:
        self._page, self._parsed = page, parsed
        self._headings = [self._read(block) for block in parsed.blocks if block.level]
        self._generator = Generator.UNKNOWN
        if self._headings:
            self._generator = generators.generator_of(page, parsed, named)
            self._headings = self._headings if self._is_page() else []

    def _read(self, block: parser.MarkdownBlock) -> _Heading:
        written = self._page.passage.written(*block.span)
        last = self._page.unmasked(found[0]) if (found := _LAST_TAG.search(written)) else ""
        part = tag_of(found[0], self._page.tags).part if found else None
        may_name = part in (Part.ATTRIBUTES, Part.COMMENT) or last.startswith("<!--")
        own = _OWN_ID.search(re.sub(r"""(?<!id)=(["']).*?\1""", "", last)) if may_name else None
        return _Heading(block, written, own and own[1], last)

    def _is_page(self) -> bool:
        """Whether anything can link to it. A link to a lone title leads to the top in any case."""
        text, tags = self._page.source.reading, self._page.tags.values()
        has_prose = len(self._parsed.blocks) > len(self._headings)
        return bool(
            (has_prose and len(self._headings) > 1 and self._is_title(self._headings[0]))
            or self._generator is not Generator.UNKNOWN
            or self._page.is_mdx
            or len(text) > _LONGEST_MESSAGE
            or front_matter.find(text)
            or _LINK_INTO_A_SITE.search(text)
            or any(tag.syntax in _SYNTAX_OF_A_SITE for tag in tags)
            or any(heading.own_id for heading in self._headings)
        )

    def _is_title(self, heading: _Heading) -> bool:
        is_first = heading is self._headings[0] and heading.block.level == 1
        return is_first and bool(
            _OUTERMOST.match(self._page.passage.reading, heading.block.span[0])
        )

    def edits(self, translated: dict[int, str], tags: Mapping[str, str]) -> Iterator[Edit]:
        """The edits that add the ids, given the new blocks by offset and the new tags by mask."""
        headings = [each for each in self._headings if each.own_id is None]
        outputs = [translated.get(each.block.span[0], each.written) for each in headings]
        lost = self._lost(headings, outputs)
        for heading, output, ids in zip(headings, outputs, lost, strict=True):
            if ids := [each for each in ids if f'id="{each}"' not in output]:
                yield from self._with_ids(heading, output, ids, tags)
        if self._headings:
            yield from self._tabs(translated)

    def _lost(self, headings: list[_Heading], outputs: list[str]) -> Iterator[list[str]]:
        """For each heading, the ids that it may have had, or none if it will get them again."""
        before = [self._text(each.written) for each in headings]
        after = [self._text(each) for each in outputs]
        taken = [each.own_id for each in self._headings if each.own_id]
        namings, is_changed = self._generator.namings, before != after
        olds = zip(*(naming.ids(before, taken) for naming in namings), strict=True)
        news = zip(*(naming.ids(after, taken) for naming in namings), strict=True)
        for text, old, new in zip(before, olds, news, strict=True):
            # Generators differ on whether an earlier heading with an id counts as a repeat.
            is_repeat = is_changed and old[0] != namings[0].slug(text)
            yield [*filter(None, dict.fromkeys(old))] if old != new or is_repeat else []

    def _tabs(self, translated: dict[int, str]) -> Iterator[Edit]:
        """A site of MkDocs may name a tab by its title, with or without its heading's id."""
        slug, headings = generators.PYMDOWNX.slug, iter(self._headings)
        taken = {each.own_id or slug(self._text(each.written)) for each in self._headings}
        section, is_renamed = "", False
        for block in self._parsed.blocks:
            if not (block.level or block.kind == "tab"):
                continue
            written = self._page.passage.written(*block.span)
            output = translated.get(block.span[0], written)
            old, new = slug(self._text(written)), slug(self._text(output))
            if block.level:
                own_id = next(headings).own_id
                section = own_id or old
                is_renamed = old != new and not own_id and self._form == generators.HTML_ANCHOR
                continue
            ids = [old] * (old != new) + [f"{section}-{old}"] * bool(
                section and (old != new or is_renamed)
            )
            if ids := [each for each in ids if old and each not in taken]:
                taken.update(ids)
                yield *block.span, output + _anchors(ids)

    def _text(self, written: str) -> str:
        def unmasked_name(mask: re.Match[str]) -> str:
            is_name = tag_of(mask[0], self._page.tags).syntax == "name"
            return self._page.written(mask[0]) if is_name else mask[0]

        written = MASK.sub(unmasked_name, written)
        tokens = parser.inline_tokens(written, self._parsed.names)
        shown = ("text", "text_special", "code_inline", "math_inline", "wiki_link")
        text = "".join(
            t.content if t.type in shown else " " * (t.type == "softbreak") for t in tokens
        )
        return text.rstrip() if _LAST_TAG.search(written) else text

    def _with_ids(
        self, heading: _Heading, output: str, ids: Sequence[str], tags: Mapping[str, str]
    ) -> Iterator[Edit]:
        start, end = heading.block.span
        is_title = self._is_title(heading)
        if is_title and self._generator is Generator.DOCUSAURUS:
            return  # it gives a title no id
        last = _LAST_TAG.search(output)
        has_list = bool(last and tag_of(last[0], self._page.tags).part is Part.ATTRIBUTES)
        words = output[: last.start()].rstrip() if last and has_list else output
        ending = output[len(words) :]
        if self._form != generators.HTML_ANCHOR:
            listed = _LIST_START.sub(
                rf"\g<0>#{ids[0]} ", self._page.unmasked(ending, tags), count=1
            )
            ending = listed or self._form % ids[0]
            is_mkdocs = self._generator is Generator.MKDOCS_WITH_ATTRIBUTES
            if is_mkdocs and ids[0][0].isdigit():  # its extension MagicLink takes `#1` for an issue
                ending = ending.replace(f"#{ids[0]}", f'id="{ids[0]}"', 1)
            ids = ids[1:] if is_mkdocs else ()
        # MkDocs and Docusaurus copy the title into menus, where a tag would show.
        yield start, end, words + ("" if is_title else _anchors(ids)) + ending
        if is_title and ids:
            yield self._paragraph_after(end, _anchors(ids))

    def _paragraph_after(self, end: int, text: str) -> Edit:
        page = self._page.passage.reading
        rest = _UNDERLINE.match(page, end) or _REST_OF_LINE.match(page, end)
        assert rest
        at, line_end = rest.end(), found[0] if (found := LINE_END.search(page)) else "\n"
        return at, at, 2 * line_end + text + ("" if _GAP.match(page, at) else line_end)

    @functools.cached_property
    def _form(self) -> str:
        """A page that gives some heading an id has shown a way that its generator can read."""
        own = next((each.last_tag for each in self._headings if each.own_id), "")
        if not own or self._generator is Generator.MKDOCS_WITH_ATTRIBUTES:
            return self._generator.form
        if own.startswith(tuple(_COMMENTS)):
            return next(form for start, form in _COMMENTS.items() if own.startswith(start))
        if own.startswith(("{#", "\\{#")):
            return " \\{#%s}" if own.startswith("\\") else " {#%s}"
        return self._generator.form


def _anchors(ids: Sequence[str]) -> str:
    return "".join(generators.HTML_ANCHOR % each for each in ids)

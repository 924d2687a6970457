"""The pieces of a Markdown page: its blocks, its tables' rows and its front matter's keys."""

import re
from collections.abc import Iterator

from ct2serve.text.characters import LINE_END
from ct2serve.text.passage import Passage
from ct2serve.text.pieces import Piece
from ct2serve.text.ranges import index_of, skip
from ct2serve.text.readers import front_matter
from ct2serve.text.readers.markdown import parser, tags
from ct2serve.text.readers.markdown.masks import MASK, MaskedPage, tag_of
from ct2serve.text.readers.pages import html, markdown_lines, settings, wording
from ct2serve.text.readers.pages.markdown_lines import Leaf
from ct2serve.text.readers.pages.parts import Part, page_of, path
from ct2serve.text.readers.tokens import html_tokens

_HEADING = re.compile(r"h\d")
_HASHES = re.compile(r"#{1,6}+(?![^ \t])[ \t]*+")
_ANCHORS = re.compile(r'(?:<a id="[^"<>]*+"></a>)++[ \t]*+')
_BOXES = ("block", "box", "directive", "label", "reference")
_WHOLE_LINES = ("code", "h1")  # the spaces that end their last line are in their bodies
_CODE = {"code": "code", "math": "math", "esm": "esm"}  # by the syntax of a tag that holds it


def cut(text: str) -> Piece:
    return page_of(text, [*settings.parts(text), *_Cutter(text, is_mdx=False).parts()])


def cut_mdx(text: str) -> Piece:
    return page_of(text, [*settings.parts(text), *_Cutter(text, is_mdx=True).parts()])


class _Cutter:
    """It works on the masked page, in which no template tag has a line end."""

    def __init__(self, text: str, is_mdx: bool) -> None:
        start = front_matter.body_start(text)
        self._page = MaskedPage(Passage.of(text), start, is_mdx, ())
        masked = self._page.passage.reading
        self._lines = LINE_END.split(masked[start:].replace("\0", "\ufffd"))
        self._starts = [start, *(end.end() for end in LINE_END.finditer(masked, start))]
        self._starts.append(len(masked))
        self._names = parser.Names({}, self._page.tags)

    def parts(self) -> Iterator[Part]:
        tokens = parser.block_tokens(
            "\n".join(self._lines), self._names, lambda row: self._page.is_loose(self._starts[row])
        )
        offsets = self._page.passage.starts
        for leaf in self._joined(markdown_lines.leaves(tokens, self._lines)):
            whole = self._part(leaf)
            for part in self._of_html(leaf, whole) if leaf.name == "html" else [whole]:
                text = LINE_END.sub("\n", self._page.unmasked(part.text))
                yield part._replace(
                    start=offsets[part.start],
                    end=offsets[part.end],
                    stop=offsets[part.stop],
                    kind=path([*(each.name for each in leaf.containers), part.kind]),
                    text=_dedented(text, whole.indent or "") if MASK.search(part.text) else text,
                    is_prose=part.is_prose or self._has_words(part),
                )

    def _joined(self, leaves: list[Leaf]) -> list[Leaf]:
        """Blocks are one piece where a translation may add one, or change the line between them."""
        joined: list[Leaf] = []
        for leaf in leaves:
            above = joined[-1] if joined else None
            if above and _HEADING.fullmatch(above.name) and self._is_anchor(leaf, above):
                joined[-1] = above._replace(last=leaf.first)
                joined += [leaf._replace(first=leaf.first + 1)] * (leaf.last > leaf.first)
            elif above and self._goes_on(leaf, above):
                joined[-1] = above._replace(name="paragraph", last=leaf.last)
            else:
                joined.append(leaf._replace(name="paragraph") if self._is_words(leaf) else leaf)
        return joined

    def _is_anchor(self, leaf: Leaf, heading: Leaf) -> bool:
        """A title's anchor may also be the first line of the paragraph that follows it."""
        if leaf.containers or heading.containers or leaf.name not in ("paragraph", "html"):
            return False
        may_be = leaf.first == leaf.last or (heading.name, leaf.name) == ("h1", "paragraph")
        return may_be and bool(_ANCHORS.fullmatch(self._lines[leaf.first]))

    def _goes_on(self, leaf: Leaf, above: Leaf) -> bool:
        """Whether a line of tags is in a paragraph depends on the words above and below it."""
        is_next = leaf.first == above.last + 1 and above.name == "paragraph"
        opens = any(each.row == leaf.first and each.name for each in leaf.containers)
        return is_next and not opens and (leaf.name == "paragraph" or self._is_words(leaf))

    def _is_words(self, leaf: Leaf) -> bool:
        """Whether it is a line of tags that may stand for words."""
        masks = MASK.findall(leaf.token.content) if leaf.name == "tags" else []
        parts = {tag_of(mask, self._page.tags).part for mask in masks}
        return parts == {tags.Part.WORD}

    def _part(self, leaf: Leaf) -> Part:
        prefix = self._prefix(leaf, leaf.first)
        if leaf.token.type == "code_block":  # its first line may be indented further than the rest
            code = leaf.token.content
            prefix = prefix.removesuffix(code[: len(code) - len(code.lstrip(" \t"))])
        indent, last = markdown_lines.continued(prefix), self._lines[leaf.last]
        start, stop = self._starts[leaf.first] + len(prefix), self._starts[leaf.last + 1]
        end = self._starts[leaf.last] + len(
            last if leaf.name in _WHOLE_LINES else last.rstrip(" \t")
        )
        name, text, is_prose = self._reading(leaf)
        part = Part(start, max(start, end), stop, name, text, is_prose, indent)
        return self._heading(leaf, part) if _HEADING.fullmatch(name) else part

    def _reading(self, leaf: Leaf) -> tuple[str, str, bool]:
        """A block's name in its kind, its text, and whether it is prose."""
        name, token = leaf.name, leaf.token
        if name == "code":
            return name, f"```{token.info.strip()}\n{token.content}".removesuffix("\n"), False
        if name == "rule":
            return name, "---", False
        rows = range(leaf.first, leaf.last + 1)
        content = "\n".join(self._lines[row][len(self._prefix(leaf, row)) :] for row in rows)
        if name == "table/rule":
            return name, wording.of_delimiter_row(content), False
        if name.startswith("table/"):
            return name, wording.of_row(content, self._names), True
        if name == "link":
            title = " ".join(token.meta["title"].split())
            return name, f"[{token.meta['id']}]: {token.meta['url']} {title}".rstrip(), bool(title)
        if name == "line":
            name = "box" if token.info in _BOXES else token.info
            return name, content.rstrip(), "title" in token.meta
        if name == "tags":
            syntax = tag_of(content.rstrip(), self._page.tags).syntax
            return _CODE.get(syntax, name), content.rstrip(), False
        if name in ("html", "math"):
            return name, content.rstrip(), False
        return name, wording.of_words(content, self._names), True

    def _heading(self, leaf: Leaf, whole: Part) -> Part:
        """A title's underline or closing hashes are in its body, since an anchor may follow."""
        masked, words = self._page.passage.reading, leaf.token.content
        row = leaf.first + words.count("\n")  # of its last words
        line_end = self._starts[leaf.first] + len(self._lines[leaf.first])
        start = skip(_HASHES, masked, whole.start, min(line_end, whole.end))
        is_underlined = start == whole.start
        lines = [line.strip() for line in words.split("\n")]
        # A paragraph that becomes a heading has changed, since it needs an id.
        text = "# " + wording.of_words("\n".join(lines), self._names)
        at = self._lines[row].find(lines[-1], max(start - self._starts[row], 0))
        end = self._starts[row] + at + len(lines[-1])
        if leaf.name == "h1" or leaf.last > row + is_underlined or at < 0 or not words:
            after = "".join(masked[end : whole.end].split()) if at >= 0 else ""
            return whole._replace(start=start, text=f"{text} {_ending(after)}".strip())
        return whole._replace(start=start, end=end, text=text)

    def _of_html(self, leaf: Leaf, whole: Part) -> list[Part]:
        """A block of HTML is cut as a web page is, with spaces in the place of its prefixes."""
        masked, lines = self._page.passage.reading, []
        for row in range(leaf.first, leaf.last + 1):
            width = len(self._prefix(leaf, row))
            lines.append(" " * width + masked[self._starts[row] + width : self._starts[row + 1]])
        first = self._starts[leaf.first]
        parts = [
            part._replace(
                start=first + part.start,
                end=min(first + part.end, whole.end),
                stop=first + part.stop,
                kind=path(["html", part.kind]),
                text=_dedented(part.text, " " * len(whole.indent or "")),
                indent=whole.indent,
            )
            for part in html.parts("".join(lines), html_tokens)
        ]
        bodies = [(part.start, part.end) for part in parts]
        is_cut_well = parts and all(
            index_of(bodies, *mask.span()) is not None or not tag_of(mask[0], self._page.tags).words
            for mask in MASK.finditer(masked, whole.start, whole.end)
        )
        if not is_cut_well:
            return [whole._replace(is_prose=any(part.is_prose for part in parts))]
        return [*parts[:-1], parts[-1]._replace(stop=whole.stop)]

    def _prefix(self, leaf: Leaf, row: int) -> str:
        return markdown_lines.prefix(self._lines, row, leaf.containers)

    def _has_words(self, part: Part) -> bool:
        masks = MASK.findall(self._page.passage.reading, part.start, part.end)
        return any(tag_of(mask, self._page.tags).words for mask in masks)


def _ending(written: str) -> str:
    """What follows a heading's words in its body, whatever the length of its underline."""
    return re.sub(r"\A([#=-])\1*+", r"\1", written)


def _dedented(text: str, indent: str) -> str:
    return text.replace(f"\n{indent}", "\n")

"""markdown-it, made to say where each block and each piece of inline syntax was written.

Its tokens know only their lines, and its renderers would respell the document.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from ct2serve.bundle.errors import TooLarge
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.readers.markdown import boxes
from ct2serve.text.readers.markdown.links import FOOTNOTE_MARK, lenient_link
from ct2serve.text.readers.markdown.masks import MASK, MaskedPage, Tags
from ct2serve.text.steps import Steps

_DEEPEST = 100  # levels of nesting, at which markdown-it silently drops the rest
_DEEPEST_BRACKETS = 20  # deeper ones are text. Each level costs another look at what follows.
_FORMULA = re.compile(r"(?<![\w$])(\$\$?)(?!\s)[^$`\n]++(?<![\s\\*(])\1(?![\w{(])")
_LINES_IN_A_ROUND = 4000
_ALL_SYNTAX = ("code_block", "fence", "math_block", "syntax_line")
_WIKI_LINK = re.compile(r"\[\[[^\[\]*\n]++\]\]|(?<![\w\]])\[\w++(?:\.\w++)++\]\[\]")
_Rule = Callable[[StateInline, bool], bool]


class Names(NamedTuple):
    """What a page defines, and each of its blocks may use."""

    references: dict[str, Any]  # the addresses of links, by their normalised labels
    tags: Tags


class MarkdownBlock(NamedTuple):
    """A part of a page that may hold words, in its text or in its template tags."""

    kind: str  # "paragraph", "heading", "title", "tab", "cell", "html", "definition" or "tags"
    lines: list[tuple[int, int]]  # each without its line end and its list's or quotation's prefix
    level: int = 0  # of a heading

    @property
    def span(self) -> tuple[int, int]:
        return self.lines[0][0], self.lines[-1][1]


class Entry(NamedTuple):
    """A block of any kind, with what no translation may change about it."""

    offset: int
    type: str
    info: str
    syntax: str


class ParsedPage(NamedTuple):
    blocks: list[MarkdownBlock]
    outline: list[Entry]
    names: Names


class _Parser(MarkdownIt):
    """Addresses stay as they were written, and none is refused: nothing is rendered here."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


@functools.cache
def _parser(deepest: int = _DEEPEST) -> MarkdownIt:
    options = {"maxNesting": deepest, "store_labels": True, "inline_definitions": True}
    parser = _Parser("commonmark", options).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_blank_lines=False)
    parser.use(boxes.plugin)
    parser.disable(["fragments_join", "text_join"])
    ruler = parser.inline.ruler
    # The plugins' own rules take quadratic time on a row of `[^`, and `$A/$B` for a formula.
    ruler.at("footnote_ref", _pattern_rule(FOOTNOTE_MARK, "footnote_ref"))
    ruler.at("math_inline", _pattern_rule(_FORMULA, "math_inline"))
    ruler.at("link", lenient_link)
    ruler.after("link", "wiki_link", _pattern_rule(_WIKI_LINK, "wiki_link"))
    ruler.after("text", "template", _pattern_rule(MASK, "template"))
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name != "text":
            ruler.at(name, _with_ranges(name, rule))
    # With `alt`, it is also asked at each line of a paragraph, a quotation or a table.
    for each in (parser.block.ruler, ruler):
        first = each.get_all_rules()[0]
        each.before(first, "stop", _stop_if_cancelled, {"alt": ["paragraph", "blockquote"]})
    for name in parser.inline.ruler2.get_all_rules():
        parser.inline.ruler2.before(name, f"stop_before_{name}", lambda _: stopping.check())
    # The lists of rules are built on first use, which two threads must not do at once.
    parser.parseInline("*a*")
    parser.block.ruler.getRules("")
    return parser


def _stop_if_cancelled(*_: object) -> bool:
    """A rule that is tried first at every block and every piece of a line, and never matches."""
    stopping.check()
    return False


def _pattern_rule(pattern: re.Pattern[str], token_type: str) -> _Rule:
    def run(state: StateInline, silent: bool) -> bool:
        found = pattern.match(state.src, state.pos, state.posMax)
        if found:
            if not silent:
                state.push(token_type, "", 0).content = found[0]
            state.pos = found.end()
        return bool(found)

    return run


def _with_ranges(name: str, rule: _Rule) -> _Rule:
    """The rule, which also notes in `meta["range"]` what each of its tokens was read from.

    An image, and the end of a link, also get `label_start` and `label_end`, between which their
    words lie, and `title`. markdown-it adds `label` if their address is defined elsewhere.
    """

    def run(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if silent or len(state.tokens) == count:
            return True
        end, last = state.pos, state.tokens[-1]
        if name in ("emphasis", "strikethrough"):  # a token for each sign, to be paired later
            for token in reversed(state.tokens[count:]):
                if end > start:
                    token.meta["range"] = (end - len(token.content), end)
                    end -= len(token.content)
            return True
        last.meta["range"] = (start, end)
        if name in ("link", "image"):
            bracket = start + (name == "image")
            label_end = state.md.helpers.parseLinkLabel(state, bracket, name == "link")
            first = next(t for t in state.tokens[count:] if t.type in ("link_open", "image"))
            last.meta = first.meta | {"label_start": bracket + 1, "label_end": label_end}
            last.meta["title"] = first.attrGet("title")
            if name == "link":
                first.meta["range"], last.meta["range"] = (start, start + 1), (label_end, end)
        return True

    return run


def inline_tokens(content: str, names: Names) -> list[Token]:
    (inline,) = _parser(_DEEPEST_BRACKETS).parseInline(content, names._asdict())
    return inline.children or []


def block_tokens(
    text: str, names: Names, is_loose: Callable[[int], bool] = lambda _: False
) -> list[Token]:
    """`is_loose` is asked about a line's number. Definitions of links are added to `names`."""
    tokens: list[Token] = []
    state = boxes.State(text, _parser(), names._asdict(), tokens)
    state.is_loose = is_loose
    _parser().block.tokenize(state, 0, state.lineMax)
    return tokens


def parse(page: MaskedPage, start: int) -> Steps[ParsedPage]:
    """Parse from the line that begins at `start` on. Other requests get a turn between slices."""
    blocks, outline = [], []
    for part, is_last in slices(page, start):
        blocks += part.blocks
        outline += part.outline
        if not is_last:
            yield []
    return ParsedPage(blocks, outline, part.names)


def slices(page: MaskedPage, start: int) -> Iterator[tuple[ParsedPage, bool]]:
    """Some thousand lines at a time, and whether they are the last. All share their `names`.

    The last block or list item of a slice may be cut short, so the next slice begins with it.
    """
    text, names, size = page.passage.reading, Names({}, page.tags), _LINES_IN_A_ROUND

    def is_loose(row: int) -> bool:
        return page.is_loose(starts[row])

    while True:
        ends = list(stopping.stoppable(itertools.islice(LINE_END.finditer(text, start), size)))
        is_last = len(ends) < size
        starts = [start, *(end.end() for end in ends)]
        written = text[start : None if is_last else ends[-1].start()]
        lines = LINE_END.split(written.replace("\0", "\ufffd"))
        tokens = block_tokens("\n".join(lines), names, is_loose)
        row, count = (0, len(tokens)) if is_last else _last_block(tokens, lines)
        whole = tokens[:count]
        blocks, outline = _with_words(whole, lines, starts), list(_outline(whole, starts))
        yield ParsedPage(blocks, outline, names), is_last
        if is_last:
            return
        start, size = starts[row], _LINES_IN_A_ROUND if row else 2 * size


def _last_block(tokens: list[Token], lines: list[str]) -> tuple[int, int]:
    """The row and first token of the last outermost list item, or block after an empty line."""
    row = index = 0
    for at, token in stopping.stoppable(enumerate(tokens)):
        is_item = token.type == "list_item_open"
        is_outermost = token.map and token.map[0] > row and token.level == is_item
        if token.map and is_outermost and (is_item or not lines[token.map[0] - 1].strip()):
            row, index = token.map[0], at
    return row, index


def _outline(tokens: list[Token], starts: list[int]) -> Iterator[Entry]:
    """Lists are left out, since a slice may cut one in two. Their items are there."""
    for token in stopping.stoppable(tokens):
        if token.map and token.type != "inline" and not token.type.endswith("_list_open"):
            syntax = token.content if token.type in _ALL_SYNTAX else token.tag
            yield Entry(starts[token.map[0]], token.type, token.info, syntax)


def _with_words(tokens: list[Token], lines: list[str], starts: list[int]) -> list[MarkdownBlock]:
    if any(token.level >= _DEEPEST - 1 for token in stopping.stoppable(tokens)):
        raise TooLarge(
            "html_too_deep",
            f"The Markdown has lists or quotations nested {_DEEPEST} levels deep, which is the "
            "limit. A list counts as two levels.",
        )
    found, column = [], 0
    for before, token in stopping.stoppable(zip([None, *tokens], tokens, strict=False)):
        if token.type == "tr_open":
            column = 0
        if not token.map:
            continue
        row = token.map[0]
        if token.type == "definition" and token.meta["title"]:
            row = token.map[1] - 1
            found.append(
                MarkdownBlock("definition", [(starts[row], starts[row] + len(lines[row]))])
            )
        elif token.type == "syntax_line" and "title" in token.meta:
            first, last = token.meta["title"]
            kind = "tab" if token.info == "tab" else "title"
            found.append(MarkdownBlock(kind, [(starts[row] + first, starts[row] + last)]))
        elif token.type == "tag_line" or (token.type == "fence" and MASK.search(token.info)):
            found.append(MarkdownBlock("tags", [(starts[row], starts[row] + len(lines[row]))]))
        elif token.type == "inline" and before and before.type in ("th_open", "td_open"):
            written = token.content.replace("|", "\\|")
            if (at := lines[row].find(written, column)) >= 0:
                column = at + len(written)
                found.append(MarkdownBlock("cell", [(starts[row] + at, starts[row] + column)]))
        elif token.type in ("inline", "html_block") and token.content.strip():
            kind = (
                before.type.removesuffix("_open") if token.type == "inline" and before else "html"
            )
            ranges = _located(token.content.strip().split("\n"), lines, row)
            located = [(starts[n] + a, starts[n] + b) for n, a, b in ranges]
            level = int(before.tag[1]) if before and kind == "heading" else 0
            found.append(MarkdownBlock(kind, located, level))
    return found


def _located(content: list[str], lines: list[str], row: int) -> Iterator[tuple[int, int, int]]:
    """The row and columns of each line of a block's content, which is the last thing in its row."""
    while content[0].strip() not in lines[row]:  # a first row of no-break spaces is stripped
        row += 1
    for index, piece in stopping.stoppable(enumerate(content)):
        line, words = lines[row + index], piece.strip()
        at = line.rfind(words)
        indent = piece[: len(piece) - len(piece.lstrip())]
        while not line.endswith(indent, 0, at):  # part of a tab is read as spaces
            indent = indent[1:]
        end = at + len(words) if index == len(content) - 1 else len(line)
        yield row + index, at - len(indent), end

"""markdown-it, made to say where each block and each piece of inline syntax was written.

Its tokens know only their lines, and its renderers would respell the document.
"""

import functools
import re
from collections import Counter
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
from ct2serve.text.steps import Steps

_DEEPEST = 100  # levels of nesting, at which markdown-it silently drops the rest
_FOOTNOTE_MARK = re.compile(r"\[\^[^\s\[\]`]++\]")
_DEEPEST_BRACKETS = 20  # deeper ones are text. Each level costs another look at what follows.
_FORMULA = re.compile(r"(?<![\w$])(\$\$?)(?!\s)[^$`\n]++(?<![\s\\*(])\1(?![\w{(])")
_LINES_IN_A_ROUND = 4000
_PARAGRAPH = ["paragraph_open", "inline", "paragraph_close"]
_Rule = Callable[[StateInline, bool], bool]
References = dict[str, Any]  # the links that a document defines, by their normalised labels


class MarkdownBlock(NamedTuple):
    """The content of a paragraph, a heading, a table's cell, an HTML block or a definition."""

    kind: str  # "paragraph", "heading", "cell", "html" or "definition"
    lines: list[tuple[int, int]]  # each without its line end and its list's or quotation's prefix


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
    parser.disable(["fragments_join", "text_join"])
    ruler = parser.inline.ruler
    # The plugins' own rules take quadratic time on a row of `[^`, and `$A/$B` for a formula.
    ruler.at("footnote_ref", _pattern_rule(_FOOTNOTE_MARK, "footnote_ref"))
    ruler.at("math_inline", _pattern_rule(_FORMULA, "math_inline"))
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name != "text":
            ruler.at(name, _with_ranges(name, rule))
    # With `alt`, it is also asked at each line of a paragraph, a quotation or a table.
    for each in (parser.block.ruler, ruler):
        first = each.get_all_rules()[0]
        each.before(first, "stop", _stop_if_cancelled, {"alt": ["paragraph", "blockquote"]})
    # The lists of rules are built on first use, which two threads must not do at once.
    parser.parse("> *a*")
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


def inline_tokens(content: str, references: References) -> list[Token]:
    (inline,) = _parser(_DEEPEST_BRACKETS).parseInline(content, {"references": references})
    return inline.children or []


def parses_alike(source: str, output: str, references: References, kind: str) -> bool:
    """Whether a block's translation has the same elements and code, and is still one block."""
    if kind in ("paragraph", "html"):
        after = [token.type for token in _block_tokens(output, {})]
        # Without its quotation's or its list's prefix, even the source may look like several.
        is_one = after == (["html_block"] if kind == "html" else _PARAGRAPH)
        if not is_one and after != [token.type for token in _block_tokens(source, {})]:
            return False
    return kind == "html" or _elements(source, references) == _elements(output, references)


def _elements(content: str, references: References) -> Counter[tuple[object, ...]]:
    pieces: Counter[tuple[object, ...]] = Counter()
    path: list[str] = []
    for token in inline_tokens(content, references):
        if token.nesting > 0:
            path.append(token.type)
            pieces[*path, token.attrGet("href")] += 1
        elif token.nesting < 0:
            path.pop()
        elif token.type not in ("text", "text_special", "softbreak"):
            code = token.content if token.type in ("code_inline", "math_inline") else None
            pieces[token.type, token.attrGet("src") or code] += 1
    return pieces


def _block_tokens(text: str, environment: dict[str, Any]) -> list[Token]:
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), environment, tokens)
    return tokens


def blocks(text: str, start: int) -> Steps[tuple[list[MarkdownBlock], References]]:
    """The blocks that may hold words, from the line that begins at `start` on.

    A long text is parsed in slices, and other requests get the thread between them. The last block
    or list item of a slice may be cut short, so the next slice begins with it.
    """
    starts = [start, *(end.end() for end in LINE_END.finditer(text, start))]
    lines = LINE_END.split(text[start:].replace("\0", "\ufffd"))
    environment: dict[str, Any] = {"references": {}}
    found: list[MarkdownBlock] = []
    first, size = 0, _LINES_IN_A_ROUND
    while True:
        rows = slice(first, first + size)
        tokens = _block_tokens("\n".join(lines[rows]), environment)
        if rows.stop >= len(lines):
            found += _with_words(tokens, lines[rows], starts[rows])
            return found, environment["references"]
        outermost = (
            (token.map[0], at)
            for at, token in enumerate(tokens)
            if token.map and token.level == (token.type == "list_item_open")
        )
        row, at = max(outermost, default=(0, 0))
        found += _with_words(tokens[:at], lines[rows], starts[rows]) if row else []
        first, size = first + row, _LINES_IN_A_ROUND if row else 2 * size
        yield []


def _with_words(tokens: list[Token], lines: list[str], starts: list[int]) -> list[MarkdownBlock]:
    if any(token.level >= _DEEPEST - 1 for token in tokens):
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
            found.append(
                MarkdownBlock(kind, [(starts[n] + a, starts[n] + b) for n, a, b in ranges])
            )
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

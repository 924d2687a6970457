"""markdown-it's rules for the blocks that site generators add: boxes, tabs and lines of tags.

All of them are a line of syntax, which may hold a title, and perhaps an indented body. How boxes
nest does not matter here, so a line that closes one is just another line of syntax. markdown-it's
plugins for admonitions and definition lists do not say where a title was written, know no tabs,
and lose a body after two empty lines or a term that is HTML.
"""

import re
from collections.abc import Callable
from typing import cast

from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock, html_block

from ct2serve.text.readers.markdown.masks import MASK, tag_of
from ct2serve.text.readers.markdown.tags import Part

_TITLE = r"(?P<title>.*\S)"
# Lines of syntax by their kinds. They are matched without their indentation and trailing spaces.
_LINES = {
    "box": rf'(?:!!!|\?\?\?\+?) ?(?P<kind>[\w-]++(?: ++[\w-]++)*+)?(?: *+" *+{_TITLE}? *"|$)',
    "tab": rf'===[!+]{{0,2}} ++" *+{_TITLE}? *"',
    "block": rf"/{{3,}}+ *+(?:html *+\|.*|[\w-]*+(?: *+\| *+{_TITLE}?)?)",
    "reference": r":{3,}+ ++\w++(?:\.\w++)++",  # mkdocstrings writes an object's documentation
    "label": rf":{{2,}}+[A-Za-z][\w-]*+\[ *+{_TITLE}? *\](?:\{{.*\}})?",
    "directive": r":{3,}+ *+[\w-]*+ *+(?P<title>[^{\s](?:[^{]*[^{\s])?|.*[^}\s])?"
    r" *+(?:\{.*\})?",
    "alert": rf"\[![A-Za-z-]++\][+-]? *+{_TITLE}?",
    "abbreviation": rf"\*\[[^\]]++\] ?: *+{_TITLE}?",
    "snippet": r";*+-++8<-++(?: .*)?|<<< [@.]\S*+.*",
    "target": r"\([\w .:/-]++\)=|\[TOC\]",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _LINES.items()}
_FIRST_SIGNS = frozenset("!?=/:[*;-<(")
_SETTING = re.compile(r"[a-z_]++:(?: |$)")
_DEFINITION = re.compile(r":[ \t]++(?=\S)")
_ADDRESS = re.compile(r'\[[^\[\]^]++\]: ++(?=\S*?[#./]\w)[^\s<>()]++(?: "[^"]*+")?')
_TAGS = re.compile(rf"(?:{MASK.pattern}[ \t]*+)++")
_HTML_TAGS = re.compile(rf"(?:(?:</?[A-Za-z][^<>]*+>|{MASK.pattern})[ \t]*+)++$", re.M)
_RAW_HTML = re.compile(r"<(?:[!?]|(?:script|pre|style|textarea)\b)", re.I)
_AFTER_A_COMMENT = re.compile(r"<!--(?:(?!-->).)*+-->\s*+(?=[^\s<])")
_MARKS = re.compile(r"[\[`]|\*\*|__")
_SHOWS_MARKDOWN = re.compile(r"\]\(|[a-z`]\]\[[a-z]{3}|\*\*\w|\smarkdown(?:=|[\s>])|\n[ \t]*+```\w")
_INTERRUPTS = ["paragraph", "reference", "blockquote"]


class State(StateBlock):
    """`env["tags"]` has the page's template tags."""

    is_loose: Callable[[int], bool]  # of a line; see `templates.Found`
    markdown_until = 0  # the end of the HTML block that was last found to hold Markdown

    def line_at(self, line: int) -> str:
        return self.src[self.bMarks[line] + self.tShift[line] : self.eMarks[line]].rstrip(" \t")


def plugin(parser: MarkdownIt) -> None:
    ruler = parser.block.ruler
    ruler.before("table", "indented", _rule(_indented))
    for each in (_syntax_line, _tag_line, _definition, _address):
        ruler.before("table", each.__name__, _rule(each), {"alt": _INTERRUPTS})
    ruler.at("html_block", _rule(_html), {"alt": _INTERRUPTS})


def _rule(rule: Callable[[State, int, int, bool], bool]) -> RuleFuncBlockType:
    """`parser.py` gives markdown-it no other state than a `State`."""
    return cast(RuleFuncBlockType, rule)


def _body(state: State, start: int, end: int, indent: int) -> int:
    """The line after those that are indented this far."""
    last = start
    for line in range(start, end):
        if not state.isEmpty(line):
            if state.sCount[line] < indent:
                break
            last = line + 1
    return last


def _nested(state: State, first: int, start: int, end: int, indent: int) -> None:
    """Parse the lines from `start` on as the content of a block that began on the line `first`."""
    opening = state.push("body_open", "", 1)
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax, state.line = indent, end, start
    state.md.block.tokenize(state, start, end)
    state.blkIndent, state.lineMax = outer
    state.push("body_close", "", -1)
    opening.map = [first, state.line]


def _indented(state: State, line: int, end: int, silent: bool) -> bool:
    is_loose = state.is_loose(line) or line < state.markdown_until
    if not (is_loose and state.is_code_block(line)):
        return False
    indent = state.sCount[line]
    _nested(state, line, line, _body(state, line, end, indent), indent)
    return True


def _syntax_line(state: State, line: int, end: int, silent: bool) -> bool:
    text = state.line_at(line)
    if text[:1] not in _FIRST_SIGNS or state.is_code_block(line):
        return False
    matches = ((kind, pattern.fullmatch(text)) for kind, pattern in _PATTERNS.items())
    kind, found = next((each for each in matches if each[1]), ("", None))
    if not found:
        return False
    indent, below = state.sCount[line], state.skipEmptyLines(line + 1)
    has_body = below < end and state.sCount[below] > indent
    is_bare = kind == "box" and not has_body and not text.endswith('"')
    if is_bare and not (found["kind"] or " ").isidentifier():  # someone is shouting
        return False
    if silent:
        return True
    token = state.push("syntax_line", "", 0)
    token.info, token.content, token.map, state.line = kind, text, [line, line + 1], line + 1
    if found.groupdict().get("title"):
        start = state.bMarks[line] + state.tShift[line]
        column = start - state.src.rfind("\n", 0, start) - 1
        token.meta["title"] = (column + found.start("title"), column + found.end("title"))
        token.content = text[: found.start("title")] + text[found.end("title") :]
    if has_body and kind in ("box", "tab"):
        indent = min(state.sCount[below], indent + 4)
        _nested(state, line, line + 1, _body(state, line + 1, end, indent), indent)
    elif has_body and text[0] in "/:" and _SETTING.match(state.line_at(below)):  # options, in YAML
        state.line = _body(state, line + 1, end, indent + 1)
    return True


def _tag_line(state: State, line: int, end: int, silent: bool) -> bool:
    """A line of template tags, unless they stand for words of a sentence that is wrapped."""
    text = state.line_at(line)
    if not _TAGS.fullmatch(text) or state.is_code_block(line):
        return False
    if all(tag_of(mask, state.env["tags"]).part is Part.WORD for mask in MASK.findall(text)):
        goes_on = line + 1 < end and state.line_at(line + 1)[:1].islower()
        if goes_on or (silent and not state.line_at(line - 1).endswith(tuple(".:!?"))):
            return False
    if not silent:
        token = state.push("tag_line", "", 0)
        token.content, token.map, state.line = text, [line, line + 1], line + 1
    return True


def _definition(state: State, line: int, end: int, silent: bool) -> bool:
    """A colon starts a definition, as a dash starts a list's item. Its term is a paragraph."""
    marker = _DEFINITION.match(state.line_at(line))
    if not marker or state.is_code_block(line):
        return False
    if not silent:
        outer = state.tShift[line], state.sCount[line]
        indent = len((" " * state.sCount[line] + marker[0]).expandtabs(4))
        state.tShift[line], state.sCount[line] = outer[0] + marker.end(), indent
        _nested(state, line, line, end, min(indent, outer[1] + 4))
        state.tShift[line], state.sCount[line] = outer
    return True


def _address(state: State, line: int, end: int, silent: bool) -> bool:
    """To MkDocs, the definition of a link ends a paragraph. markdown-it's rule then reads it."""
    return (
        silent and not state.is_code_block(line) and bool(_ADDRESS.fullmatch(state.line_at(line)))
    )


def _html(state: State, line: int, end: int, silent: bool) -> bool:
    """Where Markdown goes on inside HTML, only a line of nothing but tags is a block of HTML."""
    text = state.line_at(line)
    if (rest := _AFTER_A_COMMENT.match(text)) and (silent or _MARKS.search(text, rest.end())):
        return False  # to CommonMark the whole line is HTML, but not to MkDocs or MDX
    if not text.startswith("<") or _RAW_HTML.match(text) or state.is_code_block(line):
        return html_block(state, line, end, silent)
    if not (state.is_loose(line) or line < state.markdown_until):
        if not html_block(state, line, end, silent):
            return False
        if silent or not _SHOWS_MARKDOWN.search(state.tokens[-1].content):
            return True
        state.tokens.pop()
        state.markdown_until, state.line = state.line, line
    tags = _HTML_TAGS.match(state.src, state.bMarks[line] + state.tShift[line])
    after = line + 1 + tags[0].count("\n") if tags else 0
    if not tags or after > end or (silent and not html_block(state, line, end, True)):
        return False
    if not silent:
        token = state.push("html_block", "", 0)
        token.content = state.getLines(line, after, state.blkIndent, True)
        token.map, state.line = [line, after], after
    return True

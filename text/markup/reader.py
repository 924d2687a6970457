"""HTML and XML as a passage: which tags part sentences, which lie in them, and what stays."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ct2serve.bundle.errors import TooLarge
from ct2serve.text.markup.tokens import Kind, Token, html_tokens, xml_tokens
from ct2serve.text.passage import ORDERED, ORNAMENT, RESERVED, TAG, WORD, Passage, Span
from ct2serve.text.task import Task

_BREAK = "\n"


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names("""
    address article aside blockquote body br button caption center col colgroup dd details dialog
    dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head
    header hgroup hr html iframe legend li link main menu meta nav noembed noframes noscript ol
    optgroup option p plaintext pre rt script search section select style summary table tbody td
    template textarea tfoot th thead title tr ul xmp
""")
_VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
_UNTOUCHED = _names("""
    code iframe kbd math noembed noframes plaintext samp script style sub sup svg textarea var xmp
""")
_PICTURES = _names("img svg sub sup")
# The open elements that a start tag ends, where their end tags were left out.
_ENDS = {
    **dict.fromkeys(_BLOCKS - _VOID - _names("button rt script select textarea"), _names("p")),
    "li": _names("p li"),
    "option": _names("option"),
    "optgroup": _names("option optgroup"),
    "body": _names("head"),
    "rt": _names("rt rp"),
    **dict.fromkeys(("dd", "dt"), _names("p dd dt")),
    **dict.fromkeys(("td", "th"), _names("p td th")),
    "tr": _names("p td th tr"),
    **dict.fromkeys(("tbody", "tfoot"), _names("p td th tr tbody thead")),
}
_TEXT = re.compile(
    r"(?P<reference>&(?:#\d{1,8}+|#[xX][\da-fA-F]{1,8}+|[A-Za-z][A-Za-z\d]{1,31}+);?)"
    rf"|(?P<space>[ \t\n\r\f]{{2,}}|[\t\n\r\f])|{RESERVED.pattern}"
)
_IN_XML = re.compile(r"&(?:#\w+|amp|lt|gt|quot|apos);")


class _Node(NamedTuple):
    """A token, and its place in the tree."""

    token: Token
    parent: int  # the index of its element's start tag; -1 at the top
    in_pre: bool


def read_markup(text: str, task: Task) -> Passage:
    is_html = task.format == "html"
    tokens = list(html_tokens(text) if is_html else xml_tokens(text))
    nodes, ends, pairs = _tree(tokens, is_html, task.max_html_depth)
    spans = _spans(text, nodes, ends, pairs, task)
    return Passage(text, text, {}, lambda new: html.escape(new, quote=False)).replace(spans)


def _tree(
    tokens: list[Token], is_html: bool, limit: int
) -> tuple[list[_Node], dict[int, int], dict[int, int]]:
    """The nodes; for each start tag its element's last token; for each end tag its start tag."""
    nodes: list[_Node] = []
    ends: dict[int, int] = {}
    pairs: dict[int, int] = {}
    stack: list[int] = []
    opened: Counter[str] = Counter()

    def close(last: int) -> int:
        ends[start := stack.pop()] = last
        opened[tokens[start].name] -= 1
        return start

    for index, token in enumerate(tokens):
        if token.kind is Kind.START and is_html:
            while stack and tokens[stack[-1]].name in _ENDS.get(token.name, ()):
                close(index - 1)
        elif token.kind is Kind.END and opened[token.name]:
            while tokens[stack[-1]].name != token.name:
                close(index - 1)
            pairs[index] = close(index)
        nodes.append(_Node(token, stack[-1] if stack else -1, is_html and opened["pre"] > 0))
        if token.kind is Kind.START and not (is_html and token.name in _VOID):
            stack.append(index)
            opened[token.name] += 1
            if len(stack) > limit:
                raise TooLarge(
                    "html_too_deep",
                    f"The markup has more than {limit} elements open at once, which is the limit. "
                    "Look for tags that are never closed.",
                )
    while stack:
        close(len(tokens) - 1)
    return nodes, ends, pairs


def _spans(
    text: str, nodes: list[_Node], ends: dict[int, int], pairs: dict[int, int], task: Task
) -> Iterator[Span]:
    is_html = task.format == "html"
    ignored = {name.lower() for name in task.ignore_tags} if is_html else task.ignore_tags
    # XML has no list of inline elements: those that stand among text are.
    among_text = {
        parent
        for token, parent, _ in nodes
        if token.kind is Kind.TEXT and text[token.start : token.end].strip()
    }
    inline: set[int] = set()
    skip_to = 0
    for index, (token, parent, in_pre) in enumerate(nodes):
        if index < skip_to:
            continue
        start, end, kind, name, _ = token
        if kind is Kind.TEXT:
            yield from _text(text, token, in_pre, is_html)
            continue
        if name not in _BLOCKS if is_html else parent in among_text or parent in inline:
            inline.add(index)
        if kind is Kind.END and pairs.get(index) in inline:
            yield Span(start, end, TAG, opener=nodes[pairs[index]].token.start)
        elif kind is not Kind.END and (
            token.untouched or name in ignored or (is_html and name in _UNTOUCHED)
        ):
            skip_to = ends.get(index, index) + 1
            reading = ORNAMENT if is_html and name in _PICTURES else WORD
            # Unless it is closed, it would swallow the words that came to stand after it.
            closed = index not in ends or pairs.get(skip_to - 1) == index
            last = nodes[skip_to - 1].token
            yield Span(start, last.end, reading if closed and index in inline else _BREAK)
        elif index not in inline or index in pairs or (name.lower() == "br" and not is_html):
            yield Span(start, end, _BREAK)
        elif kind is Kind.OTHER or name == "wbr":
            yield Span(start, end, TAG, opener=start)  # its own partner: it holds nothing
        elif kind is Kind.END or index in ends:
            yield Span(start, end, TAG)
        else:
            yield Span(start, end, ORNAMENT if is_html else ORDERED)


def _text(text: str, token: Token, in_pre: bool, is_html: bool) -> Iterator[Span]:
    for found in _TEXT.finditer(text, token.start, token.end):
        if found["space"]:
            if not in_pre:
                yield Span(*found.span(), " ")
        elif not found["reference"]:
            yield Span(*found.span(), ORNAMENT)
        elif (meant := html.unescape(found[0])) != found[0] or found[0].endswith(";"):
            known = is_html or _IN_XML.fullmatch(found[0])
            is_character = known and len(meant) == 1 and not RESERVED.match(meant)
            yield Span(*found.span(), meant if is_character else WORD)

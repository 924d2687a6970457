"""The Markdown that people type in plain text: fenced code, emphasis, links, images, footnotes.

Plain text is not parsed as Markdown, in which `__init__` is bold and an indented line is code.
Only what can hardly be anything else is taken for markup.
"""

import re
from collections.abc import Iterable, Iterator

from ct2serve.text.draft import Draft
from ct2serve.text.passage import LINE_END, ORNAMENT, TAG, Passage, Span, read_plain
from ct2serve.text.readers.arrangement import BREAK, Role, arrange, roles_by_offset
from ct2serve.text.readers.replacements import Part, TranslatePassage, inner_first
from ct2serve.text.steps import Steps
from ct2serve.text.stopping import stoppable

_SIGN = re.compile(r"[*_\[]|```|~~~")
_LINE = re.compile(r"[^\r\n]+")
# A longer row of tildes with no language after it underlines a heading.
_FENCE = re.compile(r"[ \t]*+(?:(`{3,}+)[^`]*+|(~~~)[ \t]*+|(~{3,}+) ?\w[^~]*+)")
_LABEL = r"(?:[^\[\]]|\[[^\[\]]{0,300}+\]){1,300}+"
_ADDRESS = r"(?:[^\s()]|\([^\s()]*+\)){1,2000}+"
_TARGET = rf'\](?:\({_ADDRESS}(?: "(?P<title>[^"]{{0,300}}+)")?\)|\[[\w .-]{{0,64}}+\])'
_UNNAMED_TARGET = _TARGET.replace("?P<title>", "")
_MARKUP = re.compile(
    # First, what may hold signs that mean nothing: code, addresses, placeholders and escapes.
    r"`[^`]++`|://[^\s*()\[\]]*[^\s*_()\[\]]|<[^<>]*+>|\{[^{}]*+\}|\\.|%[-.\d]{0,4}\*"
    r"|(?<!\w)(?:__[^\W_]\w*__|_[^\W_]++_[^\W_]\w*+)(?!\w)"
    rf"|(?P<image>!\[(?P<alt>[^\[\]]{{0,300}}+){_TARGET.replace('title', 'image_title')})"
    r"|(?P<definition>(?<![^\r\n])[ ]{0,3}"
    r"\[(?:\^[^\s\[\]]++\]:|[^\[\]]++\]:[ ]++(?:\w++:/|\.{0,2}/|#)\S*+))"
    r"|(?P<footnote>\[\^[\w-]{1,64}+\])"
    rf"|(?P<link>\[(?={_LABEL}\]\({_ADDRESS}[ )])"
    rf"|(?<![\w\]])\[(?=[^\W\d_][^a-z\[\]]{{0,300}}+[a-z][^\[\]]{{0,300}}+{_UNNAMED_TARGET}))"
    rf"|(?P<target>{_TARGET})|(?P<emphasis>\*++|_++)"
)
_OPENS = re.compile(r"(?<![^\W_])(?<![/.$])(?:\*++|_++)(?=[\w\"'“„«(\[`*_{<%])|\*\*(?=[^\s*])")
_CLOSES = re.compile(r"(?<=\S)(?:(?:\*++|_++)(?![^\W_]|/)|\*\*(?!\*))")


def translate_plain(text: str, translate_passage: TranslatePassage) -> Steps[Draft]:
    if not _SIGN.search(text):
        return (yield from translate_passage(read_plain(text)))
    inner = [
        Part(*found.span(name), _inner(found[name], name == "alt", translate_passage))
        for start, end, is_code in (blocks(text) if "](" in text or "![" in text else ())
        if not is_code
        for found in _markup(text, start, end)
        for name in ("alt", "image_title", "title")
        if found[name]
    ]
    return (yield from inner_first(text, inner, lambda new: translate_passage(_read(new))))


def _inner(text: str, is_alt: bool, translate_passage: TranslatePassage) -> Steps[Draft]:
    """An image's description or a title, which must not come to hold the sign that ends it."""
    signs = str.maketrans("[]", "()") if is_alt else str.maketrans('"', "'")
    outcome = yield from translate_passage(read_plain(text))
    return outcome.rewrite(lambda new: new.translate(signs))


def _read(text: str) -> Passage:
    found: list[tuple[Span, Role | None]] = []
    opened: dict[str, Span] = {}
    done = 0
    for start, end, is_code in blocks(text):
        # Of all emphasis, only bold is unmistakable enough to be looked for on the next line.
        goes_on = "**" in opened and not is_code and LINE_END.fullmatch(text, done, start)
        opened, done = {"**": opened["**"]} if goes_on else {}, end
        found += [(Span(start, end, BREAK), None)] if is_code else _line(text, start, end, opened)
    found.sort(key=lambda entry: entry[0].start)
    passage = read_plain(text).replace(span for span, _ in found)
    return arrange(passage, roles_by_offset(found), ORNAMENT)


def opening_fence(line: str) -> str:
    """The backticks or tildes with which the line opens a block of code, if it does."""
    opening = _FENCE.fullmatch(line)
    return opening[1] or opening[2] or opening[3] if opening else ""


def closes_fence(line: str, fence: str) -> bool:
    signs = line.strip()
    return signs.startswith(fence) and not signs.strip(fence[0])


def blocks(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each fenced block, and each other line. A fence that is never closed is only a line."""
    held: list[tuple[int, int]] = []
    fence = ""
    for line in stoppable(_LINE.finditer(text)):
        if fence:
            held.append(line.span())
            if closes_fence(line[0], fence):
                yield held[0][0], line.end(), True
                held, fence = [], ""
        elif fence := opening_fence(line[0]):
            held = [line.span()]
        else:
            yield *line.span(), False
    yield from ((start, end, False) for start, end in held)


def _markup(text: str, start: int, end: int) -> Iterable[re.Match[str]]:
    return stoppable(_MARKUP.finditer(text, start, end)) if _SIGN.search(text, start, end) else ()


def _line(
    text: str, start: int, end: int, opened: dict[str, Span]
) -> list[tuple[Span, Role | None]]:
    """`opened` has the pairs that are not closed yet, by their signs, with the innermost last."""
    spans: list[tuple[Span, Role | None]] = []
    for found in _markup(text, start, end):
        span, kind = Span(*found.span(), TAG), found.lastgroup
        signs = found[0] if kind == "emphasis" else "["
        closes = kind == "target" or (kind == "emphasis" and _CLOSES.match(text, span.start, end))
        if kind in ("image", "definition"):
            spans.append((span._replace(reading=ORNAMENT if kind == "image" else BREAK), None))
        elif kind == "footnote":
            spans.append((span._replace(opener=span.start), None))
        elif closes and signs in opened:
            while (innermost := opened.popitem())[0] != signs:
                pass  # it was opened inside this pair, and never closed
            role = Role.CONTROL if kind == "target" else Role.STYLE
            spans += [(innermost[1], role), (span._replace(opener=innermost[1].start), None)]
        elif kind == "link" or (kind == "emphasis" and _OPENS.match(text, span.start, end)):
            opened.pop(signs, None)
            opened[signs] = span
    return spans

"""Plain text, with the ICU messages, template syntax and Markdown that people type in it.

Plain text is not parsed as Markdown, in which `__init__` is bold and an indented line is code.
Only what can hardly be anything else is taken for markup: fenced code, emphasis, links, images and
footnotes.
"""

import bisect
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator

from ct2serve.text.characters import BREAK, LINE, LINE_END, ORDERED, ORNAMENT, TAG, WORD
from ct2serve.text.draft import Draft
from ct2serve.text.memory import halfway
from ct2serve.text.passage import Passage, Span, TagKind
from ct2serve.text.protect.templates import scanner
from ct2serve.text.readers import icu
from ct2serve.text.readers.arrangement import arrange
from ct2serve.text.readers.replacements import Replacement, with_inner
from ct2serve.text.readers.templates import with_templates
from ct2serve.text.segments import translate_passage
from ct2serve.text.steps import Steps
from ct2serve.text.stopping import stoppable
from ct2serve.text.task import Task

_SIGN = re.compile(r"[*_\[]|```|~~~")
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
_OPENS = re.compile(
    rf"(?<![^\W_])(?<![/.$])(?:\*++|_++)(?=[\w\"'“„«(\[`*_{{<%{WORD}{ORDERED}{TAG}])"
    r"|\*\*(?=[^\s*])"
)
_CLOSES = re.compile(r"(?<=\S)(?:(?:\*++|_++)(?![^\W_]|/)|\*\*(?!\*))")
_BOLD = re.compile(r"\*\*(?=[^\s*])(?:[^*\r\n]|\*(?!\*)|(?>\r\n?|\n)(?![\r\n]))*+\*\*")


def translate_plain(passage: Passage, task: Task) -> Steps[Draft]:
    passage = dataclasses.replace(passage, is_plain=True)
    if icu.HEAD.search(passage.reading) and not task.codec.pretokenized:
        return icu.translate_messages(passage, task, _translate_words)
    return _translate_words(passage, task)


class Unbroken:
    """The ranges that this reader must see whole: code, formulas, ICU messages and pairs.

    At any line end outside them, a text can be cut into parts that are translated apart. If the
    text `may_go_on`, a block of code or a message that is still open reaches past its end.
    """

    def __init__(self, text: str, may_go_on: bool = False) -> None:
        ranges = [found.span() for found in _BOLD.finditer(text)]
        ranges += [found.span() for found in halfway.BRACKETED.finditer(text)]
        ranges += scanner.unbroken(text, may_go_on)
        for start, end, is_closed in icu.messages(text):
            ranges.append((start, len(text) + 1 if may_go_on and not is_closed else end))
        for start, end, is_code in _blocks(text) if "```" in text or "~~~" in text else ():
            if is_code:
                ranges.append((start, end))
            elif may_go_on and _opening_fence(text[start:end]):
                ranges.append((start, len(text) + 1))
        ranges.sort()
        self._starts = [start for start, _ in ranges]
        self._furthest = [0, *itertools.accumulate((end for _, end in ranges), max)]

    def hold(self, offset: int) -> bool:
        """Whether a cut at this offset would fall inside one of the ranges."""
        return offset < self._furthest[bisect.bisect_left(self._starts, offset)]


def _translate_words(passage: Passage, task: Task) -> Steps[Draft]:
    return with_templates(passage, task, lambda read: _with_markdown(read, task))


def _with_markdown(passage: Passage, task: Task) -> Steps[Draft]:
    text = passage.reading
    if not _SIGN.search(text):
        return translate_passage(arrange(passage, ORNAMENT), task)
    inner = (
        Replacement(*found.span(name), _inner(passage.part(*found.span(name)), name, task))
        for start, end, is_code in (_blocks(text) if "](" in text or "![" in text else ())
        if not is_code
        for found in _markup(text, start, end)
        for name in ("alt", "image_title", "title")
        if found[name]
    )
    return with_inner(passage, inner, lambda held: translate_passage(_read(held), task))


def _inner(passage: Passage, name: str, task: Task) -> Steps[Draft]:
    """Translate an image's description or a title, and replace any sign that would end it early."""
    signs = str.maketrans("[]", "()") if name == "alt" else str.maketrans('"', "'")
    draft = yield from translate_passage(arrange(passage, ORNAMENT), task)
    return draft.rewrite(lambda new: new.translate(signs))


def _read(passage: Passage) -> Passage:
    text = passage.reading
    spans: list[Span] = []
    opened: dict[str, Span] = {}
    done = 0
    for start, end, is_code in _blocks(text):
        # Of all emphasis, only bold is unmistakable enough to be looked for on the next line.
        goes_on = "**" in opened and not is_code and LINE_END.fullmatch(text, done, start)
        opened, done = {"**": opened["**"]} if goes_on else {}, end
        spans += [Span(start, end, BREAK)] if is_code else _line(text, start, end, opened)
    return arrange(passage.replace(sorted(spans, key=lambda span: span.start)), ORNAMENT)


def _opening_fence(line: str) -> str:
    """The backticks or tildes with which the line opens a block of code, if it does."""
    opening = _FENCE.fullmatch(line)
    return opening[1] or opening[2] or opening[3] if opening else ""


def _blocks(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each fenced block, and each other line. A fence that is never closed is only a line."""
    held: list[tuple[int, int]] = []
    fence = ""
    for line in stoppable(LINE.finditer(text)):
        if fence:
            held.append(line.span())
            signs = line[0].strip()
            if signs.startswith(fence) and not signs.strip(fence[0]):
                yield held[0][0], line.end(), True
                held, fence = [], ""
        elif fence := _opening_fence(line[0]):
            held = [line.span()]
        else:
            yield *line.span(), False
    yield from ((start, end, False) for start, end in held)


def _markup(text: str, start: int, end: int) -> Iterable[re.Match[str]]:
    return stoppable(_MARKUP.finditer(text, start, end)) if _SIGN.search(text, start, end) else ()


def _line(text: str, start: int, end: int, opened: dict[str, Span]) -> Iterator[Span]:
    """`opened` has the pairs that are not closed yet, by their signs, with the innermost last."""
    for found in _markup(text, start, end):
        span, kind = Span(*found.span(), TAG), found.lastgroup
        signs = found[0] if kind == "emphasis" else "["
        closes = kind == "target" or (kind == "emphasis" and _CLOSES.match(text, span.start, end))
        if kind in ("image", "definition"):
            yield span._replace(reading=ORNAMENT if kind == "image" else BREAK)
        elif kind == "footnote":
            yield span._replace(opener=span.start)
        elif closes and signs in opened:
            while (innermost := opened.popitem())[0] != signs:
                pass  # it was opened inside this pair, and never closed
            yield innermost[1]._replace(kind=TagKind.CONTROL if kind == "target" else TagKind.STYLE)
            yield span._replace(opener=innermost[1].start)
        elif kind == "link" or (kind == "emphasis" and _OPENS.match(text, span.start, end)):
            opened.pop(signs, None)
            opened[signs] = span

"""What must come back exactly: addresses, placeholders, code, emoji and glossary terms."""

import bisect
import functools
import heapq
import re
from array import array
from collections.abc import Iterator

import regex

from ct2serve.text.characters import LINE, ORDERED, ORNAMENT, TAG, WORD
from ct2serve.text.passage import Passage, Span
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.protect.templates import scanner
from ct2serve.text.ranges import Range, index_of
from ct2serve.text.scripts import CJK, IN_WORD
from ct2serve.text.stopping import stoppable

LONGEST_WORD = 80  # characters; anything longer is a key or a hash
_LONG_LINE = 20_000  # characters, which take about a tenth of a second to search

_W = IN_WORD
_START = rf"(?<!{_W})"
_IN_URL = r"[^\s<>\"“”«»`()\[\]\u3001-\u303f\uff01-\uff60\p{ExtPict}]"
# Punctuation at its end belongs to the sentence, and so does a bracket that it did not open.
_URL_REST = rf"(?:[.,;:!?'’…*]*+(?:{_IN_URL}|\({_IN_URL}*+\)|\[{_IN_URL}*+\]))"
_ENDINGS = (
    "com|org|net|edu|gov|info|io|dev|app|eu|uk|de|fr|ru|cn|jp"
    "|txt|pdf|html?|json|ya?ml|xml|csv|py|js|css|md|png|jpe?g|zip|exe|docx?|xlsx?"
)
_FORMAT = (
    r"[-+#0'_^,]{0,3}(?:\d{1,3}|\*(?:\d\$)?)?(?:\.(?:\d{1,3}|\*(?:\d\$)?))?"
    r"(?:t[A-Z]|(?:hh?|ll?|[zjtL])?[diuoxXeEfFgGcspr@]|<\w{1,64}>[sdf]?|[A-Za-z](?![A-Za-z]))"
)
# One letter, or a few with no vowel. A dash before a capital opens a subtitle's line: "-I know."
_SHORT_OPTION = (
    r"-(?:[b-df-hj-np-tv-xz]{2,4}|[a-z]|(?<!(?:^|\n|[.!?] )-)[A-Z]|[A-Z](?! \p{L}|, \p{L}))"
)
_COMMAND = r"[a-z][a-z\d-]{0,30}+(?: [a-z][a-z\d-]{0,30}+){0,2}+"
# Which counts a plural form serves, in Symfony's and Laravel's `{0} None|[1,*] Some`.
_INTERVAL = r"(?:\{\d[\d,]*+\}(?= ?\p{Lu})|[\[\]](?:-?\d++|-Inf|\*), ?(?:\d++|\+?Inf|\*)[\[\]])"
_BRACES = r"\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]*+\})*+\})*+\}"
_PICTURE = r"[[\p{ExtPict}\p{So}\p{RI}\p{EMod}\p{Co}\p{Cs}\p{Cc}\ufeff]--[\s°№\x1c-\x1f]]"

_KINDS = {
    # A `\n` typed as two characters between sentences. Inside a sentence, it counts as a word.
    "line_end": [r"(?<![\s'\"(\\])(?:(?:\\r)?\\n)++(?![\p{Ll}'\")]| \p{Ll})"],
    # These would otherwise be read as a `%` directive with letters after it.
    "named": [r"%(?![sd]%[sd%])[A-Za-z_]\w{1,63}%(?![sd]\b)|%#@\w{1,64}@|%L\d"],
    "ordered": [
        rf"(?<!\d)%{_FORMAT}|%{_FORMAT}(?![a-z])",
        r"\{(?:[:!][^{}\n]{0,20})?\}",
        r"\{%[^{}\n]*+\}|\{\{[#/^][^{}\n]*+\}\}|\{\{else\}\}",
    ],
    "ornament": [
        rf"(?<=\|){_INTERVAL}|(?<=^|\n){_INTERVAL}(?=[^|\n]{{0,400}}+\|)",
        rf"(?<![{_W}:]):(?:[a-z][a-z\d_+-]{{0,40}}+|[+-]1):(?![{_W}])",  # emoji by name
        r"\([_&][A-Z\d]\)",  # the shortcut of a Chinese, Japanese or Korean label
        r"\{\\[^{}\n]*+\}|\x1b\[[\d;]{0,20}m",  # the styles of subtitles and terminals
        rf"(?:[\d#*]\ufe0f?\u20e3|{_PICTURE}[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++",
    ],
    "word": [
        r"```[^`\n]++```|``[^`\n]++``|`[^`\n]++`",
        rf"{_START}(?:[A-Za-z][A-Za-z\d+]{{1,15}}://|www\.|mailto:){_URL_REST}++",
        rf"(?<![{_W}.+%-])[{_W}.+%-]{{1,64}}+@[{_W}-]{{1,63}}+(?:\.[{_W}-]{{1,63}}+){{1,8}}+",
        rf"(?<![{_W}.-])(?:[{_W}-]{{1,63}}+\.){{1,8}}(?:{_ENDINGS})(?!{_W})(?:/{_URL_REST}*+)?",
        rf"[$%#]?{_BRACES}",
        r"\$t?\((?:[^()\n]|\([^()\n]*+\)){1,200}+\)|\$[A-Za-z_]\w{0,64}+\$",
        r"(?<![^\s(\"'])\[\[\w{1,64}\]\]|(?<![^\s(\"']):[a-z]\w{1,64}+|&&|\|\|",
        rf"(?<![^\s(\[|/\"'‘“,])(?:--(?:\[no-\])?[A-Za-z][\w-]*+|{_SHORT_OPTION}(?![\w'’-]))"
        r"(?:\[=[^\s\]]++\]|=(?:<[^\s>]++>|[.,:]?[\w/%-])*+)?",
        r"(?<=\w)\|(?=\p{Ll}[^|\n]{0,200}[.!?](?:\s|$))",  # inside a sentence, as in yes|no
        # A command, known by the options after it: in a usage line, or between quotation marks.
        rf"(?<=(?:^|\n|:) {{0,12}}){_COMMAND}(?= \[[-<])",
        rf"(?<=(?<!\w)['\"]){_COMMAND} --?\w[^'\"\n]{{0,200}}+(?=['\"])",
        rf"(?<![{_W}.])[A-Za-z_][{_W}.]{{0,{LONGEST_WORD}}}+\(\)",  # a function
        r"\\(?:u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2}|[0-7]{1,3}|[\\@?]|[abfv](?![A-Za-z]))",
        rf"%(?:\d{{1,2}}\$|\([\w.]{{1,64}}\)){_FORMAT}|%%|(?<!\d)%\d{{1,2}}(?!\d)",
        r"\$[A-Z_][A-Z\d_]{2,64}+|\$[a-z_]\w{1,64}+|\\[nrt]",
        rf"(?<![^\s(\"'])(?:~|\.\.?)?(?:/[{_W}.-]++){{2,}}+(?<!\.)/?",  # paths
        rf"{_START}[A-Z]:(?:\\[{_W}-]++(?:\.{_W}++)*+)++",
        rf"(?<![{_W}&])[@#]\p{{L}}(?<!{CJK}){_W}*+",
        rf"{_START}(?={_W}{{0,{LONGEST_WORD}}}?_){_W}++|{_START}{_W}{{{LONGEST_WORD},}}+",
        # SentencePiece would turn 10² into 102.
        rf"(?:{_START}{_W}{{1,3}})?[\p{{No}}ⁿ]++",
        r"&(?:[A-Za-z]\w{1,31}|#\d{1,7}|#[xX]\w{1,6});",
        r">>\w{2,12}<<|@@++|[⁇▁]",  # what tokenizers and models give a meaning of their own
    ],
    "tag": [
        r"<(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*+|\d[\w:.]*+(?=/?>))(?:[\s./|][^<>\n]{0,500}+)?>",
    ],
}
_SPAN = regex.compile(
    "|".join(f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in _KINDS.items()), regex.V1
)
_READINGS = {
    "line_end": "\n",
    "named": WORD,
    "ordered": ORDERED,
    "ornament": ORNAMENT,
    "word": WORD,
    "tag": ORDERED,
}
# Every span but a long word has one of these, and most lines have none. The pattern starts with a
# set of characters, which `re` finds many times faster than a choice.
_SIGN = re.compile(
    r"[^A-Za-z0-9\s,;!?'\")À-˿Ͱ-ҁ‘-„–—…£€](?:(?<![-.:(%$])"
    r"|(?<=\.)(?:[^\W\d]|\d\w*\.)|(?<=mailto:)|(?<=\()\)"
    r"|(?<=-)(?<!\w.)[-A-Za-z]|(?<=:)(?<!\w.)[-a-z]"
    r"|(?<=%)(?![.,]?(?:\s|$))|(?<=\$)(?!\d))"
)
_MARKUP = re.compile(f"[{TAG}{ORNAMENT}]")
_LINK_TARGET = re.compile(r"\]\([^()]*+\)|\[\^[^\[\]]*+\]")
_KEPT = re.compile(f"[{WORD}{ORDERED}]")
_COUNT = re.compile(
    r"^#$|^%[^A-Za-z(]*(?:\(\w+\))?(?:hh?|ll?|[zjt])?[diu]$|^%<PRI[diu]|^[$%]?[{(]+ ?"
    r"(?:n|(?:\w+_)?(?:count|num|number|total)(?:_\w+)?) ?[})]"
)
_BEFORE_A_WORD = re.compile(rf"{TAG}* {TAG}*[^\W\d]")
_PROSE = regex.compile(
    r"\{\s*+\w++\s*+,\s*+(?:plural|select)"
    r"|(?=.{0,200}?\p{L}{2} \p{L}{2})(?!\{\w+, ?(?:number|date|time))"
    r"(?:\{[\w\s,.!?'’-]++\}|<[\p{L}\s,.!?'’-]++>|`[\w\s,.!?'’-]++`_)$"
)


def may_hold_spans(line: str) -> bool:
    return bool(_SIGN.search(line)) or max(map(len, line.split()), default=0) >= LONGEST_WORD


def protect(passage: Passage, glossary: Glossary | None, patterns: bool = True) -> Passage:
    """Make each span one character of the reading.

    A glossary term becomes a span only if it holds a span or a tag. The model reads all others.
    """
    spans = find(passage.reading) if patterns else []
    if glossary:
        spans = _merged(spans, _terms(passage, glossary), passage.reading)
    return passage.replace(spans)


def protect_cut_terms(passage: Passage, glossary: Glossary, segments: list[Range]) -> Passage:
    """Make a span of each term that no one segment holds, such as "Yahoo! Mail"."""
    terms = _terms(passage, glossary)
    return passage.replace(t for t in terms if index_of(segments, t.start, t.end) is None)


def covered(text: str) -> set[int]:
    """The offsets of a finished translation at which nothing may be inserted."""
    ranges = [(span.start, span.end) for span in find(text)]
    if syntax := scanner.find(text):
        ranges += [(span.start, span.end) for span in syntax.spans]
    ranges += [found.span() for found in _LINK_TARGET.finditer(text)]
    return {at for start, end in ranges for at in range(start, end)}


def counts_things(passage: Passage, start: int, end: int) -> bool:
    """Whether the range has placeholders for counts, each before its noun as in `%d files`."""
    text = passage.reading
    places = [found.start() for found in _KEPT.finditer(text, start, end)]
    counts = [at for at in places if _COUNT.search(passage.cells[at])]
    return bool(counts) and all(_BEFORE_A_WORD.match(text, at + 1, end) for at in counts)


def kept_words(passage: Passage) -> Iterator[int]:
    """The offsets of the spans that look like code but hold ordinary words: `{see below}`."""
    for found in _KEPT.finditer(passage.reading):
        if _PROSE.match(passage.cells[found.start()]):
            yield found.start()


def _found(reading: str) -> Iterator[regex.Match[str]]:
    text = _MARKUP.sub("\n", reading)  # a span may hold a WORD, but not a TAG or an ORNAMENT
    for line in stoppable(LINE.finditer(text)):
        if may_hold_spans(line[0]):
            pattern = _SPAN if len(line[0]) < _LONG_LINE else _span_or_character()
            yield from (m for m in stoppable(pattern.finditer(text, *line.span())) if m.lastgroup)


@functools.cache
def _span_or_character() -> regex.Pattern[str]:
    """A search can be stopped only between matches, so for a long line each character is one."""
    return regex.compile(f"{_SPAN.pattern}|.", regex.V1)


def find(reading: str) -> list[Span]:
    """The spans of a text, in order.

    Tags typed in plain text, as subtitles and interface strings have, count as tags if they pair.
    """
    spans: list[Span] = []
    opened: list[tuple[str, int]] = []
    for found in _found(reading):
        assert found.lastgroup
        span = Span(*found.span(), _READINGS[found.lastgroup])
        if found.lastgroup == "tag":
            name = found["name"].lower()
            if opened and opened[-1][0] == name and found["slash"]:
                index = opened.pop()[1]
                spans[index] = spans[index]._replace(reading=TAG)
                span = span._replace(reading=TAG, opener=spans[index].start)
            elif name == "br":
                span = span._replace(reading="\n")
            elif name == "v":  # a subtitle's speaker, which need not be closed
                span = span._replace(reading=ORNAMENT)
            elif not found["slash"] and not found[0].endswith("/>"):
                opened.append((name, len(spans)))
        spans.append(span)
    return spans


def _terms(passage: Passage, glossary: Glossary) -> Iterator[Span]:
    """A term is found across inline tags too."""
    offsets = array("q", (at for at, each in enumerate(passage.reading) if each != TAG))
    for start, end, translation in glossary.find(passage.reading.replace(TAG, "")):
        yield Span(offsets[start], offsets[end - 1] + 1, WORD, passage.escape(translation))


def _merged(spans: list[Span], terms: Iterator[Span], reading: str) -> list[Span]:
    """A term may hold whole spans, as `Acme™` does, but may not cut into one or hold a tag."""
    ends = [span.end for span in spans]
    kept: list[Span] = []
    held: set[int] = set()
    for term in terms:
        last = first = bisect.bisect_right(ends, term.start)
        while last < len(spans) and spans[last].start < term.end:
            last += 1
        inside = spans[first:last]
        if not inside and TAG not in reading[term.start : term.end]:
            continue
        if all(term.start <= s.start and s.end <= term.end and s.reading != TAG for s in inside):
            kept.append(term)
            held.update(range(first, last))
    return list(heapq.merge(kept, (span for at, span in enumerate(spans) if at not in held)))

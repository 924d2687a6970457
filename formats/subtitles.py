"""SRT and WebVTT. Only the text of cues changes, so numbers, times and notes stay as written."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import FileOptions, TextDocument, Unit, malformed, split_lines

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_VTT_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
# A dash, a voice tag, a name in capitals or a sound: the line does not go on from the last.
_NEW_SPEAKER = re.compile(r"\s*(?:<[ibu]>)?(?:[-–—♪\[]|>>|&gt;&gt;|<v[ .]|[A-Z][A-Z ]{1,30}:)")
_BREAK = re.compile(r"<[^<>]*>|\{[^{}]*\}|( +|(?<=[，。、！？]))")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


@dataclass(frozen=True, slots=True)
class _Speech:
    """Lines of one cue that are read on as one text."""

    first: int
    count: int


def parse_srt(text: str, options: FileOptions) -> TextDocument:
    return _parse(text, "SRT")


def parse_vtt(text: str, options: FileOptions) -> TextDocument:
    if text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise malformed("WebVTT", 1, "does not begin with WEBVTT. Is it another format?")
    return _parse(text, "WebVTT")


def _parse(text: str, kind: str) -> TextDocument:
    lines = split_lines(text)
    speeches = _speeches([line for line, _ in lines], kind)
    texts = [
        " ".join(line.strip() for line, _ in lines[speech.first : speech.first + speech.count])
        for speech in speeches
    ]

    def render(translations: Sequence[str]) -> str:
        written = [line + end for line, end in lines]
        for speech, source, translation in zip(speeches, texts, translations, strict=True):
            # An empty line would end the cue.
            if translation == source or not translation.strip():
                continue
            if kind == "WebVTT":
                translation = _BARE_AMPERSAND.sub("&amp;", translation).replace("-->", "--&gt;")
            span = slice(speech.first, speech.first + speech.count)
            wrapped = lines[span][0][1].join(_wrap(translation, speech.count))
            written[span] = [wrapped + lines[span][-1][1], *[""] * (speech.count - 1)]
        return "".join(written)

    units = [
        Unit(text, "text", f"line {speech.first + 1}")
        for speech, text in zip(speeches, texts, strict=True)
    ]
    return TextDocument(units, render)


def _speeches(lines: list[str], kind: str) -> list[_Speech]:
    speeches: list[_Speech] = []
    in_cue = in_note = False
    after_blank = True
    for index, (line, following) in enumerate(itertools.pairwise([*lines, ""])):
        if not line.strip():
            in_note = False
        elif _TIMING.match(line):
            in_cue, in_note = True, False
        elif _TIMING.match(following) and (
            line.strip().isdigit() or (after_blank and kind == "WebVTT")
        ):
            pass  # the cue's number or name
        elif in_note or (kind == "WebVTT" and after_blank and _VTT_BLOCK.match(line)):
            in_note = True
        elif not in_cue or ("-->" in line and line.lstrip()[0].isdigit()):
            at = index + 1 if line.strip().isdigit() and following else index
            example = "00:00:01,000 --> 00:00:02,500".replace(",", "," if kind == "SRT" else ".")
            raise malformed(kind, at + 1, f"is {quoted(lines[at])}. Expected times: {example}.")
        elif (
            speeches
            and speeches[-1].first + speeches[-1].count == index
            and not _NEW_SPEAKER.match(line)
        ):
            speeches[-1] = _Speech(speeches[-1].first, speeches[-1].count + 1)
        else:
            speeches.append(_Speech(index, 1))
        after_blank = not line.strip()
    return speeches


def _wrap(text: str, count: int) -> list[str]:
    """At most `count` lines of about equal length, broken outside tags."""
    breaks = [
        found.span()
        for found in _BREAK.finditer(text)
        if found[1] is not None and found.start() > 0 and found.end() < len(text)
    ]
    lines: list[str] = []
    start = 0
    for (end, after), (later, _) in itertools.pairwise([*breaks, (len(text), 0)]):
        ideal = start + (len(text) - start) / (count - len(lines))
        if len(lines) < count - 1 and end > start and abs(end - ideal) <= abs(later - ideal):
            lines.append(text[start:end])
            start = after
    return [*lines, text[start:]]

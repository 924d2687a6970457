"""SRT and WebVTT. Only the text of cues changes, so numbers, times and notes stay as written.

A sentence that runs over several cues is translated whole, and spread over the same cues.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ct2serve.bundle.errors import quoted
from ct2serve.formats import subtitle_text
from ct2serve.formats.document import Document, FileOptions, malformed, split_lines
from ct2serve.formats.edits import Edits
from ct2serve.formats.subtitle_text import Speech
from ct2serve.text.unit import Content, Unit, words

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})")
_VTT_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VTT_LANGUAGE = re.compile(r"\s*+WEBVTT.*+\n(?:\w+:.*+\n)*?Language: *+([\w-]++)")
_ROW = re.compile(r"(?:\\N|\s)*+((?:(?!\\N).)*+)")  # \N is a line end, from the ASS format
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_LONGEST_PAUSE = 3.0  # seconds between two cues of one sentence
_MOST_CUES = 8  # for one sentence, which matters where the text has no punctuation


@dataclass
class _Cue:
    name: str  # its number or identifier, if it has one
    start: float  # in seconds
    end: float
    rows: list[tuple[int, int]] = field(default_factory=list)  # where its lines of text are


@dataclass
class _SpeechLines:
    """The lines of a cue on which one speech is written."""

    cue: _Cue
    rows: list[tuple[int, int]]


def parse_srt(text: str, options: FileOptions) -> Document:
    return _parse(text, "SRT", options)


def parse_vtt(text: str, options: FileOptions) -> Document:
    if text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise malformed("WebVTT", 1, "does not begin with WEBVTT. Is it another format?")
    return _parse(text, "WebVTT", options)


def _parse(text: str, kind: str, options: FileOptions) -> Document:
    edits = Edits(text)
    places = [place for cue in _cues(text, kind) for place in _places(text, cue)]
    speeches = [Speech.of(" ".join(text[slice(*row)] for row in place.rows)) for place in places]
    if kind == "WebVTT" and (language := _VTT_LANGUAGE.match(text)):
        edits.replace(*language.span(1), options.target)
    for run in _runs(places, speeches):
        _add_units(edits, places[run], speeches[run], kind, options.source or "en")
    return edits.document()


def _cues(text: str, kind: str) -> list[_Cue]:
    cues: list[_Cue] = []
    lines = split_lines(text)
    in_note, after_blank, name, offset = False, True, "", 0
    for index, ((line, end), (following, _)) in enumerate(itertools.pairwise([*lines, ("", "")])):
        if not line.strip():
            in_note = False
        elif times := _TIMING.match(line):
            cues.append(_Cue(name, _seconds(times[1]), _seconds(times[2])))
            in_note, name = False, ""
        elif _TIMING.match(following) and (
            line.strip().isdigit() or (after_blank and kind == "WebVTT")
        ):
            name = line.strip()
        elif in_note or (kind == "WebVTT" and after_blank and _VTT_BLOCK.match(line)):
            in_note = True
        elif not cues or ("-->" in line and line.lstrip()[0].isdigit()):
            at = index + 1 if line.strip().isdigit() and following else index
            example = "00:00:01,000 --> 00:00:02,500".replace(",", "," if kind == "SRT" else ".")
            raise malformed(kind, at + 1, f"is {quoted(lines[at][0])}. Expected times: {example}.")
        else:
            for row in _ROW.finditer(line):
                if written := row[1].rstrip():
                    cues[-1].rows.append((start := offset + row.start(1), start + len(written)))
        after_blank = not line.strip()
        offset += len(line) + len(end)
    return cues


def _seconds(time: str) -> float:
    parts = re.split("[:,.]", time)
    fraction = parts.pop() if len(parts) == 4 or re.search("[,.]", time) else "0"
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(parts)))
    return float(f"{whole}.{fraction}")


def _places(text: str, cue: _Cue) -> list[_SpeechLines]:
    """Group a cue's lines into speeches. Another speaker or a sound begins a new one."""
    places: list[_SpeechLines] = []
    previous = ""
    for row in cue.rows:
        line = text[slice(*row)]
        if not places or subtitle_text.stands_apart(previous, line):
            places.append(_SpeechLines(cue, []))
        places[-1].rows.append(row)
        previous = line
    return places


def _runs(places: Sequence[_SpeechLines], speeches: Sequence[Speech]) -> Iterator[slice]:
    """The speeches in runs. No sentence crosses from one run to the next."""
    is_punctuated = 4 * sum(speech.is_finished for speech in speeches) >= len(speeches)
    first = sentence_start = 0
    for index in range(1, len(places)):
        before, after = places[index - 1].cue, places[index].cue
        if is_punctuated and speeches[index - 1].has_sentence_end:
            sentence_start = index - 1
        if not (
            before is not after
            and -0.5 <= after.start - before.end <= _LONGEST_PAUSE
            and index - sentence_start < _MOST_CUES
            and speeches[index].goes_on_from(speeches[index - 1], is_punctuated)
        ):
            yield slice(first, index)
            first = sentence_start = index
    if places:
        yield slice(first, len(places))


def _add_units(
    edits: Edits,
    places: Sequence[_SpeechLines],
    speeches: Sequence[Speech],
    kind: str,
    language: str,
) -> None:
    text = edits.text
    start, end = places[0].rows[0][0], places[-1].rows[-1][1]
    sentences = subtitle_text.sentences(speeches, language)
    units = [
        Unit(each.text, "text", _location(edits, places[each.first], places[each.last]))
        for each in sentences
    ]

    def write(*translations: Content) -> str:
        written, done = [], start
        new_texts = subtitle_text.spread(speeches, sentences, [*map(words, translations)])
        for place, new in zip(places, new_texts, strict=True):
            if new is None:
                continue
            if kind == "WebVTT":
                new = _BARE_AMPERSAND.sub("&amp;", new).replace("-->", "--&gt;")
            lines = subtitle_text.wrap(new, [1] * len(place.rows))
            for line, (row_start, row_end) in zip(lines, place.rows, strict=False):
                written += [text[done:row_start], line]
                done = row_end
            done = place.rows[-1][1]
        return "".join(written) + text[done:end]

    edits.fill(start, end, units, write)


def _location(edits: Edits, first: _SpeechLines, last: _SpeechLines) -> str:
    names = [first.cue.name, last.cue.name]
    if not all(name.isdecimal() and len(name) < 10 for name in names):
        return f"line {edits.line(first.rows[0][0])}"
    return f"cue {names[0]}" if first is last else f"cues {names[0]} to {names[1]}"

"""SRT and WebVTT. Only the text of cues changes, so numbers, times and notes stay as written."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ct2serve.bundle.errors import quoted
from ct2serve.formats.cues.rows import SRT, WEBVTT, Cue, read_rows
from ct2serve.formats.cues.units import add_cues
from ct2serve.formats.document import Document, FileOptions, Landmark, malformed, split_lines
from ct2serve.formats.edits import Edits
from ct2serve.text.ranges import Range

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})")
_VTT_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VTT_LANGUAGE = re.compile(r"\s*+WEBVTT.*+\n(?:\w+:.*+\n)*?Language: *+([\w-]++)")


@dataclass
class _Block:
    """A cue as the file has it."""

    name: str  # its number or identifier, if it has one
    start: float  # in seconds
    end: float
    lines: list[Range] = field(default_factory=list)  # where its text is


def parse_srt(text: str, options: FileOptions) -> Document:
    return _parse(text, "SRT", options)


def parse_vtt(text: str, options: FileOptions) -> Document:
    if text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise malformed("WebVTT", 1, "does not begin with WEBVTT. Is it another format?")
    return _parse(text, "WebVTT", options)


def _parse(text: str, kind: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    syntax = SRT if kind == "SRT" else WEBVTT
    outline: list[Landmark] = []

    def cues() -> Iterator[Cue]:
        for number, block in enumerate(_blocks(text, kind), 1):
            outline.append(Landmark((block.start, block.end), f"cue {number}"))
            yield Cue(block.start, block.end, read_rows(text, block.lines, syntax), block.name)

    if kind == "WebVTT" and (language := _VTT_LANGUAGE.match(text)):
        edits.replace(*language.span(1), options.target)
    add_cues(edits, cues(), syntax, options)
    return replace(edits.document(), outline=outline)


def _blocks(text: str, kind: str) -> Iterator[_Block]:
    cue: _Block | None = None
    lines = itertools.chain(split_lines(text), [("", "")])
    in_note, after_blank, name, offset = False, True, "", 0
    for index, ((line, end), (following, _)) in enumerate(itertools.pairwise(lines)):
        if not line.strip():
            in_note = False
        elif times := _TIMING.match(line):
            if cue:
                yield cue
            cue = _Block(name, _seconds(times[1]), _seconds(times[2]))
            in_note, name = False, ""
        elif _TIMING.match(following) and (
            line.strip().isdigit() or (after_blank and kind == "WebVTT")
        ):
            name = line.strip()
        elif in_note or (kind == "WebVTT" and after_blank and _VTT_BLOCK.match(line)):
            in_note = True
        elif not cue or ("-->" in line and line.lstrip()[0].isdigit()):
            at, wrong = (1, following) if line.strip().isdigit() and following else (0, line)
            example = "00:00:01,000 --> 00:00:02,500".replace(",", "," if kind == "SRT" else ".")
            raise malformed(kind, index + at + 1, f"is {quoted(wrong)}. Expected times: {example}.")
        else:
            indent = len(line) - len(line.lstrip())
            cue.lines.append((offset + indent, offset + len(line.rstrip())))
        after_blank = not line.strip()
        offset += len(line) + len(end)
    if cue:
        yield cue


def _seconds(time: str) -> float:
    parts = re.split("[:,.]", time)
    fraction = parts.pop() if len(parts) == 4 or re.search("[,.]", time) else "0"
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(parts)))
    return float(f"{whole}.{fraction}")

"""SubStation Alpha, as .ass and .ssa. Only the Text field of its Dialogue events changes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ct2serve.bundle.errors import quoted
from ct2serve.formats.cues.karaoke import karaoke, may_be_karaoke
from ct2serve.formats.cues.repeats import Beginnings
from ct2serve.formats.cues.rows import SUBSTATION, Cue, read_rows
from ct2serve.formats.cues.units import add_cues
from ct2serve.formats.document import Document, FileOptions, Landmark, TextCount, malformed
from ct2serve.formats.edits import Edits
from ct2serve.text import stopping
from ct2serve.text.characters import LINE
from ct2serve.text.notices import Notice

_KIND = "SubStation"
# Players assume these if there is no Format line. The older .ssa has `Marked` in place of `Layer`.
_USUAL_FIELDS = "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text"
_SECTION = re.compile(r"[\s\ufeff]*+\[([A-Za-z\d +]++)\]\s*+$")
_ENTRY = re.compile(r"\s*+(format|dialogue)\s*+:", re.IGNORECASE)
_OTHER_ENTRY = re.compile(r"\s*+(?:[;!\[\x1a]|\w++:|$)")
_NO_EVENT = "The line is no event, so it was not translated. Was it broken off the line before?"
_TIME = re.compile(r"(-?)(\d{1,9}):(\d{1,9}):(\d{1,9}(?:[.:]\d{1,9})?)")


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    taken: list[Cue] = []
    styles: dict[str, list[Cue]] = {}
    events = list(_counted(_events(edits), options))
    for cue in sorted(events, key=lambda cue: cue.start):
        style, words = cue.track[0], " ".join(row.shown for row in cue.rows)
        if words and options.selection.takes(words, (style,)):
            taken.append(cue)
            styles.setdefault(style, []).append(cue)
    groups = [group for events in styles.values() for group in karaoke(events)]
    for group in sorted(groups, key=_first_offset):
        edits.warn(f"line {edits.line(_first_offset(group))}", _karaoke_notice(group))
    kept = {cue for group in groups for cue in group}
    add_cues(edits, [cue for cue in taken if cue not in kept], SUBSTATION, options)
    outline = [Landmark((e.start, e.end, e.track), f"event {at}") for at, e in enumerate(events, 1)]
    return replace(edits.document(), outline=outline)


def _counted(cues: Iterator[Cue], options: FileOptions) -> Iterator[Cue]:
    """Events need not be in the order of their times, so their repeats are known only later."""
    certain, beginnings = TextCount(options), Beginnings()
    for cue in cues:
        is_taken = cue.rows and options.selection.surely_takes(cue.track[:1])
        if options.text_limit is not None and is_taken and not may_be_karaoke(cue):
            certain.add(sum(map(beginnings.new_letters, cue.rows)))
        yield cue


def _first_offset(cues: list[Cue]) -> int:
    return min(cue.rows[0].start for cue in cues)


def _karaoke_notice(cues: list[Cue]) -> Notice:
    events = "1 event" if len(cues) == 1 else f"{len(cues):,} events"
    message = (
        f"The text of {events} in the style {quoted(cues[0].track[0])} is timed or placed by the "
        "syllable or letter, as karaoke is, so it was not translated."
    )
    return Notice("untranslated", message)


def _events(edits: Edits) -> Iterator[Cue]:
    section, names = "", _field_names(_USUAL_FIELDS, 1)
    for line in stopping.stoppable(LINE.finditer(edits.text)):
        number = edits.line(line.start())
        if heading := _SECTION.match(line[0]):
            section = heading[1].strip().lower()
        elif not section and line[0].strip() and not line[0].lstrip().startswith(";"):
            problem = f"is {quoted(line[0])}. Expected [Script Info]. Is it another format?"
            raise malformed(_KIND, number, problem)
        elif not (entry := _ENTRY.match(line[0])):
            if section == "events" and not _OTHER_ENTRY.match(line[0]):
                edits.warn(f"line {number}", Notice("untranslated", _NO_EVENT))
        elif entry[1].lower() == "dialogue":
            yield _event(edits.text, line.start() + entry.end(), line.end(), names, number)
        elif section == "events":
            names = _field_names(line[0][entry.end() :], number)


def _field_names(listed: str, line: int) -> list[str]:
    names = [name.strip().lower() for name in listed.rstrip(", \t").split(",")]
    if names[-1] != "text" or not {"start", "end"}.issubset(names):
        problem = f"lists the fields {quoted(listed.strip())}. Expected Start, End, and Text last."
        raise malformed(_KIND, line, problem)
    return ["name" if name == "actor" else name for name in names]


def _event(text: str, start: int, end: int, names: list[str], line: int) -> Cue:
    values = text[start:end].split(",", len(names) - 1)  # the text may have commas of its own
    if len(values) < len(names):
        problem = f"has {len(values)} of the {len(names)} fields that its Format line names."
        raise malformed(_KIND, line, problem)
    fields = {name: value.strip() for name, value in zip(names, values, strict=True)}
    style = fields.get("style", "").lstrip("*") or "Default"
    return Cue(
        _seconds(fields["start"], line),
        _seconds(fields["end"], line),
        read_rows(text, [(end - len(values[-1]), end)], SUBSTATION),
        track=(style, fields.get("layer", ""), fields.get("name", "")),
    )


def _seconds(time: str, line: int) -> float:
    if not (found := _TIME.fullmatch(time)):
        raise malformed(_KIND, line, f"has the time {quoted(time)}. Expected one like 0:00:01.50.")
    seconds = 3600 * int(found[2]) + 60 * int(found[3]) + float(found[4].replace(":", "."))
    return -seconds if found[1] else seconds

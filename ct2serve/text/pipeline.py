"""A unit in, its result out."""

import dataclasses
import re
from collections.abc import Iterable, Iterator

from ct2serve.text.characters import LINE_END
from ct2serve.text.draft import Draft
from ct2serve.text.memory import recall
from ct2serve.text.passage import Passage
from ct2serve.text.prose.shapes import is_prose
from ct2serve.text.protect import spans
from ct2serve.text.ranges import edited
from ct2serve.text.readers import pages
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.readers.plain import translate_plain
from ct2serve.text.sentence.tries import Tries
from ct2serve.text.split.chunks import LONGEST_WHOLE
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task
from ct2serve.text.unit import Alternative, Result, Segment, Unit

_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏА-я"
_WORD = f"[{_LETTERS}0-9,;'\"()’“”-]{{1,40}}+"
# One sentence with no layout, as most texts are. It needs no reader.
_PLAIN = re.compile(
    rf"[\"“]?[{_LETTERS}]{{1,40}}+(?:['’][a-z]{{1,2}}+)?,?(?: {_WORD})*+(?:[.!?][\"”]?)?"
)
_CODES_LOST = "The translation had no place for all of the formatting, so the text was kept."


def translate_unit(unit: Unit, task: Task) -> Steps[Result]:
    """The caller answers the asks that this yields."""
    text = unit.content
    if unit.counted:
        task = dataclasses.replace(task, counted=unit.counted)
    if (task.memory or task.follows_memory) and (result := from_memory(unit, task)):
        return result
    if not isinstance(text, str):
        return (yield from _with_codes(FlatContent(text), unit, task))
    if unit.format != "text":
        draft = yield from _markup(Passage.of(text), unit, task)
    elif _is_one_sentence(text) and not (task.glossary or task.memory):
        draft = yield from Tries(text).sentence(text, task)
        return _result(draft, (draft.segment(0, len(text), text, task.is_scored),), task)
    else:
        draft = yield from translate_plain(FlatContent(text).passage(), task)
    return _result(draft, tuple(_in_order(draft.segments, text)), task)


def from_memory(unit: Unit, task: Task) -> Result | None:
    """The result for a plain unit, if the memory has all of it as one entry."""
    if unit.format != "text":
        return None
    flat = FlatContent(unit.content)
    passage = dataclasses.replace(flat.passage(), is_plain=True)
    if not (
        match := recall.whole(passage, dataclasses.replace(task, code_spellings=flat.spellings))
    ):
        return None
    content = flat.content(edited(passage.cells, [match]))
    segment = Segment(*passage.locate(*match[:2]), match[2], origin="memory")
    return None if content is None else Result(content, (flat.shown(segment),))


def _is_one_sentence(text: str) -> bool:
    if len(text) > LONGEST_WHOLE or not _PLAIN.fullmatch(text) or not is_prose(text):
        return False
    return ("-" not in text and "()" not in text) or not spans.may_hold_spans(text)


def _markup(passage: Passage, unit: Unit, task: Task) -> Steps[Draft]:
    """Each parser is imported when it is first needed."""
    if unit.wanted is not None:
        ranges = pages.ranges_of(passage.reading, unit.format, unit.wanted)
        task = dataclasses.replace(task, wanted=ranges)
    if unit.format in ("markdown", "mdx"):
        from ct2serve.text.readers.markdown import translate_markdown

        return translate_markdown(passage, task, unit.format == "mdx", unit.skipped)
    from ct2serve.text.readers import html, markup, tokens

    if unit.format == "xml":
        return markup.translate_markup(
            passage, tokens.xml_tokens(passage.reading), markup.XML, task
        )
    tokenize = tokens.xhtml_tokens if unit.format == "xhtml" else tokens.html_tokens
    return html.translate_html(passage, task, tokenize)


def _with_codes(flat: FlatContent, unit: Unit, task: Task) -> Steps[Result]:
    passage = flat.passage()
    if task.memory:
        task = dataclasses.replace(task, code_spellings=flat.spellings)
    if count := task.counted:
        cells = tuple(flat.flattened((each,)) for each in count.placeholders)
        task = dataclasses.replace(task, counted=count._replace(placeholders=cells))
    draft = yield from translate_plain(passage, task)
    content, segments = flat.content(draft.text), draft.segments
    if content is None:
        content, segments = unit.content, (passage.kept(0, len(flat.text), _CODES_LOST),)
    return Result(content, tuple(map(flat.shown, _in_order(segments, flat.text))))


def _result(draft: Draft, segments: tuple[Segment, ...], task: Task) -> Result:
    best = draft.versions[0]
    if not task.alternatives:
        return Result(best.text, segments)
    scores: dict[str, float] = {}
    for version in sorted(draft.versions[1:], key=lambda version: -(version.score or 0)):
        if version.text != best.text and version.score is not None:
            scores.setdefault(version.text, version.score)
    alternatives = tuple(Alternative(*entry) for entry in scores.items())
    return Result(best.text, segments, alternatives, best.score)


def _in_order(segments: Iterable[Segment], text: str) -> Iterator[Segment]:
    """In a text of several lines, each warning also gets the line on which its segment starts."""
    line, done, has_lines = 1, 0, LINE_END.search(text)
    for segment in sorted(segments, key=lambda segment: segment.start):
        if segment.warnings and has_lines:
            line, done = line + len(LINE_END.findall(text, done, segment.start)), segment.start
            warnings = tuple(dataclasses.replace(each, line=line) for each in segment.warnings)
            segment = dataclasses.replace(segment, warnings=warnings)
        yield segment

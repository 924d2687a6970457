"""Which ranges of a passage a memory translates.

The longest match wins: a whole unit, then a paragraph, a line, a cell and a sentence.
"""

import bisect
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ct2serve.bundle.language_tags import plural_categories
from ct2serve.text import structure
from ct2serve.text.characters import BREAK, LINE_END, WORD
from ct2serve.text.memory import fitting, halfway
from ct2serve.text.memory.literals import key_of
from ct2serve.text.memory.wording import Kind, Wording, ends_line, is_boundary, of_entry, of_passage
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import Edit, Range
from ct2serve.text.sentence.apostrophes import without_new_quotes
from ct2serve.text.stopping import check
from ct2serve.text.task import Task
from ct2serve.text.unit import Content

_LONGEST = 100_000  # characters of a text that is looked up
_MOST_MARKS = 500  # of such a text; placing them takes quadratic time
_MOST_TRIED = 100  # different entries that have a text's key
_MOST_WIDENED = 8  # signs and tags on each side of a range that are tried one by one


class _Gap(NamedTuple):
    """What stands between two segments."""

    strength: int  # 0 between sentences, 1 cells, 2 lines, 3 paragraphs, and 4 blocks of a page
    start: int
    end: int


_BETWEEN_BLOCKS = 4


def whole(passage: Passage, task: Task) -> Edit | None:
    """A plain unit's translation, as its author wrote it. No reader has seen the passage yet."""
    text = passage.reading
    if task.follows_memory:
        return halfway.whole(passage)
    is_edge = [cell.isspace() for cell in passage.cells] if text != text.strip() else [False]
    if not text or all(is_edge) or not _may_be_used(task):
        return None
    start, end = is_edge.index(False), len(text) - is_edge[::-1].index(False)
    return _look_up(passage, [(start, end)], task, is_whole=True)


def matches(passage: Passage, segments: Sequence[Range], task: Task) -> list[Edit]:
    """The ranges that the memory translates, in order, each with what to write in its place."""
    if not segments or not _may_be_used(task):
        return []
    edges = [0, *itertools.chain.from_iterable(segments), len(passage.reading)]
    gaps = [_gap(passage, *each) for each in zip(edges[::2], edges[1::2], strict=True)]
    found: list[Edit] = []

    def search(first: int, last: int) -> None:
        """In the segments between these two gaps."""
        check()
        strongest = max((gap.strength for gap in gaps[first + 1 : last]), default=-1)
        if strongest < _BETWEEN_BLOCKS:
            low = max(gaps[first].start, found[-1][1] if found else 0)
            ranges = _widened(passage, gaps[first].end, gaps[last].start, low, gaps[last].end)
            if match := _look_up(passage, ranges, task, is_whole=False):
                found.append(match)
                return
        cuts = [at for at in range(first + 1, last) if gaps[at].strength == strongest]
        for part in itertools.pairwise([first, *cuts, last]) if cuts else ():
            search(*part)

    search(0, len(segments))
    return found


def in_passage(passage: Passage, other: Passage, ranges: Iterable[Range]) -> list[Range]:
    """Ranges of `other`, which is the same text with more of it read as spans."""
    starts = passage.starts
    return [
        (bisect.bisect_left(starts, other.starts[a]), bisect.bisect_left(starts, other.starts[b]))
        for a, b in ranges
    ]


def _languages(task: Task) -> tuple[str, str]:
    return task.memory_languages or (task.codec.source, task.final_target or task.codec.target)


def _may_be_used(task: Task) -> bool:
    """Not for a plural form whose source serves other forms too, as "%d files" does in Polish.
    An entry does not say which of them it is."""
    if not task.counted or not task.counted.examples:
        return True
    if task.counted.is_borrowed:
        return False
    own, needed = map(plural_categories, _languages(task))
    example = task.counted.examples[0]
    categories = (own or plural_categories("en")).values()
    numbers = next((each for each in categories if example in each), ())
    served = set(numbers) - {0}  # French has the singular for 0, and that is no other form
    return sum(not served.isdisjoint(each) for each in needed.values()) <= 1


def _gap(passage: Passage, start: int, end: int) -> _Gap:
    text = passage.reading[start:end]
    breaks = [start + found.start() for found in LINE_END.finditer(text)]
    if any(is_boundary(passage, at) for at in breaks):
        return _Gap(_BETWEEN_BLOCKS, start, end)
    if line_ends := sum(ends_line(passage, at) for at in breaks):
        return _Gap(2 if line_ends == 1 else 3, start, end)
    return _Gap(int(any(sign in text for sign in (BREAK, "\t", "|", "   "))), start, end)


def _widened(passage: Passage, start: int, end: int, low: int, high: int) -> list[Range]:
    """The range, and then with more and more of the signs and tags beside it on its line.

    A segment leaves out those of `1. <b>Save</b> 🎉`, and an address after its full stop. An entry
    may have them.
    """

    def signs(offsets: range) -> list[int]:
        on_line = itertools.takewhile(lambda at: not ends_line(passage, at), offsets)
        found = [at for at in on_line if passage.reading[at] != " "]
        return found[:_MOST_WIDENED] + found[_MOST_WIDENED:][-1:]

    starts = [start, *signs(range(start - 1, low - 1, -1))]
    ends = [end, *(at + 1 for at in signs(range(end, high)))]
    return list(itertools.product(starts, ends))


def _look_up(passage: Passage, ranges: list[Range], task: Task, is_whole: bool) -> Edit | None:
    """The best entry that fits any of the ranges, of which the first is the narrowest."""
    assert task.memory
    if ranges[0][1] - ranges[0][0] > _LONGEST:
        return None
    is_message = structure.is_message(passage.reading[slice(*ranges[0])])
    texts = {
        each: text
        for each in ranges
        if (text := of_passage(passage, *each, task.code_spellings or {}, is_message))
        and len(text.marks) <= _MOST_MARKS
    }
    keys = {key for text in texts.values() for key in _keys(text)}
    entries = task.memory.find(keys, *_languages(task), passage.source if is_whole else None)
    for entry in itertools.islice(entries, _MOST_TRIED):
        for (start, end), text in texts.items():
            check()
            if translation := _translation(text, entry, passage, is_whole, is_message):
                return start, end, _written(translation, passage, start, end, task, is_whole)
    return None


def _keys(text: Wording) -> set[int]:
    """An entry may have the text's marks as codes, or among its words, or only its inline code."""
    if not text.marks:
        return {key_of(text.parts[0])}
    return {
        key_of(text.text(lambda mark: "")),
        key_of(text.text(lambda mark: mark.spelling)),
        key_of(text.text(lambda mark: mark.name if mark.kind is Kind.ALONE else "")),
    }


def _translation(
    text: Wording,
    entry: tuple[Content, Content],
    passage: Passage,
    is_whole: bool,
    is_message: bool,
) -> Wording | None:
    markup = [mark for mark in text.marks if not mark.is_typed]
    for like in ([], markup) if markup else ([],):
        if fitting.says_the_same(text, source := of_entry(entry[0], like, is_message)):
            target = of_entry(entry[1], like, is_message)
            is_plain = passage.is_plain
            if not (found := fitting.translated(text, source, target, passage.escape, is_plain)):
                return None
            own, its = (
                LINE_END.sub("\n", WORD.join(each.trimmed().parts)) for each in (text, source)
            )
            return fitting.laid_out(found, text, keeps_layout=is_whole and own == its)
    return None


def _written(
    translation: Wording, passage: Passage, start: int, end: int, task: Task, is_whole: bool
) -> str:
    """The words are escaped as one text, since an escape may depend on what stands beside it."""
    parts = passage.escape(WORD.join(translation.parts)).split(WORD)
    written = Wording(parts, translation.marks).text(lambda mark: mark.cell)
    if "'" in written and not is_whole and structure.is_message(passage.source):
        following = passage.written(end, end + 1)
        written = without_new_quotes(passage.written(start, end), written, following)
    return halfway.bracketed(written, translation) if task.final_target else written

r"""A long plain text in windows, each of which can be translated without the others.

text      One. Two.\nThree.
windows   "One." + " "      "Two.\n" + ""      "Three." + ""
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ct2serve.text.characters import LINE_END
from ct2serve.text.readers.plain import Unbroken
from ct2serve.text.split.boundaries import sentence_ends
from ct2serve.text.task import Task

_PARAGRAPH_END = re.compile(r"(?>\r\n|[\r\n])[ \t]*+(?>\r\n|[\r\n])")
_SEARCHED = 4000  # characters, past the wanted end of a window, in which a cut is looked for
_CONTEXT = 100  # characters that the sentence splitter sees on each side of a cut
_PAIRS = (("{", "}"), ("[", "]"), ("(", ")"))
_TOGGLES = "`*_"


class Window(NamedTuple):
    text: str
    space: str | None  # if a sentence of the same line follows, what stood between the two
    line: int = 0  # how many lines came before it
    start: int = 0  # its offset in the text


def windows(text: str, sizes: Iterable[int], task: Task) -> Iterator[Window]:
    """Each window is a little longer than the next of `sizes`, if a place to cut it is found.

    Nothing is cut that the reader must see whole. Nor is a line cut where a bracket or emphasis
    is open, since a placeholder or a link may run on there.
    """
    whole = Unbroken(text)
    start = line = 0
    for size in sizes:
        if not (cut := _next_cut(text, start, start + size, whole, task)):
            break
        end, space = cut
        yield Window(text[start:end], space, line, start)
        line += len(LINE_END.findall(text, start, end))
        start = end + len(space or "")
    yield Window(text[start:], None, line, start)


def _next_cut(
    text: str, start: int, wanted: int, whole: Unbroken, task: Task
) -> tuple[int, str | None] | None:
    for near in range(wanted, len(text), _SEARCHED):
        for end, space in sorted(_places(text, near, task), key=lambda place: place[0]):
            if end == len(text) or whole.hold(end):
                continue
            # A bracket that was opened further back than this is taken for a stray one.
            if space is None or not _is_open(text[max(start, end - _SEARCHED) : end]):
                return end, space
    return None


def _places(text: str, near: int, task: Task) -> Iterator[tuple[int, str | None]]:
    """Where the pipeline itself would end a segment, in the stretch that begins at `near`."""
    stop = near + _SEARCHED
    ends = _PARAGRAPH_END if task.join_lines else LINE_END
    if task.memory and _PARAGRAPH_END.search(text, near, stop):  # one entry may have a paragraph
        ends = _PARAGRAPH_END
    elif task.memory and stop >= len(text):
        return
    breaks = [found.end() for found in ends.finditer(text, near, stop + 1) if found.end() <= stop]
    yield from ((end, None) for end in breaks)
    if breaks and (task.memory or breaks[0] - near < _CONTEXT * 2):
        return
    if task.split_sentences and not task.codec.pretokenized:
        first = max(near - _CONTEXT, 0)
        stretch = LINE_END.sub(lambda end: " " * len(end[0]), text[first : stop + _CONTEXT])
        for end in (first + offset for offset in sentence_ends(stretch, task.codec.source)):
            space = " " if text[end] == " " else ""
            if near <= end < stop and text[end + len(space)].isalpha():
                yield end, space


def _is_open(before: str) -> bool:
    line = LINE_END.split(before)[-1]
    unclosed = any(before.count(left) > before.count(right) for left, right in _PAIRS)
    return unclosed or line.count("**") % 2 == 1 or any(line.count(each) % 2 for each in _TOGGLES)

"""Plain text. A unit is a line, or a run of lines that the pipeline must see together."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from ct2serve.formats.decoding import LONGEST_LINE
from ct2serve.formats.document import Document, FileOptions, split_lines
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.readers.plain import Unbroken
from ct2serve.text.unit import Content, Unit, words


def read(blocks: Iterable[tuple[str, int]], options: FileOptions) -> Iterator[Document]:
    """A document for each block of text, so that memory does not grow with the file."""
    held, size, line = "", 0, 1
    for block, read in itertools.chain(blocks, [("", 0)]):
        text, size = held + block, size + read
        runs = list(_runs(text, options, may_go_on=bool(block) and len(text) < LONGEST_LINE))
        units, done = [], 0
        for run, end in stopping.stoppable(runs):
            units.append(Unit(run, "text", f"line {line}", first_line=line))
            line, done = line + len(LINE_END.findall(run + end)), done + len(run + end)
        held = text[done:]
        if runs:
            own = size * done // len(text)  # the bytes of what is held back count later
            yield Document(units, functools.partial(_write, runs), done, size=own)
            size -= own


def _runs(text: str, options: FileOptions, may_go_on: bool) -> Iterator[tuple[str, str]]:
    """Each run with its last line end. One that the next block may continue is left out."""
    unbroken = Unbroken("" if options.raw else text, may_go_on)
    joins_lines = options.join_lines and not options.raw
    start = offset = 0
    unread = ("more words" if may_go_on else "", "")  # stands for the next block's first line
    lines = itertools.chain(split_lines(text), [unread])
    for (line, end), (following, _) in itertools.pairwise(lines):
        offset += len(line) + len(end)
        if not (unbroken.hold(offset) or (joins_lines and line.strip() and following.strip())):
            yield text[start : offset - len(end)], end
            start = offset


def _write(runs: list[tuple[str, str]], translations: Sequence[Content], output: BinaryIO) -> None:
    # In raw mode a model can write a line end, which would shift every line after it.
    lines = (
        (new if LINE_END.search(run) else new.replace("\r", " ").replace("\n", " ")) + end
        for new, (run, end) in zip(map(words, translations), runs, strict=True)
    )
    output.write("".join(lines).encode())

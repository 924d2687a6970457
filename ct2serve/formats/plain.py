"""Plain text. A unit is a line, or a run of lines that the pipeline must see together."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from ct2serve.formats.decoding import LONGEST_LINE
from ct2serve.formats.document import Document, FileOptions, split_lines
from ct2serve.text.readers.plain import Unbroken
from ct2serve.text.unit import Content, Unit, words

_Lines = list[tuple[str, str]]  # each with its line end


def read(blocks: Iterable[tuple[str, int]], options: FileOptions) -> Iterator[Document]:
    """A document for each block of text, so that memory does not grow with the file."""
    held, size, line = "", 0, 1
    for text, read in itertools.chain(blocks, [("", 0)]):
        may_go_on = bool(text) and len(held + text) < LONGEST_LINE
        runs, held = _runs(held + text, options, may_go_on)
        size += read
        if runs:
            yield _document(runs, line, size)
            size, line = 0, line + sum(bool(end) for run in runs for _, end in run)


def _runs(text: str, options: FileOptions, may_go_on: bool) -> tuple[list[_Lines], str]:
    """The runs that are complete, and the text of one that the next block may continue."""
    unbroken = Unbroken("" if options.raw else text, may_go_on)
    joins_lines = options.join_lines and not options.raw
    runs: list[_Lines] = []
    run: _Lines = []
    offset, unread = 0, ("more words" if may_go_on else "", "")
    for (line, end), (following, _) in itertools.pairwise([*split_lines(text), unread]):
        run.append((line, end))
        offset += len(line) + len(end)
        if not (unbroken.hold(offset) or (joins_lines and line.strip() and following.strip())):
            runs.append(run)
            run = []
    return runs, "".join(map("".join, run))


def _document(runs: list[_Lines], line: int, size: int) -> Document:
    units, characters = [], 0
    for run in runs:
        text = "".join(map("".join, run))
        units.append(Unit(text.removesuffix(run[-1][1]), "text", f"line {line}", first_line=line))
        line, characters = line + len(run), characters + len(text)

    def write(translations: Sequence[Content], output: BinaryIO) -> None:
        # In raw mode a model can write a line end, which would shift every line after it.
        lines = (
            (text if len(run) > 1 else text.replace("\r", " ").replace("\n", " ")) + run[-1][1]
            for text, run in zip(map(words, translations), runs, strict=True)
        )
        output.write("".join(lines).encode())

    return Document(units, write, characters, size=size)

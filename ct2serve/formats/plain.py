"""Plain text. A unit is a line, or a run of lines that the pipeline must see together."""

from collections.abc import Iterable, Iterator, Sequence

from ct2serve.formats.decoding import LONGEST_LINE
from ct2serve.formats.document import FileOptions, Part, TextDocument, Unit, split_lines
from ct2serve.text.readers.plain import closes_fence, opening_fence

_Run = list[tuple[str, str]]  # lines, each with its line end


def parse(text: str, options: FileOptions) -> TextDocument:
    return _document(list(_runs(split_lines(text), options)), first_line=1)


def read_parts(blocks: Iterable[tuple[str, int]], options: FileOptions) -> Iterator[Part]:
    """A part for each block of text, so that memory does not grow with the file."""
    held, size, line = "", 0, 1
    for text, read in blocks:
        text, size = held + text, size + read
        runs = list(_runs(split_lines(text), options))
        # The last run may go on in the next block.
        wait = len(text) < LONGEST_LINE and _is_open(runs[-1], options)
        held = "".join(map("".join, runs.pop())) if wait else ""
        if runs:
            yield Part(_document(runs, line).encoded(), size, len(text) - len(held))
            size, line = 0, line + sum(bool(end) for run in runs for _, end in run)
    if held:
        yield Part(_document([split_lines(held)], line).encoded(), size, len(held))


def _runs(lines: _Run, options: FileOptions) -> Iterator[_Run]:
    run: _Run = []
    for line in lines:
        if run and not (_in_fence(run, options) or _goes_on(run, line[0], options)):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _is_open(run: _Run, options: FileOptions) -> bool:
    return _in_fence(run, options) or _goes_on(run, "more words", options)


def _in_fence(run: _Run, options: FileOptions) -> bool:
    """Whether the run opens a fenced block of code, and has not closed it yet."""
    if options.raw or not (fence := opening_fence(run[0][0])):
        return False
    return len(run) == 1 or not closes_fence(run[-1][0], fence)


def _goes_on(run: _Run, line: str, options: FileOptions) -> bool:
    """Whether the line belongs to the same paragraph of wrapped text."""
    if not options.join_lines or options.raw or opening_fence(run[0][0]) or opening_fence(line):
        return False
    return bool(run[-1][0].strip() and line.strip())


def _document(runs: list[_Run], first_line: int) -> TextDocument:
    units = []
    for run in runs:
        text = "".join(map("".join, run)).removesuffix(run[-1][1])
        units.append(Unit(text, "text", f"line {first_line}", first_line))
        first_line += len(run)

    def render(translations: Sequence[str]) -> str:
        # In raw mode a model can write a line end, which would shift every line after it.
        return "".join(
            (text if len(run) > 1 else text.replace("\r", " ").replace("\n", " ")) + run[-1][1]
            for text, run in zip(translations, runs, strict=True)
        )

    return TextDocument(units, render)

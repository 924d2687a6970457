"""The check of a file after it is written: its own reader reads it again.

A message that would not come back as it was meant keeps its source text. A page is one unit, and
keeping all of it would be worse than a wrong tag, so it gets a warning with the line.
"""

import contextlib
import dataclasses
import io
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from ct2serve.bundle.errors import RequestError
from ct2serve.formats import read_file
from ct2serve.formats.document import (
    NO_RECORDS,
    WHOLE_FILE,
    Document,
    FileOptions,
    Findings,
    Landmark,
    ReaderWarning,
    Written,
    locate,
)
from ct2serve.text import stopping
from ct2serve.text.notices import Notice
from ct2serve.text.structure import Difference, difference
from ct2serve.text.unit import Content, KeyPath, Unit, spelled

_CODE = "structure_changed"


def checked(document: Document, suffix: str, options: FileOptions) -> Document:
    """The same document, whose writing is checked."""
    again = dataclasses.replace(
        options,
        encoding="utf-8",
        records=NO_RECORDS,
        max_characters=sys.maxsize,
        max_unpacked_bytes=sys.maxsize,
        text_limit=None,
        is_only_read=True,
    )

    def write(contents: Sequence[Content], output: BinaryIO, findings: Findings) -> Written:
        with _readable(output) as draft:
            warnings = document.write_all(contents, draft, findings)
            draft.seek(0)
            try:
                (read_back,) = read_file(draft, "The translation", suffix, again)
            except RequestError as error:
                notice = Notice(_CODE, f"The translated file is not valid. {error}")
                return [*warnings, ReaderWarning(notice, WHOLE_FILE, 0)]
            faults = dict(_faults(document, contents, read_back, options.target))
            moved = [*itertools.islice(_moved(document.outline, read_back.outline), 1)]
            del read_back
            units = document.units
            if kept := {at for at in faults if units[at].format == "text"}:
                mended = [units[at].content if at in kept else c for at, c in enumerate(contents)]
                draft.truncate(draft.seek(0))
                warnings = document.write_all(mended, draft, findings)
            return warnings + moved + [_warning(units[at], faults[at], at in kept) for at in faults]

    return dataclasses.replace(document, write_with_findings=write)


@contextlib.contextmanager
def _readable(output: BinaryIO) -> Iterator[BinaryIO]:
    """The output itself if it is an empty file, and otherwise memory that is copied to it."""
    if output.readable() and output.seekable() and not output.tell():
        yield output
        output.seek(0, io.SEEK_END)
    else:
        yield (draft := io.BytesIO())
        output.write(draft.getbuffer())


def _faults(
    document: Document, contents: Sequence[Content], read_back: Document, target: str
) -> Iterator[tuple[int, Difference]]:
    """A unit that was written in its own place is judged as it reads now. Any other, such as an
    entry of a catalogue, which is now finished and so no unit, is judged as it was written."""
    by_key: dict[KeyPath, list[Unit]] = defaultdict(list)  # the first of equal keys is last
    for unit in stopping.stoppable(reversed(read_back.units)):
        by_key[unit.key].append(unit)
    for at, (unit, content) in enumerate(zip(document.units, contents, strict=True)):
        stopping.check()
        now = None
        if is_in_place := bool(unit.key) and at in document.replaced:
            # Rails keeps all messages under their language, which has changed.
            twins = by_key.get(unit.key) or by_key.get((target, *unit.key[1:]))
            now = twins.pop().content if twins else None
        if content == unit.content or not (unit.key or unit.format != "text"):
            continue
        if is_in_place and _letters(now or "") != _letters(content):
            yield at, Difference("does not read back as it was written")
        elif found := difference(unit, content if now is None else now):
            yield at, found


def _moved(old: Sequence[Landmark], new: Sequence[Landmark]) -> Iterator[ReaderWarning]:
    notice = Notice(_CODE, "From here on, the translation's parts differ from the source's.")
    for one, other in itertools.zip_longest(old, new):
        if one != other:
            yield ReaderWarning(notice, (one or other).location, 0)


def _letters(content: Content) -> str:
    """A writer may change signs and spaces, as when it doubles a `%`, but never a letter."""
    return "".join(filter(str.isalpha, spelled(content)))


def _warning(unit: Unit, fault: Difference, is_kept: bool) -> ReaderWarning:
    ending = ", so the source was kept." if is_kept else ". Check it there."
    notice = Notice(_CODE, f"The translation {fault.what}{ending}", fault.line)
    return ReaderWarning(notice, locate(unit, notice), 0)

"""TMX 1.1 to 1.4b, read as a stream.

An entry is a `<tu>` with text in two or more languages. Of several translations of one source, the
one that was changed last wins: an entry's date is the latest `changedate`, or else `creationdate`,
of the `<tu>` and its `<tuv>`s. An entry with no readable date loses to one that has a date, and
between equals the later in the file wins. OmegaT's alternative translations, each of which is
meant for one place in one file, lose to all others.

`<bpt>` with its `<ept>`, and `<hi>`, are pairs. `<ph>`, `<it>` and `<ut>` are codes. The text of a
`<sub>` is a part of its tag's native spelling. Tags are matched between languages by `x`, or else
by their spelling, or else by `i`.
"""

import contextlib
import datetime
import pickle
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element

from ct2serve.bundle.errors import UserError
from ct2serve.formats.document import malformed
from ct2serve.formats.memories import limits, xml_stream
from ct2serve.formats.memories.inline import Flat, Tag, entry_of, has_content
from ct2serve.text.memory import MemoryEntry

USABLE = "a <tu> with text in two languages"

_KIND = "TMX"
_BLOCK = 1 << 20  # bytes
_SHORTEST_ENTRY = len("<tu></tu>")
# The second is in UTF-16 of either byte order, since the outer zero bytes are left off.
_ENTRY_ENDS = (b"</tu>", "</tu>".encode("utf-16-le")[:-1])
_SPOOLED_BYTES = 1 << 24  # more entries than fit in this wait in a temporary file
_YEAR_ONE = datetime.datetime.min.replace(tzinfo=datetime.UTC)
_ALTERNATIVE = -1e12  # seconds, which put an entry before all dates


def read(file: BinaryIO, tally: limits.Tally) -> Iterator[MemoryEntry]:
    if file.seek(0, 2) > (limits.MAX_ENTRIES - tally.entries) * _SHORTEST_ENTRY:
        tally.expect(_count_entries(file))
    file.seek(0)
    return _by_rank(_ranked_entries(file, tally))


def _count_entries(file: BinaryIO) -> int:
    """A search for end tags, which takes a small part of the time that parsing does."""
    file.seek(0)
    count, last = 0, b""
    while block := file.read(_BLOCK):
        count += sum((last[1 - len(end) :] + block).count(end) for end in _ENTRY_ENDS)
        last = block
    return count


def _ranked_entries(file: BinaryIO, tally: limits.Tally) -> Iterator[tuple[float, MemoryEntry]]:
    for unit, line, _ in xml_stream.records(file, _KIND, ("tu",)):
        tally.count(_KIND, line)
        texts: dict[str, Flat] = {}
        dates: dict[str, float] = {}
        for variant in unit.findall("tuv"):
            if not (written := variant.get("xml:lang") or variant.get("lang")):
                problem = "begins an entry in which a tuv names no language. Add xml:lang to it."
                raise malformed(_KIND, line, problem)
            language, date = tally.language(written, _KIND, line), _date(variant)
            if len(segments := variant.findall("seg")) > 1:
                problem = "begins an entry in which a tuv has several seg. Join them into one."
                raise malformed(_KIND, line, problem)
            text = _flat(segments[0]) if segments else ()
            if has_content(text) and date >= dates.get(language, 0):
                texts[language], dates[language] = text, date
        if len(texts) > 1:
            is_alternative = any(prop.get("type") == "file" for prop in unit.findall("prop"))
            rank = max(_date(unit), *dates.values()) + _ALTERNATIVE * is_alternative
            yield rank, entry_of(texts, _KIND, line)


def _date(element: Element) -> float:
    """Seconds since the year 1, or 0 if it has no date."""
    if written := element.get("changedate") or element.get("creationdate"):
        with contextlib.suppress(ValueError):
            date = datetime.datetime.fromisoformat(written.strip())
            date = date if date.tzinfo else date.replace(tzinfo=datetime.UTC)
            return max((date - _YEAR_ONE).total_seconds(), 0)
    return 0


def _flat(parent: Element) -> list[str | Tag]:
    items: list[str | Tag] = [parent.text] if parent.text else []
    for child in parent:
        name, link = child.get("x", ""), child.get("i", "")
        if child.tag not in ("bpt", "ept", "ph", "it", "ut") and (child.text or len(child)):
            # This is <hi>, or an element of a tool's own that holds words as <hi> does.
            items += [Tag("opening", "", "hi", name), *_flat(child), Tag("closing", "", "hi")]
        elif child.tag == "bpt":
            items.append(Tag("opening", "".join(child.itertext()), link, name))
        elif child.tag == "ept":
            items.append(Tag("closing", "".join(child.itertext()), link))
        elif child.tag == "it":  # a half whose other half is in another entry
            is_end = child.get("pos") == "end"
            written = "".join(child.itertext())
            items.append(Tag("closing" if is_end else "opening", written, f"it {is_end}", name))
        else:
            items.append(Tag("alone", "".join(child.itertext()), "", name))
        if child.tail:
            items.append(child.tail)
    return items


def _by_rank(entries: Iterable[tuple[float, MemoryEntry]]) -> Iterator[MemoryEntry]:
    """The entries from the lowest rank to the highest, and in their own order within one rank."""
    ranks, ends = array("d"), array("Q", [0])
    with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES, buffering=1024) as spool:
        for rank, entry in entries:
            ranks.append(rank)
            try:
                ends.append(ends[-1] + spool.write(pickle.dumps(entry)))
            except OSError as error:
                raise UserError(
                    f"Its entries are sorted in a temporary file, and that failed: {error}. "
                    "Set TMPDIR to a folder that has room for a copy of the memory."
                ) from None
        for number in array("L", sorted(range(len(ranks)), key=ranks.__getitem__)):
            spool.seek(ends[number])
            yield pickle.loads(spool.read(ends[number + 1] - ends[number]))

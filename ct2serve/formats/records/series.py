"""Records as a series of documents, and what became of each record."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Generic, NamedTuple, TypeVar

from ct2serve.bundle.errors import TooLarge
from ct2serve.formats.document import (
    BAD_RECORD,
    BLOCK_CHARACTERS,
    BLOCK_UNITS,
    Document,
    FileOptions,
    Finding,
    Findings,
    ReaderWarning,
    bad_record,
)
from ct2serve.formats.keys import path_name
from ct2serve.formats.selection import Skipped
from ct2serve.text import stopping
from ct2serve.text.characters import SURROGATE
from ct2serve.text.notices import Notice, capped
from ct2serve.text.unit import Content, KeyPath, Unit, lowest, words

T = TypeVar("T")

# A document ends here even if it has little to translate.
_MOST_RECORDS, _MOST_SIZE = 5000, 2**22


class Text(NamedTuple):
    path: KeyPath
    text: str


@dataclass(slots=True)
class Record(Generic[T]):
    """A record, or something between two that is copied, such as an empty line."""

    location: str
    source: T  # what its format needs to write it again
    size: int  # about what it takes in memory, in bytes
    texts: Sequence[Text] = ()  # those of the chosen fields
    problem: str | None = None  # why it is kept as it was
    warnings: Sequence[Text] = ()  # why each of these chosen fields is left untranslated
    skipped: Sequence[str] = ()  # the texts that a pattern of `skip` left out


class Outcome(NamedTuple):
    translations: Sequence[str] | None  # one for each of its texts; None for a bad record
    details: dict[str, Any]  # its `warnings`, `quality` and `error`


Write = Callable[[list[tuple[Record[T], Outcome]], BinaryIO], object]


def documents(
    records: Iterable[Record[T]],
    write: Write[T],
    bytes_read: Callable[[], int],
    options: FileOptions,
) -> Iterator[Document]:
    """Each document is one full block, unless a single record has more than that."""
    group: list[Record[T]] = []
    units = characters = size = position = 0

    def document() -> Document:
        nonlocal position
        before, position = position, bytes_read()
        return _document(group, write, position - before, options)

    for count, record in stopping.stoppable(enumerate(records, 1)):
        if count > options.max_characters:
            message = f"The file has more than {options.max_characters:,} records. Split it."
            raise TooLarge("document_too_large", message)
        if any(has_surrogate(each.text) for each in record.texts):
            record.texts, record.problem = (), "One of its texts is not valid Unicode."
        own = [each.text for each in record.texts if _has_words(each.text)]
        units, characters = units + len(own), characters + sum(map(len, own))
        is_full = units > BLOCK_UNITS or characters > BLOCK_CHARACTERS
        if group and (is_full or size > _MOST_SIZE or len(group) == _MOST_RECORDS):
            yield document()
            group, units, characters, size = [], len(own), sum(map(len, own)), 0
        group.append(record)
        size += record.size
    yield document()


def has_surrogate(text: str) -> bool:
    """A byte that could not be decoded is held as a surrogate, and JSON can spell one too."""
    return not text.isascii() and bool(SURROGATE.search(text))


def _has_words(text: str) -> bool:
    stopping.check()  # every pass over the texts, in reading and in writing, comes by here
    return any(map(str.isalpha, text))


def _document(
    records: list[Record[T]], write: Write[T], size: int, options: FileOptions
) -> Document:
    units: list[Unit] = []
    owners, warnings = [], []
    for number, record in enumerate(records):
        if record.problem:
            warnings.append(ReaderWarning(bad_record(record.problem), record.location, len(units)))
        for path, reason in record.warnings:
            location = f"{record.location}, {_field_name(path)}"
            warnings.append(ReaderWarning(_left(reason), location, len(units)))
        for path, text in record.texts:
            if _has_words(text):
                location = f"{record.location}, {_field_name(path)}"
                units.append(Unit(text, options.records.text_format, location, path))
                owners.append(number)

    def write_all(
        contents: Sequence[Content], output: BinaryIO, findings: Findings | None = None
    ) -> None:
        found = (findings.get(at) if findings else None for at in itertools.count())
        translated = zip(map(words, contents), found, strict=False)
        write([(record, _outcome(record, translated)) for record in records], output)

    characters = sum(len(unit.text) for unit in units)
    left_out = [text for record in records for text in record.skipped if _has_words(text)]
    skipped = Skipped(len(left_out), sum(map(len, left_out)))
    return Document(units, write_all, characters, warnings, size, write_all, owners, skipped)


def _outcome(record: Record[T], translated: Iterator[tuple[str, Finding | None]]) -> Outcome:
    """Takes the record's own entries from `translated`."""
    translations, qualities, error = [], [], record.problem
    warnings = [_warning(_left(reason), path) for path, reason in record.warnings]
    for path, text in record.texts:
        translation, finding = next(translated) if _has_words(text) else (text, None)
        translations.append(translation)
        if finding:
            qualities.append(finding.quality)
            for notice in capped(finding.warnings):
                if notice.code == BAD_RECORD:
                    error = error or f"{_field_name(path)}: {notice.message}"
                else:
                    warnings.append(_warning(notice, path))
    if error:
        message = bad_record(error).message if record.problem else error
        return Outcome(None, {"warnings": [], "quality": None, "error": message})
    return Outcome(
        translations, {"warnings": warnings, "quality": lowest(qualities), "error": None}
    )


def _left(reason: str) -> Notice:
    return Notice("left_untranslated", reason)


def _warning(notice: Notice, path: KeyPath) -> dict[str, str]:
    return {"code": notice.code, "message": notice.message, "field": _field_name(path)}


_field_name = functools.lru_cache(4096)(path_name)

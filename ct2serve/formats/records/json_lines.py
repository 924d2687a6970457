"""JSON Lines. A record is edited in place, so all but its chosen strings is copied as written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import Document, FileOptions, invalid
from ct2serve.formats.patterns import ANY_POSITION, Field
from ct2serve.formats.records.choice import Choice, choose, name_taken
from ct2serve.formats.records.lines import Lines, encoded, undecodable
from ct2serve.formats.records.series import Outcome, Record, Text, documents, has_surrogate
from ct2serve.text import stopping
from ct2serve.text.readers.yaml_strings import MAX_DEPTH
from ct2serve.text.unit import KeyPath

_DECODER = json.JSONDecoder(parse_int=float)  # `int` refuses very long numbers
_BETWEEN = re.compile(r"[ \t\r\n,:]*+")
# JSON allows these as they are, but some readers end a line at the first three.
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_LINES_TO_FIND_A_RECORD = 1000
_TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep."

Change = Callable[[KeyPath, str], str | None]  # gives a text's translation, or None if it has none


class _Value(NamedTuple):
    start: int
    end: int
    value: Any


class _Member(NamedTuple):
    key: str | int
    colon: str  # as it is written between the key and the value
    value: _Value


def read(file: BinaryIO, name: str, options: FileOptions, gzipped: bool) -> Iterator[Document]:
    lines = Lines(file, name, options, gzipped)
    with lines.file:
        choice = Choice(options.records)
        if fields := _fields_of_each(lines, options):
            choice = choose(options.records, fields, name)
        lines.file.start_again()

        def write(done: list[tuple[Record[str], Outcome]], output: BinaryIO) -> None:
            output.write(encoded("".join(_written(*each, choice, options) for each in done)))

        records = _records(lines, choice, options)
        yield from documents(records, write, lines.bytes_read, options)


def _fields_of_each(lines: Lines, options: FileOptions) -> Iterator[list[Field]] | None:
    """The fields of each sound record, or None for an empty file."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first_fault = None

    def rest(first: _Value) -> Iterator[list[Field]]:
        yield list(_fields(first.value, ()))
        for _, line in numbered:
            try:
                yield list(_fields(_parsed(line, options).value, ()))
            except BadRequest:
                continue

    for count, (number, line) in enumerate(numbered, 1):
        try:
            return rest(_parsed(line, options))
        except BadRequest as error:
            first_fault = first_fault or f"Line {number}: {error}"
        if count == _LINES_TO_FIND_A_RECORD:
            break
    if first_fault:
        raise invalid(f"{lines.name} does not have a JSON object on each line. {first_fault}")
    return None


def _fields(value: Any, path: KeyPath) -> Iterator[Field]:
    stopping.check()
    if not isinstance(value, dict | list):
        yield Field(path, may_be_text=value is None or isinstance(value, str))
    elif len(path) < MAX_DEPTH:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(member, (*path, key))
        if value == []:
            yield Field((*path, ANY_POSITION))


def _parsed(line: str, options: FileOptions) -> _Value:
    if has_surrogate(line):
        raise invalid(undecodable(options))
    start = len(line) - len(line.lstrip(" \t\ufeff"))  # files with marks may have been joined
    try:
        value, end = _DECODER.raw_decode(line.rstrip("\r\n"), start)
        if line[end:].strip():
            raise json.JSONDecodeError("Extra data", line, end)
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at")
        raise invalid(f"It is not valid JSON at column {error.pos + 1}: {reason}.") from None
    except RecursionError:
        raise invalid(_TOO_DEEP) from None
    if not isinstance(value, dict):
        raise invalid("It is JSON, but not an object.")
    return _Value(start, end, value)


def _records(lines: Iterable[str], choice: Choice, options: FileOptions) -> Iterator[Record[str]]:
    is_first = True
    for number, line in enumerate(lines, 1):
        record = Record(f"line {number}", line, len(line))
        try:
            if line.strip():
                record.texts, is_first = _texts(line, choice, options), False
                if choice.unskipped:
                    record.skipped = choice.left_out(_texts(line, choice.unskipped, options))
        except BadRequest as error:
            if is_first and error.code == "field_exists":  # so will every record have
                raise
            record.problem = error.message
        yield record


def _texts(line: str, choice: Choice, options: FileOptions) -> list[Text]:
    texts, root = list[Text](), _parsed(line, options)
    if choice.options.details in root.value:
        raise name_taken(str(choice.options.details))
    _Editor(line, choice, lambda path, text: texts.append(Text(path, text))).edited(root, ())
    return texts


def _written(record: Record[str], outcome: Outcome, choice: Choice, options: FileOptions) -> str:
    line, details = record.source, choice.options.details
    if not line.strip():
        return line
    try:
        root = _parsed(line, options)
    except BadRequest:
        return line
    new = line[root.start : root.end]
    if outcome.translations is not None:
        translations = iter(outcome.translations)
        new, _ = _Editor(line, choice, lambda *_: next(translations)).edited(root, ())
    if details and details not in root.value:
        comma = ", " if root.value else ""
        new = f"{new[:-1]}{comma}{_spelled(details)}: {_spelled(outcome.details)}}}"
    return line[: root.start] + new + line[root.end :]


class _Editor(NamedTuple):
    """Visits the chosen strings of one line, always in the same order."""

    line: str
    choice: Choice
    change: Change

    def edited(self, found: _Value, path: KeyPath) -> tuple[str, str | None]:
        """The value as it is written again, and its copy for a field with the suffix, if any."""
        written, value = self.line[found.start : found.end], found.value
        if not self.choice.reaches(path):
            return written, None
        if value and isinstance(value, dict | list):
            return self._container(found, path)
        might_be_list = value is None or value == []
        if not self.choice.takes((*path, ANY_POSITION) if might_be_list else path):
            return written, None
        translation = self.change(path, value) if isinstance(value, str) else None
        new = written if translation in (None, value) else _spelled(translation)
        return (written, new) if self.choice.options.suffix else (new, None)

    def _container(self, found: _Value, path: KeyPath) -> tuple[str, str | None]:
        if len(path) >= MAX_DEPTH:
            raise invalid(_TOO_DEEP)
        pieces, copies, done = [], [], found.start
        for key, colon, member in self._members(found):
            own, copy = self.edited(member, (*path, key))
            if isinstance(key, int):
                copies.append(copy)
            elif copy is not None:
                if (name := f"{key}{self.choice.options.suffix}") in found.value:
                    raise name_taken(name)
                own += f"{', ' if ' ' in colon else ','}{_spelled(name)}{colon}{copy}"
            pieces += [self.line[done : member.start], own]
            done = member.end
        edited = "".join(pieces) + self.line[done : found.end]
        return edited, f"[{', '.join(each or 'null' for each in copies)}]" if any(copies) else None

    def _members(self, found: _Value) -> Iterator[_Member]:
        at, position = self._after_separators(found.start + 1), 0
        while at < found.end - 1:
            stopping.check()
            key, colon = position, ""
            if isinstance(found.value, dict):
                key, end = _DECODER.raw_decode(self.line, at)
                at = self._after_separators(end)
                colon = self.line[end:at]
            value, end = _DECODER.raw_decode(self.line, at)
            yield _Member(key, colon, _Value(at, end, value))
            at, position = self._after_separators(end), position + 1

    def _after_separators(self, at: int) -> int:
        found = _BETWEEN.match(self.line, at)
        return found.end() if found else at


def _spelled(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

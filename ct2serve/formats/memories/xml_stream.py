"""The entries of an XML file of any size, one at a time, each as a small tree.

Names lose their prefixes, so a file reads the same with namespaces and without. Nothing is ever
fetched: a DOCTYPE's DTD is ignored, and a reference to an external or unknown entity is an error.
An entity that the file itself declares is expanded if it is a short, plain text.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ct2serve.bundle.errors import UserError, quoted
from ct2serve.formats.decoding import chunks_of, xml_in_utf8
from ct2serve.formats.document import malformed
from ct2serve.formats.memories import limits

_LONGEST_ENTITY = 100  # characters
_CUT_SHORT = (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)


class Record(NamedTuple):
    """An entry's element."""

    element: Element
    line: int
    inherited: Mapping[str, str]  # attributes of the elements around it; the nearest one's count


def records(
    file: BinaryIO, kind: str, names: Collection[str], inherited: Collection[str] = ()
) -> Iterator[Record]:
    """The elements with these names, and the `inherited` attributes around each. The root must be
    named as the `kind` of file is, in lower case."""

    def from_the_start() -> Iterator[bytes]:
        file.seek(0)
        return chunks_of(file)

    reader = _Reader(kind, names, inherited)
    for block in xml_in_utf8(from_the_start, "It"):
        yield from reader.feed(block)
    yield from reader.feed(b"")


class _Reader:
    """The parser has one set of handlers between entries, and another inside one."""

    def __init__(self, kind: str, names: Collection[str], inherited: Collection[str]) -> None:
        self._kind, self._names, self._inherited = kind, names, inherited
        self._around: list[Mapping[str, str]] = []  # for each element that is open around entries
        self._tree = TreeBuilder()
        self._depth = 0  # of the elements that are open in the entry
        self._done: list[Record] = []
        self._size = 0  # the bytes that were fed
        self._start, self._line = 0, 1  # of the open entry, or else of the last tag
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.EntityDeclHandler = self._declare_entity
        parser.SkippedEntityHandler = lambda name, _: self._refuse_entity(name)
        parser.ExternalEntityRefHandler = lambda _, __, address, ___: self._refuse_entity(address)
        self._leave_entry()

    def feed(self, block: bytes) -> list[Record]:
        """The entries that end in the block. An empty block ends the file."""
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            raise malformed(self._kind, error.lineno, self._problem(error)) from None
        self._size += len(block)
        if self._size - self._start > limits.MAX_ENTRY_BYTES:
            problem = (
                f"begins an element or comment of more than {limits.MAX_ENTRY_BYTES:,} bytes, "
                "which is the limit. Remove it, or add its missing end."
            )
            raise malformed(self._kind, self._line, problem)
        done, self._done = self._done, []
        return done

    def _problem(self, error: expat.ExpatError) -> str:
        cause = expat.ErrorString(error.code)
        if cause in _CUT_SHORT and self._around:
            return "ends it inside an element. The file is incomplete: export or copy it again."
        advice = "Correct it."
        if cause == expat.errors.XML_ERROR_INVALID_TOKEN:
            cause = "a character that cannot stand there"
            advice = "Look for a bare & or <, a control character, or a wrongly declared encoding."
        return f"is not well-formed at column {error.offset + 1}: {cause}. {advice}"

    def _refuse(self, problem: str) -> UserError:
        return malformed(self._kind, self._parser.CurrentLineNumber, problem)

    def _declare_entity(self, name: str, is_parameter: int, value: str | None, *_: object) -> None:
        if value and not is_parameter and (len(value) > _LONGEST_ENTITY or set(value) & set("&<")):
            raise self._refuse(
                f"declares the entity {quoted(name)}, which holds markup or more than "
                f"{_LONGEST_ENTITY} characters. Write its text in the places where it is used."
            )

    def _refuse_entity(self, name: str | None) -> int:
        raise self._refuse(
            f"uses the entity {quoted(name or '')}, whose text is not in the file. "
            "No other file is read, so write the text in its place."
        )

    def _too_deep(self) -> UserError:
        return self._refuse(f"is nested more than {limits.MAX_DEPTH} deep, which is the limit.")

    def _start_around(self, tag: str, attributes: dict[str, str]) -> None:
        parser, name = self._parser, tag.rpartition(":")[2]
        self._start, self._line = parser.CurrentByteIndex, parser.CurrentLineNumber
        if not self._around and name != self._kind.lower():
            raise self._refuse(f"begins the element {quoted(tag)}. Expected {self._kind.lower()}.")
        if name in self._names:
            self._tree = TreeBuilder()
            parser.StartElementHandler = self._start_inside
            parser.EndElementHandler = self._end_inside
            parser.CharacterDataHandler = self._tree.data
            self._start_inside(tag, attributes)
        elif len(self._around) >= limits.MAX_DEPTH:
            raise self._too_deep()
        else:
            own = {each: attributes[each] for each in self._inherited if each in attributes}
            self._around.append({**self._around[-1], **own} if self._around else own)

    def _end_around(self, _: str) -> None:
        self._around.pop()

    def _start_inside(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.MAX_DEPTH:
            raise self._too_deep()
        self._tree.start(tag.rpartition(":")[2] if ":" in tag else tag, attributes)

    def _end_inside(self, tag: str) -> None:
        element = self._tree.end(tag.rpartition(":")[2] if ":" in tag else tag)
        self._depth -= 1
        if not self._depth:
            self._done.append(Record(element, self._line, self._around[-1]))
            self._start, self._line = self._parser.CurrentByteIndex, self._parser.CurrentLineNumber
            self._leave_entry()

    def _leave_entry(self) -> None:
        self._parser.StartElementHandler = self._start_around
        self._parser.EndElementHandler = self._end_around
        self._parser.CharacterDataHandler = None

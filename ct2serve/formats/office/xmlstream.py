"""One XML part as a stream, so that memory depends on its largest paragraph and not on its size."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from html.entities import name2codepoint
from typing import IO
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from ct2serve.bundle.errors import RequestError, quoted
from ct2serve.formats.decoding import xml_in_utf8
from ct2serve.formats.document import invalid
from ct2serve.formats.office.nodes import SEPARATOR, Node, to_xml, usual_name
from ct2serve.formats.office.package import CHUNK, ZipPackage, damaged, too_large
from ct2serve.text import stopping

MAX_DEPTH = 200
MAX_BLOCK_BYTES = 2**24
MAX_BLOCK_NODES = 500_000  # elements and attributes
MAX_NAMES = 10_000  # different names of elements and attributes in one part
# The parser gets this in place of any DTD that a part names, so that `&nbsp;` can be read.
_HTML_CHARACTERS = "".join(
    f'<!ENTITY {name} "&#{code};">' for name, code in name2codepoint.items() if code > 127
)

Handler = Callable[[Node], object]
# A block's handler returns this if the handler of the next block may still change its node.
WAIT = object()


@dataclass(frozen=True)
class Rules:
    """What to do with the elements of a part, by name. A handler may change its node in place."""

    blocks: Mapping[str, Handler] = field(default_factory=dict)  # get the whole element
    starts: Mapping[str, Handler] = field(default_factory=dict)  # get it without its content
    ends: Mapping[str, Handler] = field(default_factory=dict)  # as starts, and may add content

    def __or__(self, other: "Rules") -> "Rules":
        return Rules(
            {**self.blocks, **other.blocks},
            {**self.starts, **other.starts},
            {**self.ends, **other.ends},
        )

    def apply(self, node: Node) -> object:
        """A block's handler decides for itself whether the rules apply inside the block."""
        if start := self.starts.get(name := node.name):
            start(node)
        result = self.blocks.get(name, self.apply_inside)(node)
        if end := self.ends.get(name):
            end(node)
        return result

    def apply_inside(self, node: Node) -> None:
        for child in node.elements():
            self.apply(child)


def scan(package: ZipPackage, part: str, rules: Rules, output: IO[bytes] | None = None) -> None:
    """Run the rules over a part, and write the result to `output` if there is one."""
    for _ in _PartParser(part, rules, output).steps(_chunks(package, part)):
        pass


def start_tags(package: ZipPackage, part: str, *names: str) -> Iterator[Node]:
    """The elements with these names, without their content. The part is read as far as needed."""
    found: list[Node] = []
    return _found(package, part, Rules(starts=dict.fromkeys(names, found.append)), found)


def elements(package: ZipPackage, part: str, *names: str) -> Iterator[Node]:
    """As `start_tags`, but with their content. One that lies inside another is not listed."""
    found: list[Node] = []
    return _found(package, part, Rules(dict.fromkeys(names, found.append)), found)


def _found(package: ZipPackage, part: str, rules: Rules, found: list[Node]) -> Iterator[Node]:
    for _ in _PartParser(part, rules, None).steps(_chunks(package, part)):
        yield from found
        found.clear()


def _chunks(package: ZipPackage, part: str) -> Iterator[bytes]:
    return xml_in_utf8(lambda: package.chunks(part), f"The part {quoted(part)} of the file")


class _PartParser:
    """Parses a part, hands elements to the rules, and writes the result in UTF-8 if asked to.

    Only an element that `rules.blocks` names becomes a tree. The rest passes straight through.
    """

    def __init__(self, name: str, rules: Rules, output: IO[bytes] | None) -> None:
        self._name, self._rules, self._output = quoted(name), rules, output
        self._open: list[Node] = []
        self._block: Node | None = None
        self._block_nodes = 0
        self._held_from = 0  # the offset of the first byte that is still held in memory
        self._declarations: dict[str, str] = {}
        self._written: list[str] = []
        self._tag_is_unfinished = False
        self._waiting: tuple[Node, int] | None = None  # a block, and its place in `_written`

        parser = self._parser = expat.ParserCreate("utf-8", namespace_separator=SEPARATOR)
        parser.namespace_prefixes = parser.buffer_text = True
        parser.buffer_size = CHUNK
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(name.lower().endswith(("html", "htm")))
        parser.XmlDeclHandler = self._declaration
        parser.StartDoctypeDeclHandler = self._doctype
        parser.EntityDeclHandler = self._entity
        parser.AttlistDeclHandler = self._refuse_declaration
        parser.SkippedEntityHandler = self._unknown_entity
        parser.ExternalEntityRefHandler = self._external_dtd
        parser.StartNamespaceDeclHandler = self._namespace
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._add
        parser.CommentHandler = lambda text: self._add_xml(f"<!--{text}-->")
        parser.ProcessingInstructionHandler = lambda to, data: self._add_xml(f"<?{to} {data}?>")

    def steps(self, chunks: Iterator[bytes]) -> Iterator[None]:
        """Parse one chunk at each step."""
        try:
            read = 0
            for chunk in chunks:
                self._parser.Parse(chunk)
                if (read := read + len(chunk)) - self._held_from > MAX_BLOCK_BYTES:
                    raise self._past_limit(f"one element of more than {MAX_BLOCK_BYTES:,} bytes")
                if len(self._parser.intern) > MAX_NAMES:
                    raise self._past_limit(f"more than {MAX_NAMES:,} different names")
                self._flush()
                yield
            self._parser.Parse(b"", True)
            self._release()
            self._flush()
            yield
        except expat.ExpatError as error:
            raise damaged(f"its part {self._name} is not well-formed XML ({error})") from None
        except RecursionError:
            raise self._past_limit("elements that are nested too deeply") from None
        finally:
            del self._parser  # it refers back to this object, and holds large buffers

    def _start(self, full_name: str, attributes: dict[str, str]) -> None:
        stopping.check()
        if self._declarations:
            attributes, self._declarations = self._declarations | attributes, {}
        node = Node(full_name, attributes)
        if self._block:
            self._hold(node)
        elif (name := usual_name(full_name)) in self._rules.blocks:
            self._block, self._block_nodes = node, 0
        else:
            self._let_go()
            if handler := self._rules.starts.get(name):
                handler(node)
            if self._output:
                self._write(node.start_tag())
                self._tag_is_unfinished = True
        self._open.append(node)
        if len(self._open) > MAX_DEPTH:
            raise self._past_limit(f"elements that are nested more than {MAX_DEPTH} deep")

    def _end(self, _: str) -> None:
        node = self._open.pop()
        if node is self._block:
            self._block = None
            waits = self._rules.apply(node) is WAIT
            self._release()
            if waits and self._output:
                self._write("")
                self._waiting = node, len(self._written)
            else:
                self._add(node)
        elif not self._block:
            if handler := self._rules.ends.get(node.name):
                handler(node)
                for added in node.children:
                    self._add(added)
            if self._output:
                self._written.append(node.end_tag(self._tag_is_unfinished))
                self._tag_is_unfinished = False

    def _release(self) -> None:
        if self._waiting:
            (node, at), self._waiting = self._waiting, None
            self._written.insert(at, "".join(to_xml(node)))

    def _let_go(self) -> None:
        if not self._waiting:
            self._held_from = self._parser.CurrentByteIndex

    def _add(self, item: Node | str) -> None:
        if self._block:
            self._hold(item)
        else:
            self._let_go()
            size = 0
            for xml in to_xml(item) if self._output else ():
                self._write(xml)
                # Each piece of a run repeats the run's formatting, so a paragraph can grow.
                if (size := size + len(xml)) > 4 * MAX_BLOCK_BYTES:
                    raise self._past_limit("a paragraph that grows too much when it is written")

    def _add_xml(self, xml: str) -> None:
        stopping.check()
        self._add(Node("", {}, [xml]))

    def _hold(self, item: Node | str) -> None:
        siblings = self._open[-1].children
        if isinstance(item, Node):
            self._block_nodes += 1 + len(item.attributes)
            if self._block_nodes > MAX_BLOCK_NODES:
                raise self._past_limit(f"one element with more than {MAX_BLOCK_NODES:,} inside it")
        elif siblings and isinstance(before := siblings[-1], str):
            siblings[-1] = before + item
            return
        siblings.append(item)

    def _write(self, xml: str) -> None:
        self._written.append(">" + xml if self._tag_is_unfinished else xml)
        self._tag_is_unfinished = False

    def _flush(self) -> None:
        if self._output and not self._waiting:
            self._output.write("".join(self._written).encode())
            self._written.clear()

    def _namespace(self, prefix: str | None, uri: str | None) -> None:
        self._declarations[f"xmlns:{prefix}" if prefix else "xmlns"] = uri or ""

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        rest = ' standalone="yes"' if standalone == 1 else ""
        self._add_xml(f'<?xml version="1.0" encoding="UTF-8"{rest}?>\n')

    def _doctype(self, root: str, system: str | None, public: str | None, _: int) -> None:
        keyword = f' PUBLIC "{public}"' if public else " SYSTEM"
        address = f"{keyword} {quoteattr(system)}" if system is not None else ""
        self._add_xml(f"<!DOCTYPE {root}{address}>\n")

    def _external_dtd(self, *_: str | None) -> int:
        self._parser.ExternalEntityParserCreate(None).Parse(_HTML_CHARACTERS, True)
        return 1

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        """Refuse every entity but one that stands for one character, as `&nbsp;` in books does."""
        if is_parameter or value is None or len(value) != 1:
            self._refuse_declaration(name)

    def _refuse_declaration(self, name: str, *_: object) -> None:
        raise invalid(
            f"The part {self._name} of the file declares {quoted(name)} in a DTD. XML entities "
            "are never expanded or fetched. Save the file again in the program that made it."
        )

    def _unknown_entity(self, name: str, _: bool) -> None:
        raise damaged(f"its part {self._name} uses the XML entity {quoted(name)}, which is unknown")

    def _past_limit(self, what: str) -> RequestError:
        return too_large(
            f"The part {self._name} of the file has {what}, which is past the limit. "
            "Split the document, or its longest paragraph or chapter."
        )

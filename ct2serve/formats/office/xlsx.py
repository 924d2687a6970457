"""Excel workbooks.

Formulas and numbers are never changed, and a workbook must compute the same results as before.
So a text that a formula looks for stays in the source language, with a warning. Sheets keep their
names for the same reason.
"""

import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.items import Atom, Group, Item
from ct2serve.formats.office.nodes import Children, Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.runs import read_runs
from ct2serve.formats.office.workbook import Workbook, comparable
from ct2serve.formats.office.xmlstream import Rules
from ct2serve.text.scripts import LETTER
from ct2serve.text.unit import Role

# The codes of a header or footer: &L, &C and &R start a section, &P is the page, and so on.
_HEADER_CODE = re.compile(r'(&"[^"]*"|&K[0-9A-Fa-f+-]{6}|&\d+|&P[+-]\d+|&[^&]|\n|&&)')
_HEADER_ROLES = {**dict.fromkeys("LCR", Role.BREAK), **dict.fromkeys("PNDTAFZG", Role.WORD)}
_HEADERS = [f"x:{page}{at}" for page in ("odd", "even", "first") for at in ("Header", "Footer")]
# Excel does not open a file in which one of these is longer.
_LONGEST_CELL = 32_767
_LONGEST_HEADER = 255
_LONGEST_PROMPTS = {"promptTitle": 32, "errorTitle": 32, "prompt": 255, "error": 255}


def read(file: BinaryIO, options: FileOptions) -> Document:
    package = ZipPackage(file, ".xlsx", options)
    workbook = Workbook(package)

    def parts(editor: Editor) -> Iterator[XmlPart]:
        cells = _Cells(workbook, editor)
        if workbook.shared_strings:
            yield XmlPart(workbook.shared_strings, "a cell", cells.shared_string_rules())
        for name, location in workbook.parts.items():
            yield XmlPart(name, location, cells.rules(location))

        def declare_language(properties: Node) -> None:
            editor.declare_language(properties.ensure("dc:language", before=()))

        rules = Rules({"cp:coreProperties": declare_language})
        yield from ooxml.properties_part(package, editor, rules)

    return read_package(package, parts)


class _Cells:
    """Translates a workbook's texts so that cells, tables and charts still agree."""

    def __init__(self, workbook: Workbook, editor: Editor) -> None:
        self._workbook, self._editor = workbook, editor
        self._headings: dict[str, str] = {}
        for location, names in workbook.tables:
            editor.location = location
            self._translate_headings(names)

    def shared_string_rules(self) -> Rules:
        indices = itertools.count()

        def string(node: Node) -> None:
            self._editor.location = self._workbook.first_cells.get(next(indices), "a cell")
            self._cell(node)

        return Rules({"x:si": string})

    def rules(self, location: str) -> Rules:
        editor = self._editor

        def enter_cell(node: Node) -> None:
            cell = node.get("r") or node.get("ref")
            editor.location = f"{location}, cell {cell}" if cell else location

        def header(node: Node) -> None:
            editor.location = f"{location}, header or footer"
            self._header(node)

        blocks = {
            "x:is": self._cell,
            "x:text": self._rich_text,
            "xtc:text": editor.element,
            **dict.fromkeys(_HEADERS, header),
        }
        starts = {
            **dict.fromkeys(("x:c", "x:comment", "xtc:threadedComment"), enter_cell),
            "x:tableColumn": self._column,
            "x:dataValidation": self._prompts,
        }
        return ooxml.drawing_rules(editor, self._value) | Rules(blocks, starts)

    def _translate_headings(self, names: list[str]) -> None:
        """A table's headings must equal the names of its columns, and differ from one another."""
        fixed = {name: self._headings.get(comparable(name, False)) for name in names}
        taken = {comparable(fixed[n] or n) for n in names if fixed[n] or self._is_compared(n)}
        for name in names:
            if fixed[name] or self._is_compared(name):
                continue
            text = re.sub("(?i)_x000a_", "\n", name)
            heading = self._fitting(text, _LONGEST_HEADER)
            while comparable(heading) in taken:
                heading += f" ({text})"
            taken.add(comparable(heading))
            self._headings[comparable(name, False)] = heading

    def _is_compared(self, text: str) -> bool:
        if comparable(text) not in self._workbook.compared or not LETTER.search(text):
            return False
        self._editor.left_untranslated(
            f"{quoted(text)} was not translated, because a formula, filter, list of choices or "
            "pivot table refers to that text."
        )
        return True

    def _value(self, text: str) -> str:
        """The new text of a cell with this text."""
        if self._is_compared(text):
            return text
        translation = self._fitting(text, _LONGEST_CELL)
        return self._headings.get(comparable(text, False), translation)

    def _cell(self, node: Node) -> None:
        holders = [t for parent in (node, *node.descendants("x:r")) if (t := parent.find("x:t"))]
        text = "".join(holder.text for holder in holders)
        if self._is_compared(text):
            return
        if len(holders) > 1 and comparable(text, False) not in self._headings:
            self._rich_text(node)
        elif (translation := self._value(text)) != text:
            for holder in holders:
                holder.children = [translation] if holder is holders[0] else []
            holders[0].set("xml:space", "preserve")
            node.remove("x:rPh")  # readings of Japanese text, which point into the old text

    def _rich_text(self, node: Node) -> None:
        if plain := node.find("x:t"):
            self._editor.element(plain)
        else:
            self._editor.paragraph(node, read_runs(node, Role.BREAK))

    def _column(self, node: Node) -> None:
        for name in filter(node.get, ("name", "totalsRowLabel")):
            # An attribute of a table spells a line end as an escape.
            node.set(name, self._value(node.get(name)).replace("\n", "_x000a_"))

    def _prompts(self, node: Node) -> None:
        for name, longest in _LONGEST_PROMPTS.items():
            if text := node.get(name):
                node.set(name, self._fitting(text, longest))

    def _header(self, node: Node) -> None:
        def write_text(text: str) -> Children:
            return [Node("", {}, [text.replace("&", "&&")])]

        items: list[Item] = []
        for at, piece in enumerate(_HEADER_CODE.split(node.text)):
            if at % 2 and piece != "&&":
                role = _HEADER_ROLES.get(piece[1], Role.MARK) if piece != "\n" else Role.BREAK
                items.append(Atom(role, [Node("", {}, [piece])]))
            else:
                items.append(piece.replace("&&", "&"))
        if self._editor.paragraph(holder := Node(""), Group(items, write_text=write_text)):
            translation = "".join(each.text for each in holder.children if isinstance(each, Node))
            if len(translation) <= _LONGEST_HEADER:
                node.children = [translation]

    def _fitting(self, text: str, longest: int) -> str:
        """The translation, or the text itself if the translation is too long."""
        return new if len(new := self._editor.text(text)) <= longest else text

"""Excel workbooks.

Formulas and numbers are never changed, and a workbook must compute the same results as before.
`excel/` decides what that means for each cell. Sheets keep their names for the same reason.
"""

import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.excel.agreement import heading_of
from ct2serve.formats.office.excel.areas import areas_in
from ct2serve.formats.office.excel.references import Table
from ct2serve.formats.office.excel.sheet import Sheet
from ct2serve.formats.office.excel.styles import Styles
from ct2serve.formats.office.excel.texts import Plan, Texts
from ct2serve.formats.office.excel.workbook import Workbook
from ct2serve.formats.office.items import Atom, Group, Item
from ct2serve.formats.office.nodes import Children, Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Handler, Rules
from ct2serve.text.unit import Role

# The codes of a header or footer: &L, &C and &R start a section, &P is the page, and so on.
_HEADER_CODE = re.compile(r'(&"[^"]*"|&K[0-9A-Fa-f+-]{6}|&\d+|&P[+-]\d+|&[^&]|\n|&&)')
_HEADER_ROLES = {**dict.fromkeys("LCR", Role.BREAK), **dict.fromkeys("PNDTAFZG", Role.WORD)}
_HEADERS = [f"x:{page}{at}" for page in ("odd", "even", "first") for at in ("Header", "Footer")]
# Excel does not open a file in which one of these is longer.
_LONGEST_HEADER = 255
_LONGEST_PROMPTS = {"promptTitle": 32, "errorTitle": 32, "prompt": 255, "error": 255}


def read(file: BinaryIO, options: FileOptions) -> Document:
    plan = Plan(Workbook(ZipPackage(file, ".xlsx", options)))
    return read_package(plan.workbook.package, lambda editor: _Parts(plan, editor).all())


class _Parts:
    """The parts of a workbook, with their rules for one pass."""

    def __init__(self, plan: Plan, editor: Editor) -> None:
        self._plan, self._workbook, self._editor = plan, plan.workbook, editor
        self._texts = Texts(plan, editor)

    def all(self) -> Iterator[XmlPart]:
        workbook, editor = self._workbook, self._editor
        yield from self._with_cells()
        for name, sheet in workbook.parts.items():
            table = workbook.tables.get(name)
            rules = self._table_rules(sheet, table) if table else self._rules_beside_cells(sheet)
            yield XmlPart(name, sheet.location, rules)

        def declare_language(properties: Node) -> None:
            editor.declare_language(properties.ensure("dc:language", before=()))

        rules = Rules({"cp:coreProperties": declare_language})
        yield from ooxml.properties_part(workbook.package, editor, rules)

    def _with_cells(self) -> Iterator[XmlPart]:
        """Reading needs the sheets before their strings. Writing needs the new strings before the
        sheets, to fit them, and the sheets before the styles that they have come to use."""
        workbook, editor = self._workbook, self._editor
        strings = []
        if name := workbook.strings_part:
            strings = [XmlPart(name, "a cell", self._texts.shared_string_rules(), in_turn=True)]
        if not editor.is_writing:
            yield from itertools.chain(self._sheets(None), strings)
            return
        self._tell_of_doubts()
        styles = Styles(workbook.package, workbook.styles_part)
        yield from itertools.chain(strings, self._sheets(styles))
        if workbook.styles_part:
            yield XmlPart(workbook.styles_part, "the styles", styles.rules(), in_turn=True)
        if workbook.logic.echoes.sheets:  # a stored result may have a text that has changed
            rules = Rules(starts={"x:calcPr": lambda node: node.set("fullCalcOnLoad", "1")})
            yield XmlPart(workbook.main, "the workbook", rules, in_turn=True)

    def _sheets(self, styles: Styles | None) -> Iterator[XmlPart]:
        for sheet in self._workbook.sheets:
            if sheet.has_text:
                rules = self._rules_beside_cells(sheet) | self._texts.sheet_rules(sheet, styles)
                yield XmlPart(sheet.part, sheet.location, rules, in_turn=True)

    def _tell_of_doubts(self) -> None:
        sheets = {sheet.index: sheet for sheet in self._workbook.sheets}
        for area, message in sorted(self._workbook.logic.doubts.items()):
            sheet = sheets.get(area.sheet)
            self._editor.location = sheet.locate(area.top, area.left) if sheet else "the workbook"
            self._editor.warn_in_writing("result_may_change", message)

    def _rules_beside_cells(self, sheet: Sheet) -> Rules:
        editor = self._editor

        def of_sheet(handler: Handler, place: str = "") -> Handler:
            def named(node: Node) -> None:
                editor.names, editor.location = ((sheet.name,),), sheet.location + place
                handler(node)

            return named

        def enter_comment(node: Node) -> None:
            editor.names, editor.location = ((sheet.name,),), sheet.location
            if cell := next(areas_in(sheet.index, node.get("ref")), None):
                editor.names = self._plan.uses.names(sheet, cell.top, cell.left)
                editor.location = sheet.locate(cell.top, cell.left)

        drawings = ooxml.drawing_rules(editor, self._texts.copy)
        blocks = {
            **{name: of_sheet(handler) for name, handler in drawings.blocks.items()},
            **dict.fromkeys(_HEADERS, of_sheet(self._header, ", header or footer")),
            "x:text": self._texts.rich_text,
            "xtc:text": editor.element,
        }
        starts = {
            **{name: of_sheet(handler) for name, handler in drawings.starts.items()},
            **dict.fromkeys(("x:dataValidation", "x14:dataValidation"), of_sheet(self._prompts)),
            **dict.fromkeys(("x:comment", "xtc:threadedComment"), enter_comment),
        }
        return Rules(blocks, starts)

    def _table_rules(self, sheet: Sheet, table: Table) -> Rules:
        """A table has copies of its headings and of the labels in its row of totals."""
        numbers = itertools.count(table.area.left)
        rows = {"name": table.area.top} if table.has_headings else {}
        rows |= {"totalsRowLabel": table.area.bottom} if table.has_totals else {}

        def column(node: Node) -> None:
            number = next(numbers)
            for name in filter(node.get, rows):
                text = heading_of(node.get(name))
                if (new := self._texts.as_in_cell(sheet, rows[name], number, text)) != text:
                    node.set(name, new.replace("\n", "_x000a_"))

        return Rules(starts={"x:tableColumn": column})

    def _prompts(self, node: Node) -> None:
        for name, longest in _LONGEST_PROMPTS.items():
            if (text := node.get(name)) and len(new := self._editor.text(text)) <= longest:
                node.set(name, new)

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

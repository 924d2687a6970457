"""Makes workbooks, translates them with a made-up model, and has LibreOffice compute them."""

import io
import subprocess
import zlib

import openpyxl
import xlsxwriter

from ct2serve.formats.document import RecordOptions
from support.fake_model import FakeModel
from support.programs import program
from support.text_files import read

# Without this, LibreOffice shows the results that a file has stored.
_ALWAYS_COMPUTE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item></oor:items>"""


def workbook(rows=(), then=None, **sheets):
    """A file with shared strings, as Excel writes it. `rows` are those of the sheet Orders, and
    `then` gets the workbook and that sheet."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "use_future_functions": True}) as book:
        for name, content in {"Orders": rows, **sheets}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(content):
                sheet.write_row(number, 0, row)
        if then:
            then(book, book.worksheets()[0])
    return output.getvalue()


def careless(text):
    """A model that gives many texts one translation, minds their case, and changes their order."""
    return ("Zebra", "Kuh und Kalb", "Affe")[zlib.crc32(text.encode()) % 3]


def german(text):
    return f"De {text}"


def translate(data, function=german, fields=(), skip=()):
    """The new file, and the warnings of reading and writing it as (code, location, message)."""
    document = read(data, ".xlsx", records=RecordOptions(tuple(fields), tuple(skip)))
    model, output = FakeModel(function), io.BytesIO()
    late = document.write([model.translate_unit(unit).content for unit in document.units], output)
    warnings = [*document.warnings, *late]
    return output.getvalue(), [(w.notice.code, w.location, w.notice.message) for w in warnings]


def opened(data, **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options)


def rows_of(data, sheet="Orders", **options):
    return [list(row) for row in opened(data, **options)[sheet].values]


def computed(files, folder):
    """For each of these workbooks, by name, the values of its cells. One launch computes all."""
    soffice = program("soffice")
    (settings := folder / "profile" / "user").mkdir(parents=True, exist_ok=True)
    (settings / "registrymodifications.xcu").write_text(_ALWAYS_COMPUTE)
    paths = {name: folder / f"{number}.xlsx" for number, name in enumerate(files)}
    for name, path in paths.items():
        path.write_bytes(files[name])
    profile = f"-env:UserInstallation={settings.parent.as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *paths.values()], check=True, capture_output=True, timeout=600)
    return {name: _values(folder / "out" / path.name) for name, path in paths.items()}


def _values(path):
    sheets = opened(path.read_bytes(), data_only=True).worksheets
    cells = ((sheet.title, cell) for sheet in sheets for row in sheet.rows for cell in row)
    return {(title, cell.coordinate): cell.value for title, cell in cells if cell.value is not None}


def numbers(values):
    """All but the texts. An error, such as #N/A, counts."""
    return {at: v for at, v in values.items() if not isinstance(v, str) or v.startswith("#")}

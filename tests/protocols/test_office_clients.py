"""Office files through DeepL's own client, LibreTranslate's file route and our own routes."""

import io

import deepl
import docx
import openpyxl
import pytest

from support.office_samples import book_file, excel_file, saved
from support.serving import until


@pytest.fixture(scope="module")
def server(serve_module, toy_config):
    return serve_module(toy_config())


@pytest.fixture(scope="module")
def report():
    document = docx.Document()
    paragraph = document.add_paragraph("The dog ea")
    paragraph.add_run("ts the ")
    paragraph.add_run("red").bold = True
    paragraph.add_run(" bread.")
    document.add_table(1, 1).cell(0, 0).text = "The house is small."
    return saved(document)


def assert_translated(data):
    document = docx.Document(io.BytesIO(data))
    assert document.paragraphs[0].text == "Das Hund isst das rot Brot."
    assert [run.text for run in document.paragraphs[0].runs if run.bold] == ["rot"]
    assert document.tables[0].cell(0, 0).text == "Das Haus ist klein."


def test_deepl_s_client_translates_a_word_file(server, report, tmp_path):
    (source := tmp_path / "report.docx").write_bytes(report)
    client = deepl.DeepLClient("any", server_url=server.url)
    target = tmp_path / "report.de.docx"
    client.translate_document_from_filepath(source, target, source_lang="EN", target_lang="DE")
    assert_translated(target.read_bytes())


def test_deepl_s_client_is_told_that_a_file_is_cut(server, report):
    client = deepl.DeepLClient("any", server_url=server.url)
    with pytest.raises(deepl.DeepLException, match="cut short"):
        client.translate_document(
            report[:-100], io.BytesIO(), filename="a.docx", source_lang="EN", target_lang="DE"
        )


def test_libretranslate_s_route_translates_a_word_file(server, report):
    reply = server.client.post(
        "/libre/translate_file",
        data={"source": "en", "target": "de"},
        files={"file": ("report.docx", report)},
    )
    assert_translated(server.client.get(reply.json()["translatedFileUrl"]).content)


def test_our_route_says_which_cell_was_left_untranslated(server):
    files = {"file": ("orders.xlsx", excel_file())}
    job = server.client.post("/documents", data={"source": "en", "target": "de"}, files=files)
    path = f"/documents/{job.json()['id']}"
    until(lambda: server.client.get(path).json()["status"] in ("done", "error"))
    warnings = server.client.get(path).json()["warnings"]
    left = {
        w["message"].split()[0]: w["location"] for w in warnings if w["code"] == "left_untranslated"
    }
    assert left == {"'Price'": "sheet 'Orders', cell C1", "'Paid'": "sheet 'Orders', cell B2"}
    result = openpyxl.load_workbook(io.BytesIO(server.client.get(f"{path}/result").content))
    assert result.active["B2"].value == "Paid"


def test_a_chapter_s_markup_is_not_taken_for_growth_of_its_translation(serve, toy_config):
    server = serve(toy_config(limits={"max_document_characters": 1000}))
    book = book_file(f'<p class="{"a" * 8000}">The dog is small.</p>')
    fields, files = {"source": "en", "target": "de"}, {"file": ("book.epub", book)}
    reply = server.client.post("/libre/translate_file", data=fields, files=files)
    assert reply.status_code == 200, reply.text

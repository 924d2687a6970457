"""Our own routes for files, and the same bytes from every way of translating one."""

import io
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import deepl
import openpyxl
import pandas as pd
import pytest

import ct2serve
from support import serving
from support.documents import finished, status, submit
from support.office_samples import saved
from support.serving import error_of, until

DOG, HUND = "The dog is small.", "Das Hund ist klein."
GERMAN = "Die Frau liest das Buch, und das Kind isst das Brot im Garten."
FILES = {
    "notes.txt": f"\ufeff{DOG}\r\n\r\n```\r\n{DOG}\r\n```\r\n  {DOG}",
    "film.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{DOG}\n",
    "app.po": f'msgid "{DOG}"\nmsgstr ""\n',
    "page.html": f'<html lang="en"><img alt="{DOG}"><p>{DOG}</p></html>',
    "messages.json": json.dumps({"the dog": [DOG, 1]}),
    "guide.md": f"# {DOG}\n\n`the dog`\n",
}


@pytest.fixture(scope="module")
def server(serve_module, toy_config):
    limits = {"max_document_bytes": 3_000_000, "max_document_characters": 2_600_000}
    config = toy_config(limits=limits, model={"beam_size": 2})
    return serve_module(config | {"glossaries": {"pets": {"dog": "Wolf"}}})


def test_the_command_python_and_each_protocol_give_the_same_bytes(server, bundle, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, text in FILES.items():
        (folder / name).write_bytes(text.encode())
    languages = ["--source-lang", "en", "--target-lang", "DE-at"]
    done = serving.run("translate", folder, "-m", bundle, *languages, "--output-dir", tmp_path)
    assert done.returncode == 0, done.stderr
    client, pair = (
        deepl.DeepLClient("any", server_url=server.url),
        {"source": "en", "target": "DE-at"},
    )
    with ct2serve.Translator(bundle) as translator:
        for name, text in FILES.items():
            content, by_command = text.encode(), (tmp_path / name).read_bytes()
            assert HUND.encode() in by_command
            by_python = translator.translate_file(folder / name, tmp_path / "python", **pair)
            assert by_python.path.read_bytes() == by_command
            assert finished(server, submit(server, content, name, **pair))[1].content == by_command
            link = server.client.post(
                "/libre/translate_file", data=pair, files={"file": (name, content)}
            )
            assert server.client.get(link.json()["translatedFileUrl"]).content == by_command
            by_deepl = io.BytesIO()
            client.translate_document(
                content, by_deepl, filename=name, source_lang="EN", target_lang="DE-at"
            )
            assert by_deepl.getvalue() == by_command
    assert "Language: de_AT" in (tmp_path / "app.po").read_text()


@pytest.mark.parametrize("name", ["a.b.JSONL.GZ", "a.csv", "a.parquet"])
def test_a_dataset_has_the_same_bytes_as_from_the_command(server, bundle, tmp_path, name):
    frame = pd.DataFrame({"title": DOG, "body, long": f"`dog` {DOG}", "note": DOG}, range(600))
    frame.to_json(tmp_path / "a.b.JSONL.GZ", orient="records", lines=True)
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    flags = ["--field", "title", "--field", "body, long", "--text-format", "markdown"]
    flags += ["--suffix", "_de", "--details", "qa", "--output-dir", tmp_path / "de"]
    assert serving.run("translate", tmp_path / name, "-m", bundle, *flags).returncode == 0
    content = (tmp_path / name).read_bytes()
    options = {"text_format": "markdown", "suffix": "_de", "details": "qa", "target": "de"}
    for choice in (
        {"fields": ["title", "body, long"]},
        {"fields": ["t*", "b*", "note"], "skip": "note"},
    ):
        _, result = finished(server, submit(server, content, name, **choice, **options))
        assert result.content == (tmp_path / "de" / name).read_bytes()
    expected = name.replace("a.b.", "a.b_de.") if "GZ" in name else name.replace("a.", "a_de.")
    assert expected in result.headers["content-disposition"]
    refused = submit(server, content, name)
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "fields_needed")
    assert "'title', 'body, long', 'note'" in refused.json()["error"]["message"]


def test_a_bad_record_is_a_warning(server):
    lines = json.dumps({"text": DOG}) + "\n{cut\n"
    state, result = finished(server, submit(server, lines, "a.jsonl", fields="text"))
    assert [(w["code"], w["location"]) for w in state["warnings"]] == [("bad_record", "line 2")]
    assert result.text == lines.replace(DOG, HUND)


def test_options_an_encoding_and_located_warnings(server):
    text = f"{DOG}\nThe dog is small Հայաստան.\n".encode("utf-16")
    state, result = finished(server, submit(server, text, encoding="UTF-16", glossary="pets"))
    assert (state["status"], state["progress"]) == ("done", 1)
    assert "Wolf" in result.text and "a_translated.txt" in result.headers["content-disposition"]
    assert {"code": "unknown_characters", "location": "line 2"}.items() <= next(
        each for each in state["warnings"] if each["code"] == "unknown_characters"
    ).items()
    terms = submit(server, DOG, glossary='{"dog": "Fuchs"}', beam_size="1", model="")
    assert "Fuchs" in finished(server, terms)[1].text
    page = submit(server, FILES["page.html"], "a.html", translate_attributes="false")
    assert f'alt="{DOG}"><p>{HUND}' in finished(server, page)[1].text


def workbook_with_warnings():
    """Each row has a text that a formula compares, and then one that the model cannot read."""
    book = openpyxl.Workbook()
    for row in range(1, 121):
        book.active.append([f"dog {row}", f"Հայաստան {row}", f'=COUNTIF(A:A,"dog {row}")'])
    return saved(book)


def test_a_files_warnings_come_in_its_order_with_one_cap_and_true_counts(server):
    state, _ = finished(server, submit(server, workbook_with_warnings(), "a.xlsx"))
    *listed, first, second = state["warnings"]
    cells = [f"sheet 'Sheet', cell {column}{row}" for row in range(1, 51) for column in "AB"]
    assert [each["location"] for each in listed] == cells
    assert [(each["code"], each["count"]) for each in (first, second)] == [
        ("left_untranslated", 70),
        ("unknown_characters", 70),
    ]
    cues = "".join(f"{n}\n{n}:00:01,000 --> {n}:00:02,000\nՀայաստան.\n\n" for n in range(1, 1471))
    *listed, rest = finished(server, submit(server, cues, "a.srt"))[0]["warnings"]
    assert [each["location"] for each in listed] == [f"cue {n}" for n in range(1, 51)]
    assert rest["count"] == 1420 and "1,420 more" in rest["message"]


def test_python_gets_every_warning_of_a_file(bundle, tmp_path):
    (source := tmp_path / "a.xlsx").write_bytes(workbook_with_warnings())
    (text := tmp_path / "a.md").write_text("Հայաստան\n\n" * 80)
    with ct2serve.Translator(bundle) as translator:
        assert len(translator.translate_file(source, tmp_path / "b.xlsx").warnings) == 240
        warnings = translator.translate_file(text, tmp_path / "b.md").warnings
    assert [each.location for each in warnings] == [f"line {n}" for n in range(1, 160, 2)]


def test_each_line_or_text_that_is_surely_in_another_language_goes_its_own_way(server):
    english = "The woman reads the book and the child eats the bread."
    texts, expected = [GERMAN] * 3 + [english], [GERMAN] * 3 + [server.translate(english)]
    _, result = finished(server, submit(server, "\n".join(texts), source="auto", target="de"))
    assert result.text.split("\n") == expected
    fields = {"q": texts, "source": "auto", "target": "de"}
    assert server.client.post("/libre/translate", json=fields).json()["translatedText"] == expected


@pytest.mark.parametrize(
    ("name", "content", "fields", "expected"),
    [
        ("a.pdf", b"%PDF", {}, (400, "unsupported_format")),
        ("a.txt", b"caf\xe9", {}, (400, "invalid_document")),
        ("a.json", b"{", {}, (400, "invalid_document")),
        ("a.txt", DOG, {"encoding": "rot13"}, (400, "invalid_option")),
        ("a.txt", DOG, {"target": "ca"}, (400, "unsupported_language")),
        ("a.txt", DOG, {"glossary": "{dog"}, (400, "invalid_glossary")),
        ("a.txt", DOG, {"glossary": "cars"}, (404, "unknown_glossary")),
        ("a.txt", DOG, {"targt": "de"}, (422, "invalid_request")),
        ("a.txt", b" " * 2_600_001, {}, (413, "document_too_large")),
        ("a.txt", b" " * 3_000_001, {}, (413, "document_too_large")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_reported_at_the_upload_and_nothing_is_kept(
    server, name, content, fields, expected
):
    def stored():
        return {path for path in (server.folder / "state").rglob("*") if path.is_file()}

    finished(server, submit(server, ""))
    before = stored()
    assert error_of(submit(server, content, name, **fields)) == expected
    until(lambda: stored() == before, "the removal of the upload")


def test_a_file_may_be_larger_than_a_request(server):
    text = f"{' ' * 100_000}\n" * 25 + DOG
    assert finished(server, submit(server, text))[1].text == text.replace(DOG, HUND)
    assert error_of(server.post(text)) == (413, "body_too_large")
    listed = server.client.get("/formats").json()
    assert {"extension": ".docx", "name": "Word document"} in listed["formats"]
    assert (listed["max_bytes"], listed["max_characters"]) == (3_000_000, 2_600_000)


def test_a_deepl_document_needs_its_key_on_our_routes_too(server):
    client = deepl.DeepLClient("any", server_url=server.url)
    handle = client.translate_document_upload(DOG, filename="a.txt", target_lang="DE")
    reply = server.client.get(f"/documents/{handle.document_id}/result")
    assert error_of(reply) == (404, "unknown_document")


def test_any_replica_shows_progress_and_cancels(serve, toy_config, tmp_path):
    first = serve(toy_config(state_dir=tmp_path, cpu_threads=1), faulty=True, wait=False)
    second = serve(toy_config(state_dir=tmp_path))
    first.wait().inject(hold=True)
    text = f"{' ' * 200}\n" * 1000 + f"{DOG}\n" * 600  # only its end needs the model
    ids = [submit(first, text).json()["id"] for _ in range(3)]
    until(lambda: status(second, ids[0])["progress"] > 0.5, "progress on the other replica")
    assert [status(first, id)["status"] for id in ids] == ["translating", "translating", "queued"]
    assert error_of(first.client.get(f"/documents/{ids[0]}/result")) == (503, "document_not_ready")

    for server, id in zip((first, second, first), ids, strict=True):
        assert server.client.delete(f"/documents/{id}").status_code == 204
    until(lambda: first.metric("queue_sentences") == 0, "the end of the work")
    first.inject()
    assert first.translate(DOG) == HUND
    assert error_of(first.client.get(f"/documents/{ids[1]}")) == (404, "unknown_document")
    until(lambda: not list(tmp_path.glob("*/*")), "an empty state_dir")


def test_a_full_queue_delays_a_document_and_a_stop_waits_for_it(serve, toy_config, tmp_path):
    config = toy_config(state_dir=tmp_path, limits={"max_queued_characters": 10})
    server = serve(config, faulty=True)
    warm_ups = len(server.engine_calls())
    server.inject(hold=True)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(server.translate, DOG)
        until(lambda: len(server.engine_calls()) > warm_ups)
        assert error_of(server.post(DOG)) == (429, "overloaded")
        id = submit(server, DOG).json()["id"]
        server.inject()
    assert finished(server, submit(server, DOG))[1].text == HUND
    until(lambda: status(server, id)["status"] == "done")

    server.inject(hold=True)
    id = submit(server, DOG).json()["id"]
    server.process.send_signal(signal.SIGTERM)
    server.logged(r"Waiting for 1 document")
    server.inject()
    assert server.process.wait(60) == 0
    assert serve(config).client.get(f"/documents/{id}/result").text == HUND


def test_a_damaged_stored_file_harms_only_itself(server):
    client = deepl.DeepLClient("any", server_url=server.url)
    good, empty, cut = (client.create_glossary(n, "EN", "DE", {"dog": "Wolf"}) for n in "abc")
    for glossary, keep in ((empty, 0), (cut, -3)):
        (path,) = (server.folder / "state/glossaries").glob(f"*{glossary.glossary_id}")
        path.write_bytes(path.read_bytes()[:keep])
    assert [each.name for each in client.list_glossaries()] == ["a", "c"]
    assert f"{empty.glossary_id} is damaged" in server.log
    for glossary in (empty, cut):
        with pytest.raises(deepl.DeepLException, match="is damaged"):
            client.translate_text(DOG, source_lang="EN", target_lang="DE", glossary=glossary)
        client.delete_glossary(glossary)
    assert (
        "Wolf" in client.translate_text(DOG, source_lang="EN", target_lang="DE", glossary=good).text
    )


def test_a_document_says_how_much_was_skipped(server):
    content = json.dumps({"text": DOG, "name": DOG, "icon": "dog"})
    done, result = finished(server, submit(server, content, "a.json", skip="name"))
    assert result.json() == {"text": HUND, "name": DOG, "icon": "dog"}
    assert done["skipped"] == {"texts": 1, "characters": len(DOG)}
    refused = submit(server, content, "a.json", skip="nmae")
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "unknown_field")


def test_a_job_that_ends_while_it_is_asked_about_does_not_look_queued(server):
    for _ in range(40):
        seen = [submit(server, DOG).json()]
        while seen[-1]["status"] != "done":
            seen.append(status(server, seen[0]["id"]))
            assert seen[-1]["status"] in ("translating", "done")

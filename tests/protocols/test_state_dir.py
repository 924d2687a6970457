"""Glossaries, documents and files: across restarts and replicas, and within their limits."""

import io
import os
import time
from concurrent.futures import ThreadPoolExecutor

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries

from support.serving import until

DOG, HUND = "The dog is small.", "Das Hund ist klein."
EN_DE = {"source_lang": "EN", "target_lang": "DE"}


def connect(server):
    return deepl.DeepLClient("any", server_url=server.url)


def upload(server, text=DOG):
    return connect(server).translate_document_upload(text, filename="a.txt", **EN_DE)


def download(server, handle):
    def done():
        status = connect(server).translate_document_get_status(handle)
        assert status.ok, status.error_message
        return status.done

    until(done, "the document")
    connect(server).translate_document_download(handle, output := io.BytesIO())
    return output.getvalue().decode()


def libre_file(server):
    fields, files = {"source": "en", "target": "de"}, {"file": ("a.txt", DOG)}
    return server.client.post("/libre/translate_file", data=fields, files=files)


def link(server):
    return libre_file(server).json()["translatedFileUrl"].removeprefix(server.url)


def age(folder, seconds):
    for path in folder.glob("*/*"):
        os.utime(path, (time.time() - seconds,) * 2)


def test_replicas_answer_for_each_other_and_lose_no_edit(serve, toy_config, tmp_path):
    state = tmp_path / "deep/state"
    first, second = (serve(toy_config(state_dir=state), wait=False) for _ in range(2))
    assert connect(first.wait()).list_glossaries() == [] and second.wait().translate(DOG) == HUND
    assert not state.parent.exists()

    glossary = connect(first).create_glossary("shared", "EN", "DE", {"dog": "Wolf"}).glossary_id
    handle, path = upload(first), link(first)

    def add(number):
        entries = MultilingualGlossaryDictionaryEntries("EN", "DE", {f"t{number}": "x"})
        client = connect((first, second)[number % 2])
        client.update_multilingual_glossary_dictionary(glossary, entries)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(40)))
    first.stop()
    assert connect(second).get_glossary(glossary).entry_count == 41
    assert download(second, handle) == second.client.get(path).text == HUND
    assert not (state / "documents").stat().st_mode & 0o007


def test_a_document_whose_replica_died_is_taken_over(serve, toy_config, tmp_path):
    first = serve(toy_config(state_dir=tmp_path), faulty=True)
    second = serve(toy_config(state_dir=tmp_path))
    first.inject(hold=True)
    handle = upload(first)
    with pytest.raises(deepl.DocumentNotReadyException):
        connect(second).translate_document_download(handle)

    age(tmp_path, 60)
    (file,) = tmp_path.glob("documents/*")
    until(lambda: time.time() - file.stat().st_mtime < 30, "a sign of life")
    spent = second.metric("tokens_total")
    assert not connect(second).translate_document_get_status(handle).done
    assert second.metric("tokens_total") == spent

    first.process.kill()
    first.process.wait()
    interrupted = file.read_bytes()
    age(tmp_path, 60)
    assert download(second, handle) == HUND

    file.write_bytes(interrupted.replace(b'"attempts": 1', b'"attempts": 3'))
    age(tmp_path, 60)
    status = connect(second).translate_document_get_status(handle)
    assert not status.ok and "interrupted 3 times" in status.error_message


def test_a_slow_document_ends_in_the_background_or_reports_its_failure(serve, toy_config):
    server = serve(toy_config(), faulty=True)
    server.inject(hold=True)
    with ThreadPoolExecutor(2) as pool:
        good, bad = pool.map(lambda text: upload(server, text), [DOG, "The cat is small."])
    server.inject(poison="cat")
    assert download(server, good) == HUND
    until(lambda: not connect(server).translate_document_get_status(bad).ok, "the failure")
    assert connect(server).translate_document_get_status(bad).error_message
    with pytest.raises(deepl.DeepLException, match="Bad request"):
        connect(server).translate_document_download(bad)


def test_documents_and_files_expire_and_glossaries_do_not(serve, toy_config, tmp_path):
    server = serve(toy_config(state_dir=tmp_path))
    glossary = connect(server).create_glossary("kept", "EN", "DE", {"dog": "Wolf"})
    handle, path = upload(server), link(server)
    assert download(server, handle) == HUND
    (tmp_path / "files/holiday.jpg").write_text("not ours")
    age(tmp_path, 1801)
    assert server.client.get(path).status_code == 404
    with pytest.raises(deepl.DeepLException, match="kept for 1800 s"):
        connect(server).translate_document_get_status(handle)
    server.stop()

    again = serve(toy_config(state_dir=tmp_path))
    until(lambda: len(list(tmp_path.glob("*/*"))) == 2, "the sweep")
    assert (tmp_path / "files/holiday.jpg").exists()
    assert connect(again).get_glossary_entries(glossary) == {"dog": "Wolf"}


def test_a_full_store_refuses_and_takes_more_when_room_is_made(serve, toy_config, tmp_path):
    server = serve(toy_config(state_dir=tmp_path, limits={"max_state_bytes": 3 * 4096}))
    client = connect(server)
    glossary = client.create_glossary("one", "EN", "DE", {"dog": "Wolf"})
    handle, _ = upload(server), link(server)
    with pytest.raises(deepl.QuotaExceededException, match="12,288 bytes"):
        client.create_glossary("two", "EN", "DE", {"dog": "Wolf"})
    with pytest.raises(deepl.QuotaExceededException):
        upload(server)
    assert libre_file(server).status_code == 507
    assert download(server, handle) == HUND

    client.delete_glossary(glossary)
    assert libre_file(server).status_code == 200
    age(tmp_path, 1801)
    assert [libre_file(server).status_code for _ in range(4)] == [200, 200, 200, 507]


def test_an_unusable_folder_fails_only_what_needs_it(serve, toy_config, tmp_path):
    (tmp_path / "file").touch()
    server = serve(toy_config(state_dir=tmp_path / "file/state"))
    reply = libre_file(server)
    assert reply.status_code == 503 and "state_dir: Not a directory" in reply.json()["error"]
    assert str(tmp_path / "file/state") in server.log
    assert connect(server).translate_text(DOG, **EN_DE).text == HUND

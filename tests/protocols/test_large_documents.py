"""A file of many bytes has a process of its own, and a file is small or large by its text."""

import gzip
import io
import json
import random
import signal
import zipfile

import psutil
import pytest

from support.documents import file_processes, finished, status, submit
from support.memory_files import write_tmx
from support.office_samples import bare_docx, run
from support.serving import until

DOG, HUND = "The dog is small.", "Das Hund ist klein."
MIB = 2**20
PADDING = "x" * (MIB + 1)
WITH_WARNING = f"{DOG} Հայաստան."


def padded_json(*texts):
    """It has many bytes, and only these texts."""
    return json.dumps({"@note": PADDING, "texts": texts})


def much_text(lines=2000):
    return f"{' ' * 200}\n" * lines + DOG


def docx_with(name, data):
    file = io.BytesIO(bare_docx(run(DOG)))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr(name, data)
    return file.getvalue()


@pytest.fixture(scope="module")
def server(serve_module, toy_config, tmp_path_factory):
    memory = tmp_path_factory.mktemp("memory") / "shop.tmx"
    write_tmx(memory, {"The cat is big.": "Ein großer Kater."})
    limits = {"max_document_characters": 2_000_000, "max_document_memory": 100 * MIB}
    resources = {"glossaries": {"pets": {"dog": "Wolf"}}, "memories": {"shop": memory}}
    return serve_module(toy_config(limits=limits, cache_size=0) | resources, faulty=True)


@pytest.fixture(autouse=True)
def nothing_left_behind(server):
    yield
    server.inject()
    until(lambda: not file_processes(server), "the end of the files' processes")
    until(lambda: server.metric("queue_sentences") == 0, "the end of the work")


def held_job(server, content, name="a.json"):
    """The id of a job that has been read, and now waits for the engine."""
    server.inject(hold=True)
    id = submit(server, content, name).json()["id"]
    until(lambda: status(server, id)["status"] == "translating")
    return id


def test_a_file_in_its_own_process_comes_out_as_one_on_a_thread(server):
    texts = DOG, WITH_WARNING, "The cat is big."
    fields = {"name": "a.json", "glossary": "pets", "memory": "shop"}
    light, expected = finished(server, submit(server, json.dumps({"texts": texts}), **fields))
    counted = server.metric("warnings_total", code="unknown_characters")
    heavy, result = finished(server, submit(server, padded_json(*texts), **fields))
    assert result.json() == {"@note": PADDING} | expected.json()
    assert "Wolf" in result.json()["texts"][0] and result.json()["texts"][2] == "Ein großer Kater."
    assert heavy["warnings"] and heavy | {"id": ""} == light | {"id": ""}
    assert server.metric("warnings_total", code="unknown_characters") == counted + 1


def test_a_client_that_waits_gets_a_large_file_too(server):
    files, pair = {"file": ("a.json", padded_json(DOG))}, {"source": "en", "target": "de"}
    link = server.client.post("/libre/translate_file", data=pair, files=files).json()
    assert server.client.get(link["translatedFileUrl"]).json()["texts"] == [HUND]


def test_a_packed_dataset_has_its_own_process_however_small_it_looks(server):
    server.inject(hold=True)
    packed = gzip.compress(json.dumps({"text": DOG}).encode())
    reply = submit(server, packed, "a.jsonl.gz", fields="text")
    until(lambda: file_processes(server))
    server.inject()
    assert json.loads(gzip.decompress(finished(server, reply)[1].content)) == {"text": HUND}


def test_a_cancel_ends_a_process_that_never_looks_up(server):
    for _ in range(3):  # more than can have a turn at once
        id = held_job(server, padded_json(DOG))
        (process,) = until(lambda: file_processes(server))
        process.suspend()
        assert server.client.get("/health").status_code == 200
        assert server.client.delete(f"/documents/{id}").status_code == 204
        until(lambda: not process.is_running(), "the end of the process")  # noqa: B023


def test_a_file_with_little_text_does_not_wait_for_large_ones(server):
    server.inject(hold=True)
    large = [submit(server, much_text()).json()["id"] for _ in range(3)]
    small = [
        submit(server, content, name).json()["id"]
        for name, content in [
            ("styles.docx", docx_with("word/unused.xml", "<a/>" * 200_000)),
            ("photo.docx", docx_with("word/media/a.jpg", random.Random(1).randbytes(3 * MIB))),
            ("drawing.docx", docx_with("word/media/a.emf", bytes(20 * MIB))),
        ]
    ]
    until(lambda: {status(server, id)["status"] for id in small[:2]} == {"translating"})
    assert [status(server, id)["status"] for id in large] == ["translating"] * 2 + ["queued"]
    assert server.client.delete(f"/documents/{small.pop(1)}").status_code == 204
    until(lambda: status(server, small[1])["status"] == "translating")
    server.inject()
    until(lambda: {status(server, id)["status"] for id in large + small} == {"done"})
    assert server.client.get(f"/documents/{large[2]}/result").text.endswith(HUND)


def test_a_bulky_file_that_proves_large_waits_for_a_large_turn(server):
    server.inject(hold=True)
    first = [submit(server, much_text()).json()["id"] for _ in range(2)]
    text = much_text(lines=6000)
    third = submit(server, text)
    until(lambda: not file_processes(server))
    assert status(server, third.json()["id"])["status"] == "queued"
    server.inject()
    assert finished(server, third)[1].text == text.replace(DOG, HUND)
    until(lambda: {status(server, id)["status"] for id in first} == {"done"})


def outcome(server, reply):
    """A fault may show at the upload, or later."""
    return (reply.json() if reply.is_error else finished(server, reply)[0])["error"]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (lambda: json.dumps(["The dog. " * 1000] * 300), "document_too_large", "2,000,000"),
        (lambda: "[" + "[]," * 5_000_000 + "[]]", "document_too_large", "max_document_memory"),
        (lambda: padded_json(DOG)[:-1], "invalid_document", "Line 1"),
    ],
    ids=["text", "memory", "syntax"],
)
def test_a_fault_in_a_large_file_is_named(server, content, code, words):
    error = outcome(server, submit(server, content(), "a.json"))
    assert error["code"] == code and words in error["message"]


def test_a_process_that_is_killed_is_started_again(server):
    id = held_job(server, padded_json(DOG))
    until(lambda: file_processes(server))[0].kill()
    assert until(lambda: status(server, id).get("waiting"))["code"] == "out_of_memory"
    server.inject()
    until(lambda: status(server, id)["status"] == "done")
    assert server.client.get(f"/documents/{id}/result").json()["texts"] == [HUND]


def test_a_stop_finishes_a_large_file_and_a_crash_leaves_no_process(serve, toy_config, tmp_path):
    config = toy_config(state_dir=tmp_path)
    stopped = serve(config, faulty=True)
    id = held_job(stopped, padded_json(DOG))
    stopped.process.send_signal(signal.SIGTERM)
    stopped.logged(r"Waiting for 1 document")
    stopped.inject()
    assert stopped.process.wait(60) == 0

    crashed = serve(config, faulty=True)
    assert crashed.client.get(f"/documents/{id}/result").json()["texts"] == [HUND]
    held_job(crashed, padded_json(DOG))
    (process,) = until(lambda: file_processes(crashed))
    crashed.process.kill()
    until(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)

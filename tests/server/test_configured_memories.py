"""Translation memories in a real server, of one process and of several."""

import json
import os
import time

import psutil
import pytest

from support.memory_files import write_tmx
from support.serving import error_of, run, until, write_config

pytestmark = pytest.mark.any_runtime

DOG, HUND = "The dog is small.", "Das Hund ist klein."
SHOP, LEGAL, CORRECTED = "Der Hund ist klein.", "Das Tier ist klein.", "Der Hund ist winzig."
CAT = "The cat is small."
ADMIN = {"Authorization": "Bearer admin"}


@pytest.fixture(scope="module", params=[1, 2], ids=["one-process", "two-workers"])
def running(request, serve_module, toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("memories")
    write_tmx(folder / "shop.tmx", {DOG: SHOP})
    write_tmx(folder / "old.tmx", {DOG: "Veraltet.", CAT: "Die Mieze ist klein."})
    write_tmx(folder / "legal.tmx", {DOG: LEGAL})
    config = toy(workers=request.param, cpu_threads=1, cache_size=100, admin_keys=["admin"])
    config["memories"] = {"shop": "shop.tmx", "legal": ["old.tmx", "legal.tmx"]}
    server = serve_module(write_config(folder / "models.yaml", config), faulty=True, workers=None)
    server.shop, server.workers = folder / "shop.tmx", request.param
    return server


@pytest.fixture
def server(running):
    """Whatever a test does to the memory `shop` is undone."""
    yield running
    running.inject()
    write_tmx(running.shop, {DOG: SHOP})
    assert reload(running).status_code == 200


def reload(server):
    return server.client.post("/admin/reload", headers=ADMIN)


def answers(server, memory):
    """What new connections get, which any worker may take."""
    body = {"text": DOG, "memory": memory}
    close = {"Connection": "close"}
    replies = [server.client.post("/translate", json=body, headers=close) for _ in range(12)]
    return {reply.json()["translations"][0]["text"] for reply in replies}


def submit(server, text, **fields):
    return server.client.post("/documents", files={"file": ("a.txt", text.encode())}, data=fields)


def result(server, job):
    path = f"/documents/{job.json()['id']}"
    until(lambda: server.client.get(path).json()["status"] in ("done", "error"))
    return server.client.get(f"{path}/result").text


def test_a_match_is_used_and_its_segment_says_so(server):
    (reply,) = server.post(f"{DOG} {CAT}", memory="shop", segments=True).json()["translations"]
    assert reply["text"] == f"{SHOP} {server.translate(CAT)}"
    assert [each["origin"] for each in reply["segments"]] == ["memory", "model"]
    lines = server.post(DOG, memory="shop", stream=True).text.splitlines()
    assert "".join(json.loads(line).get("text", "") for line in lines) == SHOP


def test_memories_that_are_asked_in_turn_are_never_mixed(server):
    for _ in range(3):
        asked = [server.translate(DOG, memory=name) for name in ("shop", "legal", None)]
        assert asked == [SHOP, LEGAL, HUND]
    assert server.translate(CAT, memory="legal") == "Die Mieze ist klein."


def test_an_unknown_name_lists_the_known_ones_and_is_never_a_path(server):
    for name in ("Shop", "", "shop.tmx", str(server.shop)):
        for stream in (False, True):
            reply = server.post(DOG, memory=name, stream=stream)
            assert error_of(reply) == (404, "unknown_memory")
            assert reply.json()["error"]["message"].endswith("Configured: shop, legal.")
    assert error_of(submit(server, DOG, memory=str(server.shop))) == (404, "unknown_memory")
    assert error_of(server.post(DOG, memory=["shop"])) == (422, "invalid_request")
    assert error_of(server.post(DOG, memory="shop", raw=True)) == (400, "invalid_option")


def test_a_reload_reads_only_what_has_changed_and_no_old_answer_remains(server):
    assert answers(server, "shop") == {SHOP}
    before = len(server.log)
    write_tmx(server.shop, {DOG: SHOP})
    assert reload(server).status_code == 200
    assert "Reading the memory" not in server.log[before:]
    write_tmx(server.shop, {DOG: CORRECTED})
    assert answers(server, "shop") == {SHOP}
    assert reload(server).status_code == 200
    assert (answers(server, "shop"), answers(server, "legal")) == ({CORRECTED}, {LEGAL})
    assert server.log[before:].count("Reading the memory") == 1
    for worker in (workers := psutil.Process(server.process.pid).children()):
        worker.kill()
    until(lambda: server.log[before:].count("Another is started") == len(workers))
    assert answers(server, "shop") == {CORRECTED}  # from the new workers, if there are any


def test_a_broken_or_absent_file_leaves_the_old_memory_serving(server):
    for spoil in (lambda: server.shop.write_text("<tmx><body>\n<tu></body>"), server.shop.unlink):
        spoil()
        assert error_of(reply := reload(server)) == (409, "reload_refused")
        assert str(server.shop) in reply.text
        assert answers(server, "shop") == {SHOP}


def test_documents_keep_their_memory_while_they_run_or_wait(server):
    server.inject(hold=True)
    # The model is held at the first line, and the last is read some blocks later.
    lines = [f"The cat eats {server.workers}.", *["1" * 100] * 1500, DOG]
    jobs = []
    while not jobs or jobs[-1].json()["status"] != "queued":
        jobs.append(submit(server, "\n".join(lines), memory="shop"))
    write_tmx(server.shop, {DOG: CORRECTED})
    assert reload(server).status_code == 200
    server.inject()
    assert {result(server, job).splitlines()[-1] for job in jobs} == {SHOP}
    assert result(server, submit(server, DOG, memory="shop")) == CORRECTED


def test_a_document_that_is_taken_over_still_has_its_memory(server):
    server.inject(hold=True)
    job = submit(server, f"The child eats {server.workers}.\n{DOG}", memory="legal")
    (stored,) = server.config.parent.glob(f"state/documents/*{job.json()['id'].lower()}")
    unfinished = stored.read_bytes()
    server.inject()
    result(server, job)
    stored.write_bytes(unfinished)
    os.utime(stored, (time.time() - 60,) * 2)
    assert result(server, job).splitlines()[-1] == LEGAL


def test_a_broken_file_stops_the_start_and_fails_the_doctor(toy, tmp_path):
    (broken := tmp_path / "shop.tmx").write_text("<tmx><body>\n<tu></body>")
    config = write_config(tmp_path / "models.yaml", toy() | {"memories": {"shop": "shop.tmx"}})
    ended = run("serve", "--config", config, "--port", 0)
    assert ended.returncode and str(broken) in ended.stderr and "Traceback" not in ended.stderr
    examined = run("doctor", "--config", config, "--json")
    assert examined.returncode == 1 and str(broken) in json.loads(examined.stdout)["config_error"]

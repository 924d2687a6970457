"""Streams, and one heavy client beside others. The engine is held still, so no test is timed."""

import json
import signal

import httpx
import pytest

from support.serving import error_of, until
from support.stamps import restamped

DOG, HUND = "The dog is small.", "Das Hund ist klein."
STARVED = """
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle
from ct2serve.core.service import Service

async def no_memory(*_):
    raise MemoryError

def send(self, message, real=RequestResponseCycle.send):
    return no_memory() if self.scope["query_string"] else real(self, message)

Service.translate, RequestResponseCycle.send = no_memory, send
"""


@pytest.fixture(scope="module")
def server(serve_module, toy):
    return serve_module(toy(), faulty=True)


@pytest.fixture(autouse=True)
def no_faults(server):
    yield
    server.inject()


def stream(server, text, **fields):
    return server.client.stream("POST", "/translate", json={"text": text, "stream": True, **fields})


def lines(reply):
    return map(json.loads, reply.iter_lines())


@pytest.mark.parametrize("separator", [" ", "\r\n"])
def test_a_texts_pieces_joined_are_its_translation(server, pairs, separator):
    texts = [separator.join(source for source, _ in pairs[:120]), "", DOG]
    with stream(server, texts) as reply:
        assert reply.headers["content-type"] == "application/x-ndjson"
        *pieces, last = lines(reply)
    assert last == {"done": True}
    joined = ["".join(p["text"] for p in pieces if p["index"] == index) for index in range(3)]
    assert joined == server.translate(texts)
    progress = [piece["progress"] for piece in pieces if piece["index"] == 0]
    assert len(progress) > 2 and progress == sorted(progress) and progress[-1] == 1


def test_a_warning_of_a_later_piece_has_its_line_in_the_whole_text(server):
    with stream(server, f"{DOG}\n" * 300 + "The dog is Հայաստան.") as reply:
        warnings = [each for piece in lines(reply) for each in piece.get("warnings", ())]
    assert {each["line"] for each in warnings} == {301}


def test_pieces_have_the_segments_and_the_capped_warnings_of_the_whole_text(server):
    text = f"{DOG}\nՀայաստան\n" * 300
    (whole,) = server.post(text, segments=True).json()["translations"]
    with stream(server, text, segments=True) as reply:
        *pieces, _ = lines(reply)
    assert len(pieces) > 2
    streamed = [each for piece in pieces for each in piece["segments"]]
    assert [text[each["start"] : each["end"]] for each in streamed] == text.splitlines()
    assert [each["warnings"] for each in streamed] == [s["warnings"] for s in whole["segments"]]
    assert [each for piece in pieces for each in piece["warnings"]] == whole["warnings"]
    *listed, rest = whole["warnings"]
    assert ([each["line"] for each in listed], rest["count"]) == (list(range(2, 101, 2)), 250)


def test_an_error_is_a_status_before_the_first_piece_and_the_last_line_after_it(server):
    assert error_of(server.post(DOG, stream=True, target="ca")) == (400, "unsupported_language")
    assert error_of(server.post(DOG, stream=True, alternatives=1)) == (400, "invalid_option")
    server.inject(poison="cat")
    assert error_of(server.post("The cat eats.", stream=True)) == (500, "translation_failed")
    with stream(server, f"{DOG}\n" * 200 + "The cat eats.") as reply:
        *pieces, last = lines(reply)
    first = next(piece for piece in pieces if piece["text"])  # others only move the progress
    assert (first["text"], last["error"]["code"]) == (f"{HUND}\n", "translation_failed")


@pytest.mark.parametrize("code", ["deadline_passed", "shutting_down"])
def test_a_stream_holds_its_place_and_ends_with_the_reason(serve, toy, code):
    limits = {"max_queued_requests": 1, "request_timeout": 4 if code == "deadline_passed" else 600}
    server = serve(toy(limits=limits, shutdown_grace=0.1), faulty=True)
    server.inject(hold=True)
    with stream(server, ["12", DOG]) as reply:  # the first needs no model
        pieces = lines(reply)
        assert next(pieces)["text"] == "12"
        if code == "shutting_down":
            assert error_of(server.post(DOG)) == (429, "overloaded")
            server.process.terminate()
        assert [piece["error"]["code"] for piece in pieces] == [code]
    server.inject()


def test_a_reader_that_does_not_read_holds_no_model(serve, toy):
    server = serve(toy(admin_keys=["admin"]))
    # Far more than the sockets hold between them.
    with stream(server, "a\n" * 4000, glossary={"a": "𠀀" * 1000}) as reply:
        admin = {"Authorization": "Bearer admin"}
        unloaded = server.client.post("/admin/models/toy/unload", headers=admin)
        assert unloaded.json() == {"status": "unloaded"}
        assert sum(piece.get("text", "").count("𠀀") for piece in lines(reply)) == 4_000_000


@pytest.mark.parametrize("unit", ["dog\n", "is\t"])
def test_only_a_window_of_a_text_is_prepared_and_it_goes_with_its_client(server, unit):
    server.inject(hold=True)
    before = len(server.engine_calls())
    with stream(server, ["12", unit * 100_000]):
        until(lambda: len(server.engine_calls()) == before + 2, "a batch on each replica")
        assert server.metric("queue_sentences") <= 3 * 1024
    until(lambda: server.metric("queue_sentences") == 0)
    server.inject()
    assert server.translate(DOG) == HUND
    assert len(server.engine_calls()) == before + 3


def test_a_glossary_cannot_make_a_reply_of_any_size(server):
    reply = server.post("a " * 200_000, glossary={"a": "b" * 1000})
    assert error_of(reply) == (413, "reply_too_large")


def test_a_long_glossary_translation_passes_through_a_pivot(serve, toy, bundle, tmp_path):
    config = toy()
    languages = [{"sources": ["de"], "targets": ["fr"]}]
    config["models"]["onward"] = {"path": restamped(bundle, tmp_path, languages=languages)}
    term = "".join(map(chr, range(0x4E00, 0x4E00 + 70)))
    server, fields = serve(config), {"source": "en", "target": "fr", "glossary": {"dog": term}}
    assert term in (whole := server.translate(DOG, **fields))
    with stream(server, DOG, **fields) as reply:
        piece, _ = lines(reply)
    assert (piece["text"], piece["warnings"][0]["code"]) == (whole, "pivot")


def test_a_model_that_drains_holds_up_no_load_reload_or_change_of_keys(serve, toy, bundle, clients):
    def config(key, cap=None):
        whole = toy(api_keys=[key], admin_keys=["admin"], max_loaded_models=cap, cpu_threads=4)
        whole["models"]["toy"] |= {"replicas": 1, "threads": 1}
        for name in ("b", "c"):
            whole["models"][name] = {
                "path": bundle,
                "load": "on_demand",
                "replicas": 1,
                "threads": 1,
            }
        return whole

    def ready():
        return server.metric("model_ready")

    server = serve(config("old"), faulty=True)
    warm_ups = len(server.engine_calls())
    server.inject(hold_word="cat")
    busy = clients.submit(server.post, "The cat eats.", "old", model="toy")
    until(lambda: len(server.engine_calls()) > warm_ups)
    admin = {"Authorization": "Bearer admin"}
    unload = clients.submit(server.client.post, "/admin/models/toy/unload", headers=admin)
    until(lambda: ready() == 0)

    assert [server.post(DOG, "old", model=name).status_code for name in "bc"] == [200, 200]
    server.configure(config("new", cap=1))
    server.process.send_signal(signal.SIGHUP)
    server.logged("The config was reloaded")
    assert server.post(DOG, "old").status_code == 401
    assert ready() == server.metric("model_ready", model="c") == 1
    assert not busy.done() and not unload.done()
    server.inject()
    assert (busy.result().status_code, unload.result().status_code) == (200, 200)


def test_after_a_memory_error_a_request_gets_a_reply_or_a_closed_connection(
    serve, toy, runtime_env, tmp_path
):
    (tmp_path / "sitecustomize.py").write_text(STARVED)  # so that it reaches workers too
    server = serve(toy(), {"PYTHONPATH": ":".join([str(tmp_path), *runtime_env.values()])})
    assert error_of(server.post(DOG)) == (503, "out_of_memory")
    with pytest.raises(httpx.RemoteProtocolError, match="disconnected"):
        server.client.post("/translate?no-reply-can-be-sent", json={"text": DOG})

"""Batching, fairness, overload and the cache. The engine is held still, so no test is timed."""

import json
import re
import socket

import pytest

from support.serving import error_of, until


@pytest.fixture
def held(serve, toy, clients):
    """A server of one replica, which is busy with a first sentence until `inject()`."""

    def start(config=None, **settings):
        server = serve(config or toy(cpu_threads=1, **settings), faulty=True)
        warm_ups = len(server.engine_calls())
        server.inject(hold=True)
        server.first = clients.submit(server.post, "A bird.", model="toy", raw=True)
        until(lambda: len(server.engine_calls()) > warm_ups)
        server.later = lambda: server.engine_calls()[warm_ups + 1 :]
        server.queued = lambda count: until(lambda: server.metric("queue_sentences") == count)
        return server

    return start


def test_sentences_of_many_clients_share_a_batch_and_each_gets_its_own(held, clients, pairs):
    server = held()
    short = [pair for pair in pairs if len(pair[0]) < 50][:16]
    replies = [clients.submit(server.translate, source, raw=True) for source, _ in short]
    server.queued(16)
    server.inject()
    assert [reply.result() for reply in replies] == [expected for _, expected in short]
    assert [call["size"] for call in server.later()] == [16]


def test_a_sentence_overtakes_a_document(held, clients, pairs):
    server = held()
    document = clients.submit(server.translate, [source for source, _ in pairs * 4], raw=True)
    server.queued(960)
    sentence = clients.submit(server.translate, "The gate is open.", raw=True)
    server.queued(961)
    server.inject()
    assert len(document.result()) == 960
    assert "Tor" in sentence.result()
    sizes = [call["size"] for call in server.later()]
    assert len(sizes) > 5
    assert sizes.index(1) <= 1


def test_models_take_turns_on_one_budget_of_threads(held, toy, bundle, clients, pairs, tmp_path):
    config = toy(cpu_threads=1)
    (other := tmp_path / "other").symlink_to(bundle)
    config["models"]["other"] = {"path": other}
    server = held(config)
    sources = [source for source, _ in pairs * 4]
    document = clients.submit(server.translate, sources, model="toy", raw=True)
    sentence = clients.submit(server.translate, "The gate is open.", model="other", raw=True)
    server.queued(961)
    assert server.later() == []  # the other model has a free replica, but no thread is free
    server.inject()
    assert document.result() and sentence.result()
    assert [call["path"] for call in server.later()].index(str(other)) <= 1


def test_a_full_server_refuses_at_once_and_still_answers_probes(held, clients):
    server = held(limits={"max_queued_requests": 3})
    waiting = [clients.submit(server.post, "The dog eats.", raw=True) for _ in range(2)]
    server.queued(2)
    reply = server.post("The cat eats.")
    assert error_of(reply) == (429, "overloaded")
    assert int(reply.headers["Retry-After"]) >= 1
    assert server.client.get("/health").status_code == 200
    assert server.client.get("/ready").status_code == 200
    server.inject()
    assert [each.result().status_code for each in (server.first, *waiting)] == [200] * 3
    assert server.post("The cat eats.").status_code == 200


def test_a_request_is_admitted_whole_and_always_by_an_idle_server(held, pairs):
    server = held(limits={"max_queued_characters": 500})
    sources = [source for source, _ in pairs]
    assert error_of(server.post(sources)) == (429, "overloaded")
    assert server.metric("queue_sentences") == 0
    server.inject()
    server.first.result()
    assert len(server.translate(sources)) == len(sources)


@pytest.mark.parametrize("size", [0, 70_000, 2**21])
def test_work_whose_client_has_gone_is_dropped(held, pairs, size):
    server = held()
    body = json.dumps({"text": [source for source, _ in pairs], "raw": True}).encode().ljust(size)
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = f"POST /translate HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)
        server.queued(240)
    server.queued(0)
    server.inject()
    assert server.first.result().status_code == 200
    assert server.later() == []
    assert server.metric("requests_total", route="/translate", status="499") == 1


def test_work_whose_deadline_has_passed_is_dropped(held):
    server = held(limits={"request_timeout": 0.5})
    assert error_of(server.post("The dog eats.")) == (504, "deadline_passed")
    assert server.metric("queue_sentences") == 0


def test_twins_in_flight_are_translated_once(held, clients):
    server = held(cache_size=100)
    replies = [clients.submit(server.translate, "The dog eats.", raw=True) for _ in range(8)]
    server.queued(8)
    server.inject()
    assert len({reply.result() for reply in replies}) == 1
    assert [call["size"] for call in server.later()] == [1]


def test_the_cache_answers_only_for_the_same_sentence_and_options(serve, toy):
    server = serve(toy(cache_size=100), faulty=True)

    def batches(text, **fields):
        before = len(server.engine_calls())
        server.translate(text, **fields)
        return len(server.engine_calls()) - before

    assert batches("The dog eats bread.") == 1
    assert batches("The dog eats bread.") == 0
    assert server.metric("cache_lookups_total", model="toy", result="hit") == 1
    assert batches("The cat eats bread.") == 1
    assert batches("The dog eats bread. The cat eats bread.") == 0
    assert batches("The dog eats bread.", beam_size=3) == 1
    assert batches("The dog eats bread.", alternatives=1) >= 1
    two = "The dog eats bread. The cat eats bread."
    assert batches(two, split_sentences=False) >= 1
    assert server.translate(f" {two}") != server.translate(f" {two}", raw=True)
    assert "Laib" in server.translate("The dog eats bread.", glossary={"bread": "Laib"})
    assert "Laib" not in server.translate("The dog eats bread.")


def test_with_the_cache_off_every_sentence_is_translated(serve, toy):
    server = serve(toy(cache_size=0), faulty=True)
    before = len(server.engine_calls())
    assert server.translate("The dog eats.") == server.translate("The dog eats.")
    assert len(server.engine_calls()) == before + 2


def test_a_lone_request_runs_on_a_second_copy_with_every_core(serve, toy, pairs):
    server = serve(toy({"use_idle_cores": True}), faulty=True)
    assert "A lone request runs on 2 threads, on a second copy" in server.log
    loads = [(call["inter_threads"], call["intra_threads"]) for call in server.engine_calls("load")]
    assert loads == [(2, 1), (1, 2)]
    before = len(server.engine_calls())
    assert server.translate(pairs[0][0], raw=True) == pairs[0][1]
    assert server.translate([pair[0] for pair in pairs], raw=True) == [pair[1] for pair in pairs]
    lone, *large = (call["threads"] for call in server.engine_calls()[before:])
    assert (lone, set(large)) == (2, {1})


@pytest.mark.parametrize(
    ("faults", "threads", "said"),
    [
        ({"slow": 1}, 2, r"runs on 2 threads, on a second copy .* That was [\d.]+ times as fast"),
        ({"slow": 2}, 1, r"a second copy on 2 threads was only 0\.\d+ times as fast"),
        ({"second_error": "failed to allocate memory"}, 1, "could not be made: failed to allocate"),
    ],
    ids=["faster", "slower", "no memory"],
)
def test_auto_keeps_the_second_copy_only_where_it_wins(serve, t5, faults, threads, said):
    config = {"server": {"cpu_threads": 2}, "models": {"t5": {"path": t5, "device": "cpu"}}}
    server = serve(config, faulty=faults)
    assert re.search(said, server.log)
    assert "Haus" in server.translate("The house is big.", target="de", raw=True)
    assert server.engine_calls()[-1]["threads"] == threads

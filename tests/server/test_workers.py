"""A server with workers is still one server. `make test-workers` runs more tests on one."""

import concurrent.futures
import contextlib
import os
import shutil
import signal
import socket
import threading

import httpx
import psutil
import pytest

from support.serving import error_of, run, until

DOG, HUND = "The dog is small.", "Das Hund ist klein."


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def workers_of(server):
    return psutil.Process(server.process.pid).children()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def client_of():
    """Makes a client whose one connection is to this worker. The others are paused meanwhile."""
    with contextlib.ExitStack() as stack:

        def connect(server, worker):
            others = [each for each in workers_of(server) if each != worker]
            limits = httpx.Limits(max_connections=1, keepalive_expiry=None)
            client = httpx.Client(base_url=server.url, timeout=120, trust_env=False, limits=limits)
            for each in others:
                each.suspend()
            until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in others))
            try:
                stack.enter_context(client).get("/health")
            finally:
                for each in others:
                    each.resume()
            return client

        yield connect


@pytest.fixture
def start(serve, toy, client_of):
    """A server of two workers and one replica, with a client for each worker in `clients`."""

    def start(model=None, **settings):
        config = toy(model, **{"workers": 2, "cpu_threads": 1} | settings)
        server = serve(config, faulty=True, workers=None)
        server.workers = workers_of(server)
        server.clients = [client_of(server, worker) for worker in server.workers]
        return server

    return start


def post(client, text, key=None, **fields):
    return client.post("/translate", json={"text": text, **fields}, headers=key and bearer(key))


def text_of(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["translations"][0]["text"]


def occupy_the_engine(server, clients, client):
    before = len(server.engine_calls())
    server.inject(hold=True)
    reply = clients.submit(post, client, "A bird.", raw=True)
    until(lambda: len(server.engine_calls()) > before)
    return reply


@pytest.mark.any_runtime
def test_one_is_the_default_and_needs_no_other_process(serve, toy):
    assert workers_of(serve(toy(), workers=None)) == []


def test_a_wrong_number_of_workers_is_named():
    for number in (0, 65, "two"):
        result = run("serve", "--workers", number)
        assert result.returncode == 2 and "is not a number from 1 to 64" in result.stderr


def test_the_workers_share_batches_and_hold_no_weights(start, client_of, clients, pairs):
    server = start()
    first = occupy_the_engine(server, clients, client_of(server, server.workers[0]))
    replies = [
        clients.submit(post, client, source, raw=True)
        for client, (source, _) in zip(server.clients, pairs, strict=False)
    ]
    until(lambda: server.metric("queue_sentences") == 2)
    server.inject()
    assert [text_of(reply.result()) for reply in replies] == [wanted for _, wanted in pairs[:2]]
    assert first.result().status_code == 200 and server.engine_calls()[-1]["size"] == 2
    for worker in server.workers:
        assert not any("libctranslate2" in each.path for each in worker.memory_maps())


def test_the_only_socket_with_an_address_is_the_port(start):
    server = start()
    for process in (psutil.Process(server.process.pid), *server.workers):
        assert {each.laddr for each in process.net_connections("unix")} == {""}
        assert {each.laddr.port for each in process.net_connections("inet")} == {server.port}


@pytest.mark.any_runtime
def test_the_metrics_and_the_usage_are_totals(start):
    server = start(cache_size=100)
    for client in server.clients * 3:
        assert text_of(post(client, DOG)) == HUND
    assert post(server.clients[0], "The dog is Հայաստան.").json()["translations"][0]["warnings"]
    until(lambda: server.metric("requests_total", route="/translate") == 7)
    assert server.metric("cache_lookups_total", result="hit") == 5
    assert server.metric("warnings_total") > 0 and server.metric("workers") == 2
    for client in server.clients:
        assert client.get("/v2/usage").json()["character_count"] == 6 * len(DOG) + 20
    together = sum(each.memory_info().rss for each in server.workers)
    assert server.metric("resident_memory_bytes", prefix="process") > together


@pytest.mark.any_runtime
def test_a_keys_limits_hold_across_the_workers(start):
    keys = [{"key": "few", "requests_per_minute": 3}, {"key": "short", "characters_per_minute": 40}]
    one, other = start(api_keys=keys).clients
    assert [post(each, DOG, "few").status_code for each in (one, other) * 2] == [200] * 3 + [429]
    assert [post(each, DOG, "short").status_code for each in (one, other, one)] == [200, 200, 429]


@pytest.mark.any_runtime
def test_the_queues_and_the_buffers_limits_hold_across_the_workers(start, client_of, clients):
    server = start(limits={"max_queued_requests": 2, "max_buffered_bytes": 150_000})
    one, other = server.clients
    large = b'{"text": "The dog eats."}'.ljust(100_000)
    waiting = [occupy_the_engine(server, clients, client_of(server, server.workers[0]))]
    waiting.append(clients.submit(one.post, "/translate", content=large))
    until(lambda: server.metric("queue_sentences") == 1)
    assert "as much work waiting" in post(other, DOG).text
    assert "as many large requests" in other.post("/translate", content=large).text
    server.inject()
    assert [reply.result().status_code for reply in waiting] == [200, 200]
    until(lambda: other.post("/translate", content=large).status_code == 200)


@pytest.mark.any_runtime
def test_a_reload_has_reached_every_worker_when_it_returns(start, toy, clients):
    server = start(api_keys=["old"], admin_keys=["admin"])
    one, other = server.clients
    config = toy(workers=3, cpu_threads=1, api_keys=["new"], admin_keys=["admin"])
    server.configure(config | {"glossaries": {"pets": {"dog": "Köter"}}})
    server.workers[1].suspend()
    reload = clients.submit(one.post, "/admin/reload", headers=bearer("admin"))
    until(lambda: server.post(DOG, "new").status_code == 200 if not reload.done() else True)
    assert not reload.done()
    server.workers[1].resume()
    assert reload.result().json()["needs_restart"] == ["workers"]
    for client in (other, one):
        assert post(client, DOG, "old").status_code == 401
        assert "Köter" in text_of(post(client, DOG, "new", glossary="pets"))
    assert server.log.count("The config was reloaded") == 1


@pytest.mark.any_runtime
def test_any_worker_shows_a_documents_progress_and_cancels_it(start):
    server = start()
    one, other = server.clients
    server.inject(hold=True)
    job = one.post("/documents", files={"file": ("a.txt", f"{DOG}\n".encode() * 500)}).json()
    until(lambda: server.metric("queue_sentences"))
    assert other.get(path := f"/documents/{job['id']}").json()["status"] == "translating"
    assert other.delete(path).status_code == 204
    assert one.get(path).status_code == 404
    assert server.metric("queue_sentences") == 0
    server.inject()


@contextlib.contextmanager
def under_load(clients, http_clients, pairs):
    """Each client sends without a pause. Yields its right answers so far, and its future."""
    done, counts = threading.Event(), [0] * len(http_clients)

    def send(index, client):
        while not done.is_set():
            source, wanted = pairs[(index + counts[index]) % len(pairs)]
            assert text_of(post(client, source, raw=True).raise_for_status()) == wanted
            counts[index] += 1

    futures = [clients.submit(send, *each) for each in enumerate(http_clients)]
    try:
        until(lambda: min(counts) > 5 or any(each.done() for each in futures))
        yield counts, futures
    finally:
        done.set()
        concurrent.futures.wait(futures)


def last_batch_size(server):
    return server.engine_calls()[-1]["size"]


@pytest.mark.any_runtime
def test_a_worker_killed_under_load_fails_only_its_own_requests(start, client_of, clients, pairs):
    server = start()
    victim, survivor = server.workers
    loaded = [client_of(server, worker) for worker in (survivor, victim) * 4]
    with under_load(clients, loaded, pairs) as (counts, futures):
        server.inject(hold=True)  # so that every client has a request under way
        server.client = server.clients[1]
        # The batch that is held may have any number of their sentences, and even all of them.
        until(lambda: server.metric("queue_sentences") + last_batch_size(server) == len(loaded))
        answered, seconds = sum(counts), server.metric("cpu_seconds_total", prefix="process")
        victim.kill()
        server.inject()
        until(lambda: server.metric("worker_restarts_total") == 1 and server.metric("workers") == 2)
        seen = list(counts)
        until(lambda: all(now > then for now, then in zip(counts[::2], seen[::2], strict=True)))
    assert [each.exception() for each in futures[::2]] == [None] * 4
    for each in futures[1::2]:  # one that was between two requests has connected again
        assert isinstance(each.exception(), httpx.TransportError | None)
    assert any(each.exception() for each in futures[1::2])
    assert f"Worker {victim.pid} crashed with signal 9" in server.log
    assert server.metric("requests_total", status="200", route="/translate") >= answered
    assert server.metric("cpu_seconds_total", prefix="process") >= seconds
    (replacement,) = set(workers_of(server)) - {survivor}
    assert text_of(post(client_of(server, replacement), DOG)) == HUND
    assert server.stop() == 0 and "Traceback" not in server.log


@pytest.mark.any_runtime
def test_a_dead_workers_sentences_places_and_holds_are_given_back(start, client_of, clients, pairs):
    server = start(limits={"max_queued_requests": 2}, admin_keys=["admin"])
    doomed, server.client = server.clients
    first = occupy_the_engine(server, clients, client_of(server, server.workers[1]))
    clients.submit(post, doomed, [source for source, _ in pairs], raw=True)
    until(lambda: server.metric("queue_sentences") == len(pairs))
    assert error_of(server.post(DOG)) == (429, "overloaded")
    server.workers[0].kill()
    until(lambda: server.metric("queue_sentences") == 0)
    assert server.translate("12") == "12"  # it needs a place in the queue, and no engine
    server.inject()
    assert first.result().status_code == 200
    unloaded = server.client.post("/admin/models/toy/unload", headers=bearer("admin"))
    assert unloaded.json() == {"status": "unloaded"}


def test_a_new_worker_has_the_tokenizer_that_suits_the_loaded_weights(
    start, client_of, bundle, tmp_path
):
    server = start({"path": (path := shutil.copytree(bundle, tmp_path / "model"))})
    shutil.rmtree(path)
    for worker in server.workers:
        worker.kill()
    assert text_of(httpx.post(f"{server.url}/translate", json={"text": DOG}, timeout=120)) == HUND


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGTERM], ids=["stuck", "SIGTERM"])
@pytest.mark.any_runtime
def test_a_worker_that_hangs_or_is_told_to_stop_is_replaced(start, how):
    server = start(stuck_timeout=1)
    (victim, _), server.client = server.workers, server.clients[1]
    victim.send_signal(how)
    until(lambda: server.metric("worker_restarts_total") == 1 and server.metric("workers") == 2)
    said = "has not answered for 5 s" if how == signal.SIGSTOP else "stopped"
    assert f"Worker {victim.pid} {said}" in server.log
    assert server.translate(DOG) == HUND


@pytest.mark.any_runtime
def test_no_process_outlives_a_main_process_that_is_killed_under_load(start, clients, pairs):
    server = start()
    with under_load(clients, server.clients, pairs) as (_, futures):
        server.workers[0].suspend()  # it cannot notice by itself
        server.process.kill()
        until(lambda: all(map(has_ended, server.workers)))
        concurrent.futures.wait(futures)
    from_suspended, from_running = (each.exception() for each in futures)
    assert isinstance(from_suspended, httpx.TransportError)
    if isinstance(from_running, httpx.HTTPStatusError):  # that worker answered just before it ended
        assert error_of(from_running.response) == (503, "shutting_down")
    else:
        assert isinstance(from_running, httpx.TransportError)
    assert server.process.wait() == -signal.SIGKILL
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port)).close()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["systemd", "Ctrl-C"])
def test_a_signal_to_every_process_is_one_clean_stop(start, clients, number):
    server = start()
    replies = [occupy_the_engine(server, clients, server.clients[0])]
    replies.append(clients.submit(post, server.clients[1], DOG))
    until(lambda: server.metric("queue_sentences") == 1)
    for pid in (server.process.pid, *(worker.pid for worker in server.workers)):
        os.kill(pid, number)
    server.logged(r"Stopping, with 2 request\(s\)")
    server.inject()
    assert [reply.result().status_code for reply in replies] == [200, 200]
    assert server.process.wait(60) == 0 and all(map(has_ended, server.workers))
    assert " ERROR " not in server.log and server.log.count("Stopping") == 1


@pytest.mark.any_runtime
def test_a_server_whose_workers_cannot_start_ends(serve, toy, tmp_path):
    (tmp_path / "fastapi.py").write_text("raise SystemExit(3)")  # only workers import it
    server = serve(toy(), {"PYTHONPATH": str(tmp_path)}, wait=False, workers=2)
    assert server.process.wait(60) == 1
    assert "crashed with status 3. That makes 3 in a row" in server.log
    assert "Ready." not in server.log and "Traceback" not in server.log

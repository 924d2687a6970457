"""A real server on fake cards. Every request must get its answer, and the process must not crash.

The answers hold no real words, so requests are `raw`: the text pipeline would try to repair them.
"""

import contextlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ct2serve.bundle.stamp import Shortlist, read_stamp
from ct2serve.workflows.shortlist.copy import write_list
from support.serving import error_of, until
from support.stamps import restamped

ADMIN = {"Authorization": "Bearer admin"}
SENTENCES = [f"The dog eats {number}." for number in range(100)]
FULL_BATCH = 64  # sentences, with a budget of 1,024


@pytest.fixture
def start(serve, bundle, tmp_path):
    """Serves toy models with these settings. At the end, each server must stop cleanly."""
    servers = []
    brief = restamped(bundle, tmp_path, max_target_tokens=48)  # the fake never ends a sentence

    def start(gpu, settings=None, **models):
        usual = {"path": brief, "device": "all", "beam_size": 1}
        config = {
            "server": {"cache_size": 0, "admin_keys": ["admin"], **(settings or {})},
            "models": {name: usual | model for name, model in models.items()},
        }
        servers.append(server := serve(config, env=gpu.env))
        server.settings = config
        return server

    yield start
    for server in servers:
        assert server.stop() == 0, server.log
        assert "wrong card" not in server.log and "Traceback" not in server.log


def answered(server, count=1, model="a"):
    texts = server.translate((SENTENCES * 4)[:count], model=model, raw=True)
    return len(texts) == count and all(texts)


@contextlib.contextmanager
def under_load(server):
    """Three clients send without a pause, and each of their requests must be answered."""
    done = threading.Event()

    def client():
        while not done.is_set():
            assert answered(server, 4)

    with ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(client) for _ in range(3)]
        try:
            yield
        finally:
            done.set()
    for each in clients:
        each.result()


@pytest.mark.parametrize(("cards", "replicas"), [(1, 1), (2, 3)])
def test_a_shortage_of_memory_costs_no_request(host, start, pools, cards, replicas):
    gpu = host(cards=(86,) * cards, pools=pools)
    server = start(gpu, a={"replicas": replicas, "max_batch_tokens": 1024})
    gpu.inject(largest=70_000)
    with ThreadPoolExecutor(6) as clients:
        counts = [FULL_BATCH * cards * replicas, *[30] * 5]  # one fills every replica's batch
        assert all(clients.map(answered, [server] * 6, counts))
    assert server.metric("engine_faults_total", kind="out_of_memory") > 0
    assert server.metric("batch_budget_tokens") < 1024

    gpu.inject(largest=1)  # not even one sentence fits, and every replica is left with the error
    assert error_of(server.post(SENTENCES[:12], raw=True)) == (503, "out_of_memory")
    gpu.inject()
    assert all(answered(server) for _ in range(2 * cards * replicas))
    assert server.metric("engine_faults_total", kind="fatal") == 0
    assert server.log.count("is ready on") == 1


def test_without_pools_the_images_setting_keeps_the_allocators_cache(host, start, runtime):
    """With neither it nor the cache turned off, the first shortage ends in a segmentation fault."""
    if runtime.version.major > 3:
        pytest.skip("this release's allocator is mended")
    dockerfile = (Path(__file__).parents[2] / "docker/Dockerfile").read_text()
    setting = re.search(r"^ENV GLIBC_TUNABLES=(.+)", dockerfile, re.MULTILINE)[1]
    gpu = host(cards=(86, 86), pools=False)
    assert f"GLIBC_TUNABLES={setting}" in start(gpu, a={"max_batch_tokens": 32}).log

    gpu.env["GLIBC_TUNABLES"] = setting
    server = start(gpu, a={"replicas": 2, "max_batch_tokens": 32})
    assert "GLIBC_TUNABLES" not in server.log
    # The cache keeps the blocks of the trial at load, so only a far larger batch asks for memory.
    gpu.inject(largest=1)
    reply = server.post(["the dog " * 55] * 4, raw=True, beam_size=10)
    assert error_of(reply) == (503, "out_of_memory")
    gpu.inject()
    with ThreadPoolExecutor(6) as clients:
        assert all(clients.map(answered, [server] * 6, [20] * 6))


def test_unloading_reloading_and_eviction_under_load(host, start, pools):
    model = {"replicas": 2, "max_batch_tokens": 256}
    server = start(
        host(cards=(86, 86), pools=pools),
        {"max_loaded_models": 1},
        a=model,
        b=model | {"load": "on_demand"},
    )
    with under_load(server):
        assert server.client.post("/admin/models/a/unload", headers=ADMIN).status_code == 200
        assert answered(server)
        assert answered(server, model="b")
        assert answered(server)
        server.settings["models"]["a"]["beam_size"] = 2
        server.configure(server.settings)
        assert server.client.post("/admin/reload", headers=ADMIN).status_code == 200
        assert answered(server)
    assert server.log.count("Model 'a' is ready on cuda:0,cuda:1") >= 4
    assert "Model 'b' was unloaded" in server.log


def test_sigterm_lets_the_requests_under_way_finish(host, start, pools):
    server = start(host(cards=(86, 86), pools=pools), a={"replicas": 2, "max_batch_tokens": 32})
    with ThreadPoolExecutor(1) as client:
        reply = client.submit(server.translate, SENTENCES * 5, raw=True)
        until(lambda: server.metric("queue_sentences") or reply.done())
        server.process.terminate()
        assert len(reply.result()) == 500
    assert server.process.wait(60) == 0


def test_a_lowered_budget_survives_a_recovery(host, start):
    gpu = host(cards=(86,))
    server = start(gpu, a={"max_batch_tokens": 1024})
    gpu.inject(largest=70_000)
    assert answered(server, FULL_BATCH)
    lowered = server.metric("batch_budget_tokens")
    assert lowered < 1024

    gpu.inject(lost=True)
    assert error_of(server.post(SENTENCES[0], raw=True)) == (503, "model_failed")
    until(lambda: server.log.count("is ready on") == 2 and server.metric("model_ready"))
    assert answered(server)
    assert server.metric("batch_budget_tokens") == lowered


def test_a_load_that_ran_out_of_memory_does_not_spoil_the_next(host, start, pools):
    gpu = host(cards=(86, 86), pools=pools)
    server = start(gpu, a={"max_batch_tokens": 256, "load": "on_demand"})
    gpu.inject(largest=1000)
    assert "out of memory" in server.post("The dog eats.").json()["error"]["message"]
    gpu.inject()
    assert server.client.post("/admin/reload", headers=ADMIN).status_code == 200
    assert answered(server)


def test_all_uses_cards_of_different_kinds_and_each_shows_its_memory(host, start, bundle):
    gpu = host(cards=(86, 61, 86), mib=1000)
    server = start(gpu, a={"max_batch_tokens": 256})
    assert server.models()["a"]["device"] == "cuda:0,cuda:1,cuda:2"
    assert answered(server, 100)

    def used(card):
        return server.metric("gpu_memory_used_bytes", device=f"cuda:{card}")

    weights = (bundle / "model.bin").stat().st_size
    until(lambda: all(used(card) > weights * 0.9 for card in range(3)))
    assert server.metric("gpu_memory_total_bytes") == 3 * 1000 * 2**20
    server.client.post("/admin/models/a/unload", headers=ADMIN)
    until(lambda: sum(map(used, range(3))) == 0)


def test_the_budget_follows_the_free_memory_and_the_other_models(host, start):
    def budget(server):
        assert "[fake-gpu] out of memory" not in server.log  # so the estimate held in the trial
        return server.metric("batch_budget_tokens", model="a")

    gpu = host(cards=(86,), mib=100)
    alone = budget(start(gpu, a={}))
    other = {"load": "on_demand"}
    sharing = start(gpu, a={}, b=other, on_cpu=other | {"device": "cpu"})
    assert 1024 < alone < 16384
    assert alone * 0.4 < budget(sharing) <= alone / 2
    assert answered(sharing, model="b")


def test_the_trial_lowers_a_configured_budget_that_does_not_fit(host, start):
    server = start(host(cards=(86,), mib=10), a={"max_batch_tokens": 8192})
    assert server.metric("batch_budget_tokens") < 8192
    assert "max_batch_tokens is 8192" in server.log
    assert answered(server, 100)
    assert server.metric("engine_faults_total") == 0


@pytest.fixture
def int8(bundle, tmp_path):
    """The toy model, with a stamp that makes `auto` take int8."""
    path = restamped(bundle, tmp_path, "int8", quantization="int8", max_target_tokens=48)
    return {"path": path, "max_batch_tokens": 256}


@pytest.mark.parametrize("rows", [1, 100], ids=["warm-up", "trial"])
def test_auto_stays_on_a_card_whose_cublas_refuses_int8(host, start, int8, rows):
    gpu = host(cards=(86,))
    gpu.inject(int8_rows=rows)
    server = start(gpu, a=int8 | {"device": "auto"}, b=int8 | {"compute_type": "int8"})
    chosen, fixed = server.models().values()
    assert (chosen["device"], chosen["compute_type"]) == ("cuda:0", "float16")
    assert "refused to compute in int8 on its card" in chosen["warnings"][-1]
    assert chosen["warnings"][-1] in server.log
    assert answered(server, 20)
    assert fixed["status"] == "failed" and "Set another `compute_type`" in fixed["reason"]


def test_a_refusal_of_int8_after_the_load_is_met_once(host, start, int8):
    server = start(gpu := host(cards=(86,)), a=int8)
    assert server.models()["a"]["compute_type"] == "int8_float16"
    gpu.inject(int8_rows=1)
    assert error_of(server.post(SENTENCES[0], raw=True)) == (503, "model_failed")
    until(lambda: server.models()["a"]["compute_type"] == "float16")
    assert answered(server) and server.client.get("/health").status_code == 200


def test_a_model_with_no_output_bias_uses_its_shortlist_only_on_the_cpu(
    host, serve, bundle, tmp_path
):
    path = restamped(bundle, tmp_path, max_target_tokens=48)
    listed = Shortlist(source="en", targets=("de",), tokens=1)
    write_list(path, read_stamp(path), listed, ["\tDas\n"])
    entry = {"path": path, "shortlist": True, "max_batch_tokens": 64}
    models = {name: entry | {"device": name} for name in ("cuda", "cpu")}
    server = serve({"models": models}, env=host(cards=(86,)).env, faulty=True)
    for name, used in (("cuda", False), ("cpu", True)):
        before = len(server.engine_calls())
        server.post("The dog eats the bread today.", model=name)
        assert server.engine_calls()[before]["listed"] is used
        assert ("is not used on a GPU" in " ".join(server.models()[name]["warnings"])) is not used


def test_a_checker_runs_on_a_card_or_says_why_it_takes_the_cpu(
    host, serve, bundle, checker, runtime
):
    config = {"models": {"a": {"path": bundle}}, "checker": {"path": checker}}
    server = serve(config, env=host(cards=(86,)).env)
    shown = server.client.get("/models").json()["checker"]
    if runtime.version.major > 3:
        assert (shown["device"], shown["reason"]) == ("cuda:0", None)
    else:
        assert shown["device"] == "cpu" and "4.0.0 or later" in shown["reason"]
    pair = {"text": "The house is very small.", "translation": "Das Haus ist sehr klein."}
    reply = server.client.post("/quality", json={"source": "en", "target": "de", "pairs": [pair]})
    assert reply.json()["pairs"][0]["quality"] is not None
    assert server.stop() == 0 and "wrong card" not in server.log

"""Starting, stopping, and models that come and go."""

import shutil
import signal
import socket

import pytest

from support.serving import error_of, run, until, write_config
from support.stamps import restamped

ADMIN = {"Authorization": "Bearer admin-key"}


def reload(server):
    return server.client.post("/admin/reload", headers=ADMIN)


def statuses(server):
    return {name: model["status"] for name, model in server.models().items()}


def in_the_engine(server, clients, text="The dog eats."):
    before = len(server.engine_calls())
    server.inject(hold=True)
    reply = clients.submit(server.post, text)
    until(lambda: len(server.engine_calls()) > before)
    return reply


def test_a_server_is_alive_before_it_is_ready(serve, toy):
    server = serve(toy(), faulty=True, wait=False)
    server.inject(hold_load=True)
    server.wait(ready=False)
    assert server.client.get("/health").status_code == 200
    assert error_of(server.client.get("/ready")) == (503, "starting")
    assert statuses(server) == {"toy": "loading"}
    server.inject()
    until(lambda: server.client.get("/ready").status_code == 200)


def test_a_port_in_use_is_a_short_message(toy, tmp_path, runtime_env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config = write_config(tmp_path / "models.yaml", toy())
        result = run("serve", "--config", config, "--port", taken.getsockname()[1], env=runtime_env)
    assert result.returncode == 1
    assert "already in use" in result.stderr
    assert "Traceback" not in result.stderr


def test_sigterm_lets_accepted_requests_finish(serve, toy, clients):
    server = serve(toy(shutdown_delay=5), faulty=True)
    reply = in_the_engine(server, clients)
    server.process.terminate()
    server.logged("Stopping")
    assert error_of(server.client.get("/ready")) == (503, "shutting_down")
    server.inject()
    assert reply.result().status_code == 200
    assert server.process.wait(60) == 0


def test_a_request_that_outlasts_the_grace_is_told_so(serve, toy, clients):
    server = serve(toy(shutdown_grace=0.5), faulty=True)
    reply = in_the_engine(server, clients)
    server.process.terminate()
    assert error_of(reply.result()) == (503, "shutting_down")
    assert server.process.wait(60) == 0
    assert "Traceback" not in server.log


def test_sighup_adds_and_removes_models(serve, toy, bundle):
    server = serve(toy())
    server.configure({"models": {"next": {"path": bundle}}})
    server.process.send_signal(signal.SIGHUP)
    server.logged("The config was reloaded")
    assert statuses(server) == {"next": "ready"}
    assert server.post("The dog eats.").json()["translations"][0]["model"] == "next"
    assert server.metric("model_info", model="toy") == 0


def test_a_new_version_warms_up_before_it_takes_traffic(serve, toy, bundle, clients, tmp_path):
    path = shutil.copytree(bundle, tmp_path / "model")
    server = serve(toy({"path": path}, admin_keys=["admin-key"], cache_size=100), faulty=True)
    server.translate("The dog eats.")
    shutil.rmtree(path)
    restamped(bundle, tmp_path, "model", converter_version="2.23.0")
    server.inject(hold_load=True)
    reloaded = clients.submit(reload, server)
    until(lambda: len(server.engine_calls("load")) == 2)
    assert server.post("The cat eats.").status_code == 200
    assert server.models()["toy"]["converter_version"] != "2.23.0"
    server.inject()
    assert reloaded.result().json()["models"][0]["converter_version"] == "2.23.0"
    before = len(server.engine_calls())
    server.translate("The dog eats.")
    assert len(server.engine_calls()) == before + 1  # not the old version's cached answer


def test_a_request_under_way_outlives_its_models_removal(serve, toy, bundle, clients):
    server = serve(toy(admin_keys=["admin-key"]), faulty=True)
    reply = in_the_engine(server, clients)
    config = toy(admin_keys=["admin-key"])
    server.configure(config | {"models": {"next": {"path": bundle, "load": "on_demand"}}})
    assert reload(server).status_code == 200
    server.inject()
    assert reply.result().json()["translations"][0]["model"] == "toy"


@pytest.mark.parametrize("fault", ["syntax", "key", "stamp", "load", "keys"])
def test_a_bad_config_or_bundle_changes_nothing(serve, toy, bundle, tmp_path, fault):
    server = serve(toy(admin_keys=["admin-key"]), faulty=True)
    before = server.models()
    config = toy({"beam_size": 3}, limits={"max_texts": 1})
    if fault == "key":
        config["models"]["toy"]["beem_size"] = 2
    elif fault == "stamp":
        config["models"]["toy"]["path"] = restamped(bundle, tmp_path, converter_version="9.0")
    elif fault == "load":
        server.inject(load_error="variable encoder/layer_norm/beta not found")
    elif fault == "keys":
        config["server"]["api_keys"] = [{"key_env": "A_VARIABLE_THAT_IS_NOT_SET"}]
    server.configure(config)
    if fault == "syntax":
        server.config.write_text("models: [")
    assert error_of(reload(server)) == (409, "reload_refused")
    assert server.models() == before
    assert len(server.translate(["The dog eats.", "The cat eats."])) == 2
    assert server.metric("reloads_total", result="refused") == 1


def test_a_reload_names_what_needs_a_restart_and_converts_nothing(serve, toy, checkpoint):
    server = serve(toy(admin_keys=["admin-key"]))
    config = toy(admin_keys=["admin-key"], cpu_threads=1)
    config["models"]["new"] = {"convert": checkpoint}
    server.configure(config)
    reply = reload(server).json()
    assert reply["needs_restart"] == ["cpu_threads"]
    assert reply["models"][1]["status"] == "refused"
    assert f"`ct2serve convert {checkpoint}" in reply["models"][1]["reason"]


def test_a_hundred_models_share_two_places(serve, bundle, clients, pairs):
    entry = {"path": bundle, "load": "on_demand", "beam_size": 1}
    models = {f"m{number}": entry for number in range(100)}
    server = serve({"server": {"max_loaded_models": 2}, "models": models})
    assert set(statuses(server).values()) == {"unloaded"}
    assert server.client.get("/ready").status_code == 200
    asked = {f"m{number}": pairs[number] for number in range(0, 100, 13)}
    replies = {
        name: clients.submit(server.translate, source, model=name, raw=True)
        for name, (source, _) in asked.items()
    }
    assert {name: reply.result() for name, reply in replies.items()} == {
        name: expected for name, (_, expected) in asked.items()
    }
    assert server.metric("model_ready") == 2


def test_a_model_unloads_when_idle_or_told_and_comes_back(serve, toy, bundle):
    config = toy({"idle_timeout": 0.2}, admin_keys=["admin-key"])
    config["models"]["kept"] = {"path": bundle}
    server = serve(config)
    until(lambda: statuses(server) == {"toy": "unloaded", "kept": "ready"})
    unloaded = server.client.post("/admin/models/kept/unload", headers=ADMIN)
    assert unloaded.json() == {"status": "unloaded"}
    for name in ("toy", "kept"):
        assert "Tor" in server.translate("The gate is open.", model=name)

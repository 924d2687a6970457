"""The alert rules, the dashboard and the autoscaler, against what a real server exports."""

import json
import re
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from support import fake_gpu
from support.programs import program
from support.serving import until, write_config

DOCKER = Path(__file__).parents[2] / "docker"
RULES = yaml.safe_load((DOCKER / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((DOCKER / "grafana/dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]


@pytest.fixture(scope="module")
def server(serve_module, bundle, runtime, tmp_path_factory):
    """One model is on the fake GPU, so that a card has figures. The checker is refused."""
    models = {
        "toy": {"path": bundle, "device": "cpu"},
        "on-card": {"path": bundle, "device": "cuda", "max_batch_tokens": 64},
        "absent": {},
    }
    env = fake_gpu.build(tmp_path_factory.mktemp("fake-gpu"), runtime.folder)
    server = serve_module({"models": models, "checker": {"path": "absent"}}, env=env)
    until(lambda: server.metric("gpu_memory_total_bytes"))
    server.translate("Ωμέγα ☃ 語", model="toy")  # none of it is in the vocabulary: a warning
    return server


def test_every_metric_that_is_named_is_served(server):
    served = {
        sample.name
        for family in text_string_to_metric_families(server.client.get("/metrics").text)
        for sample in family.samples
    }
    scaling = ["kubernetes/prometheus-adapter.yaml", "kubernetes/base/scaling.yaml"]
    texts = [*QUERIES, *(rule["expr"] for rule in RULES)]
    texts += [(DOCKER / name).read_text() for name in scaling]
    named = set(re.findall(r"(?<![:\w])(?:ct2serve|process)_\w+", " ".join(texts)))
    assert "ct2serve_queue_sentences" in named
    assert named - served == set()


def test_every_alert_has_a_unit_test_in_which_it_fires():
    tests = yaml.safe_load((DOCKER / "prometheus/alerts_test.yml").read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    fired = {case["alertname"] for case in cases if case.get("exp_alerts")}
    assert fired == {rule["alert"] for rule in RULES if "alert" in rule}


@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules alerts_test.yml"])
def test_promtool_passes(command):
    result = subprocess.run(
        [program("promtool"), *command.split()],
        cwd=DOCKER / "prometheus",
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def prometheus(server, tmp_path):
    """Answers a query from a real Prometheus, which scrapes the server and runs our rules."""
    config = yaml.safe_load((DOCKER / "prometheus/prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [DOCKER / "prometheus" / name for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{server.port}"]}]
    write_config(tmp_path / "prometheus.yml", config)
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    log = tmp_path / "log"
    with log.open("w") as file:
        process = subprocess.Popen(
            [program("prometheus"), *flags, "--web.listen-address=127.0.0.1:0"],
            cwd=tmp_path,
            stderr=file,
        )
    try:
        until(lambda: "ready to receive web" in log.read_text(), "Prometheus's start")
        address = re.search(r'"Listening on".* address=(\S+)', log.read_text())[1]
        with httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as client:

            def query(text):
                reply = client.get("/api/v1/query", params={"query": text})
                assert reply.status_code == 200, reply.text
                return reply.json()["data"]["result"]

            yield query
    finally:
        process.kill()
        process.wait()


def test_prometheus_fills_every_panel_and_notices_a_refused_model(prometheus):
    until(lambda: prometheus("job_status:ct2serve_requests:rate5m"), "two scrapes")
    for query in QUERIES:
        filled = re.sub(r"\$(instance|model)", ".*", query).replace("$__rate_interval", "5m")
        assert prometheus(filled), query
    alerts = prometheus('ALERTS{alertname="Ct2serveModelNotServing"}')
    assert [alert["metric"]["model"] for alert in alerts] == ["absent"]
    (alert,) = until(lambda: prometheus('ALERTS{alertname="Ct2serveCheckerDown"}'), "its alert")
    assert alert["metric"]["model"] == "checker"

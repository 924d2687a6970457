import json

import pytest
import yaml

from ct2serve.core.engine.host import probe_host
from ct2serve.workflows.bench.tuning import best_workers, tune
from ct2serve.workflows.sentences import read_sentences, split_lines
from support.serving import run

BRIEF = ("--seconds", "0.3")
CORES = probe_host().cpus


@pytest.fixture(scope="module")
def server(serve_module, bundle):
    keys = ["open", {"key": "few", "requests_per_minute": 4}]
    return serve_module({"server": {"api_keys": keys}, "models": {"toy": {"path": bundle}}})


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_bytes(b"\xef\xbb\xbfThe dog eats.\r\n\r\nThe gate is open.\r\n")
    return tmp_path / "text"


def test_a_file_as_people_save_it(text):
    assert read_sentences(text) == ["The dog eats.", "The gate is open."]


def test_a_bundle_gets_a_table_and_a_plot(bundle, tmp_path):
    result = run("bench", bundle, *BRIEF, "--clients", 1, 4, "--plot", tmp_path / "plot.svg")
    heading, *rows = result.stdout.splitlines()
    assert heading.split()[:2] == ["sentences/s", "tokens/s"]
    assert [(row.split()[0], row.split()[-1]) for row in rows] == [("1", "none"), ("4", "none")]
    assert "4 client(s)" in (tmp_path / "plot.svg").read_text()


def test_the_figures_agree_with_the_servers_own(server, text):
    before = server.metric("requests_total", route="/translate")
    flags = ("--key", "open", "--text", text, "--sentences", 3, "--clients", 2, "--json")
    (figures,) = json.loads(run("bench", server.url, *BRIEF, *flags).stdout)["runs"]
    assert server.metric("requests_total", route="/translate") == before + figures["requests"] + 1
    sentences = figures["sentences_per_second"] * figures["seconds"]
    assert sentences == pytest.approx(3 * figures["requests"])
    assert figures["cached_share"] > 0
    assert list(figures["latency_ms"].values()) == sorted(figures["latency_ms"].values())


def test_a_fixed_rate_sends_its_count_and_reports_refusals(server, text):
    flags = ("--rate", 50, "--seconds", 0.2, "--text", text, "--json")
    result = run("bench", server.url, *flags, env={"CT2SERVE_KEY": "few"})
    (figures,) = json.loads(result.stdout)["runs"]
    assert (figures["requests"], figures["errors"]) == (10, {"429": 7})


def test_a_mistake_is_found_before_the_load(server):
    for arguments, words in [
        ([server.url], "missing_key"),
        ([server.url, "--tune"], "--tune takes a bundle"),
        ([server.url, "--workers", 2], "--workers takes a bundle"),
        (["localhost:8000"], "neither a folder"),
    ]:
        result = run("bench", *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert words in result.stderr and "Traceback" not in result.stderr


def test_tune_prints_lines_that_a_server_takes(bundle, text, serve):
    result = run("bench", bundle, "--tune", *BRIEF, "--clients", 4, "--text", text)
    settings = yaml.safe_load(result.stdout.partition("):\n")[2])
    assert set(settings) == {"compute_type", "replicas", "threads", "max_batch_tokens"}
    server = yaml.safe_load(result.stdout.split("in the config:\n\n")[1].split("\n\n")[0])
    assert server["server"]["workers"] >= 1 and (", 2 workers" in result.stdout) is (CORES > 1)
    model = serve(server | {"models": {"toy": {"path": bundle, **settings}}}).models()["toy"]
    assert (model["status"], model["replicas"]) == ("ready", settings["replicas"])


def test_tuning_keeps_what_wins_and_ignores_noise():
    def speed_of(settings):
        gain = {"int8": 2}.get(settings["compute_type"], 1) * {2: 1.5}.get(settings["threads"], 1)
        return gain * {512: 1.01}.get(settings["max_batch_tokens"], 1)

    defaults = {"compute_type": "float32", "replicas": 8, "threads": 1, "max_batch_tokens": 2048}
    best = tune(defaults, 8, ["float32", "int8"], speed_of)
    assert best == {"compute_type": "int8", "replicas": 4, "threads": 2, "max_batch_tokens": 2048}


@pytest.mark.parametrize(
    ("cores", "speeds", "best"),
    [
        (16, {1: 100, 2: 190, 4: 350, 8: 370}, 4),
        (3, {1: 100, 2: 190}, 2),
        (16, {1: 100, 2: 105}, 1),
        (1, {1: 100}, 1),
    ],
)
def test_workers_are_doubled_while_that_clearly_gains(cores, speeds, best):
    assert best_workers(cores, speeds.__getitem__) == best


def test_long_lines_become_sentences_of_a_bounded_length():
    lines = ["The dog eats. The gate is open.", "one two three four five six"]
    expected = ["The dog eats.", "The gate is open.", "one two three four", "five six"]
    assert split_lines(lines, "en", 20) == expected

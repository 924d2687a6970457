"""`ct2serve translate --field` and `--workers`, as a process with a real model."""

import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.local import config_for
from ct2serve.workflows.translate.workers import Share, divide
from support import serving
from support.toy_datasets import read_jsonl, sentences, write_jsonl

ENGLISH, GERMAN = "The dog is small.", "Das Hund ist klein."
FLAGS = ["--field", "text", "--suffix", "_de", "--details", "qa"]


@pytest.fixture
def run(bundle, tmp_path):
    return lambda *flags: serving.run("translate", "-m", bundle, *flags, cwd=tmp_path)


@pytest.fixture
def faulty(bundle, tmp_path):
    """Starts the command with these faults in its engine."""

    def start(*flags, **faults):
        (tmp_path / "faults.json").write_text(json.dumps(faults))
        command = [*serving.FAULTY_COMMAND, "translate", "-m", bundle, *flags]
        env = os.environ | {"FAULTS_FOLDER": str(tmp_path)}
        return subprocess.Popen(command, env=env, cwd=tmp_path, stderr=subprocess.PIPE, text=True)

    return start


def test_a_chat_keeps_its_roles_and_its_code(run, tmp_path):
    def chat(text):
        answer = f"{text}\n\n```\n{ENGLISH}\n```\n"
        return {"messages": [{"role": "man", "content": text}, {"role": "dog", "content": answer}]}

    (tmp_path / "chat.jsonl").write_text(json.dumps(chat(ENGLISH)))
    done = run("chat.jsonl", "--field", "messages.*.content", "--text-format", "markdown")
    assert (done.returncode, json.loads(done.stdout), done.stderr) == (0, chat(GERMAN), "")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            ["in.jsonl"],
            "name the fields to translate, with --field or `fields`. Its fields are 'text'",
        ),
        (["in.jsonl", "--field", "txet", "--workers", "2"], "no text in a field 'txet'"),
        (["in.jsonl", *FLAGS, "--workers", "2", "--target-lang", "ca"], "en into de"),
        (["in.jsonl", *FLAGS, "--text-format", "html", "--raw"], "no markup"),
        (["in.jsonl", *FLAGS, "-o", "out.parquet"], "JSON Lines is written as JSON Lines"),
        (["in.jsonl", *FLAGS, "--format", "txt"], "has no records"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(run, tmp_path, flags, message):
    write_jsonl(tmp_path / "in.jsonl", [ENGLISH])
    done = run("-o", "out", *flags)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and message in done.stderr
    assert os.listdir(tmp_path) == ["in.jsonl"]  # noqa: PTH208


def test_a_record_that_the_model_refuses_or_fails_on_does_not_stop_the_run(faulty, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [ENGLISH, "dog " * 5000, "The zebra is small.", ENGLISH])
    with faulty("in.jsonl", "-o", "out", "--raw", *FLAGS, poison="zebra") as process:
        told = [line for line in process.stderr if line.startswith("ct2serve")]
    records = read_jsonl(tmp_path / "out")
    assert [each.get("text_de") for each in records] == [GERMAN, None, None, GERMAN]
    assert [bool(each["qa"]["error"]) for each in records] == [False, True, True, False]
    assert [line.split(":")[1] for line in told[:2]] == [" line 2, text", " line 3, text"]
    assert (process.returncode, told[2]) == (
        1,
        "ct2serve: 2 bad record(s) were kept as they were.\n",
    )


def test_details_have_the_checkers_quality(t5, checker, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", ["The children are playing in the garden.", None])
    flags = ["-m", t5, "--target-lang", "de", "--checker", checker, *FLAGS]
    done = serving.run("translate", tmp_path / "in.jsonl", *flags)
    judged, empty = (json.loads(line)["qa"]["quality"] for line in done.stdout.splitlines())
    assert judged > 0.7 and empty is None


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet"])
def test_a_killed_run_loses_and_doubles_no_record_and_no_warning(faulty, run, tmp_path, name):
    texts = [*sentences(1700), "The zebra is small."]
    records = read_jsonl(write_jsonl(tmp_path / "in.jsonl", texts, bad_every=333))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    record = tmp_path / "out.resume"
    with faulty(name, "-o", "out", *FLAGS, hold_word="zebra", record=False) as process:
        try:
            serving.until(
                lambda: record.exists() and re.search(r", [23], \d+]$", record.read_text())
            )
        finally:
            process.kill()
    with faulty(name, "-o", "out", *FLAGS) as process:
        resuming, *told = process.stderr.read().splitlines()
    whole = run(name, "-o", "whole", *FLAGS)
    assert (tmp_path / "out").read_bytes() == (tmp_path / "whole").read_bytes()
    assert (process.returncode, told) == (whole.returncode, whole.stderr.splitlines())
    assert "resuming" in resuming and len(told) >= 17 and not list(tmp_path.glob("*out.*"))
    calls = map(json.loads, (tmp_path / "engine.jsonl").read_text().splitlines())
    assert sum(call["size"] for call in calls if call["kind"] == "batch") < 1000


def test_a_finished_shard_is_done_again_only_if_something_has_changed(run, tmp_path):
    for name in "abc":
        write_jsonl(tmp_path / f"in/{name}.jsonl", [ENGLISH, ENGLISH], bad_every=2)
    (tmp_path / "in/README.md").write_text(ENGLISH)

    def translated(*flags):
        before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/*.jsonl")}
        done = run("in", "--output-dir", "out", "--field", "text", *flags)
        assert done.returncode == 1 and done.stderr.count("line 2: The record was kept") == 3
        assert (
            "3 bad record(s)" in done.stderr and "Skipped 1 in other formats (.md)" in done.stderr
        )
        outputs = sorted(tmp_path.glob("out/*.jsonl"))
        return "".join(path.stem for path in outputs if path.stat().st_mtime_ns != before.get(path))

    assert translated() == "abc"
    os.utime(tmp_path / "in/a.jsonl", (0, 0))
    (tmp_path / "out/b.jsonl").write_text("cut")
    assert translated() == "ab"
    assert translated("--suffix", "_de") == "abc"


def test_a_site_that_has_a_table_is_translated_as_before(run, tmp_path):
    write_jsonl(tmp_path / "in/data.jsonl", [ENGLISH])
    refused = run("in", "--output-dir", "out")
    assert refused.returncode == 1 and "Its fields are 'text'" in refused.stderr
    (tmp_path / "in/page.md").write_text(ENGLISH)
    assert run("in", "--output-dir", "out").returncode == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["page.md"]


@pytest.mark.parametrize("name", ["in.jsonl", "in.yml"])
def test_workers_write_what_one_process_writes(run, tmp_path, name):
    write_jsonl(tmp_path / "in.jsonl", sentences(2200), bad_every=777)
    (tmp_path / "in.yml").write_text("".join(f"- {text} $1\n" for text in sentences(600)))
    (tmp_path / "terms.tsv").write_text("bread\tLaib\n")
    flags = [name, "--glossary", "terms.tsv", *(FLAGS if name == "in.jsonl" else [])]
    one, three = run(*flags, "--workers", "1"), run(*flags, "--workers", "3")
    assert (three.returncode, three.stderr) == (one.returncode, one.stderr)
    assert three.stdout.splitlines() == one.stdout.splitlines() and "Laib" in one.stdout


def test_they_do_so_in_int8_too_where_a_translation_depends_on_its_batch(t5, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", sentences(1100))
    flags = ["translate", tmp_path / "in.jsonl", "-m", t5, "--target-lang", "de", "--field", "text"]
    one, two = (serving.run(*flags, "--beam-size", "1", *more) for more in ([], ["--workers", "2"]))
    assert one.stdout.splitlines() == two.stdout.splitlines() and one.stdout.count("\n") == 1100


@pytest.mark.parametrize("victim", ["worker", "command"])
def test_no_worker_is_left_behind_and_the_work_is_kept(bundle, tmp_path, victim):
    write_jsonl(tmp_path / "in.jsonl", sentences(20_000))
    command = [*serving.COMMAND, "translate", "in.jsonl", "-m", bundle, "-o", "out", *FLAGS]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen([*command, "--workers", "2"], cwd=tmp_path, stderr=log)
    with process:
        serving.until((tmp_path / "out.resume").exists, "a first block")
        workers = psutil.Process(process.pid).children()
        (workers[1] if victim == "worker" else process).kill()

    def has_ended(worker):
        return not psutil.pid_exists(worker.pid) or worker.status() == psutil.STATUS_ZOMBIE

    serving.until(lambda: all(map(has_ended, workers)), "the end of the workers")
    assert len(workers) == 2 and (tmp_path / "out.partial").exists()
    if victim == "worker":
        assert process.returncode == 1
        assert f"ended with status {-signal.SIGKILL}" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("device", "cards", "count", "expected"),
    [
        ("auto", 0, 3, [(2, None, 1 / 3), (2, None, 1 / 3), (1, None, 1 / 3)]),
        ("auto", 2, 2, [(3, (0,), 1), (2, (1,), 1)]),
        ("all", 4, 2, [(3, (0, 2), 1), (2, (1, 3), 1)]),
        ("auto", 2, 3, [(2, (0,), 0.5), (2, (1,), 1), (1, (0,), 0.5)]),
        ("cuda:1", 2, 2, [(3, None, 0.5), (2, None, 0.5)]),
    ],
)
def test_workers_divide_the_cores_and_the_cards(tmp_path, device, cards, count, expected):
    host = Host(None, cpus=5, gpus=tuple(Gpu(at, "card", 2**33, 9, 0) for at in range(cards)))
    assert divide(config_for(tmp_path, device=device), host, count) == [Share(*e) for e in expected]


def test_neither_ray_nor_pyarrow_is_needed_until_it_is_asked_for(bundle, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [ENGLISH])
    (tmp_path / "in.parquet").touch()
    script = (
        "import sys, ct2serve; sys.modules.update(ray=None, pyarrow=None); ct2serve.RayTranslator;"
        "from ct2serve.cli.main import main; sys.exit(main())"
    )

    def run(*flags):
        command = [sys.executable, "-c", script, "translate", "-m", bundle, *FLAGS, *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    assert GERMAN in run("in.jsonl").stdout
    assert "pip install '.[parquet]'" in run("in.parquet").stderr
    assert "pip install '.[ray]'" in run("in.jsonl", "--ray", "auto").stderr

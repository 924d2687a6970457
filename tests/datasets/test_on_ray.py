"""`translate --ray` and the actor class, on a real cluster of two nodes with one CPU each."""

import contextlib
import gzip
import json
import subprocess
import sys

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import fake_gpu, ray_cluster, recipes, serving
from support.stamps import restamped
from support.toy_datasets import read_jsonl, sentences, write_jsonl

FLAGS = ["--field", "text", "--suffix", "_de", "--details", "qa"]


@contextlib.contextmanager
def new_cluster(folder, **options):
    try:
        with ray_cluster.running(folder, **options) as running:
            yield running
    except ray_cluster.NoNamespace as reason:
        pytest.skip(f"Ray needs a network namespace of its own: {reason}")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with new_cluster(tmp_path_factory.mktemp("ray")) as running:
        yield running


@pytest.fixture
def start(cluster, bundle, tmp_path):
    """Starts the command in `tmp_path`, which is not where the nodes run."""
    with contextlib.ExitStack() as stack:

        def start(*flags):
            argv = [*serving.COMMAND, "translate", "-m", bundle, "--ray", cluster.address, *flags]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = subprocess.Popen(
                cluster.command(*argv), env=cluster.env, cwd=tmp_path, **pipes
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def ended(process):
    _, err = process.communicate(timeout=400)
    return process.returncode, [line for line in err.splitlines() if line.startswith("ct2serve")]


def actors(cluster, node):
    found = []
    for process in cluster.processes(node):
        with contextlib.suppress(psutil.Error):
            if "BlockActor" in " ".join(process.cmdline()):
                found.append(process)
    return found


def visible_files(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_shards_equal_those_of_one_process_and_are_not_done_twice(start, bundle, tmp_path):
    texts, shards = sentences(2400), tmp_path / "in"
    write_jsonl(shards / "a.jsonl", texts[:1200], bad_every=777)
    packed = gzip.compress(write_jsonl(tmp_path / "b", texts[1200:1500]).read_bytes())
    (shards / "b.jsonl.gz").write_bytes(packed)
    (shards / "deep").mkdir()
    pq.write_table(pa.table({"text": [*texts[1500:], None]}), shards / "deep/c.parquet")
    (shards / "d.csv").write_text(f"id;text\r\n1;{texts[0]}\r\n", newline="")
    (shards / "e.csv").write_text("id,other\n1,a\n")
    (shards / "empty.jsonl").touch()
    local = serving.run(
        "translate", "in", "-m", bundle, "--output-dir", "one", *FLAGS, cwd=tmp_path
    )

    status, told = ended(start("in", "--output-dir", "ray", *FLAGS))
    expected = visible_files(tmp_path / "one")
    assert (status, len(expected), visible_files(tmp_path / "ray")) == (1, 5, expected)
    as_locally = [line.replace(f"{tmp_path}/", "").replace("into ray", "into one") for line in told]
    assert sorted(as_locally) == sorted(local.stderr.splitlines())
    assert "1 failed. 1 bad record(s)" in told[-1]

    (shards / "e.csv").unlink()
    (tmp_path / "ray/d.csv").unlink()
    written = (tmp_path / "ray/a.jsonl").stat().st_mtime_ns
    more_than_fit = ["--workers", "3"]
    status, told = ended(start("in", "--output-dir", "ray", *FLAGS, *more_than_fit))
    assert (status, visible_files(tmp_path / "ray")) == (1, expected)
    assert "4 file(s) had been finished by an earlier run. 1 bad record(s)" in told[-1]
    assert (tmp_path / "ray/a.jsonl").stat().st_mtime_ns == written


def test_one_language_follows_another_with_a_memory(start, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", ["The dog is small."])
    entry = 'msgid "The dog is small."\nmsgstr "Kleiner Hund."\n'
    (tmp_path / "de.po").write_text(f'msgid ""\nmsgstr "Language: de\\n"\n\n{entry}')
    flags = ["--target-lang", "ca,de", "--memory", "de.po", "--field", "text"]
    status, told = ended(start("in.jsonl", "-o", "out/{lang}.jsonl", *flags))
    assert (status, list(visible_files(tmp_path / "out"))) == (1, ["de.jsonl"])
    assert read_jsonl(tmp_path / "out/de.jsonl")[0]["text"] == "Kleiner Hund."
    assert "nothing is translated into ca" in told[0] and "1 of 2 file(s)" in told[1]


def test_a_killed_worker_and_a_killed_command_lose_nothing(cluster, start, bundle, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", sentences(12_000))
    local = serving.run("translate", "in.jsonl", "-m", bundle, "-o", "one", *FLAGS, cwd=tmp_path)

    def blocks():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob(".ray.blocks/*/[0-9]*")}

    def every_actor():
        return [actor for node in ray_cluster.NODES for actor in actors(cluster, node)]

    command = start("in.jsonl", "-o", "ray", *FLAGS)
    serving.until(blocks, "a block", 300)
    command.kill()
    command.wait()
    serving.until(lambda: not every_actor(), "no actor", 100)
    saved = blocks()

    command = start("in.jsonl", "-o", "ray", *FLAGS)
    serving.until(lambda: len(blocks()) > len(saved), "a new block", 300)
    for actor in (victims := every_actor()):
        actor.suspend()  # it holds blocks, so the job cannot end before the other node has an actor
    serving.until(lambda: all(actors(cluster, n) for n in ray_cluster.NODES), "two actors", 300)
    assert saved.items() < blocks().items(), "a finished block was translated again"
    assert victims and len(blocks()) < 24, "the kill would come too late"
    for actor in victims:
        actor.kill()
    status, told = ended(command)
    assert (status, (tmp_path / "ray").read_bytes()) == (0, (tmp_path / "one").read_bytes())
    assert told == ["ct2serve: resuming an interrupted run", *local.stderr.splitlines()]
    assert len(told) > 120 and not blocks()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target-lang", "ca"], "en into de"),
        (["--device", "cuda"], "No node of the cluster has the 1 CPU(s) and 1 GPU"),
    ],
)
def test_what_no_actor_could_do_is_refused(start, tmp_path, flags, message):
    write_jsonl(tmp_path / "in.jsonl", sentences(1))
    status, (told,) = ended(start("in.jsonl", "-o", "out", *FLAGS, *flags))
    assert status == 1 and message in told


def test_an_address_where_no_cluster_listens_is_tried_once(cluster, start, tmp_path, monkeypatch):
    monkeypatch.setitem(cluster.env, "RAY_py_gcs_connect_timeout_s", "1")
    write_jsonl(tmp_path / "in.jsonl", sentences(1))
    address = f"{ray_cluster.NODES[0]}:{ray_cluster.PORT + 1}"
    command = start("in.jsonl", "-o", "out", *FLAGS, "--ray", address)
    _, err = command.communicate(timeout=400)
    assert command.returncode == 1 and f"ct2serve: Ray could not be reached at {address}" in err
    assert err.count("Failed to get cluster ID") == 1


def test_the_manuals_recipe(cluster, bundle, tmp_path):
    env = cluster.env | {"RAY_ADDRESS": cluster.address}
    written = recipes.run("ray", bundle, tmp_path, cluster.command, env)
    pairs = [(each["text"], each["text_de"]) for each in written]
    assert sorted(pairs, key=str) == sorted(recipes.EXPECTED, key=str)


PLACEMENTS = """
import json, logging, sys, ray, ct2serve
from ct2serve.workflows.translate.ray_resources import given_resources

address, model = sys.argv[1:]

class Actor:
    def placement(self):
        lines, log = [], logging.getLogger("ct2serve")
        log.setLevel(logging.INFO)
        log.addFilter(lambda record: lines.append(record.getMessage()))
        ct2serve.RayTranslator(model, fields="text")
        return given_resources()["gpu_share"], next(line for line in lines if "is ready" in line)

ray.init(address, log_to_driver=False)
actors = [ray.remote(num_cpus=1, num_gpus=share)(Actor).remote() for share in (0, 0.5)]
print(json.dumps(ray.get([actor.placement.remote() for actor in actors])))
"""


def test_an_actor_takes_only_the_cpu_and_the_share_of_a_fake_gpu_that_it_was_given(
    bundle, tmp_path
):
    (built := tmp_path / "fake-gpu").mkdir()
    env = fake_gpu.FakeGpu(fake_gpu.build(built), tmp_path).env
    brief = restamped(bundle, tmp_path, max_target_tokens=48)  # the fake never ends a sentence
    write_jsonl(tmp_path / "in.jsonl", ["The dog is small and the cat is big."])
    flags = [
        "--field",
        "text",
        "--raw",
        "--beam-size",
        "1",
        "--device",
        "cuda",
        "--gpu-share",
        "0.5",
    ]
    with new_cluster(tmp_path, gpus_per_node=1, env=env) as own:

        def run(*argv):
            options = {"env": own.env, "cwd": tmp_path, "timeout": 400, "check": True}
            return subprocess.run(own.command(*argv), stdout=subprocess.PIPE, **options).stdout

        without, half = json.loads(run(sys.executable, "-c", PLACEMENTS, own.address, brief))
        command = [*serving.COMMAND, "translate", "in.jsonl", "-m", brief, "-o", "out", *flags]
        run(*command, "--ray", own.address)  # this process has no GPU, as a head node may not
    assert without[0] == 0 and "on cpu" in without[1] and "1 replica(s) with 1 thread" in without[1]
    assert half[0] == 0.5 and "on cuda:0" in half[1]
    assert len(read_jsonl(tmp_path / "out")) == 1

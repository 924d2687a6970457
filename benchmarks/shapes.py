"""The speed of models of published shapes, with random weights.

    python benchmarks/shapes.py [--only NAME] [--device cuda]

On the CPU, it shows what a shortlist and the idle cores gain. On a GPU, it times the engine in each
compute type, and then a server under 256 clients of 16 sentences with each number of workers.

Random weights write nonsense, so every sentence is made to run for 30 steps, and the list has a
given size. This shows speed and memory, and nothing of quality.
"""

import argparse
import asyncio
import dataclasses
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import psutil

from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.engine import runtime, warm_up
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.placement import Placement, place
from ct2serve.core.local import NO_LIMITS
from ct2serve.text.steps import Decoding, Translate
from ct2serve.workflows.bench import measure as load_test
from ct2serve.workflows.bench.launch import launch

# Layers on each side, width, heads, feed-forward width, vocabulary size, and shortlist size.
SHAPES = {
    "OPUS-MT": (6, 512, 8, 2048, 58_101, 15_000),
    "NLLB 600M": (12, 1024, 16, 4096, 256_206, 20_000),
}
STEPS, BATCH = 30, 32
GPU_BEAM, GPU_SECONDS = 2, 4
# The compute types and replicas with which the engine is timed. A server's defaults come first.
GPU_SETTINGS = [
    ("int8_float16", 1),
    ("int8_float16", 2),
    ("int8", 1),
    ("float16", 1),
    ("float16", 2),
    ("float32", 1),
]


def write_model(folder, layers, width, heads, inner, vocabulary, listed):
    specs, rng = runtime.library().specs, numpy.random.default_rng(0)
    spec = specs.TransformerSpec.from_config(layers, heads)

    def weights(*shape):
        return (rng.random(shape, dtype="float32") - 0.5) / 10

    def normalise(*norms):
        for norm in norms:
            norm.gamma, norm.beta = weights(width) + 1, weights(width)

    def connect(linear, rows, columns=width):
        linear.weight, linear.bias = weights(rows, columns), weights(rows)

    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        attentions = [(layer.self_attention, (3, 1))]
        attentions += [(layer.attention, (1, 2, 1))] if hasattr(layer, "attention") else []
        for attention, multiples in attentions:
            normalise(attention.layer_norm)
            for linear, multiple in zip(attention.linear, multiples, strict=True):
                connect(linear, multiple * width)
        normalise(layer.ffn.layer_norm)
        connect(layer.ffn.linear_0, inner)
        connect(layer.ffn.linear_1, width, inner)
    normalise(spec.encoder.layer_norm, spec.decoder.layer_norm)
    tied = weights(vocabulary, width)
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = tied
    spec.decoder.projection.weight = tied
    tokens = ["<s>", "</s>", "<unk>", *map(str, range(3, vocabulary))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
    (folder / "vmap.txt").write_text(f"\t{' '.join(tokens[:listed])}\n")


def random_sources(count):
    rng = random.Random(0)
    return [tuple(str(rng.randrange(3, 9000)) for _ in range(STEPS)) for _ in range(count)]


def seconds(translator, sentences, replicas, shortlist):
    decoding = Decoding(min_length=STEPS, shortlist=shortlist)
    asks = [Translate(source, (), STEPS, decoding) for source in random_sources(sentences)]
    started = time.perf_counter()
    warm_up.on_every_replica(translator, asks, replicas)
    return time.perf_counter() - started


def measure(folder, rounds):
    cores, process = probe_host().cpus, psutil.Process()
    placement = Placement((), cores, 1, 0)
    main = runtime.Ct2Engine(folder, placement, "int8")
    runtime.return_freed_memory()
    before = process.memory_info().rss
    wide = dataclasses.replace(placement, replicas=1, threads=cores)
    second = runtime.Ct2Engine(folder, wide, "int8")
    runtime.return_freed_memory()
    print(f"  the second copy: {(process.memory_info().rss - before) / 2**20:.0f} MiB")
    gains = {}
    for _ in range(rounds):
        batch, listed = (seconds(main, BATCH, cores, shortlist) for shortlist in (False, True))
        lone = [seconds(each, 1, 1, on) for each in (main, second) for on in (False, True)]
        for name, gain in {
            "a list, on batches": batch / listed,
            "a list, on a lone sentence": lone[0] / lone[1],
            "idle cores, on a lone sentence": lone[0] / lone[2],
            "both, on a lone sentence": lone[0] / lone[3],
        }.items():
            gains.setdefault(name, []).append(gain)
    for name, each in gains.items():
        print(f"  {name}: {statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})")
    main.close()
    second.close()


def engine_speed_on_gpu(bundle, compute_type, replicas):
    """Sentences a second, in full batches of the default budget, with the next always waiting."""
    placement = place(ModelConfig(path=bundle, replicas=replicas), probe_host().gpus[:1], 1)
    engine = runtime.Ct2Engine(bundle, placement, compute_type)
    decoding = Decoding(beam_size=GPU_BEAM, min_length=STEPS)
    sources = random_sources(placement.max_batch_tokens // (STEPS * GPU_BEAM))
    batch = [Translate(source, (), STEPS, decoding) for source in sources]
    warm_up.on_every_replica(engine, batch, replicas)
    with ThreadPoolExecutor(2 * replicas) as threads:
        started = time.perf_counter()
        count = sum(map(len, threads.map(engine.run, [batch] * 10 * replicas)))
        speed = count / (time.perf_counter() - started)
    engine.close()
    return speed


def make_bundle(folder):
    """A bundle whose stamp ends each translation after `STEPS` tokens, as the model never does."""
    bundle = folder.with_name("bundle")
    command = [sys.executable, "-m", "ct2serve.cli", "convert", folder, "--output", bundle]
    flags = "--tokenizer none --source-suffix </s> --source-lang en --target-lang de"
    subprocess.run([*command, *flags.split()], check=True)
    stamp = bundle / "ct2serve.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | {"max_target_tokens": STEPS}))
    return bundle


def measure_on_gpu(bundle, worker_counts):
    """The requests are `raw`, since the checks would send nonsense back for second tries."""
    speeds = []
    for compute_type, replicas in GPU_SETTINGS:
        speeds.append(engine_speed_on_gpu(bundle, compute_type, replicas))
        print(f"  the engine, {compute_type}, {replicas} replica(s): {speeds[-1]:,.0f} a second")
    texts = [" ".join(source) for source in random_sources(10_000)]
    load = load_test.Workload(texts, {"raw": True}, 16, GPU_SECONDS)
    settings = {"device": "cuda", "beam_size": GPU_BEAM}
    for workers in worker_counts:
        with launch(bundle, {"workers": workers, "limits": NO_LIMITS}, **settings) as server:
            figures = asyncio.run(load_test.measure(server.url, load, 256))
        assert not figures.errors, figures.errors
        speed = figures.sentences_per_second
        print(
            f"  a server with {workers} worker(s): {speed:,.0f} a second, of "
            f"{figures.tokens_per_second / speed:.0f} tokens each; "
            f"{speed / speeds[0]:.2f} of the engine with the same settings"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=SHAPES)
    parser.add_argument("--rounds", type=int, default=3, help="on the CPU")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4], help="on a GPU")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else SHAPES:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "model")).mkdir()
            write_model(folder, *SHAPES[name])
            if arguments.device == "cuda":
                measure_on_gpu(make_bundle(folder), arguments.workers)
            else:
                measure(folder, arguments.rounds)


if __name__ == "__main__":
    main()

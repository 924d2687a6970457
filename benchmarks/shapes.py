"""What a shortlist and the idle cores gain on models of published shapes, with random weights.

    python benchmarks/shapes.py [--only NAME]

Random weights write nonsense, so every sentence is made to run for 30 steps, and the list has a
given size. This shows speed and memory, and nothing of quality.
"""

import argparse
import dataclasses
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy
import psutil

from ct2serve.core.engine import runtime, warm_up
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.placement import Placement
from ct2serve.text.steps import Decoding, Translate

# Layers on each side, width, heads, feed-forward width, vocabulary size, and shortlist size.
SHAPES = {
    "OPUS-MT": (6, 512, 8, 2048, 58_101, 15_000),
    "NLLB 600M": (12, 1024, 16, 4096, 256_206, 20_000),
}
STEPS, BATCH = 30, 32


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


def seconds(translator, sentences, replicas, shortlist):
    rng, decoding = random.Random(0), Decoding(min_length=STEPS, shortlist=shortlist)
    sources = (tuple(str(rng.randrange(3, 9000)) for _ in range(STEPS)) for _ in range(sentences))
    asks = [Translate(source, (), STEPS, decoding) for source in sources]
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=SHAPES)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else SHAPES:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            write_model(Path(folder), *SHAPES[name])
            measure(Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()

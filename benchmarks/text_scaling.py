"""The text pipeline's own time on hard inputs, and the memory of `ct2serve translate`.

    python benchmarks/text_scaling.py MODEL

The model's tokenizer is used, but its answers are made up, so the CPU time is the pipeline's
alone. Linear growth is a ratio of 10. The memory is measured with the model itself, so choose a
small one, or pass --no-memory.
"""

import argparse
import asyncio
import dataclasses
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ct2serve.core.local import open_model
from ct2serve.text import pipeline
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.steps import Hypothesis, gather
from ct2serve.text.unit import Unit

SENTENCE = "A man in a red shirt walks his dog along the beach, and two children watch him."
SHAPES = {
    "prose": ("text", f"{SENTENCE} "),
    "no full stop": ("text", "the dog runs and "),
    "quote-heavy Chinese": ("text", "他说：“你好。”她说：“再见！”"),
    "one endless word": ("text", "a"),
    "one endless Thai word": ("text", "กา"),
    "initials": ("text", "a. "),
    "full stops": ("text", "."),
    "spaces": ("text", " "),
    "placeholders": ("text", "a {b} %s "),
    "open brackets": ("text", "{a <b [c (d `"),
    "near addresses": ("text", "a.b-c@"),
    "one endless URL": ("text", "http://a.b/(,"),
    "flags": ("text", "🇩🇪"),
    "combining marks": ("text", "\u0301"),
    "labels": ("text", "Save &as\nPre_vious\n"),
    "options": ("text", "git add [-f --all a|b "),
    "escapes": ("text", "don\\'t car\u00adpet "),
    "ICU messages": ("text", "{n, plural, one {# dog} other {# dogs}} "),
    "open ICU messages": ("text", "{n, plural, one {"),
    "numbers and quotes": ("text", 'a "17 (dog '),
    "quoted mail": ("text", "> the dog runs on the beach\n"),
    "HTML": ("html", f"<p>The <b>big</b> dog &amp; <a href='x'>a cat</a>. {SENTENCE}</p>\n"),
    "nested HTML": ("html", "<b>dog " * 200 + "</b>" * 200),
    "unclosed elements": ("html", "<div><b>a dog "),
    "stray end tags": ("html", "a dog </b>"),
    "unclosed tags": ("html", "<a "),
    "unclosed XML": ("xml", "<a b='<!x "),
}


def cpu_seconds(steps):
    """The made-up answer is the source with its end moved to the front, so tags must move."""
    started, answers = time.process_time(), None
    try:
        while True:
            answers = [(Hypothesis(answer(ask)),) for ask in steps.send(answers)]
    except StopIteration:
        return time.process_time() - started


def answer(ask):
    return (*ask.source[-6:], *ask.source[:-6])


def first_task(task_for, folder):
    """A pipeline that asks nothing, and hands back the model's task for its first pair."""
    languages = json.loads((folder / "ct2serve.json").read_text())["languages"][0]
    yield from ()
    return task_for(languages["sources"][0], languages["targets"][0])


async def times(folder):
    async with open_model(folder) as service:
        measure(await service.run("model", [], lambda task_for: first_task(task_for, folder)))


def measure(task):
    codec = dataclasses.replace(task.codec, before=(), after=(), target_prefix=())
    task = dataclasses.replace(task, codec=codec, max_html_depth=10**9)
    cpu_seconds(pipeline.translate_unit(Unit(SENTENCE), task))
    seconds = cpu_seconds(
        gather(pipeline.translate_unit(Unit(SENTENCE), task) for _ in range(2000))
    )
    started = time.process_time()
    for _ in range(2000):
        codec.decode(codec.pieces(SENTENCE))
    tokenizers = time.process_time() - started
    print(f"A plain sentence: {seconds * 500:.0f} µs, {tokenizers * 500:.0f} of them in tokenizers")
    print(f"{'':24}{'50 KB':>8}{'500 KB':>9}{'ratio':>7}")
    terms = Glossary({"beach": "Strand"})
    for name, (format, unit) in SHAPES.items():
        shaped = dataclasses.replace(task, glossary=terms, join_lines="mail" in name)
        texts = ("Go " + unit * (size // len(unit.encode())) + " on" for size in (50_000, 500_000))
        small, large = (
            cpu_seconds(pipeline.translate_unit(Unit(text, format), shaped)) for text in texts
        )
        print(f"{name:24}{small:7.3f}s{large:8.3f}s{large / small:7.1f}", flush=True)


def memory(folder):
    rng, words = random.Random(1), SENTENCE.lower().strip(".").split()
    with tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 100_000):
            source = Path(scratch, "lines.txt")
            source.write_text(
                "".join(f"A {' '.join(rng.sample(words, 4))}.\n" for _ in range(count))
            )
            command = [sys.executable, "-m", "ct2serve.cli", "translate", source, "-m", folder]
            process = subprocess.Popen(
                [*command, "--beam-size", "1"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            print(f"ct2serve translate, {count:,} lines: {usage.ru_maxrss / 1024:.0f} MB at most")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--no-memory", action="store_true")
    arguments = parser.parse_args()
    if not arguments.no_memory:
        memory(arguments.model)  # first, since a child's peak counts its parent's
    asyncio.run(times(arguments.model))

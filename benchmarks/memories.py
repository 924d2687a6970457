"""The time and memory of loading a translation memory, and the cost of a look-up in it.

    python benchmarks/memories.py [--entries 100000 1000000] [--encoding utf-16]

It writes TMX files of made-up sentences, with the dates and properties that a translation tool
exports, and tags in every fifth entry. A million entries take about 1 GB of disk, or twice that in
UTF-16. Each file is loaded by a new process, and its memory is counted from after the imports. A
bare parse is expat reading the same file with no handlers. A look-up is the search for one
sentence's entries, without the fitting of their tags.
"""

import argparse
import datetime
import multiprocessing
import pickle
import random
import resource
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

import psutil

from ct2serve.formats.memories import read_memory
from ct2serve.text.memory import Memory
from ct2serve.text.memory.literals import key_of

LOOK_UPS = 20_000
LETTERS = {"en-US": "eeettaaooiinnsshrdlcumwfgyp", "de-DE": "eeeennniissrraatdhulcgmobäöü"}
HEAD = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4">
  <header creationtool="benchmark" creationtoolversion="1" o-tmf="none" datatype="xml"
    segtype="sentence" adminlang="en-US" srclang="en-US"/>
  <body>
"""
ENTRY = """\
    <tu tuid="{number}" creationdate="20150101T090000Z" creationid="OFFICE\\translator"
        changedate="{date}" changeid="OFFICE\\reviewer" lastusagedate="{date}" usagecount="3">
      <prop type="x-Context">{context}, {context}</prop>
      <prop type="x-Origin">TM</prop>
      <prop type="x-ConfirmationLevel">ApprovedTranslation</prop>
      <prop type="x-Client:MultipleString">Example Appliances</prop>
      <prop type="x-Document:MultipleString">manuals/installation-and-service.docx</prop>
      <prop type="x-StructureContext:MultipleString">paragraph</prop>
      <tuv xml:lang="en-US">
        <seg>{source}</seg>
      </tuv>
      <tuv xml:lang="de-DE">
        <seg>{target}</seg>
      </tuv>
    </tu>
"""
BOLD = '<bpt i="1" x="1">&lt;b&gt;</bpt>{}<ept i="1">&lt;/b&gt;</ept>'


class Figures(NamedTuple):
    """Times are in seconds, and sizes in bytes."""

    bare_parse: float
    load: float
    peak: int
    steady: int
    pickled: int
    copy: float  # to pickle and unpickle it, as for a worker
    hit: float
    miss: float


def write_tmx(path: Path, entries: int, encoding: str) -> tuple[list[str], int]:
    """Returns some of the English sentences, and the size of all the text in UTF-8."""
    rng = random.Random(1)
    vocabularies = [
        ["".join(rng.choices(letters, k=rng.randint(2, 10))) for _ in range(30_000)]
        for letters in LETTERS.values()
    ]
    sample, text_size = [], 0
    with path.open("w", encoding=encoding) as file:
        file.write(HEAD.format(encoding.upper()))
        for number in range(entries):
            length = rng.randint(3, 28)
            sides = [rng.choices(vocabulary, k=length) for vocabulary in vocabularies]
            text_size += sum(len(" ".join(words).encode()) + 1 for words in sides)
            if number % 5 == 4:
                sides = [[words[0], BOLD.format(words[1]), *words[2:]] for words in sides]
            source, target = (" ".join(words) + "." for words in sides)
            if number % 5 != 4 and rng.random() < LOOK_UPS / entries:
                sample.append(source)
            changed = datetime.datetime(2015, 1, 1) + datetime.timedelta(rng.uniform(0, 3650))
            fields = {"date": f"{changed:%Y%m%dT%H%M%SZ}", "context": rng.getrandbits(63)}
            file.write(ENTRY.format(number=number, source=source, target=target, **fields))
        file.write("  </body>\n</tmx>\n")
    rng.shuffle(sample)
    return sample, text_size


def look_up(memory: Memory, texts: Sequence[str], are_there: bool) -> float:
    start = time.perf_counter()
    found = [[source for source, _ in memory.find([key_of(text)], "en", "de")] for text in texts]
    seconds = time.perf_counter() - start
    assert all((text in sources) == are_there for text, sources in zip(texts, found, strict=True))
    return seconds / len(texts)


def measure(path: Path, small: Path, entries: int, sample: list[str]) -> Figures:
    list(read_memory([small]).find([0], "en", "de"))  # imports all that is imported late
    start = time.perf_counter()
    with path.open("rb") as file:
        parser = expat.ParserCreate()
        while block := file.read(1 << 17):
            parser.Parse(block)
    bare_parse = time.perf_counter() - start

    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    memory = read_memory([path])
    load = time.perf_counter() - start
    steady = psutil.Process().memory_info().rss - before
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before
    assert memory.entries == entries

    hit = look_up(memory, sample, True)
    miss = look_up(memory, [f"not {text}" for text in sample], False)
    start = time.perf_counter()
    pickled = pickle.dumps(memory)
    assert pickle.loads(pickled) == memory
    copy = time.perf_counter() - start
    return Figures(bare_parse, load, peak, steady, len(pickled), copy, hit, miss)


def report(entries: int, file_size: int, text_size: int, figures: Figures, first: Figures) -> None:
    print(f"{entries:,} entries: {file_size / 1e6:,.0f} MB, with {text_size / 1e6:,.0f} MB of text")
    print(
        f"  load     {figures.load:8.1f} s    {figures.load / figures.bare_parse:.1f} times a bare "
        f"parse, and {figures.load / entries * 1e6:.0f} microseconds an entry"
    )
    for name in ("peak", "steady", "pickled"):
        size = getattr(figures, name)
        print(f"  {name:8} {size / 1e6:8.0f} MB   {size / text_size:.2f} times the text")
    print(f"  copy     {figures.copy:8.2f} s    {figures.copy / figures.load:.3f} times the load")
    for name in ("hit", "miss"):
        seconds, earlier = getattr(figures, name), getattr(first, name)
        ratio = f"{seconds / earlier:.2f} times that in the first memory"
        print(f"  {name:8} {seconds * 1e6:8.1f} us   {ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--encoding", choices=["utf-8", "utf-16"], default="utf-8")
    arguments = parser.parse_args()
    first = None
    with tempfile.TemporaryDirectory() as scratch:
        small, path = Path(scratch, "small.tmx"), Path(scratch, "memory.tmx")
        write_tmx(small, 10, arguments.encoding)
        for entries in arguments.entries:
            sample, text_size = write_tmx(path, entries, arguments.encoding)
            with multiprocessing.get_context("spawn").Pool(1) as process:
                figures = process.apply(measure, [path, small, entries, sample])
            first = first or figures
            report(entries, path.stat().st_size, text_size, figures, first)


if __name__ == "__main__":
    main()

"""Large, valid files of every format, with a given amount of text and a given size.

    python benchmarks/large_files.py FOLDER [FORMAT ...] [--scale 0.1]

    made = large_file("po", characters=500_000, size=5 * 2**20)  # .name, .data and .fields

The same arguments give the same file. Its paragraphs all differ, but they are put together from
a few hundred sentences, so a server's sentence cache spares the model nearly all of the work.
"""

import argparse
import gzip
import io
import itertools
import random
from pathlib import Path
from typing import NamedTuple

import large_packages
import large_texts

from ct2serve.formats import FORMATS

CHARACTERS, SIZE = 5_000_000, 50 * 2**20  # the server's default limits
_WORDS = (
    ("The old man", "A young woman", "The red dog", "A small child", "Our teacher", "The cook"),
    ("sees", "finds", "paints", "carries", "buys"),
    ("a green boat", "the blue door", "a long table", "the white horse", "a heavy bag"),
    ("on the beach", "in the garden"),
)
SENTENCES = [" ".join(words) + "." for words in itertools.product(*_WORDS)]


class LargeFile(NamedTuple):
    name: str
    data: bytes
    fields: dict[str, str]  # of the form, beside the file


def _parquet(texts, spare, rng):
    import pyarrow.parquet

    columns = {
        "id": range(len(texts)),
        "text": texts,
        "thumbnail": [rng.randbytes(spare // len(texts)) for _ in texts],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), output := io.BytesIO(), 10_000)
    return output.getvalue()


def _gzipped(write):
    return lambda *arguments: gzip.compress(write(*arguments), 1, mtime=0)


# Each writer takes the texts, about how many bytes to add to them, and a source of random numbers.
# Its key is the file's extension, except for Android's resources.
WRITERS = large_texts.WRITERS | large_packages.WRITERS | {"parquet": _parquet}
WRITERS |= {f"{kind}.gz": _gzipped(WRITERS[kind]) for kind in ("jsonl", "csv", "tsv")}
_PROSE = {"txt", "html", "xhtml", "md", "mdx", "xml", "docx", "odt", "epub"}
# How many characters a reader counts for what separates two texts, and for the marks around a word.
_FOR_A_TEXT = {"txt": 2}
_FOR_MARKS = {"docx": 12, "pptx": 12, "odt": 12, "odp": 12}


def suffix_of(kind):
    return ".xml" if kind == "android" else f".{kind}"


def named(kind):
    """A file of this kind, with no data yet."""
    fields = {"fields": "text"} if FORMATS[suffix_of(kind)].is_dataset else {}
    return LargeFile(f"{kind.partition('.')[0]}{suffix_of(kind)}", b"", fields)


def kinds():
    """The name of each kind of file. It raises if one of the product's formats has no writer."""
    covered = {FORMATS[suffix_of(kind)] for kind in WRITERS}
    if missing := [suffix for suffix, each in FORMATS.items() if each not in covered]:
        raise LookupError(f"No large file can be made for {', '.join(missing)}. Add a writer.")
    return list(WRITERS)


def paragraphs(characters, lengths, rng, added):
    """Different texts with exactly that many characters, if each counts `added(text)` more.

    Each has one of `lengths` sentences. The last one ends in the middle of a sentence.
    """
    found, room = {}, characters
    while room > 0:
        text = " ".join(rng.choices(SENTENCES, k=rng.choice(lengths)))
        if room - len(text) - added(text) < 30:
            text = f"{text} {SENTENCES[0]}"[: room - added("") - 1] + "s"
        if text not in found:
            found[text] = None
            room -= len(text) + added(text)
    return list(found)


def large_file(kind, characters, size, seed=0):
    """A file with that many characters of text, padded to just under `size` bytes.

    It is smaller if its format has nothing to pad with, and larger if its text needs more room.
    """
    lengths = (2, 3, 4, 6) if kind in _PROSE else (1, 2, 2, 3)

    def added(text):
        return _FOR_A_TEXT.get(kind, 0) + _FOR_MARKS.get(kind, 0) * large_texts.is_marked(text)

    texts = paragraphs(characters, lengths, random.Random(seed), added)

    def write(spare):
        return WRITERS[kind](texts, spare, random.Random(seed))

    data = bare = write(0)
    room = spare = size - len(bare)
    for _ in range(5):  # what is added may be packed or wrapped, so its effect is measured
        if spare <= 0 or (grown := len(attempt := write(spare)) - len(bare)) <= 0:
            break
        if grown <= room:
            data = attempt
            if grown >= 0.99 * room:
                break
        spare = int(spare * room / grown * 0.997)
    return named(kind)._replace(data=data)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("formats", nargs="*", help=f"of {', '.join(kinds())}")
    parser.add_argument("--scale", type=float, default=1, help="the share of the default limits")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for kind in arguments.formats or kinds():
        made = large_file(kind, int(CHARACTERS * arguments.scale), int(SIZE * arguments.scale))
        (arguments.folder / made.name).write_bytes(made.data)
        print(f"{made.name:22}{len(made.data):12,} bytes  {made.fields or ''}", flush=True)


if __name__ == "__main__":
    main()

"""Sentences to try a model on: those of a user's file, or made-up ones."""

import itertools
import random
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.text.split.boundaries import sentences_of

_WHO = (
    "the old man|a young woman|the teacher|our neighbour|the doctor|a little girl|the driver|"
    "my brother|the police officer|a student|the farmer|her friend"
)
_WHAT = (
    "reads a book|opens the window|buys fresh bread|writes a long letter|waits for the train|"
    "repairs the bicycle|plays with the dog|paints the door|drinks a cup of coffee|sells fruit"
)
_WHERE = "in the garden|near the river|in the morning|after work|at the market|every day|in town"
_JOINTS = (", and ", ", while ", ", because ", ", but ")


def read_lines(path: Path, what: str) -> list[str]:
    """Every line, blank ones too, without the space around it."""
    # `splitlines` would also end a line at U+2028, and so put two files out of step.
    return [line.strip() for line in read_text(path, what).removesuffix("\n").split("\n")]


def read_sentences(path: Path) -> list[str]:
    lines = read_lines(path, "file of sentences")
    if not any(lines):
        raise UserError(f"{path} holds no sentence. Expected one on each line.")
    return [line for line in lines if line]


def split_lines(lines: Sequence[str], language: str, longest: int) -> list[str]:
    """The sentences of the lines. One of more than `longest` characters is cut between words."""
    return [
        part.strip()
        for line in lines
        for sentence in sentences_of(line, language)
        for part in textwrap.wrap(sentence, longest, expand_tabs=False)
    ]


def made_up(count: int = 20_000) -> list[str]:
    """Distinct English sentences of one to four clauses, the same at every call."""
    choose = random.Random(0)
    parts = [words.split("|") for words in (_WHO, _WHAT, _WHERE)]
    found: dict[str, None] = {}
    while len(found) < count:
        clauses = [" ".join(map(choose.choice, parts)) for _ in range(choose.randint(1, 4))]
        text = clauses[0] + "".join(choose.choice(_JOINTS) + clause for clause in clauses[1:])
        found[text.capitalize() + "."] = None
    return list(found)


def requests_of(sentences: Sequence[str], size: int) -> Iterator[list[str]]:
    """Endless groups of `size` sentences. After the last sentence, it starts again."""
    cycle = itertools.cycle(sentences)
    while True:
        yield list(itertools.islice(cycle, size))

"""Which target tokens a model is likely to write, learnt from source text alone.

A list has a common part, for every sentence, and a few more tokens for each source token. The
common part holds the tokens that the model came nearest to writing on the text, which foretells
other text far better than the tokens that it did write.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy
from tqdm import tqdm

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.core.models.warm_engine import WarmEngine
from ct2serve.text.steps import Translate

T = TypeVar("T")

_LOGITS_AT_ONCE = 2**20  # sentences in a batch times the vocabulary; each step keeps that many
_MOST_WORDS = 20_000  # that are translated alone
_WORDS_AT_ONCE, _WORD_STEPS = 128, 6
_WORD_MARKS = re.compile("[▁￭]|@@$")
_UNLISTABLE = re.compile("[ \t\r\n]")  # these separate the tokens of a list's file


@dataclass(frozen=True)
class Candidates:
    """What a list of any size is made from."""

    ranked: list[str]  # every target token, the likeliest first
    by_source: dict[str, set[str]]  # what each source token allows

    def allows(self, common: set[str], source: Sequence[str], output: Sequence[str]) -> bool:
        """Whether a list with this common part lets the model write `output`."""
        own = set().union(*(self.by_source.get(token, ()) for token in source))
        return own.issuperset(set(output) - common)

    def lines(self, common: set[str]) -> Iterator[str]:
        """CTranslate2's vmap.txt: a source token, a tab and its target tokens, on each line."""
        further = ((key, tokens - common) for key, tokens in self.by_source.items() if key)
        for key, tokens in [("", common), *further]:
            listed = sorted(token for token in tokens if token and not _UNLISTABLE.search(token))
            if listed and not _UNLISTABLE.search(key):
                yield f"{key}\t{' '.join(listed)}\n"


def learn(engine: WarmEngine, codecs: Sequence[Codec], sentences: Sequence[str]) -> Candidates:
    """`codecs` have one source language, and each of the list's targets."""
    sources, targets = (read_vocabulary(engine.folder.path, side) for side in ("source", "target"))
    likelihood = sum(_likelihood(engine, codec, sentences, len(targets)) for codec in codecs)
    # Sorting is stable, so tokens that never came near stay in the vocabulary's order.
    order = numpy.argsort(-numpy.asarray(likelihood), kind="stable")
    by_source = _copies(sources, targets)
    words = _whole_words(sources, codecs[0], sentences)
    for codec in codecs:
        asks = [engine.ask(word, codec, _WORD_STEPS) for word in words.values()]
        for token, output in zip(words, greedy(engine, asks, "Translating words"), strict=True):
            by_source[token].update(codec.content(output))
    return Candidates([targets[index] for index in order], dict(by_source))


def greedy(engine: WarmEngine, asks: Sequence[Translate], title: str) -> list[tuple[str, ...]]:
    """The tokens that the model writes for each ask."""
    batches = _in_batches(engine, asks, _WORDS_AT_ONCE, engine.translator.run, title)
    return [answer[0].tokens for answers in batches for answer in answers]


def _likelihood(
    engine: WarmEngine, codec: Codec, sentences: Sequence[str], vocabulary: int
) -> "numpy.ndarray":
    """For each target token, the sum over all steps of its probability over the best one's."""

    def summed(asks: Sequence[Translate]) -> "numpy.ndarray":
        total = numpy.zeros(vocabulary)
        for logits in engine.translator.logits(asks):
            free = logits[codec.echoed_prefix :, :vocabulary]  # the model has no say in a prefix
            total += numpy.exp(free - free.max(axis=1, keepdims=True)).sum(axis=0)
        return total

    asks = sorted((engine.ask(text, codec) for text in sentences), key=lambda ask: len(ask.source))
    size = min(max(_LOGITS_AT_ONCE // vocabulary, 1), 32)
    batches = _in_batches(engine, asks, size, summed, f"Translating into {codec.target}")
    return sum(batches, numpy.zeros(vocabulary))


def _in_batches(
    engine: WarmEngine,
    asks: Sequence[Translate],
    size: int,
    run: Callable[[Sequence[Translate]], T],
    title: str,
) -> Iterator[T]:
    batches = [asks[start : start + size] for start in range(0, len(asks), size)]
    with ThreadPoolExecutor(engine.placement.all_replicas) as replicas:
        yield from tqdm(replicas.map(run, batches), title, len(batches), leave=False, disable=None)


def _bare(token: str) -> str:
    return _WORD_MARKS.sub("", token).casefold()


def _copies(sources: Iterable[str], targets: Sequence[str]) -> defaultdict[str, set[str]]:
    """The target tokens in which each source token can be copied, as masks, numbers and names are.

    Where the target side lacks a token, they are those of every part of it.
    """
    spellings, copies, known = defaultdict(set), defaultdict(set), set(targets)
    for token in targets:
        spellings[_bare(token)].add(token)
    for token in sources:
        text = _bare(token)
        parts = {text}
        if token not in known:
            ends = range(len(text) + 1)
            parts = {text[start:end] for start in ends for end in ends[start:]}
        copies[token] = set().union(*(spellings.get(part, ()) for part in parts))
    return copies


def _whole_words(sources: Iterable[str], codec: Codec, sentences: Sequence[str]) -> dict[str, str]:
    """The source tokens that are words in the text's own letters, each with its word.

    Those of the text come first, and then the rest in the vocabulary's order, which is usually by
    frequency.
    """
    letters = set("".join(sentences).casefold())
    seen = (piece for text in sentences for piece in codec.pieces(text))
    words: dict[str, str] = {}
    for token in dict.fromkeys([*seen, *sources]):
        word = _WORD_MARKS.sub("", token)
        if word.isalpha() and letters.issuperset(word.casefold()) and codec.pieces(word) == [token]:
            words[token] = word
            if len(words) == _MOST_WORDS:
                break
    return words

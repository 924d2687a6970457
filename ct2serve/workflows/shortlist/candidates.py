"""Which target tokens a model is likely to write, learnt from source text alone.

A list has a common part, for every sentence, and a few more tokens for each source token. The
common part holds the tokens to which the model gave a high probability while it translated the
text, whether or not it wrote them. That predicts other text far better than its output alone.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.core.models.warm_engine import WarmEngine
from ct2serve.text.steps import Translate
from ct2serve.workflows.listener import Listener

T = TypeVar("T")

# Each decoding step keeps the logits of the whole vocabulary for every sentence of its batch.
_LOGITS_AT_ONCE = 2**20
_MOST_WORDS = 20_000  # of the source vocabulary, which are each translated alone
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


def learn(
    engine: WarmEngine, codecs: Sequence[Codec], sentences: Sequence[str], listener: Listener
) -> Candidates:
    """`codecs` have one source language, and each of the list's targets."""
    sources, targets = (read_vocabulary(engine.folder.path, side) for side in ("source", "target"))
    likelihood = sum(
        _likelihood(engine, codec, sentences, len(targets), listener) for codec in codecs
    )
    # Sorting is stable, so tokens that were never likely stay in the vocabulary's order.
    order = numpy.argsort(-numpy.asarray(likelihood), kind="stable")
    by_source = _copies(sources, targets)
    words = _whole_words(sources, codecs[0], sentences)
    for codec in codecs:
        asks = [engine.ask(word, codec, _WORD_STEPS) for word in words.values()]
        outputs = greedy_outputs(engine, asks, "Translating words", listener)
        for token, output in zip(words, outputs, strict=True):
            by_source[token].update(codec.content(output))
    return Candidates([targets[index] for index in order], dict(by_source))


def greedy_outputs(
    engine: WarmEngine, asks: Sequence[Translate], title: str, listener: Listener
) -> list[tuple[str, ...]]:
    """The tokens that the model writes for each ask."""
    batches = _in_batches(engine, asks, _WORDS_AT_ONCE, engine.translator.run, title, listener)
    return [answer[0].tokens for answers in batches for answer in answers]


def _likelihood(
    engine: WarmEngine, codec: Codec, sentences: Sequence[str], vocabulary: int, listener: Listener
) -> "numpy.ndarray":
    """For each target token, its probability divided by the best token's, summed over all steps."""

    def summed(asks: Sequence[Translate]) -> "numpy.ndarray":
        total = numpy.zeros(vocabulary)
        for logits in engine.translator.logits(asks):
            free = logits[codec.echoed_prefix :, :vocabulary]  # skip the steps that are forced
            total += numpy.exp(free - free.max(axis=1, keepdims=True)).sum(axis=0)
        return total

    asks = sorted((engine.ask(text, codec) for text in sentences), key=lambda ask: len(ask.source))
    size = min(max(_LOGITS_AT_ONCE // vocabulary, 1), 32)
    batches = _in_batches(engine, asks, size, summed, f"Translating into {codec.target}", listener)
    return sum(batches, numpy.zeros(vocabulary))


def _in_batches(
    engine: WarmEngine,
    asks: Sequence[Translate],
    size: int,
    run: Callable[[Sequence[Translate]], T],
    title: str,
    listener: Listener,
) -> Iterator[T]:
    batches = [asks[start : start + size] for start in range(0, len(asks), size)]
    with ThreadPoolExecutor(engine.placement.all_replicas) as replicas:
        yield from listener.counting(replicas.map(run, batches), title, len(batches))


def _bare(token: str) -> str:
    return _WORD_MARKS.sub("", token).casefold()


def _copies(sources: Iterable[str], targets: Sequence[str]) -> defaultdict[str, set[str]]:
    """For each source token, the target tokens that are needed to copy it into the output.

    Masks, numbers and names are copied. A token that the target vocabulary lacks must be written
    in pieces, so it gets the tokens of all its substrings.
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
    """The source tokens that are whole words, in letters that the text uses, with those words.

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

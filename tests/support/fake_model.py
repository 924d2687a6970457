"""The text pipeline in front of a model whose faults a test chooses."""

import re
from dataclasses import dataclass, field

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.vocabulary import SpecialTokens
from ct2serve.text import pipeline
from ct2serve.text.steps import Decoding, Hypothesis, Match, Score
from ct2serve.text.task import Task
from ct2serve.text.unit import Unit, unchanged


class Words:
    """Like SentencePiece, it marks the start of a word and forgets what space came before."""

    def encode(self, text):
        return re.findall(r"▁?(?:[A-Za-z\d]+|[^▁])", "".join("▁" + word for word in text.split()))

    def decode(self, tokens):
        return "".join(tokens).replace("▁", " ").strip()


class Vocabulary(frozenset):
    """Every piece but those in Greek or Armenian letters."""

    def __contains__(self, piece):
        return not re.search("[\u0370-\u03ff\u0530-\u058f]", piece)

    def issuperset(self, pieces):
        return all(piece in self for piece in pieces)


def codec(source="en", target="de"):
    return Codec(
        source=source,
        target=target,
        source_tokenizer=Words(),
        target_tokenizer=Words(),
        source_vocabulary=Vocabulary(),
        target_vocabulary=Vocabulary(),
        special=SpecialTokens("<unk>", "<s>", "</s>", True, True),
        before=(),
        after=(),
        target_prefix=(),
        control=frozenset({"<s>", "</s>"}),
        pretokenized=False,
    )


@dataclass
class FakeModel:
    """`function` turns a sentence into its translation, or into a list of them, best first.

    `score` is that of the best. `match` answers the asks for a checker.
    """

    function: object = str
    source: str = "en"
    target: str = "de"
    positions: int = 512
    score: float = -0.5
    match: object = None
    seen: list = field(default_factory=list)
    asks: list = field(default_factory=list)
    rounds: int = 0

    def __post_init__(self):
        self.codec = codec(self.source, self.target)

    def translate(self, text, format="text", **options):
        return self.translate_unit(Unit(text, format), **options)

    def translate_unit(self, unit, **options):
        if unit.is_kept:
            return unchanged(unit)
        task = Task(self.codec, self.positions, self.positions, Decoding(), **options)
        steps, answers = pipeline.translate_unit(unit, task), None
        try:
            while True:
                answers = [self._answer(ask) for ask in steps.send(answers)]
                self.rounds += 1
        except StopIteration as end:
            return end.value

    def _answer(self, ask):
        assert 0 < len(ask.source) < self.positions
        if isinstance(ask, Match):
            return self.match(ask)
        if isinstance(ask, Score):
            return (Hypothesis(ask.target),)
        assert ask.limit <= self.positions
        self.asks.append(ask)
        self.seen.append(Words().decode(ask.source))
        outputs = self.function(self.seen[-1])
        outputs = [outputs] if isinstance(outputs, str) else outputs[: ask.decoding.hypotheses]
        return tuple(
            Hypothesis(tuple(tokens[: ask.limit]), self.score * rank, len(tokens) >= ask.limit)
            for rank, tokens in enumerate(map(Words().encode, outputs), 1)
        )


def shouting(sentence):
    """A translation that shows which words went through the model."""
    return sentence.upper()


def codes(translated):
    return [warning.code for warning in translated.warnings]

"""Scores, their significance and the lines behind a difference. sacreBLEU computes them all."""

from collections.abc import Sequence
from typing import Any

from ct2serve.bundle.language_tags import base
from ct2serve.workflows.evaluate.corpus import Corpus
from ct2serve.workflows.evaluate.report import DifferingLine, ScoredLine

# BLEU counts words, and these languages put no spaces between words.
_TOKENIZERS = dict.fromkeys(("zh", "yue"), "zh") | dict.fromkeys(
    ("ja", "th", "km", "lo", "my", "bo", "dz"), "char"
)
_RESAMPLES = (100, 1000)  # least and most
_RESAMPLED_LINES = 10_000_000  # at most, over all resamples; sacreBLEU takes 72 bytes for each


class Scorer:
    """Judges translations of one corpus against its references."""

    def __init__(self, corpus: Corpus, target: str) -> None:
        from sacrebleu.metrics.bleu import BLEU
        from sacrebleu.metrics.chrf import CHRF

        self._corpus = corpus
        tokenizer = _TOKENIZERS.get(base(target), "13a")
        self._metrics: dict[str, Any] = {
            "chrf": CHRF(references=corpus.references),
            "bleu": BLEU(references=corpus.references, tokenize=tokenizer, force=True),
        }
        self._scores: dict[tuple[str, ...], dict[str, float]] = {}
        self._line_metric = CHRF()
        least, most = _RESAMPLES
        self.resamples = max(least, min(most, _RESAMPLED_LINES // len(corpus.sources)))

    @property
    def signatures(self) -> dict[str, str]:
        return {name: str(metric.get_signature()) for name, metric in self._metrics.items()}

    def scores(self, lines: Sequence[str]) -> dict[str, float]:
        if (key := tuple(lines)) not in self._scores:
            metrics = self._metrics.items()
            self._scores[key] = {name: m.corpus_score(lines, None).score for name, m in metrics}
        return self._scores[key]

    def p_values(self, first: Sequence[str], other: Sequence[str]) -> dict[str, float]:
        """By paired bootstrap resampling, with sacreBLEU's fixed seed."""
        from sacrebleu.significance import PairedTest

        before, after = self.scores(first), self.scores(other)
        # Equal scores get 1 here. sacreBLEU would give them its lowest p-value.
        p_values = dict.fromkeys(self._metrics, 1.0)
        for name, metric in self._metrics.items():
            if before[name] != after[name]:
                systems = [("first", first), ("other", other)]
                test: Any = PairedTest(systems, {name: metric}, None, "bs", self.resamples)
                _, results = test()
                (column,) = (rows for title, rows in results.items() if title != "System")
                p_values[name] = float(column[1].p_value)
        return p_values

    def lowest_lines(self, lines: Sequence[str], count: int) -> list[ScoredLine]:
        """The lines that are furthest from their reference."""
        scored = [self._scored(index, text) for index, text in enumerate(lines)] if count else []
        return sorted(scored, key=lambda line: line.chrf)[:count]

    def differing_lines(
        self, first: Sequence[str], other: Sequence[str], count: int
    ) -> list[DifferingLine]:
        """The lines whose chrF differs most between two translations, in either direction."""
        differing = [
            DifferingLine(
                **vars(self._scored(index, text)),
                first_translation=before,
                first_chrf=self._scored(index, before).chrf,
            )
            for index, (before, text) in enumerate(zip(first, other, strict=True))
            if count and text != before
        ]
        return sorted(differing, key=lambda line: -abs(line.chrf - line.first_chrf))[:count]

    def _scored(self, index: int, text: str) -> ScoredLine:
        references = [lines[index] for lines in self._corpus.references]
        return ScoredLine(
            line=self._corpus.numbers[index],
            source=self._corpus.sources[index],
            reference=references[0],
            translation=text,
            chrf=self._line_metric.sentence_score(text, references).score,
        )

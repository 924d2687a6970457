"""Scores, their significance and the lines behind a difference. sacreBLEU computes them all."""

from collections.abc import Sequence
from typing import Any

from ct2serve.bundle.language_tags import base
from ct2serve.cli.evaluate.corpus import Corpus

METRICS = {"chrf": "chrF", "bleu": "BLEU"}
SIGNIFICANT = 0.05  # the p-value below which a difference is not put down to chance

# BLEU counts words, and these languages have no spaces between theirs.
_TOKENIZERS = dict.fromkeys(("zh", "yue"), "zh") | dict.fromkeys(
    ("ja", "th", "km", "lo", "my", "bo", "dz"), "char"
)
_RESAMPLES = (100, 1000)  # least and most
_RESAMPLED_LINES = 10_000_000  # sacreBLEU holds them all at once, in 72 bytes each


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
        # sacreBLEU gives two equal scores its lowest p-value, as if they differed for certain.
        p_values = dict.fromkeys(self._metrics, 1.0)
        for name, metric in self._metrics.items():
            if before[name] != after[name]:
                systems = [("first", first), ("other", other)]
                test: Any = PairedTest(systems, {name: metric}, None, "bs", self.resamples)
                _, results = test()
                (column,) = (rows for title, rows in results.items() if title != "System")
                p_values[name] = float(column[1].p_value)
        return p_values

    def lowest_lines(self, lines: Sequence[str], count: int) -> list[dict[str, Any]]:
        """The lines that are furthest from their reference."""
        rows = [self._row(index, text) for index, text in enumerate(lines)] if count else []
        return sorted(rows, key=lambda row: row["chrf"])[:count]

    def differing_lines(
        self, first: Sequence[str], other: Sequence[str], count: int
    ) -> list[dict[str, Any]]:
        """The lines whose chrF differs most between two translations, either way."""
        rows: list[dict[str, Any]] = [
            self._row(index, text)
            | {"first_translation": before, "first_chrf": self._row(index, before)["chrf"]}
            for index, (before, text) in enumerate(zip(first, other, strict=True))
            if count and text != before
        ]
        return sorted(rows, key=lambda row: -abs(row["chrf"] - row["first_chrf"]))[:count]

    def _row(self, index: int, text: str) -> dict[str, Any]:
        references = [lines[index] for lines in self._corpus.references]
        return {
            "line": self._corpus.numbers[index],
            "source": self._corpus.sources[index],
            "reference": references[0],
            "translation": text,
            "chrf": self._line_metric.sentence_score(text, references).score,
        }

"""What an evaluation finds. The fields are the keys of `ct2serve evaluate --json`."""

from dataclasses import dataclass

METRICS = {"chrf": "chrF", "bleu": "BLEU"}  # each metric's field, and its name for people
SIGNIFICANT = 0.05  # the p-value below which a difference is not put down to chance


@dataclass(frozen=True)
class ScoredLine:
    line: int  # its number in the source file
    source: str
    reference: str
    translation: str
    chrf: float


@dataclass(frozen=True)
class DifferingLine(ScoredLine):
    """A line that the first pass translated differently."""

    first_translation: str
    first_chrf: float


@dataclass(frozen=True)
class ScoreChange:
    difference: float
    p_value: float
    significant: bool


@dataclass(frozen=True)
class AgainstFirst:
    changed_lines: int
    chrf: ScoreChange
    bleu: ScoreChange


@dataclass(frozen=True)
class ScoredPass:
    """The result of one bundle, with one compute type and one beam size."""

    bundle: str
    bundle_id: str | None
    quantization: str
    size_bytes: int
    device: str
    compute_type: str
    beam_size: int
    chrf: float
    bleu: float
    seconds: float
    lines_per_second: float
    warnings: dict[str, int]
    flagged_share: float  # of the lines, those with any warning
    meaning_changed_share: float | None  # None without a checker that knows both languages
    against_first: AgainstFirst | None  # None for the first pass itself
    lowest_lines: list[ScoredLine]
    differing_lines: list[DifferingLine]

    def score(self, metric: str) -> float:
        return float(getattr(self, metric))

    def change(self, metric: str) -> ScoreChange | None:
        return getattr(self.against_first, metric) if self.against_first else None


@dataclass(frozen=True)
class Evaluation:
    source: str
    target: str
    lines: int
    signatures: dict[str, str]  # sacreBLEU's, by metric
    resamples: int
    models: list[ScoredPass]
    notes: list[str]
    failures: list[str]  # a sentence for each threshold that was missed

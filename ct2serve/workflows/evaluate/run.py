"""Translating a corpus in each wanted way, and judging the results against the thresholds."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.engine.host import probe_host
from ct2serve.core.models.model import Model
from ct2serve.core.options import Options
from ct2serve.workflows.evaluate.corpus import Corpus, find_pair, read_corpus
from ct2serve.workflows.evaluate.passes import CorpusPass, translate_corpus
from ct2serve.workflows.evaluate.report import (
    METRICS,
    SIGNIFICANT,
    AgainstFirst,
    Evaluation,
    ScoreChange,
    ScoredPass,
)
from ct2serve.workflows.evaluate.scores import Scorer
from ct2serve.workflows.inspection import require_usable
from ct2serve.workflows.languages import has_pair
from ct2serve.workflows.listener import Listener


@dataclass(frozen=True, kw_only=True)
class EvaluateSettings:
    """There is a pass for each combination of a bundle, a compute type and a beam size."""

    bundles: Sequence[Path]
    source: Path
    references: Sequence[Path]
    source_lang: str | None = None
    target_lang: str | None = None
    beam_sizes: Sequence[int] = ()  # by default, the server's
    compute_types: Sequence[str] = ()  # by default, `auto`
    device: str = "auto"
    raw: bool = False
    checker: Path | None = None  # its bundle
    min_scores: Mapping[str, float] = field(default_factory=dict)  # by the keys of METRICS
    fail_if_worse: bool = False  # a score significantly below the first pass's is a failure
    shown_lines: int = 3  # how many of its worst and most changed lines each pass reports
    output_dir: Path | None = None  # where the translations are saved, as 1.txt, 2.txt and so on

    @property
    def output_files(self) -> list[Path]:
        """One for each pass, in their order."""
        passes = len(self.bundles) * (len(self.compute_types) or 1) * (len(self.beam_sizes) or 1)
        folder = self.output_dir
        return [folder / f"{number + 1}.txt" for number in range(passes)] if folder else []


def evaluate_bundles(settings: EvaluateSettings, listener: Listener) -> Evaluation:
    """Every mistake in the settings is raised before the first translation."""
    corpus = read_corpus(settings.source, settings.references)
    setups = [
        (bundle, {"device": settings.device, "compute_type": compute_type})
        for bundle in settings.bundles
        for compute_type in settings.compute_types or ["auto"]
    ]
    if settings.fail_if_worse and len(setups) < 2 and len(settings.beam_sizes) < 2:
        raise UserError("--fail-if-worse needs a second bundle, beam size or compute type.")
    if settings.raw and settings.checker:
        raise UserError("--raw scores the model's own output, so it takes no --checker.")
    host = probe_host()
    models = [require_usable(bundle, host, **own) for bundle, own in setups]
    source, target = _common_pair(corpus, models, settings)
    if settings.output_dir:
        settings.output_dir.mkdir(parents=True, exist_ok=True)

    options = Options(source=source, target=target, raw=settings.raw)
    passes: list[CorpusPass] = []
    for bundle, own in setups:
        work = translate_corpus(
            bundle, own, settings.checker, settings.beam_sizes, corpus.sources, options, listener
        )
        passes += asyncio.run(work)
    if settings.output_dir:
        for file, each in zip(settings.output_files, passes, strict=True):
            file.write_text(corpus.as_file(each.lines), encoding="utf-8")

    scorer = Scorer(corpus, target)
    scored = [_score(each, passes[0], scorer, settings.shown_lines) for each in passes]
    return Evaluation(
        source=source,
        target=target,
        lines=len(corpus.sources),
        signatures=scorer.signatures,
        resamples=scorer.resamples,
        models=scored,
        notes=list(_notes(scored, settings)),
        failures=list(_missed_thresholds(scored, settings)),
    )


def _common_pair(
    corpus: Corpus, models: Sequence[Model], settings: EvaluateSettings
) -> tuple[str, str]:
    languages = [model.folder.languages for model in models]
    source, target = find_pair(corpus, languages, settings.source_lang, settings.target_lang)
    for model in models:
        if not has_pair(model.folder.languages, source, target):
            offered = "; ".join(map(str, model.folder.languages))
            raise UserError(
                f"{model.name} does not translate {source} into {target}, but {offered:.200}."
            )
    return source, target


def _score(done: CorpusPass, first: CorpusPass, scorer: Scorer, shown: int) -> ScoredPass:
    scores, changed = scorer.scores(done.lines), done.meaning_changed_lines
    return ScoredPass(
        bundle=str(done.bundle),
        bundle_id=bundle_id(done.folder.stamp),
        quantization=done.folder.precision[0],
        size_bytes=sum(path.stat().st_size for path in done.bundle.iterdir() if path.is_file()),
        device=done.device,
        compute_type=done.compute_type,
        beam_size=done.beam_size,
        chrf=scores["chrf"],
        bleu=scores["bleu"],
        seconds=done.seconds,
        lines_per_second=len(done.lines) / done.seconds,
        warnings=done.warnings,
        flagged_share=done.flagged_lines / len(done.lines),
        meaning_changed_share=None if changed is None else changed / len(done.lines),
        against_first=None if done is first else _against_first(first.lines, done.lines, scorer),
        lowest_lines=scorer.lowest_lines(done.lines, shown),
        differing_lines=scorer.differing_lines(first.lines, done.lines, shown),
    )


def _against_first(first: Sequence[str], lines: Sequence[str], scorer: Scorer) -> AgainstFirst:
    before, after = scorer.scores(first), scorer.scores(lines)
    changes = {
        metric: ScoreChange(after[metric] - before[metric], p_value, p_value < SIGNIFICANT)
        for metric, p_value in scorer.p_values(first, lines).items()
    }
    changed_lines = sum(old != new for old, new in zip(first, lines, strict=True))
    return AgainstFirst(changed_lines, **changes)


def _notes(passes: Sequence[ScoredPass], settings: EvaluateSettings) -> Iterator[str]:
    stored = sorted({each.quantization for each in passes})
    if "float32" not in stored:
        yield (
            f"The weights are stored as {' and '.join(stored)}, and no compute type undoes that "
            "rounding. To see what it costs, convert again with `--quantization float32`, and "
            "evaluate both."
        )
    if settings.checker and passes[0].meaning_changed_share is None:
        yield "The checker does not know both languages, so no meaning was checked."


def _missed_thresholds(passes: Sequence[ScoredPass], settings: EvaluateSettings) -> Iterator[str]:
    for number, each in enumerate(passes, 1):
        label = f"{number}. {each.bundle} ({each.compute_type}, beam {each.beam_size})"
        for metric, name in METRICS.items():
            score, threshold = each.score(metric), settings.min_scores.get(metric)
            if threshold is not None and score < threshold:
                yield f"{label}: {name} {score:.2f} is below {threshold:g}."
            change = each.change(metric)
            if settings.fail_if_worse and change and change.significant and change.difference < 0:
                yield (
                    f"{label}: {name} is {-change.difference:.2f} below the "
                    f"first's (p = {change.p_value:.3f})."
                )

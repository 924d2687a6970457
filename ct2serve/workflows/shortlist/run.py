"""Finding the smallest list that keeps a bundle's output close, and writing a copy with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.model_files import model_files
from ct2serve.bundle.stamp import Shortlist
from ct2serve.converters import staging
from ct2serve.converters.disk import require_space
from ct2serve.core.engine import runtime
from ct2serve.core.engine.host import Host, probe_host
from ct2serve.core.models.model import Model
from ct2serve.core.models.warm_engine import WarmEngine
from ct2serve.core.routing import Hop
from ct2serve.workflows.inspection import require_usable
from ct2serve.workflows.listener import Listener
from ct2serve.workflows.shortlist import candidates, copy
from ct2serve.workflows.shortlist.candidates import Candidates
from ct2serve.workflows.shortlist.effect import ShortlistEffect, effect_of, time_translations
from ct2serve.workflows.shortlist.text import ShortlistText

_LARGEST_SHARE = 0.75  # of the vocabulary; a larger list saves next to nothing
_SIZES = 40  # how many sizes of list are considered
_SIZE_STEP = 1.12  # the ratio of each size to the next smaller one

_TokenPair = tuple[tuple[str, ...], tuple[str, ...]]  # a sentence's tokens, and its translation's


@dataclass(frozen=True, kw_only=True)
class ShortlistSettings:
    bundle: Path
    text: Path  # a few hundred sentences in the source language
    output: Path
    source_lang: str | None = None
    target_langs: Sequence[str] = ()
    min_unchanged: float = 80  # the percentage of translations that must stay the same
    min_chrf: float = 95  # against the original's translations
    min_speedup: float = 1.15  # of batches or of lone sentences
    force: bool = False  # replace a model that is at `output`


@dataclass(frozen=True)
class ShortlistOutcome:
    shortlist: Shortlist
    effect: ShortlistEffect
    learnt_from: int  # sentences
    held_back: int  # sentences, on which the effect was measured


def make_shortlist(settings: ShortlistSettings, listener: Listener) -> ShortlistOutcome:
    """If no list meets the thresholds, a `UserError` says so and nothing is written."""
    host, output = probe_host(), settings.output.resolve()
    model = _original(settings.bundle, host)
    text = ShortlistText(settings.text)
    languages = model.folder.languages
    hops = text.find_hops(languages, settings.source_lang, settings.target_langs, listener)
    sentences = text.split(hops[0].source)
    staging.check_output(
        output, settings.force, [settings.bundle, *model_files(settings.bundle), settings.text]
    )
    with staging.scratch_beside(output) as scratch:
        folder = scratch / "bundle"
        outcome = _write_copy(settings, host, model, hops, sentences, folder, listener)
        staging.publish(folder, output, settings.force)
    listener.note(f"Wrote {output}.")
    return outcome


def _original(bundle: Path, host: Host) -> Model:
    model = require_usable(bundle, host, device="cpu", beam_size=1)
    if not model.folder.stamp:
        raise UserError(f"{bundle} has no stamp. Make a bundle of it with `ct2serve convert`.")
    if host.runtime and host.runtime < runtime.LOGITS_SINCE:
        raise UserError(
            f"Making a shortlist needs CTranslate2 {runtime.LOGITS_SINCE} or later, and this is "
            f"{host.runtime}. Make it in the cpu image or on another host; this one can serve it."
        )
    return model


def _write_copy(
    settings: ShortlistSettings,
    host: Host,
    model: Model,
    hops: Sequence[Hop],
    sentences: tuple[list[str], list[str]],
    folder: Path,
    listener: Listener,
) -> ShortlistOutcome:
    """Write the copy with the smallest list that keeps the output close, if it is faster."""
    stamp, (learnt_from, held_back) = model.folder.stamp, sentences
    assert stamp
    size = sum(record.size for record in stamp.files.values())
    require_space(folder, size, "The copy", "give --output a folder on another disk")
    engine = WarmEngine(model.config, model.folder, (), host.cpus)
    try:
        codecs = [engine.codecs.for_pair(hop.source, hop.target) for hop in hops]
        listener.note(f"Learning from {len(learnt_from):,} sentences...")
        learnt = candidates.learn(engine, codecs, learnt_from, listener)
        known: list[_TokenPair] = []
        for codec in codecs:
            asks = [engine.ask(text, codec) for text in held_back]
            title = "Translating the held-back sentences"
            outputs = candidates.greedy_outputs(engine, asks, title, listener)
            known += zip((ask.source for ask in asks), outputs, strict=True)
        head = copy.copy_bundle(model.folder.path, stamp, folder, codecs)
    finally:
        engine.close()

    with listener.waiting_for("Timing the original"):
        original = time_translations(model.folder.path, held_back, hops, use_shortlist=False)
    effect = None
    for common in _promising(learnt, head, known, settings.min_unchanged):
        targets = tuple(hop.target for hop in hops)
        shortlist = Shortlist(source=hops[0].source, targets=targets, tokens=len(common))
        copy.write_list(folder, stamp, shortlist, learnt.lines(common))
        with listener.waiting_for(f"Trying {len(common):,} of {len(learnt.ranked):,} tokens"):
            with_list = time_translations(folder, held_back, hops, use_shortlist=True)
            effect = effect_of(original, with_list)
        if effect.unchanged_percent < settings.min_unchanged or effect.chrf < settings.min_chrf:
            continue
        if max(effect.batch_speedup, effect.lone_speedup) < settings.min_speedup:
            speed = effect.describe_speed()
            raise UserError(
                f"No copy was written, because the list gains too little: {speed}. "
                "Lists pay on models with large vocabularies. --min-speedup sets the bar."
            )
        return ShortlistOutcome(shortlist, effect, len(learnt_from), len(held_back))
    best = f": at best {effect.describe_output()}" if effect else ""
    raise UserError(
        f"No copy was written, because every list changes the output too much{best}. "
        "Give more text, or lower --min-unchanged and --min-chrf."
    )


def _promising(
    learnt: Candidates, head: set[str], known: Sequence[_TokenPair], percent: float
) -> Iterator[set[str]]:
    """The common parts that allow `percent` of the `known` translations, the smallest first."""
    largest = len(learnt.ranked) * _LARGEST_SHARE
    for size in sorted({int(largest / _SIZE_STEP**number) for number in range(_SIZES)}):
        common = head.union(learnt.ranked[:size])
        if 100 * sum(learnt.allows(common, *each) for each in known) >= percent * len(known):
            yield common

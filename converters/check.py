"""`--check`: the same sentences through the original framework and through the new bundle."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.stamp import Stamp
from ct2serve.converters import languages, trial
from ct2serve.converters.job import Job, Original, Sample
from ct2serve.converters.progress import say, step
from ct2serve.converters.samples import SAMPLES

_MOST_SENTENCES = 1000
_LONGEST_OUTPUT = 128
_SPARE = 4  # positions for the target prefix
_MOST_UNKNOWN = 0.2
_LEAST_SAME_INPUT = 0.9
# Rounded weights change a word here and there, so whole sentences are no measure for them.
_LEAST_CHRF = {"float32": 90.0}
_LEAST_CHRF_ROUNDED = 50.0
_SHOWN = 3


@dataclass(frozen=True)
class Check:
    sentences: tuple[str, ...] = ()  # none: the built-in ones
    source: str | None = None
    target: str | None = None

    @classmethod
    def from_flags(cls, file: Path | None, pair: str | None) -> Self:
        lines = read_text(file, "file of sentences").split("\n") if file else []
        sentences = [line.strip() for line in lines if line.strip()]
        if file and not sentences:
            raise UserError(f"{file} holds no sentence. Write one on each line.")
        if len(sentences) > _MOST_SENTENCES:
            say(f"--check takes the first {_MOST_SENTENCES:,} of {len(sentences):,} sentences.")
        source, _, target = (pair or "").partition(":")
        if pair and not (source and target):
            raise UserError(f"--check-pair {pair}: expected SOURCE:TARGET, such as en:de.")
        return cls(tuple(sentences[:_MOST_SENTENCES]), source or None, target or None)


def check_bundle(job: Job, stamp: Stamp, original: Original | None, check: Check) -> None:
    """Print the agreement. Raise if it shows a bundle that is not the model."""
    recipe = stamp.parsed_recipe()
    codec = Codecs(job.bundle, recipe).for_pair(*_pair(stamp, check))
    sentences = check.sentences or SAMPLES.get(languages.usual_codes([codec.source])[codec.source])
    if not sentences:
        raise UserError(
            f"There are sample sentences only in {', '.join(SAMPLES)}. "
            f"Pass --check a file in {codec.source}, with one sentence on each line."
        )
    room = stamp.max_source_tokens - codec.overhead
    encoded = [(text, codec.pieces(text)) for text in sentences]
    kept = [(text, pieces) for text, pieces in encoded if 0 < len(pieces) <= room]
    if not kept:
        raise UserError(f"No sentence for --check fits the model's {room} tokens.")
    skipped = f" ({len(encoded) - len(kept)} more do not fit the model)" * (
        len(kept) < len(encoded)
    )
    print(f"Check: {len(kept)} sentences, {codec.source} to {codec.target}{skipped}")
    _check_unknown(codec, [piece for _, pieces in kept for piece in pieces])

    limit = min(_LONGEST_OUTPUT, stamp.max_target_tokens - _SPARE)
    inputs = [codec.frame(pieces) for _, pieces in kept]
    with step("Translating with the bundle"):
        outputs = trial.translate(job, codec, inputs, limit + _SPARE)
    # The frameworks disagree on how to spell an unknown token, so both sides leave it out.
    unknown, decode = codec.special.unknown, codec.target_tokenizer.decode
    ours = [_tidy(decode([t for t in tokens[:limit] if t != unknown])) for tokens in outputs]
    texts = [text for text, _ in kept]
    if not original:
        print("  not compared: the original framework does not run here. Judge these yourself:")
        for text, translation in list(zip(texts, ours, strict=True))[:_SHOWN]:
            print(f"    {text!r} -> {translation!r}")
        return
    replaced = str.maketrans(recipe.source_tokenizer.replace)
    with step("Translating with the original framework"):
        theirs = original(Sample([text.translate(replaced) for text in texts], codec, limit))

    end = [codec.special.end] * codec.special.runtime_adds_end
    sent = [
        [*(t if t in codec.source_vocabulary else unknown for t in row), *end] for row in inputs
    ]
    expected = [_tidy(answer["text"]) for answer in theirs]
    same_input = _compare("same input tokens", texts, sent, [a["tokens"] for a in theirs])
    _compare("same translation", texts, ours, expected)
    score = _chrf(ours, expected)
    print(f"  {'chrF to original:':<20}{score:.1f} ({stamp.quantization}, greedy)")
    if same_input < _LEAST_SAME_INPUT:
        raise UserError(
            "The bundle does not tokenise as the original does, so it was not kept. "
            "Check that the tokenizer files belong to this model."
        )
    if score < _LEAST_CHRF.get(stamp.quantization, _LEAST_CHRF_ROUNDED):
        advice = " Try --quantization float32." * (stamp.quantization != "float32")
        raise UserError(
            f"The bundle does not translate as the original does, so it was not kept.{advice}"
        )


def _pair(stamp: Stamp, check: Check) -> tuple[str, str]:
    pairs = [pair for group in stamp.languages for pair in group.pairs()]
    for index, typed in enumerate((check.source, check.target)):
        if typed:
            offered = {pair[index]: pair[index] for pair in pairs}
            try:
                chosen = languages.pick(typed, offered, "")
            except UserError:
                raise UserError(
                    f"--check-pair: {typed} is not one of {languages.some(offered)}."
                ) from None
            pairs = [pair for pair in pairs if pair[index] in chosen]
    return trial.readable_pair(pairs)


def _check_unknown(codec: Codec, pieces: Sequence[str]) -> None:
    unknown = codec.unknown(pieces)
    share = len(unknown) / len(pieces)
    examples = f", such as {' '.join(list(dict.fromkeys(unknown))[:8])}" if unknown else ""
    print(f"  {'unknown pieces:':<20}{len(unknown)} of {len(pieces)} ({share:.1%}){examples}")
    if share > _MOST_UNKNOWN:
        raise UserError(
            f"The model does not know {share:.0%} of the pieces that its tokenizer makes, so the "
            f"bundle was not kept. Check the tokenizer, and that the sentences are {codec.source}."
        )


def _compare(
    what: str, texts: Sequence[str], ours: Sequence[object], theirs: Sequence[object]
) -> float:
    different = [row for row in zip(texts, ours, theirs, strict=True) if row[1] != row[2]]
    same = len(texts) - len(different)
    print(f"  {what + ':':<20}{same} of {len(texts)} ({same / len(texts):.0%})")
    for text, found, expected in different[:_SHOWN]:
        print(f"    {text!r}\n      bundle:   {found!r}\n      original: {expected!r}")
    return same / len(texts)


def _chrf(ours: list[str], theirs: list[str]) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return 100.0 if ours == theirs else float(CHRF().corpus_score(ours, [theirs]).score)


def _tidy(text: str) -> str:
    return " ".join(text.split())

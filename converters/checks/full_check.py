"""`--check`: judge a bundle's translations, and compare them with the original framework's."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.convert_options import ConvertOptions, flag
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.stamp import Languages, Stamp, read_stamp
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters.checks import encoder, output_faults, trial
from ct2serve.converters.checks.samples import PARALLEL, parallel_among, samples_in, word_strings
from ct2serve.converters.checks.trial import CheckFailed
from ct2serve.converters.job import CheckerPlan, Job, Original, OriginalInput
from ct2serve.converters.progress import say, step
from ct2serve.converters.recipe import languages
from ct2serve.converters.tools.toolchain import installed_version

__all__ = ["Check", "CheckFailed", "check_bundle", "check_checker", "check_existing"]

_MOST_SENTENCES = 1000
_LONGEST_OUTPUT = 128
_SPARE = 4  # output positions that are kept free for the target prefix
_MOST_UNKNOWN = 0.2
_LEAST_SAME_INPUT = 0.9
# Quantized weights change a word here and there, so translations are compared by chrF and not for
# equality.
_LEAST_CHRF = {"float32": 90.0}
_LEAST_CHRF_ROUNDED = 50.0
# The same for a checker: the mean cosine of its tokens' last layers with the original's.
_LEAST_COSINE = {"float32": 0.999}
_LEAST_COSINE_ROUNDED = 0.9
_WORD_STRINGS = 12
_SHOWN = 3
_OTHER_TOKENS = (
    "The bundle does not tokenise as the original does. "
    "Check that the tokenizer files belong to this model."
)


@dataclass(frozen=True)
class Check:
    """What to check a bundle with: sentences, and one of its language pairs."""

    sentences: tuple[str, ...] = ()  # if there are none, the built-in ones are used
    source: str | None = None
    target: str | None = None
    # Set when several models are checked: one that lacks the pair then uses the built-in sentences.
    pair_is_optional: bool = False
    file: Path | None = None  # from which the sentences were read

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
        return cls(tuple(sentences[:_MOST_SENTENCES]), source or None, target or None, file=file)

    def for_languages(self, offered: Sequence[Languages]) -> "Check":
        """A copy whose languages are one of the model's pairs, spelled as the model spells them."""
        pairs = trial.all_pairs(offered)
        for index, typed in enumerate((self.source, self.target)):
            if typed:
                codes = {pair[index]: pair[index] for pair in pairs}
                try:
                    chosen = languages.pick(typed, codes, "")
                except UserError:
                    if self.pair_is_optional:
                        return Check().for_languages(offered)
                    raise UserError(
                        f"--check-pair: {typed} is not one of {languages.first_few(codes)}."
                    ) from None
                pairs = [pair for pair in pairs if pair[index] in chosen]
        source, target = trial.readable_pair(pairs)
        return replace(self, source=source, target=target)


def check_bundle(
    job: Job,
    stamp: Stamp,
    original: Original | None,
    check: Check,
    ignored_flags: Sequence[str] = (),
) -> None:
    """Print what the check finds. Raise `CheckFailed` if the bundle does not translate properly.

    `ignored_flags` are the recipe flags that the user gave and the original framework does not
    obey. If there are any, a difference from the original is shown but is not a failure.
    """
    check, recipe = check.for_languages(stamp.languages), stamp.parsed_recipe()
    codec = Codecs(job.bundle, recipe).for_pair(check.source, check.target)
    real = check.sentences or samples_in(codec.source)
    candidates = real or [
        codec.source_tokenizer.decode(pieces)
        for pieces in word_strings(read_vocabulary(job.bundle, "source"), _WORD_STRINGS)
    ]
    room = stamp.max_source_tokens - codec.overhead
    texts, sentences = _fitting(candidates, codec, room, f"{codec.source} to {codec.target}")
    if not real:
        _report(
            "sentences",
            f"none are built in for {codec.source}, so these are words of the vocabulary, and "
            "the output is not judged. For a full check, pass --check FILE.",
        )
    _check_unknown(codec, [piece for pieces in sentences for piece in pieces])

    limit = min(_LONGEST_OUTPUT, stamp.max_target_tokens - _SPARE)
    with step("Translating with the bundle"):
        (outputs,) = trial.translate_greedily(job, job.bundle, [codec], sentences, limit + _SPARE)
    # The frameworks disagree on how to spell an unknown token, so both sides leave it out.
    unknown, decode = codec.special.unknown, codec.target_tokenizer.decode
    ours = [_tidy(decode([t for t in row.tokens[:limit] if t != unknown])) for row in outputs]
    fault = _judge(texts, ours, codec.target) if real else None
    if fault or not original:
        for text, translation in list(zip(texts, ours, strict=True))[:_SHOWN]:
            print(f"    {text!r} -> {translation!r:.200}")

    difference = None
    if original:
        replaced = str.maketrans(recipe.source_tokenizer.replace)
        asked = OriginalInput([text.translate(replaced) for text in texts], recipe, codec, limit)
        least = _LEAST_CHRF.get(stamp.quantization, _LEAST_CHRF_ROUNDED) if real else 0.0
        difference = _compare(original, asked, sentences, ours, stamp.quantization, least)
        if difference and ignored_flags:
            flags = ", ".join(map(flag, ignored_flags))
            _report("differences", f"accepted, since the original does not obey {flags}")
            difference = None
    else:
        _report("not compared", "no original framework was run, so read those translations")
    if failure := fault or difference:
        raise CheckFailed(failure)


def check_checker(job: Job, stamp: Stamp, plan: CheckerPlan | None, check: Check) -> None:
    """As `check_bundle`, for a checker. With no plan, there is no original to compare it with."""
    codec = encoder.checker_codec(job.bundle, stamp)
    known = plan.sample_languages if plan else parallel_among(stamp.languages[0].sources)
    candidates = check.sentences or [text for code in known or ["en"] for text in PARALLEL[code]]
    room = stamp.max_source_tokens - codec.overhead
    texts, sentences = _fitting(candidates, codec, room, "for a checker")
    _share_unknown(codec, [piece for pieces in sentences for piece in pieces])
    if not plan:
        if len(known) > 1:
            encoder.measure_scale(job, stamp, known)
        _report("not compared", "no original framework was run")
        return
    with step("Encoding with the bundle and the original framework"):
        ours, saved = encoder.encode(job, codec, texts), job.scratch / "original.npz"
        expected = plan.original(texts, stamp.max_source_tokens, saved)
    sent = [_as_read(codec, pieces) for pieces in sentences]
    if _share_equal("same input tokens", texts, sent, expected) < _LEAST_SAME_INPUT:
        raise CheckFailed(_OTHER_TOKENS)
    cosine = encoder.mean_cosine(ours, encoder.read_states(saved))
    _report("cosine to original", f"{cosine:.4f} ({stamp.quantization}, last layer)")
    if not cosine >= _LEAST_COSINE.get(stamp.quantization, _LEAST_COSINE_ROUNDED):
        advice = "" if stamp.quantization == "float32" else " Try --quantization float32."
        raise CheckFailed(f"The bundle does not encode as the original does.{advice}")


def check_existing(options: ConvertOptions, bundle: Path, check: Check) -> None:
    """Judge the output of a bundle that was made earlier. Its source is not needed."""
    if not (stamp := read_stamp(bundle)):
        raise UserError(f"{bundle} is no bundle: it has no stamp. Convert it with --force.")
    with tempfile.TemporaryDirectory() as scratch:
        job = Job(options, installed_version(), bundle, Path(scratch), bundle)
        if stamp.checker:
            check_checker(job, stamp, None, check)
        else:
            check_bundle(job, stamp, None, check)


def _report(what: str, finding: str) -> None:
    print(f"  {what + ':':<20}{finding}")


def _fitting(
    texts: Sequence[str], codec: Codec, room: int, purpose: str
) -> tuple[list[str], list[list[str]]]:
    """The sentences that the model has room for, and their pieces."""
    kept = [(text, pieces) for text in texts if 0 < len(pieces := codec.pieces(text)) <= room]
    if not kept:
        raise UserError(f"No sentence for --check fits the model's {room} tokens.")
    left_out = len(texts) - len(kept)
    note = f" ({left_out} more do not fit the model)" if left_out else ""
    print(f"Check: {len(kept)} sentences, {purpose}{note}")
    return [text for text, _ in kept], [pieces for _, pieces in kept]


def _share_unknown(codec: Codec, pieces: Sequence[str]) -> float:
    unknown = codec.unknown(pieces)
    share = len(unknown) / len(pieces)
    examples = f", such as {' '.join(list(dict.fromkeys(unknown))[:8])}" if unknown else ""
    _report("unknown pieces", f"{len(unknown)} of {len(pieces)} ({share:.1%}){examples}")
    return share


def _check_unknown(codec: Codec, pieces: Sequence[str]) -> None:
    if (share := _share_unknown(codec, pieces)) > _MOST_UNKNOWN:
        raise CheckFailed(
            f"The model does not know {share:.0%} of the pieces that its tokenizer makes. "
            f"Check the tokenizer, and that the sentences are {codec.source}."
        )


def _judge(texts: Sequence[str], outputs: Sequence[str], target: str) -> str | None:
    """Why the outputs are not translations into `target`, or None if they seem to be."""
    advice = "--source-prefix, --source-suffix and --target-prefix"
    fault = output_faults.common_fault(texts, outputs)
    _report("output", fault or "not empty, not looping")
    if fault:
        return (
            f"{fault}. The model probably expects other tokens around a sentence; "
            f"{advice} set them."
        )
    found = output_faults.language_of(outputs, target)
    _report("output language", found or f"not judged: too little text, or no detector for {target}")
    if found not in (None, target):
        return (
            f"The translations are in {found}, and {target} was asked for. Check --target-lang, "
            f"and the tokens that name the language: {advice}, or --task-phrase for T5."
        )
    return None


def _compare(
    original: Original,
    asked: OriginalInput,
    sentences: Sequence[list[str]],
    ours: list[str],
    quantization: str,
    least_chrf: float,
) -> str | None:
    """How the bundle differs from the original framework, if it differs by too much."""
    with step("Translating with the original framework"):
        theirs = original(asked)
    sent = [_as_read(asked.codec, pieces) for pieces in sentences]
    expected = [_tidy(row["text"]) for row in theirs]
    same_input = _share_equal("same input tokens", asked.texts, sent, [r["tokens"] for r in theirs])
    _share_equal("same translation", asked.texts, ours, expected)
    score = _chrf(ours, expected)
    _report("chrF to original", f"{score:.1f} ({quantization}, greedy)")
    if same_input < _LEAST_SAME_INPUT:
        return _OTHER_TOKENS
    if score < least_chrf:
        advice = "" if quantization == "float32" else " Try --quantization float32."
        return f"The bundle does not translate as the original does.{advice}"
    return None


def _as_read(codec: Codec, pieces: Sequence[str]) -> list[str]:
    """The tokens that the model's encoder gets for these pieces."""
    special = codec.special
    tokens = [t if t in codec.source_vocabulary else special.unknown for t in codec.frame(pieces)]
    return tokens + [special.end] * special.runtime_adds_end


def _share_equal(
    what: str, texts: Sequence[str], ours: Sequence[object], theirs: Sequence[object]
) -> float:
    different = [row for row in zip(texts, ours, theirs, strict=True) if row[1] != row[2]]
    same = len(texts) - len(different)
    _report(what, f"{same} of {len(texts)} ({same / len(texts):.0%})")
    for text, found, expected in different[:_SHOWN]:
        print(f"    {text!r}\n      bundle:   {found!r}\n      original: {expected!r}")
    return same / len(texts)


def _chrf(ours: list[str], theirs: list[str]) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return 100.0 if ours == theirs else float(CHRF().corpus_score(ours, [theirs]).score)


def _tidy(text: str) -> str:
    return " ".join(text.split())

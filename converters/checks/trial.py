"""Trial translations with newly converted weights, and the test sentence of every conversion."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Languages, Stamp
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters.checks import output_faults
from ct2serve.converters.checks.samples import SAMPLES, samples_in, word_strings
from ct2serve.converters.job import Job
from ct2serve.converters.progress import say, step
from ct2serve.converters.tools.subprocesses import run_script
from ct2serve.converters.tools.toolchain import installed_version, prepare_runtime


class CheckFailed(UserError):
    """The model ran, and its output shows that the bundle does not translate properly."""


class TrialOutput(NamedTuple):
    """What the model made of one sentence."""

    tokens: list[str]  # without the target prefix and the control tokens
    score: float  # the mean log probability of the tokens that the model chose itself


def trial_packages(job: Job) -> list[Path]:
    """The CTranslate2 release that converts, or the installed one if that cannot run here."""
    runtime = prepare_runtime(job.version)
    if runtime.can_translate:
        return runtime.path
    say(f"CTranslate2 {job.version} does not run here; testing with {installed_version()}.")
    return []


def translate_greedily(
    job: Job, folder: Path, codecs: Sequence[Codec], sentences: Sequence[list[str]], limit: int
) -> list[list[TrialOutput]]:
    """Translate the tokenised sentences greedily, once with each codec."""
    replies = run_script(
        "trial",
        job.scratch,
        trial_packages(job),
        folder=folder,
        batches=[
            {"sources": list(map(codec.frame, sentences)), "prefix": codec.target_prefix}
            for codec in codecs
        ],
        limit=limit,
    )

    def output(codec: Codec, tokens: list[str], score: float) -> TrialOutput:
        chosen = tokens[codec.echoed_prefix :]
        return TrialOutput(codec.content(chosen), score / (len(chosen) + 1))  # 1 for the end token

    return [
        [output(codec, *row) for row in reply] for codec, reply in zip(codecs, replies, strict=True)
    ]


def all_pairs(languages: Iterable[Languages]) -> list[tuple[str, str]]:
    return [pair for group in languages for pair in group.pairs()]


def readable_pair(pairs: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """The best pair to test with: the one whose languages come earliest in `SAMPLES`."""
    ranks = {language: rank for rank, language in enumerate(SAMPLES)}
    return min(pairs, key=lambda pair: [ranks.get(language, len(ranks)) for language in pair])


def try_bundle(job: Job, stamp: Stamp) -> None:
    """Refuse a bundle that lacks a token of its recipe, or that gives no output at all."""
    codecs = Codecs(job.bundle, stamp.parsed_recipe())
    for languages in stamp.languages:
        codecs.check(languages)
    codec = codecs.for_pair(*readable_pair(all_pairs(stamp.languages)))
    samples = samples_in(codec.source)
    pieces = codec.pieces((samples or SAMPLES["en"])[0])
    if not samples or codec.unknown(pieces):
        pieces = word_strings(read_vocabulary(job.bundle, "source"), 1)[0]
    with step("Translating a test sentence"):
        ((output,),) = translate_greedily(
            job, job.bundle, [codec], [pieces], min(64, stamp.max_target_tokens)
        )
    if not set(output.tokens) - {codec.special.unknown}:
        raise CheckFailed(
            "The converted model gave no text for a test sentence. "
            "Try --quantization float32, and check the dictionaries and the tokenizer."
        )
    text = codec.target_tokenizer.decode(output.tokens)
    say(f"  {codec.source_tokenizer.decode(pieces)!r} -> {text[:120]!r}")
    if output_faults.is_empty(text) or output_faults.loops(text):
        say("Warning: that does not look like a translation. Convert with --check to test more.")

"""The test translation that a new bundle must pass before it is published."""

from collections.abc import Iterable, Sequence

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Stamp
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters.job import Job
from ct2serve.converters.progress import say, step
from ct2serve.converters.samples import SAMPLES
from ct2serve.converters.subprocesses import run_worker
from ct2serve.converters.toolchain import installed_version, prepare_runtime


def translate(job: Job, codec: Codec, inputs: Sequence[list[str]], limit: int) -> list[list[str]]:
    """Greedy output, by the release that converted if it runs on this machine."""
    runtime = prepare_runtime(job.version)
    if not runtime.can_translate:
        say(f"CTranslate2 {job.version} does not run here; testing with {installed_version()}.")
    outputs = run_worker(
        "trial",
        job.scratch,
        runtime.path if runtime.can_translate else [],
        folder=job.bundle,
        sources=inputs,
        prefix=codec.target_prefix,
        limit=limit,
    )
    return [codec.content(tokens[codec.echoed_prefix :]) for tokens in outputs]


def readable_pair(pairs: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """The first pair with the most widely read languages."""
    ranks = {language: rank for rank, language in enumerate(SAMPLES)}
    return min(pairs, key=lambda pair: [ranks.get(language, len(ranks)) for language in pair])


def try_bundle(job: Job, stamp: Stamp) -> None:
    codecs = Codecs(job.bundle, stamp.parsed_recipe())
    for languages in stamp.languages:
        codecs.check(languages)
    codec = codecs.for_pair(*readable_pair(p for group in stamp.languages for p in group.pairs()))
    pieces = codec.pieces(SAMPLES.get(codec.source, SAMPLES["en"])[0])
    if codec.source not in SAMPLES or codec.unknown(pieces):
        # Frequent words of the model's own, whatever its language is.
        vocabulary = read_vocabulary(job.bundle, "source")
        pieces = [t for t in vocabulary if t.lstrip("▁").isalpha() and len(t) > 2][:5] or pieces
    with step("Translating a test sentence"):
        (output,) = translate(job, codec, [codec.frame(pieces)], min(64, stamp.max_target_tokens))
    if not set(output) - {codec.special.unknown}:
        raise UserError(
            "The converted model gave no text for a test sentence, so it was not kept. "
            "Try --quantization float32, and check the dictionaries and the tokenizer."
        )
    text = codec.target_tokenizer.decode(output)
    say(f"  {codec.source_tokenizer.decode(pieces)!r} -> {text[:120]!r}")

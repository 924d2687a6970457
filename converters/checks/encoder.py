"""Trial runs of a checker's encoder, and the scale that they measure."""

import itertools
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.match import match
from ct2serve.bundle.stamp import CheckerScale, Stamp
from ct2serve.converters.checks.samples import PARALLEL
from ct2serve.converters.checks.trial import CheckFailed, trial_packages
from ct2serve.converters.job import Job
from ct2serve.converters.progress import chose, step
from ct2serve.converters.tools.subprocesses import run_script


def checker_codec(folder: Path, stamp: Stamp) -> Codec:
    """A checker reads all of its languages alike, so one codec serves."""
    codecs, (languages,) = Codecs(folder, stamp.parsed_recipe()), stamp.languages
    codecs.check(languages)
    return codecs.for_pair(*next(languages.pairs()))


def read_states(path: Path) -> list[Any]:
    """Each text's last layer as a script saved it, without the start and the end token."""
    import numpy

    with numpy.load(path) as arrays:
        return [rows[1:-1] for rows in arrays.values()]


def encode(job: Job, codec: Codec, texts: Sequence[str]) -> list[Any]:
    """The bundle's last layer for each text, without the start and the end token."""
    output = job.scratch / "states.npz"
    run_script(
        "encoder_trial",
        job.scratch,
        trial_packages(job),
        folder=job.bundle,
        sentences=[codec.frame(codec.pieces(text)) for text in texts],
        output=output,
    )
    return read_states(output)


def mean_cosine(ours: Sequence[Any], theirs: Sequence[Any]) -> float:
    """How alike two encoders' states are, token by token, in texts that they split alike."""
    import numpy

    norm = numpy.linalg.norm
    cosines = [
        (one * other).sum(axis=1) / (norm(one, axis=1) * norm(other, axis=1))
        for one, other in zip(ours, theirs, strict=True)
        if len(one) == len(other)
    ]
    return float(numpy.concatenate(cosines).mean())


def measure_scale(job: Job, stamp: Stamp, languages: Sequence[str]) -> CheckerScale:
    """Match every sentence of `PARALLEL` with every one in each other of these languages."""
    samples = [
        (language, meaning, text)
        for language in languages
        for meaning, text in enumerate(PARALLEL[language])
    ]
    translated: list[float] = []
    unrelated: list[float] = []
    with step("Measuring the encoder on sample sentences"):
        states = encode(job, checker_codec(job.bundle, stamp), [text for *_, text in samples])
        for (one, rows), (other, other_rows) in itertools.permutations(
            zip(samples, states, strict=True), 2
        ):
            if one[0] != other[0]:
                (translated if one[1] == other[1] else unrelated).append(match(rows, other_rows))
    low, high = (round(statistics.median(matches), 4) for matches in (unrelated, translated))
    # An encoder's range may be narrow, so it is judged by how much the two kinds overlap.
    overlap = statistics.quantiles(unrelated, n=10)[-1] - statistics.quantiles(translated, n=10)[0]
    if not (overlap < 0 and low < high):
        raise CheckFailed(
            "The encoder cannot tell a translation from an unrelated sentence: their usual matches "
            f"are {high:.2f} and {low:.2f}, and more than a tenth of them overlap. Choose one that "
            "was trained on translations, or name only the languages that it knows in "
            "--source-lang."
        )
    found = f"unrelated sentences match at {low:.2f}, and translations at {high:.2f}"
    chose("scale", found, f"samples in {len(languages)} languages")
    return CheckerScale(unrelated=low, translated=high)

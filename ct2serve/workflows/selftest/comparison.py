"""Whether a device's translations agree with the CPU's. There is no I/O here.

The words need not be equal: another compute type rounds differently, and may then choose the other
of two almost equally likely words. Two looser measures are used instead. The texts must be alike on
the whole, and the device must find the CPU's translations about as probable as the CPU does.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

_LEAST_LIKENESS = 0.7  # the mean share of characters in common
_MOST_DRIFT = 0.15  # the mean difference in log-probability, for each token


@dataclass(frozen=True)
class DeviceOutput:
    """One sentence's translation on one device."""

    text: str
    tokens: tuple[str, ...] = ()
    score: float | None = (
        None  # the mean log-probability that the device gives the CPU's translation
    )


@dataclass(frozen=True)
class Comparison:
    agrees: bool
    summary: str


def compare(reference: Sequence[DeviceOutput], outputs: Sequence[DeviceOutput]) -> Comparison:
    pairs = list(zip(reference, outputs, strict=True))
    likeness = [SequenceMatcher(None, a.text, b.text, autojunk=False).ratio() for a, b in pairs]
    drifts = [
        abs(a.score - b.score) for a, b in pairs if a.score is not None and b.score is not None
    ]
    empty = sum(bool(a.text.strip()) and not b.text.strip() for a, b in pairs)
    overflowed = sum(not math.isfinite(drift) for drift in drifts)

    equal, alike = sum(a.text == b.text for a, b in pairs), statistics.fmean(likeness)
    summary = (
        f"{equal} of {len(pairs)} translations equal the CPU's, and they are {alike:.0%} alike"
    )
    drift = statistics.fmean(drifts) if drifts and not overflowed else 0.0
    summary += f"; scores differ by {drift:.3f}." if drifts and not overflowed else "."

    faults = []
    if overflowed:
        faults.append(f"{overflowed} score(s) are not finite, so its numbers overflow.")
    if empty:
        faults.append(f"{empty} translation(s) are empty.")
    if drift > _MOST_DRIFT:
        faults.append(f"Expected scores that differ by at most {_MOST_DRIFT}.")
    if alike < _LEAST_LIKENESS:
        expected, found = pairs[likeness.index(min(likeness))]
        faults.append(
            f"Expected {_LEAST_LIKENESS:.0%} or more. It gave {found.text[:60]!r} for "
            f"{expected.text[:60]!r}."
        )
    return Comparison(not faults, " ".join([summary, *faults]))


def worst(reference: Sequence[DeviceOutput], runs: Sequence[Sequence[DeviceOutput]]) -> Comparison:
    """The comparison of the first run that disagrees, or of the last run if all agree."""
    comparisons = [compare(reference, outputs) for outputs in runs]
    return next((each for each in comparisons if not each.agrees), comparisons[-1])

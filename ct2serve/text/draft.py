"""The translation of a part of a text while it is being made, and how such parts add up."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ct2serve.text.notices import Notice
from ct2serve.text.steps import Steps
from ct2serve.text.unit import Segment, lowest


class ModelRun(NamedTuple):
    """What the model was given at one time, and what it wrote."""

    source: str
    output: str
    score: float  # the mean log-probability of its tokens


class Version(NamedTuple):
    text: str
    log_probability: float = 0.0  # of all its tokens
    tokens: int = 0  # how many the model wrote, which is 0 if the text was not translated
    runs: tuple[ModelRun, ...] = ()  # those that it was put together from, if there is a checker

    @property
    def score(self) -> float | None:
        return self.log_probability / self.tokens if self.tokens else None


class Draft(NamedTuple):
    """The draft of one sentence has `warnings`. That of a longer text has them in `segments`."""

    versions: tuple[Version, ...]  # the translation, then its alternatives
    warnings: tuple[Notice, ...] = ()
    segments: tuple[Segment, ...] = ()
    quality: float | None = None  # of the best version, if a checker judged it

    @property
    def text(self) -> str:
        return self.versions[0].text

    @property
    def runs(self) -> tuple[ModelRun, ...]:
        return self.versions[0].runs

    def rewrite(self, change: Callable[[str], str]) -> "Draft":
        versions = [
            Version(change(text), total, tokens, runs)
            for text, total, tokens, runs in self.versions
        ]
        return Draft(tuple(versions), self.warnings, self.segments, self.quality)

    def without(self, find_fault: Callable[[str], object]) -> "Draft":
        """This draft less the alternatives that have a fault. The best version is not tested."""
        if len(self.versions) == 1:
            return self
        sound = (each for each in self.versions[1:] if not find_fault(each.text))
        return self._replace(versions=(self.versions[0], *sound))

    def warn(self, *notices: Notice) -> "Draft":
        return Draft(self.versions, self.warnings + notices, self.segments, self.quality)

    def segment(self, start: int, end: int, source: str, is_scored: bool) -> Segment:
        """This draft of a sentence, as the segment for a range of the source."""
        best = self.versions[0]
        warnings = tuple(dict.fromkeys(self.warnings)) if self.warnings else ()
        if not best.tokens:
            return Segment(start, end, source, best.text, warnings)
        score = best.score if is_scored else None
        return Segment(start, end, source, best.text, warnings, score, "model", self.quality)


TranslateWords = Callable[[str], Steps[Draft]]


def fixed(text: str) -> Draft:
    """A draft of text that did not come from the model."""
    return Draft((Version(text),))


def combine(parts: Sequence[Draft], join: Callable[[list[str]], str]) -> Draft:
    """The nth version of the whole is made of each part's nth, or of its best if it has fewer."""
    versions = []
    for rank in range(max((len(part.versions) for part in parts), default=1)):
        chosen = [part.versions[rank if rank < len(part.versions) else 0] for part in parts]
        text, tokens = join([each.text for each in chosen]), sum(each.tokens for each in chosen)
        runs = tuple([run for each in chosen for run in each.runs])
        versions.append(Version(text, sum(each.log_probability for each in chosen), tokens, runs))
    warnings = tuple([notice for part in parts for notice in part.warnings])
    segments = tuple([segment for part in parts for segment in part.segments])
    return Draft(tuple(versions), warnings, segments, lowest(part.quality for part in parts))

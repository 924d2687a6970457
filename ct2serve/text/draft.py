"""The translation of a part of a text while it is being made, and how such parts add up."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ct2serve.text.notices import Notice
from ct2serve.text.unit import Segment


class Version(NamedTuple):
    text: str
    log_probability: float = 0.0  # of all its tokens
    tokens: int = 0  # that the model wrote, so none in a text that was not translated

    @property
    def score(self) -> float | None:
        return self.log_probability / self.tokens if self.tokens else None


class Draft(NamedTuple):
    """A draft of a sentence has warnings. One of anything larger has segments, which hold them."""

    versions: tuple[Version, ...]  # the translation, then its alternatives
    warnings: tuple[Notice, ...] = ()
    segments: tuple[Segment, ...] = ()

    @property
    def text(self) -> str:
        return self.versions[0].text

    def rewrite(self, change: Callable[[str], str]) -> "Draft":
        versions = tuple(each._replace(text=change(each.text)) for each in self.versions)
        return Draft(versions, self.warnings, self.segments)

    def warn(self, *notices: Notice) -> "Draft":
        return Draft(self.versions, self.warnings + notices, self.segments)

    def segment(self, start: int, end: int, source: str, is_scored: bool) -> Segment:
        """This draft of a sentence, as the segment for a range of the source."""
        best = self.versions[0]
        warnings = tuple(dict.fromkeys(self.warnings)) if self.warnings else ()
        if not best.tokens:
            return Segment(start, end, source, best.text, warnings)
        score = best.score if is_scored else None
        return Segment(start, end, source, best.text, warnings, score, "model")


def fixed(text: str) -> Draft:
    """A draft of text that did not come from the model."""
    return Draft((Version(text),))


def combine(parts: Sequence[Draft], join: Callable[[list[str]], str]) -> Draft:
    """The nth version of the whole is made of each part's nth, or of its best if it has fewer."""
    versions = []
    for rank in range(max(len(part.versions) for part in parts)):
        chosen = [part.versions[rank if rank < len(part.versions) else 0] for part in parts]
        texts, log_probabilities, tokens = zip(*chosen, strict=True)
        versions.append(Version(join(list(texts)), sum(log_probabilities), sum(tokens)))
    warnings = tuple([notice for part in parts for notice in part.warnings])
    segments = tuple([segment for part in parts for segment in part.segments])
    return Draft(tuple(versions), warnings, segments)

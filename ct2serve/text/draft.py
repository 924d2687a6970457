"""What a part of a text became, and how parts add up."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ct2serve.text.notices import Notice


class Version(NamedTuple):
    text: str
    log_probability: float = 0.0  # of all its tokens
    tokens: int = 0

    @property
    def score(self) -> float:
        return self.log_probability / self.tokens if self.tokens else 0.0


class Draft(NamedTuple):
    versions: tuple[Version, ...]  # the translation, then its alternatives
    warnings: tuple[Notice, ...] = ()

    @property
    def text(self) -> str:
        return self.versions[0].text

    def rewrite(self, change: Callable[[str], str]) -> "Draft":
        versions = tuple(each._replace(text=change(each.text)) for each in self.versions)
        return Draft(versions, self.warnings)

    def warn(self, *notices: Notice) -> "Draft":
        return Draft(self.versions, self.warnings + notices)


def fixed(text: str) -> Draft:
    return Draft((Version(text),))


def combine(parts: Sequence[Draft], join: Callable[[list[str]], str]) -> Draft:
    """The nth version of the whole is made of each part's nth, or of its best if it has fewer."""
    versions = []
    for rank in range(max(len(part.versions) for part in parts)):
        chosen = [part.versions[rank if rank < len(part.versions) else 0] for part in parts]
        texts, log_probabilities, tokens = zip(*chosen, strict=True)
        versions.append(Version(join(list(texts)), sum(log_probabilities), sum(tokens)))
    return Draft(tuple(versions), tuple(notice for part in parts for notice in part.warnings))

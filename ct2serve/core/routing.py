"""Which model, or which two, translate between a request's languages. There is no I/O here."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.bundle.language_tags import LONGEST_CODE, UNSTATED, base, closest, distance, spellings
from ct2serve.bundle.stamp import Languages

_LISTED = 12  # the most groups, and languages in a group, that an error's message names


class Offer(NamedTuple):
    """What one model of the config translates."""

    model: str
    languages: tuple[Languages, ...]
    usable: bool  # neither refused nor failed
    priority: int = 0  # among models that suit a pair equally well, the highest serves it


class Hop(NamedTuple):
    """One model's part in a translation. A translation through a pivot language has two."""

    model: str
    source: str  # in the model's own spelling
    target: str


class _Way(NamedTuple):
    """A hop that could serve a request, with what ranks it."""

    unusable: bool
    distance: int
    hop: Hop


class Router:
    """Chooses the model for a request's languages, and lists the pairs on offer.

    A usable model comes before a refused one, then the closest codes win, then the highest
    priority, then the first listed. A refused model keeps its pairs, so that a request for one
    is told of the refusal.
    """

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._offers = sorted(offers, key=lambda offer: -offer.priority)
        self._route = functools.lru_cache(maxsize=4096)(self._find)
        self._detectable = functools.lru_cache(maxsize=256)(self._sources_into)

    def route(
        self, source: str | None, target: str | None, model: str | None = None, pivot: bool = True
    ) -> tuple[Hop, ...]:
        """One hop, or two through a pivot. A language may be None if only one would do."""
        return self._route(_short(source), _short(target), model, pivot and not model)

    def detectable(self, target: str | None, model: str | None = None) -> tuple[str, ...]:
        """The languages from which there is a way into `target`."""
        return self._detectable(_short(target), model)

    @functools.cached_property
    def pairs(self) -> dict[tuple[str, str], list[str]]:
        """Each direct pair on offer, with its models."""
        pairs: dict[tuple[str, str], list[str]] = {}
        for offer in self._offers:
            for group in offer.languages if offer.usable else ():
                reads = {code: spellings(code, group.sources) for code in group.sources}
                writes = {code: spellings(code, group.targets) for code in group.targets}
                for source, target in group.pairs():
                    for pair in itertools.product(reads[source], writes[target]):
                        pairs.setdefault(pair, []).append(offer.model)
        return pairs

    @functools.cached_property
    def targets(self) -> dict[str, list[str]]:
        """For each source, what it can be translated into, directly or through a pivot."""
        direct: dict[str, dict[str, None]] = {}
        for source, target in self.pairs:
            if UNSTATED not in (source, target):
                direct.setdefault(source, {})[target] = None
        onward = {
            pivot: {t: None for s in direct if distance(pivot, s) is not None for t in direct[s]}
            for pivot in {target for targets in direct.values() for target in targets}
        }
        reach = {}
        for source, near in direct.items():
            far = {target: None for pivot in near for target in onward[pivot]}
            reach[source] = [*near, *(t for t in far if t not in near and distance(source, t) != 0)]
        return reach

    def _ways(self, source: str | None, target: str | None, model: str | None) -> list[_Way]:
        """The hops that could serve a request, best first. A language that is None matches any."""
        return sorted(self._unsorted(source, target, model), key=lambda way: way[:2])

    def _unsorted(
        self, source: str | None, target: str | None, model: str | None
    ) -> Iterator[_Way]:
        for offer in self._offers:
            for group in offer.languages if model in (None, offer.model) else ():
                one_pair = len(group.sources) == len(group.targets) == 1
                for gap_in, reads in _matches(source, group.sources):
                    for gap_out, writes in _matches(target, group.targets):
                        if one_pair or reads != writes:
                            hop = Hop(offer.model, reads, writes)
                            yield _Way(not offer.usable, gap_in + gap_out, hop)

    def _find(
        self, source: str | None, target: str | None, model: str | None, pivot: bool
    ) -> tuple[Hop, ...]:
        if ways := self._ways(source, target, model):
            best = ways[0].hop
            if not source and any(_reads_another(best, way.hop) for way in ways):
                message = f'Name the source language, or "auto". {self._on_offer(model)}'
                raise BadRequest("missing_language", message)
            if not target and any(_differs(best.target, way.hop.target) for way in ways):
                message = f"Name the target language. {self._on_offer(model)}"
                raise BadRequest("missing_language", message)
            return (best,)
        if pivot and source and target and (hops := self._through_pivot(source, target)):
            return hops
        raise self._unsupported(source, target, model)

    def _through_pivot(self, source: str, target: str) -> tuple[Hop, ...]:
        if distance(source, target) == 0:
            return ()
        chains = [
            (first, second)
            for first in self._ways(source, None, None)
            if first.hop.target != UNSTATED
            for second in self._ways(first.hop.target, target, None)[:1]
        ]
        if not chains:
            return ()
        best = min(  # on a tie, English: models have the most training data for it
            chains,
            key=lambda ways: (
                any(way.unusable for way in ways),
                sum(way.distance for way in ways),
                distance("en", ways[0].hop.target) is None,
            ),
        )
        return tuple(way.hop for way in best)

    def _sources_into(self, target: str | None, model: str | None) -> tuple[str, ...]:
        sources = [way.hop.source for way in self._ways(None, target, model)]
        if target and not model:
            sources += [s for s, reach in self.targets.items() if closest(target, reach)]
        if not sources:
            raise self._unsupported(None, target, model)
        return tuple(dict.fromkeys(sources))

    def _unsupported(self, source: str | None, target: str | None, model: str | None) -> BadRequest:
        asked = [
            f"{word} {quoted(code)}" for word, code in (("from", source), ("into", target)) if code
        ]
        subject = f"Model {model!r} does not translate" if model else "No model translates"
        return BadRequest(
            "unsupported_language", f"{subject} {' '.join(asked)}. {self._on_offer(model)}"
        )

    def _on_offer(self, model: str | None) -> str:
        offers = [offer for offer in self._offers if model in (None, offer.model)]
        groups = dict.fromkeys(
            f"{_some(group.sources, ', ')} into {_some(group.targets, ', ')}"
            for offer in offers
            if offer.usable
            for group in offer.languages
        )
        message = f"On offer: {_some(list(groups), '; ') or 'nothing'}."
        if any(UNSTATED in g.sources + g.targets for o in offers if o.usable for g in o.languages):
            message += f" A model with {UNSTATED} states no language: name it, and leave that out."
        if idle := [offer.model for offer in offers if not offer.usable]:
            message += f" Not serving: {_some(idle, ', ')} (see /models)."
        return message


def _differs(chosen: str, other: str) -> bool:
    return other != UNSTATED and distance(chosen, other) != 0


def _reads_another(chosen: Hop, other: Hop) -> bool:
    """Whether `other` reads a different language, so that a request must name its source.

    Two scripts of one language do not count as different if one model reads both.
    """
    return _differs(chosen.source, other.source) and (
        other.model != chosen.model or base(other.source) != base(chosen.source)
    )


def _short(code: str | None) -> str | None:
    """Shorten a code, to keep the caches small. One that was cut is still too long to match."""
    return (code and code.strip()[: LONGEST_CODE + 6]) or None


def _matches(typed: str | None, offered: tuple[str, ...]) -> list[tuple[int, str]]:
    if typed is None:
        return [(0, code) for code in offered]
    return [found] if (found := closest(typed, offered)) else []


def _some(items: Sequence[str], separator: str) -> str:
    more = f" and {len(items) - _LISTED} more (see /languages)" if len(items) > _LISTED else ""
    return separator.join(items[:_LISTED]) + more

"""Which published models translate a language pair best.

We keep no list of models. quickmt and OPUS-MT name their models after their pairs, so Hugging Face
is asked whether a model of that name exists.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import base, distance, parse
from ct2serve.bundle.runtimes import IMAGE_RELEASE
from ct2serve.converters.published.lookup import PublishedModel, WithheldModel

PIVOT = "en"
NLLB = "facebook/nllb-200-distilled-600M"
M2M_100 = "facebook/m2m100_418M"

# The better model first, by their authors' figures, which docs/how-to/add-a-published-model.md has.
_QUICKMT = "quickmt/quickmt-{}-{}"
_OPUS_MT = ("Helsinki-NLP/opus-mt-tc-big-{}-{}", "Helsinki-NLP/opus-mt-{}-{}")
_MULTILINGUAL = (NLLB, M2M_100)
# quickmt publishes converted weights, and they do not say which release wrote them. This is the
# first one that has every kind of layer that its exporter writes.
_QUICKMT_RUNTIME = Version("4.6.3")
_CODES_IN_NAMES = {"fil": "tl"}
_MULTILINGUAL_NAME = re.compile(r"m2m_?100|nllb|madlad", re.IGNORECASE)


class LanguagePair(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}:{self.target}"


class ChosenModel(NamedTuple):
    """One model, and what it translates: the pair that was asked for, or half of it."""

    pair: LanguagePair
    model_id: str
    published: PublishedModel | None  # None if the user has the model, so it was not looked up


class ModelChoice(NamedTuple):
    steps: tuple[ChosenModel, ...]  # one, two through English, or none if no model was found
    passed_over: tuple[str, ...]  # why each better model was not taken


def is_multilingual(model_id: str) -> bool:
    """Whether this is one of the models with a hundred languages or more."""
    return bool(_MULTILINGUAL_NAME.search(model_id))


@dataclass(frozen=True)
class Chooser:
    """Prefers a model for the pair, then two that pivot on English, then a multilingual model."""

    look_up: Callable[[str], PublishedModel | WithheldModel | None]
    owned: Collection[str] = ()  # the ids of models that the user has, in lower case
    runtime: Version = IMAGE_RELEASE  # the release of CTranslate2 that is to serve
    allow_non_commercial: bool = False
    only: str | None = None  # the one model that the user asked for
    # The reason why each model that was tried is unusable, by its id and the pair.
    rejected: dict[tuple[str, LanguagePair], str] = field(default_factory=dict)

    def choose(self, pair: LanguagePair) -> ModelChoice:
        notes: list[str] = []
        return ModelChoice(self._steps(pair, notes), tuple(dict.fromkeys(notes)))

    def _steps(self, pair: LanguagePair, notes: list[str]) -> tuple[ChosenModel, ...]:
        if self.only:
            if not self._has(self.only) and not self.look_up(self.only):
                raise UserError(
                    f"Hugging Face has no model {self.only}. Check the spelling; a private model "
                    "needs HF_TOKEN."
                )
            return self._first(pair, [self.only], notes)
        if direct := self._direct(pair, notes):
            return direct
        if (
            PIVOT not in map(base, pair)
            and (first := self._direct(LanguagePair(pair.source, PIVOT), notes))
            and (second := self._direct(LanguagePair(PIVOT, pair.target), notes))
        ):
            return first + second
        return self._first(pair, list(_MULTILINGUAL), notes)

    def _direct(self, pair: LanguagePair, notes: list[str]) -> tuple[ChosenModel, ...]:
        # quickmt has models, and figures, only for pairs with English.
        patterns = (_QUICKMT, *_OPUS_MT) if PIVOT in map(base, pair) else _OPUS_MT
        names = [
            pattern.format(source, target)
            for pattern in patterns
            for source in _codes_in_names(pair.source)
            for target in _codes_in_names(pair.target)
        ]
        # A model that the user already has comes first, so that a second run changes nothing.
        return self._first(pair, sorted(names, key=lambda name: not self._has(name)), notes)

    def _first(
        self, pair: LanguagePair, model_ids: list[str], notes: list[str]
    ) -> tuple[ChosenModel, ...]:
        for model_id in model_ids:
            if reason := self.rejected.get((model_id, pair)):
                notes.append(f"{model_id}: {reason}")
            elif self._has(model_id) and not is_multilingual(model_id):
                return (ChosenModel(pair, model_id, None),)
            elif isinstance(found := self.look_up(model_id), WithheldModel):
                notes.append(f"{model_id}: {found.reason}")
            elif found and (reason := self._objection(found, pair)):
                notes.append(f"{model_id}: {reason}")
            elif found:
                return (ChosenModel(pair, model_id, found),)
        return ()

    def _objection(self, model: PublishedModel, pair: LanguagePair) -> str | None:
        if is_multilingual(model.id) and model.languages:
            listed = set(map(base, model.languages))
            if lacking := [code for code in pair if base(code) not in listed]:
                return f"it does not have {' or '.join(lacking)}"
        if not self.only and model.id.startswith(_QUICKMT.partition("{")[0]):
            if self.runtime < _QUICKMT_RUNTIME:
                return (
                    f"it comes converted, for CTranslate2 {_QUICKMT_RUNTIME} or later, and cannot "
                    f"be converted for {self.runtime}"
                )
            # It has one script for each language: `zh` is Simplified Chinese.
            for asked, named in zip(pair, model.id.split("-")[-2:], strict=True):
                if distance(asked, named) is None:
                    return f"it has {named}, which does not serve {asked}"
        asked_for = self.allow_non_commercial or self.only or self._has(model.id)
        # NLLB is also recognised by its id, in case a mirror of Hugging Face leaves the licence
        # out.
        if (model.non_commercial or model.id == NLLB) and not asked_for:
            return (
                f"its licence ({model.licence or 'not stated'}) is for non-commercial use; "
                "--allow-non-commercial takes it"
            )
        return None

    def _has(self, model_id: str) -> bool:
        return model_id.lower() in self.owned


def _codes_in_names(code: str) -> list[str]:
    """How a model's name may spell the language: by its usual code, or as it was typed."""
    tag = parse(code)
    usual = (tag and tag.member) or base(code)
    typed = re.split("[-_]", code)[0].lower()
    return list(dict.fromkeys([_CODES_IN_NAMES.get(usual, usual), typed]))

"""Which models each text of a request goes through, given what was named or detected. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.bundle.language_tags import base, closest, distance
from ct2serve.core.detection import SURE, Detected, Guess
from ct2serve.core.options import Options
from ct2serve.core.routing import Hop, Router
from ct2serve.text.notices import Notice

_SAME_LANGUAGE = Notice("same_language", "The text is in the target language already.")


class Plan(NamedTuple):
    """The way of one text, and what its caller should be told about that way."""

    hops: tuple[Hop, ...]  # none for a text that is in the target language already
    source: str
    target: str
    confidence: float | None = None  # if the source was detected
    warnings: tuple[Notice, ...] = ()

    @property
    def model(self) -> str | None:
        """The model that writes the translation."""
        return self.hops[-1].model if self.hops else None


def for_named_source(router: Router, source: str | None, options: Options) -> Plan:
    target = options.target
    if (
        options.allow_same_language
        and source
        and target
        and _needs_no_model(router, source, target)
    ):
        return Plan((), source, target)
    hops = router.route(source, target, options.model, pivot=not options.raw)
    warnings = (_pivot(hops),) if len(hops) > 1 else ()
    return Plan(hops, hops[0].source, hops[-1].target, None, warnings)


def candidates(router: Router, options: Options) -> list[str]:
    """The languages that a text may be detected as: those with a way to the target, and that."""
    sources = router.detectable(options.target, options.model)
    return [*sources, *filter(None, [options.target])]


def for_detected_source(
    router: Router, own: Detected, shared: Sequence[Guess] | None, options: Options
) -> Plan:
    """`own` is what the text shows alone. `shared` ranks the languages of the texts that it
    belongs with, and decides unless the text is surely in another."""
    guesses = own.guesses
    if shared and not (guesses[0].sure and _differ(guesses[0], shared[0])):
        guesses = shared
    guess, target = guesses[0], options.target
    if target and guess.confidence < SURE:  # when in doubt, translate
        guess = next((each for each in guesses if not _is_same(each.language, target)), guess)
    if target and _is_target(router, guess.language, target):
        reads = router.detectable(target, options.model)[0]
        spelt = router.route(reads, target, options.model)[-1].target
        # One text of a file or a list that needs no translation is nothing to warn of.
        quiet = options.detect_together and options.allow_same_language
        plan = Plan((), spelt, spelt, warnings=() if quiet else (_SAME_LANGUAGE,))
    else:
        plan = for_named_source(router, guess.language, options)
        if not guess.clear:
            plan = plan._replace(warnings=(_unsure(guess), *plan.warnings))
    others = [(text, other) for text, other in own.paragraphs if _differ(other, guess)]
    mixed = (_mixed(*others[0], len(others) - 1, guess),) if others else ()
    return plan._replace(confidence=guess.confidence, warnings=plan.warnings + mixed)


def _differ(one: Guess, other: Guess) -> bool:
    return base(one.language) != base(other.language)


def _is_same(source: str, target: str) -> bool:
    return distance(source, target) in (0, 1, 2)  # a greater distance means another script


def _is_target(router: Router, detected: str, target: str) -> bool:
    return distance(detected, target) == 0 or _needs_no_model(router, detected, target)


def _needs_no_model(router: Router, source: str, target: str) -> bool:
    """Whether the two are one language, which a model knows, and no model is made for the pair."""
    if not _is_same(source, target) or not closest(source, known_languages(router)):
        return False
    try:
        router.route(source, target, pivot=False)  # a model may turn one variety into another
    except BadRequest:
        return True
    return False


def known_languages(router: Router) -> list[str]:
    """Every language that is read or written, in the models' own spelling."""
    written = (target for targets in router.targets.values() for target in targets)
    return list(dict.fromkeys([*router.targets, *written]))


def _unsure(guess: Guess) -> Notice:
    return Notice(
        "unsure_language",
        f"The text was read as {guess.language}, the likeliest language on offer, with a "
        f"confidence of only {guess.confidence:.2f}. Name the source language to be sure.",
    )


def _mixed(paragraph: str, language: Guess, more: int, whole: Guess) -> Notice:
    also = f", and {more} more paragraph(s) are not in {whole.language} either" if more else ""
    return Notice(
        "mixed_languages",
        f"The text was read as {whole.language}, but {quoted(paragraph)} is in "
        f"{language.language}{also}. Send each language as a text of its own.",
    )


def _pivot(hops: tuple[Hop, ...]) -> Notice:
    return Notice(
        "pivot",
        f"No model translates this pair directly, so the text went through {hops[0].target}, "
        f"by {hops[0].model!r} and then {hops[1].model!r}.",
    )

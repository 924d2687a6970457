"""Which language pairs a model has, and which of its languages a user's text is in."""

from collections.abc import Sequence
from typing import Literal

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.bundle.language_tags import base
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.recipe.languages import first_few
from ct2serve.core import detection
from ct2serve.core.routing import Hop, Offer, Router

ModelLanguages = tuple[Languages, ...]


def direct_hop(languages: ModelLanguages, source: str, target: str | None) -> Hop:
    """The pair in the model's own codes. Raises `BadRequest` if the model lacks it."""
    return Router([Offer("the bundle", languages, True)]).route(source, target, pivot=False)[0]


def has_pair(languages: ModelLanguages, source: str, target: str) -> bool:
    try:
        direct_hop(languages, source, target)
    except BadRequest:
        return False
    return True


def find_language(
    side: Literal["source", "target"], lines: Sequence[str], models: Sequence[ModelLanguages]
) -> str:
    """The language of `lines`, among those that the most limited model has on that side."""
    codes = min((_codes(languages, side) for languages in models), key=len)
    if len(codes) == 1:
        return codes[0]
    best = detection.rank(" ".join(lines[:100]), codes)[0]
    varieties = [code for code in codes if base(code) == base(best.language)]
    if best.clear and len(varieties) == 1:
        return best.language
    raise UserError(
        f"The {side} language could be {first_few(varieties if best.clear else codes)}. "
        f"Name it with --{side}-lang."
    )


def _codes(languages: ModelLanguages, side: str) -> list[str]:
    return list(dict.fromkeys(code for group in languages for code in getattr(group, f"{side}s")))

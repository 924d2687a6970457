"""DeepL's routes that list languages."""

import asyncio
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from starlette.responses import Response

from ct2serve.bundle.language_tags import distance, language_name
from ct2serve.core.planning import known_languages
from ct2serve.core.routing import Router
from ct2serve.server.glossaries import LanguagePair
from ct2serve.server.http.call import Call, Json
from ct2serve.server.language_codes import plain_code
from ct2serve.server.protocols.deepl.wire import v2, v3
from ct2serve.server.protocols.forms import Fields, Lower, read

_VARIANTS = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}  # clients refuse `en` and `pt`
_BOTH_SIDES = {"needs_source_support": True, "needs_target_support": True}
_DETECTION = {"auto_detection": {"needs_source_support": True}}
# DeepL calls each of its services a resource. These are the ones that we have, with their features.
_RESOURCES: dict[str, dict[str, dict[str, bool]]] = {
    "translate_text": {"tag_handling": _BOTH_SIDES, "glossary": _BOTH_SIDES} | _DETECTION,
    "translate_document": {"glossary": _BOTH_SIDES} | _DETECTION,
    "glossary": {},
}


class _Side(Fields):
    type: Annotated[Literal["source", "target"], Lower] = "source"


class _Resource(Fields):
    resource: Literal[
        "translate_text",
        "translate_document",
        "glossary",
        "voice",
        "write",
        "style_rules",
        "translation_memory",
    ]


def glossary_pairs(router: Router) -> list[LanguagePair]:
    codes = {code: plain_code(code) for code in known_languages(router)}
    found = {(codes[s], codes[t]) for s, targets in router.targets.items() for t in targets}
    return sorted((source, target) for source, target in found if source != target)


def _sources(router: Router) -> set[str]:
    return set(map(plain_code, router.targets))


def _targets(router: Router) -> set[str]:
    written = {code for targets in router.targets.values() for code in targets}
    return {variant for code in written for variant in _variants(code)}


def _variants(code: str) -> Iterable[str]:
    """The target codes under which DeepL's clients know one language of a model."""
    if (language := plain_code(code)) == "zh":
        return ["zh", "zh-Hans" if distance("zh-Hant", code) is None else "zh-Hant"]
    return _VARIANTS.get(language, [language])


@v2.route("GET POST", "/languages")
async def languages_v2(call: Call) -> Response:
    side = (await read(call, _Side)).type
    return Json(await asyncio.to_thread(_list_v2, call.backend.models.router, side))


def _list_v2(router: Router, side: str) -> list[dict[str, Any]]:
    codes = _targets(router) if side == "target" else _sources(router)
    more = {"supports_formality": False} if side == "target" else {}
    return [{"language": c.upper(), "name": language_name(c), **more} for c in sorted(codes)]


@v2.route("GET", "/glossary-language-pairs")
async def language_pairs(call: Call) -> Response:
    pairs = await asyncio.to_thread(glossary_pairs, call.backend.models.router)
    return Json({"supported_languages": [{"source_lang": s, "target_lang": t} for s, t in pairs]})


@v3.route("GET", "/languages")
async def languages_v3(call: Call) -> Response:
    resource = (await read(call, _Resource)).resource
    if resource not in _RESOURCES:
        return Json([])  # Weblate asks for `write`, and offers no rephrasing if that is empty
    return Json(await asyncio.to_thread(_list_v3, call.backend.models.router, resource))


def _list_v3(router: Router, resource: str) -> list[dict[str, Any]]:
    if resource == "glossary":
        pairs = glossary_pairs(router)
        sources, targets = {source for source, _ in pairs}, {target for _, target in pairs}
    else:
        sources, targets = _sources(router), _targets(router)
    return [
        {
            "lang": code,
            "name": language_name(code),
            "usable_as_source": code in sources,
            "usable_as_target": code in targets,
            "status": "stable",
            "features": {
                feature: {"status": "stable"}
                for feature in _RESOURCES[resource]
                if feature not in _DETECTION or code in sources
            },
        }
        for code in sorted(sources | targets)
    ]


@v3.route("GET", "/languages/resources")
async def resources(call: Call) -> Response:
    return Json(
        [
            {"name": name, "features": [{"name": key, **needs} for key, needs in features.items()]}
            for name, features in _RESOURCES.items()
        ]
    )

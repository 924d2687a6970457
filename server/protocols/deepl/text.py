"""DeepL's routes for texts, languages and usage."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal

from starlette.responses import Response

from ct2serve.core.routing import Router
from ct2serve.server.protocols import foreign
from ct2serve.server.protocols.call import Call, Json
from ct2serve.server.protocols.deepl.options import Lower, Names, Options
from ct2serve.server.protocols.deepl.wire import source_code, target_codes, v2
from ct2serve.server.protocols.fields import Fields, Texts, read
from ct2serve.text.task import Notice

_NO_LIMIT = 10**12  # the client takes any count at or above the limit for a spent quota


class _Translate(Options):
    text: Texts
    split_sentences: Annotated[Literal["0", "1", "nonewlines"], Lower] | None = None
    tag_handling: Annotated[Literal["html", "xml"], Lower] | None = None
    tag_handling_version: Literal["v1", "v2"] = "v1"
    ignore_tags: Names = ()
    show_billed_characters: bool = False
    model_type: (
        Literal["quality_optimized", "prefer_quality_optimized", "latency_optimized"] | None
    ) = None
    # Hints that our models cannot take. DeepL has no error for them, so they get a warning.
    context: str | None = None
    splitting_tags: Names = ()
    non_splitting_tags: Names = ()
    outline_detection: bool = True

    @property
    def unused(self) -> list[Notice]:
        names = [n for n in ("context", "splitting_tags", "non_splitting_tags") if getattr(self, n)]
        if not self.outline_detection:
            names.append("outline_detection")
        return [Notice("option_unused", f"This server does not use {name!r}.") for name in names]


class _Languages(Fields):
    type: Annotated[Literal["source", "target"], Lower] = "source"


@v2.route("GET POST", "/translate")
async def translate(call: Call) -> Response:
    assert call.caller
    body = await read(call, _Translate)
    split = body.split_sentences or ("nonewlines" if body.tag_handling == "html" else "1")
    job = replace(
        await body.job(call.station, call.caller),
        texts=body.text,
        format=body.tag_handling or "text",
        split_sentences=split != "0",
        join_lines=split == "nonewlines",
        ignore_tags=frozenset(body.ignore_tags),
    )
    results = await foreign.translate(call.station, job, call.caller)
    unused = body.unused
    for notice in unused:
        call.station.metrics.warned(results[0].model, notice.code)
    translations = []
    for text, result in zip(body.text, results, strict=True):
        entry: dict[str, Any] = {
            "detected_source_language": source_code(result.source),
            "text": result.text,
        }
        if body.show_billed_characters:
            entry["billed_characters"] = len(text)
        if body.model_type:
            entry["model_type_used"] = "latency_optimized"
        if body.tag_handling:
            entry["tag_handling_version"] = body.tag_handling_version
        translations.append(entry | foreign.warnings([*result.warnings, *unused]))
    return Json({"translations": translations})


@v2.route("GET POST", "/languages")
async def languages(call: Call) -> Response:
    side = (await read(call, _Languages)).type
    return Json(await asyncio.to_thread(_languages, call.station.registry.router, side))


def _languages(router: Router, side: str) -> list[dict[str, Any]]:
    more: dict[str, Any] = {}
    codes = set(map(source_code, router.targets))
    if side == "target":
        more = {"supports_formality": False}
        codes = target_codes({code for targets in router.targets.values() for code in targets})
    return [{"language": c, "name": foreign.language_name(c)} | more for c in sorted(codes)]


@v2.route("GET POST", "/usage")
async def usage(call: Call) -> Response:
    assert call.caller
    return Json({"character_count": call.caller.characters, "character_limit": _NO_LIMIT})

"""DeepL's routes for texts, languages and usage."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal

from starlette.responses import Response

from ct2serve.core.routing import Router
from ct2serve.server.http.call import Call, Json
from ct2serve.server.language_codes import language_name
from ct2serve.server.protocols.deepl.options import Lower, Names, SharedFields
from ct2serve.server.protocols.deepl.wire import source_code, target_codes, v2
from ct2serve.server.protocols.forms import Fields, Texts, read
from ct2serve.server.protocols.replies import warnings
from ct2serve.text.task import Notice

_NO_LIMIT = 10**12  # the client takes any count at or above the limit for a spent quota
# Our models cannot take a context. DeepL has no error for that, so it gets a warning.
_CONTEXT_UNUSED = Notice("option_unused", "This server does not use 'context'.")


class _Translate(SharedFields):
    text: Texts
    split_sentences: Annotated[Literal["0", "1", "nonewlines"], Lower] | None = None
    tag_handling: Annotated[Literal["html", "xml"], Lower] | None = None
    tag_handling_version: Literal["v1", "v2"] = "v1"
    ignore_tags: Names = ()
    show_billed_characters: bool = False
    model_type: (
        Literal["quality_optimized", "prefer_quality_optimized", "latency_optimized"] | None
    ) = None
    splitting_tags: Names = ()
    non_splitting_tags: Names = ()
    outline_detection: bool = True
    context: str | None = None


class _Languages(Fields):
    type: Annotated[Literal["source", "target"], Lower] = "source"


@v2.route("GET POST", "/translate")
async def translate(call: Call) -> Response:
    body = await read(call, _Translate)
    split = body.split_sentences or ("nonewlines" if body.tag_handling == "html" else "1")
    options = replace(
        await body.job_options().resolved(call.backend.glossaries, call.caller.owner),
        format=body.tag_handling or "text",
        split_sentences=split != "0",
        join_lines=split == "nonewlines",
        ignore_tags=frozenset(body.ignore_tags),
        splitting_tags=frozenset(body.splitting_tags),
        non_splitting_tags=frozenset(body.non_splitting_tags),
        outline_detection=body.outline_detection,
    )
    results = await call.backend.service.translate(body.text, options, call.caller)
    unused = [_CONTEXT_UNUSED] if body.context else []
    for notice in unused:
        call.backend.service.count_warning(results[0].model, notice.code)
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
        translations.append(entry | warnings([*result.warnings, *unused]))
    return Json({"translations": translations})


@v2.route("GET POST", "/languages")
async def languages(call: Call) -> Response:
    side = (await read(call, _Languages)).type
    return Json(await asyncio.to_thread(_languages, call.backend.models.router, side))


def _languages(router: Router, side: str) -> list[dict[str, Any]]:
    more: dict[str, Any] = {}
    codes = set(map(source_code, router.targets))
    if side == "target":
        more = {"supports_formality": False}
        codes = target_codes({code for targets in router.targets.values() for code in targets})
    return [{"language": c, "name": language_name(c)} | more for c in sorted(codes)]


@v2.route("GET POST", "/usage")
async def usage(call: Call) -> Response:
    return Json({"character_count": call.caller.characters, "character_limit": _NO_LIMIT})

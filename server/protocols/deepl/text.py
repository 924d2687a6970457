"""DeepL's routes for texts and usage."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from starlette.responses import Response

from ct2serve.server.http.call import Call, Json
from ct2serve.server.protocols.deepl.options import Names, SharedFields
from ct2serve.server.protocols.deepl.wire import source_code, v2
from ct2serve.server.protocols.forms import Lower, Texts, read
from ct2serve.server.protocols.replies import warnings
from ct2serve.text.notices import Notice

# Clients report a spent quota once the count reaches the limit, so 0 cannot mean "no limit".
_NO_LIMIT = 10**12
_TAG_LISTS = ("ignore_tags", "splitting_tags", "non_splitting_tags")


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

    def unused(self) -> list[Notice]:
        """Warnings for the options that have no effect, and for which DeepL has no error."""
        messages = ["This server does not use 'context'."] if self.context else []
        if not self.tag_handling:
            given = [name for name in _TAG_LISTS if getattr(self, name)]
            messages += [f"{name!r} has no effect without 'tag_handling'." for name in given]
        return [Notice("option_unused", message) for message in messages]


@v2.route("GET POST", "/translate")
async def translate(call: Call) -> Response:
    body = await read(call, _Translate)
    split = body.split_sentences or ("nonewlines" if body.tag_handling == "html" else "1")
    options = replace(
        await body.job_options().deepl_options(call.backend.glossaries, call.caller.owner),
        format=body.tag_handling or "text",
        split_sentences=split != "0",
        join_lines=split == "nonewlines",
        split_lines=split == "1",
        ignore_tags=frozenset(body.ignore_tags),
        splitting_tags=frozenset(body.splitting_tags),
        non_splitting_tags=frozenset(body.non_splitting_tags),
        outline_detection=body.outline_detection,
    )
    results = await call.backend.service.translate(body.text, options, call.caller)
    unused = body.unused()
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


@v2.route("GET POST", "/usage")
async def usage(call: Call) -> Response:
    return Json({"character_count": await call.caller.characters(), "character_limit": _NO_LIMIT})

"""DeepL's glossary routes. A /v2 glossary is a /v3 glossary with a single dictionary."""

import asyncio
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field
from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.server import glossaries
from ct2serve.server.glossaries import Dictionaries, LanguagePair, Summary, Terms
from ct2serve.server.http.call import Call, Json
from ct2serve.server.protocols.deepl import glossary_entries
from ct2serve.server.protocols.deepl.languages import glossary_pairs
from ct2serve.server.protocols.deepl.wire import v2, v3
from ct2serve.server.protocols.forms import Fields, LanguageCode, Lower, fields, read
from ct2serve.server.protocols.replies import warnings
from ct2serve.text.notices import Notice

_Name = Annotated[str, Field(min_length=1, max_length=1024)]
M = TypeVar("M", bound=Fields)

# A field whose name begins with one of these holds something that the client wants stored.
_CONTENT = ("name", "dictionar", "entries")


class _Languages(Fields):
    source_lang: LanguageCode
    target_lang: LanguageCode

    @property
    def pair(self) -> LanguagePair:
        return glossaries.pair(self.source_lang, self.target_lang)


class _Dictionary(_Languages):
    entries: str
    entries_format: Annotated[Literal["tsv", "csv"], Lower] = "tsv"


class _Single(_Dictionary):
    name: _Name


class _Several(Fields):
    name: _Name
    dictionaries: list[_Dictionary] = Field(min_length=1, fail_fast=True)


class _Changes(Fields):
    name: _Name | None = None
    dictionaries: list[_Dictionary] = Field(default=[], fail_fast=True)


async def _read_change(call: Call, model: type[M]) -> M:
    """Reads a request that changes a glossary, and refuses content that would not be stored.

    Where every field is optional, any unknown field is refused, since a misspelt one would
    otherwise be dropped without an error.
    """
    all_optional = not any(field.is_required() for field in model.model_fields.values())
    for name in await fields(call):
        unknown = name not in model.model_fields and name != "auth_key"
        if unknown and (all_optional or name.startswith(_CONTENT)):
            raise BadRequest(
                "invalid_request",
                f"Nothing was changed, because this route has no field {quoted(name)}. "
                f"It takes {', '.join(map(repr, model.model_fields))}.",
            )
    return await read(call, model)


async def _parse(call: Call, listed: list[_Dictionary]) -> tuple[Dictionaries, list[Notice]]:
    router = call.backend.models.router

    def parse() -> tuple[Dictionaries, list[Notice]]:
        offered, notices = set(glossary_pairs(router)), []
        parsed: Dictionaries = {}
        for each in listed:
            way = f"from {quoted(each.source_lang)} into {quoted(each.target_lang)}"
            if each.pair not in offered:
                message = f"No model translates {way}. See /v2/glossary-language-pairs."
                raise BadRequest("unsupported_language", message)
            if each.pair in parsed:
                raise BadRequest("invalid_glossary", f"There are two dictionaries {way}.")
            terms, more = glossary_entries.parse(each.entries, each.entries_format, each.pair)
            parsed[each.pair] = terms
            notices += more
        return parsed, notices

    return await asyncio.to_thread(parse)


async def _create(call: Call, name: str, listed: list[_Dictionary]) -> Summary:
    dictionaries, notices = await _parse(call, listed)
    summary = await call.backend.glossaries.create(call.caller.owner, name, dictionaries)
    return summary | warnings(notices)


def _which(call: Call) -> tuple[str, str]:
    """The owner and the id of the glossary that the request's path names."""
    return call.caller.owner, call.path_params["id"]


def _as_v2(head: dict[str, Any]) -> dict[str, Any]:
    if len(head["dictionaries"]) != 1:
        message = "This glossary does not have exactly one language pair. Use /v3/glossaries."
        raise BadRequest("invalid_option", message)
    flat = {key: value for key, value in head.items() if key != "dictionaries"}
    return {**flat, **head["dictionaries"][0], "ready": True}


def _dictionary(dictionaries: Dictionaries, pair: LanguagePair) -> Terms:
    if pair not in dictionaries:
        message = f"The glossary has no dictionary from {quoted(pair[0])} into {quoted(pair[1])}."
        raise BadRequest("unknown_glossary", message)
    return dictionaries[pair]


@v2.route("POST", "/glossaries")
async def create_v2(call: Call) -> Response:
    body = await _read_change(call, _Single)
    return Json(_as_v2(await _create(call, body.name, [body])), 201)


@v2.route("GET", "/glossaries")
async def list_v2(call: Call) -> Response:
    single = (
        head
        for head in await call.backend.glossaries.summaries(call.caller.owner)
        if len(head["dictionaries"]) == 1
    )
    return Json({"glossaries": [_as_v2(head) for head in single]})


@v2.route("GET", "/glossaries/{id}")
async def show_v2(call: Call) -> Response:
    return Json(_as_v2(await call.backend.glossaries.summary(*_which(call))))


@v2.route("GET", "/glossaries/{id}/entries")
async def entries_v2(call: Call) -> Response:
    summary, dictionaries = await call.backend.glossaries.read(*_which(call))
    shown = _as_v2(summary)
    terms = dictionaries[shown["source_lang"], shown["target_lang"]]
    return Response(glossary_entries.as_tsv(terms), media_type="text/tab-separated-values")


@v2.route("DELETE", "/glossaries/{id}")
@v3.route("DELETE", "/glossaries/{id}")
async def delete(call: Call) -> Response:
    await call.backend.glossaries.delete(*_which(call))
    return Response(status_code=204)


@v3.route("POST", "/glossaries")
async def create_v3(call: Call) -> Response:
    body = await _read_change(call, _Several)
    return Json(await _create(call, body.name, body.dictionaries), 201)


@v3.route("GET", "/glossaries")
async def list_v3(call: Call) -> Response:
    return Json({"glossaries": await call.backend.glossaries.summaries(call.caller.owner)})


@v3.route("GET", "/glossaries/{id}")
async def show_v3(call: Call) -> Response:
    return Json(await call.backend.glossaries.summary(*_which(call)))


@v3.route("GET", "/glossaries/{id}/entries")
async def entries_v3(call: Call) -> Response:
    source, target = pair = (await read(call, _Languages)).pair
    _, dictionaries = await call.backend.glossaries.read(*_which(call))
    entries = glossary_entries.as_tsv(_dictionary(dictionaries, pair))
    found = {"source_lang": source, "target_lang": target, "entries": entries}
    return Json({"dictionaries": [found | {"entries_format": "tsv"}]})


@v3.route("PATCH", "/glossaries/{id}")
async def merge(call: Call) -> Response:
    body = await _read_change(call, _Changes)
    added, notices = await _parse(call, body.dictionaries)

    def change(head: dict[str, Any], dictionaries: Dictionaries) -> None:
        head["name"] = body.name or head["name"]
        for pair, terms in added.items():
            dictionaries.setdefault(pair, {}).update(terms)

    return Json(await call.backend.glossaries.edit(*_which(call), change) | warnings(notices))


@v3.route("PUT", "/glossaries/{id}/dictionaries")
async def replace_dictionary(call: Call) -> Response:
    body = await _read_change(call, _Dictionary)
    new, notices = await _parse(call, [body])
    await call.backend.glossaries.edit(*_which(call), lambda _, old: old.update(new))
    return Json(glossaries.describe(body.pair, new[body.pair]) | warnings(notices))


@v3.route("DELETE", "/glossaries/{id}/dictionaries")
async def delete_dictionary(call: Call) -> Response:
    pair = (await read(call, _Languages)).pair

    def change(_: dict[str, Any], dictionaries: Dictionaries) -> None:
        _dictionary(dictionaries, pair)
        del dictionaries[pair]

    await call.backend.glossaries.edit(*_which(call), change)
    return Response(status_code=204)

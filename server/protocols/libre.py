"""LibreTranslate's protocol, under /libre.

docs/how-to/move-from-libretranslate.md lists what differs.
"""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import BeforeValidator, field_validator, model_validator
from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest, RequestError
from ct2serve.bundle.language_tags import distance, language_name
from ct2serve.core.options import Options, Translation
from ct2serve.core.planning import known_languages
from ct2serve.core.routing import Router
from ct2serve.formats import DOCUMENT_SUFFIXES
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol, bearer_key
from ct2serve.server.language_codes import plain_code
from ct2serve.server.protocols import operations
from ct2serve.server.protocols.forms import Fields, LanguageCode, Texts, fields, read, upload
from ct2serve.server.protocols.replies import attachment, warnings
from ct2serve.server.statuses import status_of

_OLD_CODES = {"zh": "zh-Hans", "zt": "zh-Hant", "pb": "pt-BR"}
_STATUSES = {
    "missing_key": 400,
    "invalid_key": 403,
    "invalid_request": 400,
    "too_many_texts": 400,
    "too_many_characters": 400,
}
_TYPING_DELAY = 500  # milliseconds
_GUESSES = 3


def _language(typed: Any) -> Any:
    # `zh` stays, because it also finds a model that writes only traditional characters.
    code = typed.strip().lower() if isinstance(typed, str) else typed
    return _OLD_CODES[code] if code in ("zt", "pb") else code or None


class _Text(Fields):
    q: Texts

    @field_validator("q", mode="before")
    @classmethod
    def _not_empty(cls, q: Any) -> Any:
        if q == "":
            raise ValueError("it is empty")
        return q


class _LanguageFields(Fields):
    source: Annotated[LanguageCode | None, BeforeValidator(_language)] = None
    target: Annotated[LanguageCode | None, BeforeValidator(_language)] = None
    model: str | None = None  # not in LibreTranslate

    @model_validator(mode="after")
    def _names_languages_or_a_model(self) -> Self:
        if not self.model and not (self.source and self.target):
            raise ValueError(f"the field {'target' if self.source else 'source'!r} is missing")
        return self

    def options(self) -> Options:
        return Options(
            source=self.source,
            target=self.target,
            model=self.model or None,
            detect_together=True,
            allow_same_language=True,
        )


class _Translate(_Text, _LanguageFields):
    format: Annotated[
        Literal["text", "html"], BeforeValidator(lambda v: str(v or "text").lower())
    ] = "text"
    alternatives: Annotated[int, BeforeValidator(lambda count: count or 0)] = 0


def _render_error(error: RequestError) -> Response:
    message = f"Slowdown: {error.message}" if status_of(error) == 429 else error.message
    return Json({"error": message}, _STATUSES.get(error.code, status_of(error)))


async def _find_key(call: Call) -> str | None:
    key = await bearer_key(call) or (await fields(call)).get("api_key")
    return str(key) if key else None


protocol = Protocol("/libre", _render_error, _find_key)
protocol.route("GET", "/health", "public")(operations.health)


def _code(code: str) -> str:
    """A model's language, as LibreTranslate spells it."""
    language = plain_code(code)
    if language == "zh":
        return "zh-Hans" if distance("zh-Hant", code) is None else "zh-Hant"
    return "pt-BR" if distance("pt-BR", code) == 0 else language


def _guess(code: str, confidence: float | None) -> dict[str, Any]:
    return {"language": _code(code), "confidence": float(round(100 * (confidence or 0)))}


@protocol.route("POST", "/translate")
async def translate(call: Call) -> Response:
    body = await read(call, _Translate)
    wanted = max(body.alternatives, 0)
    options = replace(
        body.options(), format=body.format, alternatives=wanted if body.format == "text" else 0
    )
    results = await call.backend.service.translate(body.q, options, call.caller)
    columns: dict[str, list[Any]] = {"translatedText": [result.text for result in results]}
    if body.source == "auto":
        columns["detectedLanguage"] = [_guess(each.source, each.confidence) for each in results]
    if wanted:
        columns["alternatives"] = [_alternatives(result) for result in results]
    single = isinstance((await fields(call))["q"], str)
    reply = {key: each[0] if single else each for key, each in columns.items()}
    return Json(reply | warnings(n for result in results for n in result.warnings))


def _alternatives(result: Translation) -> list[str]:
    return [each.text for each in result.alternatives if each.text not in ("", result.text)]


@protocol.route("POST", "/detect")
async def detect(call: Call) -> Response:
    texts = (await read(call, _Text)).q
    offered = list(dict.fromkeys(map(_code, known_languages(call.backend.models.router))))
    guesses = await call.backend.service.detect(texts, offered, call.caller)
    found = [_guess(guess.language, guess.confidence) for guess in guesses[:_GUESSES]]
    return Json([each for each in found if each["confidence"]] or [_guess("en", 0)])


@protocol.route("GET POST", "/languages", "public")
async def languages(call: Call) -> Response:
    return Json(await asyncio.to_thread(_languages, call.backend.models.router))


def _languages(router: Router) -> list[dict[str, Any]]:
    codes = {code: _code(code) for code in known_languages(router)}
    reach = {code: {code} for code in codes.values()}
    for source, targets in router.targets.items():
        reach[codes[source]].update(codes[target] for target in targets)
    return [_named(code) | {"targets": sorted(targets)} for code, targets in reach.items()]


def _named(code: str) -> dict[str, Any]:
    return {"code": code, "name": language_name(code)}


@protocol.route("GET", "/frontend/settings", "public")
async def settings(call: Call) -> Response:
    backend = call.backend
    first = next((targets[0] for targets in backend.models.router.targets.values()), "en")
    target = await asyncio.to_thread(_named, _code(first))
    old = {new: old for old, new in _OLD_CODES.items()}
    target["code"] = old.get(target["code"], target["code"])
    return Json(
        {
            "charLimit": backend.settings.limits.max_characters,
            "frontendTimeout": _TYPING_DELAY,
            "apiKeys": backend.keys.required,
            "keyRequired": backend.keys.required,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": DOCUMENT_SUFFIXES,
            "language": {"source": {"code": "auto", "name": "Auto Detect"}, "target": target},
        }
    )


@protocol.route("POST", "/suggest")
async def suggest(call: Call) -> Response:
    raise BadRequest("suggestions_off", "This server takes no suggestions.")


@protocol.route("POST", "/translate_file", takes_file=True)
async def translate_file(call: Call) -> Response:
    file, options = await upload(call), (await read(call, _LanguageFields)).options()
    id, facts = await call.backend.documents.translate_now(call.caller, file, options)
    url = call.link(f"{protocol.prefix}/download_file/{id}.{quote(facts['name'])}")
    listed = {"warnings": facts["warnings"]} if "warnings" in facts else {}
    return Json({"translatedFileUrl": url} | listed)


@protocol.route("GET", "/download_file/{name}", "public")
async def download(call: Call) -> Response:
    id = call.path_params["name"].partition(".")[0]
    return attachment(*await call.backend.documents.fetch(id))

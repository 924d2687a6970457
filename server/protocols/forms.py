"""A request's fields, from wherever LibreTranslate's and DeepL's clients put them: the query, a
form or a JSON object. A form is read on a GET too, because both official clients send one."""

import codecs
import re
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from ct2serve.bundle.errors import BadRequest, TooLarge, quoted
from ct2serve.bundle.language_tags import LONGEST_CODE
from ct2serve.core.fields import refusal
from ct2serve.server.documents import Upload
from ct2serve.server.http.call import Call
from ct2serve.server.protocols import multipart

M = TypeVar("M", bound="Fields")

LanguageCode = Annotated[str, Field(max_length=LONGEST_CODE)]  # bounded, since caches keep it
Texts = Annotated[
    list[str],
    Field(min_length=1, fail_fast=True),
    BeforeValidator(lambda text: [text] if isinstance(text, str) else text),
]
Lower = BeforeValidator(lambda value: str(value).lower())

_KEPT = "ct2serve.fields"
# An item of a list, `text[0]`, or a field of one: `dictionaries[0].entries` or `...[0][entries]`.
_INDEXED = re.compile(r"(\w+)\[([0-9]{1,9})\](?:\.(\w+)|\[(\w+)\])?")
_OPTIONS = 100  # fields beyond the texts


class Fields(BaseModel):
    """Unknown fields are passed over, as on the servers that these clients were written for."""

    model_config = ConfigDict(defer_build=True)  # most servers never use most protocols


async def read(call: Call, model: type[M]) -> M:
    try:
        return model.model_validate(await fields(call))
    except ValidationError as error:
        raise refusal(error, model) from None


async def fields(call: Call) -> dict[str, Any]:
    """A name that a form repeats or numbers gives a list. A JSON null counts as left out."""
    if _KEPT not in call.scope:
        call.scope[_KEPT] = _form(call, call.scope["query_string"]) | await _body(call)
    return call.scope[_KEPT]  # type: ignore[no-any-return]


async def _body(call: Call) -> dict[str, Any]:
    kind = call.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        most = call.backend.settings.limits.max_texts + _OPTIONS
        return _grouped(await multipart.read_parts(call, most))
    body = (await call.body()).removeprefix(codecs.BOM_UTF8)
    # `curl -d` and `fetch` give JSON another content type, and no form starts with a brace.
    if body and (kind.endswith("json") or body.startswith(b"{")):
        return _json(body)
    return _form(call, body)


def _json(body: bytes) -> dict[str, Any]:
    try:
        data = from_json(body)
    except ValueError as error:
        raise BadRequest("invalid_json", f"The body is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(data, dict):
        raise BadRequest("invalid_request", "The body must be a JSON object.")
    return {name: value for name, value in data.items() if value is not None}


def _form(call: Call, encoded: bytes) -> dict[str, Any]:
    """Starlette's parser would read unescaped bytes as Latin-1, and replace invalid ones."""
    most = call.backend.settings.limits.max_texts
    try:
        pairs = parse_qsl(
            encoded.decode(),
            keep_blank_values=True,
            errors="strict",
            max_num_fields=most + _OPTIONS,
        )
    except UnicodeDecodeError:
        raise BadRequest("invalid_form", "The form is not in UTF-8.") from None
    except ValueError:
        message = f"The form has too many fields. The limit is {most:,} texts."
        raise TooLarge("too_many_texts", message) from None
    return _grouped(pairs)


async def upload(call: Call) -> Upload:
    """The file of a form that must have one."""
    if isinstance(file := (await fields(call)).get("file"), Upload):
        return file
    raise BadRequest("invalid_request", "Send a multipart form, with a file named 'file'.")


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name.removesuffix("[]"), []).append(value)  # PHP's way to send a list
    return _nested({name: each[0] if len(each) == 1 else each for name, each in values.items()})


def _nested(flat: dict[str, Any]) -> dict[str, Any]:
    """Gathers numbered fields into the lists that JSON would have, in the order of the numbers."""
    plain: dict[str, Any] = {}
    lists: dict[str, dict[int, dict[str, Any]]] = {}
    for name, value in flat.items():
        if not (match := _INDEXED.fullmatch(name)):
            plain[name] = value
            continue
        item = lists.setdefault(match[1], {}).setdefault(int(match[2]), {})
        key = match[3] or match[4] or ""  # empty where the value is the whole item
        if match[1] in flat or key in item or (item and (not key or "" in item)):
            message = f"The form gives {quoted(match[1])} in two ways. Send it in one."
            raise BadRequest("invalid_form", message)
        item[key] = value
    for name, items in lists.items():
        plain[name] = [item.get("", item) for _, item in sorted(items.items())]
    return plain

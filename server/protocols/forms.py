"""A request's fields, from wherever LibreTranslate's and DeepL's clients put them: the query, a
form or a JSON object. A form is read on a GET too, because both official clients send one."""

import asyncio
import codecs
import logging
import sys
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json
from python_multipart import multipart
from python_multipart.exceptions import FormParserError

from ct2serve.bundle.errors import BadRequest, TooLarge
from ct2serve.core.fields import refusal
from ct2serve.server.documents import Upload
from ct2serve.server.http.call import Call
from ct2serve.text.languages import LONGEST_CODE

M = TypeVar("M", bound="Fields")

Code = Annotated[str, Field(max_length=LONGEST_CODE)]  # of a language; caches keep these
Texts = Annotated[
    list[str],
    Field(min_length=1, fail_fast=True),
    BeforeValidator(lambda text: [text] if isinstance(text, str) else text),
]

_KEPT = "ct2serve.fields"
_FILE_IN_MEMORY = 2**15  # bytes; a larger upload goes to disk
_OPTIONS = 100  # fields beyond the texts

logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its messages quote the body


class Fields(BaseModel):
    """Unknown fields are passed over, as on the servers that these clients were written for."""

    model_config = ConfigDict(defer_build=True)  # most servers never hear most protocols


async def read(call: Call, model: type[M]) -> M:
    try:
        return model.model_validate(await fields(call))
    except ValidationError as error:
        raise refusal(error, model) from None


async def fields(call: Call) -> dict[str, Any]:
    """A name that a form repeats gives a list. A JSON null counts as left out."""
    if _KEPT not in call.scope:
        call.scope[_KEPT] = _form(call, call.scope["query_string"]) | await _body(call)
    return call.scope[_KEPT]  # type: ignore[no-any-return]


async def _body(call: Call) -> dict[str, Any]:
    kind = call.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        return await _multipart(call)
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


async def _multipart(call: Call) -> dict[str, Any]:
    """Starlette's parser would put a large file in /tmp, which may be absent or held in memory."""
    settings = call.backend.settings
    pairs: list[tuple[str, str | Upload]] = []
    size = in_fields = 0

    def on_field(part: multipart.Field) -> None:
        nonlocal in_fields
        in_fields += len(part.value or b"")
        pairs.append(((part.field_name or b"").decode(), (part.value or b"").decode()))

    def on_file(part: multipart.File) -> None:
        call.cleanup.callback(part.close)
        if any(isinstance(value, Upload) for _, value in pairs):
            raise BadRequest("invalid_form", "The form holds several files. Send one at a time.")
        call.require_file_size(part.size)
        name = (part.file_name or b"").decode(errors="replace")
        pairs.append(((part.field_name or b"").decode(), Upload(name, part.file_object)))

    config = {
        "MAX_FIELDS": settings.limits.max_texts + _OPTIONS,
        "MAX_FIELD_SIZE": settings.limits.max_body_bytes,
        "MAX_MEMORY_FILE_SIZE": _FILE_IN_MEMORY if call.takes_file else sys.maxsize,
        "UPLOAD_DIR": str(settings.state_dir),
    }
    boundary = multipart.parse_options_header(call.headers["content-type"])[1].get(b"boundary")
    if not boundary:
        raise BadRequest("invalid_form", "The form's content type names no boundary.")
    try:
        parser = multipart.FormParser(
            "multipart/form-data", on_field, on_file, boundary=boundary, config=config
        )
        async for chunk in call.chunks(to_disk=call.takes_file):
            if call.takes_file and size <= _FILE_IN_MEMORY < size + len(chunk):
                await call.backend.documents.prepare_upload()
            size += len(chunk)
            if size > _FILE_IN_MEMORY:
                await asyncio.to_thread(parser.write, chunk)
            else:
                parser.write(chunk)
            call.reserve_memory(in_fields)
        parser.finalize()
    except UnicodeDecodeError:
        raise BadRequest("invalid_form", "The form is not in UTF-8.") from None
    except FormParserError:  # its message may quote the body
        message = "The form cannot be read: it is not valid, or has too many or too large fields."
        raise BadRequest("invalid_form", message) from None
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
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}

"""The bodies of our own API. Replies are only described here; endpoints write them directly."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, WithJsonSchema
from typing_extensions import TypedDict

from ct2serve.core.fields import FileFields, QualityFields, TextFields
from ct2serve.core.models.model import Status


class TranslateRequest(TextFields):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"text": "The gate is open.", "source": "en", "target": "de"}]
        },
    )

    stream: bool = Field(
        default=False, description="Reply in JSON Lines, with each next piece as it is done."
    )


class QualityRequest(QualityFields):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "pairs": [
                        {
                            "text": "The gate is open again.",
                            "translation": "Das Tor ist wieder offen.",
                        }
                    ],
                    "source": "en",
                    "target": "de",
                }
            ]
        },
    )


def _as_a_form(schema: dict[str, Any]) -> None:
    """In a form, an empty field stands for one that is left out, as null does in JSON.

    That is also its default, without which /docs would fill it in with "string" and send that.
    """
    fields = schema["properties"]
    for field in fields.values():
        if {"type": "null"} in (kinds := field.get("anyOf", ())):
            (kind,) = (each for each in kinds if each != {"type": "null"})
            field["default"] = ""
            if kind["type"] != "string":
                field["anyOf"] = [kind, {"type": "string", "maxLength": 0}]
                continue
            del field["anyOf"]
            field.update({key: each for key, each in kind.items() if key != "minLength"})
            if "enum" in field:
                field["enum"] = ["", *field["enum"]]
    schema["properties"] = {name: fields[name] for name in ("file", "target")} | fields


class DocumentRequest(FileFields):
    """A form holds only strings, so numbers and booleans are read from those."""

    model_config = ConfigDict(strict=False, json_schema_extra=_as_a_form)

    file: Annotated[Any, WithJsonSchema({"type": "string", "format": "binary"})] = Field(
        exclude=True, description="Its name's extension gives the format. See /formats."
    )
    glossary: str | None = Field(
        default=None, description="A configured glossary's name, or a JSON object of terms."
    )


class Notice(TypedDict):
    code: str
    message: str


class ErrorReply(TypedDict):
    error: Notice


class TextNotice(Notice):
    line: NotRequired[int]
    count: NotRequired[int]


class Segment(TypedDict):
    source: str
    text: str
    start: int
    end: int
    warnings: list[TextNotice]
    score: float | None
    quality: float | None
    origin: Literal["model", "memory", "kept"]


class Alternative(TypedDict):
    text: str
    score: float | None


class Translation(TypedDict):
    text: str
    source: str
    target: str
    model: str | None
    warnings: list[TextNotice]
    alternatives: NotRequired[list[Alternative]]
    score: NotRequired[float | None]
    pivot: NotRequired[str]
    confidence: NotRequired[float]
    segments: NotRequired[list[Segment]]
    quality: NotRequired[float | None]


class TranslateReply(TypedDict):
    translations: list[Translation]


class Review(TypedDict):
    quality: float | None
    warnings: list[TextNotice]


class QualityReply(TypedDict):
    pairs: list[Review]


class LanguageGroup(TypedDict):
    sources: list[str]
    targets: list[str]


class Checker(TypedDict):
    name: str
    status: Status
    reason: str | None
    warnings: list[str]
    languages: list[LanguageGroup]
    device: str | None
    compute_type: str | None
    replicas: int | None
    threads: int | None
    converter: str | None
    converter_version: str | None
    required_cuda: str | None
    quantization: str | None
    bundle_id: str | None


class Model(Checker):
    id: int
    beam_size: int


class ModelsReply(TypedDict):
    runtime: str
    models: list[Model]
    checker: NotRequired[Checker]


class Pair(TypedDict):
    source: str
    target: str
    models: list[str]


class Language(TypedDict):
    code: str
    targets: list[str]


class LanguagesReply(TypedDict):
    pairs: list[Pair]
    languages: list[Language]


class LocatedNotice(Notice):
    location: str
    count: NotRequired[int]


class Skipped(TypedDict):
    texts: int
    characters: int


class DocumentReply(TypedDict):
    id: str
    status: Literal["queued", "translating", "done", "error"]
    progress: float
    warnings: list[LocatedNotice]
    characters: NotRequired[int]
    skipped: NotRequired[Skipped]
    waiting: NotRequired[Notice]
    error: NotRequired[Notice]


class FileFormat(TypedDict):
    extension: str
    name: str
    takes_fields: NotRequired[bool]


class FormatsReply(TypedDict):
    formats: list[FileFormat]
    max_bytes: int
    max_characters: int


class StatusReply(TypedDict):
    status: str


class ReloadReply(TypedDict):
    models: list[Model]
    checker: NotRequired[Checker]
    needs_restart: list[str]


_MEANINGS = {
    400: "The request cannot be read, or asks for what is not on offer.",
    401: "The key is missing or wrong.",
    403: "Admin routes are off.",
    404: "There is no such model, glossary, memory or document.",
    408: "The request arrived too slowly.",
    409: "Nothing was changed.",
    413: "The request is past a limit.",
    422: "A field is missing, unknown or of the wrong type.",
    429: "The server is full, or the key is past its rate. See Retry-After.",
    500: "The model failed on a sentence.",
    503: "The model is refused or failed, or the server or the document is not ready.",
    504: "The translation took longer than request_timeout.",
    507: "The server's state_dir is full.",
}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorReply, "description": _MEANINGS[status]} for status in statuses}

"""The bodies of our own API. Replies are only described here; endpoints write them directly."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from typing_extensions import TypedDict

from ct2serve.core.models.model import Status


def _expects(what: str) -> GetPydanticSchema:
    """One message for a union, in place of one for each of its members."""
    message = {"custom_error_type": "wrong_type", "custom_error_message": f"expected {what}"}
    return GetPydanticSchema(lambda kind, handler: {**handler(kind), **message})


Texts = Annotated[
    str | Annotated[list[str], Field(fail_fast=True)], _expects("a string or a list of strings")
]
Terms = Annotated[
    str | Annotated[dict[str, str], Field(fail_fast=True)],
    _expects("a glossary's name, or an object of terms and their translations"),
]


class TranslateRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        json_schema_extra={
            "examples": [{"text": "The gate is open.", "source": "en", "target": "de"}]
        },
    )

    text: Texts = Field(description="The reply has one entry for each, in order.")
    source: str | None = Field(
        default=None, description="A language code, or `auto`. Optional if there is no choice."
    )
    target: str | None = Field(
        default=None, description="A language code. Optional if there is no choice."
    )
    model: str | None = Field(default=None, description="By default, the first for the pair.")
    format: Literal["text", "html"] = "text"
    split_sentences: bool = Field(default=True, description="With false, a text is one segment.")
    raw: bool = Field(default=False, description="Tokenizer, model, detokenizer and nothing else.")
    beam_size: int | None = Field(default=None, ge=1, description="By default, the model's.")
    alternatives: int = Field(default=0, ge=0, description="Other translations, with scores.")
    glossary: Terms | None = Field(
        default=None, description="Terms and their translations, or a configured glossary's name."
    )


class Notice(TypedDict):
    code: str
    message: str


class ErrorReply(TypedDict):
    error: Notice


class Alternative(TypedDict):
    text: str
    score: float | None


class Translation(TypedDict):
    text: str
    source: str
    target: str
    model: str | None
    warnings: list[Notice]
    alternatives: NotRequired[list[Alternative]]
    score: NotRequired[float | None]
    pivot: NotRequired[str]
    confidence: NotRequired[float]


class TranslateReply(TypedDict):
    translations: list[Translation]


class LanguageGroup(TypedDict):
    sources: list[str]
    targets: list[str]


class Model(TypedDict):
    name: str
    id: int
    status: Status
    reason: str | None
    warnings: list[str]
    languages: list[LanguageGroup]
    device: str | None
    compute_type: str | None
    replicas: int | None
    threads: int | None
    beam_size: int
    converter: str | None
    converter_version: str | None
    required_cuda: str | None
    quantization: str | None


class ModelsReply(TypedDict):
    runtime: str
    models: list[Model]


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


class StatusReply(TypedDict):
    status: str


class ReloadReply(TypedDict):
    models: list[Model]
    needs_restart: list[str]


_MEANINGS = {
    400: "The request is not JSON, or asks for what is not on offer.",
    401: "The key is missing or wrong.",
    403: "Admin routes are off.",
    404: "There is no such model or glossary.",
    408: "The request arrived too slowly.",
    409: "Nothing was changed.",
    413: "The request is past a limit.",
    422: "A field is missing, unknown or of the wrong type.",
    429: "The server is full, or the key is past its rate. See Retry-After.",
    500: "The model failed on a sentence.",
    503: "The model is refused or failed, or the server is not ready.",
    504: "The translation took longer than request_timeout.",
}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorReply, "description": _MEANINGS[status]} for status in statuses}

"""The options of a request as its caller writes them, in our HTTP API and in Python."""

import difflib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainValidator,
    ValidationError,
)
from pydantic_core import ErrorDetails

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.core.files import SourceFile
from ct2serve.core.options import Options
from ct2serve.formats.document import RecordOptions
from ct2serve.text.task import SiteGenerator
from ct2serve.text.unit import Format

_FAULTS_SHOWN = 5
_MOST_FAULTS = 1000  # to list many more would hold up the event loop


def expects(what: str) -> GetPydanticSchema:
    """One message for a union, in place of one for each of its members."""
    message = {"custom_error_type": "wrong_type", "custom_error_message": f"expected {what}"}
    return GetPydanticSchema(lambda kind, handler: {**handler(kind), **message})


Texts = Annotated[
    str | Annotated[list[str], Field(fail_fast=True)], expects("a string or a list of strings")
]
Terms = Annotated[
    str | Annotated[dict[str, str], Field(fail_fast=True)],
    expects("a glossary's name, or an object of terms and their translations"),
]


def _name_or_path(value: object) -> str | Path:
    """JSON and forms cannot hold a path object, so only Python can give one."""
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return Path(os.fsdecode(value))
    raise ValueError("expected a memory's name")


MemoryName = Annotated[str | Path, PlainValidator(_name_or_path, json_schema_input_type=str)]


class _SharedFields(BaseModel):
    """Each field has the name of a field of `Options`."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    source: str | None = Field(
        default=None, description="A language code, or `auto`. Optional if there is no choice."
    )
    target: str | None = Field(
        default=None, description="A language code. Optional if there is no choice."
    )
    model: str | None = Field(default=None, description="By default, the first for the pair.")
    split_sentences: bool = Field(default=True, description="With false, a text is one segment.")
    join_lines: bool = Field(
        default=False, description="A single line end inside a paragraph is read as a space."
    )
    raw: bool = Field(default=False, description="Tokenizer, model, detokenizer and nothing else.")
    beam_size: int | None = Field(default=None, ge=1, description="By default, the model's.")
    glossary: Terms | None = Field(
        default=None, description="Terms and their translations, or a configured glossary's name."
    )
    memory: MemoryName | None = Field(
        default=None, description="A configured translation memory, whose exact matches are used."
    )
    site_generator: SiteGenerator | None = Field(
        default=None, description="What builds Markdown pages. It decides how ids are written."
    )

    def options(self) -> Options:
        known = Options.__dataclass_fields__
        return Options(**{name: value for name, value in vars(self).items() if name in known})


class TextFields(_SharedFields):
    text: Texts = Field(description="The reply has one entry for each, in order.")
    format: Format = "text"
    translate_attributes: bool = Field(
        default=False, description="In HTML, also translate `alt`, `title` and their like."
    )
    alternatives: int = Field(default=0, ge=0, description="Other translations, with scores.")
    segments: bool = Field(
        default=False, description="Also return each sentence, with its warnings and its score."
    )
    quality: bool = Field(
        default=False, description="Have the checker judge every sentence, and return the figure."
    )

    @property
    def texts(self) -> list[str]:
        return [self.text] if isinstance(self.text, str) else self.text


def _as_list(patterns: object) -> object:
    return [patterns] if isinstance(patterns, str) else patterns


Name = Annotated[str, Field(min_length=1, max_length=500)]
Patterns = Annotated[
    Sequence[Name], Field(max_length=200), BeforeValidator(_as_list), AfterValidator(list)
]


class RecordFields(_SharedFields):
    translate_attributes: bool = Field(
        default=True, description="In a web page, also translate `alt`, `title` and their like."
    )
    fields: Patterns = Field(
        default=[],
        description="The keys, columns, sheets or styles to translate: `messages.*.content`.",
    )
    skip: Patterns = Field(default=[], description="Those that stay as they are.")
    text_format: Format = Field(default="text", description="How the fields' texts are read.")
    suffix: Name | None = Field(
        default=None,
        max_length=100,
        description="Write each translation beside its field, under a longer name.",
    )
    details: Name | None = Field(
        default=None, description="A new field, for each record's warnings, quality and error."
    )

    def records(self) -> RecordOptions:
        patterns = tuple(self.fields), tuple(self.skip)
        return RecordOptions(*patterns, self.text_format, self.suffix, self.details)


class FileFields(RecordFields):
    encoding: str | None = Field(
        default=None,
        description="Of a text file, in place of what it declares or UTF-8. The result is UTF-8.",
    )
    fuzzy: bool = Field(default=False, description="Mark new gettext translations for review.")

    def applied_to(self, source: SourceFile) -> SourceFile:
        return replace(
            source,
            encoding=self.encoding,
            fuzzy=self.fuzzy,
            translate_attributes=self.translate_attributes,
            records=self.records(),
        )


class PairFields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    text: str
    translation: str


class QualityFields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    pairs: list[PairFields] = Field(
        fail_fast=True, description="The reply has one entry for each, in order."
    )
    source: str = Field(description="The language of each `text`.")
    target: str = Field(description="The language of each `translation`.")

    @property
    def texts(self) -> list[tuple[str, str]]:
        return [(pair.text, pair.translation) for pair in self.pairs]


def refusal(error: ValidationError, model: type[BaseModel]) -> BadRequest:
    """Why a request does not fit `model`, without quoting its values."""
    if (count := error.error_count()) > _MOST_FAULTS:
        return BadRequest("invalid_request", f"The body has {count:,} unknown or wrong fields.")
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    if faults[0]["type"] == "json_invalid":
        detail = faults[0]["msg"].removeprefix("Invalid JSON: ")
        return BadRequest("invalid_json", f"The body is not valid JSON in UTF-8: {detail}.")
    described = dict.fromkeys(_describe(fault, model) for fault in faults[:_FAULTS_SHOWN])
    return BadRequest("invalid_request", " ".join(described))


def _describe(fault: ErrorDetails, model: type[BaseModel]) -> str:
    if not (location := fault["loc"]):
        return f"The body: {fault['msg'].removeprefix('Value error, ')}."
    field = ".".join(str(part)[:50] for part in location)
    if fault["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(field.lower(), model.model_fields, 1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        return f"There is no field {quoted(field)}.{hint}"
    if fault["type"] == "missing":
        return f"The field {quoted(field)} is missing."
    return f"The field {quoted(field)}: {fault['msg'].removeprefix('Value error, ')}."

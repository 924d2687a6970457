"""The options that texts and documents share, and what becomes of those that we cannot honour."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.job import Job
from ct2serve.server.access import Caller
from ct2serve.server.protocols.deepl import glossaries
from ct2serve.server.protocols.fields import Code, Fields
from ct2serve.server.station import Station


def _listed(value: Any) -> Any:
    """A form has commas where JSON has a list."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


Names = Annotated[tuple[str, ...], Field(fail_fast=True), BeforeValidator(_listed)]
Lower = BeforeValidator(lambda value: str(value).lower())

_ACCOUNT_FEATURES = ("style_id", "custom_instructions", "translation_memory_id")


class Options(Fields):
    target_lang: Code
    source_lang: Code | None = None
    formality: Annotated[
        Literal["default", "more", "less", "prefer_more", "prefer_less"], Lower
    ] = "default"
    glossary_id: str | None = None
    glossary_ids: Annotated[Names, Field(max_length=5)] = ()
    style_id: Any = None
    custom_instructions: Any = None
    translation_memory_id: Any = None

    @model_validator(mode="before")
    @classmethod
    def _empty_is_left_out(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if value != "" or name == "text"}

    async def job(self, station: Station, caller: Caller) -> Job:
        """A job that still lacks its texts."""
        if self.formality in ("more", "less"):
            raise BadRequest(
                "unsupported_option",
                "'formality' is not supported for given 'target_lang'. Leave it out, or use "
                f"prefer_{self.formality}, which falls back.",
            )
        for name in _ACCOUNT_FEATURES:
            if getattr(self, name):
                raise BadRequest(
                    "unsupported_option", f"This server has no {name!r}. Leave it out."
                )
        job = Job([], self.source_lang or "auto", self.target_lang)
        if self.glossary_id and self.glossary_ids:
            raise BadRequest("invalid_option", "Send 'glossary_id' or 'glossary_ids', not both.")
        if ids := (self.glossary_id,) if self.glossary_id else self.glossary_ids:
            if not self.source_lang:
                raise BadRequest("invalid_option", "A glossary needs 'source_lang'.")
            pair = glossaries.pair(self.source_lang, self.target_lang)
            job.glossary = await glossaries.for_translation(station, caller.owner, ids, pair)
        return job

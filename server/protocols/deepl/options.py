"""The options that texts and documents share, and what becomes of those that we cannot honour."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ct2serve.bundle.errors import BadRequest
from ct2serve.server.documents import JobOptions
from ct2serve.server.protocols.forms import Fields, LanguageCode, Lower


def _listed(value: Any) -> Any:
    """Clients send a list, names with commas between them, or a list of such strings."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        return value
    return [name.strip() for entry in entries for name in entry.split(",") if name.strip()]


Names = Annotated[tuple[str, ...], Field(fail_fast=True), BeforeValidator(_listed)]

_NOT_OFFERED = (
    "style_id",
    "style_profile_id",
    "custom_instructions",
    "translation_memory_id",
    "enable_watermark",
)


class SharedFields(Fields):
    """The fields that `/v2/translate` and `/v2/document` both take."""

    target_lang: LanguageCode
    source_lang: LanguageCode | None = None
    formality: Annotated[
        Literal["default", "more", "less", "prefer_more", "prefer_less"], Lower
    ] = "default"
    glossary_id: str | None = None
    glossary_ids: Annotated[Names, Field(max_length=5)] = ()
    style_id: Any = None
    style_profile_id: Any = None
    custom_instructions: Any = None
    translation_memory_id: Any = None
    enable_watermark: bool = False

    @model_validator(mode="before")
    @classmethod
    def _empty_is_left_out(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if value != "" or name == "text"}

    def job_options(self) -> JobOptions:
        """Raises for an option that we cannot honour."""
        if self.formality in ("more", "less"):
            raise BadRequest(
                "unsupported_option",
                "'formality' is not supported for given 'target_lang'. Leave it out, or use "
                f"prefer_{self.formality}, which falls back.",
            )
        for name in _NOT_OFFERED:
            if getattr(self, name):
                raise BadRequest(
                    "unsupported_option", f"This server has no {name!r}. Leave it out."
                )
        return JobOptions(
            source_lang=self.source_lang,
            target_lang=self.target_lang,
            glossary_id=self.glossary_id,
            glossary_ids=self.glossary_ids,
        )

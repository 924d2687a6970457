"""The token recipe: everything needed to turn text into a model's tokens, and back.

A field or value that this release does not know is an error, because ignoring it would feed the
model wrongly. Defaults are not written, so older releases still read a bundle that does not use a
new field.
"""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

TokenizerType = Literal["sentencepiece", "bpe", "pyonmttok", "tokenizer_json", "none"]
Character = Annotated[str, StringConstraints(min_length=1, max_length=1)]

_FIELDS_OF_TYPE = {
    "sentencepiece": {"model"},
    "bpe": {"codes"},
    "pyonmttok": {"mode", "options", "model", "codes"},
    "tokenizer_json": {"model"},
    "none": set(),
}


class TokenizerSpec(BaseModel):
    """One side's tokenizer. File names are relative to the model folder, or absolute."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: TokenizerType
    model: str | None = None
    codes: str | None = None
    moses: bool = False
    split_dashes: bool = True
    escape: bool = True
    lowercase: bool = False
    normalize: bool = False  # Moses' punctuation normaliser, applied to the input
    replace: dict[Character, str] = {}  # applied to the input first
    mode: str | None = None
    options: dict[str, bool | int | float | str | list[str]] | None = None

    @model_validator(mode="after")
    def _fields_suit_the_type(self) -> Self:
        allowed = _FIELDS_OF_TYPE[self.type]
        for name in ("model", "codes", "mode", "options"):
            given = getattr(self, name) is not None
            if given and name not in allowed:
                raise ValueError(f"a tokenizer of type {self.type} takes no '{name}'")
            if not given and allowed == {name}:
                raise ValueError(f"a tokenizer of type {self.type} needs '{name}'")
        return self

    @property
    def files(self) -> dict[str, str]:
        """File names by field."""
        return {key: name for key in ("model", "codes") if (name := getattr(self, key))}


class Recipe(BaseModel):
    """A model's tokenizers, and the tokens and text that go around each sentence."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source_tokenizer: TokenizerSpec
    target_tokenizer: TokenizerSpec
    # Text put before every sentence, by source and then target language.
    task_phrases: dict[str, dict[str, str]] = {}
    # Tokens around the sentence's pieces, beyond those that the runtime adds by itself, and
    # tokens that the output must begin with. "{source}" and "{target}" stand for the entries
    # of `language_tokens`.
    source_prefix: tuple[str, ...] = ()
    source_suffix: tuple[str, ...] = ()
    target_prefix: tuple[str, ...] = ()
    language_tokens: dict[str, str] = {}

    def fill(self, tokens: tuple[str, ...], source: str, target: str) -> tuple[str, ...]:
        """The tokens, with this pair's language tokens in place of the placeholders."""
        slots = {"{source}": source, "{target}": target}
        return tuple(
            self.language_tokens.get(slots[token], token) if token in slots else token
            for token in tokens
        )

"""The stamp, `ct2serve.json`: how a bundle was made, what runtime it needs, and its recipe."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from packaging.version import Version
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text, sha256
from ct2serve.bundle.recipe import Recipe

STAMP_FILE = "ct2serve.json"
FORMAT_VERSION = 1

VersionText = Annotated[str, AfterValidator(lambda text: str(Version(text)))]


class _StampSection(BaseModel):
    # A later release may add fields outside the recipe. They do not change a translation.
    model_config = ConfigDict(extra="ignore", frozen=True)


class Languages(_StampSection):
    """The model translates each of `sources` into each other language of `targets`."""

    sources: tuple[str, ...] = Field(min_length=1)
    targets: tuple[str, ...] = Field(min_length=1)

    def __str__(self) -> str:
        return f"{', '.join(self.sources)} into {', '.join(self.targets)}"

    def pairs(self) -> Iterator[tuple[str, str]]:
        # A model with a single pair may stay in one language, as a text simplifier does.
        one_pair = len(self.sources) == len(self.targets) == 1
        return ((s, t) for s in self.sources for t in self.targets if one_pair or s != t)


class Source(_StampSection):
    """Where the weights came from, and the flags that convert them again."""

    location: str
    sha256: str | None = None
    revision: str | None = None
    flags: dict[str, Any] = {}


class FileRecord(_StampSection):
    size: int
    sha256: str


def file_records(folder: Path) -> dict[str, FileRecord]:
    """What a stamp records of every other file of a new bundle."""
    return {
        path.name: FileRecord(size=path.stat().st_size, sha256=sha256(path))
        for path in sorted(folder.iterdir())
        if path.name != STAMP_FILE
    }


class Shortlist(_StampSection):
    """Says that `vmap.txt` is a list of likely target tokens that `ct2serve shortlist` made."""

    source: str  # the list serves only this language, and only into `targets`
    targets: tuple[str, ...]
    tokens: int  # how many target tokens every sentence may use; its own words add a few more


class CheckerScale(_StampSection):
    """Says that the bundle is a checker, and what its encoder's matches mean.

    Each encoder has a range of its own, so both are measured on sample sentences at conversion.
    """

    unrelated: FiniteFloat  # the usual match of two sentences that have nothing in common
    translated: FiniteFloat  # that of a sentence and its right translation

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.translated <= self.unrelated:
            raise ValueError("translated must be above unrelated")
        return self

    def scaled(self, match: float) -> float:
        """0 for the match of unrelated sentences, and 1 for that of a right translation."""
        return (match - self.unrelated) / (self.translated - self.unrelated)


class Stamp(_StampSection):
    """The content of `ct2serve.json`. docs/reference/bundle-format.md describes each field."""

    format_version: int
    converter: str | None = None
    converter_version: VersionText | None = None
    required_cuda: VersionText | None = None
    oldest_runtime: VersionText | None = None  # the first release that converts this family
    binary_version: int
    spec_revision: int
    quantization: str
    float16_safe: bool = True
    source: Source | None = None
    libraries: dict[str, str] = {}
    files: dict[str, FileRecord]
    languages: tuple[Languages, ...] = Field(min_length=1)
    max_source_tokens: PositiveInt
    max_target_tokens: PositiveInt
    # Left unparsed, so that the rest of the stamp can be checked even if the recipe is too new.
    recipe: dict[str, Any]
    shortlist: Shortlist | None = None
    checker: CheckerScale | None = None

    def write(self, folder: Path) -> None:
        (folder / STAMP_FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def parsed_recipe(self) -> Recipe:
        try:
            return Recipe.model_validate(self.recipe)
        except ValidationError as error:
            raise UserError(
                f"Its token recipe has parts that this ct2serve does not know: {_faults(error)}."
            ) from None


def read_stamp(folder: Path) -> Stamp | None:
    """The folder's stamp, or None for a plain CTranslate2 folder."""
    path = folder / STAMP_FILE
    if not path.exists():
        return None
    try:
        data = json.loads(read_text(path, "stamp"))
        version = data.get("format_version") if isinstance(data, dict) else None
        if version not in (None, FORMAT_VERSION):
            raise UserError(
                f"Its stamp has format_version {version!r}, and this ct2serve reads "
                f"{FORMAT_VERSION}: a newer ct2serve wrote it."
            )
        return Stamp.model_validate(data)
    except json.JSONDecodeError as error:
        raise UserError(f"The stamp {path} is not valid JSON ({error}).") from None
    except ValidationError as error:
        raise UserError(f"The stamp {path} is damaged: {_faults(error)}.") from None


def _faults(error: ValidationError) -> str:
    return "; ".join(
        ".".join(map(str, fault["loc"]))
        + (" is missing" if fault["type"] == "missing" else f" = {fault['input']!r:.60}")
        for fault in error.errors()
    )

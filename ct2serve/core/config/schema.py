"""The keys of models.yaml. docs/reference/configuration.md describes each."""

import contextlib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.recipe import TokenizerSpec

MOST_WORKERS = 64
CHECKER = "checker"  # its name in the log and the metrics
_BASE_URL = re.compile(r"https?://[^\s/?#\\][^\s?#\\]*", re.I)
_KEYS_OF_A_TRANSLATOR = {
    "id", "priority", "use_idle_cores", "shortlist", "beam_size", "length_penalty",
    "repetition_penalty", "no_repeat_ngram_size", "source_lang", "target_lang", "tokenizer",
    "opennmt",
}  # fmt: skip


def _folder(info: ValidationInfo) -> Path:
    return Path(info.context["folder"]) if info.context else Path.cwd()


def _located(path: Path | str, info: ValidationInfo) -> Path:
    return (_folder(info) / Path(path).expanduser()).absolute()


def _auto(value: Any) -> Any:
    return None if str(value).lower() == "auto" else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _string_means(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _one_or_more_files(value: Any) -> Any:
    files = [value] if isinstance(value, str | Path) else value
    if not files or not isinstance(files, list | tuple):
        raise ValueError("expected a file's name, or a list of them")
    return files


def _device(value: Any) -> Any:
    """`auto`, `cpu`, `cuda` or `all`, or the numbers of some GPUs."""
    if _lower(value) in ("auto", "cpu", "cuda", "all"):
        return value.lower()
    listed = value if isinstance(value, list | tuple) else [value]
    numbers = [str(entry).lower().removeprefix("cuda:") for entry in listed]
    if not numbers or not all(number.isdecimal() for number in numbers):
        raise ValueError(
            "expected auto, cpu, cuda, all, cuda:1, or a list such as [cuda:0, cuda:1]"
        )
    return tuple(dict.fromkeys(map(int, numbers)))


def _public_url(text: str) -> str:
    """In its usual spelling, and with no final slash, so that a route's path can follow it."""
    with contextlib.suppress(ValidationError):
        url = HttpUrl(text)
        if _BASE_URL.fullmatch(text) and not (url.username or url.password):
            return str(url).rstrip("/")
    raise ValueError(
        "expected an address such as https://example.org/mt, with no user, query or fragment"
    )


Located = Annotated[Path, AfterValidator(_located)]
Files = Annotated[tuple[Located, ...], BeforeValidator(_one_or_more_files)]
Auto = Annotated[PositiveInt | None, BeforeValidator(_auto)]  # None stands for auto
Switch = Annotated[bool | None, BeforeValidator(_auto)]  # None stands for auto
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Timeout = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=100)]
Device = Literal["auto", "cpu", "cuda", "all"] | tuple[int, ...]
ComputeType = Literal[
    "auto", "default", "int8", "int8_float32", "int8_float16", "int8_bfloat16", "int16",
    "float16", "bfloat16", "float32",
]  # fmt: skip


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Limits(Section):
    max_body_bytes: PositiveInt = 2 * 2**20
    max_header_bytes: PositiveInt = 32 * 2**10
    max_buffered_bytes: PositiveInt = 64 * 2**20
    max_texts: PositiveInt = 2000
    max_characters: PositiveInt = 500_000
    max_reply_characters: PositiveInt = 5_000_000
    max_beam_size: PositiveInt = 10
    max_alternatives: NonNegativeInt = 10
    max_html_depth: PositiveInt = 256
    max_glossary_terms: PositiveInt = 10_000
    max_queued_requests: PositiveInt = 1024
    max_queued_characters: PositiveInt = 1_500_000
    max_document_bytes: PositiveInt = 50 * 2**20
    max_document_characters: PositiveInt = 5_000_000
    max_document_memory: PositiveInt = 1536 * 2**20
    max_unpacked_bytes: PositiveInt = 2**29
    max_document_parts: PositiveInt = 10_000
    max_state_bytes: PositiveInt = 2**30
    read_timeout: Timeout = 10
    request_timeout: Timeout = 600

    @model_validator(mode="after")
    def _documents_take_what_requests_do(self) -> Self:
        """Raise an unset limit on documents, if the limits that it follows are higher."""

        def raise_to(name: str, least: int) -> None:
            if name not in self.model_fields_set and least > getattr(self, name):
                object.__setattr__(self, name, least)  # the model is frozen

        raise_to("max_document_bytes", self.max_body_bytes)
        raise_to("max_document_characters", self.max_characters)
        raise_to("max_document_memory", 30 * self.max_document_bytes)
        raise_to("max_document_memory", 300 * self.max_document_characters)
        return self


class ApiKey(Section):
    name: str | None = None
    key: str | None = Field(default=None, repr=False)
    key_env: str | None = None
    key_file: Located | None = None
    requests_per_minute: PositiveInt | None = None
    characters_per_minute: PositiveInt | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.key, self.key_env, self.key_file)) != 1:
            raise ValueError("expected exactly one of key, key_env and key_file")
        return self


ApiKeys = tuple[Annotated[ApiKey, _string_means("key")], ...]


class ServerConfig(Section):
    workers: int = Field(default=1, ge=1, le=MOST_WORKERS)
    cpu_threads: Auto = None
    gpu_share: float = Field(default=1.0, ge=0, le=1)
    cache_size: NonNegativeInt = 50_000
    cache_bytes: PositiveInt = 128 * 2**20
    shutdown_grace: Seconds = 30
    shutdown_delay: Seconds = 0
    stuck_timeout: Timeout = 300
    max_loaded_models: PositiveInt | None = None
    state_dir: Located = Field(default=Path("state"), validate_default=True)
    document_ttl: Timeout = 1800
    limits: Limits = Limits()
    api_keys: ApiKeys = ()
    admin_keys: ApiKeys = ()
    public_url: Annotated[str, AfterValidator(_public_url)] | None = None
    cors_origins: tuple[str, ...] = ()
    log_format: Annotated[Literal["plain", "json"], BeforeValidator(_lower)] = "plain"
    access_log: bool = True


class Tokenizers(Section):
    source: TokenizerSpec
    target: TokenizerSpec

    @field_validator("source", "target")
    @classmethod
    def _locate_files(cls, spec: TokenizerSpec, info: ValidationInfo) -> TokenizerSpec:
        files = {field: str(_located(name, info)) for field, name in spec.files.items()}
        return spec.model_copy(update=files)

    @model_validator(mode="before")
    @classmethod
    def _one_for_both(cls, value: Any) -> Any:
        value = {"type": value} if isinstance(value, str) else value
        if isinstance(value, dict) and not value.keys() & {"source", "target"}:
            return {"source": value, "target": value}
        return value


class OpenNmtOptions(Section):
    """Options for OpenNMT-py's protocol, which sets them for each model and not each request."""

    n_best: PositiveInt = 1
    report_align: bool = False
    tgt_prefix: bool = True
    replace_unknowns: bool = False
    min_length: NonNegativeInt = 1
    max_length: PositiveInt | None = None


class ModelConfig(Section):
    path: Located
    convert: Annotated[ConvertOptions | None, _string_means("from")] = None
    id: int | None = None
    priority: int = 0
    device: Annotated[Device, BeforeValidator(_device)] = "auto"
    compute_type: Annotated[ComputeType, BeforeValidator(_lower)] = "auto"
    replicas: Auto = None
    threads: Auto = None
    max_batch_tokens: Auto = None
    use_idle_cores: Switch = None
    shortlist: Switch = None
    beam_size: PositiveInt = 2
    length_penalty: float = Field(default=1.0, allow_inf_nan=False)
    repetition_penalty: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    no_repeat_ngram_size: NonNegativeInt = 0
    source_lang: str | None = None
    target_lang: str | None = None
    tokenizer: Tokenizers | None = None
    allow_newer_converter: bool = False
    load: Literal["start", "on_demand"] = "start"
    idle_timeout: Seconds | None = None
    opennmt: OpenNmtOptions = OpenNmtOptions()

    @field_validator("convert")
    @classmethod
    def _locate(cls, options: ConvertOptions | None, info: ValidationInfo) -> ConvertOptions | None:
        return options and options.relative_to(_folder(info))


class CheckerConfig(ModelConfig):
    """A checker is loaded as a model is. It takes none of the keys that steer a translation."""

    doubt_below: float = Field(default=-0.6, le=0, allow_inf_nan=False)
    warn_below: float = Field(default=0.42, ge=0, le=1)

    @model_validator(mode="after")
    def _translates_nothing(self) -> Self:
        if unused := sorted(self.model_fields_set & _KEYS_OF_A_TRANSLATOR):
            raise ValueError(f"{unused[0]} is a key of a model that translates, not of a checker")
        return self


class GlossaryConfig(Section):
    terms: dict[str, str] | None = None
    file: Located | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        """A string is a file's name, and a mapping is the terms themselves."""
        if isinstance(value, str):
            return {"file": value}
        return {"terms": value} if isinstance(value, dict) else value


class Config(Section):
    server: ServerConfig = Field(default={}, validate_default=True)
    models: dict[Name, ModelConfig] = Field(min_length=1)
    checker: CheckerConfig | None = None
    glossaries: dict[Name, GlossaryConfig] = {}
    memories: dict[Name, Files] = {}

    @field_validator("server", "glossaries", "memories", mode="before")
    @classmethod
    def _may_be_left_empty(cls, value: Any) -> Any:
        return {} if value is None else value

    @field_validator("models", mode="before")
    @classmethod
    def _default_paths(cls, models: Any) -> Any:
        if not isinstance(models, dict):
            return models
        return {
            name: {"path": f"models/{name}"} | (entry or {})
            if isinstance(entry, dict | None)
            else entry
            for name, entry in models.items()
        }

    @field_validator("checker", mode="before")
    @classmethod
    def _default_path(cls, checker: Any) -> Any:
        return {"path": f"models/{CHECKER}"} | checker if isinstance(checker, dict) else checker

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.checker and CHECKER in self.models:
            raise ValueError(f"the checker is called {CHECKER}, so that model needs another name")
        numbered: dict[int, str] = {}
        for name, number in self.ids.items():
            if (other := numbered.setdefault(number, name)) != name:
                raise ValueError(f"the models {other} and {name} both have the id {number}")
        made: dict[Path, str] = {}
        for name, entry in (entries := self.entries).items():
            if entry.convert:
                other = made.setdefault(entry.path, name)
                if entries[other].convert != entry.convert:
                    raise ValueError(f"the models {other} and {name} convert into one path")
        return self

    @property
    def entries(self) -> dict[str, ModelConfig]:
        """Everything that has a bundle, by name: the models, and then the checker."""
        return self.models | ({CHECKER: self.checker} if self.checker else {})

    @property
    def memory_files(self) -> list[Path]:
        return [path for files in self.memories.values() for path in files]

    @property
    def ids(self) -> dict[str, int]:
        """Each model's number in OpenNMT-py's protocol."""
        return {
            name: position if model.id is None else model.id
            for position, (name, model) in enumerate(self.models.items())
        }

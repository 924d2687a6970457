"""What a model family is given, and what it hands back."""

import itertools
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from packaging.version import Version

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.origin import ConvertOptions, flag
from ct2serve.bundle.recipe import Recipe, TokenizerSpec
from ct2serve.bundle.runtimes import NAMED_RUNTIMES
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.tokenizers.bpe import read_codes
from ct2serve.converters.disk import require_space

_FOR_EVERY_FAMILY = {"quantization", "runtime", "vocab_mapping", "checkpoint", "max_unpacked_gb"}
_QUANTIZATION_SINCE = dict.fromkeys(("int8_bfloat16", "bfloat16"), Version("3.17.0"))
_BYTES_PER_WEIGHT = {"float32": 4, "float16": 2, "bfloat16": 2, "int16": 2}


@dataclass(frozen=True)
class Job:
    options: ConvertOptions
    version: Version  # of the CTranslate2 that is to convert
    source: Path  # on this disk
    scratch: Path
    bundle: Path  # does not exist yet
    root: Path | None = None  # the folder or archive in which `source` was found

    @property
    def from_hub(self) -> bool:
        return not Path(self.options.source).exists()

    @property
    def folders(self) -> list[Path]:
        """Where dictionaries and tokenizer files are looked for, in order."""
        beside = self.source if self.source.is_dir() else self.source.parent
        if self.options.data_dir:
            return list(dict.fromkeys([self.options.data_dir, beside, self.root or beside]))
        folders = [beside, beside / "data", beside / "data-bin"]
        if self.root:
            below = (sorted(self.root.glob(pattern)) for pattern in ("[!.]*/", "[!.]*/[!.]*/"))
            folders += [self.root, *itertools.chain(*below)]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    def require_space(self, parameters: int) -> None:
        size = parameters * _BYTES_PER_WEIGHT.get(self.options.quantization, 1)
        require_space(self.scratch, size, "The bundle", "choose another --output")

    def require_runtime(self, oldest: Version, what: str) -> None:
        if self.version < oldest:
            name = next(name for name, release in NAMED_RUNTIMES.items() if release >= oldest)
            raise UserError(
                f"CTranslate2 {self.version} cannot convert {what}. The oldest release that can "
                f"is {oldest}, and the oldest of ours is `--runtime {name}` "
                f"({NAMED_RUNTIMES[name]}). On an older driver, serve it on the CPU."
            )

    def accept_only(self, names: set[str], what: str) -> None:
        """Refuse a flag that this family would otherwise ignore."""
        if unused := sorted(self.options.flags().keys() - names - _FOR_EVERY_FAMILY):
            raise UserError(f"{', '.join(map(flag, unused))}: not an option for {what}.")

    @property
    def quantization(self) -> str | None:
        """The requested type, in a spelling that every release which has it takes."""
        name = self.options.quantization
        if name in _QUANTIZATION_SINCE:
            self.require_runtime(_QUANTIZATION_SINCE[name], f"to {name}")
        if self.version < Version("3.18"):
            return {"float32": None, "int8_float32": "int8"}.get(name, name)
        return name

    def store_tokenizers(self, source: TokenizerSpec, target: TokenizerSpec) -> Recipe:
        """Copy the tokenizers' files into the bundle, and begin a recipe that names the copies."""
        shared = source.files == target.files
        return Recipe(
            source_tokenizer=self._store(source, "shared" if shared else "source"),
            target_tokenizer=self._store(target, "shared" if shared else "target"),
        )

    def _store(self, spec: TokenizerSpec, stem: str) -> TokenizerSpec:
        names = {}
        for field, path in spec.files.items():
            names[field] = f"{stem}.{'spm' if field == 'model' else 'codes'}"
            if field == "codes":
                (self.bundle / names[field]).write_bytes(read_codes(Path(path)).encode())
            else:
                shutil.copyfile(path, self.bundle / names[field])
        return spec.model_copy(update=names)


@dataclass(frozen=True)
class Sample:
    """What `--check` asks of the original framework."""

    texts: list[str]
    codec: Codec
    limit: int  # on the tokens of an output

    @property
    def source(self) -> str:
        return self.codec.source

    @property
    def target(self) -> str:
        return self.codec.target


class Answer(TypedDict):
    tokens: list[str]  # all that the encoder was given
    text: str


Original = Callable[[Sample], list[Answer]]


@dataclass(frozen=True)
class Converted:
    """The facts for the stamp that only the family knows."""

    converter: str | None
    libraries: Mapping[str, str]  # as the worker reported them
    weights: Path  # the file that was converted
    languages: tuple[Languages, ...]
    recipe: Recipe
    original: Original | None = None  # None if the framework cannot run here
    quantization: str | None = None  # of weights that were only copied
    oldest_runtime: Version | None = None
    max_tokens: int = 1024  # for a model with no position table
    float16_safe: bool = True

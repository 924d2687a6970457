"""The `Job` that a model family is given, and the `ConversionPlan` that it returns."""

import itertools
import shutil
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from packaging.version import Version

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.convert_options import ConvertOptions, flag
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.recipe import Recipe, TokenizerSpec
from ct2serve.bundle.runtimes import NAMED_RUNTIMES
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.tokenizers.bpe import read_codes
from ct2serve.converters.disk import require_space
from ct2serve.converters.progress import step
from ct2serve.converters.published import downloads
from ct2serve.converters.recipe import layouts, subwords
from ct2serve.converters.tools.subprocesses import run_script
from ct2serve.converters.tools.toolchain import prepare_runtime

RECIPE_FLAGS = frozenset(subwords.FLAGS | layouts.FLAGS)

_FOR_EVERY_FAMILY = RECIPE_FLAGS | {
    "source_lang", "target_lang", "quantization", "runtime", "vocab_mapping", "checkpoint",
    "revision", "max_unpacked_gb",
}  # fmt: skip
_QUANTIZATION_SINCE = dict.fromkeys(("int8_bfloat16", "bfloat16"), Version("3.17.0"))
_BYTES_PER_WEIGHT = {"float32": 4, "float16": 2, "bfloat16": 2, "int16": 2}


@dataclass(frozen=True)
class Job:
    """One conversion: the user's options, and the folders that it reads and writes."""

    options: ConvertOptions
    version: Version  # of the CTranslate2 that is to convert
    source: Path  # a local path; a Hugging Face model's weights arrive with `fetch_weights`
    scratch: Path
    bundle: Path  # does not exist until the weights are written
    root: Path | None = None  # the folder or archive in which `source` was found
    sentences: tuple[str, ...] = ()  # the user's own, from `--check FILE`

    @property
    def from_hub(self) -> bool:
        return not Path(self.options.source).exists()

    @property
    def folder(self) -> Path:
        """The source, or the folder that holds it."""
        return self.source if self.source.is_dir() else self.source.parent

    @property
    def file_names(self) -> set[str]:
        """The names of the files in `folder`, with those not yet downloaded from Hugging Face."""
        names = {path.name for path in self.folder.iterdir()}
        return names | set(
            downloads.listing(self.options.source, self.source) if self.from_hub else ()
        )

    @property
    def folders(self) -> list[Path]:
        """Where dictionaries and tokenizer files are looked for, in order."""
        beside = self.folder
        if self.options.data_dir:
            return list(dict.fromkeys([self.options.data_dir, beside, self.root or beside]))
        folders = [beside, beside / "data", beside / "data-bin"]
        if self.root:
            below = (sorted(self.root.glob(pattern)) for pattern in ("[!.]*/", "[!.]*/[!.]*/"))
            folders += [self.root, *itertools.chain(*below)]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    def fetch_weights(self, subfolder: str = "") -> None:
        """Download a Hugging Face model's weights. A local model has them already."""
        if self.from_hub:
            downloads.download_weights(self.options.source, self.source, subfolder)

    def require_space(self, parameters: int) -> None:
        size = parameters * _BYTES_PER_WEIGHT.get(self.options.quantization, 1)
        require_space(self.scratch, size, "The bundle", "choose another --output")

    def require_runtime(self, oldest: Version, what: str) -> None:
        if self.version < oldest:
            name = next(name for name, release in NAMED_RUNTIMES.items() if release >= oldest)
            raise UserError(
                f"CTranslate2 {self.version} cannot convert {what}. The oldest release that can "
                f"is {oldest}, and the oldest of ours is `--runtime {name}` "
                f"({NAMED_RUNTIMES[name]}). On an older driver, serve it on the CPU, and convert "
                "with `--runtime cpu`."
            )

    def accept_only(self, names: Set[str], what: str) -> None:
        """Refuse a flag that is neither one of `names` nor one that every family takes."""
        if unused := sorted(self.options.flags().keys() - names - _FOR_EVERY_FAMILY):
            raise UserError(f"{', '.join(map(flag, unused))}: not an option for {what}.")

    def require_quantization(self) -> None:
        if (name := self.options.quantization) in _QUANTIZATION_SINCE:
            self.require_runtime(_QUANTIZATION_SINCE[name], f"to {name}")

    @property
    def quantization(self) -> str | None:
        """The requested type, as the converting release spells it."""
        name = self.options.quantization
        if self.version < Version("3.18"):
            return {"float32": None, "int8_float32": "int8"}.get(name, name)
        return name

    def run_converter(self, converter: str, script: str, **request: Any) -> Any:
        """Run the script that writes the bundle's weights, with the release that is to convert."""
        packages = prepare_runtime(self.version).path
        request |= {"quantization": self.quantization, "vmap": self.options.vocab_mapping}
        with step(f"Converting with {converter} {self.version}"):
            return run_script(script, self.scratch, packages, output=self.bundle, **request)

    def store_tokenizers(
        self, source: TokenizerSpec, target: TokenizerSpec
    ) -> subwords.TokenizerPair:
        """Copy the tokenizers' files into the bundle, and return specs that name the copies."""
        shared = source.files == target.files
        return (
            self._store(source, "shared" if shared else "source"),
            self._store(target, "shared" if shared else "target"),
        )

    def _store(self, spec: TokenizerSpec, stem: str) -> TokenizerSpec:
        names = {}
        model_suffix = "tokenizer.json" if spec.type == "tokenizer_json" else "spm"
        for field, path in spec.files.items():
            names[field] = f"{stem}.{model_suffix if field == 'model' else 'codes'}"
            if field == "codes":
                (self.bundle / names[field]).write_bytes(read_codes(Path(path)).encode())
            else:
                shutil.copyfile(path, self.bundle / names[field])
        return spec.model_copy(update=names)


@dataclass(frozen=True)
class OriginalInput:
    """What `--check` asks the original framework to translate."""

    texts: list[str]
    recipe: Recipe  # the bundle's recipe
    codec: Codec  # the bundle's, for the language pair of the check
    limit: int  # the most tokens in one output


class OriginalOutput(TypedDict):
    """What the original framework did with one sentence."""

    tokens: list[str]  # all that its encoder was given
    text: str


Original = Callable[[OriginalInput], list[OriginalOutput]]


class WrittenWeights(NamedTuple):
    """What is known only after the weights were written into the bundle."""

    weights: Path  # the file that they came from
    libraries: Mapping[str, str]  # the versions that the script reported


@dataclass(frozen=True)
class CheckerPlan:
    """What a sentence encoder's conversion needs in place of a trial translation."""

    sample_languages: tuple[str, ...]  # those in which its scale is measured
    # For `--check`. It is given texts, the most tokens in one, and a file in which to save the
    # original framework's last layers. It returns each text's tokens.
    original: Callable[[list[str], int, Path], list[list[str]]]


@dataclass(frozen=True)
class ConversionPlan:
    """All that a family has decided about a model before converting its weights.

    A family raises its errors about missing or wrong flags while it makes the plan. The slow work
    is in `write`, so the user never waits for it only to be asked for a flag.
    """

    converter: str | None  # None if the weights are only copied
    languages: tuple[Languages, ...]
    tokenizers: subwords.TokenizerPair  # with absolute file names
    layout: layouts.Layout  # before --source-prefix and its like are applied
    write: Callable[[], WrittenWeights]
    original: Original | None = None  # None if the framework cannot run here
    original_follows: Set[str] = frozenset()  # the recipe flags that `original` obeys too
    oldest_runtime: Version | None = None
    max_tokens: int = 1024  # for a model with no position table
    float16_safe: bool = True
    checker: CheckerPlan | None = None  # None for a model that translates

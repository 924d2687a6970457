"""The options that make a bundle.

One definition gives the flags of `ct2serve convert`, the keys of a `convert:` entry, and the
stamp's record of how to make the bundle again.
"""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from ct2serve.bundle.model_files import listed, model_files
from ct2serve.bundle.runtimes import RUNTIME_CHOICES

Quantization = Literal[
    "int8", "int8_float32", "int8_float16", "int8_bfloat16", "int16", "float16", "bfloat16",
    "float32",
]  # fmt: skip


def _option(description: str) -> Any:
    return Field(default=None, description=description)


class ConvertOptions(BaseModel):
    """What to convert, and every choice that the user made. None leaves a choice to detection."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    source: str = Field(alias="from")
    data_dir: Path | None = _option("folder with the dictionaries (default: beside SOURCE)")
    checkpoint: str | None = _option("which one to convert, if a folder or archive holds several")
    revision: str | None = _option("branch, tag or commit of a Hugging Face model")
    source_lang: str | None = _option("language that the model reads; or several, with commas")
    target_lang: str | None = _option("language that the model writes; or several, with commas")
    source_dict: Path | None = _option("source dictionary (default: dict.LANG.txt)")
    target_dict: Path | None = _option("target dictionary (default: dict.LANG.txt)")
    fixed_dictionary: Path | None = _option("one dictionary for both sides")
    lang_dict: Path | None = _option("a multilingual fairseq model's list of languages")
    tokenizer: Literal["sentencepiece", "bpe", "pyonmttok", "none"] | None = _option(
        "kind of subwords; with none, clients send tokenised text"
    )
    tokenizer_options: str | None = _option("pyonmttok's mode and options, as a JSON object")
    target_tokenizer_options: str | None = _option("the target side's, if it has its own")
    sentencepiece_model: Path | None = _option("SentencePiece model")
    target_sentencepiece_model: Path | None = _option("the target side's, if it has its own")
    bpe_codes: Path | None = _option("BPE codes, from subword-nmt or fastBPE")
    target_bpe_codes: Path | None = _option("the target side's, if it has its own")
    moses: bool | None = _option("apply Moses tokenisation before the subwords")
    split_dashes: bool | None = _option("Moses writes well-known as: well @-@ known")
    escape: bool | None = _option("Moses writes quotes and ampersands as entities")
    lowercase: bool | None = _option("the model was trained on lower-cased text")
    normalize: bool | None = _option("apply Moses' punctuation normaliser first")
    source_prefix: str | None = _option("tokens that go before every sentence")
    source_suffix: str | None = _option("tokens that go after every sentence")
    target_prefix: str | None = _option("tokens that every translation is forced to begin with")
    task_phrase: str | None = _option("T5 only: the text that goes before every sentence")
    quantization: Quantization = Field(default="int8", description="type of the stored weights")
    runtime: str | None = _option(
        f"CTranslate2 release to convert with: {RUNTIME_CHOICES}; by default the installed one"
    )
    user_dir: Path | None = _option("fairseq extensions to import; this runs their code")
    vocab_mapping: Path | None = _option("CTranslate2 vocabulary map to store in the bundle")
    max_unpacked_gb: float = Field(default=64, gt=0, description="most that an archive may hold")
    no_default_special_tokens: bool = Field(
        default=False, description="add no end token to the source, nor a decoder start token"
    )
    unsafe_deserialization: bool = Field(
        default=False, description="let the checkpoint run code; only for a file that you trust"
    )

    def relative_to(self, folder: Path) -> Self:
        """These options with every path made absolute. A Hugging Face id stays as it is."""
        changes: dict[str, Path | str] = {
            name: (folder / value.expanduser()).absolute()
            for name, value in self
            if isinstance(value, Path)
        }
        local = (folder / Path(self.source).expanduser()).absolute()
        if local.exists():
            changes["source"] = str(local)
        return self.model_copy(update=changes)

    def files(self) -> list[Path]:
        """The files and folders that are named, and those of a source that is converted already."""
        source = Path(self.source)
        is_argos = source / "metadata.json" in listed(source)  # its model is in a folder of its own
        named = [value for _, value in self if isinstance(value, Path)]
        return [source, *named, *model_files(source, source / "model" if is_argos else None)]

    def flags(self) -> dict[str, Any]:
        """The options that were chosen, by name, as JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"source"})


def flag(name: str) -> str:
    """An option's name as it is typed on the command line."""
    return "--" + name.replace("_", "-")


def convert_command(source: str, flags: Mapping[str, Any], output: Path) -> str:
    """A shell command that makes the bundle at `output`."""
    words = ["ct2serve", "convert", source, "--output", str(output)]
    for name, value in flags.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [flag(name), str(value)]
    return shlex.join(words)

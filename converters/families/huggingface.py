"""What the Hugging Face families share: reading the folder, converting, and `--check`."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json, require_file
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters.job import (
    ConversionPlan,
    Job,
    OriginalInput,
    OriginalOutput,
    WrittenWeights,
)
from ct2serve.converters.progress import say, step
from ct2serve.converters.published import downloads
from ct2serve.converters.recipe import subwords
from ct2serve.converters.recipe.layouts import Layout
from ct2serve.converters.recipe.tokenizer_json import sentencepiece_model
from ct2serve.converters.tools.subprocesses import run_script

CONVERTER = "ct2-transformers-converter"

_UNEQUAL_DEPTHS_SINCE = Version("3.3.0")
_SHARD = re.compile(r"-\d+-of-(\d+)\.\w+$")


def weights_files(folder: Path) -> list[Path]:
    """The files of the first format that is complete. A download may have left part of another."""
    formats = [files for pattern in downloads.WEIGHTS if (files := sorted(folder.glob(pattern)))]
    if not formats:
        raise UserError(
            f"{folder} has no weights: expected model.safetensors or pytorch_model.bin."
        )
    for files in formats:
        shard = _SHARD.search(files[0].name)
        if not shard or len(files) >= int(shard[1]):
            for path in files:
                require_file(path, "weights file")
            return files
    names = ", ".join(path.name for path in formats[0])
    raise UserError(f"{folder} has only some shards of its weights: {names}. Download the rest.")


def require_unquantized(config: Mapping[str, Any]) -> None:
    if config.get("quantization_config"):
        raise UserError("The model's weights are quantized already. Convert the original ones.")


def sentencepiece(job: Job, name: str) -> TokenizerSpec:
    """The folder's SentencePiece model, rebuilt from tokenizer.json if there is only that."""
    path, saved = job.source / name, job.source / "tokenizer.json"
    if not path.exists() and saved.exists():
        path = job.scratch / name
        try:
            path.write_bytes(sentencepiece_model(read_json(saved, "tokenizer")))
        except (ValueError, KeyError, TypeError):
            raise UserError(
                f"{saved} is not a SentencePiece tokenizer, and there is no {name} beside it."
            ) from None
    require_file(path, "SentencePiece model")
    return TokenizerSpec(type="sentencepiece", model=str(path))


def vocabulary(job: Job, tokenizer_class: str) -> list[str]:
    """The tokens, with the language tokens that only the tokenizer's class knows."""
    with step("Reading the tokenizer"):
        tokens: list[str] = run_script(
            "transformers_tokenizer",
            job.scratch,
            [],
            folder=job.source,
            tokenizer_class=tokenizer_class,
        )
    return tokens


def plan(
    job: Job,
    config: Mapping[str, Any],
    languages: tuple[Languages, ...],
    tokenizers: subwords.TokenizerPair,
    layout: Layout,
    tokenizer_class: str,
    language_arguments: Callable[[Codec], dict[str, str]],
) -> ConversionPlan:
    """`language_arguments` says how to tell `scripts.transformers_original` a codec's languages."""
    require_unquantized(config)
    if config.get("encoder_attention_heads") != config.get("decoder_attention_heads"):
        raise UserError("CTranslate2 needs as many attention heads in the decoder as the encoder.")
    if config.get("encoder_layers") != config.get("decoder_layers"):
        job.require_runtime(_UNEQUAL_DEPTHS_SINCE, "an encoder and a decoder of unequal depth")

    def model() -> dict[str, Any]:
        safetensors = weights_files(job.source)[0].suffix == ".safetensors"
        return {
            "folder": job.source,
            "tokenizer_class": tokenizer_class,
            "safetensors": safetensors,
        }

    def write() -> WrittenWeights:
        job.fetch_weights()
        weights = weights_files(job.source)
        job.require_space(sum(path.stat().st_size for path in weights) // 4)
        reply = job.run_converter(CONVERTER, "transformers_convert", **model())
        if words := reply["added_words"]:
            say(
                f"Warning: {len(words)} words were added to the tokenizer, such as {words[0]!r}. "
                "SentencePiece does not know them, so text that holds them is split differently."
            )
        subwords.require_known(tokenizers[0], read_vocabulary(job.bundle, "source"))
        return WrittenWeights(weights[0], reply["libraries"])

    def original(asked: OriginalInput) -> list[OriginalOutput]:
        request = {"texts": asked.texts, "limit": asked.limit, **language_arguments(asked.codec)}
        return list(run_script("transformers_original", job.scratch, [], **model(), **request))

    return ConversionPlan(CONVERTER, languages, tokenizers, layout, write, original)

"""What the Hugging Face families share: their folder, the converter, and transformers itself."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json, require_file
from ct2serve.bundle.recipe import Recipe, TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters import hub
from ct2serve.converters.job import Converted, Job, Sample
from ct2serve.converters.progress import say, step
from ct2serve.converters.subprocesses import run_worker
from ct2serve.converters.tokenizer_json import sentencepiece_model
from ct2serve.converters.toolchain import prepare_runtime

CONVERTER = "ct2-transformers-converter"
FLAGS = {"source_lang", "target_lang", "revision"}

_UNEQUAL_DEPTHS_SINCE = Version("3.3.0")


def settings(folder: Path, name: str) -> dict[str, Any]:
    """One of the folder's optional JSON files."""
    return read_json(folder / name, "model file") if (folder / name).exists() else {}


def weights_files(folder: Path) -> list[Path]:
    for pattern in hub.WEIGHTS:
        if shards := sorted(folder.glob(pattern)):
            for shard in shards:
                require_file(shard, "weights file")
            return shards
    raise UserError(f"{folder} has no weights: expected model.safetensors or pytorch_model.bin.")


def sentencepiece(job: Job, name: str) -> TokenizerSpec:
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


def run_converter(
    job: Job, config: Mapping[str, Any], tokenizer: str
) -> tuple[dict[str, str], list[str]]:
    """The libraries that converted, and the vocabulary. `tokenizer` is a class of transformers."""
    quantization = job.quantization
    if config.get("quantization_config"):
        raise UserError("The model's weights are quantized already. Convert the original ones.")
    if config.get("encoder_attention_heads") != config.get("decoder_attention_heads"):
        raise UserError("CTranslate2 needs as many attention heads in the decoder as the encoder.")
    if config.get("encoder_layers") != config.get("decoder_layers"):
        job.require_runtime(_UNEQUAL_DEPTHS_SINCE, "an encoder and a decoder of unequal depth")
    if job.from_hub:
        hub.download_weights(job.options.source, job.source)
    job.require_space(sum(path.stat().st_size for path in weights_files(job.source)) // 4)
    packages = prepare_runtime(job.version).path
    with step(f"Converting with {CONVERTER} {job.version}"):
        reply = run_worker(
            "transformers_convert",
            job.scratch,
            packages,
            folder=job.source,
            tokenizer_class=tokenizer,
            output=job.bundle,
            quantization=quantization,
            vmap=job.options.vocab_mapping,
        )
    if words := reply["added_words"]:
        say(
            f"Warning: {len(words)} words were added to the tokenizer, such as {words[0]!r}. "
            "SentencePiece does not know them, so text that holds them is split differently."
        )
    return reply["libraries"], read_vocabulary(job.bundle, "source")


def converted(
    job: Job,
    libraries: Mapping[str, str],
    languages: tuple[Languages, ...],
    recipe: Recipe,
    tokenizer: str,
    usage: Callable[[Sample], dict[str, str]],
) -> Converted:
    """`usage` says how transformers is told the languages: see the worker's arguments."""
    return Converted(
        converter=CONVERTER,
        libraries=libraries,
        weights=weights_files(job.source)[0],
        languages=languages,
        recipe=recipe,
        original=lambda sample: run_worker(
            "transformers_original",
            job.scratch,
            [],
            folder=job.source,
            tokenizer_class=tokenizer,
            texts=sample.texts,
            limit=sample.limit,
            **usage(sample),
        ),
    )

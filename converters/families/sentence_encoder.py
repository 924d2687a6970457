"""A multilingual encoder of sentence-transformers, which becomes a checker.

Only its transformer is converted. The match compares tokens, so pooling and the layers after it
are not used.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.convert_options import flag
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json, read_optional_json, read_text
from ct2serve.bundle.language_tags import base
from ct2serve.bundle.match import USUAL_CHECKER
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.checks.samples import PARALLEL, parallel_among
from ct2serve.converters.families import huggingface
from ct2serve.converters.job import CheckerPlan, ConversionPlan, Job, WrittenWeights
from ct2serve.converters.progress import chose, step
from ct2serve.converters.published import downloads
from ct2serve.converters.recipe import encoder_languages, languages, model_cards
from ct2serve.converters.recipe.layouts import Layout
from ct2serve.converters.recipe.tokenizer_json import is_plain_unigram, sentencepiece_model
from ct2serve.converters.tools import toolchain
from ct2serve.converters.tools.subprocesses import run_script

MODULES_FILE = "modules.json"
OLDEST_RUNTIME = Version("3.15.0")  # the first with `ctranslate2.Encoder`

# Each type's name, and the first release of CTranslate2 that converts it.
_ARCHITECTURES = {
    "bert": ("BERT", OLDEST_RUNTIME),
    "xlm-roberta": ("XLM-RoBERTa", Version("3.16.0")),
    "distilbert": ("DistilBERT", Version("3.19.0")),
}
_FLAGS = {"source_lang", "quantization", "runtime", "revision", "max_unpacked_gb"}
_CHOOSE_ANOTHER = f"Choose another, such as {USUAL_CHECKER}."


def plan(job: Job) -> ConversionPlan:
    if unused := sorted(job.options.flags().keys() - _FLAGS):
        raise UserError(
            f"{', '.join(map(flag, unused))}: not an option for a sentence encoder, which takes "
            f"only {', '.join(map(flag, sorted(_FLAGS)))}."
        )
    toolchain.require_convert_extra()
    subfolder = _transformer_subfolder(job)
    if job.from_hub:
        downloads.download_encoder_description(job.options.source, job.source, subfolder)
    folder = job.source / subfolder
    oldest = _require_architecture(job, read_json(folder / "config.json", "transformer's config"))
    offered, sampled = _languages(job)

    saved = job.scratch / "tokenizer.json"
    with step("Reading the tokenizer"):
        special = run_script("encoder_tokenizer", job.scratch, [], folder=folder, output=saved)
    if not (len(special["before"]) == len(special["after"]) == 1 and special["unknown"]):
        raise UserError(
            f"The tokenizer of {job.options.source} lacks a start, an end or an unknown token. "
            + _CHOOSE_ANOTHER
        )
    lowercase = bool(read_optional_json(folder / "sentence_bert_config.json").get("do_lower_case"))
    tokenizer = _tokenizer(saved, lowercase)

    def model() -> dict[str, Any]:
        safetensors = huggingface.weights_files(folder)[0].suffix == ".safetensors"
        return {"folder": folder, "safetensors": safetensors}

    def write() -> WrittenWeights:
        job.fetch_weights(subfolder)
        weights = huggingface.weights_files(folder)
        job.require_space(sum(path.stat().st_size for path in weights) // 4)
        request = {"tokenizer_json": saved, "unknown": special["unknown"], **model()}
        libraries = job.run_converter(huggingface.CONVERTER, "encoder_convert", **request)
        return WrittenWeights(weights[0], libraries)

    def original(texts: list[str], longest: int, output: Path) -> list[list[str]]:
        texts = [text.lower() for text in texts] if lowercase else texts
        request = {"texts": texts, "longest": longest, "output": output, **model()}
        return list(run_script("encoder_original", job.scratch, [], **request))

    return ConversionPlan(
        huggingface.CONVERTER,
        (Languages(sources=offered, targets=offered),),
        (tokenizer, tokenizer),
        Layout(source_prefix=tuple(special["before"]), source_suffix=tuple(special["after"])),
        write,
        oldest_runtime=oldest,
        checker=CheckerPlan(sampled, original),
    )


def _transformer_subfolder(job: Job) -> str:
    """Where the first module's files are. It is empty if they are at the top."""
    path = job.source / MODULES_FILE
    try:
        first = json.loads(read_text(path, "list of modules"))[0]
        kind, subfolder = first["type"].rpartition(".")[2], Path(first["path"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(f"{path} is not a list of sentence-transformers' modules.") from None
    if kind != "Transformer":
        raise UserError(
            f"{job.options.source} is a sentence encoder that begins with a {kind} module, and a "
            f"checker needs a Transformer. {_CHOOSE_ANOTHER}"
        )
    if subfolder.is_absolute() or ".." in subfolder.parts:
        raise UserError(f"{path} names the folder {subfolder}, which is outside the model's.")
    return "/".join(subfolder.parts)


def _require_architecture(job: Job, config: Mapping[str, Any]) -> Version:
    """Refuse a transformer that cannot be converted, and return the oldest release that can."""
    kind = str(config.get("model_type"))
    if kind not in _ARCHITECTURES:
        names = ", ".join(name for name, _ in _ARCHITECTURES.values())
        raise UserError(
            f"{job.options.source} is a sentence encoder of type {kind!r}, and a checker must be "
            f"one of these, which CTranslate2 runs: {names}. {_CHOOSE_ANOTHER}"
        )
    if (positions := config.get("position_embedding_type", "absolute")) != "absolute":
        raise UserError(
            f"{job.options.source} has position embeddings of type {positions!r}, and "
            f"CTranslate2 runs only absolute ones. {_CHOOSE_ANOTHER}"
        )
    huggingface.require_unquantized(config)
    name, oldest = _ARCHITECTURES[kind]
    job.require_runtime(oldest, f"{name} encoders")
    return oldest


def _languages(job: Job) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The languages to offer, and those of `PARALLEL` in which to measure the scale."""
    declared = encoder_languages.in_card(model_cards.read_card(job))
    typed = languages.listed(job.options.source_lang)
    if wrong := [name for name in typed if not languages.is_language(name)]:
        raise UserError(f"--source-lang {wrong[0]}: expected a language's code, such as de.")
    offered = encoder_languages.codes(typed or declared)
    if not offered:
        raise UserError(
            "The encoder's model card does not say which languages it knows. Pass them with "
            "commas, as in --source-lang en,de,fr."
        )
    if len(set(map(base, offered))) < 2:
        reason = "--source-lang names" if typed else f"{job.options.source} knows"
        raise UserError(
            f"{reason} only one language, {offered[0]}, and a checker compares a text with its "
            "translation into another. "
            + ("Name them all, with commas." if typed else _CHOOSE_ANOTHER)
        )
    # The card's languages count too, so that offering fewer of them does not move the scale.
    sampled = parallel_among([*offered, *declared])
    if len(sampled) < 2:
        raise UserError(
            "A checker is measured on sample sentences, so its encoder must know two of their "
            f"languages: {', '.join(PARALLEL)}. If it does, add them to --source-lang."
        )
    chose("languages", languages.first_few(offered), "--source-lang")
    return offered, sampled


def _tokenizer(path: Path, lowercase: bool) -> TokenizerSpec:
    """SentencePiece where it gives the same pieces, because it takes a tenth of the memory."""
    saved = read_json(path, "tokenizer")
    if not is_plain_unigram(saved):
        return TokenizerSpec(type="tokenizer_json", model=str(path), lowercase=lowercase)
    rebuilt = path.with_suffix(".spm")
    rebuilt.write_bytes(sentencepiece_model(saved))
    return TokenizerSpec(type="sentencepiece", model=str(rebuilt), lowercase=lowercase)

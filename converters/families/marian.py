"""Marian models from Hugging Face, where most people get OPUS-MT."""

from collections.abc import Mapping
from typing import Any

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json, read_optional_json
from ct2serve.converters.families import huggingface
from ct2serve.converters.job import ConversionPlan, Job
from ct2serve.converters.recipe import layouts, model_cards, subwords


def plan(job: Job, config: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only(set(), "a Marian model")
    if read_optional_json(job.source / "tokenizer_config.json").get("separate_vocabs"):
        raise UserError(
            "The model has a vocabulary for each side, and CTranslate2's converter would use the "
            "source's for both. Convert the original OPUS-MT archive instead."
        )
    vocabulary = list(read_json(job.source / "vocab.json", "vocabulary"))
    languages, layout = model_cards.offer(job, vocabulary, layouts.MARIAN)
    own = huggingface.sentencepiece(job, "source.spm"), huggingface.sentencepiece(job, "target.spm")
    tokenizers = subwords.with_flags(job.options, job.folders, own, vocabulary)

    def language_arguments(codec: Codec) -> dict[str, str]:
        token = layout.language_tokens.get(codec.target)
        return {"before": f"{token} "} if token else {}

    return huggingface.plan(
        job, config, languages, tokenizers, layout, "MarianTokenizer", language_arguments
    )

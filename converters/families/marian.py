"""Marian models from Hugging Face, which is how OPUS-MT is mostly held."""

from collections.abc import Mapping
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json
from ct2serve.converters import hub, huggingface, layouts, subwords
from ct2serve.converters.families.opus_mt import offer
from ct2serve.converters.job import Converted, Job, Sample

_TOKENIZER = "MarianTokenizer"


def convert(job: Job, config: Mapping[str, Any]) -> Converted:
    job.accept_only(huggingface.FLAGS, "a Marian model")
    settings = huggingface.settings(job.source, "tokenizer_config.json")
    if settings.get("separate_vocabs"):
        raise UserError(
            "The model has a vocabulary for each side, and CTranslate2's converter would use the "
            "source's for both. Convert the original OPUS-MT archive instead."
        )
    if job.from_hub:
        hub.download_card(job.options.source, job.source)
    vocabulary = list(read_json(job.source / "vocab.json", "vocabulary"))
    recorded = (settings.get("source_lang"), settings.get("target_lang"))
    languages, tokens = offer(job, vocabulary, recorded, layouts.MARIAN)
    tokenizers = [huggingface.sentencepiece(job, f"{side}.spm") for side in ("source", "target")]
    for tokenizer in tokenizers:
        subwords.require_known(tokenizer, vocabulary)
    libraries, _ = huggingface.run_converter(job, config, _TOKENIZER)

    def usage(sample: Sample) -> dict[str, str]:
        token = tokens["language_tokens"].get(sample.target)
        return {"before": f"{token} "} if token else {}

    recipe = job.store_tokenizers(*tokenizers).model_copy(update=tokens)
    return huggingface.converted(job, libraries, languages, recipe, _TOKENIZER, usage)

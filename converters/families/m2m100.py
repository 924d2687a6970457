"""M2M-100 and NLLB from Hugging Face: one architecture, with two tokenizers."""

from collections.abc import Mapping
from typing import Any

from ct2serve.converters import huggingface, layouts, subwords
from ct2serve.converters.job import Converted, Job, Sample


def convert(job: Job, config: Mapping[str, Any]) -> Converted:
    job.accept_only(huggingface.FLAGS, "an M2M-100 or NLLB model")
    settings = huggingface.settings(job.source, "tokenizer_config.json")
    named = settings.get("tokenizer_class") or config.get("tokenizer_class")
    if named.startswith("M2M100") if named else (job.source / "vocab.json").exists():
        tokenizer_class, layout = "M2M100Tokenizer", layouts.M2M_100
    else:
        tokenizer_class = "NllbTokenizer"
        layout = layouts.NLLB_LEGACY if settings.get("legacy_behaviour") else layouts.NLLB
    tokenizer = huggingface.sentencepiece(job, "sentencepiece.bpe.model")
    libraries, vocabulary = huggingface.run_converter(job, config, tokenizer_class)
    subwords.require_known(tokenizer, vocabulary)
    languages, tokens = layout.offer(job.options, vocabulary)
    tokenizers = subwords.plain_punctuation(tokenizer, vocabulary), tokenizer

    def usage(sample: Sample) -> dict[str, str]:
        by_code = tokens["language_tokens"]
        return {"src_lang": layout.name(by_code[sample.source]), "forced": by_code[sample.target]}

    recipe = job.store_tokenizers(*tokenizers).model_copy(update=tokens)
    return huggingface.converted(job, libraries, languages, recipe, tokenizer_class, usage)

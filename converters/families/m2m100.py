"""M2M-100, SMaLL-100 and NLLB from Hugging Face: one architecture with three token layouts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.files import read_optional_json
from ct2serve.converters.families import huggingface
from ct2serve.converters.job import ConversionPlan, Job
from ct2serve.converters.recipe import layouts, subwords


def plan(job: Job, config: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only(set(), "an M2M-100 or NLLB model")
    settings = read_optional_json(job.source / "tokenizer_config.json")
    named = settings.get("tokenizer_class") or config.get("tokenizer_class")
    # SMaLL-100's own tokenizer is code in its repository. M2M-100's gives the same tokens when it
    # is told that the target is the source.
    tokenizer_class, small = "M2M100Tokenizer", is_small_100(job)
    if small:
        family = layouts.SMALL_100
    elif named.startswith("M2M100") if named else (job.source / "vocab.json").exists():
        family = layouts.M2M_100
    else:
        tokenizer_class, family = "NllbTokenizer", nllb_layout(job)
    own = huggingface.sentencepiece(job, "sentencepiece.bpe.model")
    vocabulary = huggingface.vocabulary(job, tokenizer_class)
    reader, writer = subwords.with_flags(job.options, job.folders, (own, own), vocabulary)
    languages, layout = family.offer(job.options, vocabulary)

    def language_arguments(codec: Codec) -> dict[str, str]:
        target = layout.language_tokens[codec.target]
        if small:
            return {"src_lang": layout.name(target)}
        return {"src_lang": layout.name(layout.language_tokens[codec.source]), "forced": target}

    tokenizers = subwords.plain_punctuation(reader, vocabulary), writer
    return huggingface.plan(
        job, config, languages, tokenizers, layout, tokenizer_class, language_arguments
    )


def is_small_100(job: Job) -> bool:
    """SMaLL-100 has M2M-100's config, so it is recognised by its tokenizer or by its name."""
    named = read_optional_json(job.source / "tokenizer_config.json").get("tokenizer_class")
    if "tokenization_small100.py" in job.file_names or named == "SMALL100Tokenizer":
        return True
    names = (
        job.options.source,
        read_optional_json(job.source / "config.json").get("_name_or_path"),
    )
    return any("small100" in Path(str(name)).name.lower() for name in names)


def nllb_layout(job: Job) -> layouts.Layout:
    legacy = read_optional_json(job.source / "tokenizer_config.json").get("legacy_behaviour")
    return layouts.NLLB_LEGACY if legacy else layouts.NLLB

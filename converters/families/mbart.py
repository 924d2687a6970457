"""mBART-25 and mBART-50 from Hugging Face, which place their language tokens differently."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_optional_json
from ct2serve.bundle.tokenizers.spm import SentencePiece
from ct2serve.converters.families import huggingface
from ct2serve.converters.job import ConversionPlan, Job
from ct2serve.converters.recipe import layouts, subwords

_ADDED_BY_25 = 27  # mBART-25's tokens beyond SentencePiece's: <pad>, 25 languages and <mask>


def plan(job: Job, config: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only(set(), "an mBART model")
    settings = read_optional_json(job.source / "tokenizer_config.json")
    tokenizer = huggingface.sentencepiece(job, "sentencepiece.bpe.model")
    if named := settings.get("tokenizer_class") or config.get("tokenizer_class"):
        fifty = named.startswith("MBart50")
    else:
        pieces = SentencePiece(Path(tokenizer.files["model"])).pieces()
        fifty = config.get("vocab_size", 0) - len(pieces) > _ADDED_BY_25
    tokenizer_class = "MBart50Tokenizer" if fifty else "MBartTokenizer"
    family = layouts.MBART_50 if fifty else layouts.MBART_25
    vocabulary = huggingface.vocabulary(job, tokenizer_class)
    tokenizers = subwords.with_flags(job.options, job.folders, (tokenizer, tokenizer), vocabulary)

    # A model that was fine-tuned for one target has that token in its generation settings.
    generation = {**config, **read_optional_json(job.source / "generation_config.json")}
    fixed = generation.get("forced_bos_token_id" if fifty else "decoder_start_token_id")
    targets = list(family.tokens(vocabulary[fixed : fixed + 1])) if fixed else []
    sources = ["en_XX"] if "one-to-many" in Path(job.options.source).name else []
    if not fifty:
        sources = list(family.tokens([settings.get("src_lang") or ""]))
        targets = targets or list(family.tokens([settings.get("tgt_lang") or ""]))
        if not ((job.options.source_lang or sources) and (job.options.target_lang or targets)):
            raise UserError(
                "mBART-25 translates only the pair that it was fine-tuned on, and this model does "
                "not say which. Pass --source-lang and --target-lang."
            )
    languages, layout = family.offer(job.options, vocabulary, sources, targets)

    def language_arguments(codec: Codec) -> dict[str, str]:
        source, target = (layout.language_tokens[code] for code in (codec.source, codec.target))
        return {"src_lang": source, "forced" if fifty else "start": target}

    return huggingface.plan(
        job, config, languages, tokenizers, layout, tokenizer_class, language_arguments
    )

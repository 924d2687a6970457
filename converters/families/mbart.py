"""mBART-25 and mBART-50 from Hugging Face, which place their language tokens differently."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.tokenizers.spm import SentencePiece
from ct2serve.converters import huggingface, layouts, subwords
from ct2serve.converters.job import Converted, Job, Sample

_ADDED_BY_25 = 27  # rows beyond SentencePiece's: <pad>, 25 languages and <mask>


def convert(job: Job, config: Mapping[str, Any]) -> Converted:
    job.accept_only(huggingface.FLAGS, "an mBART model")
    settings = huggingface.settings(job.source, "tokenizer_config.json")
    tokenizer = huggingface.sentencepiece(job, "sentencepiece.bpe.model")
    if named := settings.get("tokenizer_class") or config.get("tokenizer_class"):
        fifty = named.startswith("MBart50")
    else:
        pieces = SentencePiece(Path(tokenizer.files["model"])).pieces()
        fifty = config.get("vocab_size", 0) - len(pieces) > _ADDED_BY_25
    tokenizer_class = "MBart50Tokenizer" if fifty else "MBartTokenizer"
    layout = layouts.MBART_50 if fifty else layouts.MBART_25
    libraries, vocabulary = huggingface.run_converter(job, config, tokenizer_class)
    subwords.require_known(tokenizer, vocabulary)

    # A model that was fine-tuned for one target has that token in its generation settings.
    generation = {**config, **huggingface.settings(job.source, "generation_config.json")}
    fixed = generation.get("forced_bos_token_id" if fifty else "decoder_start_token_id")
    targets = list(layout.tokens(vocabulary[fixed : fixed + 1])) if fixed else []
    sources = ["en_XX"] if "one-to-many" in Path(job.options.source).name else []
    if not fifty:
        sources = list(layout.tokens([settings.get("src_lang") or ""]))
        targets = targets or list(layout.tokens([settings.get("tgt_lang") or ""]))
        if not ((job.options.source_lang or sources) and (job.options.target_lang or targets)):
            raise UserError(
                "mBART-25 translates only the pair that it was fine-tuned on, and this model does "
                "not say which. Pass --source-lang and --target-lang."
            )
    languages, tokens = layout.offer(job.options, vocabulary, sources, targets)

    def usage(sample: Sample) -> dict[str, str]:
        source, target = (tokens["language_tokens"][c] for c in (sample.source, sample.target))
        return {"src_lang": source, "forced" if fifty else "start": target}

    recipe = job.store_tokenizers(tokenizer, tokenizer).model_copy(update=tokens)
    return huggingface.converted(job, libraries, languages, recipe, tokenizer_class, usage)

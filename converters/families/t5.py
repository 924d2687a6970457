"""T5, mT5 and MADLAD from Hugging Face, whose task is named by text before every sentence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.tokenizers.spm import SentencePiece
from ct2serve.converters.families import huggingface
from ct2serve.converters.job import ConversionPlan, Job
from ct2serve.converters.progress import chose
from ct2serve.converters.recipe import layouts, subwords

_TOKENIZER = "T5Tokenizer"
_OLDEST = Version("3.3.0")
_OWN_START_SINCE = Version("3.22.0")  # older releases always start the decoder from padding
_TASK = re.compile(r"translation_(\w+?)_to_(\w+)")


def plan(job: Job, config: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only({"task_phrase"}, "a T5 model")
    padding = config.get("pad_token_id", 0)
    own_start = config.get("decoder_start_token_id", padding) != padding
    oldest = _OWN_START_SINCE if own_start else _OLDEST
    job.require_runtime(oldest, "T5 models" + " with a start token of their own" * own_start)
    tokenizer = huggingface.sentencepiece(job, "spiece.model")
    pieces = SentencePiece(Path(tokenizer.files["model"])).pieces()
    phrases = {}
    if job.options.task_phrase is None and (family := tagged(tokenizer, pieces)):
        languages, layout = family.offer(job.options, pieces)
    else:
        phrases = _task_phrases(job, config)
        for source, targets in phrases.items():
            for target, phrase in targets.items():
                chose(f"{source} to {target}", repr(phrase), "--task-phrase")
        languages = tuple(Languages(sources=(s,), targets=tuple(t)) for s, t in phrases.items())
        layout = layouts.Layout(source_suffix=(layouts.END,), task_phrases=phrases)
    tokenizers = subwords.with_flags(job.options, job.folders, (tokenizer, tokenizer), pieces)

    def language_arguments(codec: Codec) -> dict[str, str]:
        text = phrases[codec.source] if phrases else layout.language_tokens
        return {"before": f"{text[codec.target].strip()} ".lstrip()}

    return replace(
        huggingface.plan(
            job, config, languages, tokenizers, layout, _TOKENIZER, language_arguments
        ),
        oldest_runtime=oldest,
        max_tokens=config.get("n_positions", 512),
        float16_safe=False,  # its activations overflow, and the output is all padding
    )


def tagged(tokenizer: TokenizerSpec, vocabulary: Sequence[str]) -> layouts.Layout | None:
    """MADLAD's layout, if the vocabulary has its tags, such as <2de>."""
    if tokenizer.type != "sentencepiece" or not (layout := layouts.madlad(vocabulary, ())):
        return None
    tag = next(iter(layout.tokens(vocabulary).values()))
    *lead, last = SentencePiece(Path(tokenizer.files["model"])).encode(tag)
    return layouts.madlad(vocabulary, lead if last == tag else ["▁"])


def _task_phrases(job: Job, config: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    source, target = job.options.source_lang, job.options.target_lang
    if job.options.task_phrase is not None:
        if not (source and target):
            raise UserError("--task-phrase needs --source-lang and --target-lang.")
        return {source: {target: job.options.task_phrase}}
    known = {
        (match[1], match[2]): task["prefix"]
        for name, task in (config.get("task_specific_params") or {}).items()
        if (match := _TASK.fullmatch(name)) and "prefix" in task
    }
    phrases: dict[str, dict[str, str]] = {}
    for (reads, writes), phrase in known.items():
        if source in (None, reads) and target in (None, writes):
            phrases.setdefault(reads, {})[writes] = phrase
    if not phrases:
        listed = ", ".join(" to ".join(pair) for pair in known) or "no language pair"
        raise UserError(
            f"The model's config lists a task phrase for {listed}. For another pair, pass "
            "--source-lang, --target-lang and --task-phrase, as in 'translate English to German: '."
        )
    return phrases

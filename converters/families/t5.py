"""T5 from Hugging Face, whose task is named by a phrase before every sentence."""

import re
from collections.abc import Mapping
from typing import Any

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import require_file
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.converters import huggingface
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.progress import chose

_OLDEST = Version("3.3.0")
_TASK = re.compile(r"translation_(\w+?)_to_(\w+)")


def convert(job: Job, config: Mapping[str, Any]) -> Converted:
    job.accept_only({"source_lang", "target_lang", "task_phrase"}, "a T5 model")
    job.require_runtime(_OLDEST, "T5 models")
    phrases = _task_phrases(job, config)
    for source, targets in phrases.items():
        for target, phrase in targets.items():
            chose(f"{source} to {target}", repr(phrase), "--task-phrase")
    require_file(job.source / "spiece.model", "SentencePiece model")
    tokenizer = TokenizerSpec(type="sentencepiece", model=str(job.source / "spiece.model"))
    libraries = huggingface.run_converter(job)
    tokens = {"task_phrases": phrases, "source_suffix": ("</s>",)}
    return Converted(
        converter=huggingface.CONVERTER,
        libraries=libraries,
        weights=huggingface.weights_file(job.source),
        languages=tuple(Languages(sources=(s,), targets=tuple(t)) for s, t in phrases.items()),
        recipe=job.store_tokenizers(tokenizer, tokenizer).model_copy(update=tokens),
        oldest_runtime=_OLDEST,
        max_tokens=config.get("n_positions", 512),
        float16_safe=False,  # its activations overflow, and the output is all padding
    )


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

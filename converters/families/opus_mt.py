"""OPUS-MT as its authors publish it: Marian's own files, through ct2-marian-converter."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import langcodes
import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text, require_file
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters import languages, layouts, subwords
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.progress import chose, step
from ct2serve.converters.subprocesses import run_worker
from ct2serve.converters.toolchain import prepare_runtime, require_convert_extra

DESCRIPTION = "decoder.yml"

# What the archives' preprocess.sh changes, beyond what SentencePiece's normalisation does.
_PUNCTUATION = dict(zip("。、”“《》「」’∶━〈〉【】", '.,""""""\':-<>[]', strict=True))


def convert(job: Job) -> Converted:
    job.accept_only({"source_lang", "target_lang"}, "an OPUS-MT model")
    weights, vocabularies = _files(job.source / DESCRIPTION)
    chose("weights", weights, f"the first in {DESCRIPTION}")
    require_file(weights, "weights file")
    tokenizers = _tokenizers(job.source)
    job.require_space(weights.stat().st_size // 4)
    quantization = job.quantization
    if "bfloat16" in str(quantization):
        require_convert_extra()
    packages = prepare_runtime(job.version).path
    with step(f"Converting with ct2-marian-converter {job.version}"):
        libraries = run_worker(
            "marian_convert",
            job.scratch,
            packages,
            weights=weights,
            vocabularies=vocabularies,
            output=job.bundle,
            quantization=quantization,
            vmap=job.options.vocab_mapping,
        )
    for tokenizer, side in zip(tokenizers, ("source", "target"), strict=True):
        subwords.require_known(tokenizer, read_vocabulary(job.bundle, side))
    layout = replace(layouts.MARIAN, source_suffix=())  # the runtime adds the end token
    offered, tokens = offer(job, read_vocabulary(job.bundle, "source"), (None, None), layout)
    return Converted(
        converter="ct2-marian-converter",
        libraries=libraries,
        weights=weights,
        languages=offered,
        recipe=job.store_tokenizers(*tokenizers).model_copy(update=tokens),
    )


def _files(description: Path) -> tuple[Path, list[Path]]:
    try:
        listed = yaml.safe_load(read_text(description, "model description"))
        # Some descriptions still hold paths on the trainer's machine.
        names = [listed["models"][0], listed["vocabs"][0], listed["vocabs"][-1]]
        weights, *vocabularies = (description.with_name(Path(name).name) for name in names)
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise UserError(f"{description} does not list `models` and `vocabs`.") from None
    return weights, vocabularies


def _tokenizers(folder: Path) -> tuple[TokenizerSpec, TokenizerSpec]:
    if (folder / "source.bpe").exists():  # the early archives
        source, target = (
            TokenizerSpec(type="bpe", codes=str(folder / f"{side}.bpe"), moses=True)
            for side in ("source", "target")
        )
        return source.model_copy(update={"normalize": True, "replace": _PUNCTUATION}), target
    source, target = (
        TokenizerSpec(type="sentencepiece", model=str(folder / f"{side}.spm"))
        for side in ("source", "target")
    )
    return source.model_copy(update={"replace": _PUNCTUATION}), target


def offer(
    job: Job,
    vocabulary: Sequence[str],
    recorded: tuple[str | None, str | None],
    layout: layouts.Layout,
) -> tuple[tuple[Languages, ...], dict[str, Any]]:
    """The languages and the recipe's tokens. Only the README spells out a group of languages."""
    readme = job.source / "README.md"
    card = read_text(readme, "model card") if readme.exists() else ""
    sources, targets = (
        _in_card(card, side) or [name for name in (own or "").split("+") if _is_language(name)]
        for side, own in zip(("source", "target"), recorded, strict=True)
    )
    if tokens := layout.tokens(vocabulary):
        if not (sources or job.options.source_lang):
            raise UserError("The model does not say which languages it reads. Pass --source-lang.")
        trained = [name for name in _in_card(card, "target") if name in tokens]
        return layout.offer(job.options, vocabulary, sources, trained)
    reads, writes = (list(languages.usual_codes(names).values()) for names in (sources, targets))
    pair = (",".join(reads), writes[0] if len(writes) == 1 else None)
    return languages.one_pair(job.options, pair), replace(layout, source_prefix=()).recipe_fields()


def _in_card(card: str, side: str) -> list[str]:
    line = re.search(
        rf"^[*-] +{side} language(?:s|\(s\))?:(.*)", card, re.MULTILINE | re.IGNORECASE
    )
    return [name for name in re.split(r"[\s,+]+", line[1]) if _is_language(name)] if line else []


def _is_language(name: str) -> bool:
    return name not in ("mul", "und") and langcodes.tag_is_valid(name)

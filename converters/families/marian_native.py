"""Models in Marian's own files: OPUS-MT's archives, and the folders that Marian trains into."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text, require_file
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.converters.job import ConversionPlan, Job, WrittenWeights
from ct2serve.converters.progress import chose
from ct2serve.converters.recipe import layouts, model_cards, subwords
from ct2serve.converters.tools.subprocesses import run_script
from ct2serve.converters.tools.toolchain import require_convert_extra

CONVERTER = "ct2-marian-converter"
DESCRIPTION = "decoder.yml"

# What the preprocess.sh of OPUS-MT changes, beyond what SentencePiece's normalisation does.
_PUNCTUATION = dict(zip("。、”“《》「」’∶━〈〉【】", '.,""""""\':-<>[]', strict=True))
_DECODERS = {"rnn": "a recurrent (SSRU)", "average-attention": "an average-attention"}
# The stock converter does not look at these, and would write a model that computes something else.
_UNSUPPORTED = ("right-left", "transformer-tied-layers")


def plan(job: Job) -> ConversionPlan:
    job.accept_only({"data_dir", "source_dict", "target_dict"}, "a Marian model")
    weights, listed = _weights(job)
    require_file(weights, "weights file")
    _require_transformer(weights, run_script("marian_options", job.scratch, [], weights=weights))
    paths = _vocabulary_files(job, weights, listed)
    source, target = run_script(
        "marian_vocabularies", job.scratch, [], weights=weights, paths=paths
    )
    layout = replace(layouts.MARIAN, source_suffix=())  # the runtime adds the end token
    languages, layout = model_cards.offer(job, source, layout)
    if own := _own_tokenizers(weights.parent, paths):
        tokenizers = subwords.with_flags(job.options, job.folders, own, source, target)
    else:
        tokenizers = subwords.find_tokenizers(job.options, job.folders, (source, target))
    job.require_space(weights.stat().st_size // 4)
    if "bfloat16" in job.options.quantization:
        require_convert_extra()

    def write() -> WrittenWeights:
        request = {"weights": weights, "vocabularies": {"source": source, "target": target}}
        libraries = job.run_converter(CONVERTER, "marian_convert", **request)
        return WrittenWeights(weights, libraries)

    return ConversionPlan(CONVERTER, languages, tokenizers, layout, write)


def _weights(job: Job) -> tuple[Path, list[str]]:
    """The weights file, and the vocabulary files that its decoder.yml lists, if it has one."""
    if job.source.suffix.lower() == ".npz" and job.source.is_file():
        own = sorted(job.folder.glob("*decoder.yml"), key=lambda p: job.source.name not in p.name)
        return job.source, _listed(own[0], "vocabs") if own else []
    description = job.source / DESCRIPTION if job.source.is_dir() else job.source
    weights = description.with_name(_listed(description, "models")[0])
    chose("weights", weights, f"the first in {description.name}; --checkpoint")
    return weights, _listed(description, "vocabs")


def _listed(description: Path, key: str) -> list[str]:
    """File names without their folders, which are often those of the trainer's machine."""
    try:
        paths = yaml.safe_load(read_text(description, "model description"))[key]
        return [Path(path).name or "?" for path in (paths[0], paths[-1])]
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise UserError(f"{description} does not list `models` and `vocabs`.") from None


def _require_transformer(weights: Path, options: Mapping[str, Any]) -> None:
    if (kind := options.get("type")) != "transformer":
        raise UserError(
            f"{weights} is a Marian model of type {kind!r}. CTranslate2 runs only the type "
            "'transformer', so serve this one with Marian."
        )
    decoder = options.get("transformer-decoder-autoreg", "self-attention")
    if decoder != "self-attention":
        raise UserError(
            f"{weights} is a Marian model with {_DECODERS.get(decoder, repr(decoder))} decoder, as "
            "the student models of Bergamot and Firefox have. CTranslate2 runs only decoders with "
            "self-attention. Convert the teacher model that it was distilled from."
        )
    if used := [f"--{name}" for name in _UNSUPPORTED if options.get(name)]:
        raise UserError(f"CTranslate2 cannot run a Marian model trained with {', '.join(used)}.")


def _vocabulary_files(job: Job, weights: Path, listed: list[str]) -> list[Path]:
    """The source and target vocabulary files. With no decoder.yml, a single file serves as both."""
    options, paths = job.options, []
    given = (options.source_dict, options.target_dict or options.source_dict)
    for index, side in enumerate(("source", "target")):
        if listed:
            found = [f / listed[index] for f in job.folders if (f / listed[index]).is_file()][:1]
        else:
            found = sorted(weights.parent.glob("*vocab*.yml")) or sorted(
                weights.parent.glob("*.spm")
            )
        if not (path := given[index] or (found[0] if len(found) == 1 else None)):
            what = f"{listed[index]} is not beside it" if listed else f"no {DESCRIPTION} names it"
            raise UserError(
                f"{weights.name} needs its {side} vocabulary (.spm or .yml), and {what}. "
                f"Pass that file as --{side}-dict."
            )
        chose(f"{side} vocabulary", path, f"--{side}-dict")
        paths.append(path)
    return paths


def _own_tokenizers(folder: Path, vocabularies: list[Path]) -> subwords.TokenizerPair | None:
    """The tokenizers that came with the model, or None if no file has a name that we recognise."""
    if all(path.suffix.lower() == ".spm" for path in vocabularies):  # Marian splits the text itself
        source, target = (TokenizerSpec(type="sentencepiece", model=str(p)) for p in vocabularies)
        return source, target
    if (folder / "source.bpe").exists():  # OPUS-MT's early archives
        source, target = (
            TokenizerSpec(type="bpe", codes=str(folder / f"{side}.bpe"), moses=True)
            for side in ("source", "target")
        )
        return source.model_copy(update={"normalize": True, "replace": _PUNCTUATION}), target
    if (folder / "source.spm").exists():
        source, target = (
            TokenizerSpec(type="sentencepiece", model=str(folder / f"{side}.spm"))
            for side in ("source", "target")
        )
        return source.model_copy(update={"replace": _PUNCTUATION}), target
    return None

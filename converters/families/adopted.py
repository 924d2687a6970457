"""A plain CTranslate2 folder. Its weights are copied as they are; it gains a tokenizer."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json
from ct2serve.bundle.recipe import Recipe
from ct2serve.bundle.runtimes import newest_format
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.vocabulary import SpecialTokens, read_special_tokens, read_vocabulary
from ct2serve.bundle.weights import WEIGHTS_FILE, Header, read_header
from ct2serve.converters import languages, layouts, subwords
from ct2serve.converters.disk import require_space
from ct2serve.converters.families import t5
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.staging import CONVERTER_FILES

_FLAGS = subwords.FLAGS | layouts.FLAGS | {"data_dir", "source_lang", "target_lang", "task_phrase"}


def convert(job: Job) -> Converted:
    job.accept_only(_FLAGS, "a CTranslate2 folder")
    header = read_header(job.source)
    check_weights(job, job.source, header)
    vocabulary = read_vocabulary(job.source, "source")
    tokenizers = subwords.find_tokenizers(
        job.options, job.folders, (vocabulary, read_vocabulary(job.source, "target"))
    )
    layout = _layout(vocabulary, read_special_tokens(job.source, header))
    layout = t5.tagged(tokenizers[0], vocabulary) or layout
    layout = layout.with_flags(job.options)
    tokens: dict[str, Any]
    if layouts.TARGET in layout.source_prefix + layout.source_suffix + layout.target_prefix:
        if layout.pattern == layouts.MARIAN.pattern and not job.options.source_lang:
            raise UserError("The model does not say which languages it reads. Pass --source-lang.")
        offered, tokens = layout.offer(job.options, vocabulary)
    else:
        offered, tokens = languages.one_pair(job.options), layout.recipe_fields()
        phrase = job.options.task_phrase
        if phrase is None and _is_t5(header):
            raise UserError(
                "This is a T5 model, which needs its task before every sentence. Pass it as "
                "--task-phrase, as in 'translate English to German: ', or '' if it has none."
            )
        if phrase:
            tokens["task_phrases"] = {s: {t: phrase} for s, t in offered[0].pairs()}
    copy_model(job, job.source)
    return adopt(job.source, offered, job.store_tokenizers(*tokenizers).model_copy(update=tokens))


def _layout(vocabulary: list[str], special: SpecialTokens) -> layouts.Layout:
    """The vocabulary shows the family, and the model's config whether it adds the end token."""
    layout = layouts.Layout(source_suffix=(layouts.END,))
    for known in (layouts.MARIAN, layouts.NLLB, layouts.M2M_100, layouts.MBART_50):
        if len(known.tokens(vocabulary)) >= (1 if known is layouts.MARIAN else 2):
            layout = known
            break
    if not special.runtime_starts_decoder:
        if layout is layouts.MBART_50 and len(layout.tokens(vocabulary)) <= 25:
            return layouts.MBART_25
        return replace(layout, target_prefix=(layouts.END, *layout.target_prefix))
    # OpenNMT, which names its padding <blank>, puts no end token after the source.
    if special.runtime_adds_end or "<blank>" in vocabulary:
        return replace(layout, source_suffix=())
    return layout


def _is_t5(header: Header) -> bool:
    return any(name.endswith("/relative_attention_bias") for name in header.variables)


def _written_by(folder: Path) -> Version | None:
    """Only recent converters say."""
    if not (folder / "config.json").exists():
        return None
    try:
        return Version(str(read_json(folder / "config.json", "model file")["ctranslate2_version"]))
    except (KeyError, InvalidVersion):
        return None


def check_weights(job: Job, folder: Path, header: Header) -> None:
    """Refuse what only a new conversion could give."""
    written_by = _written_by(folder)
    binary, revision = newest_format(job.version)
    if (header.spec and not header.spec.startswith("Transformer")) or "Decoder" in header.spec:
        raise UserError(f"{folder} holds a {header.spec}, which is not a translation model.")
    if header.spec == "TransformerEncoderSpec":
        raise UserError(f"{folder} holds an encoder alone, which is not a translation model.")
    too_new = header.binary_version > binary or header.revision > revision
    if too_new or (written_by and written_by > job.version):
        raise UserError(
            f"{folder} was written by {f'CTranslate2 {written_by}' if written_by else 'a release'}"
            f", which is newer than {job.version}, and converted weights cannot be made older. "
            f"Convert the original checkpoint with --runtime {job.version}."
        )
    asked = job.options.quantization
    if "quantization" in job.options.model_fields_set and asked != header.quantization:
        raise UserError(
            f"The weights are stored as {header.quantization}, and are copied as they are. "
            f"Drop --quantization, and set `compute_type: {asked}` when you serve the model."
        )


def copy_model(job: Job, folder: Path) -> None:
    files = [path for path in folder.iterdir() if CONVERTER_FILES.fullmatch(path.name)]
    size = sum(path.stat().st_size for path in files)
    require_space(job.scratch, size, "The bundle", "choose another --output")
    job.bundle.mkdir()
    for path in files:
        shutil.copyfile(path, job.bundle / path.name)
    if job.options.vocab_mapping:
        shutil.copyfile(job.options.vocab_mapping, job.bundle / "vmap.txt")


def adopt(folder: Path, offered: tuple[Languages, ...], recipe: Recipe) -> Converted:
    header, written_by = read_header(folder), _written_by(folder)
    return Converted(
        converter=None,
        libraries={"ctranslate2": str(written_by)} if written_by else {},
        weights=folder / WEIGHTS_FILE,
        languages=offered,
        recipe=recipe,
        quantization=header.quantization,
        max_tokens=512 if _is_t5(header) else 1024,
        float16_safe=not _is_t5(header),
    )

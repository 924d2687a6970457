"""OpenNMT-py Transformers, through ct2-opennmt-py-converter."""

import ast
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.origin import flag
from ct2serve.bundle.recipe import Recipe, TokenizerSpec
from ct2serve.bundle.tokenizers import load_tokenizer
from ct2serve.converters import languages, layouts, subwords
from ct2serve.converters.job import Answer, Converted, Job, Sample
from ct2serve.converters.progress import say, step
from ct2serve.converters.subprocesses import run_worker
from ct2serve.converters.toolchain import prepare_opennmt, prepare_runtime

_FLAGS = subwords.FLAGS | layouts.FLAGS
_FLAGS |= {"data_dir", "source_lang", "target_lang", "unsafe_deserialization"}
_TOKENIZERS = {"sentencepiece": "sentencepiece", "bpe": "bpe", "pyonmttok": "onmt_tokenize"}
_AFFIXES = {
    "source_prefix": "src_prefix",
    "source_suffix": "src_suffix",
    "target_prefix": "tgt_prefix",
}
_OWN_START_SINCE = Version("3.11.0")

# The stock converter does not look at these, and would write a model that computes something else.
_UNSUPPORTED = (
    "copy_attn", "gpt2_pretok", "lora_layers", "n_src_feats", "num_experts", "num_kv",
    "parallel_residual", "quant_layers", "relative_positions_buckets", "sliding_window",
)  # fmt: skip


def convert(job: Job, checkpoint: Mapping[str, Any]) -> Converted:
    job.accept_only(_FLAGS, "an OpenNMT-py checkpoint")
    opt = checkpoint["options"]["opt"]
    _require_transformer(job, opt, checkpoint)
    corpora = _corpora(opt)
    offered = languages.one_pair(job.options)
    tokenizers = _tokenizers(job, opt, corpora[0]["transforms"], checkpoint["vocabularies"])
    layout = _layout(job, corpora, tokenizers, checkpoint["vocabularies"]).with_flags(job.options)
    tokens = layout.recipe_fields()
    quantization = job.quantization
    packages = prepare_runtime(job.version).path
    with step(f"Converting with ct2-opennmt-py-converter {job.version}"):
        libraries = run_worker(
            "opennmt_convert",
            job.scratch,
            packages,
            path=job.source,
            unsafe=job.options.unsafe_deserialization,
            output=job.bundle,
            quantization=quantization,
            vmap=job.options.vocab_mapping,
        )
    recipe = job.store_tokenizers(*tokenizers).model_copy(update=tokens)
    return Converted(
        converter="ct2-opennmt-py-converter",
        libraries=libraries,
        weights=job.source,
        languages=offered,
        recipe=recipe,
        original=lambda sample: _original(job, recipe, sample),
    )


def _require_transformer(job: Job, opt: Mapping[str, Any], checkpoint: Mapping[str, Any]) -> None:
    kinds = (opt.get("encoder_type"), opt.get("decoder_type"))
    if "transformer_lm" in kinds:
        raise UserError("The checkpoint is a language model. ct2serve serves translation models.")
    if kinds != ("transformer", "transformer"):
        raise UserError(
            f"The checkpoint (encoder {kinds[0]!r}, decoder {kinds[1]!r}) is not a Transformer. "
            "CTranslate2 cannot run LSTM or convolutional models."
        )
    if not checkpoint["shapes"]:
        raise UserError(
            "The checkpoint holds no weights: it was saved with `save_format: safetensors`, "
            "which CTranslate2's converter does not read. Save it with `save_format: pytorch`."
        )
    used = [name for name in _UNSUPPORTED if opt.get(name)]
    used += ["layer_norm: rms"] * (opt.get("layer_norm") == "rms")
    used += ["rotary or ALiBi positions"] * ((opt.get("max_relative_positions") or 0) < 0)
    used += ["a gated activation"] * any(".w_3." in name for name in checkpoint["shapes"])
    used += ["source features"] * any(".emb_luts.1." in name for name in checkpoint["shapes"])
    if used:
        raise UserError(f"CTranslate2 cannot run a translator trained with {', '.join(used)}.")
    if opt.get("decoder_start_token", "<s>") != "<s>":
        job.require_runtime(_OWN_START_SINCE, "a model with a decoder start token of its own")


def _corpora(opt: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The training corpora, each with its transforms. OpenNMT-py 1 has neither."""
    data = opt["data"] if isinstance(opt.get("data"), dict) else {}
    corpora = [corpus for name, corpus in data.items() if name != "valid"] or [{}]
    return [c | {"transforms": c.get("transforms") or opt.get("transforms") or []} for c in corpora]


def _tokenizers(
    job: Job, opt: Mapping[str, Any], transforms: Sequence[str], vocabularies: Sequence[list[str]]
) -> tuple[TokenizerSpec, TokenizerSpec]:
    """The checkpoint says how its text was split, but holds no subword model."""
    kind = next((kind for kind, name in _TOKENIZERS.items() if name in transforms), None)
    recorded: dict[str, Any] = {"tokenizer": kind, "normalize": "normalize" in transforms or None}
    if kind == "pyonmttok":
        for key, side in (("tokenizer_options", "src"), ("target_tokenizer_options", "tgt")):
            value = opt.get(f"{side}_onmttok_kwargs") or {"mode": "none"}
            recorded[key] = json.dumps(ast.literal_eval(value) if isinstance(value, str) else value)
    if opt.get("src_subword_vocab") and opt.get("src_vocab_threshold"):
        say("Warning: training filtered subwords by src_subword_vocab, and the bundle does not.")
    flags = job.options
    if flags.tokenizer in (None, kind):
        unset = {key: value for key, value in recorded.items() if getattr(flags, key) is None}
        flags = flags.model_copy(update=unset)
    whole_words = kind == "pyonmttok" and opt.get("src_subword_type", "none") == "none"
    sides = (vocabularies[0], vocabularies[1])
    return subwords.find_tokenizers(flags, job.folders, sides, whole_words)


def _layout(
    job: Job,
    corpora: Sequence[Mapping[str, Any]],
    tokenizers: Sequence[TokenizerSpec],
    vocabularies: Sequence[list[str]],
) -> layouts.Layout:
    """The prefix and suffix transforms, which must be repeated when serving."""
    parts: dict[str, Any] = {}
    order = corpora[0]["transforms"]
    for name, key in _AFFIXES.items():
        transform = key.partition("_")[2]
        texts = {(c.get(key) or "") if transform in c["transforms"] else "" for c in corpora}
        if len(texts) > 1 and getattr(job.options, name) is None:
            raise UserError(
                f"The training corpora differ in {key}: {languages.some(map(repr, sorted(texts)))}."
                f" Pass the tokens for this language pair as {flag(name)}."
            )
        text, side = texts.pop(), name == "target_prefix"
        if transform not in order:
            continue
        if {*order[order.index(transform) :]} & {*_TOKENIZERS.values()}:  # tokenised with the text
            parts[name] = tuple(load_tokenizer(tokenizers[side], Path(), "en").encode(text))
        else:  # OpenNMT-py 3.5 makes an empty affix an empty token, and the model learns it
            parts[name] = tuple(text.split(" ") if "" in vocabularies[side] else text.split())
    return layouts.Layout(**parts)


def _original(job: Job, recipe: Recipe, sample: Sample) -> list[Answer]:
    """OpenNMT-py's own transforms where they are the whole tokenizer, and ours otherwise."""
    specs, codec = (recipe.source_tokenizer, recipe.target_tokenizer), sample.codec
    own = specs[0].type != "none" and not any(s.moses or s.lowercase or s.normalize for s in specs)
    transforms = [_TOKENIZERS[specs[0].type]] if own else []
    argv = []
    for side, spec in zip(("src", "tgt"), specs, strict=True) if own else ():
        for field, name in spec.files.items():
            argv += [f"--{side}_subword_model", str(job.bundle / name)]
            argv += [f"--{side}_subword_type", "bpe" if field == "codes" else "sentencepiece"]
        if spec.type == "pyonmttok":
            argv += [f"--{side}_onmttok_kwargs", repr({"mode": spec.mode, **(spec.options or {})})]
    answers: list[Answer] = run_worker(
        "opennmt_original",
        job.scratch,
        [prepare_opennmt()],
        path=job.source,
        unsafe=job.options.unsafe_deserialization,
        argv=[*argv, "--transforms", *transforms] if own else [],
        texts=sample.texts if own else [" ".join(codec.pieces(text)) for text in sample.texts],
        before=recipe.source_prefix,
        after=recipe.source_suffix,
        prefix=recipe.target_prefix,
        limit=sample.limit,
    )
    if not own:
        for answer in answers:
            answer["text"] = codec.target_tokenizer.decode(answer["text"].split())
    return answers

"""OpenNMT-py Transformers, through ct2-opennmt-py-converter."""

from collections.abc import Mapping
from typing import Any

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.converters.families import opennmt_transforms
from ct2serve.converters.job import (
    RECIPE_FLAGS,
    ConversionPlan,
    Job,
    OriginalInput,
    OriginalOutput,
    WrittenWeights,
)
from ct2serve.converters.recipe import languages
from ct2serve.converters.tools.subprocesses import run_script
from ct2serve.converters.tools.toolchain import prepare_opennmt

CONVERTER = "ct2-opennmt-py-converter"
OWN_START_SINCE = Version("3.11.0")

# The stock converter does not look at these, and would write a model that computes something else.
_UNSUPPORTED = (
    "copy_attn", "gpt2_pretok", "lora_layers", "n_src_feats", "num_experts", "num_kv",
    "parallel_residual", "quant_layers", "relative_positions_buckets", "sliding_window",
)  # fmt: skip


def plan(job: Job, checkpoint: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only({"data_dir", "unsafe_deserialization"}, "an OpenNMT-py checkpoint")
    opt, vocabularies = checkpoint["options"]["opt"], checkpoint["vocabularies"]
    _require_transformer(job, opt, checkpoint)
    corpora = opennmt_transforms.corpora_of(opt)
    offered = languages.one_pair(job.options)
    tokenizers = opennmt_transforms.tokenizers_of(job, opt, corpora[0]["transforms"], vocabularies)

    def write() -> WrittenWeights:
        unsafe = job.options.unsafe_deserialization
        libraries = job.run_converter(CONVERTER, "opennmt_convert", path=job.source, unsafe=unsafe)
        return WrittenWeights(job.source, libraries)

    return ConversionPlan(
        converter=CONVERTER,
        languages=offered,
        tokenizers=tokenizers,
        layout=opennmt_transforms.layout_of(job, corpora, tokenizers, vocabularies),
        write=write,
        original=lambda asked: _original(job, asked),
        original_follows=RECIPE_FLAGS,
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
        job.require_runtime(OWN_START_SINCE, "a model with a decoder start token of its own")


def _original(job: Job, asked: OriginalInput) -> list[OriginalOutput]:
    """Translate with OpenNMT-py itself, for `--check`.

    Its transforms tokenise the text if they can do all that the recipe does. Otherwise we do.
    """
    recipe, codec = asked.recipe, asked.codec
    specs = (recipe.source_tokenizer, recipe.target_tokenizer)
    own = specs[0].type != "none" and not any(s.moses or s.lowercase or s.normalize for s in specs)
    transforms = [opennmt_transforms.TOKENIZERS[specs[0].type]] if own else []
    argv = []
    for side, spec in zip(("src", "tgt"), specs, strict=True) if own else ():
        for field, name in spec.files.items():
            argv += [f"--{side}_subword_model", str(job.bundle / name)]
            argv += [f"--{side}_subword_type", "bpe" if field == "codes" else "sentencepiece"]
        if spec.type == "pyonmttok":
            argv += [f"--{side}_onmttok_kwargs", repr({"mode": spec.mode, **(spec.options or {})})]
    rows: list[OriginalOutput] = run_script(
        "opennmt_original",
        job.scratch,
        [prepare_opennmt()],
        path=job.source,
        unsafe=job.options.unsafe_deserialization,
        argv=[*argv, "--transforms", *transforms] if own else [],
        texts=asked.texts if own else [" ".join(codec.pieces(text)) for text in asked.texts],
        before=recipe.source_prefix,
        after=recipe.source_suffix,
        prefix=recipe.target_prefix,
        limit=asked.limit,
    )
    if not own:
        for row in rows:
            row["text"] = codec.target_tokenizer.decode(row["text"].split())
    return rows

"""Transformers trained by Eole, the successor of OpenNMT-py.

CTranslate2's own converter for them imports Eole, and older releases have none. The weights are
therefore put into CTranslate2's model specification here, which works with every release.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json, require_file
from ct2serve.converters.families import opennmt, opennmt_transforms
from ct2serve.converters.job import (
    RECIPE_FLAGS,
    ConversionPlan,
    Job,
    OriginalInput,
    OriginalOutput,
    WrittenWeights,
)
from ct2serve.converters.progress import chose
from ct2serve.converters.recipe import layouts, model_cards
from ct2serve.converters.tools.subprocesses import run_script
from ct2serve.converters.tools.toolchain import prepare_eole

CONVERTER = "ct2serve-eole-converter"

_WEIGHTS = "model.*.safetensors"
_SPECIALS = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
_RMS_AND_GATES_SINCE = Version("3.3.0")
# Each activation's name in CTranslate2.
_ACTIVATIONS = {
    "relu": "RELU", "gelu": "GELU", "silu": "SWISH", "gated-gelu": "GELU", "gated-silu": "SWISH",
}  # fmt: skip
# Eole's defaults for the settings that CTranslate2 takes, which must be equal in both stacks.
_SHARED_SETTINGS = {
    "heads": 8, "mlp_activation_fn": "relu", "layer_norm": "standard", "norm_eps": 1e-5,
}  # fmt: skip
# For each setting, the values with which CTranslate2 computes the same result as Eole. Eole saves
# only the settings that were given, so any of them may be absent.
_SUPPORTED: dict[str, tuple[object, ...]] = {
    "position_encoding_type": ("SinusoidalInterleaved", "SinusoidalConcat", "Relative"),
    "mlp_activation_fn": tuple(_ACTIVATIONS),
    "layer_norm": ("standard", "standardFP32", "rms"),
    "encoder_type": ("transformer",),
    "decoder_type": ("transformer",),
    "encoder_layer_style": ("standard",),
    "generator_function": ("softmax",),
    "final_encoder_layer_norm": (True,),
    **dict.fromkeys(
        ("attn_scaling", "ffn_layernorm", "head_dim", "key_norm", "normalize", "num_experts",
         "parallel_residual", "q_gating", "query_norm", "relative_positions_buckets",
         "sliding_window", "value_norm"),
        (None, 0),
    ),
}  # fmt: skip


def is_config(config: Mapping[str, Any]) -> bool:
    model = config.get("model")
    return isinstance(model, dict) and bool(model.keys() & {"architecture", "encoder", "decoder"})


def plan(job: Job, config: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only({"data_dir"}, "an Eole checkpoint")
    chose("framework", "Eole", "config.json")
    settings = architecture(config["model"])
    saved = read_json(job.source / "vocab.json", "vocabulary")
    if not all(isinstance(saved.get(side), list) for side in ("src", "tgt")):
        raise UserError(
            f"{job.source / 'vocab.json'} lacks the lists `src` and `tgt` that Eole saves."
        )
    vocabularies = [saved["src"], saved["tgt"]]
    specials = {name: (saved.get("specials") or {}).get(name, t) for name, t in _SPECIALS.items()}
    specials["decoder_start_token"] = saved.get("decoder_start_token") or specials["bos_token"]
    if specials != _SPECIALS | {"decoder_start_token": "<s>"}:
        job.require_runtime(opennmt.OWN_START_SINCE, "a model with special tokens of its own")
    if settings["rms_norm"] or settings["gated"]:
        job.require_runtime(_RMS_AND_GATES_SINCE, "RMS normalisation or a gated activation")

    options, corpora = _transforms(config)
    languages, _ = model_cards.offer(job, [], layouts.Layout())
    transforms = corpora[0]["transforms"]
    tokenizers = opennmt_transforms.tokenizers_of(job, options, transforms, vocabularies)

    def write() -> WrittenWeights:
        job.fetch_weights()
        weights = _weights_files(job.source)
        job.require_space(sum(path.stat().st_size for path in weights) // 4)
        request = {"settings": settings, "vocabularies": vocabularies, "specials": specials}
        libraries = job.run_converter("CTranslate2", "eole_convert", paths=weights, **request)
        return WrittenWeights(weights[0], libraries)

    return ConversionPlan(
        converter=CONVERTER,
        languages=languages,
        tokenizers=tokenizers,
        layout=opennmt_transforms.layout_of(job, corpora, tokenizers, vocabularies),
        write=write,
        original=lambda asked: _original(job, config, asked),
        original_follows=RECIPE_FLAGS,
    )


def architecture(model: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that `scripts.eole_convert` needs, from the config's `model` section.

    An architecture that CTranslate2 cannot run is refused.
    """
    kind = str(model.get("architecture", "custom"))
    sections = {name: model.get(name, {}) for name in ("encoder", "decoder", "embeddings")}
    if kind.endswith("_lm") or (kind == "custom" and not sections["encoder"]):
        raise UserError(
            f"The Eole checkpoint is a decoder-only language model (architecture {kind!r}). "
            "ct2serve serves encoder-decoder translation models."
        )
    # Eole would evaluate a section that is a string as Python code, so only mappings are accepted.
    if kind not in ("transformer", "custom") or not all(
        isinstance(section, dict) for section in sections.values()
    ):
        raise UserError(
            f"The Eole checkpoint (architecture {kind!r}) is not a Transformer with an encoder and "
            "a decoder of text, which is all that CTranslate2 translates with."
        )
    stacks = [
        {**model, **sections[name], **sections["embeddings"]} for name in ("encoder", "decoder")
    ]
    unsupported = {
        f"{name}: {stack[name]}": None
        for stack in stacks
        for name, values in (_SUPPORTED | {"heads_kv": (None, 0, stack.get("heads", 8))}).items()
        if name in stack and stack[name] not in values
    }
    encoder, decoder = ({n: s.get(n, v) for n, v in _SHARED_SETTINGS.items()} for s in stacks)
    unsupported |= {f"another {n} in each stack": None for n in encoder if encoder[n] != decoder[n]}
    if unsupported:
        raise UserError(
            f"CTranslate2 cannot run an Eole translator trained with {', '.join(unsupported)}. "
            "Serve it with Eole."
        )
    return {
        "heads": encoder["heads"],
        "activation": _ACTIVATIONS[encoder["mlp_activation_fn"]],
        "gated": encoder["mlp_activation_fn"].startswith("gated"),
        "rms_norm": encoder["layer_norm"] == "rms",
        "epsilon": encoder["norm_eps"],
        "relative": stacks[0].get("position_encoding_type") == "Relative",
        "shared_embeddings": bool(model.get("share_embeddings")),
        "shared_output": bool(model.get("share_decoder_embeddings")),
    }


def _transforms(config: Mapping[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The transforms' settings in one mapping, as OpenNMT-py has them, and the corpora."""
    sections = {name: own or {} for name, own in (config.get("transforms_configs") or {}).items()}
    options = {key: value for own in sections.values() for key, value in own.items()}
    options |= {key: config.get(key) for key in ("data", "transforms")}
    affixes = sections.get("prefix", {}) | sections.get("suffix", {})
    corpora = [
        affixes | {key: value for key, value in corpus.items() if value or key == "transforms"}
        for corpus in opennmt_transforms.corpora_of(options)
    ]
    if "huggingface_tokenize" in corpora[0]["transforms"] or options.get("gpt2_pretok"):
        raise UserError(
            "The Eole checkpoint uses a tokenizer from Hugging Face, which a bundle cannot hold. "
            "If the model came from there, convert that original."
        )
    return options, corpora


def _weights_files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob(_WEIGHTS)) or [folder / "model.00.safetensors"]
    for path in paths:
        require_file(path, "weights file")
    return paths


def _original(job: Job, config: Mapping[str, Any], asked: OriginalInput) -> list[OriginalOutput]:
    """Eole is given the bundle's tokens, so this compares the weights and not the tokenizer."""
    codec = asked.codec
    rows: list[OriginalOutput] = run_script(
        "eole_original",
        job.scratch,
        [prepare_eole()],
        files=[job.source / "vocab.json", *_weights_files(job.source)],
        model=config["model"],
        share_vocab=bool(config.get("share_vocab")),
        sources=[codec.frame(codec.pieces(text)) for text in asked.texts],
        prefix=codec.target_prefix,
        limit=asked.limit,
    )
    for row in rows:
        tokens = [token for token in row["text"].split(" ") if token != codec.special.unknown]
        row["text"] = codec.target_tokenizer.decode(codec.content(tokens))
    return rows

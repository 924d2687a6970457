"""fairseq Transformers, through ct2-fairseq-converter."""

from collections.abc import Mapping
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Languages
from ct2serve.converters import subwords
from ct2serve.converters.dictionaries import find_sides
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.progress import chose, step
from ct2serve.converters.subprocesses import run_worker
from ct2serve.converters.toolchain import prepare_fairseq, prepare_runtime

_FLAGS = subwords.FLAGS | {
    "data_dir", "source_lang", "target_lang", "source_dict", "target_dict", "fixed_dictionary",
    "user_dir", "no_default_special_tokens", "unsafe_deserialization",
}  # fmt: skip

# The stock converter does not look at these, and would write a model that computes something else.
_UNSUPPORTED = (
    "adaptive_softmax_cutoff", "base_layers", "cross_self_attention", "moe_freq",
    "no_cross_attention", "scale_attn", "scale_fc", "scale_heads", "scale_resids",
)  # fmt: skip

# Paths on the trainer's machine, and settings that matter only in training.
_DROPPED = (
    "_name", "encoder_embed_path", "decoder_embed_path", "user_dir", "fixed_dictionary",
    "dataset_impl", "eval_bleu", "checkpoint_activations", "offload_activations",
)  # fmt: skip


def training_options(saved: Mapping[str, Any]) -> dict[str, Any]:
    """One flat set of options, from `args` (fairseq 0.10 and older) or `cfg`."""
    options = dict(saved["args"] or {})
    if not options:
        task, model = (saved["cfg"].get(group) or {} for group in ("task", "model"))
        options = {"task": task.get("_name"), "arch": model.get("_name")}
        for key, value in [*task.items(), *model.items()]:
            if isinstance(value, dict) and key in ("encoder", "decoder", "quant_noise"):
                options |= {f"{key}_{name}": item for name, item in value.items()}
            elif value is not None or key not in options:
                options[key] = value
        # Hydra leaves references such as ${task.max_source_positions} unresolved.
        options = {k: v for k, v in options.items() if not str(v).startswith(("${", "???"))}
    options["task"] = options.get("task") or "translation"
    for side in ("source", "target"):
        name = f"max_{side}_positions"
        options[name] = options.get(name) or options.get("max_positions") or 1024
    return {key: value for key, value in options.items() if key not in _DROPPED}


def convert(job: Job, checkpoint: Mapping[str, Any]) -> Converted:
    job.accept_only(_FLAGS, "a fairseq checkpoint")
    flags = job.options
    options, shapes = training_options(checkpoint["options"]), checkpoint["shapes"]
    _require_transformer(options, shapes)

    source, target, evidence = find_sides(
        flags,
        job.folders,
        (options.get("source_lang"), options.get("target_lang")),
        (shapes["encoder.embed_tokens.weight"][0], shapes["decoder.embed_tokens.weight"][0]),
    )
    pair = f"{source.language} to {target.language}"
    chose("languages", pair, f"{evidence}; --source-lang, --target-lang")
    chose("source dictionary", source.dictionary.path, "--source-dict")
    chose("target dictionary", target.dictionary.path, "--target-dict")
    vocabularies = (source.dictionary.tokens, target.dictionary.tokens)
    tokenizers = subwords.find_tokenizers(flags, job.folders, vocabularies)

    # fairseq gets clean copies, under names that it cannot misread.
    source.dictionary.write(job.scratch / "dict.source.txt")
    target.dictionary.write(job.scratch / "dict.target.txt")
    argv = ["--data_dir", job.scratch, "--source_lang", "source", "--target_lang", "target"]
    argv += ["--output_dir", job.bundle]
    if quantization := job.quantization:
        argv += ["--quantization", quantization]
    if flags.vocab_mapping:
        argv += ["--vocab_mapping", flags.vocab_mapping]
    own_tokens = {}
    if flags.no_default_special_tokens:
        # The model adds nothing by itself, so the recipe supplies what fairseq would.
        argv.append("--no_default_special_tokens")
        own_tokens = {"source_suffix": ("</s>",), "target_prefix": ("</s>",)}
    packages = [*prepare_runtime(job.version).path, prepare_fairseq()]
    with step(f"Converting with ct2-fairseq-converter {job.version}"):
        libraries = run_worker(
            "fairseq_convert",
            job.scratch,
            packages,
            path=job.source,
            unsafe=flags.unsafe_deserialization,
            options=options,
            user_dir=flags.user_dir,
            argv=argv,
        )
    return Converted(
        converter="ct2-fairseq-converter",
        libraries=libraries,
        weights=job.source,
        languages=(Languages(sources=(source.language,), targets=(target.language,)),),
        recipe=job.store_tokenizers(*tokenizers).model_copy(update=own_tokens),
    )


def _require_transformer(options: Mapping[str, Any], shapes: Mapping[str, Any]) -> None:
    architecture = f"architecture {options.get('arch')!r}"
    if not any("encoder.embed_tokens." in name for name in shapes):
        raise UserError(
            f"The checkpoint ({architecture}) has no text encoder: it is a language model, or a "
            "model for another task. ct2serve serves translation models."
        )
    if not any(".self_attn." in name for name in shapes):
        raise UserError(
            f"The checkpoint ({architecture}) is not a Transformer. "
            "CTranslate2 cannot run LSTM or convolutional models."
        )
    if used := [f"--{name.replace('_', '-')}" for name in _UNSUPPORTED if options.get(name)]:
        raise UserError(f"CTranslate2 cannot run a model trained with {', '.join(used)}.")

"""fairseq Transformers, through ct2-fairseq-converter."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.converters.families import fairseq_tasks
from ct2serve.converters.families.fairseq_tasks import TaskSetup
from ct2serve.converters.job import (
    ConversionPlan,
    Job,
    OriginalInput,
    OriginalOutput,
    WrittenWeights,
)
from ct2serve.converters.progress import chose, step
from ct2serve.converters.recipe import subwords
from ct2serve.converters.tools.subprocesses import run_script
from ct2serve.converters.tools.toolchain import prepare_fairseq, prepare_runtime

CONVERTER = "ct2-fairseq-converter"

_FLAGS = {
    "data_dir", "source_dict", "target_dict", "fixed_dictionary", "user_dir", "lang_dict",
    "no_default_special_tokens", "unsafe_deserialization",
}  # fmt: skip

# The stock converter does not look at these, and would write a model that computes something else.
_UNSUPPORTED = (
    "adaptive_softmax_cutoff", "base_layers", "cross_self_attention", "moe_freq",
    "no_cross_attention", "scale_attn", "scale_fc", "scale_heads", "scale_resids",
)  # fmt: skip

# Options that are removed: paths on the training machine, and settings that matter only in
# training.
_DROPPED = (
    "_name", "encoder_embed_path", "decoder_embed_path", "user_dir", "fixed_dictionary",
    "dataset_impl", "eval_bleu", "checkpoint_activations", "offload_activations",
    "source_dict", "target_dict", "sampling_weights_from_file", "min_params_to_wrap",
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


def plan(job: Job, checkpoint: Mapping[str, Any]) -> ConversionPlan:
    job.accept_only(_FLAGS, "a fairseq checkpoint")
    flags = job.options
    options, shapes = training_options(checkpoint["options"]), checkpoint["shapes"]
    _require_transformer(options, shapes)

    multilingual = options["task"] in fairseq_tasks.MULTILINGUAL
    find_setup = fairseq_tasks.multilingual if multilingual else fairseq_tasks.bilingual
    setup = find_setup(job, options, shapes)
    source, target = (dictionary.extended(setup.added) for dictionary in setup.dictionaries)
    chose("source dictionary", source.path, "--source-dict")
    chose("target dictionary", target.path, "--target-dict")
    reader, writer = subwords.find_tokenizers(flags, job.folders, (source.tokens, target.tokens))
    if multilingual and reader.type == "sentencepiece":
        reader = subwords.plain_punctuation(reader, source.tokens)

    # fairseq gets clean copies, under names that it cannot misread.
    source.write(job.scratch / "dict.source.txt")
    target.write(job.scratch / "dict.target.txt")
    argv = ["--data_dir", job.scratch, "--source_lang", "source", "--target_lang", "target"]
    argv += [
        "--output_dir",
        job.bundle,
        *["--no_default_special_tokens"] * setup.own_special_tokens,
    ]
    if quantization := job.quantization:
        argv += ["--quantization", quantization]
    if flags.vocab_mapping:
        argv += ["--vocab_mapping", flags.vocab_mapping]
    as_one_pair = {"task": "translation", "lang_dict": None, "lang_tok_replacing_bos_eos": False}

    def write() -> WrittenWeights:
        packages = [*prepare_runtime(job.version).path, prepare_fairseq()]
        with step(f"Converting with {CONVERTER} {job.version}"):
            libraries = run_script(
                "fairseq_convert",
                job.scratch,
                packages,
                path=job.source,
                unsafe=flags.unsafe_deserialization,
                options=options | as_one_pair if multilingual else options,
                member=setup.member,
                user_dir=flags.user_dir,
                argv=argv,
            )
        return WrittenWeights(job.source, libraries)

    return ConversionPlan(
        converter=CONVERTER,
        languages=setup.languages,
        tokenizers=(reader, writer),
        layout=replace(setup.layout, language_tokens=setup.tokens),
        write=write,
        original=lambda asked: _original(job, options, setup, asked),
        original_follows=subwords.FLAGS,
    )


def _original(
    job: Job, options: dict[str, Any], setup: TaskSetup, asked: OriginalInput
) -> list[OriginalOutput]:
    """Translate with fairseq itself, for `--check`.

    Its task is given the dictionaries without language tokens, and appends those by its own rule.
    """
    recipe, codec = asked.recipe, asked.codec
    source, target = (
        setup.names.get(codec.source, "source"),
        setup.names.get(codec.target, "target"),
    )
    data = job.scratch / "original"
    data.mkdir()
    for name in {source, target, *setup.names.values()}:
        if name in (source, target) or setup.member:
            setup.dictionaries[name == target].write(data / f"dict.{name}.txt")
    settings: dict[str, Any] = {"data": data, "source_lang": source, "target_lang": target}
    if names := list(setup.names.values()):
        as_text = options["task"] == "translation_from_pretrained_bart"
        settings |= {"lang_dict": None, "langs": ",".join(names) if as_text else names}
    specs = [
        spec.model_dump() | {field: job.bundle / name for field, name in spec.files.items()}
        for spec in (recipe.source_tokenizer, recipe.target_tokenizer)
    ]
    # fairseq has no pyonmttok, so it is given text that we have already tokenised.
    foreign = recipe.source_tokenizer.type == "pyonmttok"
    texts = [" ".join(codec.pieces(t)) for t in asked.texts] if foreign else asked.texts
    rows: list[OriginalOutput] = run_script(
        "fairseq_original",
        job.scratch,
        [prepare_fairseq()],
        path=job.source,
        unsafe=job.options.unsafe_deserialization,
        options=options | settings,
        user_dir=job.options.user_dir,
        tokenizers=list(zip(specs, (codec.source, codec.target), strict=True)),
        added=setup.added,
        texts=texts,
        limit=asked.limit,
    )
    for row in rows if foreign else ():
        row["text"] = codec.target_tokenizer.decode(row["text"].split())
    return rows


def _require_transformer(options: Mapping[str, Any], shapes: Mapping[str, Any]) -> None:
    architecture = f"architecture {options.get('arch')!r}"
    if "denoising" in options["task"]:
        raise UserError(
            "The checkpoint is only pretrained, to fill gaps in text, and does not translate. "
            "Convert one that was fine-tuned for translation."
        )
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
    if options.get("decoder_normalize_before") and not any(
        "coder.layer_norm." in n for n in shapes
    ):
        raise UserError("CTranslate2 cannot run a pre-norm model that has no final layer norm.")
    if used := [f"--{name.replace('_', '-')}" for name in _UNSUPPORTED if options.get(name)]:
        raise UserError(f"CTranslate2 cannot run a model trained with {', '.join(used)}.")

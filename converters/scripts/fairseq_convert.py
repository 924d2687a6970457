"""Runs the real ct2-fairseq-converter on a checkpoint that was loaded safely."""

import argparse
import sys
from typing import Any
from unittest import mock

import torch

from ct2serve.bundle.errors import UserError
from ct2serve.converters.scripts.checkpoints import load_checkpoint
from ct2serve.converters.scripts.fairseq_import import import_fairseq

_TRANSLATORS = ("transformer", "transformer_align", "multilingual_transformer", "bart")


def _drop_fast_path(fairseq: Any) -> None:
    """fairseq 0.12.2 keeps a second copy of each encoder layer's weights, for a kernel that
    torch no longer takes. Checkpoints from that release hold the copies too."""
    layer = fairseq.modules.transformer_layer.TransformerEncoderLayerBase
    build = layer.__init__
    copies = [f"{m}_{p}" for m in ("in_proj", "out_proj", "fc1", "fc2") for p in ("weight", "bias")]

    def build_once(self: Any, *arguments: Any, **options: Any) -> None:
        build(self, *arguments, **options)
        self.can_use_fastpath = False
        for name in copies:
            delattr(self, name)

    def load_once(self: Any, weights: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name in copies:
            weights.pop(prefix + name, None)
        torch.nn.Module._load_from_state_dict(self, weights, prefix, *rest)

    layer.__init__, layer._load_from_state_dict = build_once, load_once


def _load_in_place() -> None:
    """Build models without random weights, and let them take the checkpoint's own tensors.

    That halves the memory. Loading is strict, so no weight can stay unset.
    """
    for name in ("normal_", "uniform_", "xavier_uniform_", "kaiming_uniform_"):
        setattr(torch.nn.init, name, lambda tensor, *_, **__: tensor)
    load = torch.nn.Module.load_state_dict

    def take(self: Any, weights: dict[str, Any], strict: bool = True) -> Any:
        floats: dict[Any, Any] = {}  # a tied embedding is saved under three names
        for name, value in weights.items():
            if (key := (value.data_ptr(), value.shape)) not in floats:
                floats[key] = value.float()
            weights[name] = floats[key]
        try:
            return load(self, weights, strict, assign=True)
        except RuntimeError as error:
            raise UserError(
                "The checkpoint's weights do not fit the architecture that it names, so it may "
                f"come from a fork of fairseq. {str(error).splitlines()[1].strip():.300}"
            ) from error

    torch.nn.Module.load_state_dict = take


def read_weights(path: str, unsafe: bool) -> dict[str, Any]:
    """The checkpoint's weights, with each stack that has a final layer norm marked as current.

    Without the mark, fairseq 0.12 assumes that a decoder saved by fairseq 0.6 has no final layer
    norm, and silently drops the norm's weights.
    """
    weights = dict(load_checkpoint(path, unsafe)["model"])
    for name in list(weights):
        if name.endswith(("encoder.layer_norm.weight", "decoder.layer_norm.weight")):
            weights[name.removesuffix("layer_norm.weight") + "version"] = torch.tensor([3.0])
    return weights


def prepared_args(fairseq: Any, options: dict[str, Any], user_dir: str | None) -> Any:
    """The training options, with defaults for those that the checkpoint predates."""
    _drop_fast_path(fairseq)
    _load_in_place()
    if user_dir:
        fairseq.utils.import_user_module(argparse.Namespace(user_dir=user_dir))
    args = argparse.Namespace(**options)
    for kind, name, known in (
        ("architecture", args.arch, fairseq.models.ARCH_MODEL_NAME_REGISTRY),
        ("task", args.task, fairseq.tasks.TASK_REGISTRY),
    ):
        if name not in known:
            raise UserError(
                f"The checkpoint uses the {kind} {name!r}, which is not part of fairseq. "
                "Pass the folder that defines it as --user-dir."
            )
    model = fairseq.models.ARCH_MODEL_NAME_REGISTRY[args.arch]
    if model not in _TRANSLATORS:
        raise UserError(
            f"The checkpoint is of the kind {model!r} (architecture {args.arch!r}). "
            "CTranslate2 translates only with encoder-decoder Transformers."
        )
    fairseq.models.ARCH_CONFIG_REGISTRY[args.arch](args)
    parser = argparse.ArgumentParser()
    fairseq.tasks.TASK_REGISTRY[args.task].add_args(parser)
    for name, default in [*((a.dest, a.default) for a in parser._actions), ("seed", 1)]:
        vars(args).setdefault(name, default)
    return args


def main(
    path: str,
    unsafe: bool,
    options: dict[str, Any],
    member: str,
    user_dir: str | None,
    argv: list[str],
) -> dict[str, str]:
    fairseq = import_fairseq()
    import ctranslate2
    from ctranslate2.converters import fairseq as converter

    args = prepared_args(fairseq, options, user_dir)
    if member:  # one pair of a multilingual_transformer is an ordinary Transformer
        args.arch = "transformer"

    def load(*_: object, **__: object) -> dict[str, Any]:
        weights = read_weights(path, unsafe)
        own = {k.removeprefix(member): v for k, v in weights.items() if k.startswith(member)}
        return {"args": args, "model": own}

    # The converter would open the file itself: new releases with torch.load, which refuses
    # ordinary checkpoints, and old ones through fairseq, which would run their code.
    with (
        mock.patch.object(torch, "load", load),
        mock.patch.object(fairseq.checkpoint_utils, "load_checkpoint_to_cpu", load),
        mock.patch.object(sys, "argv", ["ct2-fairseq-converter", "--model_path", path, *argv]),
    ):
        converter.main()
    return {
        "ctranslate2": ctranslate2.__version__,
        "fairseq": fairseq.__version__,
        "torch": torch.__version__,
    }

"""Runs the real ct2-fairseq-converter on a checkpoint that was loaded safely."""

import argparse
import sys
from typing import Any
from unittest import mock

import torch

from ct2serve.bundle.errors import UserError
from ct2serve.converters.workers.checkpoints import load_checkpoint
from ct2serve.converters.workers.fairseq_import import import_fairseq

_TRANSLATORS = ("transformer", "transformer_align", "multilingual_transformer", "bart")


def prepared_args(fairseq: Any, options: dict[str, Any], user_dir: str | None) -> Any:
    """The training options, with defaults for those that the checkpoint predates."""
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
    return args


def main(
    path: str, unsafe: bool, options: dict[str, Any], user_dir: str | None, argv: list[str]
) -> dict[str, str]:
    fairseq = import_fairseq()
    import ctranslate2
    from ctranslate2.converters import fairseq as converter

    state = {
        "args": prepared_args(fairseq, options, user_dir),
        "model": load_checkpoint(path, unsafe)["model"],
    }
    # The converter would open the file again: new releases with torch.load, which refuses
    # ordinary checkpoints, and old ones through fairseq, which would run their code.
    with (
        mock.patch.object(torch, "load", lambda *_, **__: state),
        mock.patch.object(fairseq.checkpoint_utils, "load_checkpoint_to_cpu", lambda _: state),
        mock.patch.object(sys, "argv", ["ct2-fairseq-converter", "--model_path", path, *argv]),
    ):
        converter.main()
    return {
        "ctranslate2": ctranslate2.__version__,
        "fairseq": fairseq.__version__,
        "torch": torch.__version__,
    }

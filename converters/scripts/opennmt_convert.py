"""Runs the real ct2-opennmt-py-converter on a checkpoint that was loaded safely."""

from types import SimpleNamespace
from unittest import mock

import ctranslate2
import torch
from ctranslate2.converters import OpenNMTPyConverter

from ct2serve.converters.scripts.checkpoints import load_checkpoint, opennmt_vocabularies


def main(
    path: str, unsafe: bool, output: str, quantization: str | None, vmap: str | None
) -> dict[str, str]:
    state = load_checkpoint(path, unsafe)
    if getattr(state["opt"], "self_attn_type", None) == "scaled-dot-flash":
        state["opt"].self_attn_type = "scaled-dot"  # another kernel, with the same weights
    # Rewrite the checkpoint in its oldest format, which every release of the converter reads.
    vocabularies = [(None, SimpleNamespace(itos=v)) for v in opennmt_vocabularies(state["vocab"])]
    generator = {
        f"0.{name.removeprefix('0.')}": v.float() for name, v in state["generator"].items()
    }
    weights = {name: value.float() for name, value in state["model"].items()}
    state = {"opt": state["opt"], "vocab": vocabularies, "model": weights, "generator": generator}
    with mock.patch.object(torch, "load", return_value=state):
        OpenNMTPyConverter(path).convert(output, vmap=vmap, quantization=quantization)
    return {"ctranslate2": ctranslate2.__version__, "torch": torch.__version__}

"""Runs CTranslate2's converter for Hugging Face models on a local folder."""

from typing import Any
from unittest import mock

import ctranslate2
import torch
import transformers
from ctranslate2.converters import TransformersConverter


def main(folder: str, output: str, quantization: str | None, vmap: str | None) -> dict[str, str]:
    load = transformers.PreTrainedModel.from_pretrained.__func__

    def load_for_any_release(cls: Any, *arguments: Any, **options: Any) -> Any:
        model = load(cls, *arguments, **options)
        # transformers 5 calls every T5 tied, and keeps the real choice under another name.
        # Older converters read the old one, and would scale an untied model's output.
        if hasattr(model.config, "scale_decoder_outputs"):
            model.config.tie_word_embeddings = model.config.scale_decoder_outputs
        return model

    patched: Any = classmethod(load_for_any_release)
    with mock.patch.object(transformers.PreTrainedModel, "from_pretrained", patched):
        TransformersConverter(folder).convert(output, vmap=vmap, quantization=quantization)
    return {
        "ctranslate2": ctranslate2.__version__,
        "transformers": transformers.__version__,
        "torch": torch.__version__,
    }

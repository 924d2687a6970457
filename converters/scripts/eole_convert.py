"""Fills CTranslate2's specification of a Transformer with the weights that Eole saved."""

import re
from typing import Any

import ctranslate2
import numpy
from ctranslate2.converters.converter import Converter
from ctranslate2.specs import common_spec, transformer_spec
from safetensors import SafetensorError
from safetensors.torch import load_file

from ct2serve.bundle.errors import UserError

# Tensors that play no part in translating.
_UNUSED = re.compile(r".*\.(layer_scalar|inv_freq|cos_sin)|(estimator|mtp_heads)\..*")


class _Weights:
    """The checkpoint's tensors. It notes which were taken, so that none is dropped unnoticed."""

    def __init__(self, paths: list[str], aliases: dict[str, str]) -> None:
        try:
            self._tensors = {name: t for path in paths for name, t in load_file(path).items()}
        except SafetensorError as error:
            raise UserError(
                f"{paths[0]} is cut short or damaged ({error}). Download it again."
            ) from None
        self._aliases = aliases  # Eole saves a shared matrix under one of its names
        self.left = {name for name in self._tensors if not _UNUSED.fullmatch(name)}

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> Any:
        if name not in self and name in self._aliases:
            return self[self._aliases[name]]
        if name not in self:
            raise UserError(
                f"The checkpoint lacks the tensor {name}. If it holds only LoRA weights or a "
                "part of a model, merge it with its base first: `eole model lora`."
            )
        self.left.discard(name)
        return self._tensors[name].float().numpy()

    def layers(self, stack: str) -> int:
        found = (re.match(rf"{stack}\.transformer_layers\.(\d+)\.", name) for name in self._tensors)
        return 1 + max((int(match[1]) for match in found if match), default=0)

    def linear(self, spec: Any, *scopes: str) -> None:
        """Fill one linear layer from one of Eole's, or from several that CTranslate2 fuses."""
        matrices = [self[f"{scope}.weight"] for scope in scopes]
        spec.weight = numpy.concatenate(matrices)
        if any(f"{scope}.bias" in self for scope in scopes):
            spec.bias = numpy.concatenate(
                [
                    self[f"{scope}.bias"] if f"{scope}.bias" in self else numpy.zeros_like(m[:, 0])
                    for scope, m in zip(scopes, matrices, strict=True)
                ]
            )

    def norm(self, spec: Any, scope: str) -> None:
        spec.gamma = self[f"{scope}.weight"]
        if f"{scope}.bias" in self:
            spec.beta = self[f"{scope}.bias"]


def _fill_layer(spec: Any, weights: _Weights, scope: str, settings: dict[str, Any]) -> None:
    def parts(attention: str) -> list[str]:
        names = ("linear_query", "linear_keys", "linear_values", "final_linear")
        return [f"{scope}.{attention}.{name}" for name in names]

    query, keys, values, final = parts("self_attn")
    weights.norm(spec.self_attention.layer_norm, f"{scope}.input_layernorm")
    weights.linear(spec.self_attention.linear[0], query, keys, values)
    weights.linear(spec.self_attention.linear[1], final)
    if settings["relative"]:
        table = weights[f"{scope}.self_attn.relative_positions_embeddings.weight"]
        spec.self_attention.relative_position_values = table
        # CTranslate2 divides this term by the root of a head's size, and Eole does not.
        spec.self_attention.relative_position_keys = table * table.shape[-1] ** 0.5
    if scope.startswith("decoder"):
        query, keys, values, final = parts("context_attn")
        weights.norm(spec.attention.layer_norm, f"{scope}.precontext_layernorm")
        weights.linear(spec.attention.linear[0], query)
        weights.linear(spec.attention.linear[1], keys, values)
        weights.linear(spec.attention.linear[2], final)
    weights.norm(spec.ffn.layer_norm, f"{scope}.post_attention_layernorm")
    weights.linear(spec.ffn.linear_0, f"{scope}.mlp.gate_up_proj")
    weights.linear(spec.ffn.linear_1, f"{scope}.mlp.down_proj")
    if settings["gated"]:
        weights.linear(spec.ffn.linear_0_noact, f"{scope}.mlp.up_proj")


def _specification(
    weights: _Weights, settings: dict[str, Any], vocabularies: list[list[str]]
) -> Any:
    # CTranslate2 2.x builds the specification with its constructor, and has neither of the options
    # in `newer`.
    build = getattr(
        transformer_spec.TransformerSpec, "from_config", transformer_spec.TransformerSpec
    )
    newer = {"ffn_glu": settings["gated"], "rms_norm": settings["rms_norm"]}
    spec = build(
        (weights.layers("encoder"), weights.layers("decoder")),
        settings["heads"],
        with_relative_position=settings["relative"],
        activation=common_spec.Activation[settings["activation"]],
        **{name: True for name, used in newer.items() if used},
    )
    for name, side, tokens in zip(
        ("encoder", "decoder"), ("src", "tgt"), vocabularies, strict=True
    ):
        stack = getattr(spec, name)
        embeddings = stack.embeddings[0] if isinstance(stack.embeddings, list) else stack.embeddings
        embeddings.weight = table = weights[f"{side}_emb.embeddings.weight"]
        if len(table) != len(tokens):
            raise UserError(
                f"vocab.json has {len(tokens)} tokens under `{side}`, but the {name}'s embedding "
                f"has {len(table)} rows. It is not the vocabulary that the model was trained with."
            )
        if settings["relative"]:
            stack.scale_embeddings = False  # Eole scales them only where it adds positions
        else:
            stack.position_encodings.encodings = weights[f"{side}_emb.pe.pe"].squeeze()
        for number, layer in enumerate(stack.layer):
            _fill_layer(layer, weights, f"{name}.transformer_layers.{number}", settings)
        weights.norm(stack.layer_norm, f"{name}.layer_norm")
    weights.linear(spec.decoder.projection, "generator")
    spec.register_source_vocabulary(vocabularies[0])
    spec.register_target_vocabulary(vocabularies[1])
    return spec


def main(
    paths: list[str],
    settings: dict[str, Any],
    vocabularies: list[list[str]],
    specials: dict[str, str],
    output: str,
    quantization: str | None,
    vmap: str | None,
) -> dict[str, str]:
    aliases = {}
    if settings["shared_embeddings"]:
        aliases["tgt_emb.embeddings.weight"] = "src_emb.embeddings.weight"
    if settings["shared_output"]:
        aliases["generator.weight"] = "tgt_emb.embeddings.weight"
    weights = _Weights(paths, aliases)
    spec = _specification(weights, settings, vocabularies)
    if weights.left:
        raise UserError(
            f"CTranslate2 has no place for {len(weights.left)} of the checkpoint's tensors, such "
            f"as {min(weights.left)}, so it would not compute what Eole does. Serve it with Eole."
        )
    if hasattr(spec, "config"):  # CTranslate2 2.x has no config, and hard-codes these values
        for name, value in (specials | {"layer_norm_epsilon": settings["epsilon"]}).items():
            setattr(spec.config, name, value)
    filled = type("Filled", (Converter,), {"_load": lambda _: spec})
    filled().convert(output, vmap=vmap, quantization=quantization)
    return {"ctranslate2": ctranslate2.__version__}

"""The tiny checkpoint again, as other releases and other people would have saved it.

`python -m support.tiny_old_fairseq CHECKPOINT FOLDER` writes FOLDER/NAME.pt for each.
"""

import argparse
import copy
import os
import sys
from pathlib import Path

import numpy
import torch

from ct2serve.converters.scripts.fairseq_import import import_fairseq

fairseq = import_fairseq()

OPTIONS_OF_0_6 = (
    "arch", "source_lang", "target_lang", "dropout", "max_source_positions", "max_target_positions",
    *(
        f"{stack}_{name}"
        for stack in ("encoder", "decoder")
        for name in ("layers", "embed_dim", "ffn_embed_dim", "attention_heads")
    ),
)  # fmt: skip
ENCODER_NORMS = ("self_attn_layer_norm", "final_layer_norm")


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def as_in_0_6(state):
    weights = {}
    for name, value in state["model"].items():
        if name.endswith(("_weight", "_bias")) or ".k_proj." in name or ".v_proj." in name:
            continue
        if ".q_proj." in name:
            value = torch.cat([state["model"][name.replace("q_proj", f"{p}_proj")] for p in "qkv"])
            name = name.replace("q_proj.", "in_proj_")
        if name.startswith("encoder"):
            for number, norm in enumerate(ENCODER_NORMS):
                name = name.replace(norm, f"layer_norms.{number}")
        weights[name.replace("output_projection.weight", "embed_out")] = value
    args = {name: getattr(state["cfg"]["model"], name) for name in OPTIONS_OF_0_6}
    meters = {"loss": fairseq.meters.AverageMeter(), "wall": fairseq.meters.TimeMeter()}
    for meter in meters.values():
        type(meter).__module__ = "fairseq.meters"
    extra = {"train_meters": meters, "val_loss": numpy.float64(4.5), "order": numpy.arange(3)}
    args = argparse.Namespace(**args, data=["/checkpoint/someone/data-bin"])
    return {"args": args, "model": weights, "extra_state": extra}


def with_omegaconf(state):
    """As Hydra's trainer saved it: typed containers, with references left in them."""
    from fairseq.dataclass.configs import OptimizationConfig
    from fairseq.models.transformer import TransformerConfig
    from omegaconf import OmegaConf

    task = {"_name": "translation", "source_lang": "en", "target_lang": "de"}
    cfg = OmegaConf.create({"task": task | {"max_source_positions": 128}})
    cfg.optimization = OmegaConf.structured(OptimizationConfig)
    model = TransformerConfig.from_namespace(copy.copy(state["cfg"]["model"]))
    sizes = ("layers", "embed_dim", "ffn_embed_dim", "attention_heads")
    cfg.model = {
        "_name": "transformer",
        "max_source_positions": "${task.max_source_positions}",
        **{s: {n: getattr(getattr(model, s), n) for n in sizes} for s in ("encoder", "decoder")},
    }
    return {"args": None, "cfg": cfg, "model": state["model"]}


def untrained(folder, *flags):
    args = fairseq.options.parse_args_and_arch(
        fairseq.options.get_training_parser(), [str(folder), *flags]
    )
    return {"args": args, "model": fairseq.tasks.setup_task(args).build_model(args).state_dict()}


def main(checkpoint, folder):
    state = torch.load(checkpoint, weights_only=False)
    torch.save(as_in_0_6(state), folder / "old.pt", _use_new_zipfile_serialization=False)
    torch.save(with_omegaconf(state), folder / "omegaconf.pt")

    custom = copy.deepcopy(state)
    custom["cfg"]["model"].arch = "my_wide_net"
    custom["cfg"]["model"].source_lang = custom["cfg"]["model"].target_lang = None
    custom["cfg"]["task"].update(source_lang=None, target_lang=None)
    torch.save(custom, folder / "custom.pt")

    planted = state | {"extra_state": Planted(folder / "planted")}
    torch.save(planted, folder / "planted.pt")
    torch.save(planted, folder / "planted_old.pt", _use_new_zipfile_serialization=False)

    small = ["--decoder-embed-dim=8", "--decoder-layers=1"]
    lstm = ["--arch=lstm", "-s=en", "-t=de", "--encoder-embed-dim=8", *small]
    torch.save(untrained(checkpoint.parent, *lstm), folder / "lstm.pt")
    (folder / "dict.txt").write_text("word 1\n")
    language_model = ["--task=language_modeling", "--arch=transformer_lm", *small]
    torch.save(untrained(folder, *language_model), folder / "lm.pt")
    (folder / "dict.txt").unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

"""Translates tokens greedily with Eole's model, for `--check`.

Each step runs the whole model, as training does. Eole's own search is not used, because with
relative positions its cache gives other scores than training did.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file


def _load(files: list[str], model: dict[str, Any], share_vocab: bool) -> tuple[Any, Any]:
    """Eole's network and its vocabularies. `files` holds vocab.json, and then the weights files."""
    from eole.config.run import PredictConfig
    from eole.models.model import get_model_class

    # Eole gets a folder without the optimizer's pickle, and a config without the transforms,
    # whose settings it would evaluate as Python.
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    for path in map(Path, files):
        (folder / path.name).symlink_to(path)
    saved = {"model": model, "share_vocab": share_vocab, "src_vocab": "", "tgt_vocab": ""}
    (folder / "config.json").write_text(json.dumps(saved))
    config = PredictConfig(
        model_path=str(folder), src="", compute_dtype="fp32", self_attn_backend="pytorch"
    )
    network, vocabularies, _ = get_model_class(config.model).for_inference(config)
    network.eval().requires_grad_(False)
    # Reading its own config back, Eole can add a bias that training did not have, and leaves it
    # uninitialised.
    stored = {name for path in files[1:] for name in load_file(path)}
    for name, parameter in network.named_parameters():
        if name.endswith(".bias") and name not in stored:
            parameter.zero_()
    return network, vocabularies


def main(
    files: list[str],
    model: dict[str, Any],
    share_vocab: bool,
    sources: list[list[str]],
    prefix: list[str],
    limit: int,
) -> list[dict[str, Any]]:
    network, vocabularies = _load(files, model, share_vocab)
    reader, writer = vocabularies["src"], vocabularies["tgt"]
    start = writer([vocabularies["decoder_start_token"], *prefix])
    end = writer[vocabularies["specials"]["eos_token"]]
    rows = []
    for source in map(reader, sources):
        chosen: list[int] = []
        while len(chosen) < limit:
            target = [*start, *chosen, end]  # the model drops the last token
            states, *_ = network(*map(torch.tensor, ([source], [target], [len(source)])))
            if (best := int(network.generator(states[0, -1]).argmax())) == end:
                break
            chosen.append(best)
        text = " ".join(map(writer.lookup_index, chosen))
        rows.append({"tokens": list(map(reader.lookup_index, source)), "text": text})
    return rows

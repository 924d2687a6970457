"""Reports a checkpoint's training options and the shapes of its weights."""

from typing import Any

from ct2serve.converters.scripts.checkpoints import load_checkpoint, opennmt_vocabularies, plain
from ct2serve.converters.scripts.fairseq_import import import_fairseq


def main(path: str, unsafe: bool) -> dict[str, Any]:
    if unsafe:
        import_fairseq()  # the checkpoint may name its classes
    state = load_checkpoint(path, unsafe)
    weights = state["model"] if isinstance(state.get("model"), dict) else {}
    tensors = {name: value for name, value in weights.items() if hasattr(value, "data_ptr")}
    distinct = {tensor.data_ptr(): tensor.numel() for tensor in tensors.values()}
    return {
        "options": {key: plain(state.get(key)) for key in ("args", "cfg", "opt")},
        "shapes": {name: list(tensor.shape) for name, tensor in tensors.items()},
        "parameters": sum(distinct.values()),
        "vocabularies": opennmt_vocabularies(state["vocab"]) if "opt" in state else None,
    }

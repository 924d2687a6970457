"""Reports a checkpoint's training options and the shapes of its weights."""

from typing import Any

from ct2serve.converters.workers.checkpoints import load_checkpoint, plain


def main(path: str, unsafe: bool) -> dict[str, Any]:
    state = load_checkpoint(path, unsafe)
    weights = state.get("model")
    tensors = weights.items() if isinstance(weights, dict) else ()
    return {
        "options": {key: plain(state.get(key)) for key in ("args", "cfg", "opt")},
        "shapes": {name: list(value.shape) for name, value in tensors if hasattr(value, "shape")},
    }

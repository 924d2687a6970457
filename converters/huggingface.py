"""Hugging Face models: fetching one, and running CTranslate2's converter on its folder."""

import fnmatch
import json
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text, require_file
from ct2serve.converters.job import Job
from ct2serve.converters.progress import step
from ct2serve.converters.subprocesses import run_worker
from ct2serve.converters.toolchain import prepare_runtime

CONVERTER = "ct2-transformers-converter"

# In order of preference. Only one of them is fetched.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_SMALL_FILES = ("*.json", "*.model", "*.spm")


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(folder / "config.json", "model config")))
    except (ValueError, TypeError) as error:
        raise UserError(f"{folder / 'config.json'} is not a model config: {error}") from None


def weights_file(folder: Path) -> Path:
    """The weights, or their first shard."""
    for pattern in _WEIGHTS:
        if shards := sorted(folder.glob(pattern)):
            for shard in shards:
                require_file(shard, "weights file")
            return shards[0]
    raise UserError(f"{folder} has no weights: expected model.safetensors or pytorch_model.bin.")


def download(model_id: str, patterns: tuple[str, ...]) -> Path:
    """The hub's cached copy of the model, with at least the top-level files that match."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return Path(
            snapshot_download(model_id, allow_patterns=list(patterns), ignore_patterns="*/*")
        )
    except (HfHubHTTPError, OSError) as error:
        reason = str(error).strip().split("\n")[0]
        raise UserError(
            f"{model_id} is not a path on this machine, and Hugging Face did not supply it: "
            f"{reason}\nCheck the spelling and the network; a private model needs HF_TOKEN."
        ) from None


def download_description(model_id: str) -> Path:
    """All but the weights, which is enough to refuse a model."""
    return download(model_id, _SMALL_FILES)


def _download_weights(model_id: str) -> None:
    for pattern in _WEIGHTS:
        if fnmatch.filter(
            (path.name for path in download(model_id, (pattern,)).iterdir()), pattern
        ):
            return


def run_converter(job: Job) -> dict[str, str]:
    quantization = job.quantization
    if job.from_hub:
        _download_weights(job.options.source)
    weights_file(job.source)
    packages = prepare_runtime(job.version).path
    with step(f"Converting with {CONVERTER} {job.version}"):
        return dict(
            run_worker(
                "transformers_convert",
                job.scratch,
                packages,
                folder=job.source,
                output=job.bundle,
                quantization=quantization,
                vmap=job.options.vocab_mapping,
            )
        )

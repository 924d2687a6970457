"""What SOURCE is, and which family converts it."""

import re
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import require_file
from ct2serve.converters import huggingface
from ct2serve.converters.families import fairseq, t5
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.progress import chose, step
from ct2serve.converters.subprocesses import run_worker

_BY_MODEL_TYPE = {"t5": t5.convert}
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_FILE_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt")


def locate(source: str) -> Path:
    """The file or folder on this disk that SOURCE stands for."""
    if Path(source).exists():
        return Path(source)
    if not _HUB_ID.fullmatch(source) or source.lower().endswith(_FILE_SUFFIXES):
        raise UserError(f"{source} does not exist.")
    return huggingface.download_description(source)


def convert_source(job: Job) -> Converted:
    if job.source.is_file():
        return _convert_checkpoint(job)
    config = huggingface.read_config(job.source)
    if (kind := config.get("model_type")) not in _BY_MODEL_TYPE:
        raise UserError(
            f"{job.options.source} is a model of type {kind!r}. "
            f"From Hugging Face, ct2serve converts: {', '.join(_BY_MODEL_TYPE)}."
        )
    return _BY_MODEL_TYPE[kind](job, config)


def _convert_checkpoint(job: Job) -> Converted:
    require_file(job.source, "checkpoint")
    with step("Reading the checkpoint"):
        checkpoint = run_worker(
            "describe", job.scratch, [], path=job.source, unsafe=job.options.unsafe_deserialization
        )
    if not (checkpoint["options"]["args"] or checkpoint["options"]["cfg"]):
        raise UserError(f"{job.source} holds no training options, so it is not from fairseq.")
    chose("checkpoint", job.source, "fairseq")
    return fairseq.convert(job, checkpoint)

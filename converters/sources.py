"""What SOURCE is, and which family converts it."""

import re
from dataclasses import replace
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json, require_file
from ct2serve.bundle.origin import ConvertOptions
from ct2serve.bundle.stamp import STAMP_FILE, read_stamp
from ct2serve.bundle.weights import WEIGHTS_FILE
from ct2serve.converters import archives, hub, toolchain
from ct2serve.converters.families import (
    adopted,
    argos,
    fairseq,
    m2m100,
    marian,
    mbart,
    opennmt,
    opus_mt,
    t5,
)
from ct2serve.converters.job import Converted, Job
from ct2serve.converters.languages import some
from ct2serve.converters.progress import chose, step
from ct2serve.converters.subprocesses import run_worker

# By the file that gives them away. These need neither torch nor transformers.
_BY_FILE = {
    WEIGHTS_FILE: adopted.convert,
    f"model/{WEIGHTS_FILE}": argos.convert,
    opus_mt.DESCRIPTION: opus_mt.convert,
}
_BY_MODEL_TYPE = {
    "marian": marian.convert,
    "m2m_100": m2m100.convert,
    "mbart": mbart.convert,
    "t5": t5.convert,
    "mt5": t5.convert,
}
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_CHECKPOINT_SUFFIXES = (".pt", ".pth", ".ckpt")
_FILE_SUFFIXES = (*_CHECKPOINT_SUFFIXES, ".bin", ".zip", ".argosmodel", ".gz", ".tgz", ".bz2")
# Among several checkpoints, the first pattern that matches exactly one file decides.
_PREFERRED = (
    (r".*", "the only one"),
    (r"checkpoint_best\..*", "the best"),
    (r"model\..*", "by its name"),
    (r"model_?0*1\..*", "the first of an ensemble; CTranslate2 runs one member"),
    (r"checkpoint_last\..*", "the last"),
)


def locate(options: ConvertOptions, scratch: Path) -> Path:
    """The file or folder on this disk that SOURCE stands for."""
    source = Path(options.source)
    if not source.exists():
        if not _HUB_ID.fullmatch(options.source) or source.suffix.lower() in _FILE_SUFFIXES:
            raise UserError(f"{source} does not exist.")
        toolchain.require_convert_extra()
        return hub.download_description(options.source, options.revision)
    if options.revision:
        raise UserError(f"--revision is for a Hugging Face id, and {source} is on this machine.")
    if archives.is_archive(source):
        archives.unpack(source, scratch / "unpacked", options.max_unpacked_gb * 1e9)
        source = scratch / "unpacked"
        while len(inside := _visible(source)) == 1 and inside[0].is_dir():
            source = inside[0]
    return source


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def convert_source(job: Job) -> Converted:
    folder = job.source
    if folder.is_file():
        return _convert_checkpoint(job)
    if (folder / STAMP_FILE).exists():
        made_from = (stamp := read_stamp(folder)) and stamp.source and stamp.source.location
        raise UserError(
            f"{job.options.source} is a bundle already, and can be served as it is. "
            f"To change it, convert its source again{f', {made_from}' if made_from else ''}."
        )
    if not job.options.checkpoint:
        for name, convert in _BY_FILE.items():
            if (folder / name).exists():
                return convert(job)
        path = folder / "config.json"
        config = read_json(path, "model config") if path.exists() else {}
        if "model_type" in config or job.from_hub:
            if (kind := config.get("model_type")) not in _BY_MODEL_TYPE:
                raise UserError(
                    f"{job.options.source} is a model of type {kind!r}. From Hugging Face, "
                    f"ct2serve converts {', '.join(_BY_MODEL_TYPE)}. If the repository holds a "
                    "checkpoint or a CTranslate2 folder, download it and pass its path."
                )
            toolchain.require_convert_extra()
            return _BY_MODEL_TYPE[kind](job, config)
    return _convert_checkpoint(replace(job, source=_choose_checkpoint(job), root=folder))


def _choose_checkpoint(job: Job) -> Path:
    found = {
        path.relative_to(job.source).as_posix(): path
        for pattern in ("*", "*/*", "*/*/*")
        for path in sorted(job.source.glob(pattern))
        if path.suffix.lower() in _CHECKPOINT_SUFFIXES and not path.name.startswith(".")
    }
    if not found:
        raise UserError(
            f"{job.options.source} holds no model: expected a checkpoint (*.pt), config.json "
            f"(Hugging Face), {opus_mt.DESCRIPTION} (OPUS-MT) or {WEIGHTS_FILE} (CTranslate2)."
        )
    asked = job.options.checkpoint
    for pattern, why in [(re.escape(asked), "as asked")] if asked else _PREFERRED:
        names = [name for name in found if re.fullmatch(f"(.*/)?{pattern}", name, re.IGNORECASE)]
        if len(names) == 1:
            chose("checkpoint", f"{names[0]}, of {len(found)}", f"{why}; --checkpoint")
            return found[names[0]]
    raise UserError(f"{job.options.source} holds {some(found)}. Name one with --checkpoint.")


def _convert_checkpoint(job: Job) -> Converted:
    require_file(job.source, "checkpoint")
    toolchain.require_convert_extra()
    unsafe = job.options.unsafe_deserialization
    packages = [toolchain.prepare_fairseq()] if unsafe else []
    with step("Reading the checkpoint"):
        checkpoint = run_worker("describe", job.scratch, packages, path=job.source, unsafe=unsafe)
    job.require_space(checkpoint["parameters"])
    options = checkpoint["options"]
    if options["args"] or options["cfg"]:
        chose("framework", "fairseq", job.source.name)
        return fairseq.convert(job, checkpoint)
    if options["opt"]:
        chose("framework", "OpenNMT-py", job.source.name)
        return opennmt.convert(job, checkpoint)
    raise UserError(
        f"{job.source} holds no training options, so it is from neither fairseq nor OpenNMT-py. "
        "For a Hugging Face model, pass its folder."
    )

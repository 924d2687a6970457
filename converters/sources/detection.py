"""What SOURCE is, and which family converts it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import FileKind
from ct2serve.bundle.files import read_optional_json, require_file
from ct2serve.bundle.stamp import STAMP_FILE, read_stamp
from ct2serve.bundle.weights import WEIGHTS_FILE
from ct2serve.converters.families import (
    argos,
    ct2_folder,
    eole,
    fairseq,
    m2m100,
    marian,
    marian_native,
    mbart,
    opennmt,
    sentence_encoder,
    t5,
)
from ct2serve.converters.job import ConversionPlan, Job
from ct2serve.converters.progress import chose, say, step
from ct2serve.converters.published import downloads
from ct2serve.converters.recipe.languages import first_few
from ct2serve.converters.sources import archives, unsupported, unused_settings
from ct2serve.converters.tools import toolchain
from ct2serve.converters.tools.subprocesses import run_script

Family = Callable[[Job], ConversionPlan]

# Families that one file identifies. These need neither torch nor transformers.
_BY_FILE = {
    WEIGHTS_FILE: ct2_folder.plan,
    f"model/{WEIGHTS_FILE}": argos.plan,
    marian_native.DESCRIPTION: marian_native.plan,
}
_BY_MODEL_TYPE = {
    "marian": marian.plan,
    "m2m_100": m2m100.plan,
    "mbart": mbart.plan,
    "t5": t5.plan,
    "mt5": t5.plan,
}
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_TORCH_SUFFIXES = (".pt", ".pth", ".ckpt")
_FILE_SUFFIXES = (*_TORCH_SUFFIXES, ".npz", ".bin", ".zip", ".argosmodel", ".gz", ".tgz", ".bz2")
_STAND_FOR_THEIR_FOLDER = (".json", ".safetensors")
# Among several checkpoints, the first pattern that matches exactly one file decides.
_PREFERRED = (
    (r".*", "the only one"),
    (r"checkpoint_best\..*|.*\.best-[\w-]+\.npz", "the best"),
    (r"model\.\w+", "by its name"),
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
        return downloads.download_description(options.source, options.revision)
    if options.revision:
        raise UserError(f"--revision is for a Hugging Face id, and {source} is on this machine.")
    if archives.is_archive(source):
        archives.unpack(source, scratch / "unpacked", options.max_unpacked_gb * 1e9)
        source = scratch / "unpacked"
        while len(inside := _visible(source)) == 1 and inside[0].is_dir():
            source = inside[0]
    elif source.is_file() and source.suffix.lower() in _STAND_FOR_THEIR_FOLDER:
        source = source.parent
    return source


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def plan_conversion(job: Job) -> ConversionPlan:
    """Find the source's family, and let it plan. This converts no weights."""
    asked = job.options.checkpoint
    if asked and not job.from_hub and (job.source / asked).is_dir():  # as Eole saves each step
        job, asked = replace(job, source=job.source / asked), None
    family = None if asked or job.source.is_file() else _family_of_folder(job)
    if not family and job.source.is_dir():
        job = replace(job, source=_choose_checkpoint(job, asked), root=job.source)
    plan = (family or _family_of_file(job.source))(job)
    for note in unused_settings.notes(job.folder, job.folders):
        say(note)
    return plan


def _family_of_folder(job: Job) -> Family | None:
    """The family that converts the folder, or None if it must be searched for a checkpoint."""
    folder, names, shown = job.source, job.file_names, job.options.source
    if (folder / STAMP_FILE).exists():
        made_from = (stamp := read_stamp(folder)) and stamp.source and stamp.source.location
        raise UserError(
            f"{shown} is a bundle already, and can be served as it is. "
            f"To change it, convert its source again{f', {made_from}' if made_from else ''}."
        )
    if job.from_hub:
        if downloads.weights_among(names) == [WEIGHTS_FILE]:
            return ct2_folder.plan
    elif family := next((f for name, f in _BY_FILE.items() if (folder / name).exists()), None):
        return family
    if "adapter_config.json" in names and not downloads.weights_among(names):
        adapter = read_optional_json(folder / "adapter_config.json")
        raise UserError(f"{shown} is {unsupported.adapter(adapter)}")
    if sentence_encoder.MODULES_FILE in names:
        return sentence_encoder.plan
    config = read_optional_json(folder / "config.json")
    if eole.is_config(config):
        toolchain.require_convert_extra()
        return partial(eole.plan, config=config)
    what = unsupported.by_files(names)
    if what and not downloads.weights_among(names) and not _checkpoints(folder):
        raise UserError(f"{shown} holds {what}")
    if "model_type" in config:
        if not (plan := _BY_MODEL_TYPE.get(str(config["model_type"]))):
            raise UserError(f"{shown} is {unsupported.by_config(config)}")
        toolchain.require_convert_extra()
        return partial(plan, config=config)
    if job.from_hub:
        raise UserError(
            f"{shown} holds {unsupported.listing(names)}, which is no model of transformers, Eole "
            "or CTranslate2. If it is a checkpoint or an archive, download it and pass its path."
        )
    return None


def _family_of_file(path: Path) -> Family:
    if what := unsupported.by_files({path.name}):
        raise UserError(f"{path} is {what}")
    return marian_native.plan if path.suffix.lower() in (".npz", ".yml") else _plan_torch_checkpoint


def _checkpoints(folder: Path, asked: str | None = None) -> dict[str, Path]:
    """The folder's checkpoints, by relative path.

    Marian's .npz files count only if there is no PyTorch checkpoint, or if the user named a file.
    """
    below = [p for pattern in ("*", "*/*", "*/*/*") for p in sorted(folder.glob(pattern))]
    below = [path for path in below if not path.name.startswith(".")]
    found = [path for path in below if path.suffix.lower() in _TORCH_SUFFIXES]
    if asked or not found:
        found += [p for p in below if p.suffix.lower() == ".npz" and ".optimizer." not in p.name]
    return {path.relative_to(folder).as_posix(): path for path in found}


def _choose_checkpoint(job: Job, asked: str | None) -> Path:
    if not (found := _checkpoints(job.source, asked)):
        raise UserError(
            f"{job.options.source} holds no model, only {unsupported.listing(job.file_names)}. "
            "Expected a checkpoint (*.pt, *.npz), config.json (Hugging Face, Eole) or "
            f"{WEIGHTS_FILE} (CTranslate2)."
        )
    for pattern, why in [(re.escape(asked), "as asked")] if asked else _PREFERRED:
        names = [n for n in found if re.fullmatch(f"(.*/)?({pattern})", n, re.IGNORECASE)]
        if len(names) == 1:
            chose("checkpoint", f"{names[0]}, of {len(found)}", f"{why}; --checkpoint")
            return found[names[0]]
    raise UserError(f"{job.options.source} holds {first_few(found)}. Name one with --checkpoint.")


def _plan_torch_checkpoint(job: Job) -> ConversionPlan:
    require_file(job.source, "checkpoint", {FileKind.PYTORCH})
    toolchain.require_convert_extra()
    unsafe = job.options.unsafe_deserialization
    packages = [toolchain.prepare_fairseq()] if unsafe else []
    with step("Reading the checkpoint"):
        checkpoint = run_script(
            "describe_checkpoint", job.scratch, packages, path=job.source, unsafe=unsafe
        )
    job.require_space(checkpoint["parameters"])
    options = checkpoint["options"]
    if options["args"] or options["cfg"]:
        chose("framework", "fairseq", job.source.name)
        return fairseq.plan(job, checkpoint)
    if options["opt"]:
        chose("framework", "OpenNMT-py", job.source.name)
        return opennmt.plan(job, checkpoint)
    raise UserError(
        f"{job.source} holds no training options, so it is from neither fairseq nor OpenNMT-py. "
        "For a Hugging Face model, pass its folder."
    )

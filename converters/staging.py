"""Putting a bundle in place whole, or not at all."""

import fcntl
import glob
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.model_files import is_model_file, model_files
from ct2serve.bundle.stamp import STAMP_FILE
from ct2serve.bundle.weights import WEIGHTS_FILE
from ct2serve.converters.progress import say

_REPLACED = "replaced"


def is_vacant(output: Path) -> bool:
    return not output.exists() or (output.is_dir() and not any(output.iterdir()))


def check_output(
    output: Path, force: bool, inputs: Iterable[Path], sentences: Path | None = None
) -> None:
    """Refuse, before any work, an output whose replacement would destroy something."""
    if output.is_mount() or output == Path.cwd():
        raise UserError(
            f"{output} cannot be replaced as a whole. Give --output a new folder inside it."
        )
    if is_vacant(output):
        return
    if not (output / WEIGHTS_FILE).exists() and not (output / STAMP_FILE).exists():
        raise UserError(
            f"{output} exists and is not a converted model, so it will not be replaced. "
            "Give --output a new folder."
        )
    if not force:
        raise UserError(f"{output} already holds a model. Pass --force to replace it.")
    Footprint().reads("the input", *inputs).replaces_folder(output).check()
    # A file that is not the model's is kept, so the sentences of a check may lie in the folder.
    footprint = Footprint().reads("the input", sentences)
    footprint.writes("the new model", *model_files(output)).check()


@contextmanager
def scratch_beside(output: Path) -> Iterator[Path]:
    """A working folder on the output's file system, so that a rename can move the bundle out."""
    made = [folder for folder in output.parents if not folder.exists()]
    output.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{output.name}.partial-"
    for earlier in output.parent.glob(f"{glob.escape(prefix)}*"):
        # Remove what a killed conversion left. One that is still running holds the lock on its
        # folder.
        with suppress(OSError), _locked(earlier):
            if any(earlier.iterdir()) and not (earlier / _REPLACED).exists():
                shutil.rmtree(earlier)
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=output.parent))
    try:
        with _locked(scratch, wait=True):
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def _locked(folder: Path, wait: bool = False) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if wait:
            # Where locks do not work, no other conversion removes the folder.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def publish(bundle: Path, output: Path, force: bool) -> None:
    """Move the bundle to `output`. Files of an old folder that are not the model's are kept."""
    replaced = bundle.with_name(_REPLACED)
    try:
        if force and output.exists():
            output.rename(replaced)
        bundle.rename(output)
    finally:
        if replaced.exists() and not output.exists():
            replaced.rename(output)
        for path in sorted(replaced.glob("*")):
            if not is_model_file(path):
                path.rename(output / path.name)
                say(f"Kept {path.name}, which was in the old folder and is not the model's.")

"""Putting a bundle in place whole, or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import STAMP_FILE
from ct2serve.bundle.weights import WEIGHTS_FILE


def is_vacant(output: Path) -> bool:
    return not output.exists() or (output.is_dir() and not any(output.iterdir()))


def check_output(output: Path, force: bool, inputs: Iterable[Path]) -> None:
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
    for path in inputs:
        if path.resolve().is_relative_to(output):
            raise UserError(f"Replacing {output} would delete {path}. Give --output a new folder.")


@contextmanager
def scratch_beside(output: Path) -> Iterator[Path]:
    """A working folder on the output's file system, so that a rename can publish from it."""
    output.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{output.name}.partial-", dir=output.parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def publish(bundle: Path, output: Path, force: bool) -> None:
    replaced = bundle.with_name("replaced")
    try:
        if force and output.exists():
            output.rename(replaced)
        bundle.rename(output)
    finally:
        if replaced.exists() and not output.exists():
            replaced.rename(output)

"""`ct2serve convert`, as a function."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.converters.checks.full_check import Check
from ct2serve.converters.convert import convert as make_bundle
from ct2serve.core.fields import refusal


def convert(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    force: bool = False,
    check: bool | str | os.PathLike[str] = False,
    check_pair: str | None = None,
    **flags: Any,
) -> Path:
    """Make a bundle at `output` from a checkpoint, a folder, an archive or a Hugging Face id.

    The keywords are the command's flags, such as `data_dir="data-bin"`. `check` is true, or a
    file of sentences. What was chosen is printed to standard error. Returns the bundle's folder.
    """
    try:
        options = ConvertOptions.model_validate({**flags, "from": os.fspath(source)})
    except ValidationError as error:
        raise refusal(error, ConvertOptions) from None
    sentences = None if isinstance(check, bool) else Path(check)
    wanted = Check.from_flags(sentences, check_pair) if check or check_pair else None
    make_bundle(options, Path(output), force, wanted)
    return Path(output)

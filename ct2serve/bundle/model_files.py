"""Which files in a model's folder are the model's. People keep notes and samples there too."""

import contextlib
import re
from pathlib import Path

MODEL_FILE = "the model's file"  # as a refusal names one
CONVERTER_FILES = re.compile(r"model\.bin|config\.json|vmap\.txt|(\w+_)?vocabulary\.(json|txt)")
_OUR_FILES = re.compile(r"ct2serve\.json|(shared|source|target)\.(spm|codes|tokenizer\.json)")


def is_model_file(path: Path) -> bool:
    return bool(CONVERTER_FILES.fullmatch(path.name) or _OUR_FILES.fullmatch(path.name))


def model_files(*folders: Path | None) -> list[Path]:
    return [path for folder in folders if folder for path in listed(folder) if is_model_file(path)]


def listed(folder: Path) -> list[Path]:
    """It is empty for what is no readable folder. Whoever needs the folder reports that."""
    with contextlib.suppress(OSError):
        return sorted(folder.expanduser().iterdir())
    return []

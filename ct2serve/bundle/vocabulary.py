"""The vocabularies and special tokens that CTranslate2 stores beside model.bin."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.weights import Header


@dataclass(frozen=True)
class SpecialTokens:
    """A model's special tokens, and which of them CTranslate2 adds without being asked."""

    unknown: str
    start: str
    end: str
    runtime_adds_end: bool  # to the source
    # If false, the target prefix's first token starts the decoder, and is not part of the output.
    runtime_starts_decoder: bool
    runtime_adds_start: bool = False  # to the source
    decoder_start: str | None = None  # if the model names one


def vocabulary_file(folder: Path, side: str) -> Path:
    for stem in (
        "shared_vocabulary",
        f"{side}_vocabulary",
        "vocabulary",
    ):  # the last is an encoder's
        for path in (folder / f"{stem}.json", folder / f"{stem}.txt"):
            if path.exists():
                return path
    raise UserError(f"{folder} has no {side} vocabulary. Copy the whole model folder again.")


def read_vocabulary(folder: Path, side: str) -> list[str]:
    """The tokens of the `source` or `target` side, in the order of their ids."""
    path = vocabulary_file(folder, side)
    if path.suffix == ".json":
        return list(_read_json(path))
    return read_text(path, "vocabulary").removesuffix("\n").split("\n")


def write_vocabulary(path: Path, tokens: list[str]) -> None:
    text = json.dumps(tokens, indent=2) if path.suffix == ".json" else "\n".join(tokens) + "\n"
    path.write_bytes(text.encode())


def read_special_tokens(folder: Path, header: Header) -> SpecialTokens:
    """Binary version 6 keeps these in config.json; older files keep a flag in model.bin."""
    if header.binary_version < 6:
        flags = {name for name, variable in header.variables.items() if variable.flag}
        starts = "user_decoder_start_tokens" not in flags
        adds_start, adds_end = "with_source_bos" in flags, "with_source_eos" in flags
        return SpecialTokens("<unk>", "<s>", "</s>", adds_end, starts, adds_start)
    config = _read_json(folder / "config.json")
    return SpecialTokens(
        config.get("unk_token", "<unk>"),
        config.get("bos_token", "<s>"),
        config.get("eos_token", "</s>"),
        bool(config.get("add_source_eos")),
        config.get("decoder_start_token", "<s>") is not None,
        bool(config.get("add_source_bos")),
        config.get("decoder_start_token"),
    )


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, "model file"))
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not valid JSON ({error}). Copy it again.") from None

"""The vocabularies and special tokens that CTranslate2 stores beside model.bin.

CTranslate2 trusts a vocabulary's name, and never compares its length with the weights. It loads a
wrong file without complaint and then translates wrongly, so such a file is refused here.
"""

import codecs
import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import PLAIN_TEXT, FileKind, kind_of
from ct2serve.bundle.files import WrongFile, read_json, read_text
from ct2serve.bundle.weights import WEIGHTS_FILE, Header, read_header

_UNUSED = "<blank>"  # OpenNMT's padding, which is never looked up by its name
_SPECIAL = frozenset({"<unk>", "<s>", "</s>"})
_CRLF_SINCE = Version("3.3.0")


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
    """The tokens of the `source` or `target` side, in the order of their ids.

    They are checked against the weights, unless those are still to be downloaded.
    """
    header = read_header(folder) if (folder / WEIGHTS_FILE).exists() else None
    path = vocabulary_file(folder, side)
    tokens = _json_tokens(path) if path.suffix == ".json" else _text_tokens(path)
    sizes = [header and header.vocabulary_size(part) for part in ("encoder", "decoder")]
    if all(sizes) and path.stem == "vocabulary":
        raise WrongFile(
            f"CTranslate2 does not look for {path} in a translation model. If it serves both "
            f"sides, name it shared_{path.name}."
        )
    rows = sizes[side == "target"]
    if rows and not _fills(tokens, rows):
        raise WrongFile(
            f"{path} has {len(tokens):,} tokens, and {WEIGHTS_FILE} has {rows:,} on its {side} "
            "side, so the model would read or write the wrong words. Use the vocabulary that was "
            "converted with these weights, unchanged."
        )
    return tokens


def _fills(tokens: list[str], rows: int) -> bool:
    """CTranslate2 appends a missing unknown token. Empty lines at the end shift no other."""
    if "<unk>" not in tokens:
        return rows - len(tokens) in (0, 1)
    return len(tokens) >= rows and not any(tokens[rows:])


def _json_tokens(path: Path) -> list[str]:
    text = read_text(path, "vocabulary")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = text.strip().split("\n")
        unquoted = sum(not line.lstrip().startswith('"') for line in lines)
        if kind_of(path) is FileKind.TEXT and unquoted > max(1, len(lines) / 2):
            raise WrongFile(
                f"{path} has a token on each line, and is not JSON. Name it {path.stem}.txt."
            ) from None
        raise UserError(f"{path} is not valid JSON ({error}). Copy it again.") from None
    return _token_list(path, data)


def _token_list(path: Path, data: Any) -> list[str]:
    if isinstance(data, list) and all(isinstance(token, str) for token in data):
        return data
    is_table = isinstance(data, dict) and all(isinstance(id_, int) for id_ in data.values())
    found = "a tokenizer's table of ids, such as vocab.json" if is_table else "JSON of another kind"
    raise WrongFile(
        f"{path} is {found}, not CTranslate2's list of tokens. Use the vocabulary that was "
        f"converted with {WEIGHTS_FILE}, or run `ct2serve convert` on the original model."
    )


def _text_tokens(path: Path) -> list[str]:
    """As CTranslate2 reads them: only LF ends a line, so a token may hold a CR."""
    text = read_text(path, "vocabulary", PLAIN_TEXT)
    if kind_of(path) is FileKind.JSON:
        with contextlib.suppress(ValueError, RecursionError):  # tokens may only look like JSON
            _token_list(path, json.loads(text))
            raise WrongFile(
                f"{path} is a JSON vocabulary, which CTranslate2 would read as a token on each "
                f"line. Name it {path.stem}.json."
            )
    data = path.read_bytes()
    lines = data.decode("utf-8-sig").removesuffix("\n").split("\n")
    tokens = [line.removesuffix("\r") for line in lines] if _has_crlf(data) else lines
    if tokens != lines and not all(line.endswith("\r") for line in lines):
        raise WrongFile(
            f"{path} has Windows line ends on only some lines, or none after the last. CTranslate2 "
            "would take them for part of each token. Save it with LF line ends."
        )
    if data.startswith(codecs.BOM_UTF8) and tokens[0] != _UNUSED:
        raise WrongFile(
            f"{path} begins with a byte-order mark, which CTranslate2 would take for part of the "
            f"token {tokens[0]!r:.40}. Save it as UTF-8 without one."
        )
    lacking = _SPECIAL.difference(tokens)
    if spoilt := next((token for token in tokens if token.strip() in lacking), None):
        raise WrongFile(
            f"{path} has {spoilt!r:.40} in place of {spoilt.strip()!r}, and CTranslate2 would take "
            "it for another token. Save it with LF line ends, and with no spaces around its tokens."
        )
    return tokens


def _has_crlf(data: bytes) -> bool:
    """Whether most lines end in CRLF. In other files, a CR is part of its token."""
    return 2 * data.count(b"\r\n") > data.count(b"\n")


def misread_before(folder: Path) -> Iterator[tuple[Version, str]]:
    """Each release before which CTranslate2 would silently misread a vocabulary, and why."""
    for path in dict.fromkeys(vocabulary_file(folder, side) for side in ("source", "target")):
        if path.suffix == ".txt" and _has_crlf(path.read_bytes()):
            message = (
                f"{path} has Windows line ends, which CTranslate2 before {_CRLF_SINCE} takes for "
                "part of each token. Save it with LF line ends."
            )
            yield _CRLF_SINCE, message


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
    config = read_json(path := folder / "config.json", "model file")
    if "model_type" in config and "unk_token" not in config:
        raise WrongFile(
            f"{path} is the config of a Hugging Face model, not CTranslate2's. Use the one that "
            f"was converted with {WEIGHTS_FILE}, or run `ct2serve convert` on the original model."
        )
    return SpecialTokens(
        config.get("unk_token", "<unk>"),
        config.get("bos_token", "<s>"),
        config.get("eos_token", "</s>"),
        bool(config.get("add_source_eos")),
        config.get("decoder_start_token", "<s>") is not None,
        bool(config.get("add_source_bos")),
        config.get("decoder_start_token"),
    )

"""What a file really is, by its first bytes, and what its name says that it is."""

import codecs
import enum
import re
import zipfile
from collections.abc import Set
from fnmatch import fnmatch
from pathlib import Path

_HEAD = 1024
_DOWNLOAD = "Download the file itself again."


class FileKind(enum.Enum):
    """A kind of file: what to call it, and what to do with one that stands in another's place."""

    LFS_POINTER = "a Git LFS pointer", "Run `git lfs pull`, or download the real file."
    WEB_PAGE = (
        "a web page",
        "A download saved the site's error, login or preview page in its place. Download it again "
        "from the file's direct link, which on Hugging Face has /resolve/ in place of /blob/.",
    )
    EMPTY = "an empty file", "It was cut short. Copy or download it again."
    JSON = "a JSON file", f"If it holds a server's error, the download failed. {_DOWNLOAD}"
    TEXT = "a text file", f"If it holds a server's error, the download failed. {_DOWNLOAD}"
    CTRANSLATE2 = (
        "a CTranslate2 model",
        "Keep it as model.bin beside its vocabulary, and give ct2serve that folder.",
    )
    PYTORCH = (
        "a PyTorch file",
        "A new name does not convert it. Name a Hugging Face model's weights pytorch_model.bin, or "
        "a training checkpoint model.pt, and run `ct2serve convert` on its folder.",
    )
    SAFETENSORS = (
        "a safetensors file",
        "A new name does not convert it. Give it back its name, usually model.safetensors, and run "
        "`ct2serve convert` on its folder.",
    )
    NUMPY = (
        "a NumPy .npz file",
        "If it is a Marian model, name it model.npz and run `ct2serve convert` on its folder.",
    )
    MARIAN_BINARY = (
        "a model in Marian's binary format",
        "Run `ct2serve convert` on the .npz file that it was made from.",
    )
    GGUF = "a GGUF model for llama.cpp", "Convert the model that it was made from."
    HDF5 = "an HDF5 file, as TensorFlow saves weights", "Convert the model's PyTorch weights."
    ZIP = "a zip archive", "Unpack it, and use the files in it."
    TAR = "a tar archive", "Unpack it, and use the files in it."
    COMPRESSED = "a compressed file or archive", "Unpack it, and use what it holds."

    def __init__(self, description: str, step: str) -> None:
        self.description, self.step = description, step


PLAIN_TEXT = frozenset({FileKind.TEXT, FileKind.JSON, FileKind.EMPTY})
ARCHIVES = frozenset({FileKind.ZIP, FileKind.TAR, FileKind.COMPRESSED})

# The first that matches decides.
_SIGNATURES = {
    FileKind.EMPTY: rb"\Z",
    FileKind.TAR: rb".{257}ustar(\x0000|  \x00)",
    FileKind.LFS_POINTER: rb"version https://git-lfs\.",
    # An object store, such as S3, answers with an <Error> in XML.
    FileKind.WEB_PAGE: rb"(?i)\s*+(<\?xml[^>]*+>\s*+)?(<!doctype html|<html(>|\s++[a-z])|<error>)",
    # Before version 1.6, PyTorch wrote a series of pickles, of which the first is this number.
    FileKind.PYTORCH: rb"\x80.{1,10}\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19",
    FileKind.ZIP: rb"PK\x03\x04",
    # gzip, bzip2, xz, Zstandard, 7-Zip and RAR
    FileKind.COMPRESSED: rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    FileKind.GGUF: rb"GGUF.\x00",
    FileKind.HDF5: rb"\x89HDF\r\n",
    FileKind.SAFETENSORS: rb'.{4}\x00{4}\{\s*+"',  # the length of a JSON header, and that header
    FileKind.MARIAN_BINARY: rb"\x01\x00{7}",
    FileKind.CTRANSLATE2: rb".\x00{3}.\x00[A-Z]\w+\x00",  # a binary version, and a spec's name
    FileKind.JSON: rb'\s*+[\[{]\s*+"[^\n]',
}
_PYTORCH_ENTRY = re.compile(r"[^/]+/data\.pkl")

# The kinds that a file may be, by its name. Others promise nothing: *.pt may be Portuguese text.
_BY_NAME: dict[str, Set[FileKind]] = {
    "model.bin": {FileKind.CTRANSLATE2},
    "pytorch_model*.bin": {FileKind.PYTORCH},
    "*.safetensors": {FileKind.SAFETENSORS},
    "*.npz": {FileKind.NUMPY, FileKind.ZIP},
    "*.spm": set(),  # SentencePiece's models have no signature
    "*.model": {FileKind.TEXT},  # SentencePiece's again, or BPE codes in an Argos package
    **dict.fromkeys(("*.json", "*.yml", "*.yaml", "*.codes"), PLAIN_TEXT),
}


def promised_by(name: str) -> Set[FileKind] | None:
    """The kinds that a file of this name may be, or None if the name does not say."""
    return next((kinds for each, kinds in _BY_NAME.items() if fnmatch(name.lower(), each)), None)


def kind_of(path: Path) -> FileKind | None:
    """None for a file of no known kind, which its own reader must judge."""
    with path.open("rb") as file:
        head = file.read(_HEAD).removeprefix(codecs.BOM_UTF8)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return _kind_of_zip(path, head) if kind is FileKind.ZIP else kind
    return None if re.search(rb"[\x00-\x08\x0e-\x1f]", head) else FileKind.TEXT


def _kind_of_zip(path: Path, head: bytes) -> FileKind | None:
    """PyTorch and NumPy save zip archives too, which only the names in them tell apart."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        # The list of names is at the end, so a file that was cut short shows only its first.
        return FileKind.PYTORCH if b"/data.pkl" in head else None
    if any(map(_PYTORCH_ENTRY.fullmatch, names)):
        return FileKind.PYTORCH
    return FileKind.NUMPY if all(name.endswith(".npy") for name in names) else FileKind.ZIP

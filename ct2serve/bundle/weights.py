"""What model.bin says about itself, read without CTranslate2 and without its weights."""

import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import require_file

WEIGHTS_FILE = "model.bin"

_NEWEST_LAYOUT = 6
_DTYPES = {0: "float32", 1: "int8", 2: "int16", 3: "int32", 4: "float16", 5: "bfloat16"}
_DTYPES_BY_SIZE = {1: "int8", 2: "int16", 4: "float32"}  # before binary version 4
_TELLING_VARIABLES = (
    "decoder/projection/weight",
    "transformer/decoder/dense/kernel:0",  # the same in binary version 1, as TensorFlow names it
    "encoder/layer_0/ffn/linear_0/weight",
)
_EMBEDDINGS = ("{}/embeddings/weight", "{}/embeddings_0/weight", "transformer/{}/w_embs:0")


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    dtype: str
    flag: bool  # the value, for a one-byte scalar
    place: range = range(0)  # where its bytes are in the file


@dataclass(frozen=True)
class Header:
    """The format of a model.bin, and the name, shape and type of each variable in it."""

    binary_version: int
    spec: str
    revision: int
    variables: Mapping[str, Variable] = field(default_factory=dict, repr=False)

    def positions(self, side: str) -> int | None:
        """Rows in the position table of the `encoder` or `decoder`: a hard limit on length."""
        table = self.variables.get(f"{side}/position_encodings/encodings")
        return table.shape[0] if table else None

    def vocabulary_size(self, side: str) -> int | None:
        """Rows in the embedding of the `encoder` or `decoder`, which has one for each token."""
        found = (self.variables.get(name.format(side)) for name in _EMBEDDINGS)
        return next((table.shape[0] for table in found if table and table.shape), None)

    @property
    def quantization(self) -> str:
        """The type of the output layer, or of an inner one if there is only an encoder."""
        for name in _TELLING_VARIABLES:
            if name in self.variables:
                return self.variables[name].dtype
        return "float32"


def read_header(folder: Path) -> Header:
    """Walk the file's index, which also shows whether it was cut short."""
    path = folder / WEIGHTS_FILE
    require_file(path, "CTranslate2 weights file")
    with path.open("rb") as file:
        try:
            binary_version = _number(file, "I")
            if not 0 < binary_version < 256:
                raise ValueError(binary_version)
            if binary_version > _NEWEST_LAYOUT:
                return Header(binary_version, "", 0)
            spec, revision = "TransformerSpec", 1  # version 1 stores neither
            if binary_version > 1:
                spec, revision = _string(file), _number(file, "I")
            return Header(binary_version, spec, revision, _variables(file, binary_version))
        except (struct.error, ValueError, KeyError):
            raise UserError(
                f"{path} is cut short, or is not a CTranslate2 model. Copy it again."
            ) from None


def _variables(file: BinaryIO, binary_version: int) -> dict[str, Variable]:
    variables = {}
    for _ in range(_number(file, "I")):
        name = _string(file)
        shape = tuple(_number(file, "I") for _ in range(_number(file, "B")))
        code, size = _number(file, "B"), _number(file, "I")
        dtype = _DTYPES.get(code, "unknown")
        if binary_version < 4:  # these store the size of an item, and the number of items
            dtype, size = _DTYPES_BY_SIZE[code], code * size
        place = range(file.tell(), file.tell() + size)
        if size == 1:
            variables[name] = Variable(shape, dtype, bool(_number(file, "B")), place)
        else:
            variables[name] = Variable(shape, dtype, False, place)
            file.seek(size, os.SEEK_CUR)
    if file.tell() > os.fstat(file.fileno()).st_size:
        raise ValueError("the last variable is cut short")
    for _ in range(_number(file, "I") if binary_version >= 3 else 0):
        alias = _string(file)
        variables[alias] = variables[_string(file)]
    return variables


def _number(file: BinaryIO, code: str) -> int:
    return int(struct.unpack(code, file.read(struct.calcsize(code)))[0])


def _string(file: BinaryIO) -> str:
    raw = file.read(_number(file, "H"))
    if not raw.endswith(b"\0"):
        raise ValueError("unterminated string")
    return raw[:-1].decode()

"""model.bin before binary version 4, which stores an item's size in place of its type."""

import struct

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Stamp
from ct2serve.bundle.weights import read_header
from ct2serve.core.models.folder import Folder

OUTPUT_LAYER = {1: "transformer/decoder/dense/kernel:0", 2: "decoder/projection/weight"}


def write_weights(folder, version, item_size):
    def text(name):
        return struct.pack("H", len(name) + 1) + name.encode() + b"\0"

    data = struct.pack("I", version)
    data += text("TransformerBase") + struct.pack("I", 2) if version > 1 else b""
    data += struct.pack("I", 1) + text(OUTPUT_LAYER[min(version, 2)])
    data += struct.pack("=BIIBI", 2, 3, 4, item_size, 12) + bytes(12 * item_size)
    (folder / "model.bin").write_bytes(data + struct.pack("I", 0) * (version > 2))
    return folder / "model.bin"


@pytest.mark.parametrize(
    ("version", "item_size", "expected"), [(1, 2, "int16"), (2, 1, "int8"), (3, 4, "float32")]
)
def test_the_stored_type_is_read_and_a_cut_file_is_found(version, item_size, expected, tmp_path):
    path = write_weights(tmp_path, version, item_size)
    assert read_header(tmp_path).quantization == expected
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(UserError, match="cut short"):
        read_header(tmp_path)


def test_the_weights_overrule_a_stamp_that_calls_them_float32(tmp_path):
    write_weights(tmp_path, 2, 1)
    stamp = Stamp.model_construct(quantization="float32")
    assert Folder(tmp_path, stamp=stamp, header=read_header(tmp_path)).precision[0] == "int8"

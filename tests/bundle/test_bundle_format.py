"""The stamp, the header of model.bin and the codec, on a bundle from the real converter."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from packaging.version import Version

from ct2serve.bundle import runtimes
from ct2serve.bundle.codec import Codecs
from ct2serve.bundle.convert_options import ConvertOptions, convert_command
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import read_stamp
from ct2serve.bundle.weights import read_header
from support.stamps import restamp


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "copy")


def test_the_header_agrees_with_the_stamp(bundle):
    header, stamp = read_header(bundle), read_stamp(bundle)
    assert (header.spec, header.quantization) == ("TransformerSpec", "float32")
    assert (header.binary_version, header.revision) == (stamp.binary_version, stamp.spec_revision)
    assert header.positions("encoder") == 128


@pytest.mark.parametrize("kept", [0, 3, 29, 5000, -1])
def test_cut_weights_are_found_without_loading_them(kept, copy):
    (copy / "model.bin").write_bytes((copy / "model.bin").read_bytes()[:kept])
    with pytest.raises(UserError, match="cut short"):
        read_header(copy)


def test_a_stamp_may_gain_fields_and_be_saved_on_windows(bundle, copy):
    restamp(copy, licence="MIT")
    path = copy / "ct2serve.json"
    path.write_bytes(json.dumps(json.loads(path.read_text()), indent=1).encode("utf-8-sig"))
    assert read_stamp(copy) == read_stamp(bundle)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"format_version": 2}, "a newer ct2serve wrote it"),
        ({"converter_version": "new"}, "converter_version = 'new'"),
        ({"languages": []}, "languages"),
    ],
)
def test_a_stamp_that_cannot_be_trusted_is_refused(changes, expected, copy):
    restamp(copy, **changes)
    with pytest.raises(UserError, match=expected):
        read_stamp(copy)


def test_an_unknown_part_of_the_recipe_is_refused(copy):
    restamp(copy, recipe=read_stamp(copy).recipe | {"truecase": True})
    with pytest.raises(UserError, match="does not know: truecase"):
        read_stamp(copy).parsed_recipe()


def test_the_codec_leaves_the_end_token_to_a_runtime_that_adds_it(bundle):
    codec = Codecs(bundle, read_stamp(bundle).parsed_recipe()).for_pair("en", "de")
    assert codec.frame(codec.pieces("The dog.")) == ["The", "dog", "."]
    assert codec.overhead == 1
    assert codec.unknown(["The", "Ω"]) == ["Ω"]


def test_the_codec_refuses_a_language_token_that_the_model_lacks(bundle):
    stamp = read_stamp(bundle)
    tokens = {"target_prefix": ("{target}",), "language_tokens": {"de": "[de_DE]"}}
    codecs = Codecs(bundle, stamp.parsed_recipe().model_copy(update=tokens))
    with pytest.raises(UserError, match=r"needs '\[de_DE\]'"):
        codecs.check(stamp.languages[0])


@pytest.mark.parametrize(
    ("name", "release", "cuda", "format"),
    [
        ("CUDA10.2", "2.24.0", "10.2", (5, 4)),
        ("3.3.0", "3.3.0", "11.0", (6, 6)),
        ("4.10.0", "4.10.0", "12.0", (6, 7)),
    ],
)
def test_what_a_runtime_needs_and_reads(name, release, cuda, format):
    found = runtimes.parse_runtime(name)
    assert found == Version(release)
    assert (runtimes.required_cuda(found), runtimes.newest_format(found)) == (cuda, format)


def test_the_recorded_flags_make_a_command():
    options = ConvertOptions.model_validate({"from": "x", "moses": False, "data_dir": "/my data"})
    words = shlex.split(convert_command("it's.pt", options.flags(), Path("out")))
    assert words[2:] == ["it's.pt", "--output", "out", "--data-dir", "/my data", "--no-moses"]

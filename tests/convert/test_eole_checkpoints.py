"""Eole checkpoints against Eole's own predictions."""

import shutil

import pytest
import safetensors.numpy

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import read_stamp
from support import converting
from support.converting import assert_matches, convert_here, converted, reference

PAIR = {"source_lang": "en", "target_lang": "de"}


@pytest.mark.parametrize(("given", "runtime"), [("config.json", None), (".", "cuda10.2")])
def test_tokens_and_output_equal_those_of_eole(given, runtime, eole_models, output):
    source = eole_models / "plain"
    convert_here(source / given, output, quantization="float32", runtime=runtime, **PAIR)
    assert_matches(output, reference(source))


def test_check_compares_a_model_of_newer_parts_with_eole(eole_models, tmp_path, output):
    flags = ["--source-lang", "en", "--target-lang", "de", "--checkpoint", "step_300"]
    result = converted(eole_models / "modern", output, *flags, *converting.check_flags(tmp_path))
    converting.assert_full_agreement(result)
    recipe = read_stamp(output).parsed_recipe()
    assert (recipe.source_prefix, recipe.target_prefix) == (("<from_en>",), ("<de>",))


def test_a_tensor_that_would_be_dropped_is_refused(eole_models, tmp_path, output):
    folder = shutil.copytree(eole_models / "plain", tmp_path / "model")
    tensors = safetensors.numpy.load_file(folder / "model.00.safetensors")
    tensors["encoder.adapter.weight"] = tensors["encoder.layer_norm.weight"]
    safetensors.numpy.save_file(tensors, folder / "model.00.safetensors")
    with pytest.raises(UserError, match=r"no place for 1 .* encoder\.adapter\.weight"):
        convert_here(folder, output, **PAIR)

"""OpenNMT-py checkpoints against OpenNMT-py's own translate command."""

import shutil

import pytest

from ct2serve.bundle.stamp import read_stamp
from support import converting
from support.converting import assert_matches, convert, converted, reference, refusal
from support.tiny_corpus import install, run_module

NAMES = ("prefixed", "joiners")
PAIR = ("--source-lang", "en", "--target-lang", "de")


@pytest.fixture(scope="module")
def made(opennmt_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("opennmt")
    check = converting.check_flags(folder)
    return folder, converting.two_at_a_time(
        lambda name: converted(opennmt_models / name, folder / name, *PAIR, *check), NAMES
    )


@pytest.mark.parametrize("name", NAMES)
def test_tokens_and_output_equal_those_of_opennmt(name, opennmt_models, made):
    folder, results = made
    converting.assert_full_agreement(results[name].result())
    assert_matches(folder / name, reference(opennmt_models / name))
    assert read_stamp(folder / name).converter == "ct2-opennmt-py-converter"


def test_a_checkpoint_of_opennmt_2_with_its_pickled_torchtext_fields(tmp_path, output):
    old = ("OpenNMT-py==2.3.0", "torchtext==0.5.0", "configargparse==1.10.2", "six==1.17.0")
    folder = tmp_path / "model"
    run_module("support.tiny_opennmt_2", folder, packages=[install(tmp_path / "old", *old)])
    result = converted(folder, output, *PAIR, *converting.check_flags(tmp_path))
    converting.assert_full_agreement(result)
    assert_matches(output, reference(folder))


def test_an_adopted_folder_is_asked_for_its_tokenizer_settings(
    opennmt_models, made, tmp_path, output
):
    plain = converting.unstamped(made[0] / "joiners", tmp_path / "plain")
    assert "--tokenizer-options" in refusal(convert(plain, output, *PAIR), output)
    settings = '{"mode": "aggressive", "joiner_annotate": true, "case_markup": true}'
    # So small a model's scores may not show that it takes no end token.
    converted(plain, output, *PAIR, "--tokenizer-options", settings, "--source-suffix", "")
    assert_matches(output, reference(opennmt_models / "joiners"))


def test_the_subword_model_is_asked_for(opennmt_models, tmp_path, output):
    alone = shutil.copy(next((opennmt_models / "prefixed").glob("*.pt")), tmp_path)
    assert "--sentencepiece-model" in refusal(convert(alone, output, *PAIR), output)

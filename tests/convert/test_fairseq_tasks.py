"""Each fairseq task against fairseq's own datasets and generator."""

import shutil

import pytest

from ct2serve.bundle.stamp import read_stamp
from support import converting
from support.converting import assert_matches, convert, converted, pairs, reference, refusal

BOTH, GERMAN = ["de", "fr"], ["de"]
CASES = {
    "lowercased": (GERMAN, []),
    "m2m100": (BOTH, []),
    "nllb": (BOTH, []),
    "mbart50": (BOTH, []),
    "replacing": (BOTH, []),
    "per_pair": (["fr"], ["--target-lang", "fr"]),
    "mbart25": (GERMAN, []),
}


@pytest.fixture(scope="module")
def made(fairseq_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    check = converting.check_flags(folder)
    return folder, converting.two_at_a_time(
        lambda name: converted(fairseq_models / name, folder / name, *CASES[name][1], *check), CASES
    )


@pytest.mark.parametrize("name", CASES)
def test_tokens_and_output_equal_those_of_fairseq(name, fairseq_models, made):
    folder, results = made
    converting.assert_full_agreement(results[name].result())
    targets = CASES[name][0]
    assert pairs(folder / name) == {("en", target) for target in targets}
    assert_matches(folder / name, reference(fairseq_models / name, targets))


def test_lower_case_and_sentencepiece_are_detected(made):
    tokenizer = read_stamp(made[0] / "lowercased").parsed_recipe().source_tokenizer
    assert (tokenizer.type, tokenizer.lowercase, tokenizer.moses) == ("sentencepiece", True, False)


def test_weights_for_each_pair_need_a_choice(fairseq_models, output):
    message = refusal(convert(fairseq_models / "per_pair", output), output)
    assert "en-de, en-fr" in message
    assert "--target-lang" in message


def test_the_wrong_one_of_two_dictionaries_is_refused_with_both_sizes(fairseq_models, output):
    short = fairseq_models / "m2m100" / "data_dict.128k.txt"
    size = len(short.read_text("utf-8").splitlines()) + 4 + 3
    message = refusal(convert(short.parent, output, "--fixed-dictionary", short), output)
    assert f"gives {size} ids" in message
    assert f"has {size + 8} rows" in message


def test_a_missing_list_of_languages_is_asked_for(fairseq_models, tmp_path, output):
    folder = shutil.copytree(fairseq_models / "mbart50", tmp_path / "model")
    (folder / "ML50_langs.txt").unlink()
    assert "ML50_langs.txt, which is not beside it" in refusal(convert(folder, output), output)

"""The choices that conversion makes from files and names alone."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import closest
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters.checks.full_check import Check, check_bundle
from ct2serve.converters.checks.samples import SAMPLES
from ct2serve.converters.job import Job
from ct2serve.converters.recipe import languages, subwords
from ct2serve.converters.recipe.dictionaries import find_sides, read_dictionary
from ct2serve.converters.recipe.tokenizer_json import sentencepiece_model
from ct2serve.converters.tools.toolchain import installed_version
from support.tiny_corpus import HELD_OUT, lines


def options(**flags):
    return ConvertOptions.model_validate({"from": "model.pt", **flags})


@pytest.mark.parametrize(
    "codes",
    [
        {"eng_Latn": "en", "arb_Arab": "ar", "ary_Arab": "ary", "swh_Latn": "sw"},
        {"zho_Hans": "zh", "zho_Hant": "zh-Hant", "ace_Arab": "ace-Arab", "ace_Latn": "ace"},
        {"en_XX": "en", "ar_AR": "ar", "tl_XX": "tl", "zh_CN": "zh"},
        {"fr": "fr", "fr_CA": "fr-CA", "ns": "nso", "cmn_Hant": "zh-Hant"},
    ],
)
def test_usual_codes(codes):
    assert languages.usual_codes(codes) == codes


def test_each_of_nllbs_languages_has_a_code_of_its_own_that_the_server_finds():
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as names

    codes = languages.usual_codes(names)
    assert len(set(codes.values())) == len(names) == 202
    wrong = [name for name in names if closest(name, codes.values())[1] != codes[name]]
    assert wrong == []


def test_a_flag_names_a_language_in_any_spelling():
    codes = languages.usual_codes(["eng_Latn", "deu_Latn", "zho_Hant"])
    assert languages.pick("EN, deu,zho_hant", codes, "target") == list(codes)
    with pytest.raises(UserError, match=r"no such target language. It has en, de, zh-Hant"):
        languages.pick("fr", codes, "target")


def test_flags_cannot_turn_a_model_round():
    with pytest.raises(UserError, match="cannot translate the other way"):
        languages.one_pair(options(source_lang="de", target_lang="en"), ("en", "de"))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.sets(st.permutations("abcd").map(lambda order: tuple(order[:2])), min_size=1))
def test_groups_hold_exactly_the_pairs(pairs):
    assert {pair for group in languages.grouped(pairs) for pair in group.pairs()} == pairs


def test_dictionary_rows_keep_fairseqs_ids(tmp_path):
    path = tmp_path / "dict.txt"
    path.write_text("a 9\nb\u00a0c 8\n\u2028 7\na 6 #fairseq:overwrite\n", "utf-8")
    assert read_dictionary(path).tokens == ("<overwritten:0>", "b\u00a0c", "\u2028", "a")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 9\nb\n", "line 2: expected a token"),
        ("a 9\na 8\n", "line 2: 'a' is in the dictionary twice"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_a_bad_dictionary_is_refused(text, expected, tmp_path):
    (tmp_path / "dict.txt").write_text(text)
    with pytest.raises(UserError, match=expected):
        read_dictionary(tmp_path / "dict.txt")


def test_languages_come_from_sizes_or_are_asked_for(tmp_path):
    def sides(rows, recorded=(None, None), **flags):
        return [s.language for s in find_sides(options(**flags), [tmp_path], recorded, rows)[:2]]

    (tmp_path / "dict.en.txt").write_text("a 1\n")
    (tmp_path / "dict.de.txt").write_text("a 1\nb 1\n")
    assert sides((6, 5)) == ["de", "en"]
    with pytest.raises(UserError, match=r"gives 5 ids.* has 13 rows"):
        sides((13, 6), ("en", "de"))
    with pytest.raises(UserError, match="cannot translate the other way"):
        sides((5, 6), ("en", "de"), source_lang="de", target_lang="en")

    (tmp_path / "dict.de.txt").write_text("b 1\n")
    with pytest.raises(UserError, match="Pass --source-lang and --target-lang"):
        sides((5, 5))
    (tmp_path / "train.de-en.de.idx").touch()
    assert sides((5, 5)) == ["de", "en"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["The", "@-@", "&quot;"], (True, True, True, False)),
        (["the", "&apos;s"], (True, False, True, True)),
        (["The", '"'], (True, False, False, False)),
        (["The", "the,", "the?"], (False, True, True, False)),
    ],
)
def test_moses_and_case_are_read_from_the_vocabulary(words, expected, tmp_path):
    merges = [f"{word[0]} {word[1:]}</w>\n" for word in words if len(word) > 1]
    (tmp_path / "code").write_text("#version: 0.2\n" + "".join(merges))
    spec, _ = subwords.find_tokenizers(options(), [tmp_path], (words, words))
    assert (spec.moses, spec.split_dashes, spec.escape, spec.lowercase) == expected


def test_t5s_sentencepiece_model_is_rebuilt_from_tokenizer_json(t5):
    from huggingface_hub import hf_hub_download

    saved = Path(hf_hub_download("google-t5/t5-small", "tokenizer.json")).read_bytes()
    rebuilt = SentencePieceProcessor(model_proto=sentencepiece_model(json.loads(saved)))
    real = SentencePieceProcessor(model_file=str(t5 / "shared.spm"))
    texts = [*(text for texts in SAMPLES.values() for text in texts), " ５ m²\u00a0 </s> 🎉"]
    assert rebuilt.encode(texts, out_type=str) == real.encode(texts, out_type=str)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [({"tokens": ["</s>"]}, "does not tokenise as"), ({"text": "Nein."}, "does not translate as")],
)
def test_check_refuses_a_bundle_that_differs(fault, expected, bundle, tmp_path, capsys):
    def original(asked):
        tokens = [[*asked.codec.pieces(text), "</s>"] for text in asked.texts]
        answers = zip(tokens, lines("de", HELD_OUT), strict=True)
        return [{"tokens": tokens, "text": text} | fault for tokens, text in answers]

    job = Job(options(), installed_version(), bundle, tmp_path, bundle)
    with pytest.raises(UserError, match=expected):
        check_bundle(job, read_stamp(bundle), original, Check(tuple(lines("en", HELD_OUT))))
    assert "0 of 12 (0%)" in capsys.readouterr().out

import pickle

import pytest
from pydantic import ValidationError

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers import load_subwords, load_tokenizer
from ct2serve.bundle.tokenizers.bpe import read_codes
from support.tiny_corpus import train_sentencepiece

CODES = "#version: 0.2\nt h\nth e</w>\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "codes").write_text(CODES)
    return lambda **fields: load_tokenizer(TokenizerSpec(**fields), tmp_path, "en")


@pytest.mark.parametrize(
    "data",
    [b"t h 90\nth e</w> 80\n", b"\xef\xbb\xbf#version: 0.2\r\nt h\r\n\r\nth e</w> \r\n\r\n"],
    ids=["fastBPE", "Windows"],
)
def test_codes_read_the_same_however_they_were_saved(data, tmp_path):
    (tmp_path / "codes").write_bytes(data)
    assert read_codes(tmp_path / "codes") == CODES


def test_codes_with_no_header_keep_the_older_rule(load, tmp_path):
    (tmp_path / "codes").write_text("t h\nth e\nthe </w>\n")
    assert load(type="bpe", codes="codes").encode("the then") == ["the", "the@@", "n"]


@pytest.mark.parametrize(
    ("text", "expected"), [("", "no merges"), ("t h\nsome other text\n", "line 2")]
)
def test_other_files_are_not_taken_for_codes(text, expected, tmp_path):
    (tmp_path / "codes").write_text(text)
    with pytest.raises(UserError, match=expected):
        read_codes(tmp_path / "codes")


def test_moses_and_bpe_are_undone_exactly_once(load):
    tokenizer = load(type="bpe", codes="codes", moses=True)
    text = 'It\'s the well-known "lab" & more.'
    tokens = tokenizer.encode(text)
    assert "@-@" in " ".join(tokens).replace("@@ ", "")
    assert tokenizer.decode(tokens) == text
    assert tokenizer.decode(["the", "th@@"]) == "the th"
    assert tokenizer.decode(["&amp;quot;"]) == "&quot;"


def test_a_very_long_word_comes_back_whole(load):
    tokenizer = load(type="bpe", codes="codes")
    assert tokenizer.decode(tokenizer.encode("the" * 400)) == "the" * 400


def test_punctuation_is_made_plain_and_numbers_are_left(load):
    tokenizer = load(type="none", normalize=True, replace={"。": "."})
    assert tokenizer.encode("„Go“ – 10\u00a0000。") == ['"Go"', "-", "10", "000."]


def test_sentencepiece_decodes_bytes_and_keeps_underscores(load, tmp_path):
    train_sentencepiece(tmp_path / "spm", byte_fallback=True)
    tokenizer = load(type="sentencepiece", model="spm")
    assert "<0xE9>" in tokenizer.encode("雨")
    assert tokenizer.decode(tokenizer.encode("雨 my_file")) == "雨 my_file"
    assert tokenizer.decode(["▁the", "▁stranger"]) == "the stranger"


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "bpe", "codes": "codes"},
        {"type": "sentencepiece", "model": "spm"},
        {"type": "pyonmttok", "codes": "codes", "options": {"joiner_annotate": True}},
        {"type": "pyonmttok", "model": "spm", "mode": "none"},
    ],
    ids=["bpe", "sentencepiece", "pyonmttok with bpe", "pyonmttok with sentencepiece"],
)
def test_a_pickled_tokenizer_needs_none_of_its_files(fields, tmp_path):
    (tmp_path / "codes").write_text(CODES)
    train_sentencepiece(tmp_path / "spm")
    original = load_subwords(TokenizerSpec(**fields), tmp_path)
    for name in ("codes", "spm"):
        (tmp_path / name).unlink()
    copy, text = pickle.loads(pickle.dumps(original)), "the other theme"
    assert copy.encode(text) == original.encode(text) != text.split()
    assert copy.decode(copy.encode(text)) == text


def test_pyonmttok_names_an_option_that_it_lacks(load):
    with pytest.raises(UserError, match="joiner_anotate"):
        load(type="pyonmttok", options={"joiner_anotate": True})


@pytest.mark.parametrize(
    "fields",
    [{"type": "bpe"}, {"type": "none", "model": "x"}, {"type": "none", "replace": {"ab": "c"}}],
)
def test_fields_must_suit_the_type(fields):
    with pytest.raises(ValidationError):
        TokenizerSpec(**fields)

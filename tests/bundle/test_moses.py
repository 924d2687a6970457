"""Our Moses tokenizer and detokenizer give exactly what sacremoses's own give."""

import functools
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacremoses import MosesDetokenizer, MosesTokenizer

from ct2serve.bundle.tokenizers.moses import LETTERS, WordJoiner, WordSplitter

LANGUAGES = ["en", "de", "fr", "cs", "fi", "ru", "zh"]
WORDS = [
    "a", "A", "s", "l", "is", "the", "The", "Jones", "Mr", "Prof", "No", "Art", "pp", "usw", "etc",
    "e.g", "U.S", "été", "Über", "Мир", "г", "Ωμέγα", "中文", "한", "नमस्ते", "ǂ", "ɐ", "e\u0301",
    "so", "1", "19", "5,300", "²", "DOT", "MULTI", "@-@", "&apos;", "&quot;", "&amp;", "%s",
    "..", "...",
]  # fmt: skip
SIGNS = [*".,''\"`-%&$()[]:;?!<|„“’…", "\t", "\u00a0", "\x01", "\u200b"]
PIECES = st.sampled_from(WORDS) | st.sampled_from(SIGNS) | st.just(" ") | st.sampled_from(" .',")
TEXTS = st.lists(PIECES, max_size=20).map("".join)
TOKENS = st.lists(st.sampled_from(WORDS) | st.sampled_from(SIGNS), max_size=12).map(" ".join)
SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)

# Kept between examples, so that most shapes are met again with other letters.
splitter, joiner = functools.cache(WordSplitter), functools.cache(WordJoiner)
tokenizer, detokenizer = functools.cache(MosesTokenizer), functools.cache(MosesDetokenizer)


@pytest.mark.parametrize("language", LANGUAGES)
@SEEDED
@given(text=TEXTS, dashes=st.booleans(), escape=st.booleans())
@example("'Tis the 'best' of the 1990's, Mr. Jones' No. 5 said. so did he.'", True, True)
@example("rock'n'roll and ro'ck'roll, 1' '2 a, ,b", True, True)
def test_the_tokens_are_sacremosess(language, text, dashes, escape):
    expected = tokenizer(language).tokenize(text, dashes, escape=escape)
    assert splitter(language, dashes, escape).split(text).split() == expected


@pytest.mark.parametrize("language", LANGUAGES)
@SEEDED
@given(words=TOKENS | TEXTS, escape=st.booleans())
@example("the Jones &apos; well @-@ known &apos; old home &apos; , l&apos; été 5 %", True)
def test_the_text_is_sacremosess(language, words, escape):
    expected = detokenizer(language).detokenize(words.split(), unescape=escape)
    assert joiner(language, escape).join(words) == expected


def test_sacremoses_takes_each_of_our_letters_for_one():
    letters = set(re.findall(f"[{LETTERS}]", "".join(map(chr, range(0x10000))))) | set("ǂɐƎ")
    rules = MosesTokenizer
    assert letters <= set(rules.IsAlpha) & set(rules.IsAlnum) - set(rules.IsN)
    assert "ɐ" in rules.IsLower and "Ǝ" not in rules.IsLower

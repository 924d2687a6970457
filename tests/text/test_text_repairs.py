"""Faulty output is tried again once, then flagged; and alternatives."""

import dataclasses

import pytest

from ct2serve.bundle.tokenizers.base import Lowercased
from ct2serve.bundle.tokenizers.pretokenized import Pretokenized
from support.fake_model import FakeModel, Words, codes, shouting

SHORT = "The dog sleeps."
LONG = "The old man walked to the big market, and his wife stayed at home with the dog"


def faulty_once(output):
    outputs = [output]
    return FakeModel(lambda sentence: outputs.pop() if outputs else shouting(sentence))


FAULTS = [
    (SHORT, "Der Hund Hund Hund schläft.", "repetition"),
    (SHORT, "Der Hund und der und der und der Hund.", "repetition"),
    (SHORT, " ".join(f"w{n}" for n in range(99)), "truncated"),
    (SHORT, "", "untranslated"),
    ("It has 4,217 dogs.", "Es hat Hunde.", "number_missing"),
    (LONG, "Der Mann.", "too_short"),
    (LONG, LONG, "untranslated"),
]


@pytest.mark.parametrize(("text", "output", "code"), FAULTS)
def test_a_fault_is_repaired_by_another_way(text, output, code):
    model = faulty_once(output)
    result = model.translate(text)
    assert (result.text, codes(result)) == (text.upper(), [])
    assert model.asks[1] != model.asks[0]


@pytest.mark.parametrize(("text", "output", "code"), FAULTS[:-1])
def test_a_fault_that_stays_is_flagged(text, output, code):
    model = FakeModel(lambda _: output)
    result = model.translate(text)
    assert set(codes(result)) == {code}
    assert result.text
    assert model.rounds == 2


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("ha ha ha ha ha ha", "he he he he he he he"),
        ("No, no, no!", "Nein, nein, nein, nein!"),
        ("It costs 1,500,000 dollars at 5:30.", "Es kostet um halb sechs 1,5 Millionen."),
        ("It was 1984.", "كان ذلك ١٩٨٤."),
        (LONG, "老人走去大市场，他的妻子和狗留在家里"),
    ],
)
def test_sound_output_is_left_alone(text, output):
    model = FakeModel(lambda _: output)
    result = model.translate(text)
    assert (result.text, codes(result), model.rounds) == (output, [], 1)


@pytest.mark.parametrize("unknown", ["<unk>", "⁇"])
def test_an_unknown_token_that_nothing_settles_is_marked(unknown):
    result = FakeModel(lambda _: f"Der{unknown}Hund").translate(SHORT)
    assert (result.text, codes(result)) == ("Der\ufffdHund", ["unknown_token"])


def test_alternatives_are_whole_texts_with_their_spans():
    table = {
        "Hello X1.": ["Hallo X1.", "Hallo du.", "Tag X1.", "Hallo X1."],
        "Go.": ["Geh.", "Los."],
    }
    result = FakeModel(table.get).translate("- Hello {name}.\nGo.", alternatives=3)
    assert (result.text, result.score) == ("- Hallo {name}.\nGeh.", -0.5)
    assert [each.text for each in result.alternatives] == ["- Tag {name}.\nLos."]
    assert result.alternatives[0].score == pytest.approx((3 * -1.5 + 2 * -1.0) / 5)


def with_codec(function, **changes):
    model = FakeModel(function)
    model.codec = dataclasses.replace(model.codec, **changes)
    return model


def test_a_gap_in_a_copied_name_is_filled_from_the_source():
    model = with_codec(lambda _: "Zo⁇ ist da", target_vocabulary=frozenset(["▁Zo", "▁is", "▁here"]))
    result = model.translate("Zoë is here")
    assert (result.text, codes(result)) == ("Zoë ist da", [])


def test_a_piece_that_the_dictionary_lacks_is_spelt_in_smaller_ones():
    known = frozenset(["▁Per", "haps", "▁not", "not", "▁", '"'])
    model = with_codec(shouting, source_vocabulary=known)
    assert codes(model.translate("Perhaps “not”")) == []
    assert model.asks[0].source[:2] == ("▁Per", "haps")
    assert model.seen == ['Perhaps "not"']


def test_a_lower_case_model_gets_its_first_capital_back():
    model = with_codec(lambda s: f"der zug {s.split()[-1]}", source_tokenizer=Lowercased(Words()))
    assert model.translate("The Train {n}\nthe train {n}").text == "Der zug {n}\nder zug {n}"


def test_tokenised_text_reaches_the_model_as_it_is():
    tokenizers = dict.fromkeys(("source_tokenizer", "target_tokenizer"), Pretokenized())
    model = with_codec(shouting, pretokenized=True, **tokenizers)
    model.translate("It &apos;s un@@ well . Go")
    assert model.asks[0].source == ("It", "&apos;s", "un@@", "well", ".", "Go")

"""A glossary puts its terms into the model's own sentence."""

import re

import pytest

from ct2serve.text.protect.glossary import Glossary
from support.fake_model import FakeModel, codes, shouting

WORDS = {"a": "ein", "dog": "Hund", "dogs": "Hunde", "runs": "rennt", "on": "am", "beach": "Strand"}


def word_by_word(**changes):
    table = WORDS | changes
    return FakeModel(lambda text: re.sub(r"\w+", lambda w: table.get(w[0].lower(), w[0]), text))


@pytest.mark.parametrize("written", ["Hund", "Hundes", "Hundefutter"])
def test_a_term_that_the_model_writes_anyway_costs_nothing(written):
    model = word_by_word(dog=written)
    result = model.translate("A dog runs.", glossary=Glossary({"dog": "Hund"}))
    assert (result.text, model.seen) == (f"ein {written} rennt.", ["A dog runs."])


def test_the_models_own_word_is_replaced_with_no_mask():
    model = word_by_word()
    terms = Glossary({"dog": "Köter", "beach": "Küste"})
    result = model.translate("A dog runs on a beach, a dog!", glossary=terms)
    assert (result.text, codes(result)) == ("ein Köter rennt am ein Küste, ein Köter!", [])
    assert not any("X1" in seen for seen in model.seen)


def test_an_article_that_the_model_gives_a_term_alone_is_not_replaced_with_it():
    table = {"A dog runs.": "Ein Hund rennt.", "dog": "Ein Hund.", "A runs.": "Ein läuft."}
    result = FakeModel(table.get).translate("A dog runs.", glossary=Glossary({"dog": "Köter"}))
    assert (result.text, codes(result)) == ("Ein Köter rennt.", [])


def test_a_term_gets_the_glossarys_capitals():
    result = word_by_word(dog="ipod").translate("A dog runs.", glossary=Glossary({"dog": "iPod"}))
    assert result.text == "ein iPod rennt."


def test_a_word_that_the_rest_of_the_sentence_explains_is_not_replaced():
    table = {
        "A man has a yak.": "Ein Mann hat etwas.",
        "yak": "Ein Mann.",
        "A man has a .": "Ein Mann hat.",
        "A man has a X1.": "Ein Mann hat ein X1.",
    }
    result = FakeModel(table.get).translate("A man has a yak.", glossary=Glossary({"yak": "Yak"}))
    assert (result.text, codes(result)) == ("Ein Mann hat ein Yak.", [])


def test_a_terms_own_number_or_bracket_is_no_fault():
    terms = Glossary({"dog 47": "Hund (alt"})
    result = word_by_word().translate("A dog 47 runs.", glossary=terms)
    assert (result.text, codes(result)) == ("ein Hund (alt rennt.", [])


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("Try Yahoo! Mail today.", "text", "TRY Post TODAY."),
        ("24/7", "text", "immer"),
        ("shopping\ncart", "text", "SHOPPING\nCART"),
        ("<td>shopping</td><td>cart</td>", "html", "<td>SHOPPING</td><td>CART</td>"),
        ("The <b>shopping cart</b> is full", "html", "THE <b>Korb</b> IS FULL"),
    ],
)
def test_terms_at_the_edges_of_segments(text, format, expected):
    terms = Glossary({"Yahoo! Mail": "Post", "24/7": "immer", "shopping cart": "Korb"})
    assert FakeModel(shouting).translate(text, glossary=terms, format=format).text == expected


def test_every_alternative_has_the_term():
    table = {"A dog runs.": ["Ein Hund rennt.", "Ein Tier rennt.", "Ein Hund läuft."]}
    model = FakeModel(lambda text: table.get(text, "Hund" if text == "dog" else "Es rennt."))
    result = model.translate("A dog runs.", glossary=Glossary({"dog": "Köter"}), alternatives=2)
    assert [each.text for each in result.alternatives] == ["Ein Köter läuft."]

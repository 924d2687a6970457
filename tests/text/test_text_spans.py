"""Protected spans, capitals and glossaries."""

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.config.glossary_file import parse_glossary
from ct2serve.text.protect.glossary import Glossary
from support.fake_model import FakeModel, codes, shouting


@pytest.mark.parametrize(
    "span",
    [
        "https://example.com/green-house?id=4&b=c#top", "https://en.wikipedia.org/wiki/Gate_(a)",
        "www.example.de/a", "example.com", "first.last+tag@mail.example.org", "report.pdf",
        "{name}", "{0:>5.2f}", "{}", "{{ user }}", "{% if a %}", "${x}", "%{n}", "$HOME",
        "{n, number, ::currency/EUR}", "%s", "%-5.2f", "%1$d", "%(n)d", "%lld",
        "`ls -l`", "``a b``", "my_file", "/usr/local/bin", r"C:\Users\me", "@someone", "#tag",
        "👩‍👩‍👧", "1️⃣", "🇩🇪", "m²", "1½", "&nbsp;", "</s>", "<unk>", "<2de>", ">>fra<<", "__en__",
        "eng_Latn", "⁇", "λόγος",
    ],
)  # fmt: skip
def test_a_span_is_masked_and_returns_exactly(span):
    model = FakeModel(shouting)
    assert model.translate(f"See ({span}), or {span} now.").text == f"SEE ({span}), OR {span} NOW."
    assert model.seen == ["See (X1), or X2 now."]


@pytest.mark.parametrize(
    "text", ["A 50% discount.", "It costs $5, e.g. today.", "If a < b and c > d.", "It is 5 °C."]
)
def test_ordinary_signs_are_left_to_the_model(text):
    model = FakeModel(shouting)
    model.translate(text)
    assert model.seen == [text]


def test_a_url_leaves_the_sentence_its_punctuation():
    model = FakeModel(shouting)
    model.translate("Go to https://a.org/b, then to https://a.org/c.")
    assert model.seen == ["Go to X1, then to X2."]


def test_a_span_that_touches_a_word_still_does():
    model = FakeModel(shouting)
    assert model.translate("%1$sClick here%2$s now").text == "%1$sCLICK HERE%2$s NOW"
    assert model.seen == ["X1 Click here X2 now"]


def test_a_typed_mask_is_not_taken_for_ours():
    assert FakeModel(shouting).translate("The X1 of {name}").text == "THE X1 OF {name}"


def test_named_placeholders_may_move_and_unnamed_ones_may_not():
    model = FakeModel(lambda sentence: " ".join(reversed(sentence.upper().split())))
    assert model.translate("{a} has {b}").text == "{b} HAS {a}"
    result = model.translate("%s has %d")
    assert (result.text, codes(result)) == ("%s HAS %d", ["translated_in_parts"])


def test_a_second_style_of_mask_is_tried():
    model = FakeModel(lambda sentence: sentence.upper().replace("X1", "").replace("7341", "7.341"))
    result = model.translate("Hello {name} and friends")
    assert (result.text, codes(result)) == ("HELLO {name} AND FRIENDS", [])


def test_only_the_lost_span_parts_the_sentence():
    model = FakeModel(lambda text: text.upper().replace("X2", "").replace("7354", "") + ".")
    result = model.translate("Give {a} to {b}, please")
    assert result.text == "GIVE {a} TO {b}, PLEASE"
    assert model.seen[-2:] == ["Give X1 to", "please"]


def test_words_that_the_model_cannot_read_are_reported():
    result = FakeModel(shouting).translate("The word λόγος is old.")
    assert codes(result) == ["unknown_characters"]
    assert "λόγος" in result.warnings[0].message


@pytest.mark.parametrize(
    ("text", "seen", "output"),
    [
        ("KEEP THIS DOOR CLOSED", "Keep this door closed", "KEEP THIS TÜR CLOSED"),
        ("I OPEN {name} DOOR", "I open X1 door", "I OPEN {name} TÜR"),
        ("Use 5 mW, not 5 MW door.", "Use 5 mW, not 5 MW door.", "Use 5 mW, not 5 MW Tür."),
        ("PDF", "PDF", "PDF"),
        ("これはNASAです", "これはNASAです", "これはNASAです"),
    ],
)
def test_capitals(text, seen, output):
    model = FakeModel(lambda sentence: sentence.replace("door", "Tür"))
    assert (model.translate(text).text, model.seen) == (output, [seen])


TERMS = Glossary(
    {"cart": "Korb", "shopping cart": "Warenkorb", "IT": "EDV", "Acme™": "Acme®", "雨": "R&<b>"}
)


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("The shopping  cart and a cart.", "text", "THE Warenkorb AND A Korb."),
        ("Cart", "text", "Korb"),
        ("A cartoon of it in IT.", "text", "A CARTOON OF IT IN EDV."),
        ("See https://a.org/cart or {cart}.", "text", "SEE https://a.org/cart OR {cart}."),
        ("Buy Acme™ now", "text", "BUY Acme® NOW"),
        ("A <b>shopping</b> cart is it", "html", "A <b>Warenkorb</b> IS IT"),
        ("<a title=cart>大雨だ</a>", "html", "<a title=cart>大R&amp;&lt;b&gt;だ</a>"),
    ],
)
def test_glossary(text, format, expected):
    assert FakeModel(shouting).translate(text, glossary=TERMS, format=format).text == expected


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ('cart,Korb\n"a, b","5"" c"\n', ","),
        ('\ufeffSource,Target\r\n\r\ncart, Korb,\r\n,\r\n"a, b","5"" c"', ","),
        ('cart\tKorb\r\na, b\t5" c\r\n', "\t"),
        ('"cart"\t"Korb"\n"a, b"\t"5"" c"', "\t"),
        ('note;target;source\nnew;Korb;cart\n;"5"" c";a, b', ","),
    ],
)
def test_glossary_files(text, delimiter):
    assert parse_glossary(text, delimiter) == {"cart": "Korb", "a, b": '5" c'}


@pytest.mark.parametrize(
    ("text", "problem"),
    [("a,b\nc;d", "Line 2.*between"), ("a,b\na,c", "Line 2.*two"), ("a,", "no translation")],
)
def test_a_bad_glossary_names_its_line(text, problem):
    with pytest.raises(BadRequest, match=problem):
        parse_glossary(text, ",")

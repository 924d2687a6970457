"""The last check of a finished sentence: its verdicts, its second tries and its properties."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.sentence import last_check
from support.fake_model import FakeModel, codes, shouting

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("source", "output", "code"),
    [
        ("The number 500 is running.", "Die Nummer 5000er läuft.", "number_missing"),
        ("The number 500 is running.", "Die Nummer 50000 läuft.", "number_missing"),
        ("The number 47 is running.", "Die Nummer 4440 läuft.", "number_missing"),
        ("We stayed 17 nights.", "Wir blieben Nächte.", "number_missing"),
        ("We stayed 7 nights.", "Wir blieben Nächte.", "number_missing"),
        ("It costs 3.50 now.", "Es kostet 4,50.", "number_missing"),
        ("It has 500 seats.", "Es hat 2.500 Sitze.", "number_missing"),
        ("The pool is 6 feet deep.", "Der Pool ist 6 Meter tief.", "unit_changed"),
        ("It costs $40.", "Es kostet 40 Euro.", "unit_changed"),
        ("We stayed in.", "The hotel was very clean and the staff were very helpful.", "too_long"),
        ("The dog (a pug) sleeps.", "Der Hund schläft.", "punctuation_missing"),
        ('He said "go" to me.', 'Er sagte "geh zu mir.', "punctuation_missing"),
        ("Go home.", "!", "too_short"),
    ],
)
def test_a_fault_is_found(source, output, code):
    assert last_check.faults(source, output, "de") == [code]


@pytest.mark.parametrize(
    ("source", "output", "language"),
    [
        ("We stayed 17 nights.", "Wir blieben siebzehn Nächte.", "de"),
        ("He came 3rd of 21.", "Il est troisième sur vingt et un.", "fr"),
        ("It has 12,500 seats.", "Il a 12\u202f500 places.", "fr"),
        ("It has 20 million users.", "它有2000万用户。", "zho_Hans"),
        ("It has 17 users.", "它有十七个用户。", "zh"),
        ("It has 7 users.", "Tha seachd aige.", "gd"),
        ("Come at 7 p.m. in the 1980s.", "Komm um 19 Uhr in den 80ern.", "de"),
        ("The pool is 6 feet deep.", "Der Pool ist 1,80 Meter tief.", "de"),
        ("It costs 40 pounds.", "Es kostet 40 £.", "de"),
        ('He called it "odd".', "Il l’a qualifié d’« étrange ».", "fr"),
        ('He called it "odd".', "Er nannte es »seltsam«.", "de"),
        ('He called it "odd".', "Er nannte es seltsam.", "de"),
        ("The boys' 5\" disk(s)", "Die 5-Zoll-Disketten der Jungen", "de"),
    ],
)
def test_a_sound_translation_passes(source, output, language):
    assert last_check.faults(source, output, language) == []
    assert last_check.mend(source, output) == output


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("« Je suis las.", "Je veux dormir."),
        ("« Je suis las. »", "« Je veux dormir. »"),
        ("Je suis las.", "Je veux dormir. »"),
    ],
)
def test_a_quotation_over_two_sentences_is_balanced(first, second):
    model = FakeModel({'"I am tired.': first, 'I want to sleep."': second}.get, target="fr")
    result = model.translate('"I am tired. I want to sleep."')
    assert (result.text, codes(result)) == ('"Je suis las. Je veux dormir."', [])
    assert model.rounds == 1


@pytest.mark.parametrize(
    ("source", "output", "mended"),
    [
        ('"Go home."', "« Rentre.", "« Rentre.»"),
        ('"Go home."', "Rentre.", '"Rentre."'),
        ("Go home.", "Rentre. »", "Rentre."),
        ('He said, "Go home.', "Il a dit : Rentre.", 'Il a dit : "Rentre.'),
        ("(See the list)", "Voir la liste)", "(Voir la liste)"),
        ("「帰れ。", '"Go home."', "“Go home."),
        ("field too large", "-Feld zu groß", "Feld zu groß"),
        ("minus five", "-5", "-5"),
        ("Home »", "Start »", "Start »"),
        ("Home »", "Start", "Start »"),
    ],
)
def test_marks_are_mended_where_their_place_is_certain(source, output, mended):
    assert last_check.mend(source, output) == mended


def dropping(pattern):
    return FakeModel(lambda text: re.sub(pattern, "", text).upper())


@pytest.mark.parametrize(
    ("text", "pattern", "expected", "warnings"),
    [
        ("Error: %s", r"^Error: (?=.)", "ERROR: %s", []),
        ("From: {name}", r"^From: (?=.)", "FROM: {name}", []),
        ("error: cannot open %s", r"^error: (?=.)", "ERROR: CANNOT OPEN %s", []),
        ("Hello {name}", r"^Hello (?=.)", "HELLO {name}", ["translated_in_parts"]),
        ("The index file %s is bad", r"^The index file (?=X)", "THE INDEX FILE %s IS BAD", []),
        ("We stayed 17 nights.", "17 ", "WE STAYED 17 NIGHTS.", []),
        ("The dog (a pug) sleeps.", r"\(.*\) ", "THE DOG (A PUG) SLEEPS.", []),
    ],
)
def test_what_a_model_drops_is_won_back(text, pattern, expected, warnings):
    result = dropping(pattern).translate(text)
    assert (result.text, codes(result)) == (expected, warnings)


def test_a_long_sentence_that_lost_a_number_is_tried_in_halves():
    text = "The old man walked to the big market in the town, " * 2 + "and he bought 17 apples."
    model = FakeModel(lambda s: (s.replace("17", "") if s == text else s).upper())
    result = model.translate(text)
    assert (result.text, codes(result), len(model.asks)) == (text.upper(), [], 3)


FIRST_HALF = "A late goal in the 14th minute put the home team in front of their old rivals,"
SECOND_HALF = "who had not lost one game on this ground since last spring."
WITHOUT_NUMBER = "Ein spätes Tor brachte die Mannschaft vor ihre alten Rivalen, die nie verloren."


def in_two_halves(first_half):
    table = {
        f"{FIRST_HALF} {SECOND_HALF}": WITHOUT_NUMBER,
        FIRST_HALF: first_half,
        SECOND_HALF: ", die hier seit dem Frühling kein Spiel verloren hatten.",
    }
    return FakeModel(table.get).translate(f"{FIRST_HALF} {SECOND_HALF}")


def test_one_comma_stands_between_two_halves():
    result = in_two_halves("Ein Tor in der 14. Minute brachte die Mannschaft vor ihre Rivalen,")
    assert "Rivalen, die hier" in result.text
    assert codes(result) == []


def test_a_second_try_that_leaves_words_untranslated_is_not_taken():
    result = in_two_halves("A late goal in the 14th minute put die Mannschaft vor ihre Rivalen,")
    assert (result.text, codes(result)) == (WITHOUT_NUMBER, ["number_missing"])


def test_an_invention_is_flagged_even_if_the_second_try_looks_sound():
    table = {"We stayed in.": "The hotel was very clean and the staff were very helpful."}
    result = FakeModel(lambda text: table.get(text, "Wir blieben")).translate("We stayed in.")
    assert (result.text, codes(result)) == ("Wir blieben.", ["too_long"])


def test_a_faulty_alternative_is_left_out():
    model = FakeModel(lambda _: ["Raum 17", "Raum 71", "Zimmer 17"])
    result = model.translate("Room 17", alternatives=2)
    assert [each.text for each in result.alternatives] == ["Zimmer 17"]


def test_a_warning_has_its_line_and_shows_no_stand_in():
    result = FakeModel(lambda _: "Raum X1").translate("Room {a}\n\nRoom {a} or 17")
    (warning,) = result.warnings
    assert (warning.code, warning.line) == ("number_missing", 3)
    assert "'Room … or 17'" in warning.message


def careless(seed):
    """Drops words, changes digits, and loses or adds brackets."""
    rng = random.Random(seed)

    def translate(sentence):
        tokens = re.findall(r"\w+|\S", shouting(sentence))
        kept = [token for token in tokens if rng.random() < rng.choice([0.3, 1, 1])]
        kept = [token + "1" if token.isdigit() and rng.random() < 0.3 else token for token in kept]
        return " ".join(kept + rng.choices("()", k=rng.choice([0, 0, 1])))

    return translate


PIECES = ["the dog", "cart", "Error:", "347", "58", "(red house)", "{name}", "%s", "λόγος", "STOP"]
SENTENCES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map(" ".join)
# The plain fast path, masks, tags and glossaries.
PATHS = st.sampled_from(
    [
        ("{}", {}),
        ("- {}\n", {}),
        ("<p>{}</p>", {"format": "html"}),
        ("# {}", {"format": "markdown"}),
        ("{}", {"glossary": Glossary({"cart": "Korb"})}),
        ("{}", {"alternatives": 2}),
    ]
)


def words(text):
    return re.findall(r"[^\W\d_]+", re.sub(r"\{name\}|%s|</?p>", "", text))


@SEEDED
@given(SENTENCES, PATHS, st.integers())
def test_words_in_give_words_out(sentence, path, seed):
    output = FakeModel(careless(seed)).translate(path[0].format(sentence), **path[1]).text
    assert bool(words(output)) == bool(words(sentence))


@SEEDED
@given(SENTENCES, PATHS, st.integers())
def test_numbers_and_brackets_are_kept_or_flagged(sentence, path, seed):
    result = FakeModel(careless(seed)).translate(path[0].format(sentence), **path[1])
    if "number_missing" not in codes(result):
        assert set(re.findall(r"\d+", sentence)) <= set(re.findall(r"\d+", result.text))
    if "punctuation_missing" not in codes(result):
        assert result.text.count("(") == result.text.count(")")
        assert "(" in result.text or "(" not in sentence


MARKED = st.lists(st.sampled_from([*"\"'“”«»()[]「」.,: ", "ab", "Cd", "17", "雨"])).map("".join)


@SEEDED
@given(MARKED, MARKED)
def test_mending_changes_no_word(source, output):
    letters = re.compile(r"\w")
    assert letters.findall(last_check.mend(source, output)) == letters.findall(output)


@SEEDED
@given(MARKED)
def test_a_faithful_translation_is_neither_flagged_nor_changed(source):
    output = source.strip().replace("ab", "xy")
    assert last_check.faults(source.strip(), output, "de") == []
    assert last_check.mend(source.strip(), output).replace(" ", "") == output.replace(" ", "")

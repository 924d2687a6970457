"""Labels and messages of programs: shortcut marks, ICU messages, options and escapes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyicumessageformat import Parser

from support.fake_model import FakeModel, codes, shouting


@pytest.mark.parametrize(
    ("label", "seen", "output", "expected"),
    [
        ("_Save", "Save", "Speichern", "_Speichern"),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("Save &as...", "Save as...", "Speichern unter", "&Speichern unter..."),
        ("Search and &replace", "Search and replace", "Suchen, ersetzen", "Suchen, e&rsetzen"),
        ("Pre_vious:", "Previous:", "Das Vorige.", "Das _Vorige:"),
        ("_Open %s", "Open X1", "X1 öffnen", "%s ö_ffnen"),
        ("_Save {s}", "Save X1", "X1 ablegen", "{s} _ablegen"),
        ("&File", "File", "Файл", "&Файл"),
        ("_Open…", "Open…", "開く…", "開く(_O)…"),
    ],
)
def test_a_label_is_translated_and_keeps_one_mark(label, seen, output, expected):
    result = FakeModel({seen: output}.__getitem__).translate(label)
    assert (result.text, codes(result)) == (expected, [])


def test_a_label_that_the_model_takes_for_a_name_is_tried_in_lower_case():
    model = FakeModel(lambda text: text.replace("save as", "speichern als"))
    assert model.translate("Save _As\n_Linux").text == "Speichern _als\n_Linux"


@pytest.mark.parametrize(
    "code",
    [
        "my_file", "Page_Up", "_GNU_SOURCE", "https://a.org/?a&b", "`a &b`", "&&", "--help",
        "--[no-]verify", "--color=auto", "-v", "-rf", "$(count)", "$t(common.open)", "$NAME$",
        ":warning:", ":attribute", "%<PRIu64>", "%m", "%{name}", "%<name>s", "%name%", "%count%",
        "%1$s", "%,d", "%1$,d", "%1$tY", "%.*s", "%Y-%m-%d", "%#@files@", "{{name}}", "open()",
        r"\u00e9", '"git restore --staged"',
    ],
)  # fmt: skip
def test_code_is_kept_and_the_words_around_it_are_translated(code):
    model = FakeModel(shouting)
    result = model.translate(f"Open {code} (now) or {code}, please")
    assert (result.text, codes(result)) == (f"OPEN {code} (NOW) OR {code}, PLEASE", [])
    assert model.seen == ["Open X1 (now) or X2, please"]


@pytest.mark.parametrize(
    "text",
    ["Our R&D team", "Rock & roll", "-I know.", "It was -5 at 10:30", "Wait--no", "A 5% drop"],
)
def test_prose_that_looks_like_code_reaches_the_model(text):
    model = FakeModel(shouting)
    assert (model.translate(text).text, model.seen) == (text.upper(), [text])


@pytest.mark.parametrize(
    ("text", "expected", "seen"),
    [
        ("git replace [-f] <object>", "git replace [-f] <object>", []),
        ("  -a, --all  show all", "  -a, --all  SHOW ALL", ["show all"]),
        (r"Not found.\nTry again.", r"NOT FOUND.\nTRY AGAIN.", ["Not found.", "Try again."]),
        (r"We will not\nshare it", r"WE WILL NOT\nSHARE IT", ["We will not X1 share it"]),
        ("{0} None|]1,Inf] Some", "{0} NONE|]1,Inf] SOME", ["None", "Some"]),
        ("Say yes|no now.", "SAY YES|NO NOW.", ["Say yes X1 no now."]),
        ("Found %d files in %s", "FOUND %d FILES IN %s", ["Found 7341 files in 7354"]),
    ],
)
def test_what_the_model_reads(text, expected, seen):
    model = FakeModel(shouting)
    assert (model.translate(text).text, model.seen) == (expected, seen)


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        (r"Don\'t delete the file.", "Nicht löschen.", "Nicht löschen."),
        (r"Don\'t delete the file.", "N'effacez pas.", r"N\'effacez pas."),
        (r"Don\'t press \"Go\".", 'Ohne "Los".', r"Ohne \"Los\"."),
        ("Don't ask {name}", "Rien d'X1", "Rien d’{name}"),
    ],
)
def test_escapes_are_read_and_written(text, output, expected):
    model = FakeModel(lambda _: output)
    result = model.translate(text)
    assert (result.text, codes(result)) == (expected, [])
    assert model.seen[0].startswith("Don't ")


@pytest.mark.parametrize(
    "marked",
    [
        "{n, plural, one {# <new message>} other {# <new messages>}}",
        "{n, plural, offset:1\r\n  =0 {<None>}\r\n  one {<One>}\r\n  other {# <new messages>}\r\n}",
        "<You have> {n, plural, one {<one file>} other {{n, number, #.#} <files>}} <in> {dir}.",
        "{g, select, male {<He has> {n, plural, =1 {<it>} other {# <dogs>}}.} other {<None>.}}",
        "{n, selectordinal, other {<It''s> '{'<this>'}' <or> {icu0}}} <for> {{name}}",
        "<Write> `{n, plural, other {# cats}}` <here>",
    ],
)
def test_each_branch_of_an_icu_message_is_translated(marked):
    parts = marked.replace(">", "<").split("<")
    expected = "".join(part.upper() if n % 2 else part for n, part in enumerate(parts))
    model = FakeModel(shouting)
    result = model.translate("".join(parts))
    assert (result.text, codes(result), model.rounds) == (expected, [], 1)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("{n, plural, one {a cat} other}", "text"),
        ("{n, plural,\n one {a cat}\n other {cats}", "text"),
        ("{n, plural, one {a cat} other {cats}}", "html"),
        ("{see the manual}", "text"),
        ("<your full name>", "text"),
    ],
)
def test_words_that_are_left_as_they_are_get_a_warning(text, format):
    result = FakeModel(shouting).translate(f"Look: {text}", format=format)
    assert (result.text, codes(result)) == (f"LOOK: {text}", ["untranslated"])
    assert text[:10] in result.warnings[0].message


def messages(inner):
    branches = st.lists(inner, min_size=2, max_size=2)
    return branches.map(lambda two: f"{{n, plural, one {{{two[0]}}}\n other {{{two[1]}}}}}")


WORDS = st.sampled_from(["the cat", "it''s", "don't go", "#", "{name}", "'{'", "Go.", "%s"])
TEXTS = st.recursive(WORDS, lambda inner: messages(inner) | st.lists(inner).map(" ".join))


def arguments(nodes):
    """A message's structure without its words."""
    return sorted(
        (node["name"], str({k: arguments(v) for k, v in node.get("options", {}).items()}))
        for node in nodes
        if isinstance(node, dict)
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(messages(TEXTS))
def test_a_model_that_writes_apostrophes_breaks_no_message(message):
    assert FakeModel(str).translate(message).text == message
    model = FakeModel(lambda text: " ".join(f"l'{word}" for word in text.upper().split()) + " d'")
    output = model.translate(message).text
    assert arguments(Parser().parse(output)) == arguments(Parser().parse(message))


@pytest.mark.parametrize(
    "words",
    ["in '<b>the box</b>' now", "in *'the box'* now", "in '%s boxes' now", "in 'a box'\nor not"],
)
def test_beside_an_icu_message_a_quotation_keeps_both_its_marks(words):
    result = FakeModel(shouting).translate("Put {n, plural, =1 {it} other {# dogs}} " + words)
    assert result.text.startswith("PUT {n, plural, =1 {IT} other {# DOGS}} IN ")
    assert result.text.lower().endswith(words)


def test_a_new_apostrophe_does_not_quote_the_syntax_of_an_icu_message():
    outputs = {"Ask X1 now": "Rien d'X1 ici", "it": "l'un'", "17 dogs": "l'17 chiens'"}
    result = FakeModel(outputs.get).translate("Ask {n, plural, =1 {it} other {# dogs}} now")
    assert result.text == "Rien d’{n, plural, =1 {l'un’} other {l’# chiens’}} ici"


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("The <b>image</b> isn't here", "text", "L’<b>image</b> n'est pas là"),
        ("The <b>image</b> isn''t {n, select, other {}}", "text", "L''<b>image</b> n''est pas"),
        ("The <b>image</b> isn't here", "html", "L'<b>image</b> n'est pas là"),
    ],
)
def test_a_new_apostrophe_does_not_quote_a_tag(text, format, expected):
    outputs = {
        "The image isn't here": "L'image n'est pas là",
        "The image isn't X1": "L'image n'est pas X1",
    }
    result = FakeModel(lambda words: outputs.get(words, words)).translate(text, format)
    assert result.text.startswith(expected) and codes(result) == []
    assert result.segments[0].text == result.text


def test_a_quoted_placeholder_stays_quoted_beside_a_new_apostrophe():
    model = FakeModel(lambda _: "Ouvrir X1 d'X2")
    assert model.translate("Open '{file}' of {name}").text == "Ouvrir '{file}' d’{name}"

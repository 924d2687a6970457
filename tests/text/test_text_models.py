"""The pipeline on real models. With `--runtime`, on that release of CTranslate2."""

import re

import pytest


@pytest.fixture(scope="module")
def toy(serve_module, bundle):
    return serve_module({"models": {"toy": {"path": str(bundle)}}})


@pytest.fixture(scope="module")
def real(serve_module, t5):
    return serve_module({"models": {"t5": {"path": str(t5), "compute_type": "float32"}}})


def translate(server, text, **fields):
    reply = server.client.post(
        "/translate", json={"text": text, "target": "de", **fields}, timeout=120
    )
    assert reply.status_code == 200, reply.text
    return reply.json()["translations"][0]


def test_layout_and_sentences(toy):
    result = translate(toy, "  The dog is small. The house is red.\r\n\r\n- THE GATE IS OPEN.\n")
    assert result["text"] == "  Das Hund ist klein. Das Haus ist rot.\r\n\r\n- DAS TOR IST OFFEN.\n"
    assert result["warnings"] == []


def test_a_model_that_can_keep_no_mask_loses_no_span(toy):
    result = translate(toy, "The dog is small {name} the house is red 東京.")
    assert re.findall(r"\{name\}|Haus|東京", result["text"]) == ["{name}", "Haus", "東京"]
    assert [w["code"] for w in result["warnings"]] == ["translated_in_parts", "unknown_characters"]


def test_tags_and_alternatives(toy):
    page = "<p>The dog sees the <b>red house</b>.</p>"
    result = translate(toy, page, format="html", alternatives=2)
    assert result["text"] == "<p>Das Hund sieht das <b>rot Haus</b>.</p>"
    assert result["alternatives"]
    assert all("<b>" in each["text"] and each["score"] < 0 for each in result["alternatives"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Open the window.", "Öffnen Sie das Fenster."),
        ("Austria is a small country.", "Österreich ist ein kleines Land."),
        ("KEEP THIS DOOR CLOSED", "HALTEN SIE DIESE TÜR GESCHLOSSEN"),
        ("We won. 🎉 The party starts soon.", "Wir haben gewonnen. 🎉 Die Party beginnt bald."),
        ("See https://a.org/green-house?b=4 today.", "Siehe https://a.org/green-house?b=4 heute."),
        ("Copy %s to %d folders", "Kopieren Sie %s in %d Ordner"),
        ("_Save", "_Speichern"),
        ("Search and &replace", "Suchen und E&rsetzen"),
        (
            "{n, plural, one {# person is waiting} other {# days}}",
            "{n, plural, one {# Person wartet} other {# Tage}}",
        ),
        ("Use --help for more.", "Verwenden Sie --help für mehr."),
        (r"Don\'t delete the file.", "Löschen Sie die Datei nicht."),
        ("The car\u00adpet is red.", "Der Teppich ist rot."),
    ],
)  # fmt: skip
def test_t5(real, text, expected):
    result = translate(real, text)
    assert (result["text"], result["warnings"]) == (expected, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Error: %s", r"Erreur ?: %s"),
        ("From: {name}", r"\w[\w ]*: \{name\}"),
        ("We stayed 17 nights.", r".* 17 .*"),
        ('"I am tired. I want to sleep."', r'"Je [^"«»]*\."'),
    ],
)
def test_t5_into_french_with_a_greedy_search(real, text, expected):
    result = translate(real, text, target="fr", beam_size=1)
    assert re.fullmatch(expected, result["text"])
    assert result["warnings"] == []


def test_t5_keeps_a_unit_or_warns(real):
    result = translate(real, "The pool is 6 feet deep.")
    assert "6 Fuß" in result["text"] or result["warnings"][0]["code"] == "unit_changed"


def test_a_glossary_changes_only_its_terms(toy):
    result = translate(toy, "The dog sees the red house.", glossary={"dog": "Köter"})
    assert (result["text"], result["warnings"]) == ("Das Köter sieht das rot Haus.", [])


def test_t5_puts_a_tag_on_the_inflected_word(real):
    result = translate(real, "<p>Press the <b>red</b>\n button &amp; wait.</p>", format="html")
    assert "die <b>rote</b> " in result["text"]


def test_t5_keeps_the_numbers_in_3000_words_with_no_full_stop(real):
    people, things = (
        ["farmer", "teacher", "child", "doctor", "driver"],
        ["books", "boxes", "chairs"],
    )
    numbers = [str(1001 + 7 * n) for n in range(250)]
    text = " ".join(
        f"and the {people[n % 5]} carried {number} {things[n % 3]} to a house near the river"
        for n, number in enumerate(numbers)
    )
    assert len(text.split()) == 3000
    output = translate(real, text, beam_size=1)["text"]
    assert sum(number in output for number in numbers) >= 0.9 * len(numbers)

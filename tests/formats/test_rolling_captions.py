"""Captions that show each line several times, as YouTube and live television write them."""

import pytest

from support.text_files import read, translated, written

YOUTUBE = """WEBVTT

00:00:00.200 --> 00:00:02.500 align:start position:0%
\x20
today<00:00:00.500><c> we</c><00:00:00.800><c> are</c><00:00:01.100><c> baking</c>

00:00:02.500 --> 00:00:02.510 align:start position:0%
today we are baking
\x20

00:00:02.510 --> 00:00:05.000 align:start position:0%
today we are baking
in<00:00:02.900><c> my</c><00:00:03.200><c> kitchen</c>

00:00:05.000 --> 00:00:05.010 align:start position:0%
in my kitchen
\x20

00:00:05.010 --> 00:00:07.000 align:start position:0%
in my kitchen
with<00:00:05.400><c> my</c><00:00:05.800><c> sister</c>
"""


def film(*texts):
    return "\n".join(
        f"{n + 1}\n00:00:{2 * n:02},000 --> 00:00:{2 * n + 1:02},950\n{text}\n"
        for n, text in enumerate(texts)
    )


def units(text, suffix=".srt"):
    return [unit.text for unit in read(text, suffix).units]


def test_youtube_lines_are_read_once_and_keep_their_word_times():
    assert units(YOUTUBE, ".vtt") == ["today we are baking in my kitchen with my sister"]
    output = written(YOUTUBE, ".vtt", "heute backen wir alle in meiner Küche mit Schwester")
    assert [line for line in output.splitlines()[1:] if line.strip() and "-->" not in line] == [
        "heute<00:00:00.500><c> backen</c><00:00:00.800><c> wir</c><00:00:01.100><c> alle</c>",
        "heute backen wir alle",
        "heute backen wir alle",
        "in<00:00:02.900><c> meiner</c><00:00:03.200><c> Küche</c>",
        "in meiner Küche",
        "in meiner Küche",
        "mit<00:00:05.400><c></c><00:00:05.800><c> Schwester</c>",
    ]


def test_youtube_lines_converted_to_srt_have_one_wording():
    def rolling(one, two, three):
        return film(one, f"{one}\n{two}", two, f"{two}\n{three}", three)

    text = rolling("today we are going to bake", "a loaf of bread with only", "three things")
    assert units(text) == ["today we are going to bake a loaf of bread with only three things"]
    output = written(text, ".srt", "heute werden wir einen Laib Brot mit nur drei Dingen backen")
    assert output == rolling("heute werden wir einen", "Laib Brot mit nur drei", "Dingen backen")


def test_television_lines_are_cut_into_sentences():
    def rolling(one, two, three):
        return film(f">> {one}", f">> {one}\n{two}", f"{two}\n{three}")

    text = rolling("GOOD EVENING AND WELCOME TO", "THE NEWS. THE STORM HAS", "CLOSED THE SCHOOLS.")
    assert units(text) == [
        "GOOD EVENING AND WELCOME TO THE NEWS.",
        "THE STORM HAS CLOSED THE SCHOOLS.",
    ]
    output = written(text, ".srt", "WILLKOMMEN BEI DEN NACHRICHTEN.", "DIE SCHULEN SIND ZU.")
    assert output == rolling("WILLKOMMEN BEI DEN", "NACHRICHTEN. DIE SCHULEN", "SIND ZU.")


def test_each_showing_of_a_line_keeps_the_tags_of_its_cue():
    screens = ["we go", "we go\nto <i>the</i> old", "we go\nto <i>the</i> old\nmill."]
    text = film(*(f"<font face='a b'>{screen}</font>" for screen in screens))
    expected = [screen.upper().replace("I>", "i>") for screen in screens]
    assert units(text) == ["we go to the old mill."]
    assert translated(text, ".srt") == film(*(f"<font face='a b'>{e}</font>" for e in expected))


def test_a_line_that_is_spelled_out_shows_the_start_of_its_translation():
    text = film("Good", "Good evening to", "Good evening to you.", "Good evening to you.\nSit.")
    output = written(text, ".srt", "Ich wünsche guten Abend.", "Sitz.")
    whole = "Ich wünsche guten Abend."
    assert output == film("Ich", "Ich wünsche guten", whole, f"{whole}\nSitz.")


def test_words_that_light_up_in_turn_have_one_wording():
    text = film("<u>We</u> go home.", "We <u>go</u> home.", "We go <u>home.</u>")
    assert written(text, ".srt", "Wir gehen heim.") == film(
        "<u>Wir</u> gehen heim.", "Wir <u>gehen</u> heim.", "Wir gehen <u>heim.</u>"
    )


@pytest.mark.parametrize(
    ("cues", "texts"),
    [
        (["I want", "I want", "to go home."], ["I want I want to go home."]),
        (["Run!", "Run!", "Run!"], ["Run!", "Run!", "Run!"]),
        (
            ["She said\nthank you", "thank you\nand left."],
            ["She said thank you thank you and left."],
        ),
        (["No.", "No. Never."], ["No.", "No. Never."]),
    ],
)
def test_a_line_that_is_said_twice_is_read_twice(cues, texts):
    assert units(film(*cues)) == texts


@pytest.mark.parametrize(
    "cues",
    [
        ["we go", "we go\non and", "on and\non and", "on and\non"],
        ["we go", "we go\non and", "on and", "on and\non and", "on and", "on and\non"],
    ],
)
def test_a_line_that_is_said_twice_in_rolling_captions_is_read_twice(cues):
    assert units(film(*cues)) == ["we go on and on and on"]


def test_captions_may_roll_in_one_part_of_a_programme():
    rest = ["Look at\nthe sky.", "It is blue.", "Is it?", "Yes."]
    text = film("We go", "We go\nto the", "to the\nmill.", *rest)
    assert units(text) == ["We go to the mill.", "Look at the sky.", *rest[1:]]

"""SRT and WebVTT."""

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.text.unit import Pair
from support.text_files import read, translated, written

SRT = """1
00:00:01,000 --> 00:00:02,500
<i>The dog is in
the old house.</i>

2
00:00:03,000 --> 00:00:04,000 X1:5
{\\an8}- Who is it?
- Agent 7
"""
VTT = """WEBVTT a title

NOTE a remark
of two lines

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.000 align:left
<v Ann>Salt &amp; water
"""


def film(*texts, pause=0):
    times = [(n * (1 + pause), n * (1 + pause) + 1) for n in range(len(texts))]
    return "\n".join(
        f"{n + 1}\n00:00:{start:02},000 --> 00:00:{end:02},000\n{text}\n"
        for n, (text, (start, end)) in enumerate(zip(texts, times, strict=True))
    )


def units(text):
    return [unit.text for unit in read(text, ".srt").units]


def test_a_cue_is_one_text_and_keeps_its_number_of_lines():
    assert units(SRT)[0] == "The dog is in the old house."
    expected = SRT.upper().replace("I>", "i>").replace("AN8", "an8")
    assert translated(SRT, ".srt") == expected


def test_webvtt_changes_only_in_its_cues():
    assert translated(VTT, ".vtt") == VTT.replace("Salt &amp; water", "SALT &amp; WATER")


def test_webvtt_names_its_new_language():
    header = "WEBVTT\nKind: captions\nLanguage: en\n"
    assert translated(header, ".vtt") == header.replace(": en", ": de")


def test_lines_in_the_same_tag_are_one_phrase():
    text = film("<i>I would</i>\n<i>never go.</i>")
    assert units(text) == ["I would never go."]
    assert translated(text, ".srt") == film("<i>I WOULD</i>\n<i>NEVER GO.</i>")
    assert translated(text, ".srt", str) == text


def test_a_sentence_over_two_cues_is_translated_whole():
    text = film("I told you that I would never", "give the money back.")
    [unit] = read(text, ".srt").units
    assert unit.text == "I told you that I would never give the money back."
    assert unit.location == "cues 1 to 2"
    output = written(text, ".srt", "Ich habe dir gesagt, dass ich das Geld nie zurückgebe.")
    assert output == film("Ich habe dir gesagt, dass ich das", "Geld nie zurückgebe.")
    assert translated(text, ".srt", str) == text


@pytest.mark.parametrize(
    ("cues", "texts"),
    [
        (
            ["Stop. I would", "never go. Not", "today."],
            ["Stop.", "I would never go.", "Not today."],
        ),
        (["<i>I would</i>", "{\\an8}<i>never go.</i>"], ["I would never go."]),
        (["I would...", "...never go."], ["I would never go."]),
        (["- Hi.\n- I gave it to", "Ann."], ["- Hi.", "I gave it to Ann."]),
        (["I would...", "Never mind."], ["I would...", "Never mind."]),
        (["I would", "- never go."], ["I would", "- never go."]),
        (["Chapter One", "It was dark."], ["Chapter One", "It was dark."]),
        (["<v Ann>I would", "<v Bob>never go."], ["I would", "never go."]),
        (["♪ I would ♪", "♪ never go ♪"], ["♪ I would ♪", "♪ never go ♪"]),
        (["♪ The sun goes down", "Who is it?"], ["♪ The sun goes down", "Who is it?"]),
        (["# The sun goes down", "and who is it?"], ["# The sun goes down", "and who is it?"]),
        (["I heard it say", "go home ♪"], ["I heard it say", "go home ♪"]),
        (["♪ The sun goes down\nWho is it?"], ["♪ The sun goes down", "Who is it?"]),
        (["♪ The sun goes down\nOver the hill ♪"], ["♪ The sun goes down Over the hill ♪"]),
        (["<i>The sun goes down</i>", "Who is it?"], ["The sun goes down", "Who is it?"]),
        (["MAN:\nGo away."], ["MAN:", "Go away."]),
        (["[door slams]\nGo away.\n(sighs)"], ["[door slams]", "Go away.", "(sighs)"]),
        (["I would\\Nnever go.\\N- Why?"], ["I would never go.", "- Why?"]),
    ],
)
def test_which_cues_share_a_sentence(cues, texts):
    assert units(film(*cues)) == texts
    assert translated(film(*cues), ".srt").upper() == film(*cues).upper()


def test_a_sentence_ends_at_a_long_pause_and_has_a_limit():
    assert units(film("I would", "never go.", pause=5)) == ["I would", "never go."]
    assert [len(text.split()) for text in units(film(*["on"] * 20))] == [8, 8, 4]


@pytest.mark.parametrize(
    ("cues", "new", "expected"),
    [
        (
            ["<i>I would...</i>", "<i>...go.</i>"],
            "Ich ginge.",
            ["<i>Ich...</i>", "<i>...ginge.</i>"],
        ),
        (
            ["I <b>do</b>", "go on."],
            ("So ", Pair("geh ich", "<b>", "</b>"), " ja."),
            ["So <b>geh</b>", "<b>ich</b> ja."],
        ),
        (["<i>Go</i>\n<i>on.</i>"], "Weiter.", ["<i>Weiter.</i><i></i>"]),
        (["I would", "never go."], "Niemals.", ["Niemals.", "Niemals."]),
        (["I would", "not go."], "我绝对不会去的。", ["我绝对不", "会去的。"]),
        (["Go\\Non."], "Geh weiter.", ["Geh\\Nweiter."]),
        (["Go\non."], "Weiter.", ["Weiter."]),
        (["Go\non."], "Alors ?", ["Alors ?"]),
    ],
)
def test_a_translation_is_spread_over_the_same_cues(cues, new, expected):
    assert written(film(*cues), ".srt", new) == film(*expected)


@pytest.mark.parametrize(("text", "suffix"), [(SRT, ".srt"), (VTT, ".vtt")])
def test_a_file_from_windows_gives_the_same_result(text, suffix):
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert translated(saved, suffix.upper()) == translated(text, suffix).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "suffix", "problem"),
    [
        (SRT.replace("03,000 -->", "3 seconds -->"), ".srt", "Line 7 "),
        ("Just prose.", ".srt", "Line 1 "),
        (SRT, ".vtt", "WEBVTT"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, suffix, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, suffix)


def test_a_drawing_is_kept_and_no_sentence_takes_its_numbers():
    drawing = "{\\an7\\p1}m 0 0 l 120 0 120 40\n0 40 b 5 5 10 10 20 20{\\p0}"
    text = film(drawing, "Where is the station?")
    assert units(text) == ["Where is the station?"]
    assert translated(text, ".srt") == film(drawing, "WHERE IS THE STATION?")


def test_signs_that_the_model_writes_are_escaped_in_webvtt():
    head = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
    text = head + "<i>It is less than five.</i>\n"
    output = translated(text, ".vtt", lambda _: "Es ist <fünf & --> R&D.")
    assert output == head + "<i>Es ist &lt;fünf &amp; --&gt; R&amp;D.</i>\n"
    assert [unit.text for unit in read(output, ".vtt").units] == ["Es ist <fünf & --> R&D."]


def test_an_escaped_tag_stays_text_in_webvtt():
    head = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
    output = translated(head + "&lrm;Type &lt;b&gt; and <b>go</b> on.", ".vtt")
    assert output == head + "&lrm;TYPE &lt;b&gt; AND <b>GO</b> ON."


def test_a_sentence_goes_on_in_a_cue_that_comes_before_the_last_has_gone():
    text = film("i would", "never go").replace("--> 00:00:01", "--> 00:00:03")
    assert units(text.replace("--> 00:00:02", "--> 00:00:05")) == ["i would never go"]

"""SubStation Alpha."""

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import RecordOptions
from ct2serve.text.unit import Pair
from support.text_files import read, sketch, translated, written

FORMAT = "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
HEAD = f"""[Script Info]
; A remark
Title: The old house
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Default,Arial,20

[Fonts]
fontname: house_0.ttf
[ABC]
!!%8A[EVENTS

[Events]
{FORMAT}"""


def event(text, start=0, end=None, style="Default", layer=0, name=""):
    times = f"0:00:{start:05.2f},0:00:{start + 1 if end is None else end:05.2f}"
    return f"Dialogue: {layer},{times},{style},{name},0,0,0,,{text}\n"


def script(*texts):
    return HEAD + "".join(event(text, second) for second, text in enumerate(texts))


def units(text, **options):
    return [sketch(unit.content) for unit in read(text, ".ass", **options).units]


def test_only_the_text_of_dialogue_changes():
    text = script("Well, where is it?") + event("A note.").replace("Dialogue", "Comment")
    assert translated(text, ".ass") == text.replace("Well, where is it", "WELL, WHERE IS IT")
    assert read(text, ".ass").units[0].location == "line 17"


@pytest.mark.parametrize(
    "events",
    [
        "Format: Style, End, Start, Text\nDialogue: Main,0:00:02.00,0:00:01.00,",
        FORMAT.replace("Layer", "Marked") + "Dialogue: Marked=0,0:00:01.00,0:00:02.00,*A,,0,0,0,,",
        "Dialogue: 0,0:00:01.00,0:00:02.00,Main,Ann,0,0,0,Banner;5,",
    ],
)
def test_the_text_is_found_by_the_format_line(events):
    head = f"[Script Info]\n\n[Events]\n{events}"
    assert translated(head + "Yes, go.", ".ssa") == head + "YES, GO."


@pytest.mark.parametrize(
    ("text", "texts", "expected"),
    [
        (r"{\an8}{Was: hello}Good day.{Ann}", ["Good day."], r"{\an8}{Was: hello}GOOD DAY.{Ann}"),
        (r"I would \Nnever go.", ["I would never go."], r"I WOULD \NNEVER GO."),
        (r"I would\nnever go.", ["I would never go."], r"I WOULD\nNEVER GO."),
        (r"- Who?\N- Me.", ["- Who?", "- Me."], r"- WHO?\N- ME."),
        (r"\h\hWalk 10\hkm.\h", ["Walk 10\u00a0km."], r"\h\hWALK 10\hKM.\h"),
        (r"Tea\h\h\hsoup", ["Tea", "soup"], r"TEA\h\h\hSOUP"),
        (r"Part one\N\Nthe end", ["Part one", "the end"], r"PART ONE\N\NTHE END"),
        (r"I {\i1}do{\i0} care.", ["I [do] care."], r"I {\i1}DO{\i0} CARE."),
        (r"{\i1}I {\i0}do{\i1} care.", ["I [do] care."], r"{\i1}I {\i0}DO{\i1} CARE."),
        (r"I {\b1\fs9}do{\r} care.", ["I [do] care."], r"I {\b1\fs9}DO{\r} CARE."),
        (r"I {\fs9}do care.", ["I do care."], r"I {\fs9}DO CARE."),
        (r"I{ha} do <it> so.", ["I do <it> so."], r"I{ha} DO <it> SO."),
        (r"G{\c&H1&}a{\c&H2&}t{\c&H3&}e", ["Gate"], r"G{\c&H1&}A{\c&H2&}T{\c&H3&}E"),
        (r"{\p1}m 0 0 l 9 9{\p0}Go up.", ["Go up."], r"{\p1}m 0 0 l 9 9{\p0}GO UP."),
        (r"{\p4}m 0 0 {\pos(1,1)}l 9 9", [], r"{\p4}m 0 0 {\pos(1,1)}l 9 9"),
        (r"{\k9}We {\k8}go {\k7}on.", ["We go on."], r"{\k9}WE {\k8}GO {\k7}ON."),
        (r"{\pos(1,1)}Ann\NHead Cook", ["Ann", "Head Cook"], r"{\pos(1,1)}ANN\NHEAD COOK"),
        (r"The end\N{\fs9}A film", ["The end", "A film"], r"THE END\N{\fs9}A FILM"),
        (r"The end\N{\fs9}2 films", ["The end", "2 films"], r"THE END\N{\fs9}2 FILMS"),
    ],
)
def test_the_model_reads_only_words_and_the_markup_comes_back(text, texts, expected):
    assert units(script(text)) == texts
    assert translated(script(text), ".ass") == script(expected)


def test_signs_that_the_model_writes_open_no_block_and_end_no_line():
    output = written(script("Go on."), ".ass", "Geh {da} C:\\Neu")
    assert output == script("Geh \\{da\\} C:\\\u2060Neu")


def test_a_sentence_goes_on_past_a_sign_and_another_speaker():
    def scene(first, sign, other, second):
        return (
            HEAD
            + event(second, 2, 4, name="Ann")
            + event(first, 0, 2, name="Ann")
            + event(sign, 1, 3, style="Sign")
            + event(other, 1.5, 2, name="Bob")
        )

    text = scene("I told you that I would never", "the bank", "what?", "give the money back.")
    assert units(text) == [
        "I told you that I would never give the money back.",
        "the bank",
        "what?",
    ]
    new = ["Ich habe dir gesagt, dass ich das Geld nie zurückgebe.", "die Bank", "was?"]
    assert written(text, ".ass", *new) == scene(
        "Ich habe dir gesagt, dass ich das", "die Bank", "was?", "Geld nie zurückgebe."
    )


def test_the_layers_and_frames_of_a_sign_have_one_wording_and_their_own_tags():
    def sign(words):
        return HEAD + "".join(
            event(rf"{{\pos({frame},9)}}" + words.format(layer), frame, layer=layer)
            for frame in range(3)
            for layer in range(2)
        )

    text = sign(r"The {{\bord{0}}}red{{\bord9}} door")
    assert units(text) == ["The [red] door"]
    output = written(text, ".ass", ("La porte ", Pair("rouge", r"{\bord0}", r"{\bord9}")))
    assert output == sign(r"La porte {{\bord{0}}}rouge{{\bord9}}")


def test_dialogue_that_is_doubled_for_an_effect_is_read_once():
    def doubled(*texts):
        return HEAD + "".join(
            event(text, second) + event(r"{\blur3}" + text, second, style="Glow")
            for second, text in enumerate(texts)
        )

    output = written(doubled("I would", "never go."), ".ass", "Ich ginge niemals.")
    assert output == doubled("Ich ginge", "niemals.")


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (["Please keep off", "the grass"], ["Please keep off the grass"]),
        (["Tea", "Soup", "Rice"], ["Tea", "Soup", "Rice"]),
        (["upstairs", "downstairs", "garden"], ["upstairs", "downstairs", "garden"]),
    ],
)
def test_signs_that_stand_together_are_joined_only_as_a_sentence(rows, texts):
    events = (event(rf"{{\pos(9,{at})}}{row}") for at, row in enumerate(rows))
    assert units(HEAD + "".join(events)) == texts


@pytest.mark.parametrize(
    "song",
    [
        [r"{\k20}so{\k30}ra {\k25}no", r"{\k20}e {\k30}to"],
        [r"{\pos(1,9)}so", r"{\pos(2,9)}ra", r"{\pos(3,9)}no"],
    ],
)
def test_karaoke_is_kept_with_a_warning(song):
    text = script("Listen.") + "".join(event(each, style="Song") for each in song)
    assert translated(text, ".ass") == text.replace("Listen", "LISTEN")
    [warning] = read(text, ".ass").warnings
    assert (warning.location, warning.notice.code) == ("line 18", "untranslated")
    assert f"{len(song)} events in the style 'Song'" in warning.notice.message


@pytest.mark.parametrize(
    ("choice", "texts"),
    [
        (RecordOptions(skip=("op *",)), ["Hello.", "Exit"]),
        (RecordOptions(fields=("Default",)), ["Hello."]),
        (RecordOptions(fields=("Sign v1.2",)), ["Exit"]),
    ],
)
def test_events_are_chosen_by_their_style(choice, texts):
    styles = {"*Default": "Hello.", "OP Romaji": "sora no", "Sign v1.2": "Exit"}
    text = HEAD + "".join(event(words, style=style) for style, words in styles.items())
    assert units(text, records=choice) == texts


def test_text_that_belongs_to_no_event_gets_a_warning():
    [warning] = read(script("I would\nnever go.") + "\n; A remark\n", ".ass").warnings
    assert (warning.location, warning.notice.code) == ("line 18", "untranslated")


def test_a_file_from_windows_gives_the_same_result():
    text = script(r"I would\Nnever", "go home.")
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert translated(saved, ".ASS") == translated(text, ".ass").replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Just prose.", r"Line 1 .* Expected \[Script Info\]"),
        (HEAD.replace("Effect, Text", "Text, Effect"), "Line 16 .* Text last"),
        (HEAD + "Dialogue: 0,0:00:01.00,Hello", "Line 17 .* 3 of the 10 fields"),
        (script("Hello").replace("0:00:01.00", "soon"), "Line 17 .* the time 'soon'"),
    ],
    ids=["prose", "format", "fields", "time"],
)
def test_a_malformed_file_is_refused_with_its_line(text, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, ".ass")

"""Lines, sentences and chunks."""

import pytest

from support.fake_model import FakeModel, codes, shouting


def sentences(text, language="en", **options):
    model = FakeModel(shouting, language, "xx")
    model.translate(text, **options)
    return model.seen


@pytest.mark.parametrize(
    "layout",
    [
        "  @!!!\r\n\r\n\t@.\n",
        "- @\n  * @\n+ [x] @\n\n•@",
        "1. @\r2) @\r\na) @\n(iv) @\n2.1. @",
        "## @\n> > @\u2028@\f",
        "@\t@    @ | @",
        "\ufeff@. 🎉 @.  @ 👍🏽",
    ],
)
def test_layout_comes_back_byte_for_byte(layout):
    model = FakeModel(shouting)
    assert model.translate(layout.replace("@", "Well done")).text == layout.replace(
        "@", "WELL DONE"
    )
    assert {seen.rstrip("!.") for seen in model.seen} == {"Well done"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        " ",
        "--",
        "7\n8\n2031",
        "€ 3,50 (+2%)",
        "https://example.com/a",
        "🎉",
        "{a} %s",
        "a" * 5000,
    ],
)
def test_nothing_to_translate_never_reaches_the_model(text):
    model = FakeModel(shouting)
    result = model.translate(text)
    assert (result.text, result.warnings, model.seen) == (text, (), [])


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "It rained. |We stayed in. |Nobody called."),
        ("en", "Ms. Lee met Dr. J. Smith at 7 p.m. ET today. |He paid $3.50."),
        ("en", '"It rained. |We left." |Then it stopped.'),
        ("en", '"Really?" he asked. |"Yes!" Ann replied.'),
        ("en", "it rained. |we left"),
        ("en", 'The 5" disk broke. |The 3" one did not.'),
        ("deu_Latn", "Im 19. Jahrhundert gab es z. B. Dampf. |Das ist lange her."),
        ("fr", "M. Dupont est là. |Il attend."),
        ("hi", "डॉ. शर्मा आए। |वे बैठे।"),
        ("ja", "雨です。|「帰ります。」と言った。"),
        ("zh", "他说：“你好。”|她走了。"),
    ],
)
def test_sentences(language, marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert sentences(marked.replace("|", ""), language) == expected


def test_a_wide_space_before_a_full_stop_does_not_panic_the_splitter():
    assert " ".join(sentences("Take plan B\u00a0. Then go.")) == "Take plan B . Then go."


def test_no_sentence_is_lost_or_joined_between_the_splitters_windows():
    many = [f"Sentence number {n} is here." for n in range(600)]
    assert sentences(" ".join(many)) == many


def test_without_splitting_a_line_is_one_segment():
    assert sentences("One. Two.\nThree.", split_sentences=False) == ["One. Two.", "Three."]


def test_join_lines_reads_on_only_inside_a_sentence():
    text = "It rained\r\n  all day.\nWe left\n\nNext\n- item"
    result = FakeModel(shouting).translate(text, join_lines=True)
    assert result.text == "IT RAINED ALL DAY.\nWE LEFT\n\nNEXT\n- ITEM"


def test_join_lines_keeps_the_quote_marks_and_the_signature_of_a_mail():
    mail = (
        "Dear customer,\nWe are sorry that we will\nnot send your order.\n\n"
        "> Could you please look the old invoice\n> up for me?\n> > It is\n> > lost.\n\n"
        "-- \nThe support team\nof the shop\n"
    )
    model = FakeModel(shouting)
    assert model.translate(mail, join_lines=True).text == (
        "DEAR CUSTOMER,\nWE ARE SORRY THAT WE WILL NOT SEND YOUR ORDER.\n\n"
        "> COULD YOU PLEASE LOOK THE\n> OLD INVOICE UP FOR ME?\n> > IT IS\n> > LOST.\n\n"
        "-- \nTHE SUPPORT TEAM\nOF THE SHOP\n"
    )
    assert "Could you please look the old invoice up for me?" in model.seen
    assert FakeModel(str).translate(mail, join_lines=True).text == mail


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("I met\nDr.\nLee today.", ["I met Dr. Lee today."]),
        ("A well-\nknown car\u00ad\npet.", ["A well-known carpet."]),
        ("Best regards\nAnn Lee\nGreen Street 12", ["Best regards", "Ann Lee", "Green Street 12"]),
        ("# Title\nwords\n-----\nname\tage\nmore", ["Title", "words", "name", "age", "more"]),
        ("You have\n{n, plural, other {dogs}}.", ["You have X1.", "dogs"]),
        ("今日は雨が\n降ります。", ["今日は雨が降ります。"]),
    ],
)  # fmt: skip
def test_which_lines_are_joined(text, seen):
    assert sentences(text, join_lines=True) == seen


@pytest.mark.parametrize(
    ("text", "format"), [("The car\u00adpet is red.", "text"), ("The car&shy;pet is red.", "html")]
)
def test_a_soft_hyphen_does_not_cut_its_word(text, format):
    assert sentences(text, format=format) == ["The carpet is red."]
    assert FakeModel(str).translate(text, format=format).text == text


def test_a_full_stop_after_a_tag_ends_a_sentence():
    text = "Call <em>op</em>. <em>globals</em> is a table."
    assert {"Call op.", "globals is a table."} <= set(sentences(text, format="html"))


def test_sentences_are_joined_as_the_target_joins_them():
    japanese = {"It is late.": "遅いです。", "Go home.": "帰ります。"}
    english = {value: key for key, value in japanese.items()}
    into, back = FakeModel(japanese.get, "en", "jpn_Jpan"), FakeModel(english.get, "ja", "en")
    assert (
        into.translate("It is late. Go home.\nGo home.").text == "遅いです。帰ります。\n帰ります。"
    )
    assert back.translate("遅いです。帰ります。").text == "It is late. Go home."
    page = back.translate("<b>遅いです。</b><i>帰ります。</i>", format="html")
    assert page.text == "<b>It is late.</b> <i>Go home.</i>"


@pytest.mark.parametrize("positions", [16, 64, 1024])
@pytest.mark.parametrize("split", [True, False])
def test_a_run_on_text_is_chunked_and_never_cut(positions, split):
    text = " ".join(f"word{n}" for n in range(3000))
    model = FakeModel(shouting, positions=positions)
    result = model.translate(text, split_sentences=split)
    assert (result.text, codes(result)) == (text.upper(), [])
    assert max(len(seen.split()) for seen in model.seen) <= 60


def test_chunks_end_at_the_best_boundary():
    clause = "the man saw the dog, and it saw " + "a very small old cat near " * 5 + "home;"
    assert set(sentences(" ".join([clause] * 6))) == {clause}


def test_a_document_takes_one_round():
    model = FakeModel(shouting)
    model.translate("<p>Hello {name}. See <b>this</b> page.</p><p>Good night.</p>", format="html")
    assert model.rounds == 1

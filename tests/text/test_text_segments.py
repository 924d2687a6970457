"""A result's segments, their warnings and scores, and the budget of second tries."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.core import pivot
from ct2serve.text.notices import MOST_OF_A_KIND, Notice, capped
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.sentence import tries
from ct2serve.text.unit import Code, Pair, Role, Unit
from support.fake_model import FakeModel, codes, shouting

BITS = [
    "The dog sleeps. ", "Go on", " ", "\n", "\r\n\r\n", "> ", "- ", "|", "**", "*", "`a b`", "<b>",
    "</b>", "<p>", '<img alt="A door">', "![A wall](a 'Its top')", "[see this]", "&amp;", "λόγος",
    "{n, plural, one {", "# cat", "} other {", "}}", "''", "{see below}", "_Save", "cart", "\\|",
    '---\ntitle: "Go \\"on\\". Now"\n---\n', "<svg><text>Some words</text></svg>", "\U00100000",
]  # fmt: skip


def pairs(result):
    return [(segment.source, segment.text) for segment in result.segments]


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("Go on.", "text", ["Go on."]),
        ("- Go on. Stop!\n\n42\tRest", "text", ["Go on.", "Stop!", "Rest"]),
        (
            "Say {n, plural, =1 {} other {# cats}}",
            "text",
            ["Say {n, plural, =1 {} other {# cats}}", "# cats"],
        ),
        ('<p title="Hi">Go <b>on</b>.</p>', "html", ["Hi", "Go <b>on</b>."]),
        (
            "---\ntitle: 'Go'\n---\n> Stop ![it](a) now",
            "markdown",
            ["Go", "Stop ![it](a) now", "it"],
        ),
    ],
)
def test_each_segment_has_its_source_and_its_part_of_the_translation(text, format, expected):
    result = FakeModel(shouting).translate(text, format, translate_attributes=True, segments=True)
    assert [segment.source for segment in result.segments] == expected
    for segment in result.segments:
        assert segment.text in result.text and segment.text != segment.source
        assert (segment.origin, segment.score) == ("model", -0.5)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(BITS), max_size=20).map("".join),
    st.sampled_from(["text", "html", "xml", "markdown"]),
)
def test_segments_are_ranges_of_the_source_and_change_no_translation(text, format):
    options = {"translate_attributes": True, "glossary": Glossary({"on cart": "Korb"})}
    result = FakeModel(shouting).translate(text, format, segments=True, **options)
    assert result.text == FakeModel(shouting).translate(text, format, **options).text
    assert all(each.source == text[each.start : each.end] != "" for each in result.segments)
    assert [each.start for each in result.segments] == sorted(s.start for s in result.segments)
    for private in "\U00100000\U00100001\ufdd0\ufdd3":
        assert result.text.count(private) == text.count(private)
        assert all(
            each.text.count(private) == each.source.count(private) for each in result.segments
        )


def test_a_warning_belongs_to_its_segment_each_time_that_it_arises():
    result = FakeModel(shouting).translate("See λόγος.\nGo on. See λόγος.\n{see below}")
    found = [[(w.code, w.line) for w in segment.warnings] for segment in result.segments]
    unknown = "unknown_characters"
    assert found == [[(unknown, 1)], [], [(unknown, 2)], [("untranslated", 3)]]
    assert result.segments[-1].origin == "kept"


@pytest.mark.parametrize(
    "text", ["", " ", "42", "λόγος", "one two three four five six seven eight nine"]
)
def test_what_was_not_translated_has_no_score(text):
    result = FakeModel(str).translate(text, alternatives=1, segments=True)
    assert (result.text, result.score) == (text, None)
    assert all((each.origin, each.score) == ("kept", None) for each in result.segments)


def test_the_segments_of_a_unit_with_codes_show_them_as_the_file_does():
    content = ("Go ", Pair("on", "<b>", "</b>"), ". Ask ", Code(Role.WORD, "$1"))
    result = FakeModel(shouting).translate_unit(Unit(content))
    assert result.content == ("GO ", Pair("ON", "<b>", "</b>"), ". ASK ", Code(Role.WORD, "$1"))
    assert pairs(result) == [("Go <b>on</b>.", "GO <b>ON</b>."), ("Ask $1", "ASK $1")]


def test_a_string_that_lost_repeated_or_crossed_codes_is_no_content():
    flat = FlatContent((Pair(("a", Pair("b", index=2)), index=1), Code(Role.WORD)))
    outer, _, inner, _, inner_end, outer_end, word = flat.text
    assert flat.content(word + outer + inner + "c" + inner_end + outer_end)
    for broken in (flat.text[:-1], flat.text + word, outer + inner + outer_end + inner_end + word):
        assert flat.content(broken) is None


def test_a_unit_whose_codes_do_not_come_back_is_kept_with_a_warning():
    unit = Unit(("Ask the cart ", Code(Role.WORD, "$1")))
    glossary = Glossary({"cart": FlatContent(unit.content).text[-1]})
    result = FakeModel(shouting).translate_unit(unit, glossary=glossary)
    assert (result.content, codes(result)) == (unit.content, ["untranslated"])


def test_the_cap_keeps_the_order_and_gives_true_counts():
    notices = tuple(Notice(code, str(n)) for n in range(MOST_OF_A_KIND + 7) for code in "ab")
    *listed, more_a, more_b = capped((*notices, Notice("c", "last")))
    assert listed == [*notices[: 2 * MOST_OF_A_KIND], Notice("c", "last")]
    assert (more_a.code, more_a.count, more_b.code, more_b.count) == ("a", 7, "b", 7)


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ({}, [("Go on.", "GO ON."), ("Stop it.", "STOP IT.")]),
        ({"Go on.": "Walk. Run."}, [("Go on.", "WALK. RUN."), ("Stop it.", "STOP IT.")]),
        ({"Go on.": "Walk,"}, [("Go on. Stop it.", "WALK, STOP IT.")]),
    ],
)
def test_segments_through_a_pivot_reach_from_the_source_to_the_target(between, expected):
    unit = Unit("Go on. Stop it.")
    first = FakeModel(lambda text: between.get(text, text)).translate_unit(unit)
    assert pairs(pivot.chained(unit, first, FakeModel(shouting).translate(first.text))) == expected


def test_a_pivot_loses_no_warning_if_only_the_segments_with_one_were_kept():
    unit = Unit("Go on. See λόγος.")
    result = FakeModel(shouting).translate_unit(unit)
    warned, quiet = result._replace(segments=result.segments[1:]), result._replace(segments=())
    for first, second in [(warned, quiet), (quiet, warned)]:
        assert codes(pivot.chained(unit, first, second)) == ["unknown_characters"]


def test_all_second_tries_of_a_sentence_share_one_budget(monkeypatch):
    text = (
        "Send <b>the {a} cart</b> (with 4,217 dogs) to <i>the old {b} house</i>: "
        "<u>a door</u>, a wall"
    )
    glossary = Glossary(
        {term: f"Wort{n}" for n, term in enumerate(["cart", "door", "wall", "dogs"])}
    )

    def cost(budget):
        monkeypatch.setattr(tries, "BUDGET", budget)
        model = FakeModel(lambda _: "ja ja ja ja ja ja ja ja ja ja")
        result = model.translate(text, "html", glossary=glossary)
        for kept in ("{a}", "{b}", "<b>", "</i>", "<u>", "Wort0", "Wort1", "Wort2", "Wort3"):
            assert result.text.count(kept) == 1
        assert "repetition" in codes(result)
        return sum(map(len, model.seen)) / len(text)

    budget, last_resorts = tries.BUDGET, cost(0)
    assert last_resorts < cost(budget) <= last_resorts + budget < cost(1000)

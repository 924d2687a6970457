"""The real checker, behind a model whose inventions each test chooses."""

import dataclasses

import pytest

from ct2serve.bundle.codec import Codecs
from ct2serve.bundle.stamp import read_stamp
from ct2serve.core.config.schema import CheckerConfig
from ct2serve.core.engine.placement import Placement
from ct2serve.core.engine.runtime import Ct2Engine
from ct2serve.text.memory import MemoryBuilder
from ct2serve.text.notices import Notice
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.review import rejudged, review
from ct2serve.text.sentence.tries import BUDGET
from ct2serve.text.task import Checker
from ct2serve.text.unit import Result, Segment
from support.fake_model import FakeModel, codes

SOURCE = "The museum opens its new wing to visitors next spring."
RIGHT = "Das Museum öffnet seinen neuen Flügel im nächsten Frühjahr für Besucher."
INVENTED = "Das Frühstück war reichhaltig und das Personal sehr freundlich."
ALSO_INVENTED = "Der Präsident hat die Regierung in der ersten Runde kritisiert."
FIRST_HALF = "Although the bridge had been closed for repairs all winter,"
SECOND_HALF = "the farmers still drove their tractors across the river."
FIRST_RIGHT = "Obwohl die Brücke den ganzen Winter wegen Reparaturen gesperrt war,"
SECOND_RIGHT = "fuhren die Bauern mit ihren Traktoren weiter über den Fluss."
UNSURE, SURE = -1.2, -0.1


@pytest.fixture(scope="module")
def engine(checker):
    engine = Ct2Engine(checker, Placement((), 1, 1, 0), "int8", is_checker=True)
    yield engine
    engine.close()


@pytest.fixture(scope="module")
def settings(checker):
    stamp, defaults = read_stamp(checker), CheckerConfig(path=checker)
    codec = Codecs(checker, stamp.parsed_recipe()).for_pair("en", "de")
    limits = defaults.doubt_below, defaults.warn_below
    return Checker(codec, stamp.max_source_tokens, stamp.checker, *limits)


@pytest.fixture
def translate(engine, settings):
    def translate(text, function, score=UNSURE, **options):
        matches = translate.matches = []

        def match(ask):
            matches.append(ask)
            return engine.run([ask])[0]

        translate.model = FakeModel(function, score=score, match=match)
        return translate.model.translate(text, **{"checker": settings, **options})

    return translate


@pytest.fixture
def finish(engine):
    def finish(steps):
        answers = None
        try:
            while True:
                answers = [engine.run([ask])[0] for ask in steps.send(answers)]
        except StopIteration as end:
            return end.value

    return finish


@pytest.fixture
def judge(finish, settings):
    return lambda source, text, pair=("en", "de"): finish(review(source, text, pair, settings))


def test_a_sentence_that_the_model_is_sure_of_is_judged_only_on_request(translate):
    result = translate(SOURCE, lambda _: INVENTED, SURE)
    assert (result.quality, codes(result), translate.matches) == (None, [], [])
    result = translate(SOURCE, lambda _: INVENTED, SURE, quality=True)
    assert codes(result) == ["meaning_changed"] and result.quality < 0.3


def test_a_doubtful_sentence_that_is_right_gets_no_second_try(translate):
    result = translate(SOURCE, lambda _: RIGHT)
    assert (result.text, codes(result), len(translate.model.asks)) == (RIGHT, [], 1)
    assert result.quality > 0.8


def test_another_hypothesis_takes_the_place_of_an_invention(translate):
    result = translate(SOURCE, lambda _: [INVENTED, ALSO_INVENTED, RIGHT])
    assert (result.text, codes(result)) == (RIGHT, []) and result.quality > 0.8


def test_the_invention_does_not_come_back_as_an_alternative(translate):
    other = "Im kommenden Frühling öffnet das Museum seinen neuen Flügel für Gäste."
    hypotheses = {SOURCE: [INVENTED, RIGHT, ALSO_INVENTED, other]}  # a half has only the invention
    result = translate(SOURCE, lambda text: hypotheses.get(text, INVENTED), alternatives=3)
    assert {result.text, *(each.text for each in result.alternatives)} == {RIGHT, other}


def test_a_copy_of_the_source_is_no_cure_though_it_matches_perfectly(translate):
    result = translate(SOURCE, lambda text: [INVENTED, text, text.replace("spring", "Frühjahr")])
    assert (result.text, codes(result)) == (INVENTED, ["meaning_changed"])


def test_a_cure_must_keep_the_numbers(translate):
    source = SOURCE.replace("next spring", "on 14 May")
    lacking = RIGHT.replace("nächsten Frühjahr", "Mai")
    result = translate(source, lambda _: [f"14 Mal: {INVENTED}", lacking])
    assert codes(result) == ["meaning_changed"] and "14" in result.text


def test_the_halves_cure_a_sentence_that_no_hypothesis_gets_right(translate):
    known = {FIRST_HALF: FIRST_RIGHT, SECOND_HALF: "F" + SECOND_RIGHT[1:]}  # with a stray capital
    whole = f"{INVENTED[:-1]}, {ALSO_INVENTED}"
    result = translate(f"{FIRST_HALF} {SECOND_HALF}", lambda text: known.get(text, whole))
    assert (result.text, codes(result)) == (f"{FIRST_RIGHT} {SECOND_RIGHT}", [])


@pytest.mark.parametrize(
    "whole", [f"{INVENTED[:-1]}, {ALSO_INVENTED}", "Ja."], ids=["long", "short"]
)
def test_a_right_half_does_not_hide_one_that_is_made_up(translate, whole):
    """The halves are a second try for the meaning, or for a first try that lost words."""
    source = f"{FIRST_HALF} {SECOND_HALF}"
    known = {source: whole, FIRST_HALF: FIRST_RIGHT}
    assert "meaning_changed" in codes(translate(source, lambda text: known.get(text, INVENTED)))


def test_a_model_that_always_invents_stays_within_the_budget(translate):
    source = ", and ".join([SOURCE[:-1], FIRST_HALF[:-1], SECOND_HALF[:-1], SOURCE[:-1]]) + "."
    inventions = f"{INVENTED} {ALSO_INVENTED} Wir kommen gerne wieder, denn die Zimmer sind sauber."
    result = translate(source, lambda text: (inventions * 2)[: len(text)])
    assert "meaning_changed" in codes(result)
    assert len(source) < sum(map(len, translate.model.seen)) <= (BUDGET + 1) * len(source)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Mount", "Einhängen"),
        ("Save as draft", "Als Entwurf speichern"),
        (
            "Copy {source} to {target} on https://example.org/a/long/address",
            "X1 nach X2 auf X3 kopieren",
        ),
    ],
)
def test_a_label_has_no_quality_and_no_alarm(translate, source, output):
    result = translate(source, lambda _: output, quality=True)
    assert (result.quality, codes(result), translate.matches) == (None, [], [])


def test_spans_that_come_back_do_not_make_an_invention_look_right(translate):
    address = "https://example.org/museum/opens/new/wing/to/visitors/next/spring"
    result = translate(f"{SOURCE[:-1]} at {address}.", lambda _: f"{INVENTED[:-1]} X1.")
    assert codes(result) == ["meaning_changed"] and address in result.text


def test_a_glossarys_odd_term_is_no_change_of_meaning(translate):
    glossary = Glossary({"museum": "Quasselbude", "new wing": "Zork"})
    output = RIGHT.replace("Museum", "Quasselbude").replace("neuen Flügel", "Zork")
    result = translate(SOURCE, lambda _: output, glossary=glossary)
    assert (result.text, codes(result)) == (output, []) and result.quality > 0.7


def test_a_sentence_with_tags_is_cured_and_keeps_them(translate):
    def model(text):
        return [INVENTED, RIGHT] if text == SOURCE else "Museum"

    html = f"<p>{SOURCE.replace('museum', '<b>museum</b>')}</p>"
    result = translate(html, model, format="html")
    assert result.text == f"<p>{RIGHT.replace('Museum', '<b>Museum</b>')}</p>"
    assert result.quality > 0.8


def test_a_texts_quality_is_that_of_its_worst_segment(translate):
    known = {SOURCE: RIGHT, "Thanks": "Danke"}
    text = f"{SOURCE}\nThanks\nThe farmers drove their tractors across the river."
    result = translate(text, lambda text: known.get(text, INVENTED))
    right, label, wrong = (segment.quality for segment in result.segments)
    assert label is None and result.quality == wrong < 0.3 < right
    assert [(each.code, each.line) for each in result.warnings] == [("meaning_changed", 3)]


def test_a_checker_that_does_not_answer_costs_no_translation(settings):
    model = FakeModel(lambda _: RIGHT, score=UNSURE, match=lambda ask: ())
    result = model.translate(SOURCE, checker=settings)
    assert (result.text, codes(result), result.quality) == (RIGHT, ["checker_unavailable"], None)


def test_a_text_too_long_for_the_checker_is_not_judged_by_its_start(translate, settings):
    short = dataclasses.replace(settings, max_tokens=8)
    assert translate(SOURCE, lambda _: RIGHT, checker=short).quality is None


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        (SOURCE, RIGHT, []),
        (SOURCE, INVENTED, ["meaning_changed"]),
        (SOURCE, SOURCE, ["untranslated"]),
        (SOURCE, SOURCE.title(), ["untranslated"]),
        (SOURCE, "", ["untranslated"]),
        ("", "", []),
        (SOURCE, f"{RIGHT[:-1]} für Besucher für Besucher für Besucher.", ["repetition"]),
        (
            "The ticket costs 25 euros at the door.",
            "Die Karte kostet an der Tür 52 Euro.",
            ["number_missing"],
        ),
        (
            "The file %s could not be opened.",
            "Die Datei konnte nicht geöffnet werden.",
            ["span_missing"],
        ),
        ("The file %s could not be opened.", "Die Datei »%s« konnte nicht geöffnet werden.", []),
        (
            "Press <b>Save</b> to keep your work.",
            "Drücken Sie <b>Speichern</b>, um Ihre Arbeit zu behalten.",
            [],
        ),
        ("_Save", "_Speichern", []),
        ("version string has embedded spaces", "Versionszeichenkette enthält Leerzeichen", []),
        (
            f"{SOURCE} {FIRST_HALF} {SECOND_HALF} We were late again.",
            f"{INVENTED} {FIRST_RIGHT} {SECOND_RIGHT} Wir kamen wieder zu spät.",
            ["meaning_changed"],
        ),
    ],
)
def test_anybodys_translation_gets_the_checks_that_need_no_model(
    judge, source, translation, expected
):
    result = judge(source, translation)
    assert [code for code in codes(result) if code in expected or not expected] == expected


def test_a_copy_gets_no_assurance(judge):
    assert judge(SOURCE, SOURCE).quality is None
    assert judge("Tom Jones and the Blue Band", "Tom Jones und the Blue Band").quality is None


def test_a_name_picked_from_the_source_is_no_copy(judge):
    source = "These rights belong to Norvik Media and to those whom it has authorised."
    assert judge(source, "Norvik Media Norvik Media").quality < 0.42


def test_a_script_without_spaces_is_judged(judge):
    source = "博物馆将于明年春天向游客开放新馆。"
    assert judge(source, SOURCE, ("zh", "en")).quality > 0.6
    wrong = judge(source, "The breakfast was rich and the staff very friendly.", ("zh", "en"))
    assert codes(wrong) == ["meaning_changed"]
    assert judge("保存", "Save", ("zh", "en")).quality is None


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        (SOURCE, RIGHT, []),
        (SOURCE, INVENTED, ["meaning_changed"]),
        (f"<a href='/staff'>{SOURCE}</a>", f"<a href='/staff'>{INVENTED}</a>", ["meaning_changed"]),
        ("Too short", "Zu kurz", ["meaning_changed"]),
    ],
)
def test_a_warning_from_one_step_of_a_pivot_falls_only_to_a_sound_whole(
    finish, settings, source, text, expected
):
    flagged = Segment(
        0, len(source), source, text, (Notice("meaning_changed", "A step."),), origin="model"
    )
    assert codes(finish(rejudged(Result(text, (flagged,)), settings, None))) == expected


def test_a_long_paragraph_is_judged_by_its_sentences_up_to_a_limit(judge):
    assert judge(f"{SOURCE} " * 50, f"{RIGHT} " * 50).quality > 0.8
    result = judge(f"{SOURCE} " * 100, f"{RIGHT} " * 100)
    assert (result.quality, codes(result)) == (None, ["too_long_to_judge"])


def test_a_memorys_translation_is_not_judged(translate):
    builder = MemoryBuilder()
    builder.add({"en": SOURCE, "de": INVENTED})
    result = translate(f"{SOURCE} {SOURCE}", lambda _: RIGHT, memory=builder.build(), quality=True)
    assert (result.quality, result.warnings, translate.matches) == (None, (), [])

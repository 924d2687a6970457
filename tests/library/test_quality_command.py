"""Judging other people's translations with `ct2serve quality`, and from Python."""

import json

import pytest

import ct2serve
from support.serving import run

SOURCES = ["The museum opens its new wing next spring.", "", "Mount", "We walked home in the rain."]
TRANSLATIONS = [
    "Das Museum öffnet seinen neuen Flügel im nächsten Frühjahr.",
    "",
    "Einhängen",
    "Das Personal war sehr freundlich.",
]


@pytest.fixture
def quality(tmp_path, checker):
    def quality(*flags, translations=TRANSLATIONS, saved="{}\n".format, line_end="\n"):
        (tmp_path / "a").write_text("\n".join(SOURCES) + "\n")
        (tmp_path / "b").write_bytes(saved(line_end.join(translations)).encode())
        usual = ["--checker", checker, "--source-lang", "en", "--target-lang", "de"]
        return run("quality", "a", "b", *usual, *flags, cwd=tmp_path)

    return quality


def test_each_line_has_its_entry_however_the_file_was_saved(quality):
    lines = json.loads((clean := quality("--json")).stdout)["lines"]
    assert [[each["code"] for each in line["warnings"]] for line in lines] == [
        [],
        [],
        [],
        ["meaning_changed"],
    ]
    right, blank, label, wrong = (line["quality"] for line in lines)
    assert blank is label is None and 0 <= wrong < 0.42 < 0.8 < right <= 1
    untidy = quality("--json", saved="\ufeff{}\r\n\r\n".format, line_end="\r\n")
    assert (untidy.returncode, untidy.stdout) == (0, clean.stdout)


def test_people_are_shown_the_flagged_lines(quality):
    out = quality().stdout
    assert "line 4: meaning_changed" in out and TRANSLATIONS[3] in out and "line 1" not in out
    assert out.endswith("1 of 3 lines have a warning. The meaning of 2 could be judged.\n")


def test_a_language_that_the_checker_does_not_know_is_named_and_not_judged(quality):
    result = quality("--json", "--target-lang", "sw")
    assert "does not know sw" in result.stderr
    assert json.loads(result.stdout)["lines"] == [{"quality": None, "warnings": []}] * 4


def test_mistakes_name_their_cause(quality, bundle):
    for result, cause in (
        (quality(translations=TRANSLATIONS[:3]), "a has 4 lines, and b has 3"),
        (quality("--target-lang", "German!"), "not a language's code"),
        (quality("--checker", bundle), "not a checker's bundle"),
        (quality("--checker", "nowhere"), "There is no model in"),
    ):
        assert result.returncode == 1 and cause in result.stderr and not result.stdout


def test_python_judges_its_own_translations_and_others(bundle, checker):
    with ct2serve.Translator(bundle, checker=checker) as translator:
        result = translator.translate("The woman reads a book.", quality=True, segments=True)
        assert result.quality == result.segments[0].quality > 0.8
        assert translator.translate("The woman reads a book.").quality is None
        reviews = translator.quality(
            zip(SOURCES, TRANSLATIONS, strict=True), source="en", target="de"
        )
        assert [len(each.warnings) for each in reviews] == [0, 0, 0, 1]
    with ct2serve.Translator(bundle) as translator, pytest.raises(ct2serve.Error) as refusal:
        translator.translate("The woman reads a book.", quality=True)
    assert refusal.value.code == "no_checker"

"""Each plural form is translated for a number that it serves, and the target gets all its forms."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from pyicumessageformat import Parser

from ct2serve.formats.document import RecordOptions
from support.fake_model import FakeModel, codes
from support.programs import program
from support.text_files import read, translated


def seen(text, suffix, target, **options):
    model = FakeModel(str.upper, options.get("source", "en"), target)
    for unit in read(text, suffix, target, **options).units:
        model.translate_unit(unit)
    return sorted(model.seen)


def android(forms):
    items = "".join(f'\n    <item quantity="{name}">{text}</item>' for name, text in forms.items())
    head = '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">'
    return f'{head}\n  <plurals name="files">{items}\n  </plurals>\n</resources>\n'


def of_android(text):
    return {item.get("quantity"): item.text for item in ElementTree.fromstring(text)[0]}


def icu(forms):
    branches = " ".join(f"{name} {{{text}}}" for name, text in forms.items())
    return json.dumps({"files": f"{{n, plural, {branches}}}"})


def of_icu(text):
    message = json.loads(text)["files"]
    Parser().parse(message)
    return dict(re.findall(r"(\S+) \{([^{}]*)\}", message))


def catalogue(forms):
    cases = {name: {"stringUnit": {"state": "translated", "value": t}} for name, t in forms.items()}
    entry = {"localizations": {"en": {"variations": {"plural": cases}}}}
    return json.dumps({"sourceLanguage": "en", "strings": {"files": entry}})


def of_catalogue(text):
    languages = json.loads(text)["strings"]["files"]["localizations"]
    (new,) = (each for name, each in languages.items() if name != "en")
    return {name: case["stringUnit"]["value"] for name, case in new["variations"]["plural"].items()}


# The suffix, the count's placeholder, and how to write and read a message.
KINDS = {
    "android": (".xml", "%d", android, of_android),
    "icu": (".json", "#", icu, of_icu),
    "i18next": (
        ".json",
        "{{count}}",
        lambda forms: json.dumps({f"files_{name}": t for name, t in forms.items()}, indent=2),
        lambda text: {key.removeprefix("files_"): t for key, t in json.loads(text).items()},
    ),
    "rails": (
        ".yml",
        "%{count}",
        lambda forms: yaml.safe_dump({"files": forms}),
        lambda text: yaml.safe_load(text)["files"],
    ),
    "xcstrings": (".xcstrings", "%lld", catalogue, of_catalogue),
}


def forms_in(kind, target, **forms):
    """The translated forms, in which N is the count and /22 the number that the model read."""
    suffix, count, write, parse = KINDS[kind]
    source = write({name: text.replace("N", count) for name, text in forms.items()})

    def model(sentence):  # in letters, since a second number would leave the count no sure place
        numbers = re.findall(r"\b\d{1,3}\b", sentence)
        return sentence + "".join(" " + "".join(chr(97 + int(d)) for d in n) for n in numbers)

    def number(found):
        return "/" + "".join(str(ord(letter) - 97) for letter in found[1])

    output = parse(translated(source, suffix, model, target))
    return {n: re.sub(r" ([a-j]{1,2})$", number, t.replace(count, "N")) for n, t in output.items()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", {"other": "N files/17"}),
        ("ro", {"few": "N files/17", "other": "N files/21"}),
        ("pl", {"few": "N files/22", "many": "N files/17", "other": "N files/17"}),
    ],
)
def test_each_form_is_translated_for_one_of_its_numbers(kind, target, expected):
    assert forms_in(kind, target, one="N file", other="N files") == {"one": "N file/1"} | expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("target", "one", "other", "expected"),
    [
        ("de", "One file", "N files", "One file"),
        ("ru", "One file", "N files", "N file/1"),
        ("fr", "There is a file", "There are N files", "There is N file/1"),
        ("ru", "Every minute", "Every N minutes", "Every N minute/1"),
        ("ru", "Yesterday", "N days ago", "N days ago/21"),
        ("ru", "Last week", "N weeks ago", "N weeks ago/21"),
        ("ru", "The file", "The files", "The file"),
    ],
)
def test_a_singular_that_serves_other_numbers_shows_its_count(kind, target, one, other, expected):
    assert forms_in(kind, target, one=one, other=other)["one"] == expected


@pytest.mark.parametrize("kind", ["i18next", "rails", "xcstrings"])
def test_a_form_for_zero_serves_zero_alone_unless_the_language_has_that_category(kind):
    forms = {"zero": "Empty", "one": "One file", "other": "N files"}
    assert forms_in(kind, "fr", **forms) == forms | {"other": "N files/17"}
    assert forms_in(kind, "lv", **forms)["zero"] == "N files/17"


@pytest.mark.parametrize(
    ("message", "target", "expected"),
    [
        ("{n, plural, =0 {# cats} =1 {a cat} other {{n} cats}}", "de", "0 cats|17 cats|a cat"),
        ("{n, plural, offset:1 =2 {# more} other {{n} or # more}}", "de", "1 more|7341 or 17 more"),
        ("{n, selectordinal, one {#st} two {#nd} other {#th}}", "de", "17th|21st|22nd"),
        ("{n, plural, =1 {it} other {{g, select, other {{n, number} cats}}}}", "de", "17 cats|it"),
        ("{n, plural, =1 {it} other {{m, plural, =2 {# cats}}}}", "ja", "2 cats|it"),
    ],
)
def test_exact_cases_offsets_and_ordinals_get_their_own_numbers(message, target, expected):
    model = FakeModel(target=target)
    assert model.translate(message).text == message
    assert "|".join(sorted(model.seen)) == expected


def test_an_ordinal_gets_the_targets_ordinal_categories():
    outputs = {"1st cat": "1er chat", "17th cat": "17e chat"}
    model = FakeModel(outputs.get, target="fr")
    result = model.translate("{n, selectordinal, one {#st cat} other {#th cat}}")
    assert result.text == "{n, selectordinal, one {#er chat} other {#e chat}}"
    source = '{"a_ordinal_one": "{{count}}st", "a_ordinal_other": "{{count}}th"}'
    assert list(json.loads(translated(source, ".json", target="it")))[1] == "a_ordinal_many"
    assert len(json.loads(translated(source, ".json", target="pl"))) == 2


@pytest.mark.parametrize("lead", ["{n} ", "<b>{n, number}</b> "])
def test_a_count_before_its_message_is_read_with_each_branch(lead):
    outputs = {"1 cat": "o pisică", "17 cats": "17 pisici", "21 cats": "21 de pisici"}
    model = FakeModel(lambda sentence: outputs.get(sentence, sentence), target="ro")
    result = model.translate(lead + "{n, plural, one {cat} other {cats}}")
    assert result.text == lead + "{n, plural, one {pisică} few {pisici} other {de pisici}}"
    assert [segment.text for segment in result.segments] == ["pisică", "pisici", "de pisici"]


def test_a_count_that_the_model_moves_into_a_branch_is_not_used():
    model = FakeModel({"17 left": "noch 17", "left": "übrig"}.get, target="ja")
    assert model.translate("{n} {n, plural, other {left}}").text == "{n} {n, plural, other {übrig}}"


def test_a_new_branch_is_laid_out_as_the_others_are():
    message = "{n, plural,\r\n  one {# file}\r\n  other {# files}\r\n}"
    expected = message.replace("  other", "  few {# files}\r\n  other")
    assert FakeModel(target="ro").translate(message).text == expected


def test_deep_plurals_do_not_multiply_without_end():
    message = "cats"
    for _ in range(20):
        message = f"{{n, plural, one {{a cat}} other {{{message}}}}}"
    result = FakeModel(target="ar").translate(message)
    assert len(result.text) < 30 * len(message) and "missing_plural_forms" in codes(result)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("%1$s vote", "%1$s votes", "17 votes"),
        ("%1$d of %2$d file", "%1$d of %2$d files", "7341 of 17 files"),
        ("%d file in %d rooms", "%d files in %d rooms", "17 files in 7341 rooms"),
        ("%d rooms with %d file", "%d rooms with %d files", "7341 rooms with 17 files"),
        ("%2$s has a file", "%2$s has %1$d files", "7341 has 17 files"),
        ("Take %s from the group", "Take %s from the groups", "Take X1 from the groups"),
        ("%d file of 17", "%d files of 17", "18 files of 17"),
        ("<b>%d</b> file", "<b>%d</b> files", "17 files"),
        ("<xliff:g>%d</xliff:g> file", "<xliff:g>%d</xliff:g> files", "17 files"),
    ],
)
def test_the_count_is_found_among_the_placeholders(one, other, expected):
    source = android({"one": one, "other": other})
    sentences = [each.replace("X1 has", "7341 has") for each in seen(source, ".xml", "de")]
    assert expected in sentences
    assert translated(source, ".xml", str) == source


def test_a_source_with_other_categories_gives_its_fitting_form():
    polish = {"one": "%d plik", "few": "%d pliki", "many": "%d plików", "other": "%d pliku"}
    assert of_android(translated(android(polish), ".xml", str, source="pl"))["other"] == "%d plików"
    japanese = json.dumps({"a_other": "{{count}} fairu", "b_other": "sonota"})
    output = json.loads(translated(japanese, ".json", source="ja"))
    assert list(output) == ["a_one", "a_other", "b_other"]


@pytest.mark.parametrize(
    ("outputs", "expected", "warnings"),
    [
        ({"1 hour": "1 Stunde"}, "# Stunde", []),
        ({"1 hour": "١ Stunde"}, "# Stunde", []),
        ({"1 hour": "Eine Stunde"}, "# Stunde", []),
        ({"1 hour": ["Stündlich", "1 Stunde"]}, "# Stunde", []),
        ({"1 hour": "Ein Tag, eine Stunde", "X1 hour": "X1 h"}, "# h", ["plural_form_unsure"]),
    ],
)
def test_the_placeholder_comes_back_whatever_became_of_the_example(outputs, expected, warnings):
    model = FakeModel(lambda sentence: outputs.get(sentence, sentence))
    result = model.translate("{n, plural, one {# hour} other {}}")
    assert (result.text, codes(result)) == (
        f"{{n, plural, one {{{expected}}} other {{}}}}",
        warnings,
    )


def test_unnumbered_placeholders_keep_their_order():
    outputs = {"X1 has 1 file": "1 Datei hat X1"}
    source = android({"one": "%s has %d file", "other": "%s has %d files"})
    output = translated(source, ".xml", lambda sentence: outputs.get(sentence, sentence))
    assert re.findall("%.", of_android(output)["one"]) == ["%s", "%d"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("suffix", "source", "new"),
    [
        (".json", '{\n\t"a_one" : "x",\n\t^"a_other" : "y"\n}', '"a_few" : "y",\n\t'),
        (".json", '{"a":{"one":"x",^"other":"y"}}', '"few":"y",'),
        (".yml", "a:\n  one: x\n  ^other: &all 'cats'\n", "few: 'cats'\n  "),
        (".yml", "- ^other: cats\n  one: x\n", "few: cats\n  "),
        (".yml", "a: {one: x, ^other: cats}\n", "few: cats, "),
        (".yml", "a:\n  :one: x\n  ^:other: cats\n", ":few: cats\n  "),
        (".yml", "a:\n  one: x\n  ^other: |\n    cats\n", 'few: "cats\\n"\n  '),
        (
            ".xml",
            re.sub('(?=<item quantity="other)', "^", android({"one": "x", "other": "@string/y"})),
            '<item quantity="few">@string/y</item>\n    ',
        ),
    ],
)
def test_a_new_form_is_laid_out_as_its_neighbour_is(suffix, source, new, newline):
    before, after = (source.replace("^", each).replace("\n", newline) for each in ("", new))
    assert translated(before, suffix, str, "ro") == after
    assert translated(after, suffix, str, "ro") == after


@pytest.mark.parametrize(
    ("source", "suffix"),
    [
        ("x: &all cats\na:\n  one: a cat\n  other: *all\n", ".yml"),
        ("a:\n  one: a cat\n  ? other\n  : cats\n", ".yml"),
        (android({"one": "a cat"}), ".xml"),
    ],
)
def test_a_form_that_cannot_be_added_is_named(source, suffix):
    ((notice, _, _),) = read(source, suffix, "ro").warnings
    assert notice.code == "missing_plural_forms" and "'few'" in notice.message


def test_a_branch_with_a_code_of_its_file_is_not_repeated():
    (unit,) = read(icu({"one": "# cat", "other": "# cats of $t(a)"}), ".json", "ro").units
    result = FakeModel(str.upper, target="ro").translate_unit(unit)
    assert result.text == "{n, plural, one {# CAT} other {# CATS OF $t(a)}}"
    assert codes(result) == ["missing_plural_forms"]


def test_a_skipped_plural_gets_no_form():
    for kind, (suffix, _, write, _) in KINDS.items():
        source = write({"one": "A file", "other": "Files"})
        skip = RecordOptions(skip=("files*",))
        assert translated(source, suffix, target="pl", records=skip) == source, kind


def test_gettext_gives_each_form_of_its_header_an_example(tmp_path):
    source = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert seen(source, ".pot", "ru") == ["1 file", "17 files", "22 files"]
    command = [program("msgfmt"), "--check-format", "-o", tmp_path / "a.mo", "-"]
    subprocess.run(command, input=translated(source, ".pot", target="ru").encode(), check=True)


def test_aapt2_compiles_the_added_forms(tmp_path):
    source = android({"one": "%2$s has a file", "other": "%2$s has <b>%1$d</b> files"})
    (tmp_path / "values").mkdir()
    (path := tmp_path / "values/strings.xml").write_text(translated(source, ".xml", target="ar"))
    subprocess.run([program("aapt2"), "compile", "-o", tmp_path, path], check=True)
    assert list(of_android(path.read_text())) == ["zero", "one", "two", "few", "many", "other"]


def test_a_count_that_a_singular_gains_is_not_escaped():
    source = android({"one": "%2$s has a file", "other": "%2$s has %1$d files"})
    assert of_android(translated(source, ".xml", target="fr"))["one"] == "%2$s HAS %1$d FILE"

"""Every format agrees on a language's plural forms, its direction and its code."""

import gettext
import itertools
import json
import re
import string
import subprocess
import sys

import pytest
from babel import Locale, localedata
from babel.messages.plurals import PLURALS

from ct2serve.bundle import language_tags
from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.locales import same_language
from support import office_reading
from support.office_samples import bare_docx, run
from support.programs import program
from support.text_files import read, translated

CATALOGUE = """msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""


def rails(forms):
    return "files:\n" + "".join(f"  {form}: Some files\n" for form in forms), ".yml"


def i18next(forms):
    return json.dumps({f"files_{form}": "Some files" for form in forms}), ".json"


def icu(forms):
    branches = " ".join(f"{form} {{Some files}}" for form in forms)
    return json.dumps({"files": f"{{n, plural, {branches}}}"}), ".json"


def android(forms):
    items = "".join(f'<item quantity="{form}">Some files</item>' for form in forms)
    return f'<resources><plurals name="files">{items}</plurals></resources>', ".xml"


def added(file, forms, target):
    """The categories that the translated file has, and its source lacks."""
    output = translated(*file(forms), target=target)
    found = re.findall(r"(?<![a-z])(zero|one|two|few|many|other)(?![a-z])", output)
    assert [name for name in found if name in forms] == [f for f in forms if f.isalpha()]
    return [name for name in found if name not in forms]


@pytest.mark.parametrize("file", [rails, i18next, icu, android])
@pytest.mark.parametrize(
    ("forms", "target", "missing"),
    [
        ("zero one other", "pl", "few many"),
        ("one few many other", "pl", ""),
        ("one other", "cy", "zero two few many"),
        ("zero one two few many other", "cy", ""),
        ("one other", "cym_Latn", "zero two few many"),
        ("one two other", "sr-Latn", "few"),
        ("one other", "lv", "zero"),
        ("one other", "iw", "two"),
        ("one few other", "cs", ""),  # only fractions take its `many`
        ("one other", "fr", ""),  # only millions take its `many`
        ("one other", "es", ""),
        ("one other", "pt-BR", ""),
        ("one other", "de", ""),
        ("one other", "ja", ""),
        ("one other", "acm", ""),  # no rule is known
        ("one other", "tgt-1", ""),
    ],
)
def test_the_missing_plural_categories_are_added(file, forms, target, missing):
    assert added(file, forms.split(), target) == missing.split()


@pytest.mark.parametrize(("target", "missing"), [("pl", []), ("ru", ["one"]), ("de", [])])
def test_an_exact_number_stands_for_a_category_that_has_no_other(target, missing):
    """In Russian, `one` also serves 21."""
    assert added(icu, ["=1", "few", "many", "other"], target) == missing


def plural_rule(target):
    """The number of forms in a translated catalogue, and the function that chooses one."""
    output = translated(CATALOGUE, ".po", target=target)
    count, rule = re.search(r"nplurals=(\d); plural=([^;]*);", output.replace('"\n"', "")).groups()
    assert output.count("msgstr[") == int(count)
    return int(count), gettext.c2py(rule)


@pytest.mark.parametrize(
    ("targets", "count", "forms"),
    [
        ("fil tl tgl_Latn", 2, {0: 0, 1: 0, 2: 1, 5: 1}),
        ("he iw", 2, {0: 1, 1: 0, 2: 1}),
        ("fr fr-CA pt-BR pob oc", 2, {0: 0, 1: 0, 2: 1, 1_000_000: 1}),
        ("es it pt pt-PT de nb az-Arab", 2, {0: 1, 1: 0, 2: 1, 1_000_000: 1}),
        ("lv lvs_Latn", 3, {0: 2, 1: 0, 2: 1, 21: 0}),
        ("pl", 3, {1: 0, 2: 1, 5: 2, 12: 2, 22: 1}),
        ("cy", 6, {0: 0, 1: 1, 2: 2, 3: 3, 6: 4, 7: 5}),
        ("zh zht cmn_Hans", 1, {1: 0, 2: 0}),
    ],
)
def test_a_catalogue_gets_the_usual_rule_under_any_code(targets, count, forms):
    for target in targets.split():
        found, rule = plural_rule(target)
        assert (found, {number: rule(number) for number in forms}) == (count, forms), target


def test_no_rule_is_guessed():
    with pytest.raises(BadRequest, match="no valid Plural-Forms"):
        read(CATALOGUE, ".po", "acm")


def test_every_known_rule_is_valid_and_has_categories(tmp_path):
    command = [program("msgfmt"), "--check", "-o", tmp_path / "a.mo", "-"]
    for language in PLURALS:
        output = translated(CATALOGUE, ".po", target=language)
        subprocess.run(command, input=output.encode(), check=True, capture_output=True)
        count, rule = plural_rule(language)
        assert set(map(rule, range(1001))) <= set(range(count)), language
        assert language_tags.plural_categories(language), language


def directions(target):
    """Whether a page and a Word file are right to left."""
    page = translated("<html><body><p>Hello</p></body></html>", ".html", target=target)
    word = office_reading.translated(bare_docx(run("Hello")), ".docx", target=target)
    return 'dir="rtl"' in page, b"<w:bidi/>" in office_reading.parts(word)["word/document.xml"]


@pytest.mark.parametrize(
    "target", ["rhg", "ar", "iw", "dv", "pa-PK", "ff-Adlm", "acm", "acq", "ajp", "azb", "pbt"]
)
def test_a_page_and_a_word_file_are_both_right_to_left(target):
    assert directions(target) == (True, True)


@pytest.mark.parametrize("target", ["de", "rhg-Latn", "pa", "ku", "ks-Deva", "lus", "tgt-1"])
def test_a_page_and_a_word_file_are_both_left_to_right(target):
    assert directions(target) == (False, False)


def test_every_locale_that_babel_writes_right_to_left_is_so_here():
    names = [name for name in localedata.locale_identifiers() if name != "root"]
    names = [name for name in names if re.fullmatch(r"[a-z]+(_[A-Z][a-z]{3})?", name)]
    right_to_left = [name for name in names if Locale.parse(name).text_direction == "rtl"]
    assert len(right_to_left) > 30
    assert [name for name in right_to_left if not language_tags.describe(name).right_to_left] == []


@pytest.mark.parametrize(
    ("code", "locale", "script_class"),
    [
        ("lus", "lus-IN", "western"),
        ("acm", "acm-IQ", "complex"),
        ("kor_Hang", "ko-KR", "asian"),
        ("pob", "pt-BR", "western"),
        ("zht", "zh-TW", "asian"),
        ("es-419", "es", "western"),
    ],
)
def test_a_document_declares_the_languages_own_country(code, locale, script_class):
    language = language_tags.describe(code)
    assert (language.locale, language.script_class) == (locale, script_class)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("de_DE.UTF-8", "de-AT", True),
        ("tl", "fil", True),
        ("acm", "acm_Arab", True),
        ("sr_RS@latin", "sr-Latn", True),
        ("sr_Latn@latin", "sr-Latn", True),
        ("sr@latin", "sr", False),
        ("zh_TW", "zh", False),
    ],
)
def test_a_declared_language_is_compared_by_language_and_script(one, other, same):
    assert same_language(one, other) == same_language(other, one) == same


def test_the_shortcut_for_two_letters_agrees_with_the_full_reading():
    codes = map("".join, itertools.product(string.ascii_lowercase, repeat=2))
    known = list(filter(language_tags.parse, codes))
    assert len(known) > 180
    differing = [c for c in known if language_tags.base(c) != language_tags.parse(c).language]
    assert differing == ["nb"]  # which `base` calls `no`


def test_routing_an_exact_code_loads_no_language_library():
    script = """if True:
        import sys
        from ct2serve.bundle.stamp import Languages
        from ct2serve.core.routing import Offer, Router
        from ct2serve.text.scripts import joiner
        import ct2serve.server.app

        router = Router([Offer("model", (Languages(sources=("en",), targets=("de",)),), True)])
        assert router.route("en", "de") and joiner("", "en", "de") == " "
        assert not {"babel", "langcodes"} & set(sys.modules)
        assert router.route("eng_Latn", "de-AT")
        assert "babel" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)

"""Apple's string catalogues."""

import json

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import RecordOptions
from support.text_files import awkward, read, translated


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def new(value):
    return unit(value, "needs_review")


def varied(kind, **cases):
    return {"variations": {kind: cases}}


def entry(**languages):
    return {"localizations": languages}


def as_xcode(strings):
    tree = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    text = json.dumps(tree, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)
    return text.replace(" : {}", " : {\n\n    }")


def localizations(source, target="de", **options):
    output = translated(as_xcode({"key": source}), ".xcstrings", target=target, **options)
    return json.loads(output)["strings"]["key"].get("localizations", {})


SOURCE = {
    "": {},
    "%@": {},
    "Close": {"comment": "A button"},
    "Acme": {"shouldTranslate": False},
    "Open %@": {},
    "save": {"extractionState": "manual"} | entry(en=unit("Save"), fr=unit("Enregistrer")),
    "stop": entry(ca=unit("Atura"), de=unit("Halt", "needs_review"), en=unit("Stop")),
    "wait": entry(ca=unit("Espera")),
}
EXPECTED = SOURCE | {
    "%@": entry(de=new("%@")),
    "Close": {"comment": "A button"} | entry(de=new("CLOSE")),
    "Open %@": entry(de=new("OPEN %@")),
    "save": SOURCE["save"] | entry(de=new("SAVE"), en=unit("Save"), fr=unit("Enregistrer")),
    "wait": entry(ca=unit("Espera"), de=new("WAIT")),
}


@pytest.mark.parametrize(
    "saved",
    [
        as_xcode,
        lambda strings: as_xcode(strings).replace("\n", "\r\n"),
        lambda strings: as_xcode(strings).replace("  ", "\t"),
        lambda strings: json.dumps(json.loads(as_xcode(strings))),
        lambda strings: json.dumps(json.loads(as_xcode(strings)), separators=(",", ":")),
    ],
    ids=["xcode", "crlf", "tabs", "one line", "no spaces"],
)
def test_the_target_is_added_in_the_files_own_layout(saved):
    assert translated("\ufeff" + saved(SOURCE), ".xcstrings") == saved(EXPECTED)
    assert read(saved(EXPECTED), ".xcstrings").units == []


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        (unit("", "new"), new("SAVE")),
        (unit("Save", "new"), new("SAVE")),
        ({}, new("SAVE")),
        (unit("Sichern", "new"), None),
        (unit("Save"), None),
        (unit(""), None),
        (varied("device", mac=unit("Sichern")), None),
    ],
)
def test_only_a_text_that_waits_is_replaced(old, expected):
    assert localizations(entry(de=old, en=unit("Save")))["de"] == (expected or old)


def test_a_persons_plural_gains_only_the_forms_that_it_lacks():
    source = varied("plural", zero=unit("None"), one=unit("%lld cat"), other=unit("%lld cats"))
    old = varied("plural", one=unit("%lld kot"), few=unit("", "new"), other=unit("%lld kota"))
    added = {"few": new("%lld CATS"), "many": new("%lld CATS")}
    expected = varied("plural", **old["variations"]["plural"] | added)
    assert localizations(entry(en=source, pl=old), "pl")["pl"] == expected


def test_devices_and_substitutions_are_followed():
    def tree(leaf, **forms):
        files = {"argNum": 2, "formatSpecifier": "lld"} | varied("plural", **forms)
        devices = varied("device", mac=leaf("Click %1$@ for %2$#@files@"), other=leaf("%#@files@"))
        return devices | {"substitutions": {"files": files}}

    source = tree(unit, one=unit("%arg file"), other=unit("%arg files"))
    expected = tree(lambda text: new(text.replace("Click", "CLICK").replace("for", "FOR")))
    expected["substitutions"]["files"] |= varied("plural", other=new("%arg FILES"))
    assert localizations(entry(en=source), "ja")["ja"] == expected
    units = read(as_xcode({"key": entry(en=source)}), ".xcstrings", "ja").units
    assert [each.location for each in units] == ["key key.files.plural.other", "key key.device.mac"]
    assert units[0].counted.examples[0] == 17


def test_the_phrases_of_a_shortcut_are_translated():
    source = {"stringSet": {"state": "new", "values": ["Open ${applicationName}", "Go"]}}
    values = ["OPEN ${applicationName}", "GO"]
    expected = {"stringSet": {"state": "needs_review", "values": values}}
    assert localizations(entry(en=source))["de"] == expected


def test_syntax_is_kept_and_new_signs_are_escaped():
    source = entry(en=unit("Add ^[%lld item](inflect: true) now"))
    assert localizations(source)["de"] == new("ADD ^[%lld ITEM](inflect: true) NOW")
    assert localizations(entry(en=unit("See %#@all.files@")))["de"] == new("SEE %#@all.files@")
    output = localizations(entry(en=unit("Open %@")), function=lambda s: awkward(s) + " 5%")
    assert output["de"] == new("""l'Open: "é" & ü %@ 5%%""")


@pytest.mark.parametrize(
    ("target", "code"), [("zh", "zh-Hans"), ("zh-TW", "zh-Hant"), ("no", "nb"), ("pt-BR", "pt-BR")]
)
def test_a_language_has_apples_code(target, code):
    assert set(localizations(entry(pt=unit("Chave")), target)) == {"pt", code}


def test_another_language_of_the_catalogue_may_be_the_source():
    text = as_xcode({"a": entry(fr=unit("Porte")), "b": {}})
    document = read(text, ".xcstrings", source="fr")
    assert [each.text for each in document.units] == ["Porte"]
    assert [(w.notice.code, w.location) for w in document.warnings] == [("untranslated", "key b")]


def test_a_key_that_is_not_chosen_gets_nothing():
    output = translated(as_xcode(SOURCE), ".xcstrings", records=RecordOptions(fields=("save",)))
    assert output == as_xcode(SOURCE | {"save": EXPECTED["save"]})


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "Line 1 "),
        ("[]", "no string catalogue"),
        ('{"strings": {}}', "no string catalogue"),
        ('{"sourceLanguage": "en",\n"strings": {"a": "b"}}', "Line 2 .* no object"),
        ('{"sourceLanguage": "de", "strings": {}}', "'de', which is the target too"),
        (as_xcode({"a": entry(en=unit(3))}), "Line 6 .* no string"),
        ('{"sourceLanguage": "en", "strings": {"a \\ud83d": {}}}', "surrogate"),
    ],
)
def test_a_malformed_catalogue_is_refused(text, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, ".xcstrings")

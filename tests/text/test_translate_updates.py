"""How the command and the Python API ask for an update or a check, and what they tell of it."""

import asyncio
import json
from pathlib import Path

import pytest

import ct2serve
from support import serving
from support.command import translate, tree, write
from support.stamps import restamped

DOG, HUND = "The dog is small.", "Das Hund ist klein."
GATE, TOR = "The gate is open.", "Das Tor ist offen."
CORRECTED = "Der Hund ist klein."
FILE = "l/en.json --target-lang de,fr -o l/{lang}.json"
FOLDER = "site --target-lang de,fr --output-dir site/{lang} --copy-others"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def config(bundle, tmp_path_factory):
    """Models into German and French, which both write the toy German."""
    folder = tmp_path_factory.mktemp("models")
    french = restamped(bundle, folder, languages=[{"sources": ["en"], "targets": ["fr"]}])
    models = {"de": {"path": bundle}, "fr": {"path": french}}
    return serving.write_config(folder / "models.yaml", {"models": models})


@pytest.fixture
def update(config):
    return lambda line: translate("-m", config, "--update", *line.split())


def check(line):
    return translate("--check", *line.split())


def write_messages(language, **messages):
    write({f"l/{language}.json": json.dumps(messages)})


def messages(language):
    return json.loads(Path(f"l/{language}.json").read_text())


def times():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


@pytest.fixture
def in_review(update):
    """A German correction, whose source has changed since. No update has seen that yet."""
    write_messages("en", a=DOG)
    assert update(FILE).status == 0
    write_messages("de", a=CORRECTED)
    write_messages("en", a=GATE)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_update_keeps_a_correction_and_a_second_has_nothing_to_do(update, workers):
    write_messages("en", a=DOG)
    update(FILE)
    write_messages("de", a=CORRECTED)
    write_messages("en", a=DOG, b=GATE)
    done = update(f"{FILE} --workers {workers}")
    assert (messages("de"), messages("fr")) == ({"a": CORRECTED, "b": TOR}, {"a": HUND, "b": TOR})
    assert done.status == 0 and "2 of 2 file(s) (2 missing), and translated 2 text(s)" in done.err
    before, done = times(), update(FILE)
    assert (done.status, times()) == (0, before) and "Nothing had to be translated" in done.err


def test_a_check_lists_each_change_with_no_model_and_writes_nothing(update):
    write_messages("en", a=DOG, b=DOG)
    before = times()
    assert check(FILE)[:2] == (1, "l/de.json: the file: missing\nl/fr.json: the file: missing\n")
    assert times() == before
    update(FILE)
    assert check(FILE)[:2] == check(f"{FILE} --update -m absent")[:2] == (0, "")
    write_messages("en", a=GATE, c=DOG)
    before, done = times(), check("l/en.json -o l/de.json")
    listed = ["l/de.json: key a: stale", "l/de.json: key b: removed", "l/de.json: key c: missing"]
    assert (done.status, sorted(done.out.splitlines()), times()) == (1, listed, before)
    german, _ = check(f"{FILE} --json").json["files"]
    assert german["status"] == "outdated"
    assert {"kind": "missing", "location": "key c"} in german["changes"]


def test_a_check_takes_the_languages_from_a_bundles_stamp(bundle):
    write_messages("en", a=DOG)
    write_messages("de", a=CORRECTED)
    assert "language" in check("l/en.json -o l/de.json").err
    for output in ("l/de.json", "l/{lang}.json"):
        assert translate("--check", "l/en.json", "-o", output, "-m", bundle).status == 0


def test_a_review_fails_a_check_only_on_request(update, in_review):
    german, french = update(f"{FILE} --json").json["files"]
    assert (german["status"], french["status"]) == ("unchanged", "written")
    assert [warning["code"] for warning in german["warnings"]] == ["needs_review"]
    done = check(FILE)
    assert done.status == 0 and "l/de.json: key a: " in done.err and "[needs_review]" in done.err
    assert check(f"{FILE} --fail-on needs_review").status == 1


@pytest.mark.parametrize(("resolve", "text"), [("accept", CORRECTED), ("replace", TOR)])
def test_a_review_is_resolved(update, in_review, resolve, text):
    assert update(f"{FILE} --resolve {resolve} --fail-on needs_review").status == 0
    assert (messages("de"), check(f"{FILE} --fail-on needs_review").status) == ({"a": text}, 0)


@pytest.mark.parametrize(
    ("where", "state"),
    [
        ("-o out/{lang}/a/b.json", "out/.ct2serve-state"),
        ("--output-dir out/x-{lang}/a", "out/.ct2serve-state"),
        ("--output-dir out/a", "out/a/.ct2serve-state"),
        ("-o de.json", ".ct2serve-state"),
        ("-o out/de.json --state kept/state.json", "kept/state.json"),
    ],
)
def test_the_state_lies_where_all_languages_share_it(update, where, state):
    write_messages("en", a=DOG)
    assert update(f"l/en.json --target-lang de {where}").status == 0
    assert [name for name in tree() if "state" in name] == [state]


def test_a_state_file_inside_the_input_is_not_translated(update):
    write({"site/a.md": DOG})
    for _ in range(2):
        assert update(f"{FOLDER} --state site/state.json").status == 0
    assert sorted(tree("site")) == ["a.md", "de/a.md", "fr/a.md", "state.json"]


def test_a_folder_keeps_a_changed_copy_and_a_translation_whose_source_is_gone(update):
    write({"site/a.md": DOG, "site/b.md": GATE, "site/logo.svg": "one"})
    assert "Copied 2 other" in update(FOLDER).err
    write({"site/de/logo.svg": "German", "site/logo.svg": "two"})
    Path("site/b.md").unlink()
    done = update(f"{FOLDER} --json")
    statuses = {each["output"]: each["status"] for each in done.json["files"]}
    assert (done.status, statuses["site/de/b.md"]) == (0, "orphaned")
    assert (statuses["site/de/logo.svg"], statuses["site/fr/logo.svg"]) == ("unchanged", "copied")
    assert tree("site/de") == {"a.md": HUND, "b.md": TOR, "logo.svg": "German"}
    assert (check(FOLDER).status, check(f"{FOLDER} --fail-on source_removed").status) == (0, 1)


def test_a_file_that_cannot_be_updated_stops_no_other(update):
    write_messages("en", a=DOG)
    write({"l/de.json": "{"})
    done = update(FILE)
    assert (done.status, tree("l")["de.json"], messages("fr")) == (1, "{", {"a": HUND})
    assert "l/de.json: not translated" in done.err
    assert check(FILE).status == 1


def test_the_report_of_an_update_lists_what_was_translated(update, in_review):
    update(f"{FILE} --report r.json")
    report = json.loads(Path("r.json").read_text())
    assert [(each["target_lang"], each["text"]) for each in report["segments"]] == [("fr", TOR)]
    assert [each["code"] for each in report["warnings"]] == ["needs_review"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--update -o de.json", "not standard input"),
        ("--update l/en.json", "--output or --output-dir"),
        ("--check l/en.json -o /dev/null", "--output or --output-dir"),
        ("--update l/en.json -o de.json --ray auto", "Leave out --ray"),
        ("--check l/en.json -o de.json --report r.html", "writes nothing"),
        ("l/en.json -o de.json --resolve replace", "go with --update"),
        ("l/en.json -o de.json --state s", "go with --update"),
        ("--update l/en.json -o de.json --state de.json", "would both be written"),
        ("--update l/en.json -o de.json --state s.json --report s.json", "would both be written"),
    ],
)
def test_what_cannot_go_with_an_update_is_refused(bundle, line, message):
    write_messages("en", a=DOG)
    done = translate("-m", bundle, *line.split())
    assert (done.status, list(tree())) == (1, ["l/en.json"]) and message in done.err


def test_only_a_check_goes_without_a_model():
    done = serving.run("translate", "en.json", "-o", "de.json", "--update")
    assert done.returncode == 2 and "required: --model" in done.stderr


def test_python_updates_and_checks_what_the_command_wrote(config, in_review):
    where = {"output": "l/{lang}.json", "target": ["de", "fr"]}
    found = ct2serve.check("l/en.json", **where)
    assert not found.ok and [each.changes for each in found.files] == [(("stale", "key a"),)] * 2
    with ct2serve.Translator(config) as translator:
        german = translator.translate_file("l/en.json", "l/de.json", target="de", update=True)
        assert (german.is_written, [w.code for w in german.warnings]) == (False, ["needs_review"])
        result = translator.translate_files("l/en.json", update=True, resolve="accept", **where)
        with pytest.raises(ct2serve.Error, match="translation into 'de'"):
            translator.translate_file("l/en.json", "l/de.json", target="fr", update=True)
    assert result.ok and (messages("de"), messages("fr")) == ({"a": CORRECTED}, {"a": TOR})
    assert ct2serve.check("l/en.json", fail_on="needs_review", **where).ok


def test_overlapping_updates_of_one_translator_share_a_state_file(bundle):
    async def update_all(names):
        async with ct2serve.AsyncTranslator(bundle) as translator:
            calls = (translator.translate_file(name, f"de/{name}", update=True) for name in names)
            return await asyncio.gather(*calls)

    write(files := {"a.md": DOG, "b.md": GATE, "c.txt": DOG})
    assert all(each.is_written for each in asyncio.run(update_all(files)))
    assert ct2serve.check(files, output_dir="de").ok

"""`ct2serve translate` into several languages, and its `--fail-on`, `--json` and `--memory`."""

import asyncio
import io
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import ct2serve
from ct2serve.workflows.translate import shared_source
from ct2serve.workflows.translate.item import TranslateListener
from ct2serve.workflows.translate.run import translate_worklist
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.warning_codes import CODES
from ct2serve.workflows.translate.worklist import worklist_for_file, worklist_for_folder
from support import serving
from support.command import translate, tree, write
from support.stamps import restamped

ROOT = Path(__file__).parents[2]
DOG, HUND, UNREADABLE = "The dog is small.", "Das Hund ist klein.", "東京"
GATE = "The gate is open."
TMX = """<tmx version="1.4"><header srclang="en"/><body><tu>
<tuv xml:lang="en"><seg>{}</seg></tuv>
<tuv xml:lang="de"><seg>{}</seg></tuv><tuv xml:lang="fr"><seg>Petit chien.</seg></tuv>
</tu></body></tmx>"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def config(bundle, tmp_path_factory):
    """Models into German and French, which both write the toy German, and a damaged Italian one."""
    folder = tmp_path_factory.mktemp("models")
    models = {"de": {"path": bundle}}
    for code in ("fr", "it"):
        languages = [{"sources": ["en"], "targets": [code]}]
        models[code] = {"path": restamped(bundle, folder, code, languages=languages)}
    (folder / "it/model.bin").write_bytes(b"")
    (folder / "shop.tmx").write_text(TMX.format(DOG, "Kleiner Hund."))
    entries = {"models": models, "memories": {"shop": "shop.tmx"}}
    return serving.write_config(folder / "models.yaml", entries)


@pytest.fixture
def run(config):
    return lambda line: translate("-m", config, *line.split())


def test_each_language_gets_a_file_that_states_it_under_the_name_as_it_was_spelt(run):
    write({"in.pot": f'msgid "{DOG}"\nmsgstr ""\n'})
    done = run("in.pot --target-lang de_AT,fr, --target-lang FR -o po/{lang}/app.{lang}.po")
    written = tree("po")
    assert (done.status, sorted(written)) == (0, ["de_AT/app.de_AT.po", "fr/app.fr.po"])
    assert "Language: de_AT" in written["de_AT/app.de_AT.po"]
    assert all(each in written["fr/app.fr.po"] for each in ("Language: fr", HUND))
    assert "translated 2 of 2 file(s)" in done.err


def test_one_language_needs_no_place_for_its_name_and_a_bundle_of_one_pair_fills_it(run, bundle):
    write({"in.txt": DOG})
    assert run("in.txt --target-lang de --target-lang DE") == (0, HUND, "")
    assert translate("in.txt", "-m", bundle, "-o", "out/{lang}.txt") == (0, "", "")
    assert tree("out") == {"de.txt": HUND}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("en.txt --target-lang de --target-lang fr -o out.txt", "Put {lang} in the name"),
        ("en.txt --target-lang de,fr", "Put {lang} in the name"),
        ("in --target-lang de,fr --output-dir out", "Put {lang} in the name"),
        ("en.txt -o {lang}.txt", "no target language is named"),
        ("en.txt --target-lang de,en -o {lang}.txt", "would replace the input"),
        ("in/de/a.txt en.txt --target-lang fr,de --output-dir in/{lang}", "replace the input"),
        ("en.txt --target-lang de,fr -o {lang}/../x.txt", "would both be written"),
        ("en.txt --target-lang de,fr --output-dir in/{lang}", "would both be written"),
        ("en.txt --target-lang de,fr -o {lang}.txt --glossary t.csv", "terms.{lang}.csv"),
        ("en.txt --target-lang de,fr -o {lang}.json --report fr.json", "would both be written"),
        ("en.txt --target-lang de --fail-on too_shrot", "Did you mean 'too_short'? The codes"),
        ("en.txt --target-lang de --json", "--json takes standard output"),
        ("en.txt --target-lang de --json -o /dev/stdout", "--json takes standard output"),
        ("en.txt --target-lang de --memory shpo", "Configured: shop"),
        ("en.txt --target-lang de --memory absent.tmx", "absent.tmx"),
    ],
)
def test_a_run_that_cannot_be_meant_is_refused_before_any_work(run, line, message):
    write(files := {"en.txt": DOG, "in/de/a.txt": DOG, "t.csv": "dog,Köter\n"})
    Path("in/fr").symlink_to("de")
    done = run(line)
    assert (done.status, done.out, tree()) == (1, "", files)
    assert message in done.err


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failed_language_is_named_once_and_stops_no_other(run, workers):
    write({"in/a.txt": DOG, "in/b.txt": DOG, "in/logo.svg": "<svg/>"})
    flags = f"--output-dir out/{{lang}} --copy-others --workers {workers} --memory shop --json"
    done = run(f"in --target-lang ca,de,it,fr {flags}")
    expected = {}
    for code, text in ("de", "Kleiner Hund."), ("fr", "Petit chien."):
        expected |= {f"{code}/a.txt": text, f"{code}/b.txt": text, f"{code}/logo.svg": "<svg/>"}
    assert (done.status, tree("out"), len([*Path("out").iterdir()])) == (1, expected, 2)
    assert re.findall(r"nothing is translated into (\w+)", done.err) == ["ca", "it"]
    assert "not translated" not in done.err and "4 of 8 file(s)" in done.err
    errors = {
        each["language"]: each["error"]["code"] for each in done.json["files"] if each["error"]
    }
    assert errors == {"ca": "unsupported_language", "it": "model_refused"}


def test_standard_input_serves_every_language_and_each_model_loads_once(config, tmp_path):
    write({"faults.json": "{}"})
    flags = ["--target-lang", "de,fr", "-o", "out/{lang}.txt"]
    command = [*serving.FAULTY_COMMAND, "translate", "-m", config, *flags]
    env = os.environ | {"FAULTS_FOLDER": str(tmp_path)}
    subprocess.run([*command, "--cpu-threads", "1"], input=DOG.encode(), env=env, check=True)
    assert tree("out") == {"de.txt": HUND, "fr.txt": HUND}
    calls = map(json.loads, Path("engine.jsonl").read_text().splitlines())
    assert sum(call["kind"] == "load" for call in calls) == 2


def test_a_file_is_read_once(config):
    class Changing(TranslateListener):
        def finished(self, outcome):
            write({"in.txt": GATE})

    write({"in.txt": DOG})
    worklist = worklist_for_file(Path("in.txt"), Path("out/{lang}"), languages=["de", "fr"])
    asyncio.run(translate_worklist(worklist, TranslateSettings(models=config), Changing()))
    assert tree("out") == {"de": HUND, "fr": HUND}


def test_a_stream_too_large_for_memory_still_reaches_every_language(monkeypatch):
    monkeypatch.setattr(shared_source, "_MOST_HELD", 10)
    data, readings = b"line\n" * 500_000, []
    worklist = worklist_for_file(io.BytesIO(data), Path("{lang}"), languages=["de", "fr"])
    for items, shared in shared_source.by_source(worklist.items):
        for _ in items:
            with shared.open() as content:
                readings.append(content.read())
    assert readings == [data, data] and not Path(content.name).exists()


@pytest.mark.parametrize("pattern", ["site/{lang}", "site/i18n/{lang}/pages", "site/in-{lang}"])
def test_no_languages_folder_inside_the_input_is_read(pattern):
    sources = ["site/api/index.md", "site/index.md", "site/os/files.md", "site/os/index.md"]
    outputs = [pattern.format(lang=code) + "/index.md" for code in ("de", "fr", "pt-BR")]
    write(dict.fromkeys([*sources, *outputs], DOG))
    worklist = worklist_for_folder([Path("site")], Path(pattern), languages=["de", "fr"])
    assert [str(item.source) for item in worklist.items[::2]] == sources
    assert worklist.passed_over == [Path(pattern.format(lang="pt-BR"))]


def test_each_language_has_its_own_glossary_and_names_may_be_shared(run):
    write({"in.txt": DOG, "de.csv": "dog,Köter\n", "fr.csv": "dog,chien\n", "all.csv": "dog,dog\n"})
    line = "in.txt --target-lang de,fr -o out/{lang} --glossary"
    for glossary, words in ("{lang}.csv", ["Köter", "chien"]), ("all.csv", ["dog", "dog"]):
        assert run(f"{line} {glossary}").status == 0
        assert [tree("out")[code].split()[1] for code in ("de", "fr")] == words


def test_a_dataset_that_is_finished_in_one_language_is_not_translated_again(run):
    write({"in.jsonl": json.dumps({"text": DOG}) + "\n"})
    line = "in.jsonl --field text --target-lang de,fr -o out/{lang}.jsonl --json"
    assert run(line).status == 0
    Path("out/fr.jsonl").unlink()
    assert [each["status"] for each in run(line).json["files"]] == ["unchanged", "written"]
    assert json.loads(tree("out")["fr.jsonl"]) == {"text": HUND}


def test_a_report_tells_the_languages_apart_and_shows_what_a_memory_gave(run):
    write({"in/a.txt": f"{DOG} {GATE}", "in/b.json": "{", "in/c.rst": GATE})
    line = "in in/c.rst --target-lang de,fr --output-dir {lang} --memory shop --report"
    assert run(f"{line} r.json").status == run(f"{line} r.html").status == 1
    report = json.loads(Path("r.json").read_text())
    remembered = [each for each in report["segments"] if each["origin"] == "memory"]
    assert [(each["target_lang"], each["text"]) for each in remembered] == [
        ("de", "Kleiner Hund."),
        ("fr", "Petit chien."),
    ]
    assert [each["target_lang"] for each in report["warnings"]] == ["de", "fr"]
    assert re.findall(r"Into (\w+):", report["files"][1]["error"]) == ["de", "fr"]
    page = Path("r.html").read_text()
    assert page.count(", memory</div>") == 2 and "in/a.txt<br>line 1<br>into fr" in page


def test_a_later_memory_wins_and_none_is_replaced_by_a_report(run):
    write({"in.txt": DOG, "own.tmx": TMX.format(DOG, "Hündchen.")})
    line = "in.txt --target-lang de --memory {} --memory {}"
    assert run(line.format("shop", "own.tmx")).out == "Hündchen."
    assert run(line.format("own.tmx", "shop")).out == "Kleiner Hund."
    Path("link.json").symlink_to("own.tmx")
    assert "would replace the memory" in run(line.format("shop", "own.tmx --report link.json")).err


def test_a_run_resumes_only_with_the_same_memory(bundle):
    def fingerprint(german):
        write({"m.tmx": TMX.format(DOG, german)})
        settings = TranslateSettings(models=bundle, memories=["m.tmx"])
        options = settings.read_options(config := settings.read_config(), ["de"])
        return settings.fingerprint(Path("in.txt"), config, options["de"])

    assert fingerprint("Eins.") == fingerprint("Eins.") != fingerprint("Zwei.")


@pytest.mark.parametrize(
    ("codes", "status"), [("pivot", 0), ("pivot,unknown_characters --fail-on too_long", 1)]
)
def test_a_chosen_warning_fails_a_run_that_still_writes_its_file(run, codes, status):
    write({"in.txt": f"{DOG}\n{UNREADABLE}"})
    done = run(f"in.txt --target-lang de -o out.txt --fail-on {codes}")
    assert (done.status, tree()["out.txt"]) == (status, f"{HUND}\n{UNREADABLE}")
    assert ("1 unknown_characters" in done.err) == bool(status)


def test_the_codes_are_those_of_the_manual_and_of_the_source():
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/reference/warnings.md").read_text(), re.M)
    assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == list(CODES)
    source = "".join(path.read_text() for path in (ROOT / "ct2serve").rglob("*.py"))
    given = set(re.findall(r'(?:Notice|FileWarning)\(\s*"(\w+)"', source))
    assert len(given) > 15 and given <= set(CODES)


def test_json_tells_what_became_of_each_file(run):
    write({"in/a.txt": UNREADABLE, "in/b.json": "{", "in/c.svg": ""})
    result = run("in --target-lang de --output-dir out --copy-others --json").json
    written, failed, copied = result.pop("files")
    (warning,) = written.pop("warnings")
    assert (result["ok"], result["error"]) == (False, None) and "1 failed" in result["summary"]
    assert written == {
        "source": "in/a.txt", "output": "out/a.txt", "language": "de", "status": "written",
        "error": None, "changes": [],
    }  # fmt: skip
    assert (warning["code"], warning["location"]) == ("unknown_characters", "line 1")
    assert (failed["status"], copied["status"]) == ("failed", "copied")
    assert "JSON" in failed["error"]["message"]


def test_json_is_printed_when_the_only_file_or_the_whole_run_fails(run):
    write({"in.json": "{"})
    done = run("in.json --target-lang de -o out.json --json")
    assert (done.status, done.json["files"][0]["status"]) == (1, "failed")
    done = run("in.json --target-lang ca -o out.json --json")
    assert (done.status, done.json["ok"], done.json["files"]) == (1, False, [])
    assert done.json["error"]["code"] == "unsupported_language"


def test_python_translates_a_folder_into_several_languages(config):
    write({"in/a.txt": f"{DOG}\n{UNREADABLE}", "in/logo.svg": ""})
    with ct2serve.Translator(config) as translator:
        result = translator.translate_files(
            "in", output_dir="out/{lang}", target=["de", "ca", "fr"], memory="shop"
        )
        strict = translator.translate_files(
            Path("in").glob("*.txt"), output="{lang}.txt", target="de", fail_on="unknown_characters"
        )
        one = translator.translate_file("in/a.txt", "one/{lang}.txt", target="fr")
    german, catalan, french = result.files
    assert not result.ok and (catalan.status, catalan.error.code) == (
        "failed",
        "unsupported_language",
    )
    assert (german.language, german.output.read_text()) == ("de", f"Kleiner Hund.\n{UNREADABLE}")
    assert [warning.location for warning in french.warnings] == ["line 2"]
    assert sorted(tree("out")) == ["de/a.txt", "fr/a.txt"]
    assert (strict.ok, strict.files[0].status, one.path) == (False, "written", Path("one/fr.txt"))


def test_python_refuses_keywords_that_cannot_be_meant(config):
    write(files := {"in.txt": DOG})
    several = {"output": "{lang}.txt", "target": ("de", "fr")}
    mistakes = [
        ({"target": "de"}, "either `output`"),
        (several | {"output": "out.txt"}, "{lang}"),
        (several | {"glossary": {"dog": "Köter"}}, "one language"),
        (several | {"resolve": "accept"}, "update=True"),
        (several | {"updat": True}, "Did you mean 'update'"),
        (several | {"memory": "shpo"}, "Configured: shop"),
    ]
    with ct2serve.Translator(config) as translator:
        for keywords, message in mistakes:
            with pytest.raises(ct2serve.Error, match=re.escape(message)):
                translator.translate_files("in.txt", **keywords)
        with pytest.raises(ct2serve.Error, match="call translate_files"):
            translator.translate_file("in.txt", **several)
    assert tree() == files

"""No command writes over what it reads, under whatever name."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest

import ct2serve
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.model_files import model_files
from ct2serve.cli.main import main
from support import serving
from support.command import translate, write

DOG, HUND, GATE = "The dog is small.", "Das Hund ist klein.", "The gate is open."
PO = f'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "{DOG}"\nmsgstr "Hündchen."\n'
CONFIG = """
server: {api_keys: [{key_file: key.txt}]}
models: {toy: {path: model}}
glossaries: {terms: named.tsv}
memories: {shop: named.po}
"""


@pytest.fixture(autouse=True)
def _project(bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bundle, "model")
    texts = ("a.txt", "b.txt", "site/docs/index.md", "site/docs/docs/index.md", "ref/1.txt")
    write(dict.fromkeys(texts, DOG) | {"models.yaml": CONFIG, "key.txt": "secret"})
    write(dict.fromkeys(("g.tsv", "named.tsv"), "dog\tKöter\n") | {"de.po": PO, "named.po": PO})
    write({"in.pot": f'msgid "{DOG}"\nmsgstr ""\n\nmsgid "{GATE}"\nmsgstr ""\n'})
    for folder in ("soft", "hard", "twins"):
        Path(folder).mkdir()
    Path("soft/a.txt").symlink_to("../b.txt")
    Path("hard/a.txt").hardlink_to("b.txt")
    Path("here").symlink_to(".")
    for name in ("a.txt", "b.txt"):
        Path("twins", name).symlink_to("absent.txt")


def everything():
    paths = (Path(top, name) for top, folders, files in os.walk(".") for name in folders + files)
    return {path: path.is_file() and path.read_bytes() for path in paths}


@contextlib.contextmanager
def nothing_changes():
    before = everything()
    yield
    assert everything() == before


@pytest.fixture
def refusal(capsys):
    def run(line):
        with nothing_changes(), mock.patch("ct2serve.cli.main.signal"):
            assert main(line.split()) == 1
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("site/docs --output-dir site", "the input site/docs/index.md"),
        ("a.txt -o here/a.txt", "the input a.txt"),
        ("a.txt --target-lang de -o {lang}/../a.txt", "the input a.txt"),
        ("a.txt b.txt --output-dir soft", "soft/a.txt would replace the input b.txt"),
        ("a.txt b.txt --output-dir hard", "hard/a.txt would replace the input b.txt"),
        ("a.txt b.txt --output-dir twins", "would both be written"),
        ("a.txt --glossary g.tsv -o g.tsv", "the glossary g.tsv"),
        ("a.txt --glossary g.tsv -o g.tsv --update", "the glossary g.tsv"),
        ("a.txt --glossary g.tsv -o de.txt --update --state g.tsv", "the glossary g.tsv"),
        ("a.txt --glossary g.tsv -o g.tsv --workers 2", "the glossary g.tsv"),
        ("in.pot --memory de.po -o de.po", "the memory de.po"),
        ("a.txt --memory de.po -o de.po --update", "the memory de.po"),
        ("a.txt -o models.yaml", "the config"),
        ("a.txt -o models.yaml --check", "the config"),
        ("a.txt -o named.tsv", "the glossary"),
        ("a.txt -o named.po", "the memory"),
        ("a.txt -o key.txt", "the key file"),
        ("a.txt -o model/model.bin", "the model's file"),
        ("a.txt -o s.journal --update --state s", "would both be written"),
        ("a.txt --output-dir out --update --state out/.a.txt.update", "would both be written"),
        ("a.txt --output-dir new --update --state new", "a folder of other outputs"),
        ("a.txt --output-dir r.json/de --report r.json", "a folder of other outputs"),
    ],
)
def test_translate_refuses(refusal, line, message):
    assert message in refusal(f"translate -m models.yaml {line}")


def test_a_run_on_a_cluster_is_refused_before_it_connects(refusal):
    pytest.importorskip("ray")
    with mock.patch("ray.init", side_effect=AssertionError):
        told = refusal("translate -m model a.txt --glossary g.tsv -o g.tsv --ray 127.0.0.1:1")
    assert "the glossary g.tsv" in told


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        (".out.draft", ""),
        (".out.partial", ""),
        (".out.update", "--update"),
        ("s.journal", "--update --state s"),
    ],
)
def test_a_working_file_replaces_no_input(refusal, name, flags):
    write({name: DOG})
    assert f"the input {name}" in refusal(f"translate -m model {name} -o out {flags}")


def test_a_state_file_that_an_update_would_find_is_no_output(refusal):
    assert "would both" in refusal("translate -m model a.txt -o .ct2serve-state --update")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("translate -m model -o a.txt < a.txt", "the input that standard input reads"),
        ("translate -m model a.txt >> a.txt", "standard output would replace the input a.txt"),
        ("translate -m model a.txt -o /dev/stdout >> a.txt", "would replace the input a.txt"),
        ("translate -m model a.txt -o out --json >> a.txt", "the results to standard output"),
    ],
)
def test_a_stream_is_known_by_the_file_behind_it(line, message):
    with nothing_changes():
        command = ["sh", "-c", f'"$@" {line}', "sh", *serving.COMMAND]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "quality b.txt a.txt --checker model --source-lang en --target-lang de",
        "selftest model --text a.txt",
        "bench model --text a.txt",
        "shortlist model --text a.txt -o short",
        "evaluate model --source b.txt --reference a.txt",
    ],
)
def test_results_are_not_printed_into_an_input(refusal, line):
    with Path("a.txt").open("a") as file, contextlib.redirect_stdout(file):
        assert "would replace the input a.txt" in refusal(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate model --source a.txt --reference ref/1.txt --output-dir ref", "ref/1.txt"),
        ("migrate conf.json -o here/conf.json --force", "would replace the config conf.json"),
        ("migrate conf.json -o plain/model.bin --force", "would replace the model's file"),
        ("add en:de --check models.yaml", "would replace the input"),
        ("convert linked -o plain --force", "would delete the input"),
        ("convert argos -o argos/model --force", "would delete the input"),
        ("convert a.txt -o plain --force --check plain/vmap.txt", "would replace the input"),
        ("convert --config two.yaml --force", "would replace the model's source"),
    ],
)
def test_the_other_commands_refuse(refusal, line, message):
    write(dict.fromkeys(("plain/model.bin", "plain/vmap.txt", "argos/model/model.bin"), DOG))
    conf = {"models_root": ".", "models": [{"model": "unused.pt", "ct2_model": "plain"}]}
    write({"conf.json": json.dumps(conf), "argos/metadata.json": "{}"})
    write({"two.yaml": "models: {a: {path: plain, convert: a.txt}, b: {convert: plain}}"})
    Path("linked").mkdir()
    Path("linked/weights.npz").symlink_to("../plain/model.bin")
    with mock.patch("ct2serve.workflows.add.run.ModelLookup", side_effect=AssertionError):
        assert message in refusal(line)


def test_a_plot_replaces_no_text(refusal):
    pytest.importorskip("matplotlib")
    Path("plot.svg").symlink_to("a.txt")
    assert "would replace the input a.txt" in refusal("bench model --text a.txt --plot plot.svg")


def test_python_refuses_as_the_command_does():
    with ct2serve.Translator("models.yaml") as translator, nothing_changes():
        for output, keywords in [
            ("here/a.txt", {}),
            ("de.po", {"memory": "de.po"}),
            ("named.tsv", {}),
            ("models.yaml", {"update": True}),
            ("model/config.json", {}),
        ]:
            with pytest.raises(ct2serve.Error, match="would replace"):
                translator.translate_file("a.txt", output, **keywords)
        with pytest.raises(ct2serve.Error, match="would replace the input"):
            translator.translate_files(["a.txt", "b.txt"], output_dir="hard")
        with pytest.raises(ct2serve.Error, match="would replace the input"):
            ct2serve.check("site/docs", output_dir="site", target="de")


@pytest.mark.parametrize(("output", "memory"), [("de.po", "de.po"), ("named.po", "shop")])
def test_an_update_may_rewrite_a_catalogue_that_is_its_memory(output, memory):
    done = translate("in.pot", "-m", "models.yaml", "-o", output, "--memory", memory, "--update")
    written = Path(output).read_text()
    assert done.status == 0 and "Hündchen." in written and GATE in written


def test_what_destroys_nothing_is_allowed_again_and_again(bundle):
    assert model_files(bundle) == sorted(bundle.iterdir())
    for flags in [
        "a.txt -o model/sample.txt",
        "a.txt -o /dev/null",
        "a.txt a.txt --output-dir o",
    ] * 2:
        assert translate("-m", "model", *flags.split()).status == 0
    assert Path("model/sample.txt").read_text() == Path("o/a.txt").read_text() == HUND


@pytest.mark.parametrize("names", [("de/A.txt", "DE/a.txt"), ("caf\xe9.txt", "cafe\u0301.txt")])
def test_the_file_system_decides_whether_two_spellings_are_one_file(names):
    footprint = Footprint().writes("a translation", *(Path("out", name) for name in names))
    write({f"trial/{names[0]}": ""})
    is_one_file = Path("trial", names[1]).exists()
    with nothing_changes(), pytest.raises(UserError) if is_one_file else contextlib.nullcontext():
        footprint.check()


def test_two_spellings_are_refused_where_the_file_system_ignores_case(refusal, monkeypatch):
    def ignoring_case(call):
        def called(path, *others, **keywords):
            path = path.with_name("a.txt") if path.match("out/A.txt") else path
            return call(path, *others, **keywords)

        return called

    write({"in/A.txt": DOG, "in/a.txt": GATE})
    for name in ("open", "stat"):
        monkeypatch.setattr(Path, name, ignoring_case(getattr(Path, name)))
    assert "out/A.txt, which is also out/a.txt" in refusal("translate -m model in --output-dir out")

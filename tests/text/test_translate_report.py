"""`ct2serve translate --report` and `--checker`, and the notes that a checker brings."""

import asyncio
import contextlib
import json
import subprocess
from unittest import mock

import pytest

import ct2serve
from ct2serve.bundle.errors import UserError
from ct2serve.workflows.translate.item import ItemProgress
from ct2serve.workflows.translate.run import TranslateListener, translate_worklist
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.worklist import worklist_for_file, worklist_for_folder
from support import office_samples, serving, toy_language

DOG, HUND = "The dog is small.", "Das Hund ist klein."
GATE = "The gate is open."
UNREADABLE = "東京"
FILES = {
    "a.txt": f"{DOG} {GATE}\n\n{UNREADABLE}\n",
    "b.html": f"<h1>\r\n{DOG}</h1>\r\n\r\n<p>{GATE}</p>",
    "c.md": f"# {DOG}\n\n```\ncode\n```\n\n{GATE}\n",
    "d.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{DOG}\n",
    "e.json": json.dumps({"pets": {"dog": DOG}}),
    "f.po": f'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "{DOG}"\nmsgstr "Le chien"\n',
    "g.json": "{",
}


def translate(worklist, listener=None, **settings):
    work = translate_worklist(
        worklist, TranslateSettings(**settings), listener or TranslateListener()
    )
    return asyncio.run(work)


@pytest.fixture(scope="module")
def folder(bundle, tmp_path_factory):
    """A folder of several formats, translated with a report among the outputs and no checker."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "in").mkdir()
    for name, text in FILES.items():
        (folder / "in" / name).write_text(text)
    paragraph = office_samples.run(DOG)
    (folder / "in/h.docx").write_bytes(office_samples.bare_docx(paragraph))
    flags = ["in", "--output-dir", "out", "--report", "out/report.json"]
    assert serving.run("translate", "-m", bundle, *flags, cwd=folder).returncode == 1
    return folder


@pytest.fixture(scope="module")
def report(folder):
    return json.loads((folder / "out/report.json").read_text())


def test_every_segment_is_listed_with_its_place(report):
    assert sorted((e["file"], e["location"], e["source"]) for e in report["segments"]) == [
        ("in/a.txt", "line 1", DOG),
        ("in/a.txt", "line 1", GATE),
        ("in/a.txt", "line 3", UNREADABLE),
        ("in/b.html", "line 2", DOG),
        ("in/b.html", "line 4", GATE),
        ("in/c.md", "line 1", DOG),
        ("in/c.md", "line 7", GATE),
        ("in/d.srt", "cue 1", DOG),
        ("in/e.json", "key pets.dog", DOG),
        ("in/f.po", "line 4", DOG),
        ("in/h.docx", "paragraph 1", DOG),
    ]
    assert {e["text"] for e in report["segments"] if e["source"] == DOG} == {HUND}


def test_without_a_checker_warnings_come_first_and_then_the_lowest_score(report):
    first, *others = report["segments"]
    assert (first["source"], first["origin"], first["score"]) == (UNREADABLE, "kept", None)
    assert [warning["code"] for warning in first["warnings"]] == ["unknown_characters"]
    scores = [entry["score"] for entry in others]
    assert scores == sorted(scores) and scores[0] < scores[-1]
    assert not report["checker"] and {entry["quality"] for entry in report["segments"]} == {None}


def test_a_readers_warning_and_a_failed_file_are_in_the_report(report):
    found = [(each["file"], each["location"], each["code"]) for each in report["warnings"]]
    assert found == [("in/f.po", "line 4", "other_language_replaced")]
    errors = {each["file"]: each["error"] for each in report["files"] if each["error"]}
    assert list(errors) == ["in/g.json"] and "JSON" in errors["in/g.json"]


def test_a_report_changes_no_translation(bundle, folder, tmp_path):
    translate(worklist_for_folder([folder / "in"], tmp_path), models=bundle)
    reported = {path.name: path.read_bytes() for path in (folder / "out").iterdir()}
    del reported["report.json"]
    assert reported == {path.name: path.read_bytes() for path in tmp_path.iterdir()}


def test_standard_input_that_fails_halfway_has_a_report(bundle, tmp_path):
    command = [*serving.COMMAND, "translate", "-m", bundle, "--report", tmp_path / "r.JSON"]
    text = f"{DOG}\n".encode() + b" \n" * 40_000 + b"\xff"
    done = subprocess.run(command, input=text, capture_output=True, timeout=120)
    report = json.loads((tmp_path / "r.JSON").read_text())
    assert done.returncode == 1 and "not UTF-8" in report["files"][0]["error"]
    assert [(e["file"], e["location"], e["text"]) for e in report["segments"]] == [
        ("-", "line 1", HUND)
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("report.txt", "must end in .html or .json"),
        ("in.json", "would replace the input"),
        ("link.json", "would replace the input"),
        ("model/config.json", "would replace the model's file"),
        ("model/../out.json", "would both be written"),
        ("absent/report.json", "cannot be written in .*absent"),
        ("folder.html", "no file that can be written"),
    ],
)
def test_a_bad_place_for_a_report_is_refused_before_the_model_loads(tmp_path, name, message):
    for each in ("model", "folder.html"):
        (tmp_path / each).mkdir()
    for each in ("in.json", "model/config.json"):
        (tmp_path / each).write_text("{}")
    (tmp_path / "link.json").symlink_to("in.json")
    before = sorted(tmp_path.rglob("*"))
    worklist = worklist_for_file(tmp_path / "in.json", tmp_path / "out.json")
    with pytest.raises(UserError, match=message):
        translate(worklist, models=tmp_path / "model", report=tmp_path / name)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_report_may_not_replace_the_file_behind_a_stream(tmp_path):
    (source := tmp_path / "in.txt").write_text(DOG)
    report = tmp_path / "out.html"
    with report.open("wb") as stream, pytest.raises(UserError, match="would both be written"):
        translate(worklist_for_file(source, stream), models=tmp_path / "model", report=report)


class Watching(TranslateListener):
    has_resumed = False

    def resumed(self, item):
        self.has_resumed = True


@pytest.fixture
def catalogue(tmp_path):
    """Two blocks. The first entry and the last get a warning."""
    sentences = [toy_language.write(words, "en") for words in toy_language.word_lists(5, 3, 5, 1)]
    texts = [UNREADABLE, *sentences * 100, UNREADABLE]
    entries = (f'msgctxt "{n}"\nmsgid "{text}"\nmsgstr ""\n\n' for n, text in enumerate(texts))
    (tmp_path / "in.po").write_text("".join(entries))
    return worklist_for_file(tmp_path / "in.po", tmp_path / "out.po")


def interrupt(worklist, **settings):
    """Stops a run after its first block, as Ctrl-C does."""

    def save(progress, units, real=ItemProgress.save):
        real(progress, units)
        raise asyncio.CancelledError

    with contextlib.suppress(asyncio.CancelledError), mock.patch.object(ItemProgress, "save", save):
        translate(worklist, **settings)
    assert not worklist.items[0].output.exists()


@pytest.mark.parametrize("had_report", [True, False])
def test_the_report_of_a_second_run_has_the_first_runs_part(
    bundle, catalogue, tmp_path, had_report
):
    (path := tmp_path / "report.json").write_text("old")
    interrupt(catalogue, models=bundle, report=path if had_report else None)
    assert path.read_text() == "old"
    translate(catalogue, listener := Watching(), models=bundle, report=path)
    segments = json.loads(path.read_text())["segments"]
    assert (listener.has_resumed, len(segments)) == (had_report, 502)
    assert [entry["location"] for entry in segments if entry["warnings"]] == ["line 2", "line 2006"]
    assert all(entry["score"] < 0 for entry in segments[2:])
    assert sorted(each.name for each in tmp_path.iterdir()) == ["in.po", "out.po", "report.json"]


def test_without_a_checker_a_run_resumes_what_earlier_releases_saved_and_writes_no_notes(
    bundle, catalogue, tmp_path
):
    interrupt(catalogue, models=bundle)
    fingerprint, _, _ = json.loads((tmp_path / "out.po.resume").read_text())
    assert " ".join(json.loads(fingerprint)) == (
        "model units source_lang target_lang format encoding raw no_split_sentences join_lines "
        "no_translate_attributes fuzzy glossary beam_size device file"
    )
    first, *others = json.loads((tmp_path / "out.po.partial").read_text())
    assert first["translation"] == UNREADABLE
    block = json.dumps(["Gespeichert", *others]) + "\n"  # those releases saved no warnings
    (tmp_path / "out.po.partial").write_text(block)
    (tmp_path / "out.po.resume").write_text(json.dumps([fingerprint, 1, len(block)]))
    translate(catalogue, listener := Watching(), models=bundle)
    written = (tmp_path / "out.po").read_text()
    assert listener.has_resumed and 'msgstr "Gespeichert"' in written and "Warning" not in written


# The toy model translates word for word, which gives poor German for the first of these.
ODD = "Unhappy gate finds near today with open."
SOUND = "The dog is small and the gate is open."


def test_with_a_checker_a_report_judges_every_sentence_and_no_label(bundle, checker, tmp_path):
    (tmp_path / "in.txt").write_text(f"The dog.\n{SOUND}\n{UNREADABLE}\n{ODD}\n")
    flags = ["in.txt", "--checker", checker, "--report", "report.json"]
    assert serving.run("translate", "-m", bundle, *flags, cwd=tmp_path).returncode == 0
    segments = json.loads((tmp_path / "report.json").read_text())["segments"]
    assert [entry["location"] for entry in segments] == ["line 3", "line 4", "line 2", "line 1"]
    _, poor, sound, label = segments
    assert poor["quality"] < sound["quality"] and label["quality"] is None


def test_a_resumed_run_writes_the_notes_of_both_parts(bundle, checker, catalogue, tmp_path):
    interrupt(catalogue, models=bundle, checker=checker)
    translate(catalogue, listener := Watching(), models=bundle, checker=checker)
    first, *_, last = (tmp_path / "out.po").read_text().strip().split("\n\n")[1:]
    assert listener.has_resumed
    assert all("# Warning by ct2serve (unknown_characters)" in entry for entry in (first, last))


def test_a_checker_and_a_report_are_part_of_the_fingerprint(bundle, checker, tmp_path):
    (source := tmp_path / "in.txt").write_text(DOG)
    runs = [
        TranslateSettings(models=bundle, checker=folder, report=report)
        for folder in (None, checker)
        for report in (None, tmp_path / "report.html")
    ]
    assert len({each.fingerprint(source, each.read_config()) for each in runs}) == 4


def test_a_checker_that_is_absent_is_told_once_and_is_no_entrys_note(bundle, tmp_path):
    entries = {"models": {"toy": {"path": bundle}}, "checker": {"path": tmp_path / "absent"}}
    config = serving.write_config(tmp_path / "models.yaml", entries)
    (tmp_path / "in.po").write_text(f'msgid "{SOUND}"\nmsgstr ""\n\nmsgid "{DOG}"\nmsgstr ""\n')
    worklist = worklist_for_file(tmp_path / "in.po", tmp_path / "out.po")
    (outcome,) = translate(worklist, models=config, report=tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert [warning["code"] for warning in report["warnings"]] == ["checker_unavailable"]
    assert [(e["warnings"], e["quality"]) for e in report["segments"]] == [([], None)] * 2
    assert outcome.warning_count == 1 and "Warning" not in (tmp_path / "out.po").read_text()


def test_python_and_the_server_write_the_same_notes(bundle, checker, serve, tmp_path):
    units = "".join(
        f'<unit id="u{n}"><segment><source>{text}</source></segment></unit>'
        for n, text in enumerate(["The dog.", ODD])
    )
    text = f'<xliff version="2.0" srcLang="en"><file id="f">{units}</file></xliff>'
    (source := tmp_path / "in.xlf").write_text(text)
    strict = {"path": checker, "doubt_below": 0, "warn_below": 1}
    entries = {"models": {"toy": {"path": bundle}}, "checker": strict}
    config = serving.write_config(tmp_path / "models.yaml", entries)
    with ct2serve.Translator(config) as translator:
        translator.translate_file(source, tmp_path / "out.xlf")
    output = (tmp_path / "out.xlf").read_text()
    label, _, poor = output.partition("</unit>")
    assert "<note" not in label and "Warning by ct2serve (meaning_changed)" in poor

    client = serve(entries).client
    job = client.post("/documents", files={"file": ("in.xlf", text.encode())}).json()
    serving.until(lambda: client.get(f"/documents/{job['id']}").json()["status"] == "done")
    assert client.get(f"/documents/{job['id']}/result").text == output

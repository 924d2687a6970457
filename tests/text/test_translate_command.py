"""`ct2serve translate`, as a process."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import termios

import pytest

import ct2serve
from ct2serve.bundle.errors import UserError
from ct2serve.formats.decoding import read_blocks
from ct2serve.workflows.translate.item import TranslateListener
from ct2serve.workflows.translate.output import open_output
from ct2serve.workflows.translate.run import translate_worklist
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.worklist import worklist_for_folder
from support import serving, toy_language
from support.stamps import restamped

ENGLISH, GERMAN = "The dog is small.", "Das Hund ist klein."
CUE = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def command(bundle):
    return [*serving.COMMAND, "translate", "--model", bundle]


@pytest.fixture
def run(command):
    def run(*flags, input=b""):
        return subprocess.run([*command, *flags], input=input, capture_output=True, timeout=120)

    return run


@pytest.mark.parametrize("flags", [[], ["--raw"]])
def test_line_n_is_line_n(run, flags):
    layout = "@\r\n\r\n \n@\n@"
    done = run(*flags, input=("\ufeff" + layout.replace("@", ENGLISH)).encode())
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode() == layout.replace("@", GERMAN)


@pytest.mark.parametrize(
    ("name", "layout"),
    [("A.SRT", CUE.replace("\n", "\r\n")), ("a.html", "<p class=the>{}</p>")],
    ids=["srt", "html"],
)
def test_a_document_in_another_encoding(run, tmp_path, name, layout):
    (source := tmp_path / name).write_bytes(layout.format(ENGLISH).encode("utf-16-le"))
    refused = run(source, "-o", tmp_path / "out")
    assert refused.returncode == 1 and b"--encoding" in refused.stderr
    assert names(tmp_path) == [name]
    assert run(source, "-o", tmp_path / "out", "--encoding", "utf-16-le").returncode == 0
    assert (tmp_path / "out").read_bytes().decode() == layout.format(GERMAN)
    assert names(tmp_path) == [name, "out"]


def test_a_glossary_and_warnings_with_their_line(run, tmp_path):
    (terms := tmp_path / "terms.TSV").write_text("dog\tKöter\n", encoding="utf-8")
    done = run("--glossary", terms, input=f"{ENGLISH}\n東京\n".encode())
    assert done.stdout.decode() == f"{GERMAN.replace('Hund', 'Köter')}\n東京\n"
    assert done.stderr.startswith(b"ct2serve: line 2: ")


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (["--target-lang", "ca"], "", "en into de"),
        (["--encoding", "rot13"], "", "not a text encoding"),
        (["--raw"], f"{ENGLISH}\n" + "dog " * 5000, "line 2: "),
        (["absent.txt"], "", "absent.txt: No such file"),
    ],
    ids=["language", "encoding", "raw", "file"],
)
def test_a_mistake_gets_a_short_message(run, flags, text, message):
    done = run(*flags, input=text.encode())
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert message in done.stderr.decode()


def test_a_pipe_is_answered_line_by_line_and_can_be_interrupted(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def heed_sigint():  # a shell's background job ignores it, and so would this child of one
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, text=True, preexec_fn=heed_sigint, **pipes) as process:
        for _ in range(2):
            print(ENGLISH, file=process.stdin, flush=True)
            assert process.stdout.readline() == GERMAN + "\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read() == "ct2serve: interrupted\n"


def test_a_terminal_gets_a_progress_bar(command, tmp_path):
    (source := tmp_path / "in.txt").write_text(ENGLISH)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([*command, source, "-o", tmp_path / "out"], stderr=terminal, check=True)
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert b"100%" in shown


@pytest.mark.parametrize(
    ("name", "layout"),
    [("in.txt", "{}\n"), ("in.srt", CUE), ("in.yml", "- $1 {}\n")],
    ids=["txt", "srt", "codes"],
)
def test_a_killed_run_resumes(bundle, run, tmp_path, name, layout):
    # Indentation spreads a few lines over many blocks.
    layout = " " * 120 + layout if name == "in.txt" else layout
    lines = [toy_language.write(words, "en") for words in toy_language.word_lists(2500, 3, 5, 1)]
    lines.append("The zebra is small.")
    (folder := tmp_path / "files").mkdir()
    (source := folder / name).write_text("".join(map(layout.format, lines)))
    flags, output, record = [source, "--beam-size", "1"], folder / "out", folder / "out.resume"
    command = [*serving.FAULTY_COMMAND, "translate", "--model", bundle, *flags, "-o", output]
    env = os.environ | {"FAULTS_FOLDER": str(tmp_path)}

    # The engine never answers the last line, so the run cannot end before it is killed.
    (faults := tmp_path / "faults.json").write_text('{"hold_word": "zebra", "record": false}')
    with subprocess.Popen(command, env=env) as process:
        try:
            serving.until(lambda: record.exists() and record.stat().st_size, "a first block")
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL and not output.exists()
    _, _, saved_size = json.loads(record.read_text())
    saved_blocks = (folder / "out.partial").read_bytes()[:saved_size].splitlines()
    saved_lines = sum(len(json.loads(block)) for block in saved_blocks)
    with (folder / "out.partial").open("ab") as partial:
        partial.write(b"half a blo")

    faults.write_text("{}")
    resumed = subprocess.run(command, env=env, capture_output=True, timeout=120)
    assert b"resuming" in resumed.stderr
    assert output.read_bytes() == run(*flags).stdout
    assert names(folder) == [name, "out"]
    calls = map(json.loads, (tmp_path / "engine.jsonl").read_text().splitlines())
    sent = sum(call["size"] for call in calls if call["kind"] == "batch")
    assert sent < len(lines) - saved_lines / 2, "the saved lines were translated again"


def test_another_job_does_not_resume_and_an_old_output_stays_until_the_end(tmp_path):
    (output := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(output, "one job") as draft:
        draft.blocks.append(b'["first"]\n')
        with pytest.raises(UserError, match="Another"), open_output(output, "one job"):
            pass
        raise KeyboardInterrupt
    with pytest.raises(UserError), open_output(output, "a mistyped job"):
        raise UserError("The model does not exist.")
    assert (output.read_text(), (tmp_path / "out.partial").read_text()) == ("old", '["first"]\n')
    with open_output(output, "another job") as draft:
        assert draft.blocks.count == 0
        draft.draft.write(b"new")
    assert output.read_text() == "new"


def blocks(tmp_path, data):
    (path := tmp_path / "in").write_bytes(data)
    with path.open("rb", buffering=0) as file:
        return [text for text, _ in read_blocks(file, "in", "utf-8")]


@pytest.mark.parametrize("unit", ["ä\r\n", "äb\r", "no line end "])
def test_blocks_are_bounded_and_split_no_character_or_line_end(tmp_path, unit):
    found = blocks(tmp_path, (unit * 400_000).encode())
    assert "".join(found) == unit * 400_000
    assert max(map(len, found)) < 1_200_000
    assert all(block.endswith(unit[-1]) for block in found)


@pytest.mark.parametrize("bad", ["café".encode("cp1252"), "cafe".encode("utf-16-le")])
def test_a_bad_byte_is_reported_with_its_line(tmp_path, bad):
    with pytest.raises(UserError, match=r"line 30001\..*--encoding"):
        blocks(tmp_path, b"good\n" * 30_000 + bad + b"\n")


def test_a_bad_file_in_a_folder_does_not_stop_the_rest(run, tmp_path):
    files = {
        "a.json": "{", "deep/b.srt": CUE.format(ENGLISH), "c.TXT": ENGLISH, "logo.png": "",
        ".git/d.txt": ENGLISH, "de/old.txt": ENGLISH,
    }  # fmt: skip
    for name, text in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (table := tmp_path / "table.csv").write_text(ENGLISH)
    output = tmp_path / "in/de"
    done = run(tmp_path / "in", table, tmp_path / "absent.md", "--output-dir", output)
    written = {str(p.relative_to(output)): p.read_text() for p in output.rglob("*") if p.is_file()}
    expected = {"deep/b.srt": CUE.format(GERMAN), "c.TXT": GERMAN, "table.csv": GERMAN}
    assert (done.returncode, written) == (1, expected | {"old.txt": ENGLISH})
    *told, summary = done.stderr.decode().splitlines()
    assert "a.json: not translated" in told[0] and "table.csv: the file: A .csv" in told[1]
    assert "3 of 5 file(s)" in summary and "Skipped 1 in other formats (.png)" in summary


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["a/x.txt", "b/x.txt"], "need --output-dir"),
        (["a/x.txt", "b/x.txt", "--output-dir", "out"], "would both be written"),
        (["a", "--output-dir", "a"], "would replace the input"),
        (["a/x.pdf"], "PDF files"),
    ],
)
def test_a_command_that_would_lose_a_file_is_refused_before_any_work(flags, message, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.txt").write_text(ENGLISH)
    done = serving.run("translate", "--model", "unused", *flags, cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr
    assert names(tmp_path) == ["a", "b"]


def test_wrapped_lines_are_joined_only_when_asked(run):
    wrapped = b"The dog\nis small.\n\nThe dog is small.\n"
    assert run("--join-lines", input=wrapped).stdout.decode().split() == GERMAN.split() * 2
    assert run(input=wrapped).stdout.decode().split() != GERMAN.split() * 2


@pytest.fixture
def config(bundle, tmp_path):
    """English into German, German into French, and a model that has not been converted."""
    onward = restamped(bundle, tmp_path, languages=[{"sources": ["de"], "targets": ["fr"]}])
    models = {"toy": {"path": bundle}, "onward": {"path": onward}, "absent": {"convert": "a/b"}}
    return serving.write_config(tmp_path / "models.yaml", {"models": models})


@pytest.mark.parametrize("target", ["de", "fr"], ids=["direct", "pivot"])
def test_a_config_routes_and_pivots_as_the_library_does(config, tmp_path, target):
    (source := tmp_path / "in.txt").write_text(ENGLISH)
    flags = ["--source-lang", "en", "--target-lang", target, "-o", tmp_path / "out"]
    done = serving.run("translate", source, "-m", config, *flags)
    with ct2serve.Translator(config) as translator:
        expected = translator.translate(ENGLISH, source="en", target=target)
    assert (done.returncode, (tmp_path / "out").read_text()) == (0, expected.text)
    if target == "de":
        assert (expected.text, expected.model) == (GERMAN, "toy")
    else:
        assert (expected.pivot, expected.model) == ("de", "onward")
        # The second model warns of the German words, which it does not know.
        assert len(expected.warnings) > 1
        assert all(warning.message in done.stderr for warning in expected.warnings)


def test_a_config_keeps_its_own_devices(config):
    done = serving.run("translate", config, "-m", config, "--device", "cpu")
    assert done.returncode == 1 and f"'device' go in {config}" in done.stderr


def test_a_run_does_not_resume_once_the_config_or_one_of_its_models_has_changed(config, tmp_path):
    (source := tmp_path / "in.txt").write_text(ENGLISH)
    settings = TranslateSettings(models=config)

    def fingerprint():
        return settings.fingerprint(source, settings.read_config())

    assert fingerprint() == fingerprint()
    for changed in (config, tmp_path / "copy/model.bin", source):
        before = fingerprint()
        os.utime(changed, (0, 0))
        assert fingerprint() != before


def test_the_workflow_returns_its_outcomes_and_prints_nothing(bundle, tmp_path, capfd):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/bad.json").write_text("{")
    (tmp_path / "in/good.txt").write_text(f"{ENGLISH}\n東京\n")
    worklist = worklist_for_folder([tmp_path / "in"], tmp_path / "out")
    work = translate_worklist(worklist, TranslateSettings(models=bundle), TranslateListener())
    bad, good = asyncio.run(work)
    assert "JSON" in bad.failure and (good.failure, good.warning_count) == (None, 1)
    assert good.item.output.read_text() == f"{GERMAN}\n東京\n"
    assert capfd.readouterr() == ("", "")

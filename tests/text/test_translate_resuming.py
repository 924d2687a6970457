"""`ct2serve translate` beside a person's own files, through links, and after an interruption."""

import asyncio
import contextlib
import json
import os
from pathlib import Path
from unittest import mock

import pytest

from ct2serve.cli.main import main
from ct2serve.workflows.translate.item import ItemProgress
from support.command import translate, tree, write

DOG, HUND, UNREADABLE = "The dog is small.", "Das Hund ist klein.", "東京"
LONG = f"{UNREADABLE}\n" + f"{' ' * 500}{DOG}\n" * 400  # several blocks; the first has a warning
STEERING = "\x1b[2J\x1b]0;title\x07\r\x9b\u202e"
ESCAPED = r"\x1b[2J\x1b]0;title\x07\r\x9b\u202e"


@pytest.fixture
def run(bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: translate("-m", bundle, *flags)


@pytest.fixture
def interrupt(run):
    """Stops the command as Ctrl-C does, once it has saved a block of long.txt."""
    save = ItemProgress.save

    def stopping(progress, units):
        save(progress, units)
        if progress.item.source.name == "long.txt":
            raise asyncio.CancelledError

    def interrupt(*flags):
        with mock.patch.object(ItemProgress, "save", stopping):
            done = run(*flags)
        assert "interrupted" in done.err
        return done

    return interrupt


OWN = {
    "partial": {"out.txt.partial": "Mine."},
    "empty": {"out.txt.partial": ""},
    "resume": {"out.txt.resume": "My career."},
    "both": {"out.txt.partial": '["Mine."]\n', "out.txt.resume": "[1, 2, 3]"},
    "stale record": {"out.txt.partial": "Mine, and long.", "out.txt.resume": '["job", 1, 5]'},
}


@pytest.mark.parametrize("own", OWN.values(), ids=OWN)
def test_a_persons_files_with_our_names_outlast_a_failure_an_interruption_and_the_end(
    run, interrupt, own
):
    write(files := own | {"long.txt": LONG})
    assert run("long.txt", "-o", "out.txt", "--encoding", "ascii").status == 1
    assert tree() == files
    assert ".out.txt.partial" in interrupt("long.txt", "-o", "out.txt").err
    assert "resuming" in run("long.txt", "-o", "out.txt").err
    assert tree() == files | {"out.txt": LONG.replace(DOG, HUND)}


def test_an_input_or_a_link_may_have_the_name_of_the_partial_file(run):
    write(files := {"a.partial": DOG, "notes": "Mine."})
    Path("b.partial").symlink_to("notes")
    assert run("a.partial", "-o", "a").status == run("a.partial", "-o", "b").status == 0
    assert tree() == files | {"a": HUND, "b": HUND, "b.partial": "Mine."}


def test_a_resumed_file_gives_its_earlier_warnings_once(run, interrupt):
    write({"long.txt": LONG})
    whole = run("long.txt", "-o", "whole.txt", "--json").json["files"][0]["warnings"]
    interrupt("long.txt", "-o", "out.txt")
    resumed = run("long.txt", "-o", "out.txt", "--json", "--fail-on", whole[0]["code"])
    assert "resuming" in resumed.err and resumed.status == 1
    assert resumed.json["files"][0]["warnings"] == whole


@pytest.mark.parametrize("flags", [[], ["--report", "r.json"]], ids=["plain", "report"])
def test_a_resumed_folder_passes_over_what_is_finished_and_unchanged(run, interrupt, flags):
    page = f"<p>{DOG}</p><p>{UNREADABLE}</p>"
    write({"in/a.html": page, "in/b.txt": DOG, "in/c.txt": DOG, "in/long.txt": LONG})
    write({"out/.a.html.done": "Mine."})
    command = "in", "--output-dir", "out", "--json", *flags
    interrupt(*command)
    write({"in/b.txt": f"{DOG}\n"})
    Path("out/c.txt").unlink()
    finished = Path("out/a.html").stat().st_ino

    def result():
        files = run(*command).json["files"]
        report = json.loads(Path("r.json").read_text())["segments"] if flags else []
        segments = sorted((each["file"], each["location"], each["text"]) for each in report)
        return [f["status"] for f in files], [f["warnings"] for f in files], segments, tree("out")

    statuses, *resumed = result()
    assert statuses == ["unchanged", "written", "written", "written"]
    assert Path("out/a.html").stat().st_ino == finished and resumed[0][0]
    assert sorted(tree("out")) == [".a.html.done", "a.html", "b.txt", "c.txt", "long.txt"]
    assert result() == (["written"] * 4, *resumed)


def test_a_folder_is_done_again_with_other_options(run, interrupt):
    write({"in/a.txt": DOG, "in/long.txt": LONG})
    interrupt("in", "--output-dir", "out")
    assert "earlier run" not in run("in", "--output-dir", "out", "--beam-size", "1").err
    assert sorted(tree("out")) == ["a.txt", "long.txt"]


def test_links_are_followed_once_and_the_rest_are_named(run):
    write({"in/v2/a.txt": DOG, "shared/deep/b.txt": DOG, "out/old/c.txt": HUND})
    links = {
        "in/shared": "../shared", "in/latest": "v2", "in/up": "..", "in/gone": "absent",
        "in/itself": "itself", "in/earlier": "../out/old", "shared/deep/loop": "..",
    }  # fmt: skip
    for name, target in links.items():
        Path(name).symlink_to(target)
    done = run("in", "--output-dir", "out")
    assert tree("out") == dict.fromkeys(("v2/a.txt", "shared/deep/b.txt", "old/c.txt"), HUND)
    assert done.status == 0 and "Did not read 6 link(s) or folder(s)" in done.err
    for name in ("latest", "up", "gone", "itself", "earlier", "shared/deep/loop"):
        assert f"in/{name} (" in done.err


def test_a_folder_with_nothing_but_a_broken_link_names_it(run):
    Path("in").mkdir()
    Path("in/docs").symlink_to("absent")
    assert "in/docs (it leads to no file)" in run("in", "--output-dir", "out").err


def test_names_are_printed_escaped_and_translations_as_they_are(run):
    write({f"in/{STEERING}\n.txt": UNREADABLE, f"in/{STEERING}.json": "{", f"in/a.{STEERING}": ""})
    write({os.fsdecode(b"in/\x9b.txt"): UNREADABLE, "in/می\u200cخواهم.txt": UNREADABLE})
    for flags in (["--check"], []):
        done = run("in", "--output-dir", "out", *flags)
        told = done.out + done.err
        assert not set(told) & set("\x1b\x07\r\x9b\u202e\udc9b")
        assert all(each in told for each in (rf"{ESCAPED}\n.txt: ", r"\udc9b", "می\u200cخواهم"))
    write({"a.txt": f"{DOG}\r\n\x0c\r\n"})
    assert run("a.txt").out == f"{HUND}\r\n\x0c\r\n"


@pytest.mark.parametrize(
    "line",
    [
        "translate -m m @", "evaluate m --source @ --reference r", "selftest @", "bench @",
        "migrate @", "convert @.pt -o out", "serve --config @", "doctor --@",
    ],
)  # fmt: skip
def test_every_command_escapes_what_it_was_given(line, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch("ct2serve.cli.main.signal"), contextlib.suppress(SystemExit):
        main([word.replace("@", STEERING) for word in line.split()])
    told = "".join(capsys.readouterr())
    assert ESCAPED in told and "\x1b" not in told

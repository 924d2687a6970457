"""The state file: where it is, that it merges, and that every release reads format 1."""

import asyncio
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.core.file_progress import Progress
from ct2serve.core.files import SourceFile
from ct2serve.workflows.update.state import State
from ct2serve.workflows.update.updater import Files, Updater
from support.fake_model import shouting
from support.programs import program
from support.updating import FakeTranslator, Project

FORMAT_1 = Path(__file__).parent / "format_1"  # as its first release wrote it; never rewrite it
TEXTS = {"a": "The first", "b": "The second", "c": "The third", "d": "The fourth", "e": "The end"}


def source(**changes):
    return json.dumps(TEXTS | changes, indent=2) + "\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, ".json")
    project.update(source())
    return project


@pytest.mark.parametrize("suffix", sorted(path.suffix for path in FORMAT_1.glob("en.*")))
def test_a_state_of_format_1_still_knows_whose_each_text_is(tmp_path, suffix):
    project = Project(shutil.copytree(FORMAT_1, tmp_path / "project"), suffix)
    run = project.update()
    assert (run.changes, [code for code, _ in run.warnings]) == ([], ["needs_review"])
    assert project.state.read_bytes() == (FORMAT_1 / project.state.name).read_bytes()
    run = project.update(project.source.read_text().replace("wide door", "wide gate"))
    assert [code for code, _ in run.warnings] == ["needs_review"]
    assert "WIDE GATE" in project.text
    assert "Von Hand" in project.text


@pytest.mark.parametrize("suffix", [".json", ".md"])
def test_two_branches_merge_in_git(tmp_path, suffix):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([program("git"), *identity, *arguments], cwd=tmp_path, check=True)

    def commit(**changes):
        page = "\n\n".join((TEXTS | changes).values()) + "\n"
        project.update(source(**changes) if suffix == ".json" else page)
        git("add", "-A")
        git("commit", "-qm", "Update")

    project = Project(tmp_path, suffix)
    git("init", "-qb", "main")
    commit()
    git("checkout", "-qb", "other")
    project.correct("THE FIRST", "Der erste")
    commit(b="The second one")
    git("checkout", "-q", "main")
    commit(d="The fourth one", f="One more")
    git("merge", "-q", "--no-edit", "other")
    assert project.update()[:3] == ([], [], [])
    assert project.update(project.source.read_text().replace(" one", " two")).warnings == []
    assert [each in project.text for each in ("Der erste", "SECOND TWO", "FOURTH TWO")] == [
        True
    ] * 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: f"<<<<<<< HEAD\n{text}", "has a merge conflict"),
        (lambda text: text[:60], "is not JSON"),
        (lambda text: "[]", "it is no state file"),
        (lambda text: text.replace('"model"', '"robot"'), "keys.a.by' is not as expected"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "Upgrade"),
    ],
)
def test_a_state_that_cannot_be_read_stops_the_update(project, change, reason):
    project.state.write_text(damaged := change(project.state.read_text()))
    before = project.text
    with pytest.raises(UserError, match=reason):
        project.update(source(a="Another"))
    assert (project.text, project.state.read_text()) == (before, damaged)


def test_a_checkout_with_other_line_ends_and_another_path_is_up_to_date(project, tmp_path_factory):
    copy = Project(shutil.copytree(project.folder, tmp_path_factory.mktemp("other") / "x"), ".json")
    for path in copy.folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert copy.update(source(a="Another"))[1:3] == ([], ["Another"])


def update(source, output, home, function=shouting):
    file = SourceFile(io.BytesIO(source.read_bytes()), source.name, source.suffix)
    with Updater() as updater:
        work = updater.update(
            FakeTranslator(function, "de"), file, Files(source, output, home), Progress()
        )
        return asyncio.run(work)


def test_a_state_is_found_above_its_translation(project):
    output = project.folder / "all" / "de" / "texts.json"
    update(project.source, output, home=output.parents[1])
    project.source.write_text(source(a="Another"))
    assert update(project.source, output, home=output.parent).translated == 1
    assert [path.name for path in output.parent.iterdir()] == ["texts.json"]


def test_a_translation_is_not_updated_from_another_source_or_into_another_language(project):
    (other := project.folder / "other.json").write_text('{"z": "Something else"}')
    with pytest.raises(UserError, match=r"is the translation of .*en\.json"):
        update(other, project.output, project.folder)
    project.target = "fr"
    with pytest.raises(UserError, match="is a translation into 'de'"):
        project.update()


def test_a_source_may_be_renamed(project):
    renamed = project.source.rename(project.folder / "english.json")
    assert update(renamed, project.output, project.folder).changes == ()


def test_what_a_person_saves_during_a_run_is_not_written_over(project):
    def slow_model(sentence):
        project.text = project.text.replace("THE END", "Schluss")
        return sentence.upper()

    project.source.write_text(source(a="Another"))
    with pytest.raises(UserError, match="was changed while it was being updated"):
        update(project.source, project.output, project.folder, slow_model)
    project.update()
    assert [json.loads(project.text)[key] for key in "ae"] == ["ANOTHER", "Schluss"]


def test_two_updates_do_not_write_one_state(project):
    (state := State(project.state)).lock()
    with pytest.raises(UserError, match="Another update is writing"):
        project.update()
    state.close()
    assert project.update().changes == []

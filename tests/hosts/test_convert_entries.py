"""The `convert:` entries of a config."""

import re
import shlex
import shutil

import pytest

from ct2serve.bundle.stamp import read_stamp
from support.converting import edit_json, unstamped
from support.serving import run, write_config
from support.tiny_corpus import HELD_OUT, lines


def test_entries_are_converted_once_and_a_bad_one_stops_no_other(serve, checkpoint, tmp_path):
    models = {"bad": {"convert": "./absent.pt"}, "toy": {"convert": {"from": checkpoint}}}
    config = write_config(tmp_path / "models.yaml", {"models": models})
    result = run("convert", "--config", config)
    assert result.returncode == 1
    assert "These models were not converted: bad." in result.stderr
    made = (tmp_path / "models/toy/model.bin").stat().st_mtime_ns

    server = serve(config)
    assert server.translate("The gate is open.", model="toy") == "Das Tor ist offen."
    assert server.models()["bad"]["status"] == "refused"
    assert (tmp_path / "models/toy/model.bin").stat().st_mtime_ns == made


@pytest.fixture
def project(bundle, tmp_path):
    """A folder with a source that converts quickly, a config, and the bundle of its entry."""
    unstamped(bundle, tmp_path / "project" / "plain")
    assert run("convert", "--config", configure(tmp_path / "project")).returncode == 0
    return tmp_path / "project"


def configure(project, **changes):
    entry = {"from": "plain", "source_lang": "en", "target_lang": "de"} | changes
    return write_config(project / "models.yaml", {"models": {"toy": {"convert": entry}}})


def test_a_changed_entry_is_converted_again_by_convert_and_by_serve(project, serve):
    result = run("convert", "--config", configure(project, target_lang="de-AT"))
    assert "`target_lang` is de-AT, and was de" in result.stderr
    assert read_stamp(project / "models/toy").languages[0].targets == ("de-AT",)

    shutil.copytree(project / "plain", project / "newer")
    server = serve(configure(project, **{"from": "newer"}))
    assert server.translate("The gate is open.", target="de") == "Das Tor ist offen."
    assert read_stamp(project / "models/toy").source.location == str(project / "newer")


def test_an_entry_that_cannot_be_converted_is_refused_with_the_command(project, serve):
    before = read_stamp(project / "models/toy")
    refusing = serve(configure(project, **{"from": str(project / "newer")}), wait=False)
    assert refusing.process.wait(60) == 1
    assert "entry has changed" in refusing.log
    assert read_stamp(project / "models/toy") == before

    shutil.copytree(project / "plain", project / "newer")
    command = shlex.split(re.search(r"`ct2serve (convert .*?)`", refusing.log)[1])
    assert run(*command).returncode == 0
    assert "exists already" in run("convert", "--config", project / "models.yaml").stderr


def test_a_moved_project_without_its_source_keeps_its_bundle(project, tmp_path):
    moved = project.rename(tmp_path / "elsewhere")
    shutil.rmtree(moved / "plain")
    assert "exists already" in run("convert", "--config", moved / "models.yaml").stderr


def test_check_covers_new_and_existing_bundles(project, tmp_path):
    (tmp_path / "check.txt").write_text("\n".join(lines("en", HELD_OUT)))
    command = ["convert", "--config", project / "models.yaml", "--check", tmp_path / "check.txt"]
    for flags in ([], ["--force"]):
        result = run(*command, *flags)
        assert (result.returncode, "output language:    de" in result.stdout) == (0, True)

    edit_json(
        project / "models/toy/ct2serve.json", languages=[{"sources": ["en"], "targets": ["fr"]}]
    )
    assert "These models failed the check: toy." in run(*command).stderr

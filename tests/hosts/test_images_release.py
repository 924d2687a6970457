"""pip has chosen another CTranslate2 than the images hold. Both releases are real."""

import os
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from ct2serve.bundle.runtimes import IMAGE_RELEASE
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters.release_notices import release_notices
from ct2serve.converters.tools import toolchain
from ct2serve.core.engine.host import probe_host
from support.serving import run, write_config
from support.stamps import restamped
from support.tiny_corpus import HELD_OUT, lines

ROOT = Path(__file__).parents[2]
OLDER = "4.9.4"
INSTALLED = toolchain.installed_version()
NOTICE = f"the installed CTranslate2 {INSTALLED} is newer than the {OLDER} in the cpu"


def first_on_path(*folders):
    return {"PYTHONPATH": os.pathsep.join([*map(str, folders), os.environ["PYTHONPATH"]])}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """A copy of ct2serve whose images hold the older release. It differs in that one file."""
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT / "ct2serve", folder / "ct2serve")
    (folder / "ct2serve/bundle/image-release.txt").write_text(f"ctranslate2=={OLDER}\n")
    return folder


@pytest.fixture(scope="module")
def older_runtime():
    return toolchain.prepare_runtime(Version(OLDER)).folder


@pytest.fixture
def ct2serve(package, tmp_path):
    """Runs a command of that copy, with the installed release. It must succeed."""

    def ct2serve(*arguments):
        result = run(*arguments, env=first_on_path(package), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return result

    return ct2serve


@pytest.fixture
def tutorial(checkpoint, tmp_path):
    """Lays out the tutorial's files, and returns the arguments of its convert command."""
    page = (ROOT / "docs/tutorial.md").read_text().replace("\\\n", "")
    (tmp_path / "checkpoints/data-bin").mkdir(parents=True)
    shutil.copy(checkpoint, tmp_path / "checkpoints/checkpoint_best.pt")
    for name in re.findall(r"^checkpoints/(?:bpecodes|data-bin/\S+)", page, re.M):
        shutil.copy(checkpoint.with_name(Path(name).name), tmp_path / name)
    (tmp_path / "en-de.yaml").write_text(re.search(r"echo '(.*)' > en-de.yaml", page)[1])
    # The toy model cannot read the built-in sentences, so `--check` is given some that it can.
    (tmp_path / "toy.txt").write_text("\n".join(lines("en", HELD_OUT)))
    command = re.search(r"^ct2serve (convert .*)", page, re.M)[1]
    return shlex.split(command.replace("--check", "--check toy.txt"))


def test_the_tutorials_bundle_loads_in_an_image_with_an_older_release(
    ct2serve, tutorial, package, older_runtime, serve, tmp_path
):
    assert "Note:" not in ct2serve(*tutorial).stderr
    image = serve(tmp_path / "en-de.yaml", env=first_on_path(package, older_runtime))
    listing = image.client.get("/models").json()
    assert (listing["runtime"], listing["models"][0]["converter_version"]) == (OLDER, OLDER)
    assert image.translate("The gate is open.") == "Das Tor ist offen."
    assert "Loads" in ct2serve("inspect", "models/en-de").stdout  # on the installed release too


def test_without_the_flag_convert_and_doctor_foretell_the_refusal(
    ct2serve, tutorial, package, older_runtime, serve, tmp_path
):
    if probe_host().driver_cuda:
        pytest.skip("doctor names a GPU image on this machine")
    place = tutorial.index("--runtime")
    said = ct2serve(*tutorial[:place], *tutorial[place + 2 :]).stderr
    assert NOTICE in said and "`--runtime cpu`" in said

    env = first_on_path(package, older_runtime)
    image = serve(tmp_path / "en-de.yaml", env=env, wait=False)
    assert image.process.wait(60) == 1
    assert f"CTranslate2 {INSTALLED}, and this server runs {OLDER}" in image.log

    shown = ct2serve("doctor", "--config", "en-de.yaml").stdout
    assert NOTICE.lower() in shown.lower() and "Convert for it with `--runtime cpu`" in shown
    assert re.search(r"'en-de' would be refused\..* --runtime cpu --force`", shown)


def test_a_config_gets_one_notice_and_its_key_cures_a_bundle(ct2serve, checkpoint, tmp_path):
    def convert_config(**keys):
        models = {"one": {"convert": {"from": checkpoint, **keys}}}
        models["two"] = {"convert": {"from": checkpoint, **keys}}
        config = write_config(tmp_path / "models.yaml", {"models": models})
        return ct2serve("convert", "--config", config).stderr

    made, kept = convert_config(), convert_config()
    assert made.count("Wrote ") == 2 and "exists already" in kept
    for said in (made, kept):
        assert said.count(NOTICE) == 1 and "`runtime: cpu`" in said

    assert "Note:" not in convert_config(runtime="CPU")
    assert read_stamp(tmp_path / "models/two").converter_version == OLDER


def test_an_older_installation_is_told_that_it_refuses_a_bundle_for_the_image(
    bundle, older_runtime, tmp_path
):
    made = restamped(bundle, tmp_path, converter_version=str(IMAGE_RELEASE), source=None)
    models = {"toy": {"path": made, "convert": {"from": "checkpoint.pt", "runtime": "cpu"}}}
    config = write_config(tmp_path / "models.yaml", {"models": models})
    result = run("convert", "--config", config, env=first_on_path(older_runtime))
    assert result.returncode == 0
    assert f"{OLDER} is older than {IMAGE_RELEASE}, so a server on this host" in result.stderr
    assert f"`--runtime {OLDER}`" in result.stderr


def test_the_notice_follows_the_weights_and_not_the_installation(bundle):
    later = Version(f"{IMAGE_RELEASE.major}.{IMAGE_RELEASE.minor + 1}.0")

    def notices(runtime=None, **changes):
        stamp = read_stamp(bundle).model_copy(update=changes)
        return list(release_notices(stamp, runtime, later))

    assert notices(converter=None, converter_version=None) == []
    assert notices(converter=None, converter_version=OLDER) == []
    assert notices(converter_version=f"{IMAGE_RELEASE}+own") == []
    assert notices(str(later), converter_version=str(later)) == []
    (notice,) = notices(converter=None, converter_version=str(later))
    assert "the original checkpoint with `--runtime cpu`" in notice


def test_the_cuda12_extra_starts_at_the_images_release_and_nothing_excludes_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = {"": project["dependencies"], **project["optional-dependencies"]}
    allowed = {
        extra: requirement.specifier
        for extra, texts in lists.items()
        for requirement in map(Requirement, texts)
        if requirement.name == "ctranslate2"
    }
    assert str(allowed["cuda12"]) == f">={IMAGE_RELEASE}"
    assert {extra for extra in allowed if IMAGE_RELEASE not in allowed[extra]} == {"cuda11"}

"""ct2serve as others get it: installed outside the checkout, from a wheel or from a git URL."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support.programs import program

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
FOLDERS = ("converters", "ct2serve", "server")
PINS = ("constraints.txt", "ct2serve/bundle/image-release.txt")
CACHES = shutil.ignore_patterns("__pycache__")


def check(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=CACHES)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def git_url(folder):
    git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Source"]):
        check(*git, *step, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    check(sys.executable, "-m", "build", "--outdir", folder, source)  # by way of the sdist
    return next(folder.glob("*.whl"))


def install(folder, *requirement):
    check(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    check(
        *pip, "install", "--no-compile", *(f"--constraint={ROOT / f}" for f in PINS), *requirement
    )
    return next(folder.glob("lib/*/site-packages"))


def test_the_wheel_has_every_file_of_the_package(wheel, source):
    walked = os.walk(source / "ct2serve", followlinks=True)
    files = {
        Path(folder, name).relative_to(source) for folder, _, names in walked for name in names
    }
    packed = {Path(name) for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == files
    assert Path("ct2serve/bundle/image-release.txt") in packed


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, wheel, source, tmp_path_factory):
    """The folders of its programs and of its packages."""
    folder = tmp_path_factory.mktemp(request.param)
    requirement = wheel if request.param == "wheel" else git_url(source)
    packages = install(folder, "--no-deps", requirement)
    # The libraries are borrowed, to spare a second torch. The checkout does not come with them.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin", packages


def test_it_converts_and_serves(installed, checkpoint, serve, tmp_path):
    programs, packages = installed
    where = "import ct2serve.server as s; print(s.__file__)"
    assert check(programs / "python", "-c", where, cwd=tmp_path).startswith(str(packages))

    config = {"models": {"toy": {"convert": checkpoint}}}
    server = serve(config, command=[programs / "ct2serve"])
    assert server.translate("The gate is open.") == "Das Tor ist offen."
    assert server.client.get("/").status_code == 200
    again = check(programs / "ct2serve", "inspect", server.folder / "models/toy")
    assert "ct2-fairseq-converter" in again
    assert (packages / "ct2serve/py.typed").exists()
    assert list(packages.glob("ct2serve-*.dist-info/licenses/LICENSE"))


def test_the_manuals_examples_run_as_written(installed, checkpoint, serve, tmp_path):
    programs, _ = installed
    (tmp_path / "data-bin").symlink_to(checkpoint.parent)
    shutil.copy(checkpoint, tmp_path / "checkpoint_best.pt")
    page = (ROOT / "docs/reference/python-api.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.S)
    printed = check(programs / "python", "-c", "\n".join(examples), cwd=tmp_path).splitlines()
    assert printed[0] == "Das Tor ist offen. en de en-de ()"
    assert printed[-2:] == ["['Das Hund ist klein.', 'Das Tor ist offen.']", "unsupported_language"]
    assert (tmp_path / "notes.de.md").read_text().startswith("# Das Tor ist offen.\n")

    shutil.rmtree(tmp_path / "models")
    story = re.search(r"ct2serve convert checkpoint_best.*?(?=ct2serve serve)", README, re.S)[0]
    check("sh", "-ec", f'PATH="{programs}:$PATH"\n{story}', cwd=tmp_path)
    server = serve(tmp_path / "en-de.yaml", command=[programs / "ct2serve"])
    assert server.translate("The gate is open.") == "Das Tor ist offen."


def test_without_the_convert_extra_it_serves_a_bundle(wheel, bundle, checkpoint, serve, tmp_path):
    packages = install(tmp_path, wheel)
    assert not [*packages.glob("torch*"), *packages.glob("transformers*")]
    command = [tmp_path / "bin/ct2serve"]
    config = {"models": {"unmade": {"convert": checkpoint}, "toy": {"path": bundle}}}
    server = serve(config, command=command)
    assert server.translate("The gate is open.", model="toy") == "Das Tor ist offen."
    assert "`ct2serve convert " in server.models()["unmade"]["reason"]
    assert server.client.get("/docs").status_code == 200

    asked = [*command, "convert", checkpoint, "-o", tmp_path / "out"]
    refused = subprocess.run(asked, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "pip install '.[convert]'" in refused.stderr

"""ct2serve as others get it: installed outside the checkout, from a wheel or from a git URL."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("bundle", "cli", "converters", "core", "formats", "library", "server", "text")


def check(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Source"]):
        check(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    check(sys.executable, "-m", "build", "--outdir", folder, source)  # by way of the sdist
    return next(folder.glob("*.whl"))


def install(folder, *requirement):
    check(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    check(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", *requirement)
    return next(folder.glob("lib/*/site-packages"))


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(("ct2serve", *module.parent.relative_to(ROOT).parts))
        for name in FOLDERS
        for module in (ROOT / name).rglob("*.py")
    }
    assert found <= set(listed)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_converts_and_serves(origin, wheel, source, checkpoint, serve, tmp_path):
    requirement = wheel if origin == "wheel" else f"git+{source.as_uri()}"
    packages = install(tmp_path, "--no-deps", requirement)
    # The libraries are borrowed, to spare a second torch. The checkout does not come with them.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = "import ct2serve.server as s; print(s.__file__)"
    assert check(tmp_path / "bin/python", "-c", where, cwd=tmp_path).startswith(str(packages))

    config = {"models": {"toy": {"convert": checkpoint}}}
    server = serve(config, command=[tmp_path / "bin/ct2serve"])
    assert server.translate("The gate is open.") == "Das Tor ist offen."
    assert server.client.get("/").status_code == 200
    again = check(tmp_path / "bin/ct2serve", "inspect", server.folder / "models/toy")
    assert "ct2-fairseq-converter" in again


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

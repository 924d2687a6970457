"""Tiny models of every family. Each is a folder with reference.json, the framework's answers.

Below them are a stand-in for the hub, and the command that adds models from it.
"""

import shutil

import pytest
from filelock import FileLock

from ct2serve.converters.tools import toolchain
from support import serving
from support.adding import files_of
from support.converting import two_at_a_time
from support.stand_in_hub import Repository, stand_in_hub
from support.tiny_corpus import run_module


def _made(models, module, halves, packages=()):
    folder = models / module

    def make(names):
        if missing := [name for name in names if not (folder / name / "reference.json").exists()]:
            for name in missing:
                shutil.rmtree(folder / name, ignore_errors=True)
            run_module(f"support.{module}", folder, *missing, packages=packages)

    with FileLock(f"{folder}.lock"):
        for future in two_at_a_time(make, halves).values():
            future.result()
    return folder


@pytest.fixture(scope="session")
def hf_models(models):
    halves = [
        ("marian", "marian_native", "m2m100", "nllb"),
        ("mbart50", "mbart25", "mt5", "madlad", "distilled"),
    ]
    return _made(models, "tiny_transformers", halves)


@pytest.fixture(scope="session")
def fairseq_models(models):
    halves = [("lowercased", "m2m100", "nllb", "mbart25"), ("mbart50", "replacing", "per_pair")]
    return _made(models, "tiny_fairseq_tasks", halves, [toolchain.prepare_fairseq()])


@pytest.fixture(scope="session")
def opennmt_models(models):
    return _made(
        models, "tiny_opennmt", [("prefixed",), ("joiners",)], [toolchain.prepare_opennmt()]
    )


@pytest.fixture(scope="session")
def eole_models(models):
    return _made(models, "tiny_eole", [("plain", "modern")], [toolchain.prepare_eole()])


@pytest.fixture(scope="session")
def quickmt_model(models, eole_models):
    return _made(models, "tiny_quickmt", [("plain",)], [toolchain.prepare_eole()]) / "plain"


@pytest.fixture(scope="session")
def encoders(models):
    return _made(models, "tiny_encoders", [("bert", "xlm-roberta", "distilbert")])


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def hub(tmp_path):
    with stand_in_hub(tmp_path / "downloads") as server:
        yield server


@pytest.fixture
def config(tmp_path):
    return tmp_path / "models.yaml"


@pytest.fixture
def add(hub, config):
    def run(*arguments, status=0):
        env = hub.env | {"OMP_NUM_THREADS": "1"}
        result = serving.run("add", *arguments, "--config", config, env=env)
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def marian(hf_models):
    """Makes a repository of the tiny Marian model, under the languages that it is given."""

    def repository(source, target, writes="deu", **settings):
        """The tag of `target` is the one that the model learnt for `writes`: deu or fra."""
        files = files_of(hf_models / "marian")
        other = {"deu": "fra", "fra": "deu"}[writes]
        vocabulary = files["vocab.json"].decode().replace(f">>{other}<<", ">>epo<<")
        files["vocab.json"] = vocabulary.replace(f">>{writes}<<", f">>{target}<<").encode()
        card = f"* source language(s): {source}\n* target language(s): {target}\n"
        return Repository(files | {"README.md": card.encode()}, **settings)

    return repository

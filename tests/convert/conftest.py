"""Tiny models of every family. Each is a folder with reference.json, the framework's answers."""

import shutil

import pytest
from filelock import FileLock

from ct2serve.converters.tools import toolchain
from support.converting import two_at_a_time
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
def encoders(models):
    return _made(models, "tiny_encoders", [("bert", "xlm-roberta", "distilbert")])


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"

"""Models that the whole suite shares, each made once by the real command.

Set CT2SERVE_TEST_MODELS to a folder to keep them between runs.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def convert(source, output, *flags):
    if not output.exists():
        command = [sys.executable, "-m", "ct2serve.cli", "convert", source, "-o", output]
        subprocess.run([*command, *flags], check=True)
    return output


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    kept = os.environ.get("CT2SERVE_TEST_MODELS")
    folder = Path(kept).resolve() if kept else tmp_path_factory.mktemp("models")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def checkpoint(models):
    """A tiny Transformer, trained by real fairseq on a toy English and German."""
    from support import tiny_fairseq

    made = models / "checkpoint.path"
    if not made.exists():
        made.write_text(str(tiny_fairseq.make_checkpoint(models / "fairseq")))
    return Path(made.read_text())


@pytest.fixture(scope="session")
def bundle(models, checkpoint):
    return convert(checkpoint, models / "toy", "--quantization", "float32")


@pytest.fixture(scope="session")
def t5(models):
    return convert("google-t5/t5-small", models / "t5-small")

"""What the tests of `ct2serve add` share."""

import os

import yaml

OPUS = "Helsinki-NLP/opus-mt-"
QUICKMT = "quickmt/quickmt-"


def files_of(folder):
    """A folder as the files of a repository."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def entries(config):
    return yaml.safe_load(config.read_text())["models"]


def without_convert_extra(folder):
    """An environment in which the packages of that extra cannot be imported."""
    (folder / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(torch=None, transformers=None, sacrebleu=None, uv=None)\n"
    )
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}

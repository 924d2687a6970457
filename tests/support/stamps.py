"""Copies of a bundle whose stamp says something else."""

import json
import shutil


def restamp(folder, **changes):
    stamp = folder / "ct2serve.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | changes))


def restamped(bundle, folder, name="copy", **changes):
    copy = shutil.copytree(bundle, folder / name)
    restamp(copy, **changes)
    return copy

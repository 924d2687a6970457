"""Copies of a bundle whose stamp says something else."""

import json
import shutil


def restamped(bundle, folder, name="copy", **changes):
    copy = shutil.copytree(bundle, folder / name)
    stamp = copy / "ct2serve.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | changes))
    return copy

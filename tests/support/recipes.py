"""The recipes of docs/how-to/translate-a-dataset.md, run as they are written there."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

PAGE = Path(__file__).parents[2] / "docs/how-to/translate-a-dataset.md"
EXPECTED = [("The dog is small.", "Das Hund ist klein."), (None, None)] * 2


def run(library, bundle, folder, command=lambda *argv: argv, env=os.environ):
    """The records that the recipe which imports `library` writes."""
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
    (recipe,) = [block for block in blocks if re.search(rf"^import {library}\b", block, re.M)]
    (folder / "recipe.py").write_text(recipe.replace("/shared/", f"{folder}/"))
    (folder / "models").mkdir()
    (folder / "models/en-de").symlink_to(bundle)
    pq.write_table(pa.table({"text": [text for text, _ in EXPECTED]}), folder / "reviews.parquet")
    offline = {"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    argv = command(sys.executable, "recipe.py")
    subprocess.run(argv, cwd=folder, env=env | offline, check=True, timeout=400)
    (output,) = folder.glob("reviews.de*")
    return pq.read_table(output).to_pylist()

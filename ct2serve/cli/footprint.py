"""What the commands that try models on a user's text read and write."""

import sys
from collections.abc import Iterable
from pathlib import Path

from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.model_files import MODEL_FILE, model_files


def footprint_of_trial(texts: Iterable[Path | None], bundles: Iterable[Path | None]) -> Footprint:
    """The results go to standard output, which a shell may have opened on any of the files."""
    footprint = Footprint().reads("the input", *texts).reads(MODEL_FILE, *model_files(*bundles))
    return footprint.writes("the results", sys.stdout)

import time
from pathlib import Path

import pytest

from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.gate import Finding, Verdict
from ct2serve.core.models.model import Model

FOLDER = Folder(Path("/models/a"))
PASSED, REFUSED = Verdict(), Verdict((Finding("files", "A file is missing."),))
LOADED = object()


def model(verdict=PASSED):
    return Model("a", ModelConfig(path=FOLDER.path), FOLDER, verdict)


def test_a_model_loads_and_unloads():
    each, seen = model(), []
    for change in (each.mark_loading, lambda: each.mark_ready(LOADED), each.mark_unloaded):
        change()
        seen.append((each.status, each.loaded, each.usable))
    assert seen == [("loading", None, True), ("ready", LOADED, True), ("unloaded", None, True)]


def test_a_refused_model_gives_the_gates_reason_until_its_folder_passes():
    each = model(REFUSED)
    assert (each.status, each.usable, each.error().code) == ("refused", False, "model_refused")
    assert "A file is missing." in each.error().message
    each.update_folder(FOLDER, PASSED)
    assert (each.status, each.reason) == ("unloaded", None)


def test_a_failed_model_stays_failed_while_it_is_tried_and_its_pause_doubles():
    each, pauses = model(), []
    for _ in range(8):
        each.mark_loading()
        each.mark_failed("No memory.")
        pauses.append(each.state.retry_at - time.monotonic())
    assert pauses == pytest.approx([5, 10, 20, 40, 80, 160, 300, 300], abs=2)
    each.mark_loading()
    assert (each.status, each.usable, each.error().code) == ("failed", False, "model_failed")

    each.mark_ready(LOADED)
    each.mark_failed("The card was lost.")
    assert each.loaded is None and each.state.retry_at <= time.monotonic() + 5


@pytest.mark.parametrize(
    ("verdict", "change"),
    [
        (REFUSED, Model.mark_loading),
        (PASSED, lambda each: each.mark_ready(LOADED)),
        (PASSED, lambda each: each.mark_failed("It never loaded.")),
    ],
)
def test_a_change_that_skips_a_state_is_a_bug(verdict, change):
    with pytest.raises(RuntimeError, match="cannot become"):
        change(model(verdict))

"""When `selftest` takes a device's translations to agree with the CPU's."""

import pytest

from ct2serve.workflows.selftest.comparison import DeviceOutput, compare, worst

TEXTS = ["Ein Mann liest ein Buch.", "Der Zug fährt um acht Uhr ab.", "Vielen Dank!", "Gute Nacht."]
REFERENCE = [DeviceOutput(text, score=-0.5) for text in TEXTS]


def with_first(text, score=-0.5):
    return [DeviceOutput(text, score=score), *REFERENCE[1:]]


def test_a_near_tie_that_fell_the_other_way_agrees():
    result = compare(REFERENCE, with_first("Ein Mann liest gerade ein Buch.", -0.52))
    assert result.agrees and result.summary.startswith("3 of 4 translations equal")


@pytest.mark.parametrize(
    ("outputs", "words"),
    [
        (with_first(TEXTS[0], float("nan")), "overflow"),
        (with_first(TEXTS[0], float("-inf")), "overflow"),
        (with_first(""), "1 translation(s) are empty"),
        ([DeviceOutput(text, score=-0.9) for text in TEXTS], "Expected scores"),
        ([DeviceOutput("ein ein ein ein ein", score=-0.5)] * 4, "It gave 'ein ein"),
    ],
)
def test_one_overflow_or_a_broken_kernel_disagrees(outputs, words):
    result = compare(REFERENCE, outputs)
    assert not result.agrees and words in result.summary


def test_one_bad_run_among_good_ones_is_the_one_reported():
    assert not worst(REFERENCE, [REFERENCE, with_first(""), REFERENCE]).agrees

import pytest

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.admission import Admission, cost_of
from ct2serve.core.config.schema import Limits

LIMITS = Limits(max_queued_requests=3, max_queued_characters=1000)


def admits(admission, cost, *models):
    try:
        admission.leave(models, admission.enter(models, cost, LIMITS))
    except Unavailable as error:
        assert error.code == "overloaded" and error.retry_after >= 1
        return False
    return True


def test_an_idle_model_admits_any_request_and_then_still_admits_a_sentence():
    admission = Admission()
    counted = admission.enter(["a"], 10**9, LIMITS)
    assert admits(admission, 50, "a") and not admits(admission, 200, "a")
    admission.leave(["a"], counted)
    assert admits(admission, 10**9, "a")


def test_a_request_may_take_half_of_what_is_free():
    admission = Admission()
    admission.enter(["a"], 400, LIMITS)
    assert admits(admission, 300, "a") and not admits(admission, 301, "a")


def test_a_full_model_leaves_the_others_open_and_a_refusal_takes_no_room():
    admission = Admission()
    for _ in range(3):
        admission.enter(["a"], 1, LIMITS)
    admission.enter(["b"], 1, LIMITS)
    for _ in range(5):
        assert not admits(admission, 1, "b", "a")
    assert admits(admission, 499, "b")


@pytest.mark.parametrize("separator", ["\n", "\t", " | ", "<br>"])
def test_many_tiny_segments_cost_far_more_than_prose_of_their_length(separator):
    cells = separator.join("a" * 1000)
    assert cost_of([cells]) > 6 * cost_of(["a" * len(cells)])


def test_an_empty_text_is_not_free():
    assert cost_of([""] * 100) >= 1000


def test_a_raised_limit_on_requests_applies_to_files_unless_they_have_their_own():
    assert Limits(max_body_bytes=2**30).max_document_bytes == 2**30
    assert Limits(max_characters=10).max_document_characters == 5_000_000
    assert Limits(max_characters=10**8, max_document_characters=9).max_document_characters == 9

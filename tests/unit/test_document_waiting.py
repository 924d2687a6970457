"""Which faults a document job waits out, and for how long."""

import asyncio

import pytest

from ct2serve.bundle.errors import BadRequest, RequestError, Unavailable
from ct2serve.server.documents.tracker import Tracker
from ct2serve.server.documents.waiting import patiently


def tries(error, times, patience, advancing=False):
    """How often a job is tried whose first tries fail, and whether it ends well."""
    tracker, made = Tracker(None, size=1000), []

    async def translate():
        made.append(None)
        tracker.advanced(advancing)
        if len(made) <= times:
            raise error

    try:
        asyncio.run(patiently(translate, tracker, patience))
    except RequestError:
        return len(made), False
    return len(made), True


@pytest.mark.parametrize(
    ("error", "patience", "expected"),
    [
        (BadRequest("invalid_document", "."), 600, (1, False)),
        (Unavailable("model_refused", "."), 600, (1, False)),
        (Unavailable("model_failed", ".", 0), 600, (11, True)),
        (Unavailable("model_failed", ".", 0), -1, (1, False)),
        (Unavailable("rate_limited", ".", 0), -1, (11, True)),
        (Unavailable("out_of_memory", ".", 0), 600, (3, False)),
    ],
)
def test_only_a_fault_that_may_pass_is_waited_out(error, patience, expected):
    assert tries(error, 10, patience) == expected


def test_a_job_that_gets_further_each_time_is_not_given_up():
    assert tries(Unavailable("out_of_memory", ".", 0), 10, 600, advancing=True) == (11, True)

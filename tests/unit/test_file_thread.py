"""Work on a file's thread stops at a cancel, and its caller hears of that only afterwards."""

import asyncio
import threading

import pytest

from ct2serve.core.file_thread import in_thread
from ct2serve.text import stopping


def test_a_cancel_is_passed_on_only_when_the_thread_has_stopped():
    began, may_go_on, steps = threading.Event(), threading.Event(), []

    def work():
        began.set()
        may_go_on.wait()
        steps.append("before the check")
        stopping.check()
        steps.append("after it")

    async def cancel_twice():
        task = asyncio.create_task(in_thread(work))
        await asyncio.to_thread(began.wait)
        for _ in range(2):
            task.cancel()
            assert not (await asyncio.wait([task], timeout=0.05))[0]
        may_go_on.set()
        with pytest.raises(asyncio.CancelledError):
            await task

    try:
        asyncio.run(cancel_twice())
    finally:
        may_go_on.set()
    assert steps == ["before the check"]

"""The channel between a server's processes, with both ends in this one."""

import asyncio
import contextlib
import socket

import pytest
import uvloop

from ct2serve.bundle.errors import RequestError, TooLarge
from ct2serve.core.channel import Channel


@contextlib.asynccontextmanager
async def connected(**handlers):
    """A channel to these handlers. At the end, its connection is cut."""

    async def echo(value):
        return value

    ends, channels = socket.socketpair(), (Channel({}), Channel({"echo": echo, **handlers}))
    for channel, end in zip(channels, ends, strict=True):
        await channel.connect(end)
    async with asyncio.timeout(60):
        yield channels[0]
        ends[0].shutdown(socket.SHUT_RDWR)
        for channel in channels:
            await channel.closed.wait()


def test_calls_of_any_size_get_their_own_results_and_errors(caplog):
    async def fail(error):
        raise error

    async def story():
        async with connected(fail=fail) as channel:
            values = [bytes([size % 251]) * size for size in (0, 5, 3_000_000, 70_000, 1)]
            assert await asyncio.gather(*(channel.call("echo", each) for each in values)) == values
            with pytest.raises(TooLarge) as raised:
                await channel.call("fail", TooLarge("too_many_texts", "Too many.", 2))
            assert (raised.value.code, raised.value.retry_after) == ("too_many_texts", 2)
            with pytest.raises(RequestError) as raised:
                await channel.call("fail", KeyError("a user's words"))
            assert raised.value.code == "internal_error" and "words" not in raised.value.message

    uvloop.run(story())
    assert "A call between two processes failed." in caplog.text


@pytest.mark.parametrize("turns", range(1, 10))
def test_a_lease_is_given_back_whenever_its_caller_is_cancelled(turns):
    held = []

    async def take():
        await asyncio.sleep(0)
        held.append("lease")
        return None, held.pop

    async def use(channel):
        _, release = await channel.lease("take")
        release()

    async def story():
        async with connected(take=take) as channel:
            task = asyncio.create_task(use(channel))
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            for _ in range(2):
                await channel.call("echo", None)
            assert held == []

    uvloop.run(story())


def test_when_an_end_goes_its_calls_are_cancelled_and_its_leases_released():
    events = []

    async def take():
        return "value", lambda: events.append("released")

    async def wait():
        try:
            await asyncio.Event().wait()
        finally:
            events.append("cancelled")

    async def story():
        async with connected(take=take, wait=wait) as channel:
            waiting = asyncio.create_task(channel.call("wait"))
            assert (await channel.lease("take"))[0] == "value"
            assert events == []
        for call in (waiting, channel.call("echo", 1)):
            with pytest.raises(RequestError, match="has ended"):
                await call
        assert sorted(events) == ["cancelled", "released"]

    uvloop.run(story())

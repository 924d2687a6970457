"""What server/http assumes of the private parts of uvicorn, Starlette and FastAPI.

To allow a new release of one, run this file on it first. A failure names what has changed.
"""

import asyncio
import contextlib
import inspect
import socket

import pytest
import uvicorn
from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.responses import PlainTextResponse
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ct2serve.server.http.connection import Connection
from ct2serve.server.http.server import HttpServer

REQUEST = b"POST /a?b HTTP/1.1\r\nHost: x\r\nContent-Length: 0\r\n\r\n"


@contextlib.asynccontextmanager
async def stock_server(app, protocol=HttpToolsProtocol, server=uvicorn.Server):
    """uvicorn itself, and a client that is connected to it."""
    config = uvicorn.Config(app, http=protocol, lifespan="off", log_config=None, interface="asgi3")
    running = server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(running.serve([listener]))
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        try:
            async with asyncio.timeout(60):
                yield running, reader, writer
        finally:
            writer.close()
            running.should_exit = True
            await task


async def reply_ok(scope, receive, send):
    await PlainTextResponse("ok")(scope, receive, send)


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        (Connection, "connection_made"), (Connection, "connection_lost"),
        (Connection, "data_received"), (Connection, "on_message_begin"),
        (Connection, "on_headers_complete"), (Connection, "on_message_complete"),
        (Connection, "_start_asgi_task"), (HttpServer, "capture_signals"),
        (HttpServer, "on_tick"), (HttpServer, "shutdown"),
    ],
)  # fmt: skip
def test_each_method_that_we_override_exists_with_the_same_parameters(ours, name):
    own, inherited = (inspect.signature(getattr(each, name)) for each in (ours, ours.__base__))
    assert list(own.parameters) == list(inherited.parameters)


def test_no_attribute_of_our_own_hides_one_of_uvicorns():
    ours = {name for name in vars(Connection) if not name.startswith("__")} - {"_abc_impl"}
    overrides = {name for name in ours if name.startswith(("on_", "connection_", "data_"))}
    source = inspect.getsource(HttpToolsProtocol)
    assert {name for name in ours - overrides if f"self.{name}" in source} == {"_start_asgi_task"}


def test_a_request_starts_through_the_hook_with_the_state_that_we_read():
    seen = {}

    class Watched(HttpToolsProtocol):
        def _start_asgi_task(self, cycle, app):
            seen.update(connection=self, cycle=cycle, url=self.url, headers=list(self.headers))
            assert cycle is self.cycle and cycle.scope is self.scope and not self.pipeline
            assert not (cycle.response_started or cycle.response_complete or cycle.disconnected)
            super()._start_asgi_task(cycle, app)

    async def main():
        async with stock_server(reply_ok, Watched) as (server, reader, writer):
            writer.write(REQUEST)
            await reader.readuntil(b"\r\n\r\nok")
            connection = seen["connection"]
            assert seen["cycle"].response_complete and connection.tasks is server.server_state.tasks
            assert (seen["url"], seen["headers"][0]) == (b"/a?b", (b"host", b"x"))
            assert connection.config.app is reply_ok and connection.timeout_keep_alive == 5
            assert callable(connection.timeout_keep_alive_handler)
            connection.flow.resume_reading()
            assert connection.timeout_keep_alive_task is not None
            connection._unset_keepalive_if_required()
            assert connection.timeout_keep_alive_task is None

    asyncio.run(main())


def test_uvicorn_still_lets_a_request_run_on_after_its_client_has_left():
    """If this fails, `Connection.connection_lost` may no longer be needed."""

    async def main():
        left, go_on = asyncio.Event(), asyncio.Event()

        async def app(scope, receive, send):
            while (await receive())["type"] != "http.disconnect":
                writer.close()
            left.set()
            await go_on.wait()

        async with stock_server(app) as (server, _, writer):
            writer.write(REQUEST)
            await left.wait()
            (task,) = server.server_state.tasks
            assert not task.cancelling() and not task.done()
            go_on.set()

    asyncio.run(main())


def test_the_server_calls_our_hooks_in_order_and_reads_its_timeouts_only_at_the_end():
    calls = []

    class Watched(uvicorn.Server):
        @contextlib.contextmanager
        def capture_signals(self):
            calls.append("start")
            yield

        async def on_tick(self, counter):
            calls.append("tick")
            return await super().on_tick(counter)

        async def shutdown(self, sockets=None):
            self.config.timeout_lame_duck = self.config.timeout_graceful_shutdown = 0.05
            await super().shutdown()
            calls.append(f"lame duck: {self.server_state.lame_duck}")

    async def main():
        started = asyncio.Event()

        async def app(scope, receive, send):
            started.set()
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                await reply_ok(scope, receive, send)

        async with stock_server(app, server=Watched) as (server, reader, writer):
            writer.write(REQUEST)
            await started.wait()
            server.should_exit = True
            assert (await reader.read()).endswith(b"ok")

    asyncio.run(main())
    assert list(dict.fromkeys(calls)) == ["start", "tick", "lame duck: True"]


def test_a_route_hands_its_request_to_its_app_with_the_route_in_the_scope():
    api, seen = FastAPI(), {}
    route = APIRoute("/{name}", lambda: None, methods=["POST"])

    async def own_handler(scope, receive, send):
        seen.update(scope)
        await reply_ok(scope, receive, send)

    route.app = own_handler
    api.router.routes.insert(0, route)

    async def main():
        async with stock_server(api) as (_, reader, writer):
            writer.write(REQUEST)
            await reader.readuntil(b"\r\n\r\nok")

    asyncio.run(main())
    assert (seen["route"], seen["app"], seen["path_params"]) == (route, api, {"name": "a"})

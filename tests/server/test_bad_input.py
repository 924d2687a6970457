import contextlib
import json
import socket
import time

import pytest

from support.serving import error_of, until

POST = b"POST /translate HTTP/1.1\r\nHost: x\r\n"
GOOD = b'{"text": "The gate is open."}'
LARGE, ROOM_FOR_ONE = GOOD.ljust(2**21), {"max_buffered_bytes": 3 * 2**20}


@pytest.fixture(scope="module")
def server(serve_module, toy):
    server = serve_module(toy(limits={"read_timeout": 2} | ROOM_FOR_ONE))
    yield server
    require_recovery(server)


def require_recovery(server):
    """The server has its room for a large body back, translates, and has logged no error."""
    until(lambda: server.client.post("/translate", content=LARGE).status_code == 200)
    assert "Tor" in server.translate("The gate is open.")
    assert " ERROR " not in server.log


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def read_to_the_end(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while part := connection.recv(65536):
            received += part
    return received


def refusal(received):
    head, _, body = received.partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)["error"]["code"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b"", 400, id="empty"),
        pytest.param(b'{"text": "a', 400, id="broken"),
        pytest.param(b'{"text": "\xff\xfe"}', 400, id="not UTF-8"),
        pytest.param('{"text": "a"}'.encode("utf-16"), 400, id="UTF-16"),
        pytest.param(rb'{"text": "\ud800"}', 400, id="lone surrogate"),
        pytest.param(rb'{"\ud800": "a"}', 400, id="lone surrogate as a name"),
        pytest.param(b"[" * 100_000, 400, id="nested"),
        pytest.param(b'{"text":' + b"[" * 100_000 + b"]" * 100_000 + b"}", 400, id="nested text"),
        pytest.param(b'{"text": NaN}', 422, id="NaN"),
        pytest.param(b'{"text": "a", "beam_size": Infinity}', 422, id="infinity"),
        pytest.param(b'{"text": "a", "beam_size": ' + b"9" * 4000 + b"}", 400, id="long number"),
        pytest.param(b'{"text": "a", "beam_size": true}', 422, id="boolean for a number"),
        pytest.param(b'{"text": [' + b"1," * 900_000 + b"1]}", 422, id="many numbers"),
        pytest.param(json.dumps(dict.fromkeys(range(100_000))).encode(), 422, id="many fields"),
        pytest.param(b'{"text": null}', 422, id="null"),
        pytest.param(b'["a"]', 422, id="no object"),
        pytest.param(b"{}", 422, id="no text"),
    ],
)
def test_a_bad_body_gets_a_short_error_in_our_shape(server, body, status):
    reply = server.client.post("/translate", content=body)
    assert error_of(reply)[0] == status
    assert len(reply.content) < 500


def test_a_body_as_an_editor_saves_it_is_read(server):
    saved = b"\xef\xbb\xbf" + GOOD.replace(b"{", b"{\r\n") + b"\r\n\r\n"
    assert server.client.post("/translate", content=saved).json() == (
        server.client.post("/translate", content=GOOD).json()
    )


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    with connect(server) as connection:
        connection.sendall(POST + b"Connection: close\r\nContent-Length: 99999999999\r\n\r\n")
        assert refusal(read_to_the_end(connection)) == (413, "body_too_large")


@pytest.mark.parametrize("content", [b" " * 2**23, [b" " * 2**16] * 128], ids=["sized", "chunked"])
def test_a_client_that_sends_all_of_an_oversized_body_still_reads_why(server, content):
    assert error_of(server.client.post("/translate", content=content)) == (413, "body_too_large")


def test_large_bodies_share_a_bound_and_leave_room_for_small_ones(serve, toy):
    server = serve(toy(limits={"read_timeout": 120} | ROOM_FOR_ONE))
    with connect(server) as connection:
        # The server asks for a body only once it has set aside the room for it.
        connection.sendall(POST + b"Expect: 100-continue\r\n")
        connection.sendall(b"Content-Length: %d\r\n\r\n" % len(LARGE))
        assert connection.recv(65536).startswith(b"HTTP/1.1 100 ")
        assert error_of(server.client.post("/translate", content=LARGE)) == (429, "overloaded")
        assert server.client.post("/translate", content=GOOD).status_code == 200
    require_recovery(server)


@pytest.mark.parametrize(
    "start", [b"", POST + b"Content-Length: 500\r\n\r\n"], ids=["head", "body"]
)
def test_a_client_that_drips_is_cut_off(server, start):
    with connect(server) as connection:
        connection.sendall(start)
        connection.settimeout(0.5)
        for byte in POST * 3:
            connection.sendall(bytes([byte]))
            with contextlib.suppress(TimeoutError):
                if received := connection.recv(65536):
                    break
        assert refusal(received) == (408, "read_timeout")


def test_a_silent_connection_is_closed(server):
    with connect(server) as connection:
        assert read_to_the_end(connection) == b""


def test_a_connection_that_was_used_outlasts_the_read_timeout(server):
    request = POST + b"Content-Length: %d\r\n\r\n" % len(GOOD) + GOOD
    with connect(server) as connection:
        connection.sendall(request)
        time.sleep(3)
        connection.sendall(request + request.replace(b"Host", b"Connection: close\r\nHost"))
        assert read_to_the_end(connection).count(b"HTTP/1.1 200 OK") == 3


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b"\x16\x03\x01\x02\x00\x01\x00", (400, "invalid_http")),
        (POST + b"Content-Length: -1\r\n\r\n", (400, "invalid_http")),
        (POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", (400, "invalid_http")),
        (POST + b"X: " + b"a" * 40_000 + b"\r\n\r\n", (431, "headers_too_large")),
        (POST + b"X: " + b"a" * 40_000, (431, "headers_too_large")),
    ],
    ids=["TLS", "negative length", "bad chunk", "large header", "endless header"],
)
def test_what_is_not_http_is_refused_in_our_shape(server, sent, expected):
    with connect(server) as connection:
        connection.sendall(sent)
        assert refusal(read_to_the_end(connection)) == expected


def test_an_offer_of_http2_does_not_lose_the_body(server):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMA"}
    reply = server.client.post("/translate", content=GOOD, headers=offer)
    assert "Tor" in reply.json()["translations"][0]["text"]


def test_a_wrong_method_names_the_right_one(server):
    reply = server.client.get("/translate")
    assert error_of(reply) == (405, "wrong_method")
    assert reply.headers["Allow"] == "POST"

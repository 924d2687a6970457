import json

import pytest

from support.serving import error_of, until

TEXT = "The unhappy woman reads."


@pytest.fixture(scope="module")
def server(serve_module, toy, tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "keys.txt"
    file.write_bytes(b"\xef\xbb\xbfsecret-file-1\r\n\r\nsecret-file-2\r\n")
    keys = [
        "secret-plain",
        {"name": "shop", "key_env": "SHOP_KEY"},
        {"key_file": file},
        {"key": "secret-few", "requests_per_minute": 2},
        {"key": "secret-short", "characters_per_minute": 60},
    ]
    config = toy(
        api_keys=keys,
        admin_keys=["secret-admin"],
        log_format="json",
        cors_origins=["https://shop.example"],
    )
    return serve_module(config, env={"SHOP_KEY": "secret-env"})


@pytest.fixture(scope="module")
def open_server(serve_module, toy):
    return serve_module(toy())


def entries(server):
    return [json.loads(line) for line in server.log.splitlines()]


@pytest.mark.parametrize("key", ["secret-plain", "secret-env", "secret-file-1", "secret-file-2"])
def test_keys_come_from_the_config_the_environment_or_a_file(server, key):
    assert server.post(TEXT, key).status_code == 200


@pytest.mark.parametrize(
    ("key", "code"),
    [(None, "missing_key"), ("secret-plai", "invalid_key"), ("secret-admin", "invalid_key")],
)
def test_without_a_users_key_nothing_is_translated(server, key, code):
    reply = server.post(TEXT, key)
    assert error_of(reply) == (401, code)
    assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_the_key_is_checked_before_the_body_and_probes_need_none(server):
    assert server.client.post("/translate", content=b"{").status_code == 401
    assert server.client.get("/models").status_code == 401
    for path in ("/health", "/ready", "/metrics", "/languages"):
        assert server.client.get(path).status_code == 200


def test_admin_routes_need_their_own_key_and_are_off_without_one(server, open_server):
    def reload(server, key):
        return server.client.post("/admin/reload", headers={"Authorization": f"Bearer {key}"})

    assert error_of(reload(server, "secret-plain")) == (401, "invalid_key")
    assert reload(server, "secret-admin").status_code == 200
    assert error_of(reload(open_server, "anything")) == (403, "admin_off")


def test_requests_are_limited_for_each_key(server):
    assert [server.post(TEXT, "secret-few").status_code for _ in range(2)] == [200, 200]
    reply = server.post(TEXT, "secret-few")
    assert error_of(reply) == (429, "rate_limited")
    assert 1 <= int(reply.headers["Retry-After"]) <= 60
    assert server.post(TEXT, "secret-plain").status_code == 200


def test_characters_are_limited_and_a_refusal_costs_none(server):
    assert error_of(server.post(TEXT * 3, "secret-short")) == (413, "too_many_characters")
    assert server.post([TEXT] * 2, "secret-short").status_code == 200
    assert error_of(server.post(TEXT, "secret-short")) == (429, "rate_limited")
    assert server.post("A dog.", "secret-short").status_code == 200


def test_cors_is_off_until_configured(server, open_server):
    def allowed(server, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        reply = server.client.options("/translate", headers=headers)
        return reply.headers.get("Access-Control-Allow-Origin")

    assert allowed(server, "https://shop.example") == "https://shop.example"
    assert allowed(server, "https://other.example") is None
    assert allowed(open_server, "https://shop.example") is None


def test_the_log_has_the_replys_id_and_the_keys_name(server):
    identity = server.post(TEXT, "secret-env").headers["X-Request-ID"]
    (entry,) = until(lambda: [e for e in entries(server) if e.get("request_id") == identity])
    assert (entry["route"], entry["status"], entry["key"]) == ("/translate", 200, "shop")


def test_a_balancers_request_id_is_kept_only_if_it_is_plain(open_server):
    def identity(sent):
        return open_server.client.get("/models", headers={"X-Request-ID": sent}).headers[
            "X-Request-ID"
        ]

    assert identity("edge-17.a") == "edge-17.a"
    open_server.logged("route=/models status=200 .* request_id=edge-17.a")
    assert identity('a b="c"').isalnum()


def test_the_log_holds_no_text_and_no_key(server):
    server.post(TEXT, "secret-wrong")
    server.post(TEXT, "secret-plain", model="unhappy", target="unhappy")
    server.post({"unhappy": 1}, "secret-plain")
    identity = server.client.get("/unhappy?key=secret-plain").headers["X-Request-ID"]
    server.logged(identity)
    assert not any(word in server.log for word in ("unhappy", "unfroh", "secret-"))
    assert "secret-" not in server.client.get("/metrics").text

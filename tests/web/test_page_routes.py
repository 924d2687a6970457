"""How the page's files are served and shipped. No browser is needed here."""

import pytest

from support.serving import error_of


@pytest.fixture(scope="module")
def client(serve_module, bundle):
    config = {"server": {"api_keys": ["sesame"]}, "models": {"toy": {"path": bundle}}}
    return serve_module(config).client


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_a_page_needs_no_key_and_may_use_only_its_own_server(client, path):
    reply = client.get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (200, "text/html; charset=utf-8")
    rules = (rule.split() for rule in reply.headers["content-security-policy"].split(";"))
    policy = {name: set(sources) for name, *sources in rules}
    assert policy["default-src"] == policy["frame-ancestors"] == {"'none'"}
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == {"'self'"}
    assert policy["img-src"] <= {"'self'", "data:"}


def test_an_unchanged_file_is_not_sent_again(client):
    tag = client.get("/page/main.js").headers["etag"]
    for sent in (tag, f"W/{tag}"):  # a proxy that compresses makes the tag weak
        again = client.get("/page/main.js", headers={"If-None-Match": sent})
        assert (again.status_code, again.content) == (304, b"")
    assert client.get("/page/api.js", headers={"If-None-Match": tag}).status_code == 200


@pytest.mark.parametrize("name", ["missing.js", "index.html", "..%2Faccess.py", "%00"])
def test_no_other_file_is_served(client, name):
    assert error_of(client.get(f"/page/{name}")) == (404, "unknown_route")

"""DeepLX's route, with the requests that pdf2zh and browser extensions send."""

import pytest

DOG, HUND = "The dog is small.", "Das Hund ist klein."
KEY = "se+cr/et="
BODY = {"text": DOG, "source_lang": "en", "target_lang": "de"}


@pytest.fixture(scope="module")
def server(serve_module, toy_config):
    return serve_module(toy_config(api_keys=[KEY]))


def post(server, query=f"?token={KEY}", authorization=None, **fields):
    headers = {"Authorization": authorization} if authorization else {}
    return server.client.post(f"/deeplx/translate{query}", json=BODY | fields, headers=headers)


def test_a_text(server):
    assert post(server).json() == {
        "code": 200,
        "data": HUND,
        "source_lang": "EN",
        "target_lang": "de",
        "alternatives": [],
    }


@pytest.mark.parametrize("source", ["auto", "AUTO", "", None])
def test_the_source_is_detected(server, source):
    reply = post(server, source_lang=source, target_lang="DE").json()
    assert (reply["data"], reply["source_lang"]) == (HUND, "EN")


def test_a_text_in_the_target_language_is_kept(server):
    assert post(server, text="Guten Tag.", source_lang="DE").json()["data"] == "Guten Tag."


def test_html(server):
    text = "<p>The dog\nis small.</p><code>The dog</code>"
    data = post(server, text=text, tag_handling="html").json()["data"]
    assert " ".join(data.split()) == f"<p>{HUND}</p><code>The dog</code>"


def test_alternatives_are_other_translations(server):
    reply = post(server, alternatives=2).json()
    assert 1 <= len(reply["alternatives"]) <= 2
    assert reply["data"] == HUND and HUND not in reply["alternatives"]


@pytest.mark.parametrize(
    ("query", "authorization", "status"),
    [
        (f"?token={KEY}", None, 200),
        ("?token=se%2Bcr%2Fet%3D", None, 200),
        ("", f"Bearer {KEY}", 200),
        ("?token=", f"DeepL-Auth-Key {KEY}", 200),
        (f"?token={KEY}", "Bearer undefined", 200),
        ("", None, 401),
        ("?token=wrong", None, 401),
    ],
)
def test_the_key_is_in_the_address_or_a_header_and_is_never_logged(
    server, query, authorization, status
):
    reply = post(server, query, authorization)
    assert (reply.status_code, reply.json()["code"]) == (status, status)
    server.logged(reply.headers["X-Request-ID"])
    assert "token" not in server.log and "cr/et" not in server.log


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"text": None}, "text"),
        ({"text": [DOG]}, "text"),
        ({"target_lang": ""}, "target_lang"),
        ({"target_lang": "JA"}, "No model translates"),
        ({"tag_handling": "markdown"}, "tag_handling"),
        ({"alternatives": 100}, "alternatives"),
    ],
    ids=str,
)
def test_errors_have_deeplx_s_shape(server, fields, words):
    reply = post(server, **fields)
    assert (reply.status_code, set(reply.json())) == (400, {"code", "message"})
    assert reply.json()["code"] == 400 and words in reply.json()["message"]

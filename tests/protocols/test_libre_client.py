"""LibreTranslate's protocol: `libretranslatepy`, unmodified, and what other clients send."""

import re
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

DOG, HUND = "The dog is small.", "Das Hund ist klein."
GERMAN = "Dieser Satz wurde schon auf Deutsch geschrieben und braucht nichts."
PAIR = {"source": "en", "target": "de", "api_key": "key"}


@pytest.fixture(scope="module")
def server(serve_module, toy_config, relabelled):
    keys = ["key", {"key": "slow", "requests_per_minute": 1}]
    config = toy_config(api_keys=keys, limits={"max_characters": 5000, "max_texts": 5})
    config["models"]["others"] = relabelled("deu_Latn", "zho_Hant pt-BR tgl_Latn")
    config["models"]["unstated"] = relabelled("und", "und")
    return serve_module(config)


@pytest.fixture
def client(server):
    return LibreTranslateAPI(f"{server.url}/libre", "key")


@pytest.fixture
def post(server):
    return lambda q, **fields: server.client.post("/libre/translate", json={"q": q} | PAIR | fields)


def upload(server, name, content, headers=None, **fields):
    files = {"file": (name, content)}
    return server.client.post(
        "/libre/translate_file", data=PAIR | fields, files=files, headers=headers
    )


def test_translate(client):
    assert client.translate(DOG, "en", "de") == HUND
    assert client.translate(f"{DOG}\r\n\r\n{DOG}\n", "EN", "DE") == f"{HUND}\r\n\r\n{HUND}\n"
    assert client.translate(DOG, "en", "en") == DOG


def test_detect(client):
    (best, *_) = client.detect(GERMAN)
    assert best["language"] == "de" and 90 <= best["confidence"] <= 100
    assert client.detect("🙂 123") == [{"language": "en", "confidence": 0.0}]


def test_languages_need_no_key_and_every_pair_works(client, server):
    listed = client.languages()
    assert listed == LibreTranslateAPI(f"{server.url}/libre").languages()
    assert listed[0] == {
        "code": "en",
        "name": "English",
        "targets": ["de", "en", "pt-BR", "tl", "zh-Hant"],
    }
    assert {"code": "zh-Hant", "name": "Chinese (Traditional)", "targets": ["zh-Hant"]} in listed
    for language in listed:
        for target in language["targets"]:
            assert client.translate(DOG, language["code"], target)
    assert client.translate(DOG, "de", "zt") == client.translate(DOG, "de", "pb") == HUND


@pytest.mark.parametrize(("key", "status"), [("wrong", 403), (None, 400)])
def test_a_wrong_or_missing_key(server, key, status):
    with pytest.raises(HTTPError) as caught:
        LibreTranslateAPI(f"{server.url}/libre", key).translate(DOG, "en", "de")
    with caught.value as reply:
        assert reply.code == status and b"key" in reply.read()


def test_a_rate_limit(post):
    assert post(DOG, api_key="slow").status_code == 200
    reply = post(DOG, api_key="slow")
    assert reply.status_code == 429 and reply.json()["error"].startswith("Slowdown:")
    assert int(reply.headers["Retry-After"]) >= 1


def test_a_plain_reply_has_one_key(post):
    assert post(DOG, format=None, alternatives=-1).json() == {"translatedText": HUND}


def test_a_list_gives_every_value_a_level_and_has_one_language(post):
    texts = [DOG, "", "The woman reads the book and the child eats the bread."]
    reply = post(texts, source="auto", alternatives="2").json()
    assert reply["translatedText"][:2] == [HUND, ""]
    assert reply["detectedLanguage"] == [reply["detectedLanguage"][0]] * 3
    assert reply["detectedLanguage"][0]["language"] == "en"
    first, empty, _ = reply["alternatives"]
    assert 1 <= len(first) <= 2 and HUND not in first and empty == []


def test_auto_keeps_a_text_in_the_target_language_and_says_when_unsure(post):
    reply = post(GERMAN, source="AUTO").json()
    assert (reply["translatedText"], reply["detectedLanguage"]["language"]) == (GERMAN, "de")
    unsure = post("🙂", source="auto").json()
    assert unsure["translatedText"] == "🙂"
    assert [warning["code"] for warning in unsure["warnings"]] == ["unsure_language"]


def test_html_keeps_its_entities_and_has_no_alternatives(post):
    reply = post(f"<p>{DOG}</p><p>&lt;3</p>", format="html", alternatives=2).json()
    assert reply == {"translatedText": f"<p>{HUND}</p><p>&lt;3</p>", "alternatives": []}


def test_every_way_to_send_the_fields(server):
    fields = {"q": "Größe + 100%", "source": "de", "target": "de", "api_key": "key"}
    unescaped = "q=Größe+%2B+100%25&source=de&target=de&api_key=key".encode()  # as `curl -d` does
    for request in (
        {"data": fields},
        {"params": fields},
        {"content": unescaped},
        {"files": {name: (None, value) for name, value in fields.items()}},
        {"json": fields | {"api_key": ""}, "headers": {"Authorization": "Bearer key"}},
    ):
        reply = server.client.post("/libre/translate", **request)
        assert reply.json() == {"translatedText": fields["q"]}


def test_a_repeated_q_is_a_list_so_none_is_lost(server):
    reply = server.client.post("/libre/translate", data={"q": [DOG, DOG]} | PAIR)
    assert reply.json() == {"translatedText": [HUND, HUND]}


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"q": ""}, 400, "'q'"),
        ({"q": []}, 400, "'q'"),
        ({"q": None}, 400, "'q' is missing"),
        ({"q": [DOG, 5]}, 400, "'q.1'"),
        ({"source": ""}, 400, "'source' is missing"),
        ({"target": None}, 400, "'target' is missing"),
        ({"target": "ja"}, 400, "No model translates"),
        ({"source": "xx", "target": "xx"}, 400, "No model translates"),
        ({"target": "x" * 100}, 400, "at most 35"),
        ({"format": "pdf"}, 400, "'format'"),
        ({"alternatives": "many"}, 400, "'alternatives'"),
        ({"alternatives": 11}, 400, "0 to 10"),
        ({"q": ["a"] * 6}, 400, "limit is 5"),
        ({"q": "a" * 5001, "target": "en"}, 400, "limit is 5,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests(post, fields, status, words):
    reply = post(**{"q": DOG} | fields)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])
    assert words in reply.json()["error"]


@pytest.mark.parametrize(
    ("kind", "body", "words"),
    [
        ("application/json", b'["secret"]', "JSON object"),
        ("application/json", b"secret", "not valid JSON"),
        ("application/x-www-form-urlencoded", b"q=secret%FF", "UTF-8"),
        ("multipart/form-data", b"secret", "boundary"),
        ("multipart/form-data; boundary=b", b"secret", "cannot be read"),
    ],
)
def test_bodies_that_cannot_be_read(server, kind, body, words):
    start = len(server.log)
    reply = server.client.post("/libre/translate", content=body, headers={"Content-Type": kind})
    assert reply.status_code == 400 and words in reply.json()["error"]
    assert not re.search("WARNING|ERROR|secret", server.log[start:])


def test_settings_health_and_suggestions(server):
    settings = server.client.get("/libre/frontend/settings").json()
    assert (settings["charLimit"], settings["keyRequired"]) == (5000, True)
    assert settings["language"]["target"] == {"code": "de", "name": "German"}
    assert {".txt", ".html", ".srt"} <= set(settings["supportedFilesFormat"])
    assert server.client.get("/libre/health").json() == {"status": "ok"}
    assert server.client.post("/libre/suggest", data=PAIR).status_code == 403


def test_a_file_is_fetched_by_its_link_alone_and_never_shown(server):
    style = "<style>" + "diese Klasse und jene { farbe: grün } " * 60 + "</style>"
    page = f"{style}<p>{DOG}</p><p>The woman reads the book.</p>"
    link = upload(server, 'C:\\Users\\Grüße "1".HTML', page, source="auto").json()
    assert link["translatedFileUrl"].startswith(f"{server.url}/libre/download_file/")
    reply = server.client.get(link["translatedFileUrl"])
    assert reply.text == f"{style}<p>{HUND}</p><p>Das Frau liest das Buch.</p>"
    assert reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["Content-Disposition"].startswith('attachment; filename="Gr__e ')
    assert "filename*=UTF-8''Gr%C3%BC%C3%9Fe%20" in reply.headers["Content-Disposition"]
    for name in ("0" * 32, "..%2F.lock", ".incoming"):
        assert server.client.get(f"/libre/download_file/{name}").status_code == 404


def test_a_link_keeps_the_scheme_and_host_that_a_proxy_passes(server):
    headers = {"X-Forwarded-Proto": "https", "Host": "mt.example"}
    link = upload(server, "a.txt", DOG, headers).json()["translatedFileUrl"]
    assert link.startswith("https://mt.example/libre/") and link.endswith(".a_de.txt")


def test_a_file_may_have_more_parts_than_a_request_has_texts(server):
    cues = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{DOG}\n\n" for n in range(1, 9))
    link = upload(server, "film.srt", cues).json()["translatedFileUrl"]
    assert server.client.get(link).text == cues.replace(DOG, HUND)


def test_a_file_goes_to_a_model_by_name_and_carries_warnings(server):
    named = upload(server, "a.txt", DOG, model="unstated", source="", target="").json()
    assert server.client.get(named["translatedFileUrl"]).text == HUND
    through = upload(server, "a.txt", DOG, target="tl").json()
    assert "pivot" in [warning["code"] for warning in through["warnings"]]


def test_files_that_are_empty_unknown_or_absent(server):
    link = upload(server, "empty.txt", b"", source="auto").json()["translatedFileUrl"]
    assert server.client.get(link).content == b""
    assert "'.pdf' cannot be translated" in upload(server, "a.pdf", b"%PDF\xff").json()["error"]
    assert "named 'file'" in server.client.post("/libre/translate_file", data=PAIR).json()["error"]

"""NeMo Curator's own NMT client, unmodified, against a real server."""

import json
import subprocess
import sys
from urllib.parse import quote

import pytest

from support.serving import error_of
from support.tiny_corpus import install

DOG, HUND = "The dog is small.", "Das Hund ist klein."
KEY = "se:cr/et@"
BODY = {"texts": [DOG], "src_lang": "en", "tgt_lang": "de"}
# Three of Curator's packages import Ray and much else, which the client does not need. Their
# `__init__` is passed over, and their modules are imported as they are.
PROGRAM = """
import json, random, sys, types

folder, config, texts, source, target = json.load(sys.stdin)
sys.path.insert(0, folder)
translation = "nemo_curator.stages.text.experimental.translation"
for name in ("nemo_curator", translation, f"{translation}.utils"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [f"{folder}/{name.replace('.', '/')}"]
sys.modules["ray"] = None  # so that importing it is an error
random.uniform = min  # so that the client does not wait between its tries

from nemo_curator.stages.text.experimental.translation.backends import get_backend

client = get_backend("nmt", config)
client.setup()
try:
    print(json.dumps(client.translate_batch(texts, source, target)))
finally:
    client.close()
"""


@pytest.fixture(scope="module")
def server(serve_module, toy_config):
    return serve_module(toy_config(api_keys=[KEY]))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("curator"), "nemo-curator==1.4.0", "loguru==0.8.0")


@pytest.fixture
def curator(installed, server):
    """Runs the client on some texts. It prints their translations, and logs to stderr."""

    def run(texts, source="en", target="de", key=KEY):
        address = server.url.replace("//", f"//nemo:{quote(key, safe='')}@") if key else server.url
        job = [str(installed), {"server_url": f"{address}/nemo"}, texts, source, target]
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.run(
            command, input=json.dumps(job), capture_output=True, text=True, timeout=120
        )

    return run


def post(server, authorization=f"Bearer {KEY}", **fields):
    headers = {"Authorization": authorization}
    return server.client.post("/nemo/translate", json=BODY | fields, headers=headers)


def test_the_client_gets_each_translation_in_its_place(curator, server):
    texts = [f"{' ' * count}{DOG}" for count in range(70)] + ["", " \n", f"{DOG}\n\n{DOG}"]
    result = curator(texts)  # in three requests at once
    assert "health check passed" in result.stderr and result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [text.replace(DOG, HUND) for text in texts]
    assert KEY not in server.log


@pytest.mark.parametrize(
    ("arguments", "status"), [({"key": None}, 401), ({"key": "x"}, 401), ({"target": "ja"}, 400)]
)
def test_a_refusal_is_an_exception_in_the_client(curator, arguments, status):
    result = curator([DOG], **arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"ClientResponseError: {status}" in result.stderr


def test_warnings_name_their_text_and_do_not_disturb_the_client(curator, server):
    texts = [DOG, "Das Hund ist klein und das Haus ist groß."]
    reply = post(server, texts=texts, src_lang="auto").json()
    assert reply["translations"] == [HUND, texts[1]]
    assert (1, "same_language") in [(each["index"], each["code"]) for each in reply["warnings"]]
    assert json.loads(curator(texts, source="auto").stdout) == reply["translations"]


@pytest.mark.parametrize(
    ("fields", "translations"),
    [
        ({}, [HUND]),
        ({"src_lang": "eng_Latn", "tgt_lang": "DE-at"}, [HUND]),
        ({"tgt_lang": "en"}, [DOG]),
        ({"texts": []}, []),
    ],
    ids=str,
)
def test_a_reply_without_warnings_has_only_translations(server, fields, translations):
    assert post(server, **fields).json() == {"translations": translations}


@pytest.mark.parametrize(
    "fields",
    [{"texts": DOG}, {"texts": [DOG, None]}, {"src_lang": ""}, {"tgt_lang": None}],
    ids=str,
)
def test_a_bad_field_is_named(server, fields):
    reply = post(server, **fields)
    assert error_of(reply) == (422, "invalid_request")
    assert next(iter(fields)) in reply.json()["error"]["message"]


@pytest.mark.parametrize("credentials", [b"a", b"/w==", b"\xff"])
def test_unreadable_credentials_count_as_no_key(server, credentials):
    assert error_of(post(server, b"Basic " + credentials)) == (401, "missing_key")

"""Walks the application's own route table, so a new route is covered from its first day."""

import re

import deepl
import pytest

from ct2serve.server.app import create_api

DOG = "The dog is small."
ROUTES = sorted((method, r.path) for r in create_api().routes for method in r.methods)
# These answer anyone. None of them translates, stores or unloads.
PUBLIC = {
    "/", "/docs", "/openapi.json", "/page/settings", "/page/{name}", "/health", "/ready",
    "/metrics", "/languages", "/translator/health", "/libre/health", "/libre/languages",
    "/formats", "/libre/frontend/settings", "/libre/download_file/{name}", "/nemo/health",
}  # fmt: skip
FIELDS = {
    "q": DOG, "text": DOG, "source": "en", "target": "de", "source_lang": "en", "target_lang": "de",
    "name": "planted", "entries": "dog\tWolf", "texts": [DOG], "src_lang": "en", "tgt_lang": "de",
}  # fmt: skip


@pytest.fixture(scope="module")
def server(serve_module, toy_config):
    return serve_module(toy_config(api_keys=["user-secret"], admin_keys=["admin-secret"]))


def effects(server):
    files = {p: p.read_bytes() for p in (server.folder / "state").rglob("*") if p.is_file()}
    counts = [server.metric(name) for name in ("tokens_total", "model_ready", "reloads_total")]
    return counts, files


def requests(key, document_key):
    """Bodies that would do something on each route, with the key in every place that takes one."""
    fields = FIELDS | {"document_key": document_key}
    keyed = fields | ({"api_key": key, "auth_key": key, "token": key} if key is not None else {})
    bodies = [
        {"json": {"text": DOG}},
        {"json": [{"src": DOG}]},
        {"json": keyed},
        {"json": {"name": "planted", "dictionaries": [FIELDS], "auth_key": key}},
        {"data": keyed},
        {"data": keyed, "files": {"file": ("a.txt", DOG)}},
        {"params": keyed},
    ]
    for scheme in ("Bearer", "DeepL-Auth-Key") if key else [None]:
        for body in bodies:
            yield body | {"headers": {"Authorization": f"{scheme} {key}"} if scheme else {}}


def test_no_route_translates_stores_or_unloads_without_a_key(server):
    owner = deepl.DeepLClient("user-secret", server_url=server.url)
    glossary = owner.create_glossary("kept", "EN", "DE", {"cat": "Tiger"})
    document = owner.translate_document_upload(
        DOG, filename="a.txt", source_lang="EN", target_lang="DE"
    )
    owner.translate_document_wait_until_done(document)
    names = {"glossaries": glossary.glossary_id, "document": document.document_id, "models": "toy"}
    before = effects(server)
    assert {path for _, path in ROUTES} > PUBLIC

    for method, path in ROUTES:
        url = re.sub(r"(\w+)/\{\w+\}", lambda m: f"{m[1]}/{names.get(m[1], 0)}", path)
        for key in (None, "", "wrong-secret"):
            for request in requests(key, document.document_key):
                reply = server.client.request(method, url, **request)
                if path in PUBLIC:
                    assert reply.status_code in (200, 404), (method, path)
                else:
                    assert reply.status_code in (400, 401, 403), (method, path, key)
                    assert re.search("needs a key|key is not valid|JSON object", reply.text), path
    assert effects(server) == before
    assert not re.search("secret|dog|Tiger", server.log)
    assert document.document_id not in server.log + server.client.get("/metrics").text


def test_the_same_requests_do_work_with_a_key(server):
    """So the walk above is refused for its key, and not for its bodies."""
    for path in (
        "/translate", "/translator/translate", "/libre/translate", "/libre/translate_file",
        "/v2/translate", "/v2/document", "/v2/glossaries", "/v3/glossaries", "/deeplx/translate",
        "/nemo/translate",
    ):  # fmt: skip
        before = effects(server)
        assert any(server.client.post(path, **r).is_success for r in requests("user-secret", ""))
        assert effects(server) != before, path


def test_only_admins_unload_where_there_are_admins(server, serve, toy_config):
    def unload(server, key):
        headers = {"Authorization": f"Bearer {key}"}
        status = server.client.get("/translator/unload_model/0", headers=headers).status_code
        return status, server.metric("model_ready")

    assert unload(server, "user-secret") == (401, 1)
    assert unload(server, "admin-secret") == (200, 0)
    without_admins = serve(toy_config(api_keys=["user-secret"]))
    assert unload(without_admins, "wrong") == (401, 1)
    assert unload(without_admins, "user-secret") == (200, 0)

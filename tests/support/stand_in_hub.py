"""A stand-in for Hugging Face on the loopback address, which the hub's real client talks to.

It holds any number of models, and can be told to fail in the ways that the real one does.
"""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_API = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree|auth-check)(?:/(\w+))?)?")
_FILE = re.compile(r"/([^/]+/[^/]+)/(resolve)/(\w+)/(.+)")


@dataclass
class Repository:
    files: dict = field(default_factory=lambda: {"model.safetensors": b"x" * 300_000})
    licence: str | None = "cc-by-4.0"
    languages: tuple = ()
    commits: list = field(default_factory=lambda: ["a" * 40])  # the last is the main branch's
    gated: bool = False
    dropped_questions: int = 0  # so many requests to the API get no reply
    dropped_downloads: int = 0  # so many downloads of the weights are cut short
    broken: bool = False  # its files cannot be downloaded
    unreachable: tuple = ()  # only these files cannot


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token and token not in self.server.tokens:  # even for a public model
            return self.reply(401, headers=self.server.token_refusal)
        if token and path == "/api/whoami-v2":
            return self.reply(200, b'{"name": "someone"}')
        match = _API.fullmatch(path) or _FILE.fullmatch(path)
        self.server.asked.append(match and match[1])
        if not match or not (repository := self.server.models.get(match[1])):
            return self.reply(401, headers={"X-Error-Code": "RepoNotFound"})
        kind, revision = match[2], match[3]
        commit = repository.commits[-1] if revision in (None, "main") else revision
        if commit not in repository.commits:
            return self.reply(404, headers={"X-Error-Code": "RevisionNotFound"})
        if repository.gated and kind in ("auth-check", "resolve"):
            return self.reply(401, headers={"X-Error-Code": "GatedRepo"})
        if kind == "resolve":
            return self.send_file(match[1], repository, commit, match[4])
        if repository.dropped_questions:
            repository.dropped_questions -= 1
            return None
        if kind == "tree":
            body = [
                {"type": "file", "path": name, "size": len(data), "oid": _tag(data)}
                for name, data in repository.files.items()
            ]
        else:
            card = {"license": repository.licence, "language": list(repository.languages)}
            gated = repository.gated and "manual"
            body = {"id": match[1], "sha": commit, "gated": gated, "cardData": card}
        return self.reply(200, json.dumps(body).encode())

    do_HEAD = do_GET

    def send_file(self, model_id, repository, commit, name):
        if repository.broken or name in repository.unreachable:
            return self.reply(403)
        if (data := repository.files.get(name)) is None:
            return self.reply(404, headers={"X-Error-Code": "EntryNotFound"})
        headers = {"ETag": f'"{_tag(data)}"', "X-Repo-Commit": commit}
        if start := int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0]):
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        cut = None
        if self.command == "GET":
            self.server.downloaded.append((model_id, name))
            if name.startswith("model.") and repository.dropped_downloads:
                repository.dropped_downloads -= 1
                cut = 1000
        return self.reply(206 if start else 200, data[start:], headers, cut)

    def reply(self, status, body=b"", headers=None, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


def _tag(data):
    return hashlib.sha1(data).hexdigest()


@contextmanager
def stand_in_hub(cache):
    """A server with `models`, a Repository for each id, and `env`, which points a client at it.

    It records each model that it was `asked` about, and each file that was `downloaded`.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.asked, server.downloaded = {}, [], []
        server.tokens, server.token_refusal = set(), {}  # the valid ones; the headers for others
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(cache),
            "HF_HUB_CACHE": str(cache / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "NO_PROXY": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

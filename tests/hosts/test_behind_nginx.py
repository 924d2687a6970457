"""Servers behind a real nginx, with the blocks that the manual gives."""

import contextlib
import itertools
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from support.nginx import free_port, manual_block, running_nginx
from support.programs import program
from support.serving import until


@pytest.fixture
def nginx(tmp_path):
    program("nginx")  # without it, skip before any server starts
    with contextlib.ExitStack() as stack:

        def start(page, ports):
            """nginx's own port is 8080 in the manual."""
            stack.enter_context(running_nginx(tmp_path, manual_block(page, ports)))
            return f"http://127.0.0.1:{ports[8080]}"

        yield start


def test_no_request_is_lost_while_a_replica_restarts(serve, nginx, bundle, checkpoint):
    pairs = json.loads(checkpoint.with_name("reference.json").read_text())
    config = {"server": {"cache_size": 0}, "models": {"toy": {"path": bundle, "beam_size": 1}}}
    first, second = serve(config), serve(config)
    url = nginx("scale.md", {8001: first.port, 8002: second.port, 8080: free_port()})
    done = threading.Event()

    def client(start):
        wrong = []
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as connection:
            for source, expected in itertools.islice(itertools.cycle(pairs), start, 20_000):
                reply = connection.post("/translate", json={"text": source, "raw": True})
                if reply.is_error or reply.json()["translations"][0]["text"] != expected:
                    wrong.append(reply.text)
                if done.is_set():
                    break
        return wrong

    def takes_traffic(server):
        until(lambda: server.metric("requests_total", route="/translate", status="200") > 50)

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, start * 30) for start in range(8)]
        try:
            takes_traffic(first)
            assert first.stop() == 0
            takes_traffic(serve(config, port=first.port))
        finally:
            done.set()
    assert [each.result() for each in clients] == [[]] * 8


def test_links_lead_through_a_path_prefix_once_the_public_url_is_set(serve, nginx, bundle):
    config = {"server": {"admin_keys": ["admin"]}, "models": {"toy": {"path": bundle}}}
    server = serve(config)
    root = nginx("deploy.md", {8000: server.port, 8080: free_port()}) + "/mt"

    with httpx.Client(timeout=120, trust_env=False) as client:

        def link():
            form, file = {"source": "en", "target": "de"}, ("a b.txt", "The dog is small.")
            reply = client.post(f"{root}/libre/translate_file", data=form, files={"file": file})
            return reply.json()["translatedFileUrl"]

        assert link().startswith(f"{server.url}/libre/download_file/")
        assert "servers" not in client.get(f"{root}/openapi.json").json()

        config["server"]["public_url"] = f"{root}/"
        server.configure(config)
        reloaded = client.post(f"{root}/admin/reload", headers={"Authorization": "Bearer admin"})
        assert reloaded.json()["needs_restart"] == []

        assert (url := link()).startswith(f"{root}/libre/download_file/")
        assert client.get(url).text == "Das Hund ist klein."
        assert client.get(f"{root}/openapi.json").json()["servers"] == [{"url": root}]
        for page in (httpx.URL(f"{root}/"), httpx.URL(f"{root}/docs")):
            files = re.findall(r'(?:src|href)="([^"#]+)"', client.get(page).text)
            assert files and all(client.get(page.join(file)).is_success for file in files)

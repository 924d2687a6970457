"""Two replicas behind a real nginx, with the upstream block that docs/how-to/scale.md gives."""

import itertools
import json
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from support.programs import program
from support.serving import until

MANUAL = Path(__file__).parents[2] / "docs/how-to/scale.md"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def nginx(tmp_path):
    started, path = [], program("nginx")

    def start(first, second):
        port = free_port()
        block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        for written, real in ((8001, first), (8002, second), (8080, port)):
            block = block.replace(f":{written}", f":{real}")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {tmp_path / kind};" for kind in kinds)
        main = "daemon off; master_process off; pid nginx.pid; events {}"
        (tmp_path / "nginx.conf").write_text(
            f"{main} http {{ access_log off; {folders}\n{block} }}"
        )
        started.append(subprocess.Popen([path, "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]))
        until(lambda: (tmp_path / "nginx.pid").exists())
        return f"http://127.0.0.1:{port}"

    yield start
    for process in started:
        process.terminate()
        process.wait()


def test_no_request_is_lost_while_a_replica_restarts(serve, nginx, bundle, checkpoint):
    pairs = json.loads(checkpoint.with_name("reference.json").read_text())
    config = {"server": {"cache_size": 0}, "models": {"toy": {"path": bundle, "beam_size": 1}}}
    first, second = serve(config), serve(config)
    url, done = nginx(first.port, second.port), threading.Event()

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

"""A real `ct2serve serve` process on a free port of the loopback address."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import yaml
from prometheus_client.parser import text_string_to_metric_families

COMMAND = [sys.executable, "-m", "ct2serve.cli"]
FAULTY_COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("faulty_engine.py"))]


def until(condition, what="the condition", seconds=120):
    """Waits for a state. The time allowed is only there to end a test that would hang."""
    started = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"{what} did not come about"
        time.sleep(min(0.02 + waited / 30, 0.2))  # asking takes time from what is waited for
    return result


def run(*arguments, env=None, cwd=None):
    """One ct2serve command, to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | (env or {}),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=600,
    )


def write_config(path, config):
    path.write_text(yaml.safe_dump(json.loads(json.dumps(config, default=str)), sort_keys=False))
    return path


class Server:
    """`config` is a file, or what to write into one. With `faulty`, see `inject`.

    `faulty` may also be the faults that are in force from the start.
    """

    def __init__(self, folder, config, env=None, faulty=False, command=COMMAND, port=0, flags=()):
        self.folder = folder
        self.config = config if isinstance(config, Path) else folder / "models.yaml"
        if not isinstance(config, Path):
            self.configure(config)
        self.inject(**faulty if isinstance(faulty, dict) else {})
        self._log = folder / "server.log"
        command = FAULTY_COMMAND if faulty else command
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "serve", "--config", self.config, "--port", str(port), *flags],
                env=os.environ | (env or {}) | {"FAULTS_FOLDER": str(folder)},
                cwd=folder,
                stderr=log,
            )
        self.client = None

    def wait(self, ready=True):
        self.port = int(self.logged(r"Listening on http://\S+?:(\d+)\b(?!:)")[1])
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx.Limits(max_connections=None)
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False, limits=limits)
        if ready:
            self.logged(r"Ready\.")
        return self

    @property
    def log(self):
        return self._log.read_text()

    def logged(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, f"the server ended before {pattern!r}:\n{self.log}"
            return match

        return until(found, f"{pattern!r} in the log")

    def configure(self, config):
        write_config(self.config, config)

    def inject(self, **faults):
        """Replace the faults in force. faulty_engine.py names them."""
        (self.folder / "faults.new").write_text(json.dumps(faults))
        (self.folder / "faults.new").replace(self.folder / "faults.json")

    def engine_calls(self, kind="batch"):
        path = self.folder / "engine.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [call for call in map(json.loads, lines) if call["kind"] == kind]

    def post(self, text, key=None, **fields):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self.client.post("/translate", json={"text": text, **fields}, headers=headers)

    def translate(self, text, **fields):
        """The translation of a text, or those of a list."""
        reply = self.post(text, **fields)
        assert reply.status_code == 200, reply.text
        texts = [entry["text"] for entry in reply.json()["translations"]]
        return texts[0] if isinstance(text, str) else texts

    def models(self):
        return {model["name"]: model for model in self.client.get("/models").json()["models"]}

    def metric(self, name, prefix="ct2serve", **labels):
        """The sum of the series of `PREFIX_NAME` that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.client.get("/metrics").text)
            for sample in family.samples
            if sample.name == f"{prefix}_{name}" and labels.items() <= sample.labels.items()
        )

    def stop(self):
        if self.client:
            self.client.close()
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


def error_of(reply):
    """The status and code of a reply in our own error shape."""
    error = reply.json()["error"]
    assert set(error) == {"code", "message"} and error["message"]
    return reply.status_code, error["code"]

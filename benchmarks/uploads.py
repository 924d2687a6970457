"""Follows one upload through a server that has no other work, and measures what it costs."""

import contextlib
import http.client
import json
import select
import socket
import time
from typing import NamedTuple

import wire
from watching import TICK

_PATIENCE = 3600  # seconds; it only ends a run that would hang


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds, of all the server's processes
    memory: float  # MiB, by which they grew at most


class Upload:
    """A file that has been sent. The server may take two seconds to reply with the job's id."""

    def __init__(self, server, tree, file):
        self._client, self._tree = server.client, tree
        self.job = {}  # the server's last word on it: a status, or an error
        self.progress, self.progress_since = 0, 0.0  # its last share, and when that was first seen
        self._charged_before = self._charged()
        sent = wire.upload(file.data, file.name, target="de", **file.fields)
        tree.forget_peaks()
        self._before = tree.sample()
        self._socket = socket.create_connection(("127.0.0.1", server.port))
        with contextlib.suppress(ConnectionError):  # a refusal does not wait for the whole file
            self._socket.sendall(sent)
        self._sent_at = time.monotonic()

    @property
    def seconds(self):
        return time.monotonic() - self._sent_at

    @property
    def error(self):
        return self.job.get("error")

    def has_ended(self):
        return bool(self.error) or self.job.get("status") == "done"

    def is_read(self):
        """A file is charged for when it has been read to its end."""
        return self._charged() > self._charged_before

    def wait_for(self, condition):
        """Wait until the condition holds or the job has ended, and say whether it still runs."""
        while not self.has_ended() and not condition():
            assert self.seconds < _PATIENCE, f"the job does not end: {self.job}"
            time.sleep(min(TICK + self.seconds / 100, 0.1))
            self._look()
        return not self.has_ended()

    def cost(self):
        """So far."""
        now, before = self._tree.sample(), self._before
        return Cost(self.seconds, now.cpu - before.cpu, self._tree.peak - before.memory)

    def result(self):
        return self._client.get(f"/documents/{self.job['id']}/result").raise_for_status().content

    def cancel(self):
        """Delete the job, or hang up if it has no id yet. Returns the seconds until all is idle."""
        self._look()
        started = time.monotonic()
        self._socket.close()
        if "id" in self.job:
            self._client.delete(f"/documents/{self.job['id']}").raise_for_status()
        return self._tree.seconds_until_idle(started)

    def _look(self):
        self._tree.sample()
        if "id" in self.job:
            self.job = self._client.get(f"/documents/{self.job['id']}").raise_for_status().json()
        elif not self.job and select.select([self._socket], [], [], 0)[0]:
            with http.client.HTTPResponse(self._socket) as reply:
                reply.begin()
                self.job = json.loads(reply.read())
        if not self.has_ended() and self.job.get("progress", 0) > self.progress:
            self.progress, self.progress_since = self.job["progress"], self.seconds

    def _charged(self):
        return self._client.get("/v2/usage").raise_for_status().json()["character_count"]

"""Watches a running server from outside: its processes, and how soon it answers /health."""

import contextlib
import http.client
import multiprocessing
import re
import time
from pathlib import Path
from typing import NamedTuple

import psutil

MIB = 2**20
TICK = 0.02  # seconds between two looks
_QUIET_SECONDS, _QUIET_CPU = 0.3, 0.05  # no more CPU time than answering /health takes
_MEMORY = re.compile(r"VmHWM:\s*(\d+).*?VmRSS:\s*(\d+)", re.S)


class Sample(NamedTuple):
    """Sums over a process and its descendants. Pages that they share count once for each."""

    cpu: float  # seconds, with those of the processes that have ended
    memory: float  # resident MiB
    peak: float  # the most MiB that each has had since `forget_peaks`
    pids: frozenset[int]


class ProcessTree:
    """A server. `lasting` has the command of each process that it had when this was made."""

    def __init__(self, pid):
        self._members, self._seen = {pid: psutil.Process(pid)}, set()
        self.peak = 0.0  # the highest of all samples since `forget_peaks`
        self.lasting = {process.pid: process.cmdline() for process in self._processes()}

    def sample(self):
        cpu, memory, peak, pids = 0.0, 0.0, 0.0, set()
        for process in self._processes():
            with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                cpu += sum(process.cpu_times()[:4])
                pids.add(process.pid)
                if process.pid not in self.lasting and process.cmdline() in self.lasting.values():
                    continue  # until its program starts, a child shows its parent's memory
                if found := _MEMORY.search(Path(f"/proc/{process.pid}/status").read_text()):
                    peak, memory = peak + int(found[1]) / 1024, memory + int(found[2]) / 1024
        self.peak = max(self.peak, peak)
        return Sample(cpu, memory, peak, frozenset(pids))

    def _processes(self):
        """Only new processes are looked at, since `psutil`'s `children` takes too much CPU time."""
        pids = set(psutil.pids())
        for pid in sorted(pids - self._seen):
            with contextlib.suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                if any(parent.pid in self._members for parent in process.parents()):
                    self._members[pid] = process
        self._members = {pid: each for pid, each in self._members.items() if pid in pids}
        self._seen = pids
        return self._members.values()

    def forget_peaks(self):
        for pid in self.lasting:
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        self.peak = 0.0

    def seconds_until_idle(self, since, patience=120):
        """From `since` to the start of a quiet time, with no child and next to no CPU time."""
        quiet_from, cpu = time.monotonic(), self.sample().cpu
        while (now := time.monotonic()) - quiet_from < _QUIET_SECONDS and now - since < patience:
            time.sleep(TICK)
            sample = self.sample()
            if sample.pids - self.lasting.keys() or sample.cpu - cpu > _QUIET_CPU:
                quiet_from, cpu = time.monotonic(), sample.cpu
        return quiet_from - since

    def open_files(self, folder):
        """The files in a folder that the processes hold open, even if they have been deleted."""
        targets = []
        for pid in self.sample().pids:
            with contextlib.suppress(FileNotFoundError):
                for link in Path(f"/proc/{pid}/fd").iterdir():
                    with contextlib.suppress(FileNotFoundError):
                        targets.append(link.readlink())
        return [target for target in targets if target.is_relative_to(folder)]


class HealthWatch:
    """Asks for /health twenty times a second, from a process that does nothing else.

    Each request has a new connection, so that every worker is asked.
    """

    def __init__(self, port):
        context = multiprocessing.get_context("spawn")
        self._worst = context.Value("d", -1)
        self._process = context.Process(target=_poll, args=(port, self._worst), daemon=True)

    def take_worst(self):
        """The longest wait since the last call, in seconds. It is infinite after a failure."""
        with self._worst.get_lock():
            worst, self._worst.value = self._worst.value, 0
        return worst

    def __enter__(self):
        self._process.start()
        while self._worst.value < 0:
            time.sleep(TICK)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()


def _poll(port, worst):
    while True:
        started, seconds = time.monotonic(), float("inf")
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        with contextlib.closing(connection), contextlib.suppress(OSError):
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                seconds = time.monotonic() - started
        with worst.get_lock():
            worst.value = max(worst.value, seconds)
        time.sleep(0.05)

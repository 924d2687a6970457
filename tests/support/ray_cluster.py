"""A Ray cluster of two nodes, in a network namespace that has nothing but loopback.

Ray listens on all addresses, finds its own by way of a public one, and asks cloud metadata
services. So it must never run outside the namespace. That holds for a driver too, which is any
program that calls `ray.init` or uses `ray.data`: start it with `Cluster.command` and `Cluster.env`.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from support.programs import program
from support.serving import until

NODES = ("127.0.0.2", "127.0.0.3")  # Ray replaces 127.0.0.1
PORT = 6379  # every port is free in a new namespace
RAY = Path(sys.executable).with_name("ray")


class NoNamespace(Exception):
    """This machine or user cannot make a network namespace with only loopback."""


class Cluster:
    address = f"{NODES[0]}:{PORT}"

    def __init__(self, namespace, env):
        self._namespace = namespace
        self.env = env
        self.nodes = {}  # each node's `ray start`, by its IP address

    def command(self, *argv):
        """`argv`, run in the namespace. It is killed when the thread that starts it ends.

        The wrappers do not fork, so the id of the process is that of the program itself.
        """
        dies_with_us = [program("setpriv"), "--pdeathsig", "KILL"]
        return [program("nsenter"), f"--net={self._namespace}", *dies_with_us, *map(str, argv)]

    def processes(self, node):
        """The processes of one of `NODES`. An actor's command line starts with `ray::`."""
        start = psutil.Process(self.nodes[node].pid)
        return [start, *start.children(recursive=True)]


@contextmanager
def running(folder, cpus_per_node=1, gpus_per_node=0, env=None):
    """A cluster that keeps its files and logs in `folder`. `env` is added for the nodes alone."""
    with ExitStack() as stack:
        namespace = stack.enter_context(_new_namespace())
        # Ray puts its sockets in this folder, and the path of a socket has at most 107 bytes.
        short_folder = stack.enter_context(_held_open(folder))
        cluster = Cluster(namespace, _private_env(folder, short_folder))
        _bring_up_loopback(cluster)
        _run(cluster, RAY, "get-auth-token", "--generate")
        head = ["--head", f"--port={PORT}", "--include-dashboard=false", "--disable-usage-stats"]
        resources = [f"--num-cpus={cpus_per_node}", f"--num-gpus={gpus_per_node}"]
        for node, role in zip(NODES, (head, [f"--address={cluster.address}"]), strict=True):
            stack.enter_context(_node(cluster, node, [*role, *resources], folder, env or {}))
        yield cluster


@contextmanager
def _held_open(path):
    """A short path to the same thing, which lasts no longer than this process."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield f"/proc/{os.getpid()}/fd/{descriptor}"
    finally:
        os.close(descriptor)


@contextmanager
def _new_namespace():
    """The path of a namespace. It has no name, so it ends with its last user."""
    command = [program("unshare"), "--net", "sh", "-c", "echo made; cat"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ExitStack() as stack:
        with subprocess.Popen(command, text=True, **pipes) as maker:
            if not maker.stdout.readline():
                raise NoNamespace(maker.stderr.read().strip())
            path = stack.enter_context(_held_open(f"/proc/{maker.pid}/ns/net"))
        yield path


def _bring_up_loopback(cluster):
    names = [link["ifname"] for link in json.loads(_run(cluster, program("ip"), "-json", "link"))]
    if names != ["lo"]:
        raise NoNamespace(f"a new network namespace has more than loopback: {names}")
    _run(cluster, program("ip"), "link", "set", "lo", "up")


def _private_env(folder, short_folder):
    home = folder.absolute() / "home"
    home.mkdir(exist_ok=True)
    # Where this file is missing, Ray asks the metadata services which cloud it is on.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    return inherited | {
        "HOME": str(home),
        "RAY_AUTH_MODE": "token",
        "RAY_TMPDIR": short_folder,
        "RAY_USAGE_STATS_ENABLED": "0",
    }


def _run(cluster, *argv):
    result = subprocess.run(
        cluster.command(*argv), env=cluster.env, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@contextmanager
def _node(cluster, node, flags, folder, env):
    log = folder / f"{node}.log"
    flags = [*flags, f"--node-ip-address={node}", f"--object-store-memory={200 * 2**20}"]
    with log.open("w") as output:
        process = cluster.nodes[node] = subprocess.Popen(
            cluster.command(RAY, "start", "--block", *flags),
            env=cluster.env | env | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def started():
        assert process.poll() is None, f"the node {node} ended:\n{log.read_text()}"
        return "Ray runtime started" in log.read_text()

    try:
        until(started, f"the start of the node {node}")
        yield
    finally:
        if process.poll() is None:
            for member in cluster.processes(node):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()

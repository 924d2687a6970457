"""Runs the images with Docker, confined as the manual has them."""

import contextlib
import os
import subprocess
import time

_CONFINED = ["--read-only", "--tmpfs", "/tmp", "--cap-drop", "ALL"]
_PATIENCE = 600  # seconds; it only ends a run that would hang


def docker(*arguments):
    command = ["docker", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Container:
    """One that has been started, with `folder` as its /data. `remove` ends it."""

    def __init__(self, image, folder, flags=(), command=()):
        own = ["--user", f"{os.getuid()}:{os.getgid()}", "--volume", f"{folder}:/data"]
        self._id = docker("run", "--detach", *_CONFINED, *own, *flags, image, *command)

    def state(self, field):
        return docker("inspect", "--format", f"{{{{.State.{field}}}}}", self._id)

    def wait_until_healthy(self):
        deadline = time.monotonic() + _PATIENCE
        while self.state("Health.Status") != "healthy":
            if self.state("Running") != "true" or time.monotonic() > deadline:
                raise RuntimeError(f"The container did not become healthy: {self.log()}")
            time.sleep(0.5)

    def log(self):
        command = ["docker", "logs", self._id]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    def stop(self):
        """Returns its exit status."""
        docker("stop", "-t", 40, self._id)
        return int(self.state("ExitCode"))

    def remove(self):
        docker("rm", "--force", "--volumes", self._id)


@contextlib.contextmanager
def running(*arguments, **options):
    container = Container(*arguments, **options)
    try:
        yield container
    finally:
        container.remove()

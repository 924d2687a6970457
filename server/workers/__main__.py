"""Runs one worker. The arguments are the descriptors of its channel and of the listening socket."""

import socket

from ct2serve.server.children import follow_parent

descriptors = follow_parent()

from ct2serve.server.workers.worker import run  # noqa: E402 (the import takes a second)

run(*(socket.socket(fileno=descriptor) for descriptor in descriptors))

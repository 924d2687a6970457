"""Runs each module that `sitecustomize.py` hands over, in a fork that has the libraries already."""

import contextlib
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
import traceback

LIBRARIES = ("torch", "transformers.modeling_utils", "transformers.models.auto.modeling_auto")


def run_module(request, streams):
    """Become the process that sent the request. This does not return."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.path[:], sys.argv[1:] = request["path"], request["arguments"]
    status = 0
    try:
        runpy.run_module(request["module"], run_name="__main__", alter_sys=True)
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)


def answer(connection):
    """Reply with the module's exit status. If the sender is killed, so is the module."""
    _, streams, *_ = socket.recv_fds(connection, 1, 3)
    request = json.loads(connection.makefile().readline())
    if not (child := os.fork()):
        run_module(request, streams)

    def end_with_sender():
        connection.recv(1)
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    threading.Thread(target=end_with_sender, daemon=True).start()
    connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def serve(listener):
    children = []
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        for name in LIBRARIES:  # only now, since many runs of the tests never need them
            importlib.import_module(name)
        gc.freeze()  # a collection in a fork would copy every page
        with listener.accept()[0] as connection:
            if not (child := os.fork()):
                try:
                    answer(connection)
                finally:
                    os._exit(0)
        children.append(child)
    for child in children:
        os.waitpid(child, 0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # unloading torch takes most of a second

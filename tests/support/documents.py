"""A client of the routes for files."""

import psutil

from support.serving import until


def submit(server, content, name="a.txt", **fields):
    return server.client.post("/documents", data=fields, files={"file": (name, content)})


def status(server, id):
    return server.client.get(f"/documents/{id}").json()


def finished(server, reply):
    """The last status of the job that `reply` accepted, and the reply with its result."""
    assert reply.status_code == 202, reply.text
    id = reply.json()["id"]
    until(lambda: status(server, id)["status"] in ("done", "error"), "the document's end")
    return status(server, id), server.client.get(f"/documents/{id}/result")


def file_processes(server):
    """The server's processes that each translate one file."""

    def is_one(process):
        try:
            return "ct2serve.server.documents" in process.cmdline()
        except psutil.Error:
            return False

    return [*filter(is_one, psutil.Process(server.process.pid).children(recursive=True))]

"""A real nginx on loopback, which keeps all of its files in one folder."""

import contextlib
import re
import socket
import subprocess
from pathlib import Path

from support.programs import program
from support.serving import until

_MANUALS = Path(__file__).parents[2] / "docs/how-to"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def manual_block(page, ports):
    """The nginx block of a page of the manual. `ports` has the real one for each that it names."""
    block = re.search(r"```nginx\n(.*?)```", (_MANUALS / page).read_text(), re.DOTALL)[1]
    return re.sub(r"(?<=:)80\d\d\b", lambda written: str(ports[int(written[0])]), block)


@contextlib.contextmanager
def running_nginx(folder, block):
    """`block` goes inside `http`. Gives the path of the error log."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders}\n{block} }}")
    log = folder / "nginx.log"
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", log]) as nginx:
        try:
            until(lambda: (folder / "nginx.pid").exists() or nginx.poll() is not None, "nginx")
            assert nginx.poll() is None, log.read_text()
            yield log
        finally:
            nginx.terminate()

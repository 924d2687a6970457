"""An upload to a `state_dir` that cannot take it is refused, on every protocol."""

import contextlib
import resource
import subprocess

import psutil
import pytest

from support.programs import program
from support.serving import COMMAND

DOG, HUND = "The dog is small.", "Das Hund ist klein."
ROUTES = {
    "/documents": {"target": "de"},
    "/v2/document": {"target_lang": "DE"},
    "/libre/translate_file": {"source": "en", "target": "de"},
}
# The second is just past what is held in memory, so it fails only when it is flushed.
SIZES = [1000, 2**15 + 100, 100_000, 5_000_000]


def upload(server, route, size):
    content = f"<p>{DOG}</p><!--".ljust(size - 3) + "-->"
    return server.client.post(route, data=ROUTES[route], files={"file": ("a.html", content)})


def assert_all_are_refused(server, status, code):
    replies = {(route, size): upload(server, route, size) for route in ROUTES for size in SIZES}
    statuses = {case: reply.status_code for case, reply in replies.items()}
    assert statuses == dict.fromkeys(replies, status)
    assert all("cannot use its state_dir" in reply.text for reply in replies.values())
    assert {replies["/documents", size].json()["error"]["code"] for size in SIZES} == {code}
    assert server.translate(DOG) == HUND and "Traceback" not in server.log


@pytest.mark.parametrize(
    ("mounting", "status", "code"),
    [
        (
            "mount -t tmpfs -o size=4k none state && echo > state/x",
            507,
            "state_full",
        ),
        ("mount -t tmpfs -o ro none state", 503, "state_unusable"),
    ],
    ids=["full", "read-only"],
)
def test_a_real_file_system(serve, toy_config, tmp_path, mounting, status, code):
    """It is mounted in a namespace that only the server has."""
    shell = [program("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    mounting = f"mkdir -p state && {mounting}"
    if subprocess.run([*shell, mounting], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("this user may not mount a file system in a namespace of its own")
    server = serve(toy_config(), command=[*shell, f'{mounting} && exec "$@"', "sh", *COMMAND])
    assert_all_are_refused(server, status, code)


@contextlib.contextmanager
def no_file_grows(server):
    main = psutil.Process(server.process.pid)
    processes, before = [main, *main.children(recursive=True)], main.rlimit(resource.RLIMIT_FSIZE)
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, before)


def test_uploads_work_again_once_files_can_be_written(serve, toy_config):
    server = serve(toy_config())
    with no_file_grows(server):
        replies = [upload(server, route, size) for route in ROUTES for size in SIZES]
    assert [reply.status_code for reply in replies] == [503] * 12
    assert all(upload(server, route, 40_000).is_success for route in ROUTES)

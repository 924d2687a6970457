"""The rollout and the rollback of docs/how-to/replace-a-model.md, while clients send requests."""

import shutil
import threading

import pytest

from ct2serve.bundle.identity import bundle_id
from ct2serve.bundle.stamp import read_stamp
from support.serving import error_of, until
from support.stamps import restamped

CLIENTS = 8
TEXT, OLD, NEW = "The gate is open.", "Das Tor ist offen.", "Tor ist offen."


@pytest.fixture
def versions(bundle, tmp_path):
    """Three versions of a model. The second writes other words, and the third is cut short."""
    recipe = read_stamp(bundle).recipe | {"target_prefix": ["Das"]}
    broken = shutil.copytree(bundle, tmp_path / "broken")
    (broken / "model.bin").write_bytes((bundle / "model.bin").read_bytes()[:1000])
    return bundle, restamped(bundle, tmp_path, recipe=recipe), broken


@pytest.mark.parametrize(("way", "cache_size"), [("path", 1000), ("link", 0)])
def test_no_request_fails_or_gets_the_replaced_version(
    way, cache_size, serve, toy, versions, clients, tmp_path
):
    old, new, broken = versions
    link = tmp_path / "current"
    link.symlink_to(old)

    def config(path):
        return toy({"path": path}, admin_keys=["admin-key"], cache_size=cache_size)

    server = serve(config(link if way == "link" else old))

    def switch(version):
        if way == "link":
            link.with_name("next").symlink_to(version)
            link.with_name("next").replace(link)
        else:
            server.configure(config(version))
        return server.client.post("/admin/reload", headers={"Authorization": "Bearer admin-key"})

    stop, periods = threading.Event(), [[]]

    def client():
        while not stop.is_set():
            period = periods[-1]  # the one in which the request is sent
            period.append(server.translate(TEXT))

    def serves(version):
        """Check the id everywhere. Returns the replies to requests that are sent from now on."""
        identity = bundle_id(read_stamp(version))
        assert server.models()["toy"]["bundle_id"] == identity
        assert server.metric("model_info") == server.metric("model_info", bundle_id=identity) == 1
        assert identity in [line for line in server.log.splitlines() if "is ready" in line][-1]
        periods.append(replies := [])
        until(lambda: len(replies) >= 5 * CLIENTS or any(each.done() for each in load))
        periods.append([])
        return set(replies)

    load = [clients.submit(client) for _ in range(CLIENTS)]
    try:
        assert serves(old) == {OLD}
        assert switch(new).status_code == 200
        assert serves(new) == {NEW}
        assert error_of(switch(broken)) == (409, "reload_refused")
        assert serves(new) == {NEW}
        assert switch(old).status_code == 200
        assert serves(old) == {OLD}
    finally:
        stop.set()
    for each in load:
        each.result()  # raises if a request failed
    assert {reply for period in periods for reply in period} == {OLD, NEW}

"""Headless Chromium, and servers for it to visit."""

import contextlib
import os
import shutil
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from support import stamps
from support.serving import until

PATIENCE = 60_000  # milliseconds; only there to end a test that would hang


def program(*names):
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    (pytest.fail if "CI" in os.environ else pytest.skip)(f"{names[0]} is not installed")


@pytest.fixture(scope="module")  # while it lives, no other test can start an event loop
def browser():
    chromium = program("chromium", "chromium-browser")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        flags = ["--no-sandbox", "--disable-background-networking", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that page throws, breaks its content policy, or asks for
    anything outside the folder of its own URL."""
    faults = []

    def watch(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with contextlib.ExitStack() as stack:

        def open_page(url, before=None, **options):
            root = str(httpx.URL(url).join(".")).rstrip("/") + "/"
            context = stack.enter_context(browser.new_context(locale="en-US", **options))
            context.set_default_timeout(PATIENCE)
            context.on("console", watch)
            context.on("weberror", lambda error: faults.append(error.error))
            context.on(
                "request", lambda r: r.url.startswith((root, "blob:")) or faults.append(r.url)
            )
            if before:
                context.add_init_script(before)
            page = context.new_page()
            page.goto(url)
            return page

        yield open_page
    assert faults == []


@pytest.fixture(scope="session")
def restamped(bundle, tmp_path_factory):
    """The toy model under another stamp. It writes German whatever the stamp says."""

    def make(source="en", target="de", **fields):
        fields = {"languages": [{"sources": [source], "targets": [target]}], **fields}
        return {"path": stamps.restamped(bundle, tmp_path_factory.mktemp("restamped"), **fields)}

    return make


@pytest.fixture(scope="module")
def site(browser, serve_module, restamped):
    models = {
        "en-de": restamped(),
        "de-en": restamped("de", "en"),
        "en-ar": restamped("en", "arb_Arab"),
        "nameless": restamped("und", "und") | {"load": "on_demand"},
        "too-new": restamped("en", "fr", converter_version="99.0.0", converter="<img src=x>"),
    }
    limits = {
        "max_characters": 2000,
        "max_body_bytes": 20_000,
        "max_document_bytes": 20_000,
        "max_alternatives": 2,
    }
    server = {"cache_size": 0, "limits": limits}
    return serve_module({"server": server, "models": models}, faulty=True)


@pytest.fixture(scope="module")
def locked(browser, serve_module, bundle):
    return serve_module({"server": {"api_keys": ["sesame"]}, "models": {"toy": {"path": bundle}}})


@pytest.fixture
def prefixed(locked, tmp_path):
    """The URL of `locked` behind nginx, under a path that the server knows nothing of."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen 127.0.0.1:{port};
                location /tools/mt/ {{ proxy_pass {locked.url}/; }}
            }}
        }}
    """)
    command = [program("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as nginx:
        try:
            until(lambda: (tmp_path / "nginx.pid").exists() or nginx.poll() is not None, "nginx")
            assert nginx.poll() is None
            yield f"http://127.0.0.1:{port}/tools/mt/"
        finally:
            nginx.terminate()

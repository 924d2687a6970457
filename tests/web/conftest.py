"""Headless Chromium and Firefox, and servers for them to visit.

The tests run in Chromium, or in the browsers that CT2SERVE_TEST_BROWSERS names. Firefox is not the
default, because Playwright drives Debian's only while their releases happen to match.
"""

import contextlib
import os

import httpx
import pytest
from page_steps import GATE, choose
from playwright.sync_api import expect, sync_playwright

from support import stamps
from support.nginx import free_port, running_nginx
from support.programs import program
from support.serving import until

PATIENCE = 25_000  # milliseconds; only there to end a test that would hang


def launch_chromium(playwright, downloads):
    flags = ["--no-sandbox", "--disable-background-networking", "--no-proxy-server"]
    path = program("chromium", "chromium-browser")
    return playwright.chromium.launch(
        executable_path=path,
        args=flags,
        ignore_default_args=["--hide-scrollbars"],  # their width changes where a text wraps
        downloads_path=downloads,
    )


def launch_firefox(playwright, downloads):
    """With this channel Playwright speaks WebDriver BiDi, which an ordinary Firefox understands."""
    preferences = {
        "network.dns.disabled": True,  # this and the next keep all traffic on this machine
        "network.proxy.type": 0,
        # Playwright can wait for ever for a page that the Back button restores from memory.
        "browser.sessionhistory.max_total_viewers": 0,
        "dom.events.testing.asyncClipboard": True,  # BiDi cannot grant the clipboard
        "layout.css.prefers-color-scheme.content-override": 0,  # dark; BiDi cannot switch it
    }
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=program("firefox-esr", "firefox"),
        firefox_user_prefs=preferences,
        downloads_path=downloads,
    )


BROWSERS = {"chromium": launch_chromium, "firefox": launch_firefox}


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


# No other test can start an event loop while Playwright runs, so it ends with its module.
@pytest.fixture(scope="module", params=os.environ.get("CT2SERVE_TEST_BROWSERS", "chromium").split())
def browser(request, downloads):
    expect.set_options(timeout=PATIENCE)
    with (
        sync_playwright() as playwright,
        BROWSERS[request.param](playwright, downloads) as browser,
    ):
        yield browser


@pytest.fixture
def firefox(browser):
    return browser.browser_type.name == "firefox"


@pytest.fixture
def download(firefox, downloads):
    """Clicks a file's link, and returns the text that the browser saved under that name."""

    def save(page, name):
        link = page.get_by_role("link", name=f"Download {name}")
        if not firefox:
            with page.expect_download() as started:
                link.click()
            assert started.value.suggested_filename == name
            return started.value.path().read_bytes().decode()
        # Playwright does not report Firefox's download of a blob, so the folder is watched.
        file = downloads / name.replace("%", "_")  # as Firefox does
        file.unlink(missing_ok=True)
        link.click()
        return until(lambda: file.exists() and file.read_bytes(), name, PATIENCE / 1000).decode()

    return save


@pytest.fixture
def visit(browser, firefox):
    """Opens a page. The test fails if that page throws, breaks its content policy, or asks for
    anything outside the folder of its own URL."""
    faults = []

    def watch(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with contextlib.ExitStack() as stack:

        def open_page(url, before=None, clock=False, **options):
            root = str(httpx.URL(url).join(".")).rstrip("/") + "/"
            if not firefox:
                options["permissions"] = ["clipboard-read", "clipboard-write"]
            context = stack.enter_context(browser.new_context(locale="en-US", **options))
            context.set_default_timeout(PATIENCE)
            context.on("console", watch)
            context.on("weberror", lambda error: faults.append(error.error))
            context.on(
                "request", lambda r: r.url.startswith((root, "blob:")) or faults.append(r.url)
            )
            if before:
                context.add_init_script(before)
            if clock:  # it runs as usual, until the test moves or stops it
                context.clock.install()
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
def site(serve_module, restamped):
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


@pytest.fixture
def page(visit, site):
    page = visit(site.url)
    choose(page, "English", "German")
    yield page
    site.inject()


@pytest.fixture(scope="module")
def shared_server(serve_module, bundle):
    return serve_module({"models": {"toy": {"path": bundle}}}, faulty=True)


@pytest.fixture
def server(shared_server):
    """GATE is in its cache, so that a text which starts with it gets part of the way while the
    engine is held."""
    shared_server.translate(GATE, segments=True)  # as the page asks
    shared_server.translate(GATE)  # as a file does
    yield shared_server
    shared_server.inject()


@pytest.fixture(scope="module")
def locked(serve_module, bundle):
    server = {"api_keys": ["sesame", "mellon"]}
    return serve_module({"server": server, "models": {"toy": {"path": bundle}}})


@pytest.fixture
def prefixed(locked, tmp_path):
    """The URL of `locked` behind nginx, under a path that the server knows nothing of."""
    port = free_port()
    location = f"location /tools/mt/ {{ proxy_pass {locked.url}/; }}"
    with running_nginx(tmp_path, f"server {{ listen 127.0.0.1:{port}; {location} }}"):
        yield f"http://127.0.0.1:{port}/tools/mt/"

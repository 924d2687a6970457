"""What a user does on the page, and sentences that the toy model knows."""

import contextlib
import signal

from playwright.sync_api import expect

from support import toy_language
from support.serving import until

GATE, TOR = "The gate is open.", "Das Tor ist offen."
DOG, HUND = "The dog eats bread.", "Das Hund isst Brot."
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True}
WORD_LISTS = iter(toy_language.word_lists(200, 5, 6, seed=0))


def choose(page, source, target):
    page.get_by_label("Source language").select_option(label=source)
    page.get_by_label("Target language").select_option(label=target)


def translate(page, text):
    page.get_by_label("Text to translate").fill(text)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    return page.locator("#output").text_content()


def enter_key(page, key):
    page.get_by_label("This server needs an API key").fill(key)
    page.keyboard.press("Enter")


def chosen(page, picker):
    return page.locator(f"#{picker} option:checked")


def choose_files(page, files):
    """Skips the browser's dialog, which Firefox reports to Playwright only once for each page."""
    expect(page.get_by_role("button", name="Translate a file")).to_be_visible()
    page.locator("#file").set_input_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    )


def unseen(count):
    """Sentences that no cache has. Their words are known ones, which are never masked."""
    return [toy_language.write(next(WORD_LISTS), "en") for _ in range(count)]


def subtitles(lines):
    cues = (f"{n}\n{n}:00:01,000 --> {n}:00:02,000\n{line}\n" for n, line in enumerate(lines, 1))
    return "\n".join(cues).encode()


def reload(server, config=None):
    if config:
        server.configure(config)
    before = server.log.count("was reloaded")
    server.process.send_signal(signal.SIGHUP)
    until(lambda: server.log.count("was reloaded") > before, "the reload")


def skip_time_until(page, condition):
    until(lambda: page.clock.fast_forward(5000) or condition(), "what the page waits for")


def file_row(page, name):
    return page.locator("#files li", has_text=name)


@contextlib.contextmanager
def stopped(server):
    """The server takes connections, and answers none."""
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def expect_uncovered(element):
    """It is wholly in the window, and nothing lies over its middle."""
    expect(element).to_be_in_viewport(ratio=0.99)
    assert element.evaluate("""node => {
        const { x, y, width, height } = node.getClientRects()[0];
        return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")

"""What a user does on the page, and sentences that the toy model knows."""

from playwright.sync_api import expect

GATE, TOR = "The gate is open.", "Das Tor ist offen."
DOG, HUND = "The dog eats bread.", "Das Hund isst Brot."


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

"""Translating a text on the page, as someone at a browser does it."""

import pytest
from page_steps import DOG, GATE, HUND, TOR, choose, chosen, translate
from playwright.sync_api import expect

from support.serving import until

GERMAN = "Der Hund ist heute mit der Katze und dem Kind im Garten."
MARKUP = '<img src="x"> <b>The gate</b> is <script>open</script> &amp; red.'


def test_typing_translates_once_it_pauses(page, site):
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    before = site.metric("requests_total", route="/translate")
    page.get_by_label("Text to translate").press_sequentially(GATE)
    page.clock.resume()
    expect(page.locator("#output")).to_have_text(TOR)
    expect(page.locator("#made-by")).to_have_text("en-de")
    expect(page.locator("#count")).to_have_text("17 characters")
    assert site.metric("requests_total", route="/translate") == before + 1

    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#output")).to_be_empty()
    page.keyboard.press("ControlOrMeta+z")
    expect(page.locator("#output")).to_have_text(TOR)


def test_lines_are_kept(page):
    translate(page, f"{GATE}\n\n{DOG}")
    assert page.locator("#output").inner_text() == f"{TOR}\n\n{HUND}"


def test_newer_input_cancels_the_older_request(page, site):
    translate(page, "The cat is old.")
    batches = len(site.engine_calls())
    site.inject(hold=True)
    with page.expect_request("**/translate") as first:
        page.fill("#input", GATE)
    until(lambda: len(site.engine_calls()) > batches, "the first request")
    expect(page.get_by_role("button", name="Copy")).to_be_disabled()
    with page.expect_event("requestfailed") as dropped:
        page.fill("#input", DOG)
    assert dropped.value == first.value
    site.inject()
    expect(page.locator("#output")).to_have_text(HUND)
    expect(page.locator("#problem")).to_be_empty()


def test_pickers_offer_each_served_language_once_and_are_remembered(page, site):
    english = site.client.get("/languages").json()["languages"][0]
    assert english["targets"] == ["de", "ar", "arb_Arab"]
    expect(page.locator("#source option")).to_have_text(["Detect language", "English", "German"])
    expect(page.locator("#target option")).to_have_text(["Arabic", "German"])
    choose(page, "German", "Arabic")
    page.reload()
    expect(chosen(page, "source")).to_have_text("German")
    expect(chosen(page, "target")).to_have_text("Arabic")


def test_detection_is_shown_and_can_be_swapped(page):
    choose(page, "Detect language", "English")
    swap = page.get_by_role("button", name="Swap languages")
    expect(swap).to_be_disabled()
    translation = translate(page, GERMAN)
    expect(chosen(page, "source")).to_have_text("German (detected)")
    expect(page.locator("#made-by")).to_have_text("de-en")

    swap.click()
    expect(chosen(page, "source")).to_have_text("English")
    expect(chosen(page, "target")).to_have_text("German")
    expect(page.locator("#input")).to_have_value(translation)
    expect(page.locator("#made-by")).to_have_text("en-de")

    choose(page, "English", "Arabic")
    expect(swap).to_be_disabled()


def test_an_alternative_can_be_taken_and_copied(page, site):
    reply = site.post(GATE, source="en", target="de", alternatives=2).json()["translations"][0]
    first, second = (each["text"] for each in reply["alternatives"])
    translate(page, GATE)
    alternatives = page.get_by_role("region", name="Alternatives").get_by_role("button")
    expect(alternatives).to_have_text([first, second])

    alternatives.last.click()
    expect(page.locator("#output")).to_have_text(second)
    expect(alternatives).to_have_text([first, TOR])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == second


def test_a_browser_with_no_clipboard_api_and_no_storage(visit, site):
    """As over plain HTTP, with site data blocked."""
    before = """
        window.clipboard = navigator.clipboard;
        delete Navigator.prototype.clipboard;
        for (const name of ["localStorage", "sessionStorage"])
            Object.defineProperty(window, name, { get() { throw new DOMException("denied"); } });
    """
    page = visit(site.url, before)
    choose(page, "English", "German")
    translate(page, DOG)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("clipboard.readText()") == HUND


def test_a_model_that_states_no_language_is_chosen_by_name(page):
    names = ["Automatic", "en-de", "de-en", "en-ar", "nameless"]
    expect(page.locator("#model option")).to_have_text(names)
    page.locator("#model").select_option("nameless")
    expect(page.locator("#source option")).to_have_text(["Not stated"])
    assert translate(page, GATE) == TOR
    expect(page.locator("#made-by")).to_have_text("nameless")


@pytest.mark.parametrize("html", [False, True])
def test_markup_stays_text(page, site, html):
    page.get_by_label("Format of the text").select_option("html" if html else "text")
    fields = {"source": "en", "target": "de", "format": "html" if html else "text"}
    expected = site.translate(MARKUP, alternatives=2, **fields)
    assert "<img" in expected
    assert translate(page, MARKUP) == expected
    expect(page.locator("main :is(img, b, script)")).to_have_count(0)


def test_right_to_left(page):
    choose(page, "English", "Arabic")
    translate(page, GATE)
    expect(page.locator("#output")).to_have_css("direction", "rtl")
    expect(page.locator("#output")).to_have_attribute("lang", "ar")
    expect(page.locator("#input")).to_have_css("direction", "ltr")
    page.fill("#input", "البوابة مفتوحة.")
    expect(page.locator("#input")).to_have_css("direction", "rtl")


def test_codes_in_any_spelling_get_names(page):
    codes = ["deu_Latn", "pt_BR", "zho_Hant", "sr-Latn", "de", "not a code", "qaa"]
    script = "async codes => (await import('./page/languages.js')).named(codes)"
    assert dict(page.evaluate(script, codes)) == {
        "de": "German [de]",
        "deu_Latn": "German [deu_Latn]",
        "pt_BR": "Portuguese (Brazil)",
        "zho_Hant": "Chinese (Traditional)",
        "sr-Latn": "Serbian (Latin)",
        "not a code": "not a code",
        "qaa": "qaa",
    }


def test_a_failure_replaces_the_old_translation_and_can_be_retried(page, site):
    problem = page.locator("#problem")
    translate(page, GATE)
    page.clock.install()
    page.clock.pause_at("2100-01-01")  # or the page would try again by itself
    page.context.set_offline(True)
    page.fill("#input", DOG)
    page.keyboard.press("ControlOrMeta+Enter")
    expect(problem).to_contain_text("The server cannot be reached.")
    expect(page.locator("#output")).to_be_empty()

    page.context.set_offline(False)
    page.route("**/translate", lambda route: route.fulfill(status=502, body="<h1>Oh"), times=1)
    page.get_by_role("button", name="Try again").click()
    expect(problem).to_contain_text("HTTP 502")

    site.inject(memory_above=0)
    message = site.post(DOG, source="en", target="de").json()["error"]["message"]
    page.get_by_role("button", name="Try again").click()
    expect(problem).to_contain_text(message.replace("`", ""))

    site.inject()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#output")).to_have_text(HUND)
    expect(problem).to_be_empty()


def test_a_text_past_the_limit_is_refused_and_kept(page):
    page.fill("#input", "😀" * 2001)
    expect(page.locator("#problem")).to_have_text(
        "The text has 2,001 characters, and the limit is 2,000."
    )
    expect(page.locator("#input")).to_have_value("😀" * 2001)


@pytest.mark.parametrize("repeats", [1, 8], ids=["whole", "streamed"])
def test_markdown_keeps_its_front_matter_and_its_indented_code(page, repeats):
    front, body = "---\nslug: the gate\n---\n", "\n{}\n\n    The dog eats bread.\n" * repeats
    formats = page.get_by_label("Format of the text")
    expect(formats.locator("option")).to_have_text(["Plain text", "HTML", "Markdown"])
    assert HUND in translate(page, front + body.replace("{}", GATE))

    formats.select_option("Markdown")
    expect(page.locator("#output")).not_to_contain_text(HUND)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    assert page.locator("#output").text_content() == front + body.replace("{}", TOR)

"""The page, as someone at a browser uses it."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from page_steps import DOG, GATE, HUND, TOR, choose, choose_files, chosen, enter_key, translate
from playwright.sync_api import expect

from support.serving import until

GERMAN = "Der Hund ist heute mit der Katze und dem Kind im Garten."
MARKUP = '<img src="x"> <b>The gate</b> is <script>open</script> &amp; red.'


@pytest.fixture
def page(visit, site):
    page = visit(site.url)
    choose(page, "English", "German")
    yield page
    site.inject()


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


def test_a_warning_is_in_sight_even_under_a_long_text(page):
    choose(page, "German", "Arabic")
    translate(page, f"{TOR}\n" * 40)
    expect(page.locator("#warnings")).to_contain_text("the text went through en")
    expect(page.locator("#warnings")).to_be_in_viewport()
    expect(page.locator("#made-by")).to_have_text("en-ar, through English")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#warnings")).to_be_empty()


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
    page.get_by_label("The text is HTML").set_checked(html)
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


def drag_with_the_mouse(page, file):
    mouse = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    return lambda step, x: mouse.send(
        "Input.dispatchDragEvent", {"type": step, "x": x, "y": 200, "data": data}
    )


def drag_with_events(page, file):
    """BiDi cannot drag a file in from outside the browser."""
    script = """([type, x, name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        const event = new DragEvent(type.toLowerCase(), { dataTransfer, bubbles: true });
        document.elementFromPoint(x, 200).dispatchEvent(event);
    }"""
    return lambda step, x: page.evaluate(script, [step, x, file.name, list(file.read_bytes())])


def test_a_dropped_file_is_translated(page, download, firefox, tmp_path):
    subtitles = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n"
    file = tmp_path / "Tür #1 100%.SRT"
    file.write_bytes(subtitles.format(GATE).encode())
    drag = (drag_with_events if firefox else drag_with_the_mouse)(page, file)
    drag("dragEnter", 200)
    drag("dragOver", 900)
    expect(page.locator("#drop-hint")).to_be_visible()
    drag("dragOver", 901)
    drag("drop", 901)
    expect(page.locator("#files")).to_contain_text("Translated into German")
    expect(page.locator("#drop-hint")).to_be_hidden()
    assert download(page, "Tür #1 100%_de.SRT") == subtitles.format(TOR)


def test_the_formats_on_offer_are_the_servers(page, site):
    formats = site.client.get("/formats").json()["formats"]
    formats = [each for each in formats if not each.get("takes_fields")]
    extensions = [each["extension"] for each in formats]
    page.get_by_text("File formats").click()
    expect(page.locator("#formats")).to_contain_text("up to 20,000 bytes")
    names, listed = (page.locator(f"#formats {tag}").all_inner_texts() for tag in ("dt", "dd"))
    shown = {each: name for name, row in zip(names, listed, strict=True) for each in row.split()}
    assert shown == {each["extension"]: each["name"] for each in formats}
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Translate a file").click()
    assert chooser.value.element.get_attribute("accept") == ",".join(extensions)


def test_each_chosen_file_gets_its_own_result(page, download):
    catalog = 'msgid "{}"\nmsgstr "{}"\n'
    files = {
        "page.html": f"<p>{GATE}</p>".encode(),
        "<img src=x>.pdf": b"%PDF",
        "large.txt": b"a" * 20_001,
        "latin.txt": "Tür".encode("latin-1"),
        "app.po": catalog.format(DOG, "").encode(),
    }
    choose_files(page, files)
    assert download(page, "page_de.html") == f"<p>{TOR}</p>"
    assert catalog.format(DOG, HUND) in download(page, "app_de.po")
    for name, reason in [
        ("<img src=x>.pdf", "Expected .txt"),
        ("large.txt", "The file has 20,001 bytes, and the limit is 20,000."),
        ("latin.txt", "UTF-8"),
    ]:
        expect(page.locator("#files li", has_text=name).locator(".error")).to_contain_text(reason)
    expect(page.locator("main img")).to_have_count(0)


def test_a_file_takes_the_chosen_model_and_shows_its_warnings(page, site):
    choose(page, "German", "Arabic")
    choose_files(page, {"a.txt": TOR.encode()})
    expect(page.locator("#files")).to_contain_text("the text went through en")

    page.locator("#model").select_option("nameless")
    before = site.metric("tokens_total", model="nameless")
    choose_files(page, {"b.txt": GATE.encode()})
    expect(page.get_by_role("link", name="Download")).to_have_count(2)
    assert site.metric("tokens_total", model="nameless") > before


def test_the_number_of_a_files_folded_warnings_is_the_true_one(page):
    choose_files(page, {"a.txt": "Հայաստան\n".encode() * 200})
    expect(page.locator("#files summary")).to_have_text("196 more warnings")


def test_by_keyboard_alone(visit, site):
    page = visit(site.url)

    def reach(selector, key="Tab"):
        for _ in range(15):
            page.keyboard.press(key)
            if page.locator(f"{selector}:focus-visible").count():
                return
        pytest.fail(f"the keyboard does not reach {selector}")

    expect(page.locator("#source")).to_be_enabled()
    expect(page.locator("#input")).to_be_focused()
    page.keyboard.type(GATE)
    reach("#source", "Shift+Tab")
    page.keyboard.type("E")
    reach("#target")
    page.keyboard.type("G")
    expect(page.locator("#made-by")).to_have_text("en-de")
    expect(page.locator("#copy")).to_be_enabled()
    reach("#copy")
    page.keyboard.press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == TOR
    reach("a[href='#models']", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("article")).to_have_count(5)


def test_models_show_their_stamp_device_and_refusal(visit, site):
    page = visit(f"{site.url}/#models")
    models = site.models()
    ready, refused = (page.get_by_role("article", name=name) for name in ("en-de", "too-new"))
    expect(ready.locator(".status")).to_have_text("ready")
    expect(ready).to_contain_text("From English into German")
    terms, values = (ready.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    facts = dict(zip(terms, values, strict=True))
    assert facts["Converter"] == "ct2-fairseq-converter"
    assert facts["Version"] == models["en-de"]["converter_version"]
    assert facts["Required CUDA"] == models["en-de"]["required_cuda"]
    assert facts["Device"] == models["en-de"]["device"]

    expect(refused.locator(".status")).to_have_text("refused")
    expect(refused.locator(".error")).to_have_text(models["too-new"]["reason"].replace("`", ""))
    expect(refused.locator("code")).to_have_text(re.compile("^ct2serve convert .* --runtime"))
    expect(refused).to_contain_text("<img src=x>")
    expect(page.locator("main img")).to_have_count(0)
    expect(page.locator("#input")).to_be_hidden()


def test_with_nothing_on_offer_the_page_says_so_until_a_refresh(page):
    nothing = {"pairs": [], "languages": []}  # as while every model has failed
    page.route("**/languages", lambda route: route.fulfill(json=nothing), times=1)
    page.reload()
    page.fill("#input", GATE)
    expect(page.locator("#problem")).to_contain_text("No model can translate now.")
    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("#output")).to_have_text(TOR)


def test_no_key_is_asked_for_where_none_is_needed(page):
    assert translate(page, GATE) == TOR
    expect(page.locator("#key")).to_be_hidden()


def test_a_key_is_asked_for_checked_kept_and_forgotten(visit, locked):
    page = visit(locked.url)
    expect(page.locator("#key")).to_be_focused()
    enter_key(page, "wrong")
    expect(page.locator("#key-problem")).to_have_text("The server does not accept that key.")
    page.fill("#input", GATE)
    expect(page.locator("#problem")).to_have_text("Enter an API key above.")
    enter_key(page, " sesame ")
    expect(page.locator("#output")).to_have_text(TOR)
    expect(page.locator("#key")).to_be_hidden()

    page.reload()
    assert translate(page, DOG) == HUND
    assert "sesame" not in page.url + page.evaluate("JSON.stringify(localStorage)")
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("article")).to_have_count(1)
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_role("article")).to_have_count(0)
    assert "sesame" not in page.evaluate("JSON.stringify(sessionStorage)")

    page.get_by_label("Remember on this device").check()
    enter_key(page, "sesame")
    expect(page.get_by_role("article")).to_have_count(1)
    other_tab = page.context.new_page()
    other_tab.goto(locked.url)
    assert translate(other_tab, GATE) == TOR


def test_tabs_and_the_reference_agree_on_a_remembered_key(visit, locked):
    first = visit(locked.url)
    first.get_by_label("Remember on this device").check()
    enter_key(first, "sesame")
    second, reference = first.context.new_page(), first.context.new_page()
    reference.goto(f"{locked.url}/docs")
    expect(reference.locator(".authorize.locked")).to_be_visible()
    second.goto(locked.url)

    second.get_by_role("button", name="Forget key").click()
    expect(first.locator("#key")).to_be_visible()
    expect(reference.locator(".authorize.unlocked")).to_be_visible()
    stored = "JSON.stringify([localStorage, sessionStorage])"
    assert "sesame" not in first.evaluate(stored)

    second.get_by_label("Remember on this device").check()
    enter_key(second, "mellon")
    expect(first.locator("#key")).to_be_hidden()
    expect(reference.locator(".authorize.locked")).to_be_visible()
    with first.expect_request("**/translate") as sent:
        assert translate(first, GATE) == TOR
    assert sent.value.headers["authorization"] == "Bearer mellon"


def test_the_refusal_of_an_old_key_does_not_erase_a_newer_one(visit, locked):
    first, held = visit(locked.url), []
    first.route("**/models", lambda route: held.append(route), times=1)
    with first.expect_request("**/models"):
        enter_key(first, "revoked")
    second = first.context.new_page()
    second.goto(locked.url)
    second.get_by_label("Remember on this device").check()
    enter_key(second, "sesame")
    first.wait_for_function("() => JSON.stringify(localStorage).includes('sesame')")

    with first.expect_response(lambda reply: reply.status == 401):
        held[0].continue_()
    assert translate(first, GATE) == TOR
    assert translate(second, DOG) == HUND


def test_on_a_phone_two_paragraphs_show_whole_and_alternatives_are_distinct(visit, site):
    page = visit(site.url, viewport={"width": 375, "height": 667})
    choose(page, "English", "German")
    text = "\n\n".join([f"{GATE}\n{DOG}\n{GATE}\n{DOG}\n{GATE}"] * 2)
    translate(page, text)
    for pane in ("#input", "#output"):
        assert page.locator(pane).evaluate("pane => pane.scrollHeight - pane.clientHeight") == 0

    alternatives = page.locator("#alternatives li")
    expect(alternatives).to_have_count(2)
    for alternative in alternatives.all():
        assert "\n\n" in alternative.inner_text()
        expect(alternative).to_have_css("border-bottom-width", "1px")
    upper, lower = (alternative.bounding_box() for alternative in alternatives.all())
    assert upper["y"] + upper["height"] < lower["y"]


def test_on_a_phone_the_buttons_of_a_file_stay_together_in_its_row(visit, site):
    page = visit(site.url, viewport={"width": 375, "height": 667})
    choose(page, "English", "German")
    choose_files(page, {"a_report_with_a_long_name.txt": GATE.encode()})
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    row, link, remove = (page.locator(f"#files {x}").bounding_box() for x in ("li", "a", "button"))
    assert link["y"] == remove["y"]
    assert remove["x"] + remove["width"] < row["x"] + row["width"]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_every_view_fits_and_passes_the_accessibility_rules(
    visit, firefox, site, locked, width, scheme
):
    def check(page):
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        expect(page.locator("#output")).to_have_css("opacity", "1")
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()

    options = {"viewport": {"width": width, "height": 700}, "color_scheme": scheme}
    page = visit(site.url, **options)
    choose(page, "German", "Arabic")
    translate(page, f"Das Tor https://example.org/{'x' * 120} ist offen.")
    choose_files(page, {"a.txt": TOR.encode()})
    page.get_by_text("File formats").click()
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    check(page)
    background = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert (int(re.search(r"\d+", background)[0]) < 128) == (scheme == "dark" or firefox)
    source, result = (page.locator(pane).bounding_box() for pane in ("#input", "#output"))
    assert (source["y"] == result["y"]) == (width == 1280)

    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("article")).to_have_count(5)
    check(page)

    page = visit(locked.url, **options)
    expect(page.locator("#key")).to_be_visible()
    check(page)
    enter_key(page, "sesame")
    expect(page.get_by_role("button", name="Forget key")).to_be_in_viewport(ratio=1)


def test_the_page_and_the_reference_work_behind_a_prefix(visit, prefixed, download):
    page = visit(prefixed)
    choose_files(page, {"notes.txt": DOG.encode()})
    expect(page.locator("#files")).to_contain_text("Enter an API key above.")
    enter_key(page, "sesame")
    assert download(page, "notes_de.txt") == HUND
    assert translate(page, GATE) == TOR

    page.get_by_role("link", name="API").click()
    page.locator(".opblock-summary-path[data-path='/translate']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(TOR)
    expect(page.locator(".request-url pre")).to_have_text(f"{prefixed}translate")

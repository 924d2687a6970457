"""The page on a phone, by keyboard, and by the rules of accessibility."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from page_steps import (
    DOG,
    GATE,
    PHONE,
    TOR,
    choose,
    choose_files,
    enter_key,
    expect_uncovered,
    translate,
)
from playwright.sync_api import expect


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


def test_a_warning_is_in_sight_even_under_a_long_text(page):
    choose(page, "German", "Arabic")
    translate(page, f"{TOR}\n" * 40)
    expect(page.locator("#warnings")).to_contain_text("the text went through en")
    expect(page.locator("#warnings")).to_be_in_viewport()
    expect(page.locator("#made-by")).to_have_text("en-ar, through English")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#warnings")).to_be_empty()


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


def test_on_a_phone_an_error_is_in_sight_wherever_a_long_text_is_scrolled(visit, site):
    page = visit(site.url, **PHONE)
    choose(page, "English", "German")
    page.route("**/translate", lambda route: route.fulfill(body=cut_off))
    text, fields = f"{GATE}\n" * 80, {"model": "en-de", "stream": True, "segments": True}
    error = {"code": "translation_failed", "message": "The model failed."}
    cut_off = site.post(text, **fields).text.replace('{"done":true}', json.dumps({"error": error}))
    page.fill("#input", text)
    expect(page.locator("#problem")).to_contain_text("The model failed.")
    for top in (0, 1000, 100_000):
        page.evaluate("top => scrollTo(0, top)", top)
        expect_uncovered(page.locator("#problem .error"))


def test_the_tools_under_the_text_stay_in_one_row(page):
    translate(page, f"{GATE} " * 60)
    for width in (430, 820, 1000, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        tools = ("#choose-file", "#format", "#clear")
        assert len({page.locator(each).bounding_box()["y"] for each in tools}) == 1, width


def test_on_a_phone_the_error_of_a_file_is_in_sight(visit, site):
    page = visit(site.url, **PHONE)
    translate(page, f"{GATE}\n" * 30)
    page.get_by_role("button", name="Translate a file").focus()
    choose_files(page, {"notes.txt": "Tür".encode("cp1252")})
    expect_uncovered(page.locator("#files .error"))
    expect_uncovered(page.get_by_label("Encoding"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

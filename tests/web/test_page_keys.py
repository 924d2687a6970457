"""The API key on the page."""

import pytest
from page_steps import DOG, GATE, HUND, TOR, choose_files, enter_key, translate
from playwright.sync_api import expect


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


@pytest.mark.parametrize("offline", [False, True])
def test_the_focus_stays_on_the_key_until_one_is_accepted(visit, locked, offline):
    page, texts = visit(locked.url), []
    page.on("request", lambda r: r.url.endswith("/translate") and texts.append(r.post_data_json))
    expect(page.locator("#key")).to_be_focused()
    page.fill("#input", GATE)
    expect(page.locator("#problem")).to_have_text("Enter an API key above.")
    page.context.set_offline(offline)
    page.locator("#key").click()
    page.keyboard.type("wrong")
    page.get_by_role("button", name="Use key").click()
    if offline:
        expect(page.locator("#key-problem")).to_contain_text("The server cannot be reached.")
        page.context.set_offline(False)
    expect(page.locator("#key-problem")).to_have_text("The server does not accept that key.")
    assert "wrong" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    page.keyboard.type("sesame\n")
    expect(page.locator("#output")).to_have_text(TOR)
    expect(page.locator("#input")).to_have_value(GATE)
    expect(page.locator("#input")).to_be_focused()
    assert {fields["text"] for fields in texts} == {GATE}

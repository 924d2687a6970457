"""A text on the page during long work, and while the server hangs, refuses or restarts."""

import re

from page_steps import (
    DOG,
    GATE,
    HUND,
    TOR,
    choose_files,
    enter_key,
    reload,
    skip_time_until,
    stopped,
    subtitles,
    translate,
    unseen,
)
from playwright.sync_api import expect

CAT = "The cat is old."  # no test lets this one reach the cache of `server`
UNKNOWN = "The ☃ ☂ ж is open."


def test_a_hung_server_is_reported_and_the_text_is_translated_once_it_wakes(visit, server):
    page = visit(server.url, clock=True)
    translate(page, GATE)
    page.clock.pause_at("2100-01-01")
    with stopped(server):
        page.fill("#input", DOG)
        expect(page.get_by_text("Translating…")).to_be_visible()
        skip_time_until(page, page.get_by_role("button", name="Try again").is_visible)
        expect(page.locator("#problem")).to_contain_text("The server does not answer.")
        expect(page.locator("#output")).to_be_empty()
    page.clock.resume()
    expect(page.locator("#output")).to_have_text(HUND)
    expect(page.locator("#problem")).to_be_empty()


def test_a_slow_translation_is_not_taken_for_a_hung_server(visit, server):
    page = visit(server.url, clock=True)
    translate(page, GATE)
    page.clock.pause_at("2100-01-01")
    server.inject(hold=True)
    page.fill("#input", *unseen(1))
    with page.expect_request("**/translate") as sent:
        page.keyboard.press("ControlOrMeta+Enter")
    for _ in range(8):
        page.evaluate("fetch('health').then(reply => reply.text())")  # lets each check finish
        page.clock.fast_forward(3000)
    server.inject()
    assert sent.value.response().ok
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()


def test_a_long_text_shows_its_progress_and_can_be_cancelled(visit, server):
    page = visit(server.url)
    text = "\n".join([GATE] * 10 + unseen(10))
    server.inject(hold=True)
    page.fill("#input", text)
    expect(page.locator("#output")).to_contain_text(TOR)
    expect(page.locator("#activity")).to_have_text(re.compile(r"Translating… [1-9]\d?%"))
    assert 0 < page.get_by_role("progressbar").evaluate("bar => bar.value") < 1

    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#made-by")).to_contain_text("Incomplete")
    expect(page.locator("#output")).to_contain_text(TOR)
    expect(page.get_by_role("progressbar")).to_be_hidden()

    server.inject()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#made-by")).to_have_text("toy")
    assert page.locator("#output").text_content() == server.translate(text)


def test_a_stream_that_fails_midway_is_marked_as_incomplete(visit, server):
    page = visit(server.url)
    server.inject(poison="cat")
    page.fill("#input", "\n".join([GATE] * 20 + [CAT]))
    expect(page.locator("#problem .error")).to_be_visible()
    expect(page.locator("#output")).to_contain_text(TOR)
    expect(page.locator("#made-by")).to_contain_text("Incomplete")


def test_a_stream_that_is_cut_off_is_not_taken_for_the_whole(visit, server):
    page = visit(server.url)
    text = "\n".join([GATE] * 20)
    first_line = server.post(text, stream=True, segments=True).text.splitlines(keepends=True)[0]
    page.route("**/translate", lambda route: route.fulfill(body=first_line))
    page.fill("#input", text)
    expect(page.locator("#problem")).to_contain_text("ended before the translation did")
    page.unroute("**/translate")
    expect(page.locator("#made-by")).to_have_text("toy")
    assert page.locator("#output").text_content() == "\n".join([TOR] * 20)


def test_the_warnings_of_a_text_and_of_a_file_say_where(visit, server):
    page = visit(server.url)
    translate(page, "\n".join([GATE] * 14 + [UNKNOWN, GATE]))
    page.locator("#warnings").get_by_role("button", name="line 15").first.click()
    selected = "field => field.value.slice(field.selectionStart, field.selectionEnd)"
    assert page.locator("#input").evaluate(selected) == UNKNOWN

    choose_files(page, {"film.srt": subtitles([GATE] + [UNKNOWN] * 7)})
    warnings = page.locator("#files .warning")
    expect(warnings.first).to_contain_text("cue 2:")
    expect(warnings.last).to_be_hidden()
    page.get_by_text("more warnings").click()
    expect(warnings.last).to_be_visible()
    expect(warnings.last).to_contain_text("cue 8:")


def test_the_page_waits_out_a_429(visit, serve, bundle):
    def config(rate):
        keys = [{"key": "sesame", "characters_per_minute": rate}]
        return {"server": {"api_keys": keys}, "models": {"toy": {"path": bundle}}}

    server = serve(config(20))
    page = visit(server.url, clock=True)
    enter_key(page, "sesame")
    translate(page, GATE)
    page.fill("#input", DOG)
    countdown = re.compile(r"This key may send 20 characters a minute\. Trying again in \d+\ss\.")
    expect(page.locator("#problem")).to_contain_text(countdown)

    reload(server, config(1000))  # stands for the end of the server's minute
    page.clock.fast_forward("01:00")
    expect(page.locator("#output")).to_have_text(HUND)
    expect(page.locator("#problem")).to_be_empty()


def test_the_page_follows_a_restart_and_a_reload(visit, serve, restamped):
    models = {"en-de": restamped()}
    server = serve({"models": models})
    page = visit(server.url)
    translate(page, GATE)
    server.stop()
    page.fill("#input", DOG)
    expect(page.locator("#problem")).to_contain_text("The server cannot be reached.")

    server = serve({"models": models}, port=server.port)
    expect(page.locator("#output")).to_have_text(HUND)
    expect(page.locator("#problem")).to_be_empty()

    reload(server, {"models": models | {"en-fr": restamped("en", "fr")}})
    expect(page.locator("#target option")).to_have_text(["French", "German"])
    expect(page.locator("#made-by")).to_have_text("en-de")


def test_the_report_of_a_hung_server_stays_while_the_user_keeps_typing(visit, server):
    page = visit(server.url, clock=True)
    translate(page, GATE)
    page.clock.pause_at("2100-01-01")
    problem = page.locator("#problem")
    with stopped(server):
        page.fill("#input", "")
        for letter in DOG * 4:  # 19 seconds with no pause that is long enough for a request
            page.keyboard.type(letter)
            page.clock.run_for(250)
        expect(problem).to_contain_text("The server does not answer.")
        for text in (GATE, DOG):
            page.fill("#input", text)
            with page.expect_request("**/translate"):
                page.clock.run_for(400)
            expect(problem).to_contain_text("The server does not answer.")
            expect(problem.locator(".error")).to_have_css("opacity", "1")
            expect(page.locator("#activity")).to_have_text("Waiting for the server…")
    page.clock.resume()
    expect(page.locator("#output")).to_have_text(HUND)
    expect(problem).to_be_empty()


def test_a_stream_that_a_graceful_restart_ends_is_sent_again(visit, serve, bundle):
    config = {"server": {"shutdown_grace": 0.1}, "models": {"toy": {"path": bundle}}}
    server = serve(config, faulty=True)
    server.translate(GATE, segments=True)
    server.inject(hold=True)
    page = visit(server.url)
    page.fill("#input", text := "\n".join([GATE] * 20 + [CAT]))
    expect(page.locator("#output")).to_contain_text(TOR)
    server.process.terminate()
    expect(page.locator("#problem")).to_contain_text("Trying again")
    server.inject()
    server.stop()
    expect(page.locator("#problem")).to_contain_text("The server cannot be reached.")
    expect(page.locator("#output")).to_contain_text(TOR)
    expect(page.locator("#made-by")).to_contain_text("Incomplete")

    server = serve(config, port=server.port)
    expect(page.locator("#made-by")).to_have_text("toy")
    assert page.locator("#output").text_content() == server.translate(text)
    expect(page.locator("#problem")).to_be_empty()


def test_progress_moves_before_any_text_has_come(visit, server):
    """Markup comes in one piece, after empty ones that only give the progress."""
    page = visit(server.url)
    page.get_by_label("Format of the text").select_option("Markdown")
    translate(page, DOG)
    server.inject(hold=True)
    page.fill("#input", text := "\n\n".join([GATE] * 10 + unseen(10)))
    expect(page.locator("#activity")).to_have_text(re.compile(r"Translating… [1-9]\d?%"))
    expect(page.locator("#output")).to_have_text(HUND)
    expect(page.locator("#output")).to_have_css("opacity", "0.5")
    server.inject()
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    assert page.locator("#output").text_content() == server.translate(text, format="markdown")

"""The page during long work, and while the server hangs, refuses, restarts or reloads."""

import re
import shlex
import signal

import pytest
from page_steps import DOG, GATE, HUND, TOR, choose_files, enter_key, translate
from playwright.sync_api import expect

from support import stamps, toy_language
from support.serving import run, until

CAT = "The cat is old."  # no test lets this one reach the cache of `server`
UNKNOWN = "The ☃ ☂ ж is open."
WORD_LISTS = iter(toy_language.word_lists(200, 5, 6, seed=0))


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


def test_a_hung_server_is_reported_and_the_text_is_translated_once_it_wakes(visit, server):
    page = visit(server.url, clock=True)
    translate(page, GATE)
    page.clock.pause_at("2100-01-01")
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.fill("#input", DOG)
        expect(page.get_by_text("Translating…")).to_be_visible()
        skip_time_until(page, page.get_by_role("button", name="Try again").is_visible)
        expect(page.locator("#problem")).to_contain_text("The server does not answer.")
        expect(page.locator("#output")).to_be_empty()
    finally:
        server.process.send_signal(signal.SIGCONT)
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


def test_a_long_file_shows_its_progress_and_can_be_cancelled(visit, server):
    page = visit(server.url)
    server.inject(hold=True)
    with page.expect_request("**/documents/*") as asked:
        choose_files(page, {"film.srt": subtitles([GATE] * 500 + unseen(1) * 500)})
    expect(page.locator("#files")).to_contain_text("Translating into German… 50%")
    assert page.get_by_role("progressbar").evaluate("bar => bar.value") == 0.5

    with page.expect_response(lambda reply: reply.request.method == "DELETE"):
        page.get_by_role("button", name="Cancel").click()
    assert server.client.get(asked.value.url).status_code == 404
    page.reload()
    expect(page.locator("#source")).to_be_enabled()
    expect(page.locator("#files li")).to_have_count(0)


def test_files_are_still_there_after_a_visit_to_the_reference(visit, server, download):
    page = visit(server.url)
    choose_files(page, {"done.txt": GATE.encode(), "other.pdf": b"%PDF"})
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    server.inject(hold=True)
    (sentence,) = unseen(1)
    choose_files(page, {"slow.txt": sentence.encode()})
    expect(page.locator("#files")).to_contain_text("Translating into German…")

    page.get_by_role("link", name="API").click()
    page.get_by_role("button", name="Authorize").wait_for()
    page.go_back()
    expect(page.locator("#files bdi")).to_have_text(["slow.txt", "other.pdf", "done.txt"])
    page.reload()  # the list that was restored must be stored whole again
    expect(page.locator("#files .error")).to_contain_text("This kind of file cannot be translated.")
    server.inject()
    assert download(page, "done_de.txt") == TOR
    assert download(page, "slow_de.txt") == server.translate(sentence)


def test_a_file_that_is_still_being_sent_is_not_lost_to_the_reference(visit, server, download):
    page, held = visit(server.url), []
    page.route("**/documents", lambda route: held.append(route))
    with page.expect_request("**/documents"):
        choose_files(page, {"notes.txt": GATE.encode()})
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="API").click()
    opened.value.get_by_role("button", name="Authorize").wait_for()
    opened.value.close()
    held[0].continue_()
    assert download(page, "notes_de.txt") == TOR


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


def test_a_refused_model_says_to_reload_and_is_offered_after_that(visit, serve, bundle, tmp_path):
    fields = {"languages": [{"sources": ["en"], "targets": ["fr"]}]}
    folder = stamps.restamped(bundle, tmp_path / "new", converter_version="99.0.0", **fields)
    server = serve({"models": {"toy": {"path": bundle}, "new": {"path": folder}}})
    page = visit(f"{server.url}/#models")
    card = page.get_by_role("article", name="new")
    expect(card).to_contain_text("If the server is running, reload it afterwards")
    expect(page.locator("#models-summary")).to_contain_text("1 of 2 models available")

    converted = run(*shlex.split(card.locator("code").text_content())[1:])
    assert converted.returncode == 0, converted.stderr
    reload(server)
    expect(card.locator(".status")).to_have_text("ready")
    expect(page.locator("#models-summary")).to_contain_text("2 of 2 models available")


def test_an_on_demand_model_says_that_it_loads_at_its_first_request(visit, serve, bundle):
    server = serve({"models": {"toy": {"path": bundle, "load": "on_demand"}}}, faulty=True)
    page = visit(f"{server.url}/#models")
    expect(page.locator(".status")).to_have_text("on demand")
    expect(page.get_by_role("article")).to_contain_text("It loads at its first request.")
    expect(page.locator("#models-summary")).to_contain_text("1 of 1 model available")

    server.inject(hold_load=True)
    page.get_by_role("link", name="Translate").click()
    page.fill("#input", GATE)
    expect(page.get_by_text("Loading the model toy…")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    expect(page.locator(".status")).to_have_text("loading")
    server.inject()
    expect(page.locator(".status")).to_have_text("ready")
    expect(page.locator("#output")).to_have_text(TOR)

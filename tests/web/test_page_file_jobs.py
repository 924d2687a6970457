"""A file's row while the file is sent and translated, and when it is removed or expires."""

import json
import re

import pytest
from page_steps import GATE, TOR, choose_files, enter_key, file_row, subtitles, unseen
from playwright.sync_api import expect

from support.serving import until


def test_a_long_file_shows_its_progress_and_can_be_cancelled(visit, server):
    page = visit(server.url)
    server.inject(hold=True)
    with page.expect_request("**/documents/*") as asked:
        choose_files(page, {"film.srt": subtitles([GATE] * 500 + unseen(1) * 500)})
    expect(page.locator("#files")).to_contain_text(re.compile(r"into German… [3-5]\d%"))
    assert 0.3 <= page.get_by_role("progressbar").evaluate("bar => bar.value") < 0.6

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


def upload(server, name):
    return server.client.post(
        "/documents", files={"file": (name, GATE)}, data={"target": "de"}
    ).json()


def stored_files(page):
    return json.loads(page.evaluate("sessionStorage['ct2serve:/:files']"))


def test_a_short_job_shows_its_steps_and_why_it_waits(visit, server, download):
    """The steps come by the page's own clock. Its requests for the status are answered here."""
    accepted = upload(server, "a.txt") | {"status": "translating", "progress": 0}
    page, asked = visit(server.url, clock=True), []
    page.route("**/documents", lambda route: route.fulfill(json=accepted))
    page.route("**/documents/*", lambda route: asked.append(route))
    page.clock.pause_at("2100-01-01")
    choose_files(page, {"a.txt": GATE.encode()})
    row = file_row(page, "a.txt")
    expect(row).to_contain_text("0%")

    def next_request(milliseconds):
        with page.expect_request("**/documents/*"):
            page.clock.run_for(milliseconds)
        until(lambda: page.evaluate("true") and asked, "the request")
        return asked.pop()

    for share in (20, 40, 60, 80):  # in 1.6 seconds
        next_request(400).fulfill(json=accepted | {"progress": share / 100})
        expect(row).to_contain_text(f"Translating into German… {share}%")

    waiting = {"code": "rate_limited", "message": "It waits for the key's next minute."}
    next_request(2000).fulfill(
        json=accepted | {"status": "queued", "progress": 0.8, "waiting": waiting}
    )
    expect(row).to_contain_text("80% done. It waits for the key's next minute.")
    error = {"code": "rate_limited", "message": "This key may send 9 requests a minute."}
    next_request(2000).fulfill(status=429, headers={"Retry-After": "30"}, json={"error": error})
    expect(row).to_contain_text("9 requests a minute. Trying again in 30")
    expect(row.locator(".error")).to_have_count(0)

    page.unroute("**/documents/*")
    page.clock.resume()
    page.clock.fast_forward(30_000)
    assert download(page, "a_de.txt") == TOR
    expect(row.locator(".notice")).to_have_count(0)


def test_a_file_that_waits_for_its_keys_next_minute_says_so(visit, serve, bundle):
    keys = [{"key": "sesame", "characters_per_minute": 20}]
    server = serve({"server": {"api_keys": keys}, "models": {"toy": {"path": bundle}}})
    page = visit(server.url)
    enter_key(page, "sesame")
    server.translate(GATE, key="sesame")
    choose_files(page, {"a.txt": GATE.encode()})
    expect(page.locator("#files .detail")).to_contain_text("20 characters a minute")
    expect(page.locator("#files .error")).to_have_count(0)


@pytest.mark.parametrize("label", ["Cancel", "Remove"])
def test_a_double_click_or_tap_removes_only_one_file(visit, server, label):
    page = visit(server.url, clock=True)
    choose_files(page, {"kept.txt": GATE.encode()})
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    server.inject(hold=label == "Cancel")
    choose_files(page, {"other.txt": unseen(1)[0].encode()})
    row = file_row(page, "other.txt")
    expect(row).to_contain_text("Translating" if label == "Cancel" else "Translated")
    page.clock.pause_at("2100-01-01")

    row.get_by_role("button", name=label).hover()
    with page.expect_response(lambda reply: reply.request.method == "DELETE"):
        page.mouse.down()
        page.mouse.up()
    page.clock.run_for(300)
    page.mouse.down()  # as a second tap, which not every browser counts
    page.mouse.up()
    page.clock.resume()
    expect(row).to_have_count(0)
    page.mouse.down(click_count=2)  # as the end of a very slow double click
    page.mouse.up(click_count=2)

    expect(file_row(page, "kept.txt")).to_contain_text("Translated into German")
    (kept,) = stored_files(page)
    assert server.client.get(f"/documents/{kept['id']}").json()["status"] == "done"


def test_a_file_that_cannot_be_removed_stays_listed_with_an_error(visit, server):
    page = visit(server.url)
    choose_files(page, {"a.txt": GATE.encode()})
    row = file_row(page, "a.txt")
    expect(row.get_by_role("link", name="Download")).to_be_visible()
    (record,) = stored_files(page)
    page.context.set_offline(True)
    row.get_by_role("button", name="Remove").click()
    expect(row).to_contain_text("Not removed from the server")
    expect(row.locator(".error")).to_contain_text("The server cannot be reached.")
    assert stored_files(page) == [record]

    page.context.set_offline(False)
    expect(row).to_have_count(0)
    assert server.client.get(f"/documents/{record['id']}").status_code == 404
    assert stored_files(page) == []


def test_a_file_past_its_time_has_expired(visit, serve, bundle):
    server = serve({"server": {"document_ttl": 2}, "models": {"toy": {"path": bundle}}})
    page = visit(server.url)
    with page.expect_response("**/documents") as sent:
        choose_files(page, {"a.txt": GATE.encode()})
    expect(page.locator("#files")).to_contain_text(re.compile("Translated|Expired"))
    path = f"/documents/{sent.value.json()['id']}"
    until(lambda: server.client.get(path).status_code == 404, "the expiry")
    page.reload()
    row = file_row(page, "a.txt")
    expect(row.locator(".detail")).to_have_text("Expired")
    expect(row.locator(".notice")).to_contain_text("The server no longer has this file.")
    row.get_by_role("button", name="Remove").click()
    expect(row).to_have_count(0)


def test_a_reload_asks_first_only_while_a_file_is_still_to_be_sent(visit, server, download):
    page, held, prompts = visit(server.url), [], []
    page.on("dialog", lambda dialog: (prompts.append(dialog.type), dialog.dismiss()))
    page.route("**/documents", lambda route: held.append(route))
    page.locator("#input").click()  # a browser asks only on a page that the user has touched
    with page.expect_request("**/documents"):
        choose_files(page, {"notes.txt": GATE.encode()})
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    held[0].continue_()
    assert download(page, "notes_de.txt") == TOR
    page.reload()
    assert prompts == ["beforeunload"]


def test_a_list_that_the_released_page_stored_still_opens(visit, server, download):
    records = [
        {"name": "done.txt", "target": "de", "id": upload(server, "done.txt")["id"]},
        {"name": "failed.txt", "target": "de", "problem": "It is empty."},
        {"name": "unsent.txt"},
    ]
    page = visit(server.url)
    page.evaluate("list => sessionStorage['ct2serve:/:files'] = list", json.dumps(records))
    page.reload()
    assert download(page, "done_de.txt") == TOR
    expect(file_row(page, "failed.txt").locator(".error")).to_have_text("It is empty.")
    expect(file_row(page, "unsent.txt")).to_contain_text("left before the file was sent")

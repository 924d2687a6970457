"""Files on the page: choosing them, and their formats, encodings and warnings."""

import re

from axe_playwright_python.sync_playwright import Axe
from page_steps import DOG, GATE, HUND, TOR, choose, choose_files, file_row, subtitles
from playwright.sync_api import expect

from ct2serve.formats.decoding import encoding_named, not_text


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


def test_a_file_that_is_not_utf_8_is_sent_again_in_the_chosen_encoding(page, download):
    cues = subtitles([GATE, "5 €"]).decode()
    choose_files(page, {"film.srt": cues.encode("cp1252"), "film.pdf": b"%PDF"})
    row = file_row(page, "film.srt")
    expect(row.locator(".error")).to_contain_text(re.compile(r"not UTF-8.*choose its encoding\.$"))
    expect(page.get_by_label("Encoding")).to_have_count(1)
    expect(row).to_contain_text("It then reads: 5 €")
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()

    row.get_by_label("Encoding").select_option("Cyrillic (Windows-1251)")
    expect(row).to_contain_text("It then reads: 5 Ђ")
    row.get_by_label("Encoding").select_option("Unicode (UTF-8)")
    with page.expect_response("**/documents"):
        row.get_by_role("button", name="Translate").click()
    expect(row.get_by_label("Encoding")).to_have_value("utf-8")
    row.get_by_label("Encoding").select_option("Western European (Windows-1252)")
    row.get_by_role("button", name="Translate").press("Enter")
    assert download(page, "film_de.srt") == cues.replace(GATE, TOR)
    expect(row.locator(".error, form")).to_have_count(0)
    expect(row.locator(":focus")).to_have_count(1)


def test_an_encoding_is_offered_when_the_fault_shows_after_the_upload(page, download):
    error = {"code": "invalid_document", "message": not_text("The file", "utf-8", 2).message}
    queued = {"id": "A1", "status": "queued", "progress": 0}
    page.route("**/documents", lambda r: r.fulfill(json=queued), times=1)
    page.route("**/documents/A1", lambda r: r.fulfill(json={"status": "error", "error": error}))
    choose_files(page, {"notes.txt": f"{GATE}\n5 €".encode("cp1252")})
    with page.expect_request(lambda request: request.method == "DELETE"):
        file_row(page, "notes.txt").get_by_role("button", name="Translate").click()
    assert download(page, "notes_de.txt") == f"{TOR}\n5 €"


def test_the_server_and_the_browser_know_every_encoding_on_offer(page):
    choose_files(page, {"notes.txt": b"\xe4"})
    choice = page.get_by_label("Encoding")
    expect(choice).to_be_visible()
    names = choice.evaluate("select => [...select.options].map(option => option.value)")
    assert len(set(map(encoding_named, names))) == len(names) > 20
    for name in names:
        choice.select_option(name)  # `visit` fails the test if the browser throws

    page.reload()
    expect(page.locator("#files .error")).to_contain_text("add it again to choose its encoding.")
    expect(choice).to_have_count(0)

"""The marks on a doubtful sentence, in the text as it was typed and in its translation."""

import json
import signal

import pytest
from axe_playwright_python.sync_playwright import Axe
from page_steps import DOG, GATE, HUND, PHONE, TOR, expect_uncovered, translate
from playwright.sync_api import expect

# The model cannot read the first word, and says so. The rest is a whole sentence, since the toy
# model's translation of a fragment changes with the number of alternatives that are asked for.
ODD = "Հայաստան The bird is red."
POOR = "Unhappy gate finds near today with open."
CAT = "The cat is old."

# The text of a pane with each mark in brackets.
BRACKETED = """pane => [...pane.childNodes]
    .map(node => node.nodeName === "MARK" ? `⟦${node.textContent}⟧` : node.textContent).join("")"""
SELECTED = "field => field.value.slice(field.selectionStart, field.selectionEnd)"


@pytest.fixture
def page(visit, server):
    return visit(server.url)


@pytest.fixture(scope="module")
def odd(shared_server):
    """The translation of ODD."""
    return shared_server.translate(ODD)


def marked(page):
    return tuple(page.locator(pane).evaluate(BRACKETED) for pane in ("#input-marks", "#output"))


def answer_with(page, source, text, *segments):
    """Stands in for the server. A segment is its source, its translation and any warning's code."""
    entries, start = [], -1
    for own, translation, *codes in segments:
        start = source.index(own, start + 1)
        warnings = [{"code": code, "message": f"It has {code}."} for code in codes]
        place = {"start": start, "end": start + len(own)}
        entries.append({"source": own, "text": translation, "warnings": warnings, **place})
    warnings = [warning for entry in entries for warning in entry["warnings"]]
    reply = {"text": text, "target": "de", "warnings": warnings, "segments": entries}
    page.route("**/translate", lambda route: route.fulfill(json={"translations": [reply]}))
    translate(page, source)


@pytest.mark.parametrize("repeats", [1, 60], ids=["whole", "streamed"])
def test_the_sentence_is_marked_on_both_sides(page, odd, repeats):
    with page.expect_request("**/translate") as sent:
        translate(page, f"😀 🂡\r\n{GATE} {ODD} {DOG}\r\n\r\n👩‍👩‍👧\r\n{ODD}\r\n" * repeats)
    assert marked(page) == (
        f"😀 🂡\n{GATE} ⟦{ODD}⟧ {DOG}\n\n👩‍👩‍👧\n⟦{ODD}⟧\n" * repeats,
        f"😀 🂡\n{TOR} ⟦{odd}⟧ {HUND}\n\n👩‍👩‍👧\n⟦{odd}⟧\n" * repeats,
    )
    assert "quality" not in json.loads(sent.value.post_data)


def test_markup_is_marked_as_text_and_a_copy_in_it_is_not_taken_for_the_sentence(page, odd):
    page.get_by_label("Format of the text").select_option("HTML")
    translate(page, f'<p title="{odd}">{ODD}</p><img src="x"><p>{GATE}</p>')
    assert marked(page) == (
        f'<p title="{odd}">⟦{ODD}⟧</p><img src="x"><p>{GATE}</p>',
        f'<p title="{odd}">⟦{odd}⟧</p><img src="x"><p>{TOR}</p>',
    )
    expect(page.locator("#panes :is(img, p[title])")).to_have_count(0)


def test_a_sentence_that_is_wrapped_in_a_quotation_is_marked_on_both_sides(page):
    page.get_by_label("Format of the text").select_option("Markdown")
    wrapped = ODD.replace(" is ", "\n> is ")
    translation = translate(page, f"> {wrapped}\n\n{GATE}").removeprefix("> ").split("\n\n")[0]
    assert "\n> " in translation
    assert marked(page) == (f"> ⟦{wrapped}⟧\n\n{GATE}", f"> ⟦{translation}⟧\n\n{TOR}")


def test_a_mark_ends_with_the_whole_of_a_closing_tag(page):
    answer_with(
        page, "Go <b>now</b>", "Geh <b>nun</b>", ("Go <b>now</b>", "Geh <b>nun</b>", "too_short")
    )
    assert marked(page) == ("⟦Go <b>now</b>⟧", "⟦Geh <b>nun</b>⟧")


def test_a_branch_of_a_message_marks_its_sentence(page):
    message = f"{{n, plural, one {{{GATE}}} other {{{ODD}}}}}"
    translation = translate(page, f"{DOG}\nThe dog eats {message}.\n{GATE}").split("\n")
    assert marked(page) == (
        f"{DOG}\n⟦The dog eats {message}.⟧\n{GATE}",
        f"{HUND}\n⟦{translation[1]}⟧\n{TOR}",
    )


def test_of_equal_translations_only_the_doubtful_one_is_marked(page):
    segments = [("Yes.", "Ja."), ("Never.", "Ja.", "meaning_changed"), ("Aye.", "Ja.")]
    answer_with(page, "Yes. Never. Aye.", "Ja. Ja. Ja.", *segments)
    assert marked(page) == ("Yes. ⟦Never.⟧ Aye.", "Ja. ⟦Ja.⟧ Ja.")


def test_a_sentence_that_a_pivot_split_is_found_in_a_language_without_spaces(page):
    segments = [("One.", "一。"), ("Two; three.", "二。 三。", "too_long"), ("Four.", "四。")]
    answer_with(page, "One. Two; three. Four.", "一。二。三。四。", *segments)
    assert marked(page) == ("One. ⟦Two; three.⟧ Four.", "一。⟦二。三。⟧四。")


def test_each_warning_leads_to_its_own_sentence(page):
    translate(page, f"😀 {GATE} {ODD} {DOG} {ODD}")
    page.locator("#warnings").get_by_role("button", name="sentence 4").first.click()
    field = page.locator("#input")
    assert field.evaluate(SELECTED) == ODD
    assert field.evaluate("field => field.selectionEnd === field.value.length")

    translate(page, f"{GATE}\n" * 80 + f"{DOG} {ODD}")
    field.evaluate("field => field.scrollTop = 0")
    marks = page.locator("#panes mark")
    for mark in marks.all():
        expect(mark).not_to_be_in_viewport()
    page.locator("#warnings").get_by_role("button", name="line 81").first.click()
    assert field.evaluate(SELECTED) == ODD
    expect(marks).to_have_count(2)
    for mark in marks.all():
        expect(mark).to_be_in_viewport()


@pytest.mark.parametrize(
    ("text", "places"),
    [
        (ODD, ["sentence 1"]),
        (f"{ODD} {GATE} {ODD}", ["sentence 1", "sentence 3"]),
        (
            f"{GATE} " * 40 + f"{ODD} {ODD}\n\n{ODD}",
            ["line 1, sentence 41", "line 1, sentence 42", "line 3"],
        ),
        (f"{ODD}\n" * 55, [f"line {number}" for number in range(1, 56)]),
    ],
    ids=["short", "twice", "long first paragraph", "more than a reply lists"],
)
def test_every_warning_has_a_link_of_its_own(page, text, places):
    translate(page, text)
    warnings = page.locator("#warnings .notice", has_text="Հայաստան")
    expect(warnings.locator("button")).to_have_text([f"{place}:" for place in places])
    expect(page.locator("#warnings .notice:not(:has(button))")).to_have_count(0)
    for index in range(min(len(places), 2)):
        warnings.nth(index).get_by_role("button").click()
        for pane in ("#input-marks", "#output"):
            expect(page.locator(f"{pane} mark").nth(index)).to_have_class("current")
        expect(page.locator("mark.current")).to_have_count(2)


def test_on_a_phone_a_warning_shows_its_sentence_on_both_sides_at_once(visit, server):
    page = visit(server.url, **PHONE)
    translate(page, f"{GATE}\n" * 50 + f"{ODD}\n" + f"{DOG}\n" * 50)
    page.get_by_role("button", name="Warnings").tap()
    page.locator("#warnings").get_by_role("button", name="line 51").first.tap()
    expect(page.locator("#input-marks mark")).to_be_in_viewport(ratio=1)
    expect_uncovered(page.locator("#output mark"))
    expect(page.locator("#output mark")).to_be_focused()  # the field would open a keyboard

    translate(page, f"{GATE}\n" * 50)
    assert page.locator("#output").evaluate("pane => pane.scrollHeight - pane.clientHeight") == 0


def test_an_edit_takes_the_marks_away_until_its_own_translation_comes(page, server, odd):
    translate(page, f"{GATE} {ODD}")
    server.inject(hold=True)
    page.keyboard.press("ControlOrMeta+Home")
    page.keyboard.type(f"{CAT} ")
    assert marked(page) == ("", f"{TOR} ⟦{odd}⟧")
    expect(page.locator("#warnings").get_by_role("button").first).to_be_disabled()
    expect(page.locator("#warnings")).to_have_css("opacity", "0.5")
    server.inject()
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    assert marked(page)[0] == f"{CAT} {GATE} ⟦{ODD}⟧"
    expect(page.locator("#warnings")).to_have_css("opacity", "1")

    translate(page, GATE)
    assert marked(page) == ("", TOR)


def test_marks_come_with_a_stream_and_leave_a_selection_alone(page, server, odd):
    server.inject(hold_word="green")
    page.fill("#input", "\n".join([ODD] + [GATE] * 200 + [f"The cat is green. {ODD}"]))
    expect(page.locator("#output")).to_contain_text(TOR)
    expect(page.locator("#output mark")).to_have_text([odd])
    expect(page.locator("#input-marks mark")).to_have_text([ODD])
    expect(page.locator("#warnings").get_by_role("button").first).to_be_enabled()
    select = "pane => getSelection().setBaseAndExtent(pane.firstChild, 0, pane.childNodes[1], 4)"
    page.locator("#output").evaluate(select)

    server.inject()
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    expect(page.locator("#panes mark")).to_have_text([ODD, ODD, odd, odd])
    assert page.evaluate("getSelection().toString()") == f"{odd}\nDas"


def test_a_copy_has_no_marks(page, odd):
    text = f"{TOR}\n\n{odd}  {HUND}"
    translate(page, f"{GATE}\n\n{ODD}  {DOG}")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == text

    page.evaluate("navigator.clipboard.writeText('')")
    page.locator("#output").click()
    page.locator("#output").evaluate("pane => getSelection().selectAllChildren(pane)")
    page.keyboard.press("ControlOrMeta+c")
    assert page.evaluate("navigator.clipboard.readText()") == text
    types = page.evaluate("navigator.clipboard.read().then(([item]) => item.types)")
    assert types == ["text/plain"]


@pytest.mark.parametrize("start", [GATE, "البوابة مفتوحة."], ids=["ltr", "rtl"])
def test_a_mark_lies_on_its_sentence_after_scrolling_and_resizing(page, start):
    """The field itself says which of its characters are under the ends of the mark."""
    under_the_mark = """field => {
        const boxes = [...document.querySelectorAll("#input-marks mark")].at(-1).getClientRects();
        const at = (x, box) => document.caretPositionFromPoint(x, box.top + box.height / 2).offset;
        const [first, last] = [boxes[0], boxes[boxes.length - 1]];
        return field.value.slice(at(first.left + 1, first), at(last.right - 1, last));
    }"""
    filler = f"{start}\t😀 {DOG} https://example.org/{'x' * 70} {GATE}\n"
    translate(page, f"{filler * 30}{GATE} {DOG} {ODD} {GATE}\n")
    field = page.locator("#input")
    for width in (1280, 900, 375, 1100):
        page.set_viewport_size({"width": width, "height": 700})
        field.evaluate("field => field.scrollTop = field.scrollHeight")
        expect(page.locator("#input-marks mark").last).to_be_in_viewport(ratio=1)
        page.evaluate("new Promise(requestAnimationFrame)")
        assert field.evaluate(under_the_mark) == ODD
        for name in ("clientWidth", "clientLeft", "scrollHeight", "scrollTop"):
            expect(page.locator("#input-marks")).to_have_js_property(
                name, field.evaluate(f"field => field.{name}")
            )


@pytest.mark.parametrize(
    "look", [{"color_scheme": "light"}, {"color_scheme": "dark"}, {"forced_colors": "active"}]
)
def test_a_changed_meaning_stands_out_by_more_than_colour(visit, server, look):
    page = visit(server.url, **look)
    others = [(f"No {n}.", f"Nein {n}.", "too_long") for n in range(5)]
    segments = [*others, ("Never.", "Ja.", "meaning_changed")]
    answer_with(page, *(" ".join(each[side] for each in segments) for side in (0, 1)), *segments)
    for pane in ("#input-marks", "#output"):
        marks = page.locator(f"{pane} mark")
        expect(marks.first).to_have_css("text-decoration-style", "dotted")
        expect(marks.last).to_have_css("text-decoration-style", "wavy")
    color = page.locator("#output").evaluate("pane => getComputedStyle(pane).color")
    expect(page.locator("#output mark").last).to_have_css("color", color)
    expect(page.locator("#output mark").last).to_have_attribute("title", "It has meaning_changed.")
    expect(page.locator("#warnings .notice").first).to_have_text(
        "sentence 6: It has meaning_changed."
    )
    expect(page.locator("#output")).to_have_css("opacity", "1")
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def test_a_changed_meaning_is_marked_and_the_checker_is_shown(visit, serve, bundle, checker):
    strict = {"path": checker, "doubt_below": 0, "warn_below": 1}
    server = serve({"models": {"toy": {"path": bundle}}, "checker": strict})
    page = visit(server.url)
    translate(page, f"The gate. {POOR} The dog.")  # a label is too short to be judged
    poor = server.translate(POOR, alternatives=3)
    assert marked(page) == (f"The gate. ⟦{POOR}⟧ The dog.", f"Das Tor. ⟦{poor}⟧ Das Hund.")
    expect(page.locator("#panes mark.grave")).to_have_count(2)
    expect(page.locator("#warnings .grave")).to_contain_text("sentence 2:")

    page.get_by_role("link", name="Models").click()
    card, summary = page.get_by_role("article", name="checker"), page.locator("#models-summary")
    expect(card.locator(".status")).to_have_text("ready")
    expect(card).to_contain_text("Checks the meaning of translations in")
    expect(summary).to_contain_text("1 of 1 model available")
    expect(summary).to_contain_text("The checker is available.")


def test_a_checker_that_is_down_is_reported_once_and_marks_nothing(visit, serve, bundle, tmp_path):
    models = {"toy": {"path": bundle}}
    server = serve({"models": models})
    page = visit(f"{server.url}/#models")
    expect(page.get_by_role("article")).to_have_count(1)
    server.configure({"models": models, "checker": {"path": tmp_path / "absent"}})
    server.process.send_signal(signal.SIGHUP)
    card = page.get_by_role("article", name="checker")
    expect(card.locator(".status")).to_have_text("refused")
    expect(card.locator(".error")).to_contain_text("absent")
    expect(page.locator("#models-summary")).to_contain_text("The checker is not available.")

    page.get_by_role("link", name="Translate").click()
    for repeats in (2, 200):  # whole, and in several pieces
        translate(page, f"{GATE} {DOG}\n" * repeats)
        expect(page.locator("#warnings .notice")).to_have_count(1)
        expect(page.locator("#warnings")).to_contain_text("The checker is not working")
        expect(page.locator("#panes mark")).to_have_count(0)

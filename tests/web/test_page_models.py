"""The page's view of the models."""

import re
import shlex

from axe_playwright_python.sync_playwright import Axe
from page_steps import GATE, TOR, reload
from playwright.sync_api import expect

from support import stamps
from support.serving import run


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


def test_models_are_marked_as_stale_while_the_server_is_down(visit, site):
    page = visit(f"{site.url}/#models")
    card = page.get_by_role("article", name="en-de")
    expect(card.locator(".status")).to_have_text("ready")
    page.context.set_offline(True)
    expect(page.locator(".status")).to_have_text(["unknown"] * 5)
    expect(page.locator("#models-summary")).to_contain_text("Out of date.")
    expect(page.locator("#models-problem")).to_contain_text("The server cannot be reached.")
    expect(card).to_contain_text("From English into German")
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()

    page.context.set_offline(False)
    expect(card.locator(".status")).to_have_text("ready")
    expect(page.locator("#models-summary")).to_contain_text("4 of 5 models available")
    expect(page.locator("#models-problem")).to_be_empty()

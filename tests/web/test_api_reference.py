"""The requests that /docs fills in work as they are."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.serving import until

DOG, HUND = "The dog is small.", "Das Hund ist klein."


@pytest.fixture(scope="module")
def server(serve_module, restamped):
    return serve_module({"models": {"en-de": restamped(), "en-fr": restamped("en", "fr")}})


@pytest.fixture
def try_out(visit, server):
    def open_operation(name):
        page = visit(f"{server.url}/docs#/default/{name}")
        page.get_by_role("button", name="Try it out").click()
        return page

    return open_operation


def executed(page):
    with page.expect_response(lambda reply: reply.request.resource_type == "fetch") as caught:
        page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(str(caught.value.status))
    return caught.value


def test_the_form_for_a_document_needs_only_a_file_and_a_target(try_out, server):
    page = try_out("submit_document")
    content = f'<meta charset="latin1"><!-- é --><p>{DOG}</p>'.encode("latin-1")
    file = {"name": "a.html", "mimeType": "text/html", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    page.locator("[data-property-name=target] input[type=text]").press_sequentially("de")
    page.locator("[data-property-name=target] input[type=text]").blur()
    reply = executed(page)
    sent = re.findall(r"-F '(\w+)=([^']+)'", page.locator(".curl-command").inner_text())
    assert reply.status == 202, reply.text()
    assert {name: value for name, value in sent if name != "file"} == {
        "target": "de",
        "split_sentences": "true",
        "join_lines": "false",
        "raw": "false",
        "translate_attributes": "true",
        "text_format": "text",
        "fuzzy": "false",
    }
    path = f"/documents/{reply.json()['id']}"
    until(lambda: server.client.get(path).json()["status"] in ("done", "error"))
    result = server.client.get(f"{path}/result").text
    assert result == f'<meta charset="utf-8"><!-- é --><p>{HUND}</p>'


def test_the_example_of_a_text_is_translated(try_out):
    (translation,) = executed(try_out("translate")).json()["translations"]
    assert translation["text"] == "Das Tor ist offen."


def test_the_example_of_a_pair_lacks_only_a_checker(try_out):
    reply = executed(try_out("quality"))
    assert json.loads(reply.request.post_data)["pairs"][0]["text"] == "The gate is open again."
    assert reply.json()["error"]["code"] == "no_checker"

"""Markup in front of a real model, whose words and word order no test chose."""

import re

import pytest


@pytest.fixture(scope="module")
def server(serve_module, t5):
    return serve_module({"models": {"t5": {"path": str(t5), "compute_type": "float32"}}})


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        (
            "<nav><a>About us</a> <a>Contact</a></nav>",
            {"format": "html"},
            "<nav><a>Über uns</a> <a>Kontakt</a></nav>",
        ),
        (
            "<p>We will not<br>share your address.</p>",
            {"format": "html"},
            r"<p>Wir [\w ]+<br>[\w ]*nicht[\w ]*\.</p>",
        ),
        (
            "The <ruby>dog<rt>dawg</rt></ruby> eats the bread.",
            {"format": "html"},
            r"Der <ruby>Hund<rt>dawg</rt></ruby> \w+ das Brot\.",
        ),
        (
            '<img src="a.png" alt="A red house">',
            {"format": "html", "translate_attributes": True},
            '<img src="a.png" alt="Ein rotes Haus">',
        ),
        (
            'Press the <x id="1"></x>red button<x id="2"></x> now.',
            {"format": "xml"},
            r'Drücken Sie [\w ]+<x id="1"></x>roten? \w+<x id="2"></x>[\w ]*\.',
        ),
        (
            "<g>Press the </g><g>red</g><g> button to stop the machine.</g>",
            {"format": "xml"},
            r"<g>Drücken Sie \w+ </g><g>roten?</g><g> \w+, um die Maschine [\w ]+\.</g>",
        ),
        (
            'This is _important_ for you.\n\n![A red house](a.png "My house")',
            {"format": "markdown"},
            r'[\w ]+ _wichtig_[\w ]*\.\n\n!\[Ein rotes Haus\]\(a\.png "Mein Haus"\)',
        ),
    ],
)
def test_markup_lands_on_the_right_words(server, text, fields, expected):
    request = {"text": text, "target": "de", **fields}
    (result,) = server.client.post("/translate", json=request, timeout=120).json()["translations"]
    assert re.fullmatch(expected, result["text"]), result["text"]
    assert result["warnings"] == []

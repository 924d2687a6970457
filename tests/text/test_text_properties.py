"""What holds for any text, whatever the model does."""

import html
import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.text import pipeline
from ct2serve.text.protect import spans
from ct2serve.text.protect.glossary import Glossary
from support.fake_model import FakeModel, shouting

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
SPANS = [
    "{name}", "{{x}}", "%s", "%d", "%1$d", "%(n)d", "${y}", "https://example.com/a_(b)?c=1",
    "me@example.org", "`ls -l`", "👩‍👩‍👧", "🇩🇪", "λόγος",
]  # fmt: skip
WORDS = ["the", "red", "House", "is", "open", "X1", "7341", "雨です。", "well,", "done.", "Why?"]
BITS = [
    *SPANS, *WORDS, *" \t\n\r.!<>&{}[]()*`\"'%\\/@-|", "  ", "\r\n", "\u00a0", "\u2028", "\ufeff",
    "\ufdd0", "\ufdd3", "\U000f0000", "\ud800", "\0", "\ufffd", "⁇", "<unk>", "</s>", "- ", "1. ",
    "<b>", "</b>", "<i>", "</i>", "<p>", "</p>", "<br>", "<img src=x>", "<code>", "</code>",
    "<!--", "-->", "<script>", "</script>", "<pre>", "<title>", "<a\r\nb='", "</>", "<![CDATA[",
    "&amp;", "&lt;", "&nbsp;", "&#xFDD1;", "&#0;", "&notit", "**", "](x)", "STOP", "İ", "“", "…",
    "_Save", "E&xit", "\\'", '\\"', "\\n", "\u00ad", "--help", "f()", ":a:", "> ", "''", "#",
    "{n, plural, one {", "} other {", "}}", "word " * 90, "长" * 450,
    "5%", "$5", "£", "$a", "x" * 80,
]  # fmt: skip
ANY_TEXT = st.text() | st.lists(st.sampled_from(BITS) | st.text(max_size=3), max_size=40).map(
    "".join
)
FORMATS = st.sampled_from(["text", "html", "xml"])


def hostile(seed, noise=("<b>", "</p>", "<", "&", "X2", "<unk>", "\x01", "\U000f0000", "\ufdd3")):
    """Drops, repeats and reorders words, masks among them, and writes markup of its own."""
    rng = random.Random(seed)

    def translate(sentence):
        words = [w for word in sentence.split() for w in [word] * rng.choice([0, 1, 1, 1, 1, 2])]
        words += rng.choices(noise, k=rng.choice([0, 0, 1, 2]))
        if rng.random() < 0.5:
            rng.shuffle(words)
        return " ".join(words)

    return translate


@SEEDED
@given(ANY_TEXT, FORMATS, st.booleans(), st.sampled_from(["en", "zh"]), st.sampled_from([8, 512]))
def test_a_model_that_copies_changes_nothing(text, format, split, language, positions):
    model = FakeModel(str, language, language, positions)
    assert model.translate(text, format=format, split_sentences=split).text == text
    assert model.translate(text, join_lines=True).text == text


@SEEDED
@given(ANY_TEXT, st.integers())
def test_line_ends_survive_any_model(text, seed):
    output = FakeModel(hostile(seed)).translate(text).text
    assert re.findall(r"[\r\n\t]", output) == re.findall(r"[\r\n\t]", text)
    for mark in ("⁇", "\ufdd3", "\U000f0000"):
        assert output.count(mark) == text.count(mark)


@SEEDED
@given(st.lists(st.sampled_from(SPANS + WORDS + ["cart"]), max_size=120), st.integers())
def test_every_span_and_term_returns_once(words, seed):
    text = " ".join(words)
    model = FakeModel(hostile(seed, noise=["X2", "7354"]))
    result = model.translate(text, glossary=Glossary({"cart": "Korb"}))
    for span in SPANS:
        assert result.text.count(span) == words.count(span)
    assert result.text.count("Korb") == words.count("cart")
    assert re.findall("%[sd]", result.text) == re.findall("%[sd]", text)


@st.composite
def trees(draw, depth=4):
    parts = []
    for _ in range(draw(st.integers(0, 5))):
        if depth and draw(st.integers(0, 2)) == 0:
            name = draw(st.sampled_from(["b", "i", "a", "span", "div", "code"]))
            parts.append(f"<{name} id='n@'>{draw(trees(depth - 1))}</{name}>")
        else:
            leaves = [*SPANS, *WORDS * 2, "<br/>", "<img/>", "<!-- c -->", "&lt;i&gt;", "&amp;"]
            parts.append(draw(st.sampled_from(leaves)))
        parts.append(draw(st.sampled_from([" ", " ", " ", "\n"])))
    return "".join(parts)


def family(markup):
    """Each element with its parent. Parsing fails unless the markup is well nested."""
    root = ElementTree.fromstring(f"<root>{markup}</root>")
    return {child.get("id"): up.get("id") for up in root.iter() for child in up if child.get("id")}


@SEEDED
@given(trees(), st.integers(), st.sampled_from(["html", "xml"]))
def test_every_tag_returns_once_and_well_nested(tree, seed, format):
    numbers = iter(range(10**6))
    page = re.sub("n@", lambda _: f"n{next(numbers)}", tree)
    output = FakeModel(hostile(seed)).translate(page, format=format).text
    assert Counter(re.findall("<[^<>]*>", output)) == Counter(re.findall("<[^<>]*>", page))
    before, after = family(page), family(output)
    code = set(re.findall(r"<code id='(\w+)'", page))  # it moves as a word does
    assert {k: v for k, v in after.items() if k not in code} == {
        k: v for k, v in before.items() if k not in code
    }
    for span in SPANS:
        assert html.unescape(output).count(span) == page.count(span)


@SEEDED
@given(ANY_TEXT, st.integers())
def test_no_model_adds_or_loses_markup_in_broken_html(page, seed):
    def markup(text):
        tokens = turbohtml.tokenize(text, capture_source=True)
        return Counter(t.source for t in tokens if t.type is not turbohtml.TokenType.TEXT)

    output = FakeModel(hostile(seed)).translate(page, format="html").text
    assert markup(output) == markup(page)


@SEEDED
@given(ANY_TEXT | st.from_regex(pipeline._PLAIN, fullmatch=True))
def test_the_shortcuts_change_no_result(text):
    quick = FakeModel(shouting).translate(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "_PLAIN", re.compile("(?!)"))
        patch.setattr(spans, "may_hold_spans", lambda line: True)
        assert FakeModel(shouting).translate(text) == quick

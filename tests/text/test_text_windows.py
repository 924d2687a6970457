"""Long texts a window at a time, and glossaries that stay small and quick."""

import itertools
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.text import pipeline, stopping
from ct2serve.text.protect import spans
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.sentence.tries import Tries
from ct2serve.text.split.windows import windows
from ct2serve.text.steps import Decoding
from ct2serve.text.task import Task
from ct2serve.text.unit import Unit
from support.fake_model import FakeModel, codec

PIECES = [
    "The dog is small. ", "Mr. Smith reads. ", "It is 3.5 m long! ", '"Go home. Now." ', "\n",
    "\r\n", "\n\n", "- an item\n", "**One thing. Two things.** ", "[See this. And that](a.html) ",
    "\n```\nmake test. Then go\n\nrun it\n```\n", "a wrapped line\nthat goes on. ", "`Code. Here` ",
    "\n{n, plural,\n one {# cat. Yes}\n other {# cats}\n}\n", "cell\tcell\t",
]  # fmt: skip


def task(**options):
    return Task(codec(), 512, 512, Decoding(), **options)


def marked(sentence):
    """A translation that shows where each sentence began."""
    return f"Zz {sentence}"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.integers(1, 60), st.booleans())
def test_windows_translate_to_what_the_whole_text_does(pieces, size, join_lines):
    text, model = "".join(pieces), FakeModel(marked)
    cut = list(windows(text, itertools.repeat(size), task(join_lines=join_lines)))
    assert "".join(each.text + (each.space or "") for each in cut) == text
    parts = (model.translate(w.text, join_lines=join_lines).text + (w.space or "") for w in cut)
    assert "".join(parts) == model.translate(text, join_lines=join_lines).text


@pytest.mark.parametrize("unit", ["The dog is small. ", "word\n", "word\r\n", "一只狗。"])
def test_a_window_is_not_much_longer_than_was_asked(unit):
    cut = list(windows(unit * 20_000, itertools.repeat(5000), task()))
    assert max(len(each.text) for each in cut) < 10_000
    assert cut[1].line == cut[0].text.count("\n")


@pytest.mark.parametrize(
    ("text", "markup"),
    [("a\t" * 5000, "text"), ("<p>word</p>" * 5000, "html"), ("word\n\n" * 5000, "markdown")],
    ids=["cells", "html", "markdown"],
)
def test_the_first_round_holds_only_a_window_of_the_text(text, markup):
    assert len(next(pipeline.translate_unit(Unit(text, markup), task()))) <= 1024


def test_a_glossary_of_sentences_takes_little_more_than_its_text():
    words = [f"word{number}" for number in range(997)]
    lines = (" ".join(words[(n * k) % 997] for k in range(1, 13)) + f" {n}" for n in range(2000))
    terms = {line: line.upper() for line in lines}
    tracemalloc.start()
    glossary = Glossary(terms)
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < glossary.size < 6 * glossary.characters


def test_among_thousands_of_spellings_the_exact_or_first_fitting_one_is_found():
    cases = itertools.product(*((letter, letter.upper()) for letter in "abcdefghijkl"))
    spellings = ["".join(each) for each in cases if each[0] == "A" and each[-1] == "l"]
    glossary = Glossary({term: f"<{term}>" for term in spellings})
    found = [match.translation for match in glossary.find("AbCdefGhijkl aBCDEFGHIJKL AbcdefghijKL")]
    assert found == ["<AbCdefGhijkl>", "<Abcdefghijkl>"]


def test_a_second_model_keeps_a_translation_with_more_words_than_a_term_may_have():
    translation = "".join(map(chr, range(0x4E00, 0x4E00 + 70)))
    matches = Glossary({"dog": translation}).keeping().find(f"Ein {translation} bellt")
    assert "".join(match.translation for match in matches) == translation


class StopsAfter:
    """An event that is found set at its nth check."""

    def __init__(self, checks):
        self.left = checks

    def is_set(self):
        self.left -= 1
        return self.left <= 0


@pytest.mark.parametrize(
    ("unit", "markup"),
    [
        ("a\t", "text"),
        ("<p>word</p>", "html"),
        ("<p>word</p>", "xml"),
        ("word\n\n", "markdown"),
        ("|a|\n|-|\n", "markdown"),
    ],
)
def test_the_reading_of_a_whole_text_ends_once_its_request_is_cancelled(unit, markup, monkeypatch):
    """It ends before any sentence is prepared, so the check is in the reading itself."""
    monkeypatch.setattr(Tries, "sentence", None)
    steps = pipeline.translate_unit(Unit(unit * 3000, markup), task())
    assert stopping.run_until(StopsAfter(100), lambda: next(steps)) is None


def test_the_search_of_a_long_line_can_be_stopped_and_finds_the_same_spans():
    unit = "See {a} and <b>x@y.org</b>, or --help & more. "
    found = spans.find(unit * 1000)
    assert [(s.start % len(unit), s.end - s.start, s.reading) for s in found] == [
        (s.start, s.end - s.start, s.reading) for s in spans.find(unit)
    ] * 1000
    assert stopping.run_until(StopsAfter(100), lambda: spans.find("this & that " * 3000)) is None

"""How the answers of batches become a share of the work."""

import itertools

import pytest

from ct2serve.core import pivot
from ct2serve.core.meter import Meter
from ct2serve.core.models.rounds import RoundMeter
from ct2serve.text import pipeline
from ct2serve.text.steps import Decoding, Hypothesis
from ct2serve.text.task import Task
from ct2serve.text.unit import Result, Segment, Unit
from support.fake_model import codec

SENTENCES = [f"The {'old ' * (n % 9)}dog sleeps." for n in range(4000)]
PARAGRAPHS = [" ".join(SENTENCES[at : at + 5]) for at in range(0, len(SENTENCES), 5)]
PAGES = {
    "plain text": Unit("\n".join(PARAGRAPHS)),
    "paragraphs": Unit("\n\n".join(PARAGRAPHS), "markdown"),
    "one long paragraph, and headings": Unit(" ".join(SENTENCES) + "\n\n# End" * 99, "markdown"),
    "code at the end": Unit("\n\n".join(PARAGRAPHS) + "\n\n```\n" + "a" * 200_000, "markdown"),
    "mostly markup": Unit(
        "".join(f'<p id="{"a" * 900}">{each}</p>' for each in PARAGRAPHS), "html"
    ),
}


def followed(unit, translate=lambda tokens: ("▁Ein", *tokens[1:])):
    """After each batch of 30, longest first: the share of all tokens answered, and the meter."""
    steps = pipeline.translate_unit(unit, Task(codec(), 512, 512, Decoding()))
    rounds, answers, seen = RoundMeter(meter := Meter(lambda _: None)), None, []
    while True:
        try:
            asks = steps.send(answers)
        except StopIteration:
            break
        on_answered = rounds.begin(asks)
        order = sorted(range(len(asks)), key=lambda index: -len(asks[index].source))
        for batch in (order[at : at + 30] for at in range(0, len(order), 30)):
            on_answered(batch)
            seen.append((sum(len(asks[index].source) for index in batch), 1 - meter.left))
        answers = [(Hypothesis(translate(ask.source)),) for ask in asks]
    answered = list(itertools.accumulate(tokens for tokens, _ in seen))
    return [(a / answered[-1], shown) for a, (_, shown) in zip(answered, seen, strict=True)]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_of_several_rounds_shows_about_the_share_that_is_answered(name):
    seen = followed(PAGES[name])
    assert len(seen) > 100 and max(abs(shown - done) for done, shown in seen) < 0.08


def test_second_tries_go_on_moving_the_meter_and_never_fill_it():
    loop = ("▁und", "▁so") * 12
    seen = followed(Unit(" ".join(SENTENCES[:90])), lambda each: each if len(each) < 11 else loop)
    shown = [shown for _, shown in seen]
    assert len(shown) > 3 and shown == sorted(set(shown)) and shown[-1] < 0.99


def test_parts_side_by_side_add_up_to_the_whole_and_no_more():
    told = []
    whole = Meter(told.append, 200)
    whole.advance(0.5)
    small, large = whole.divided([1, 3])
    large.advance(0.5)
    small.advance(7)
    for meter in (small, large, whole):
        meter.finish()
    assert told == [100, 37.5, 25, 37.5]


def test_a_pivots_piece_waits_for_the_rest_of_a_sentence_that_the_first_model_split():
    first = Result(
        "Eins. Zwei. Drei.",
        (Segment(0, 9, "One, two.", "Eins. Zwei."), Segment(10, 16, "Three.", "Drei.")),
    )
    chain = pivot.Chain(Unit("One, two. Three."), first)
    assert not chain.add(Result("Un. ", (Segment(0, 5, "Eins.", "Un."),)), 6, False)
    pieces = [
        chain.add(Result("Deux. ", (Segment(6, 11, "Zwei.", "Deux."),)), 12, False),
        chain.add(Result("Trois.", (Segment(12, 17, "Drei.", "Trois."),)), 17, True),
    ]
    assert [(each.text, [(s.source, s.text) for s in each.segments]) for each in pieces] == [
        ("Un. Deux. ", [("One, two.", "Un. Deux.")]),
        ("Trois.", [("Three.", "Trois.")]),
    ]

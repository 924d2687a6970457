"""How the batch budget is found, lowered and raised."""

import pytest

from ct2serve.core.engine.budget import Budget, Neighbour, share_of_card, tokens_that_fit
from ct2serve.core.engine.warm_up import largest_batches, proven_budget
from ct2serve.text.steps import Decoding, Translate

SAMPLE = Translate(("a", "b", "c"), ("de",), 8, Decoding(beam_size=2))


def test_a_lowered_budget_returns_to_its_ceiling_in_calm_times():
    budget = Budget()
    budget.start(4000)
    budget.ran_out(3000)
    seen = [budget.tokens]
    for _ in range(3):
        for _ in range(1000):
            budget.succeeded()
        seen.append(budget.tokens)
    assert seen == [1500, 3000, 4000, 4000]


def test_only_a_budget_that_was_lowered_is_kept_at_the_next_load():
    budget = Budget()
    budget.start(1000)
    budget.start(4000)
    assert budget.tokens == 4000
    budget.ran_out(4000)
    budget.start(2000)  # the card happens to be fuller
    budget.start(8000)
    assert budget.tokens == 2000


@pytest.mark.parametrize(
    ("neighbours", "max_loaded", "expected"),
    [
        ([], None, 800),
        ([Neighbour((1,), 200, False)], None, 800),
        ([Neighbour((0, 1), 200, False)], None, 300),
        ([Neighbour((0,), 200, True)], None, 400),
        ([Neighbour((0,), 200, False)], 1, 800),
        ([Neighbour((0,), 100, True), Neighbour((0,), 300, False)], 2, 300),
        ([Neighbour((0,), 5000, False)], None, 0),
    ],
)
def test_room_is_left_for_the_models_that_can_share_the_card(neighbours, max_loaded, expected):
    assert share_of_card(0, 1000, neighbours, max_loaded) == expected


def test_replicas_divide_the_share_and_there_is_always_something_to_try():
    assert [tokens_that_fit(2**30, replicas, 2**17) for replicas in (1, 2)] == [8192, 4096]
    assert tokens_that_fit(0, 1, 2**17) == 512


def test_the_trial_fills_the_budget_within_the_models_limits():
    many, long = largest_batches(SAMPLE, 4096, 130, 40)
    assert (len(many), len(many[0].source), many[0].limit) == (128, 16, 40)
    assert many[0].decoding.min_length == 40
    assert (len(long), len(long[0].source)) == (16, 128)


class Card:
    def __init__(self, message):
        self.message = message

    def run(self, asks):
        if len(asks) > 40:
            raise RuntimeError(self.message)
        return []


def test_the_trial_halves_the_budget_until_it_fits():
    assert proven_budget(Card("out of memory"), 2, SAMPLE, 8192, (1024, 1024)) == 1024


def test_another_error_in_the_trial_fails_the_load():
    with pytest.raises(RuntimeError, match="illegal"):
        proven_budget(Card("CUDA failed: illegal address"), 1, SAMPLE, 8192, (1024, 1024))

"""Answers that leave a batch as their sentences end, from CTranslate2's callback for each token."""

import contextlib

import pytest

from ct2serve.core.local import config_for
from ct2serve.core.models.folder import examine
from ct2serve.core.models.warm_engine import WarmEngine
from support.serving import until

SENTENCES = ["The dog sees a small red bird in the garden.", "The gate is open.", "A cat eats."]


@pytest.fixture
def engine(bundle):
    config = config_for(bundle, beam_size=1).models["model"]
    with contextlib.closing(WarmEngine(config, examine(config), (), 1)) as engine:
        yield engine


def run(engine, asks):
    early = {}
    return engine.translator.run(asks, early.__setitem__), early


def test_each_early_answer_is_the_one_that_the_batch_returns(engine):
    asks = [engine.ask(text, engine.first_codec) for text in SENTENCES]
    asks.append(asks[0]._replace(limit=3))
    answers, early = run(engine, asks)
    assert early == dict(enumerate(answers))
    assert answers == engine.translator.run(asks)
    assert list(early)[-1] == 0  # the longest ends last
    assert [answer[0].cut for answer in answers] == [False, False, False, True]


def test_none_is_early_where_the_callback_would_be_told_wrong_numbers(engine):
    asks = [engine.ask(text, engine.first_codec) for text in SENTENCES]
    assert run(engine, [asks[0]._replace(source=()), *asks])[1] == {}
    listed = engine.decoding._replace(shortlist=True)
    assert run(engine, [ask._replace(decoding=listed) for ask in asks])[1] == {}


def test_clients_that_share_a_batch_of_a_real_model_get_their_own_answers(serve, t5, clients):
    model = {"path": t5, "beam_size": 1, "device": "cpu", "compute_type": "float32"}
    config = {"server": {"cache_size": 0, "cpu_threads": 1}, "models": {"t5": model}}
    server = serve(config, faulty=True)
    together, before = server.translate(SENTENCES, target="de"), len(server.engine_calls())
    server.inject(hold=True)
    clients.submit(server.translate, "A bird.", target="de")
    until(lambda: len(server.engine_calls()) > before)
    replies = [clients.submit(server.translate, text, target="de") for text in SENTENCES]
    until(lambda: server.metric("queue_sentences") == len(SENTENCES))
    server.inject()
    assert [reply.result() for reply in replies] == together
    assert server.engine_calls()[before + 1]["watched"]

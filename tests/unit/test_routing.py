import tempfile

import pytest

from ct2serve.bundle import language_identifier
from ct2serve.bundle.errors import BadRequest, Unavailable
from ct2serve.bundle.stamp import Languages
from ct2serve.core import detection
from ct2serve.core.routing import Offer, Router


def offer(name, sources, targets, usable=True):
    return Offer(name, (Languages(sources=sources.split(), targets=targets.split()),), usable)


ROUTER = Router(
    [
        offer("refused", "en", "de ko", usable=False),
        offer("german", "en", "de"),
        offer("second", "en", "de"),
        offer("portugal", "en", "pt"),
        offer("brazil", "en", "pt-BR"),
        offer("chinese", "en", "zh-Hans zh-Hant"),
        offer("norwegian", "en", "nb"),
        offer("ghana", "en", "ak tw"),
        offer("spanish", "es", "en"),
        offer("nameless", "und", "und"),
    ]
)


@pytest.mark.parametrize(
    ("source", "target", "hops"),
    [
        ("en", "de", [("german", "en", "de")]),
        ("EN-us", "deu_Latn", [("german", "en", "de")]),
        (None, "de", [("german", "en", "de")]),
        ("en", "pt", [("portugal", "en", "pt")]),
        ("en", "pt_br", [("brazil", "en", "pt-BR")]),
        ("en", "zh", [("chinese", "en", "zh-Hans")]),
        ("en", "zh-TW", [("chinese", "en", "zh-Hant")]),
        ("en", "no", [("norwegian", "en", "nb")]),
        ("en", "twi_Latn", [("ghana", "en", "tw")]),
        ("es", None, [("spanish", "es", "en")]),
        ("es", "de", [("spanish", "es", "en"), ("german", "en", "de")]),
        ("en", "ko", [("refused", "en", "ko")]),  # so that the client is told of the refusal
    ],
)
def test_the_first_usable_model_for_the_closest_pair(source, target, hops):
    assert list(ROUTER.route(source, target)) == hops


@pytest.mark.parametrize(
    ("source", "target", "model", "code"),
    [
        ("ca", "en", None, "unsupported_language"),  # Catalan is not Spanish
        ("de", "en", None, "unsupported_language"),
        ("es", "de", "german", "unsupported_language"),
        ("en", "x" * 10_000, None, "unsupported_language"),
        ("en", None, None, "missing_language"),
        (None, None, "chinese", "missing_language"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_on_offer_is_refused_with_what_is(source, target, model, code):
    with pytest.raises(BadRequest, match="On offer: en into") as error:
        ROUTER.route(source, target, model)
    assert error.value.code == code
    assert len(error.value.message) < 500


def test_a_model_that_states_no_language_is_chosen_by_name():
    assert ROUTER.route(None, None, "nameless")[0].model == "nameless"


@pytest.mark.parametrize(
    ("text", "offered", "clear"),
    [
        ("The gate is open.", ["de", "en"], True),
        ("<p class='hinweis wichtig'>WHERE IS THE STATION?</p>", ["de", "en"], True),
        ("The gate is open.", ["nl", "en"], False),
        ("La porte est ouverte, et le jardin est grand.", ["en"], False),
        ("12345", ["en"], False),
    ],
)
def test_detection_says_when_it_is_in_doubt(text, offered, clear):
    best = detection.rank(text, offered)[0]
    assert (best.language, best.clear) == ("en", clear)


def test_detection_says_when_it_has_nowhere_to_unpack(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    language_identifier._identifier.cache_clear()
    with pytest.raises(Unavailable, match="writable /tmp"):
        detection.rank("The gate is open.", ["en"])


def test_a_higher_priority_wins_among_models_that_suit_the_pair_equally():
    preferred = offer("preferred", "en", "de pt")._replace(priority=1)
    router = Router([offer("first", "en", "de"), offer("brazil", "en", "pt-BR"), preferred])
    assert router.route("en", "de")[0].model == "preferred"
    assert router.route("en", "pt-BR")[0].model == "brazil"
    assert router.pairs["en", "de"] == ["preferred", "first"]

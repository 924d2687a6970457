"""A server with a checker, and a toy model that is made to invent whenever it reads of a bird."""

import json

import pytest

from ct2serve.bundle.codec import Codecs
from ct2serve.bundle.stamp import read_stamp
from support.serving import error_of, until
from support.stamps import restamped

KNOWN = "The woman reads a book."
BIRD = "The green bird finds water."
ADMIN = {"Authorization": "Bearer admin"}
PAIRS = [
    {"text": KNOWN, "translation": "Die Frau liest ein Buch."},
    {"text": KNOWN, "translation": "Morgen soll es stark regnen."},
]


@pytest.fixture(scope="module")
def checked(toy, checker):
    """The toy model is sure of all that it writes, so every sentence is made doubtful."""

    def config(entry=None, **settings):
        own = {"path": checker, "device": "cpu", "doubt_below": 0, **(entry or {})}
        return toy(admin_keys=["admin"], **settings) | {"checker": own}

    return config


@pytest.fixture(scope="module")
def inventing(bundle):
    codec = Codecs(bundle, read_stamp(bundle).parsed_recipe()).for_pair("en", "de")
    return {"invent": ["bird", codec.frame(codec.pieces("The old man reads a book."))]}


@pytest.fixture(scope="module")
def server(serve_module, checked, inventing, bundle, tmp_path_factory):
    config, folder = checked(cache_size=100), tmp_path_factory.mktemp("models")
    for source, target in (("sw", "fr"), ("en", "sw")):
        languages = [{"sources": [source], "targets": [target]}]
        config["models"][target] = {"path": restamped(bundle, folder, target, languages=languages)}
    return serve_module(config, faulty=inventing)


def entry(server, text, **fields):
    reply = server.post(text, **{"source": "en", "target": "de", **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["translations"][0]


def codes(entry):
    return [warning["code"] for warning in entry.get("warnings", ())]


def judge(server, pairs=PAIRS, **fields):
    return server.client.post(
        "/quality", json={"source": "en", "target": "de", "pairs": pairs, **fields}
    )


def checker_of(server):
    return server.client.get("/models").json()["checker"]


def test_it_is_shown_apart_from_the_models_and_translates_nothing(server, runtime):
    shown = checker_of(server)
    assert (shown["status"], shown["device"], shown["compute_type"]) == ("ready", "cpu", "int8")
    assert shown["converter_version"] == str(runtime.version) and shown["bundle_id"]
    assert list(server.models()) == ["toy", "fr", "sw"]
    assert server.metric("model_ready", model="checker") == 1
    assert len(server.client.get("/languages").json()["pairs"]) == 3
    assert error_of(server.post(KNOWN, model="checker")) == (404, "unknown_model")


def test_an_invention_is_flagged_and_counted_and_a_right_translation_is_not(server):
    before = server.metric("warnings_total", model="toy", code="meaning_changed")
    assert "meaning_changed" in codes(wrong := entry(server, BIRD))
    assert server.metric("warnings_total", model="toy", code="meaning_changed") == before + 1
    assert entry(server, BIRD) == wrong and "quality" not in wrong
    assert codes(entry(server, KNOWN)) == []


def test_quality_is_that_of_the_worst_segment_and_null_for_a_label(server):
    whole = entry(server, f"{KNOWN} {BIRD}\nDog", quality=True, segments=True)
    right, wrong, label = (segment["quality"] for segment in whole["segments"])
    assert label is None and whole["quality"] == wrong < 0.42 < 0.8 < right
    assert entry(server, "Dog", quality=True)["quality"] is None


def test_the_pieces_of_a_stream_have_their_own_quality(server):
    fields = {"target": "de", "source": "en", "quality": True, "stream": True}
    first, second, *_ = map(json.loads, server.post(f"{KNOWN} {BIRD}", **fields).text.splitlines())
    assert first["quality"] > 0.8 and second["quality"] < 0.42
    assert "meaning_changed" in codes(second)


def test_raw_output_is_judged_only_on_request_and_never_changed(server):
    plain, judged = entry(server, BIRD, raw=True), entry(server, BIRD, raw=True, quality=True)
    assert (codes(plain), codes(judged)) == ([], ["meaning_changed"])
    assert judged["text"] == plain["text"] and judged["quality"] < 0.42


def test_a_language_that_it_does_not_know_is_named_and_never_judged(server):
    assert "The checker does not know sw." in server.log
    assert any("does not know sw." in each for each in checker_of(server)["warnings"])
    unknown = entry(server, BIRD, target="sw", quality=True)
    assert unknown["quality"] is None and "meaning_changed" not in codes(unknown)


@pytest.mark.parametrize("stream", [False, True])
def test_a_pivot_is_judged_from_the_first_source_to_the_last_text(server, stream):
    """The checker does not know the language between the models, so neither step is judged."""
    reply = server.post(BIRD, source="en", target="fr", quality=True, stream=stream)
    chained = json.loads(reply.text.splitlines()[0]) if stream else reply.json()["translations"][0]
    assert chained["pivot"] == "sw" and chained["quality"] < 0.42
    (warning,) = (each for each in chained["warnings"] if each["code"] == "meaning_changed")
    assert BIRD in warning["message"]
    assert "meaning_changed" in codes(entry(server, BIRD, target="fr"))


def test_the_other_protocols_carry_the_warning(server):
    post = server.client.post
    replies = [
        post("/translator/translate", json=[{"src": BIRD, "id": 0}]).json()[0][0],
        post(
            "/v2/translate", json={"text": [BIRD], "source_lang": "EN", "target_lang": "DE"}
        ).json()["translations"][0],
        post("/libre/translate", json={"q": BIRD, "source": "en", "target": "de"}).json(),
    ]
    assert all("meaning_changed" in codes(reply) for reply in replies)
    assert codes(post("/translator/translate", json=[{"src": KNOWN, "id": 0}]).json()[0][0]) == []


def test_it_judges_anybodys_pairs(server):
    right, wrong = judge(server).json()["pairs"]
    assert right["quality"] > 0.8 and codes(right) == []
    assert wrong["quality"] < 0.42 and codes(wrong) == ["meaning_changed"]
    assert judge(server, []).json() == {"pairs": []}
    assert error_of(judge(server, [{"text": KNOWN}])) == (422, "invalid_request")
    assert error_of(judge(server, source="auto")) == (400, "unsupported_language")
    assert error_of(judge(server, PAIRS * 1001)) == (413, "too_many_texts")


def test_requests_share_its_batches(server, clients, inventing):
    before = len(server.engine_calls("check"))
    server.inject(hold_checker=True)
    pairs = [[{"text": f"{KNOWN} {n}", "translation": f"Die Frau liest {n}."}] for n in range(20)]
    replies = [clients.submit(judge, server, each) for each in pairs]
    until(lambda: server.metric("queue_sentences", model="checker") >= 8)
    server.inject(**inventing)
    assert all(reply.result().status_code == 200 for reply in replies)
    assert max(call["size"] for call in server.engine_calls("check")[before:]) >= 4


def test_a_failed_check_is_reported_once_and_not_cached(server, inventing):
    text = "The old man sees a cat. The child eats red bread."
    server.inject(checker_error="It broke.")
    failed = entry(server, text, quality=True)
    server.inject(**inventing)
    assert (codes(failed), failed["quality"]) == (["checker_unavailable"], None)
    again = entry(server, text, quality=True)
    assert (again["text"], codes(again)) == (failed["text"], []) and again["quality"] > 0.7


def test_a_checker_that_dies_stops_nothing_and_comes_back(serve, checked):
    server = serve(checked(), faulty=True)
    server.inject(checker_error="CUDA failed with error an illegal memory access was encountered")
    assert codes(entry(server, KNOWN)) == ["checker_unavailable"]
    until(lambda: server.log.count("Model 'checker' failed") > 1)  # it did not load again either
    assert (
        checker_of(server)["status"] == "failed"
        and "illegal memory" in checker_of(server)["reason"]
    )
    assert codes(entry(server, KNOWN)) == ["checker_unavailable"]
    assert error_of(judge(server)) == (503, "model_failed")
    assert [server.client.get(path).status_code for path in ("/health", "/ready")] == [200, 200]
    server.inject()
    assert server.client.post("/admin/reload", headers=ADMIN).json()["checker"]["status"] == "ready"
    assert codes(entry(server, KNOWN)) == []


def test_a_reload_adds_mends_and_removes_it_and_the_cache_follows(
    serve, toy, checked, inventing, tmp_path
):
    settings = {"cache_size": 100, "max_loaded_models": 1}  # the checker is not counted
    server = serve(without := toy(admin_keys=["admin"], **settings), faulty=inventing)

    def reloaded(config):
        server.configure(config)
        assert server.client.post("/admin/reload", headers=ADMIN).status_code == 200
        return entry(server, BIRD)

    assert "meaning_changed" not in codes(first := entry(server, BIRD))
    assert "checker" not in server.client.get("/models").json()
    assert (
        error_of(server.post(KNOWN, quality=True)) == error_of(judge(server)) == (400, "no_checker")
    )

    unchecked = reloaded(checked({"path": tmp_path / "absent"}, **settings))
    assert unchecked["text"] == first["text"] and "checker_unavailable" in codes(unchecked)
    assert checker_of(server)["status"] == "refused" and "Model 'checker' was refused" in server.log

    assert "meaning_changed" in codes(reloaded(checked(**settings)))
    assert server.models()["toy"]["status"] == checker_of(server)["status"] == "ready"
    assert reloaded(without) == first


def test_the_gate_refuses_a_newer_checker_and_translation_goes_on(
    serve, checked, checker, tmp_path
):
    server = serve(checked({"path": restamped(checker, tmp_path, converter_version="99.0")}))
    assert "ct2serve convert sentence-transformers/" in checker_of(server)["reason"]
    assert server.metric("model_refusals_total", model="checker", reason="converter_version") == 1
    translated = entry(server, KNOWN, quality=True)
    assert (codes(translated), translated["quality"]) == (["checker_unavailable"], None)


def test_t5s_own_inventions_are_cured_with_the_default_settings(serve, t5, checker):
    source = (
        'Tranmere boss Micky Dawes says his "ultimate ambition" is to become the Wales manager at '
        "some stage."
    )
    model = {"path": t5, "compute_type": "float32", "beam_size": 1, "use_idle_cores": False}
    server = serve({"models": {"t5": model}, "checker": {"path": checker}})
    assert "Premierminister" in entry(server, source, raw=True)["text"]
    cured = entry(server, source)
    assert "Micky Dawes sagt" in cured["text"] and codes(cured) == []
    (items,) = server.client.post("/translator/translate", json=[{"src": source, "id": 0}]).json()
    assert "Micky Dawes" in items[0]["tgt"] or "meaning_changed" in codes(items[0])


def test_a_missing_model_brings_no_warning_about_its_languages(serve, checked, tmp_path):
    config = checked()
    config["models"]["gone"] = {"path": tmp_path / "gone"}
    server = serve(config)
    assert server.models()["gone"]["status"] == "refused"
    assert "does not know" not in server.log

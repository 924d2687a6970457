import json

import pytest

from support.serving import error_of
from support.stamps import restamped


@pytest.fixture(scope="module")
def server(serve_module, toy):
    return serve_module(toy())


def test_a_reply_has_the_documented_shape(server, pairs):
    source, expected = pairs[0]
    reply = server.post(source, source="en", target="de", raw=True)
    entry = {"text": expected, "source": "en", "target": "de", "model": "toy", "warnings": []}
    assert reply.json() == {"translations": [entry]}


def test_raw_output_equals_fairseqs_own(server, pairs):
    sources, expected = zip(*pairs, strict=True)
    assert server.translate(sources, raw=True) == list(expected)


def test_a_paragraph_is_split_and_joined_again(server):
    first, second, third = parts = ["The dog sees a cat.", "The gate is open.", "A man reads."]
    one, two, three = server.translate(parts)
    assert (
        server.translate(f" {first}  {second}\r\n\r\n{third}\n")
        == f" {one}  {two}\r\n\r\n{three}\n"
    )


def test_segments_come_with_their_places_warnings_and_scores(server):
    text = "- The gate is open.\n門は開いています"
    (entry,) = server.post(text, segments=True).json()["translations"]
    first, second = entry["segments"]
    assert entry["text"] == server.translate(text) == f"- {first['text']}\n{second['text']}"
    assert first.pop("score") < 0
    assert first == {
        "source": "The gate is open.",
        "text": "Das Tor ist offen.",
        "start": 2,
        "end": 19,
        "warnings": [],
        "quality": None,
        "origin": "model",
    }
    assert (second["score"], second["origin"]) == (None, "kept")
    assert second["warnings"] == entry["warnings"]
    assert [(w["code"], w["line"]) for w in entry["warnings"]] == [("unknown_characters", 2)]


@pytest.mark.parametrize("text", ["", "門は開いています。"])
def test_what_was_not_translated_has_no_score(server, text):
    (entry,) = server.post(text, alternatives=1).json()["translations"]
    assert (entry["text"], entry["score"], entry["alternatives"]) == (text, None, [])


def test_empty_texts_keep_their_places(server):
    assert server.translate([]) == []
    first, middle, last = server.translate(["", "The gate is open.", " \n"])
    assert (first, last) == ("", " \n")
    assert "Tor" in middle


def test_a_text_past_the_models_length_is_chunked_or_refused_but_never_cut(server):
    text = "the dog sees a cat and " * 100 + "the bird eats bread"
    assert error_of(server.post(text, raw=True)) == (413, "text_too_long")
    before = server.metric("tokens_total", side="source")
    translation = server.translate(text, split_sentences=False)
    assert server.metric("tokens_total", side="source") - before >= len(text.split())
    assert len(translation.split()) > 128  # the model's positions


@pytest.mark.parametrize("source", ["en", "EN", "en-GB", "eng", "eng_Latn", None])
def test_a_language_in_any_usual_spelling(server, source):
    (entry,) = server.post("The gate is open.", source=source, target="DE").json()["translations"]
    assert (entry["source"], entry["target"]) == ("en", "de")


def test_detection_leaves_a_text_in_the_target_language_alone(server):
    german = "Das ist ein ganz gewöhnlicher deutscher Satz, der nicht übersetzt werden muss."
    english = "The woman reads a book and the child eats the bread near the house."
    reply = server.post([english, german], source="auto", target="DE").json()["translations"]
    assert [(entry["source"], entry["model"]) for entry in reply] == [("en", "toy"), ("de", None)]
    assert reply[1]["text"] == german
    assert [warning["code"] for warning in reply[1]["warnings"]] == ["same_language"]


@pytest.mark.parametrize("raw", [True, False])
def test_alternatives_come_with_falling_scores(server, raw):
    (entry,) = server.post("The gate is open.", alternatives=3, raw=raw).json()["translations"]
    texts = [entry["text"], *(other["text"] for other in entry["alternatives"])]
    scores = [entry["score"], *(other["score"] for other in entry["alternatives"])]
    assert 2 <= len(set(texts)) == len(texts) <= 4
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(
    ("fields", "expected", "words"),
    [
        ({"target": "ja"}, (400, "unsupported_language"), "en into de"),
        ({"model": "other"}, (404, "unknown_model"), "toy"),
        ({"beam_size": 11}, (400, "invalid_option"), "10"),
        ({"alternatives": 11}, (400, "invalid_option"), "10"),
        ({"glossary": "legal"}, (404, "unknown_glossary"), "legal"),
        ({"raw": True, "format": "html"}, (400, "invalid_option"), "raw"),
        ({"taget": "de"}, (422, "invalid_request"), "'target'"),
        ({"format": "pdf"}, (422, "invalid_request"), "'html'"),
    ],
)
def test_a_mistake_is_named(server, fields, expected, words):
    reply = server.post("The gate is open.", **fields)
    assert error_of(reply) == expected
    assert words in reply.json()["error"]["message"]


def test_the_default_limits(server):
    assert error_of(server.post([""] * 2001)) == (413, "too_many_texts")
    assert error_of(server.post(" " * 500_001)) == (413, "too_many_characters")
    assert len(server.translate([" " * 250] * 2000)) == 2000


def test_what_is_on_offer(server, runtime):
    model = server.models()["toy"]
    assert (model["status"], model["reason"], model["device"]) == ("ready", None, "cpu")
    assert (model["replicas"], model["threads"]) == (2, 1)
    assert model["converter_version"] == str(runtime.version)
    assert server.client.get("/models").json()["runtime"] == str(runtime.version)
    offered = server.client.get("/languages").json()["pairs"]
    assert offered == [{"source": "en", "target": "de", "models": ["toy"]}]
    assert server.client.get("/health").status_code == 200
    assert server.client.get("/ready").status_code == 200


def test_metrics_count_the_work_and_take_no_label_from_a_client(server):
    before = server.metric("requests_total", route="/translate", status="200")
    server.translate("The gate is open.")
    server.post("The gate is open.", model="typed-by-a-client")
    assert error_of(server.client.get("/typed-by-a-client")) == (404, "unknown_route")
    assert server.metric("requests_total", route="/translate", status="200") == before + 1
    assert server.metric("model_info", model="toy", device="cpu", compute_type="float32") == 1
    assert server.metric("model_ready", model="toy") == server.metric("build_info") == 1
    for name in ("queue_wait_seconds", "inference_duration_seconds", "batch_sentences"):
        assert server.metric(f"{name}_sum", model="toy") > 0
    assert server.metric("tokens_total", model="toy", side="target") > 0
    assert "typed-by-a-client" not in server.client.get("/metrics").text


def test_a_pivot_joins_two_models_and_says_so(serve, toy, bundle, tmp_path):
    onward = restamped(bundle, tmp_path, languages=[{"sources": ["de"], "targets": ["fr"]}])
    config = toy()
    config["models"]["onward"] = {"path": onward}
    server = serve(config)
    (entry,) = server.post("The gate is open.", source="en", target="fr").json()["translations"]
    assert (entry["model"], entry["pivot"]) == ("onward", "de")
    assert entry["warnings"][0]["code"] == "pivot"
    assert entry["text"] == server.translate(
        server.translate("The gate is open.", model="toy"), model="onward"
    )
    fields = {"source": "en", "target": "fr", "segments": True}
    (segment,) = server.post("The gate is open.", **fields).json()["translations"][0]["segments"]
    assert (segment["source"], segment["text"]) == ("The gate is open.", entry["text"])
    streamed = server.post("The gate is open.", stream=True, **fields).text.splitlines()
    assert json.loads(streamed[0])["segments"] == [segment]
    assert error_of(server.post("The gate is open.")) == (400, "missing_language")


def test_t5_translates_into_each_of_its_languages(serve, t5):
    server = serve({"models": {"t5-small": {"path": t5, "compute_type": "float32"}}})
    text = "The house is small. I like it."
    assert server.translate(text, target="de").startswith("Das Haus ist klein. ")
    assert server.translate(text, target="fr").startswith("La maison est petite. ")
    assert server.translate(text, target="ro").startswith("Casa este mică. ")
    (entry,) = server.post("The gate is open.", source="auto", target="de").json()["translations"]
    assert (entry["source"], entry["warnings"]) == ("en", [])


def test_an_int8_bundle_computes_in_int8(serve, t5):
    server = serve({"models": {"t5-small": {"path": t5, "device": "cpu"}}})
    assert server.models()["t5-small"]["compute_type"] == "int8"
    assert "Haus" in server.translate("The house is small.", target="de")

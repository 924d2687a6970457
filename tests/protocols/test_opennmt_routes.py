"""OpenNMT-py's protocol. benchmarks/opennmt_parity.py compares it with the original."""

import json

import pytest
from hosts.conftest import host  # noqa: F401

from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers import load_tokenizer
from ct2serve.server.protocols.opennmt.alignment import word_numbers
from support.tiny_corpus import train_sentencepiece

DOG, HUND = "The dog is small.", "Das Hund ist klein."


@pytest.fixture(scope="module")
def server(serve_module, toy_config, relabelled, t5):
    config = toy_config(limits={"max_texts": 100})
    toy = config["models"]["toy"]
    config["models"] |= {
        "ranked": toy | {"id": 7, "opennmt": {"n_best": 3}, "idle_timeout": 300},
        "short": toy | {"id": 8, "opennmt": {"max_length": 3, "tgt_prefix": False}},
        "t5": {"path": t5, "id": 5, "device": "cpu", "compute_type": "float32", "beam_size": 3},
        "many": relabelled("en fr", "de it") | {"id": 9},
        "newer": relabelled("en", "it", converter_version="99.0.0") | {"id": 10},
    }
    config["models"]["t5"]["opennmt"] = {"report_align": True}
    return serve_module(config)


@pytest.fixture
def post(server):
    """With no content type, which OpenNMT-py does not look at."""
    return lambda *items: server.client.post("/translator/translate", content=json.dumps(items))


def test_the_first_model_is_number_0_and_gives_fairseqs_own_output(post, checkpoint):
    pairs = json.loads(checkpoint.with_name("reference.json").read_text())[:50]
    (row,) = post(*({"src": source} for source, _ in pairs)).json()
    assert [[entry["src"], entry["tgt"]] for entry in row] == pairs
    assert all(set(entry) == {"src", "tgt", "n_best", "pred_score"} for entry in row)


def test_the_reply_is_by_rank_and_then_by_input(post):
    reply = post({"id": 7, "src": f" {DOG}\n"}, {"src": ""}, {"src": "A cat eats.", "x": 1}).json()
    assert [len(row) for row in reply] == [3, 3, 3]
    dogs, empties, _ = zip(*reply, strict=True)
    assert dogs[0]["tgt"] == f" {HUND}\n" and len({entry["tgt"] for entry in dogs}) == 3
    assert 0 > dogs[0]["pred_score"] > dogs[1]["pred_score"] > dogs[2]["pred_score"]
    assert empties == ({"src": "", "tgt": "", "n_best": 3, "pred_score": 0},) * 3


def test_a_text_is_one_segment_as_in_raw_mode(post, server):
    text = f"{DOG} A cat eats."
    assert post({"src": text}).json()[0][0]["tgt"] == server.translate(text, model="toy", raw=True)


def test_ref_is_a_prefix_for_its_own_item(post):
    (row,) = post({"src": DOG, "ref": "Ein Katze"}, {"src": DOG, "ref": None}).json()
    assert [entry["tgt"] for entry in row] == ["Ein Katze ist klein.", HUND]
    assert post({"id": 8, "src": DOG, "ref": "Ein"}).json()[0][0]["tgt"].startswith("Das")


def test_a_cut_translation_and_an_unread_id_are_reported(post, server):
    (row,) = post({"id": 8, "src": DOG}, {"id": 0, "src": DOG}).json()
    assert HUND.startswith(row[0]["tgt"]) and row[0]["tgt"] != HUND
    codes = [[warning["code"] for warning in entry["warnings"]] for entry in row]
    assert codes == [["truncated"], ["truncated", "other_model"]]
    assert server.metric("warnings_total", model="short", code="truncated") >= 2


def test_alignments_count_the_words_of_the_texts_and_not_the_task_phrase(post):
    (row,) = post({"id": 5, "src": "Peter visits Berlin"}, {"src": ""}).json()
    assert row[0]["tgt"] == "Peter besucht Berlin"
    assert {"1-1", "2-2"} <= set(row[0]["align"][0].split())
    scores = [entry.split("-") for entry in row[0]["align_score"][0].split()]
    assert {word for word, _ in scores} == set("012") and all(0 < float(w) <= 1 for _, w in scores)
    assert "align" not in row[1]


def test_an_alignment_does_not_depend_on_the_rest_of_the_batch(post):
    def first_weights(*texts):
        (row,) = post(*({"id": 5, "src": text} for text in texts)).json()
        return [float(entry["align_score"][0].split()[0][2:]) for entry in row]

    texts = [
        "The house is small.",
        "A man is sleeping.",
        "We like the garden.",
        "It is cold today.",
    ]
    together = first_weights(*texts)
    assert together == pytest.approx([first_weights(text)[0] for text in texts], abs=1e-3)


@pytest.mark.parametrize(
    ("spec", "tokens", "numbers"),
    [
        ({"type": "none"}, "a b@@ c", [0, 1, 2]),
        ({"type": "bpe", "codes": "codes"}, "ho@@ use is", [0, 0, 1]),
        (
            {"type": "bpe", "codes": "codes", "moses": True},
            "it &apos;s x @-@ y .",
            [0, 0, 1, 1, 1, 1],
        ),
        (
            {"type": "sentencepiece", "model": "spm"},
            "▁The ▁ d og ▁ <0xE2> <0x98> <0x83> ▁is .",
            [0, 1, 1, 1, 2, 2, 2, 2, 3, 3],
        ),
        (
            {"type": "pyonmttok", "options": {"joiner_annotate": True, "case_markup": True}},
            "a ｟mrk_case_modifier_C｠ do￭ g "
            "｟mrk_begin_case_region_U｠ is ｟mrk_end_case_region_U｠ x ￭.",
            [0, 1, 1, 1, 2, 2, 2, 3, 3],
        ),
    ],
    ids=["none", "bpe", "moses", "sentencepiece", "pyonmttok"],
)
def test_the_word_of_each_token(tmp_path, spec, tokens, numbers):
    (tmp_path / "codes").write_text("#version: 0.2\nh o\n")
    if spec["type"] == "sentencepiece":
        train_sentencepiece(tmp_path / "spm", byte_fallback=True)
    tokenizer = load_tokenizer(TokenizerSpec(**spec), tmp_path, "en")
    assert word_numbers(tokens.split(), tokenizer) == numbers


def test_a_model_with_several_pairs(post):
    house = {"id": 5, "src": "The house is small."}
    assert post(house).json()[0][0]["tgt"] == "Das Haus ist klein."
    assert post(house | {"target_lang": "fr"}).json()[0][0]["tgt"] == "La maison est petite."
    pair = {"source_lang": "fr", "target_lang": "it"}
    assert post({"id": 9, "src": DOG} | pair).json()[0][0]["tgt"] == HUND


@pytest.mark.parametrize(
    ("items", "status", "words"),
    [
        ([], 422, "at least 1"),
        ([{"id": 0}], 422, "'0.src' is missing"),
        ([{"id": 1, "src": DOG}], 404, "No such model '1'"),
        ([{"id": 10, "src": DOG}], 503, "99.0.0"),
        ([{"id": 9, "src": DOG}], 400, "source_lang and target_lang"),
        ([{"src": "dog " * 500}], 413, "tokens"),
        ([{"src": DOG, "ref": "Hund " * 500}], 413, "`ref`"),
        ([{"src": DOG}] * 101, 413, "limit is 100"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_are_objects(post, items, status, words):
    reply = post(*items)
    assert (reply.status_code, reply.json()["status"]) == (status, "error")
    assert set(reply.json()) == {"status", "error"} and words in reply.json()["error"]


def test_models_and_their_unloading(server, post, bundle):
    def get(path):
        return server.client.get(f"/translator/{path}").json()

    def model():
        return next(each for each in get("models") if each["model_id"] == 7)

    assert get("health") == {"status": "ok"}
    assert set(model()) == {"model_id", "models", "loaded", "timeout", "opt", "tokenizer"}
    assert (model()["models"], model()["timeout"]) == ([str(bundle)], 300)
    assert (model()["opt"]["n_best"], set(model()["tokenizer"])) == (3, {"src", "tgt"})
    for route, loaded in [("to_cpu", True), ("unload_model", False), ("to_gpu", True)]:
        assert get(f"{route}/7") == {"model_id": 7, "status": "ok"}
        assert model()["loaded"] is loaded
    get("unload_model/7")
    assert post({"id": 7, "src": DOG}).json()[0][0]["tgt"] == HUND
    assert get("unload_model/1") == {"model_id": 1, "status": "error", "error": "No such model '1'"}
    for path in ("to_gpu/1", "to_gpu/10", "to_cpu/x", f"to_cpu/{'9' * 5000}", "clone_model/7"):
        reply = server.client.get(f"/translator/{path}")
        assert reply.status_code in (404, 503) and reply.json()["status"] == "error"


def test_to_cpu_frees_the_gpu_until_the_next_request(serve, toy_config, host):  # noqa: F811
    """The driver and the card are stand-ins."""
    config = toy_config({"device": "cuda", "load": "on_demand"})
    server = serve(config, env=host("12.2", cublas=12), faulty=True)
    server.inject(cuda=["float32"])
    for route, loaded in [("to_gpu", 1), ("to_cpu", 0)]:
        assert server.client.get(f"/translator/{route}/0").json() == {"model_id": 0, "status": "ok"}
        assert server.metric("model_ready") == loaded
    reply = server.client.post("/translator/translate", json=[{"src": DOG}])
    assert reply.json()[0][0]["tgt"] == HUND
    assert [load["device"] for load in server.engine_calls("load")] == ["cuda", "cuda"]

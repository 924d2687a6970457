"""What conversion decides and says without a model: faults, layouts, cards and refusals."""

import json
import random

import pytest

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.converters.checks import output_faults
from ct2serve.converters.checks.samples import SAMPLES
from ct2serve.converters.families import eole
from ct2serve.converters.families.huggingface import weights_files
from ct2serve.converters.published import downloads
from ct2serve.converters.recipe import model_cards, subwords
from ct2serve.converters.recipe.dictionaries import find_sides
from ct2serve.converters.recipe.layout_contest import Entrant, winner
from ct2serve.converters.recipe.layouts import Layout
from ct2serve.converters.sources import unused_settings
from support.converting import convert_here
from support.tiny_corpus import pieces, train_sentencepiece

ENGLISH, GERMAN = SAMPLES["en"][:8], SAMPLES["de"]


def options(**flags):
    return ConvertOptions.model_validate({"from": "model.pt", **flags})


@pytest.mark.parametrize(
    ("outputs", "expected"),
    [
        (["."] * 8, "8 of 8 translations have no words"),
        ([f"{text} {'und so weiter ' * 9}" for text in GERMAN], "repeat themselves in a loop"),
        (["的的的的的的的的的的的的的的的的的的的的"] * 8, "repeat themselves in a loop"),
        (["Ich weiß es nicht."] * 8, "all became 'Ich weiß es nicht.'"),
    ],
)
def test_output_that_is_no_translation(outputs, expected):
    assert expected in output_faults.common_fault(ENGLISH, outputs)


def test_a_few_bad_lines_and_lines_like_their_source_are_no_fault():
    assert not output_faults.common_fault(ENGLISH, ["", "ja " * 20, ".", *GERMAN[3:]])
    like_source = ["***", "...", "No, no, no, no, no, no!", "Ha ha ha ha ha ha ha ha."]
    assert not output_faults.common_fault(like_source, like_source)


def test_each_samples_language_is_recognised_and_a_wrong_one_is_named():
    found = {code: output_faults.language_of(texts * 2, code) for code, texts in SAMPLES.items()}
    assert found == {code: code for code in SAMPLES}
    assert output_faults.language_of(SAMPLES["es"], "pt-BR") == "es"
    assert output_faults.language_of(ENGLISH, "deu") == "en"
    assert output_faults.language_of(SAMPLES["id"], "ms") == "ms"


@pytest.mark.parametrize(
    ("outputs", "target"),
    [(["Yes."], "de"), (ENGLISH, "und"), (ENGLISH, "hi-Latn"), (ENGLISH, "chr")],
)
def test_a_language_that_cannot_be_told_is_not_judged(outputs, target):
    assert output_faults.language_of(outputs, target) is None


WITH_END, WITHOUT = Layout(source_suffix=("</s>",)), Layout()


def entrant(layout, on_sentences, on_words, fault=None):
    noise = random.Random(str(layout)).gauss
    sentences = [] if on_sentences is None else [noise(on_sentences, 0.05) for _ in range(20)]
    return Entrant(layout, sentences, [noise(on_words, 0.05) for _ in range(200)], fault)


@pytest.mark.parametrize(
    ("with_end", "without", "usual", "expected"),
    [
        ((-1.03, -0.9), (-1.13, -1.0), None, WITH_END),
        ((-1.13, -1.0), (-1.03, -0.9), WITH_END, WITHOUT),
        ((-1.0, -1.0), (-1.0, -1.0), None, None),
        ((-1.0, -1.0), (-1.0, -1.0), WITHOUT, WITHOUT),
        ((-1.05, -0.9), (-1.0, -1.0), WITHOUT, None),  # the real sentences disagree
        ((None, -0.9), (None, -1.0), None, None),
        ((None, -0.9), (None, -1.0), WITH_END, WITH_END),
        ((-0.01, -0.01, "only full stops"), (-1.0, -1.0), WITH_END, WITHOUT),
    ],
)
def test_scores_choose_a_layout_or_leave_it_to_the_user(with_end, without, usual, expected):
    assert winner([entrant(WITH_END, *with_end), entrant(WITHOUT, *without)], usual) == expected


LINK = "* download: [opus.zip](https://example.org/{}/opus.zip)"


@pytest.mark.parametrize(
    ("card", "name", "sources", "targets"),
    [
        (LINK.format("OPUS-MT-models/mos-en"), "", ["mos"], ["en"]),
        (LINK.format("Tatoeba-MT-models/deu+eng-fin"), "", ["deu", "eng"], ["fin"]),
        (LINK.format("OPUS-MT-models/ROMANCE-en"), "", [], ["en"]),
        (
            "* target language(s): pob por\r\n" + LINK.format("OPUS-MT-models/en-pt"),
            "",
            ["en"],
            ["pob", "por"],
        ),
        ("", "ct2fast-opus-mt-de-en", ["de"], ["en"]),
        ("", "opus-mt-tc-big-fr-en-ct2", ["fr"], ["en"]),
        ("", "quickmt-zh-en", ["zh"], ["en"]),
        ("", "my-en-de", [], []),
    ],
)
def test_languages_that_a_model_declares(card, name, sources, targets):
    assert model_cards.declared(card, {}, name) == (sources, targets)


def config(kind, architecture):
    return {"config.json": {"model_type": kind, "architectures": [architecture]}}


OTHER_MODELS = [
    (config("fsmt", "FSMTForConditionalGeneration"), "an FSMT model.*Convert the fairseq archive"),
    (config("IndicTrans", "IndicTransForConditionalGeneration"), "an IndicTrans model.*NLLB"),
    (config("llama", "LlamaForCausalLM"), r"decoder-only language model \(type 'llama'\)"),
    (config("bert", "BertForMaskedLM"), "of type 'bert'.*Marian"),
    ({"config.json": {"model": {"architecture": "transformer_lm"}}}, "Eole.* decoder-only"),
    (
        {"adapter_config.json": {"peft_type": "LORA", "base_model_name_or_path": "some/nllb"}},
        "a LoRA adapter.* some/nllb.*merge_and_unload",
    ),
    ({"model.ende.intgemm.alphas.bin": "", "vocab.ende.spm": ""}, "Bergamot.*teacher"),
    (config("marian", "MarianMTModel") | {"encoder_model.onnx": ""}, "an ONNX export"),
    ({"notes.txt": "", "vocab.txt": ""}, "holds no model, only notes.txt, vocab.txt"),
]


@pytest.mark.parametrize(("files", "expected"), OTHER_MODELS)
def test_a_refusal_says_what_was_found_and_what_to_do(files, expected, tmp_path, output):
    (folder := tmp_path / "model").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    with pytest.raises(UserError, match=expected) as refused:
        convert_here(folder, output)
    assert "ownload it" not in refused.value.message


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"embeddings": {"position_encoding_type": "Rotary"}}, "position_encoding_type: Rotary"),
        ({"heads": 8, "decoder": {"heads_kv": 2}}, "heads_kv: 2"),
        ({"encoder": {"heads": 4}}, "another heads in each stack"),
        ({"architecture": "rnn"}, "not a Transformer"),
        ({"encoder": "dict(layers=2)"}, "not a Transformer"),
    ],
)
def test_an_eole_model_that_would_compute_something_else_is_refused(changes, expected):
    with pytest.raises(UserError, match=expected):
        eole.architecture({"architecture": "transformer"} | changes)


@pytest.mark.parametrize("recorded", [("en", "de"), (None, None)])
def test_a_shared_dictionary_is_named_with_its_flag(recorded, tmp_path):
    (tmp_path / "data_dict.128k.txt").write_text("a 1\n")
    (tmp_path / "model_dict.128k.txt").write_text("a 1\nb 1\n")
    with pytest.raises(UserError, match=r"--fixed-dictionary \S+model_dict\.128k\.txt"):
        find_sides(options(), [tmp_path], recorded, (6, 6))


def test_search_settings_and_a_truecaser_are_named(tmp_path):
    (tmp_path / "config.json").write_text('{"num_beams": 1, "length_penalty": 1.0}')
    assert not list(unused_settings.notes(tmp_path, [tmp_path]))
    (tmp_path / "generation_config.json").write_text('{"num_beams": 4}')
    (tmp_path / "truecase-model.en").touch()
    search, truecaser = unused_settings.notes(tmp_path, [tmp_path])
    assert "has num_beams: 4" in search
    assert "set `beam_size: 4`" in search
    assert "truecase-model.en is a truecaser's model" in truecaser


def test_flags_change_a_tokenizer_that_came_with_the_model(tmp_path):
    vocabulary = pieces(train_sentencepiece(tmp_path / "right.model"))
    own = (TokenizerSpec(type="sentencepiece", model="lost.model"),) * 2
    flags = options(sentencepiece_model=tmp_path / "right.model", lowercase=True)
    reader, _ = subwords.with_flags(flags, [], own, vocabulary)
    assert (reader.model, reader.lowercase) == (str(tmp_path / "right.model"), True)
    assert subwords.with_flags(options(tokenizer="none"), [], own, vocabulary)[1].type == "none"


def test_only_one_format_of_the_weights_counts_towards_a_download():
    sizes = {"config.json": 1, "model.bin": 10, "onnx/config.json": 1000}
    assert downloads.download_size(sizes) == 11
    assert (
        downloads.download_size(sizes | {"pytorch_model.bin": 200, "model.safetensors": 100}) == 101
    )


def test_missing_shards_are_found_before_the_converter_runs(tmp_path):
    (tmp_path / "model-00002-of-00003.safetensors").touch()
    with pytest.raises(UserError, match="only some shards"):
        weights_files(tmp_path)

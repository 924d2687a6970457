"""OpenNMT-py's conf.json: served as it is, and written as models.yaml."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from ct2serve.bundle.errors import UserError
from ct2serve.converters.tools.toolchain import prepare_opennmt
from ct2serve.core.config.loader import load_config
from support.converting import assert_translations, reference
from support.serving import run, until
from support.tiny_corpus import run_module

PYONMTTOK = {
    "type": "pyonmttok",
    "mode": "aggressive",
    "params": {"bpe_model_path": "shared.codes", "joiner_annotate": True, "joiner": "@@"},
}
CONF = {
    "models_root": "./store",
    "models": [
        {
            "id": 1,
            "model": "ende.pt",
            "ct2_model": "en de",
            "load": True,
            "timeout": 300,
            "on_timeout": "unload",
            "opt": {"gpu": 1, "beam_size": "4", "n_best": 2, "tgt_file_prefix": True},
            "ct2_translator_args": {"compute_type": "float", "inter_threads": 2, "device": "cuda"},
            "ct2_translate_batch_args": {"repetition_penalty": 1.1, "num_hypotheses": 2},
            "tokenizer": {"type": "sentencepiece", "model": "ende.spm"},
        },
        {"models": ["x"], "ct2_model": "en de", "opt": {}},
        {
            "model_root": "/elsewhere",
            "ct2_model": "fren",
            "tokenizer": {"src": PYONMTTOK, "tgt": {"type": "sentencepiece", "model": "en.spm"}},
        },
    ],
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(conf):
        Path("conf.json").write_text(json.dumps(conf))
        return load_config(Path("conf.json"))

    return load


def one(**model):
    return {"models": [{"ct2_model": "m", "opt": {}} | model]}


def test_each_key_finds_its_place(load, tmp_path, capsys):
    config = load(CONF)
    assert config.ids == {"en-de": 1, "en-de-0": 0, "fren": 2} and not capsys.readouterr().err
    first, second, third = config.models.values()
    assert (first.path, first.device, first.load) == (tmp_path / "store/en de", (1,), "start")
    assert (first.compute_type, first.replicas, first.idle_timeout) == ("float32", 2, 300)
    assert (first.beam_size, first.repetition_penalty) == (4, 1.1)
    assert (first.opennmt.n_best, first.opennmt.tgt_prefix) == (2, True)
    assert first.tokenizer.target.model == str(tmp_path / "store/ende.spm")
    # OpenNMT-py's defaults, which are not ours.
    assert (second.device, second.beam_size, second.load) == ("cpu", 5, "on_demand")
    assert (second.opennmt.max_length, second.opennmt.min_length) == (250, 0)
    assert (second.opennmt.tgt_prefix, second.tokenizer.source.type) == (False, "none")
    assert third.tokenizer.source.codes == "/elsewhere/shared.codes"
    assert third.tokenizer.source.options == {"joiner_annotate": True, "joiner": "@@"}


def test_paths_start_at_the_working_directory_and_a_windows_file_reads_the_same(load, tmp_path):
    clean = load(CONF)
    (tmp_path / "etc").mkdir()
    saved = json.dumps(CONF, indent="\t").replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "etc/CONF.JSON").write_bytes(saved)
    assert load_config(Path("etc/CONF.JSON")).models == clean.models


def test_a_checkpoint_gets_a_conversion_and_pytorchs_options(load, tmp_path):
    opt = {"replace_unk": True, "block_ngram_repeat": 3, "alpha": 0.5, "coverage_penalty": "none"}
    models = [{"model": "a/best.pt", "opt": opt}, {"models": ["b/best.pt"]}]
    first, second = load({"models_root": ".", "models": models}).models.values()
    assert first.path.parent == tmp_path / "models" and first.path != second.path
    assert (first.convert.source, first.convert.quantization) == ("a/best.pt", "float32")
    assert first.opennmt.replace_unknowns
    assert (first.no_repeat_ngram_size, first.length_penalty) == (3, 0.5)


def test_our_own_keys_may_be_json_too(load):
    assert load({"models": {"a": {"beam_size": 3}}}).models["a"].beam_size == 3


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"opt": {"batch_size": 64}}, "share batches: opt.batch_size"),
        ({"opt": {"replace_unk": True, "alpha": 0.6}}, "opt.replace_unk, opt.alpha"),
        ({"opt": {"report_align": False}}, "OpenNMT-py reads that as on"),
        ({"timeout": 5, "opt": {"gpu": 0}}, "unloaded, and not kept in host memory"),
        ({"timeout": 5, "on_timeout": "sleep"}, "does nothing"),
        ({"ct2_translate_batch_args": {"max_input_length": 99}}, "refused, not cut"),
        ({"custom_opt": {"a": 1}, "tokeniser": {}}, "custom_opt, tokeniser"),
    ],
    ids=str,
)
def test_what_changes_no_translation_gets_a_note(load, capsys, model, words):
    load(one(**model))
    said = capsys.readouterr().err
    assert said.startswith("conf.json: Model 0: ") and words in said


def test_all_that_would_change_translations_is_refused_at_once(load):
    models = [
        {"ct2_model": "a", "preprocess": ["hooks.split"], "postprocess": ["hooks.join"]},
        {"ct2_model": "b", "features": {"n_src_feats": 1}},
        {"ct2_model": "c", "ct2_translate_batch_args": {"sampling_topk": 5, "use_vmap": False}},
        {"ct2_model": "d", "opt": {"beam_size": 2}, "ct2_translate_batch_args": {"beam_size": 3}},
        {"models": ["one.pt", "two.pt"]},
        {"model": "e.pt", "opt": {"length_penalty": "wu", "coverage_penalty": "wu"}},
        {"id": 0, "ct2_model": "f", "ct2_translator_args": {"device": "cuda"}},
    ]
    with pytest.raises(UserError) as caught:
        load({"models": models})
    expected = [
        "0: `preprocess` names Python hooks (hooks.split)", "0: `postprocess`", "1: `features`",
        "cannot set ct2_translate_batch_args.sampling_topk", "contradicts opt.beam_size",
        "4: CTranslate2 runs no ensemble", "5: CTranslate2 has no length_penalty 'wu'",
        "5: ct2serve cannot set opt.coverage_penalty", "contradicts opt.gpu", "has this id",
    ]  # fmt: skip
    for words, line in zip(expected, str(caught.value).split("\n"), strict=True):
        assert words in line


@pytest.mark.parametrize(
    ("conf", "words"),
    [
        ({"models": []}, "at least 1"),
        ({"models": ["a"]}, "models.0: Input should be an object"),
        (one(ct2_model=None), "neither `ct2_model` nor `model`"),
        (one(opt={"beam_size": "wide"}), "models.0.opt.beam_size"),
        (one(opt={"n_best": 0}), "n_best: Input should be greater than 0"),
        (one(tokenizer={"type": "moses"}), "'sentencepiece' or 'pyonmttok'"),
        (one(tokenizer={"type": "sentencepiece"}), "needs 'model'"),
        (one(tokenizer={"src": PYONMTTOK}), "tokenizer.tgt: Field required"),
    ],
    ids=str,
)
def test_a_malformed_file_names_the_key(load, conf, words):
    with pytest.raises(UserError, match=r"^conf\.json: ") as caught:
        load(conf)
    assert words in str(caught.value)


def test_migrate_writes_an_equal_config_and_overwrites_nothing(load, tmp_path):
    config = load(CONF)
    assert run("migrate", "conf.json").returncode == 0
    assert load_config(Path("models.yaml")) == config
    assert (
        yaml.safe_load(Path("models.yaml").read_text())["models"]["en-de"]["path"] == "store/en de"
    )

    Path("models.yaml").write_text("mine")
    again = run("migrate", "conf.json")
    assert (again.returncode, Path("models.yaml").read_text()) == (1, "mine")
    assert "--force" in again.stderr

    Path("etc").mkdir()
    assert run("migrate", "conf.json", "--output", "etc/m.yaml").returncode == 0
    assert load_config(Path("etc/m.yaml")).models == config.models


@pytest.mark.parametrize("command", [("migrate",), ("serve", "--config")])
@pytest.mark.parametrize(
    ("text", "words"),
    [('{\n"models": [,]}', "line 2"), (json.dumps(one(preprocess=["a.b"])), "hooks (a.b)")],
    ids=["syntax", "hooks"],
)
def test_the_commands_stop_with_a_short_message(tmp_path, command, text, words):
    (tmp_path / "conf.json").write_text(text)
    result = run(*command, "conf.json", cwd=tmp_path)
    assert result.returncode == 1 and words in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "models.yaml").exists()


def translations(server, number, *texts):
    items = [{"id": number, "src": text} for text in texts]
    reply = server.client.post("/translator/translate", json=items)
    assert reply.status_code == 200, reply.text
    return [entry["tgt"] for entry in reply.json()[0]]


def test_a_conf_is_served_as_it_is(serve, t5, tmp_path):
    plain = shutil.copytree(t5, tmp_path / "t5", ignore=lambda *_: ["ct2serve.json"])
    settings = json.loads((plain / "config.json").read_text()) | {"add_source_eos": True}
    (plain / "config.json").write_text(json.dumps(settings))
    pyonmttok = {"type": "pyonmttok", "mode": "none", "params": {"sp_model_path": "t5/shared.spm"}}
    common = {"model": "t5", "opt": {"beam_size": 1, "batch_size": 8}}
    models = [
        common | {"tokenizer": {"type": "sentencepiece", "model": "t5/shared.spm"}, "load": True},
        common | {"tokenizer": pyonmttok, "timeout": 0.1, "on_timeout": "unload"},
        common | {"ct2_translate_batch_args": {"replace_unknowns": True}},
        common,
    ]
    conf = tmp_path / "conf.json"
    conf.write_text(json.dumps({"models_root": str(tmp_path), "models": models}))
    server = serve(conf)

    def loaded():
        return [model["loaded"] for model in server.client.get("/translator/models").json()]

    assert server.log.index("opt.batch_size") < server.log.index("Listening")
    assert loaded() == [True, False, False, False]
    for number in (0, 1):
        text = "translate English to German: The house is small."
        assert translations(server, number, text) == ["Das Haus ist klein."]
    until(lambda: not loaded()[1], "the timeout")
    tokens = "▁translate ▁English ▁to ▁German : ▁The ▁house ▁is ▁ ☃ ."
    assert translations(server, 3, tokens) == ["▁Das ▁Haus ▁ist ▁ <unk> ."]
    assert translations(server, 2, tokens) == ["▁Das ▁Haus ▁ist ▁ ☃ ."]


def test_a_checkpoint_is_converted_and_gives_opennmts_own_translations(serve, models, tmp_path):
    folder = models / "tiny_opennmt/joiners"
    with FileLock(f"{folder.parent}.lock"):
        if not (folder / "reference.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            run_module(
                "support.tiny_opennmt", folder.parent, folder.name, packages=[prepare_opennmt()]
            )
    params = {"bpe_model_path": "bpe.codes", "joiner_annotate": True, "case_markup": True}
    model = {
        "model": next(folder.glob("*.pt")).name,
        "opt": {"beam_size": 1},
        "tokenizer": {"type": "pyonmttok", "mode": "aggressive", "params": params},
    }
    conf = tmp_path / "conf.json"
    conf.write_text(json.dumps({"models_root": str(folder), "models": [model]}))
    rows = reference(folder)
    outputs = translations(serve(conf), 0, *(row["text"] for row in rows))
    assert_translations(outputs, rows)

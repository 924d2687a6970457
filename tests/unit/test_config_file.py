import re
from pathlib import Path

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.core.config import schema
from ct2serve.core.config.loader import load_config

ROOT = Path(__file__).parents[2]

FULL = """\
server:
  cpu_threads: auto
  limits: {max_texts: 5}
  api_keys:
    - a-plain-key
    - {name: shop, key_env: SHOP_KEY, requests_per_minute: 600}
models:
  t5-small:
    convert: google-t5/t5-small
  en-es:
    convert: {from: en_es.pt, data_dir: data, runtime: cuda11}
    path: bundles/en-es
    device: [cuda:0, cuda:1]
  legacy:
    path: plain
    source_lang: no
    target_lang: es
    tokenizer: {type: bpe, codes: bpecodes, moses: yes}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "models.yaml").write_bytes(text.encode())
        return load_config(tmp_path / "models.yaml")

    return load


def test_short_forms_and_paths_relative_to_the_file(load, tmp_path):
    config = load(FULL)
    t5, spanish, legacy = config.models.values()
    assert (t5.path, t5.convert.source) == (tmp_path / "models/t5-small", "google-t5/t5-small")
    assert (spanish.convert.data_dir, spanish.device) == (tmp_path / "data", (0, 1))
    assert legacy.source_lang == "no"  # Norwegian, not false
    assert legacy.tokenizer.target.codes == str(tmp_path / "bpecodes")
    assert [key.name for key in config.server.api_keys] == [None, "shop"]
    assert (config.server.limits.max_texts, config.server.limits.max_beam_size) == (5, 10)
    assert config.ids == {"t5-small": 0, "en-es": 1, "legacy": 2}


def test_a_file_as_people_save_it(load):
    saved = "\ufeff" + FULL.replace("auto", "Auto").replace("cuda:", "CUDA:").replace(
        "\n", "\r\n\r\n"
    )
    assert load(saved) == load(FULL)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "max_texts",
            "max_text",
            "line 3: unknown key 'max_text'.*nearest valid key is 'max_texts'",
        ),
        ("    device", "    devise", "line 13: unknown key 'devise'.*'device'"),
        ("data_dir", "datadir", "line 11: unknown key 'datadir'.*'data_dir'"),
        ("[cuda:0, cuda:1]", "gpu", "line 13: models.en-es.device: expected auto, cpu, cuda"),
        ("max_texts: 5", "max_texts: 0", "line 3: server.limits.max_texts: .*greater than 0"),
        ("  legacy:", "  en-es:", "line 14: the key 'en-es' appears twice"),
        ("    path: plain", "\tpath: plain", "line 15: "),
        ("path: plain", "id: 0", "t5-small and legacy both have the id 0"),
        (FULL, "", "the file lacks the key 'models'"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    with pytest.raises(UserError, match=message):
        load(FULL.replace(old, new))


def test_every_mistake_is_reported_at_once_and_no_key_is_quoted(load):
    with pytest.raises(UserError) as error:
        load(FULL.replace("- a-plain-key", "- {hunter2: shop}").replace("device", "devise"))
    assert "line 5" in str(error.value) and "line 13" in str(error.value)
    assert "hunter2" not in str(error.value)


def test_the_gpu_images_turn_auto_into_cuda(load, monkeypatch):
    monkeypatch.setenv("CT2SERVE_DEVICE", "cuda")
    config = load("models: {a: {path: a}, b: {path: b, device: cpu}}")
    assert [model.device for model in config.models.values()] == ["cuda", "cpu"]


def test_the_manual_names_every_key():
    manual = (ROOT / "docs/reference/configuration.md").read_text()
    sections = (schema.ServerConfig, schema.Limits, schema.ApiKey, schema.CheckerConfig)
    keys = {key for section in sections for key in section.model_fields}
    assert keys - set(re.findall(r"`(\w+)`", manual)) == set()


def test_a_checker_takes_a_models_keys_but_none_that_steer_a_translation(load, tmp_path):
    config = load("models: {a: }\nchecker: {convert: someone/encoder, device: cpu}\n")
    assert (config.checker.path, config.checker.device) == (tmp_path / "models/checker", "cpu")
    assert list(config.entries) == ["a", "checker"]
    with pytest.raises(UserError, match="line 2: checker: beam_size is a key of a model"):
        load("models: {a: }\nchecker: {beam_size: 2}\n")
    with pytest.raises(UserError, match="nearest valid key is 'warn_below'"):
        load("models: {a: }\nchecker: {warn_bellow: 0.3}\n")


def test_a_model_may_be_called_checker_unless_there_is_one(load):
    assert load("models: {checker: }\n").checker is None
    with pytest.raises(UserError, match="that model needs another name"):
        load("models: {checker: }\nchecker: {path: elsewhere}\n")


@pytest.mark.parametrize(("image", "device"), [("cuda", "auto"), ("cpu", "cpu")])
def test_a_gpu_image_leaves_the_checker_free_to_use_the_cpu(load, monkeypatch, image, device):
    monkeypatch.setenv("CT2SERVE_DEVICE", image)
    assert load("models: {a: }\nchecker: {}\n").checker.device == device

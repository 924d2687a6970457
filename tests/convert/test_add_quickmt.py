"""`ct2serve add` with quickmt's models, on a stand-in repository that has their layout."""

import json
import shutil

import pytest

from ct2serve.bundle.stamp import read_stamp
from support import serving
from support.adding import OPUS, QUICKMT, entries, files_of, without_convert_extra
from support.converting import assert_translations, reference
from support.stand_in_hub import Repository
from support.tiny_corpus import HELD_OUT, lines

MODEL = QUICKMT + "en-de"
NEEDED = {
    "README.md", "config.json", "eole-config.yaml", "model.bin", "source_vocabulary.json",
    "target_vocabulary.json", "src.spm.model", "tgt.spm.model",
}  # fmt: skip


@pytest.fixture
def repository(hub, quickmt_model):
    hub.models[MODEL] = Repository(files_of(quickmt_model), languages=("en", "de"))
    return hub.models[MODEL]


def test_it_comes_first_needs_no_torch_and_translates_as_eole_does(
    hub, repository, add, marian, config, quickmt_model, tmp_path, serve
):
    hub.models[OPUS + "tc-big-en-de"] = hub.models[OPUS + "fi-en"] = marian("fin", "eng")
    hub.env |= without_convert_extra(tmp_path)
    sentences = config.with_name("check.txt")
    sentences.write_text("\n".join(lines("en", HELD_OUT)), "utf-8")

    result = add("en:de", "--check", sentences, "--quantization", "float32")
    assert "is served by 'quickmt-en-de'" in result.stdout
    assert sorted(hub.downloaded) == sorted((MODEL, name) for name in NEEDED)
    assert "quickmt-en-de:  # licence: cc-by-4.0" in (text := config.read_text())
    assert entries(config)["quickmt-en-de"] == {
        "convert": {"from": MODEL, "revision": "a" * 40},
        "compute_type": "float32",
    }

    # A second run changes nothing. The extra is named for a model that needs it.
    result = add("en:de", "fi:en", status=1)
    assert "listed already" in result.stdout and config.read_text() == text
    assert f"fi:en: {OPUS}fi-en was not added. Converting needs the `convert` ex" in result.stderr

    # The pinned entry makes the same bundle again, though the model has moved on.
    folder = config.parent / "models" / "quickmt-en-de"
    stamp = read_stamp(folder)
    shutil.rmtree(folder)
    repository.commits.append("b" * 40)
    assert serving.run("convert", "--config", config, env=hub.env).returncode == 0
    assert read_stamp(folder) == stamp and stamp.parsed_recipe().source_suffix == ()

    rows, server = reference(quickmt_model), serve(config, hub.env)
    reply = server.post([row["text"] for row in rows], target="de", raw=True, beam_size=1).json()
    assert_translations([each["text"] for each in reply["translations"]], rows)


def test_an_old_runtime_passes_it_over_before_any_download(hub, repository, add):
    hub.models[OPUS + "en-de"] = Repository()
    chosen, passed_over, _ = add("en:de", "--runtime", "cuda11", "--dry-run").stdout.splitlines()
    assert OPUS + "en-de" in chosen and hub.downloaded == []
    assert f"passed over {MODEL}: it comes converted" in passed_over and "3.24.0" in passed_over


def test_one_that_a_newer_release_wrote_is_passed_over_before_its_weights(hub, repository, add):
    settings = json.loads(repository.files["config.json"]) | {"ctranslate2_version": "99.0.0"}
    repository.files["config.json"] = json.dumps(settings).encode()
    shown = add("en:de", status=1).stderr
    assert "No published model" in shown and "written by CTranslate2 99.0.0" in shown
    assert (MODEL, "model.bin") not in hub.downloaded

"""Which faults make `ct2serve add` take the next model, and which make it stop."""

import errno
import json
import os

import numpy
import pytest
import safetensors.numpy

from ct2serve.bundle.errors import EnvironmentFault, UserError, is_environment_fault
from ct2serve.converters.disk import require_space
from ct2serve.converters.published.choice import M2M_100
from ct2serve.converters.tools.subprocesses import run_script
from support.adding import OPUS, QUICKMT, entries, files_of
from support.converting import convert, refusal
from support.stand_in_hub import Repository

TOKEN = "hf_madeUpForThisTest"


def test_models_that_are_broken_for_good_are_passed_over(hub, add, marian, quickmt_model, config):
    lacking, mismatched = Repository(files_of(quickmt_model)), marian("eng", "deu")
    del lacking.files["target_vocabulary.json"]
    vocabulary = json.loads(mismatched.files["vocab.json"])
    other = {t if t[0] in "<>" else f"▁other{n}": n for t, n in vocabulary.items()}
    mismatched.files["vocab.json"] = json.dumps(other).encode()
    unsupported = Repository({"config.json": b'{"model_type": "fsmt"}', "model.safetensors": b"x"})
    hub.models = {
        QUICKMT + "en-de": lacking,
        OPUS + "tc-big-en-de": mismatched,
        OPUS + "en-de": marian("eng", "deu"),
        OPUS + "en-fi": unsupported,
    }
    result = add("en:de", "en:fi", "--no-check", status=1)
    assert list(entries(config)) == ["opus-mt-en-de"]
    assert {path.name for path in (config.parent / "models").iterdir()} == {"opus-mt-en-de"}
    for model, reason in (
        (QUICKMT + "en-de", "has no target vocabulary"),
        (OPUS + "tc-big-en-de", "en-de/source.spm is not this model's tokenizer"),
        (OPUS + "en-fi", "fsmt"),
    ):
        start = f"passed over {model}: it cannot be converted."
        assert reason in next(line for line in result.stdout.splitlines() if start in line).lower()
    assert "files again" not in result.stdout + result.stderr
    assert "en:fi: No published model" in result.stderr

    # A model that was asked for by name has no next one, so its whole error is shown.
    named = add("en:de", "--model", OPUS + "tc-big-en-de", status=1).stderr
    assert "was not added" in named and "is not this model's tokenizer" in named


def test_a_failed_download_of_the_weights_leads_to_no_worse_model(hub, add, quickmt_model, config):
    best = Repository(files_of(quickmt_model), unreachable=("model.bin",))
    hub.models = {QUICKMT + "en-de": best, OPUS + "en-de": Repository()}
    assert "Hugging Face did not supply it" in add("en:de", status=1).stderr
    assert OPUS + "en-de" not in hub.asked and not config.exists()


def reworded(cause):
    error = UserError("The weights could not be read.")
    error.__context__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (reworded(OSError(errno.ENOSPC, "full")), True),
        (reworded(reworded(PermissionError(errno.EACCES, "denied"))), True),
        (reworded(MemoryError()), True),
        (reworded(RuntimeError(f"unable to mmap: {os.strerror(errno.ENOMEM)} (12)")), True),
        (reworded(ImportError("a library")), True),
        (reworded(FileNotFoundError(errno.ENOENT, "missing")), False),
        (reworded(ValueError("not JSON")), False),
        (reworded(None), False),
    ],
)
def test_a_fault_of_the_machine_is_recognised_under_a_message(error, expected):
    assert is_environment_fault(error) is expected


def test_a_full_disk_and_a_tool_that_crashes_are_not_blamed_on_the_model(tmp_path):
    with pytest.raises(EnvironmentFault):
        require_space(tmp_path, 1e20, "The bundle", "choose another")
    with pytest.raises(EnvironmentFault, match="The converter failed: TypeError"):
        run_script("trial", tmp_path, [], unexpected=1)


@pytest.fixture
def signed_in(hub):
    hub.env |= {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "0", "HF_TOKEN": TOKEN}
    hub.env |= {"HUGGING_FACE_HUB_TOKEN": "", "HF_TOKEN_PATH": hub.env["HF_HOME"] + "-token"}
    hub.models = {OPUS + "de-en": Repository(), M2M_100: Repository()}
    return hub


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Error-Code": "RepoNotFound"},
        {"X-Error-Message": "Invalid credentials in Authorization header"},
    ],
    ids=["as a missing model", "as wrong credentials"],
)
def test_an_expired_token_is_named(headers, signed_in, add, output):
    signed_in.token_refusal = headers
    added = add("de:en", status=1)
    converted = convert(OPUS + "de-en", output, env=signed_in.env)
    for message in (added.stderr, refusal(converted, output)):
        assert "refused the token from HF_TOKEN. It has expired" in message
    assert "No published model" not in added.stderr
    assert TOKEN not in added.stdout + added.stderr + converted.stdout + converted.stderr


def test_an_expired_token_of_a_login_is_named_by_its_file(signed_in, add, tmp_path):
    (path := tmp_path / "token").write_text(TOKEN + "\n")
    signed_in.env |= {"HF_TOKEN": "", "HF_TOKEN_PATH": str(path)}
    shown = add("de:en", status=1).stderr
    assert f"`hf auth login` stored in {path}" in shown and TOKEN not in shown


@pytest.mark.parametrize("damage", ["\v", "”"], ids=["a control character", "a curly quote"])
def test_a_token_that_cannot_be_sent_is_named_and_not_shown(damage, signed_in, add, output):
    signed_in.env["HF_TOKEN"] = f"{TOKEN}{damage}x"
    for result in (add("de:en", status=1), convert(OPUS + "de-en", output, env=signed_in.env)):
        assert "the token from HF_TOKEN, as it has characters" in result.stderr
        assert TOKEN not in result.stdout + result.stderr


def test_a_good_token_is_not_blamed_for_a_missing_model(signed_in, add):
    signed_in.tokens.add(TOKEN)
    assert OPUS + "de-en (licence" in add("de:en", "--dry-run").stdout


def test_a_fault_that_the_converter_finds_in_the_weights_passes_the_model_over(hub, add, marian):
    hub.models[OPUS + "en-de"] = repository = marian("eng", "deu")
    repository.files["model.safetensors"] = safetensors.numpy.save({"other": numpy.zeros(1)})
    shown = add("en:de", "--no-check", status=1).stdout
    assert f"passed over {OPUS}en-de: it cannot be converted. The weights in" in shown

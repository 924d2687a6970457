"""`ct2serve shortlist`, and when a server uses a bundle's list."""

import json
import shutil

import pytest

from ct2serve.bundle.stamp import read_stamp
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.workflows.shortlist.copy import write_list
from support import serving
from support.toy_language import word_lists, write

SENTENCES = [write(words, "en") for words in word_lists(200, 3, 6, seed=5)]
TEXT = "\n".join(SENTENCES)
ANY_SPEED = ("--min-speedup", 0)


def shortlist(bundle, folder, *flags, text=TEXT, env=None):
    (folder / "text.txt").write_bytes(text.encode())
    arguments = ("--text", folder / "text.txt", "--output", folder / "out", *flags)
    return serving.run("shortlist", bundle, *arguments, env=env)


@pytest.fixture(scope="module")
def made(bundle, tmp_path_factory):
    """The copy and the report. The newest runtime makes it, whichever one serves it."""
    folder = tmp_path_factory.mktemp("shortlist")
    result = shortlist(bundle, folder, *ANY_SPEED, "--json")
    assert result.returncode == 0, result.stderr
    return folder / "out", json.loads(result.stdout)


@pytest.fixture(scope="module")
def poor(made, tmp_path_factory):
    """A copy whose list lacks every way to begin "Hund", so that its use shows."""
    folder = shutil.copytree(made[0], tmp_path_factory.mktemp("poor") / "bundle")
    stamp = read_stamp(folder)
    allowed = (token for token in read_vocabulary(folder, "target") if token[0] != "H")
    write_list(folder, stamp, stamp.shortlist, [f"\t{' '.join(allowed)}\n"])
    return folder


def test_the_copy_is_stamped_and_translates_as_the_original_does(made, bundle, serve, toy, pairs):
    folder, report = made
    stamp, original = read_stamp(folder), read_stamp(bundle)
    assert (report["source"], report["targets"]) == ("en", ["de"])
    assert (report["learnt_from"], report["held_back"]) == (160, 40)
    assert report["unchanged_percent"] >= 80 and report["chrf"] >= 95
    assert stamp.shortlist.tokens == report["tokens"]
    assert stamp.files.keys() == original.files.keys() | {"vmap.txt"}
    assert stamp.model_copy(update={"files": original.files, "shortlist": None}) == original
    assert "Shortlist" in serving.run("inspect", folder).stdout

    server = serve(toy({"path": folder}))
    assert "uses its shortlist for en into de" in server.log
    same = [server.translate(source) == expected for source, expected in pairs[:40]]
    assert sum(same) >= 32
    assert "{name}" in server.translate("The dog sees {name} today.")


def test_a_text_as_people_save_it_gives_the_same_list(made, bundle, tmp_path):
    paragraphs = (" ".join(SENTENCES[at : at + 4]) for at in range(0, 200, 4))
    result = shortlist(bundle, tmp_path, *ANY_SPEED, text="\ufeff" + "\r\n\r\n".join(paragraphs))
    assert "unchanged" in result.stdout, result.stderr
    assert read_stamp(tmp_path / "out").files == read_stamp(made[0]).files


def test_the_list_is_used_for_a_first_try_only(poor, serve, toy):
    server, text = serve(toy({"path": poor})), "The dog eats."
    assert "Hund" not in server.translate(text)
    assert "Hund" in server.translate(text, raw=True)
    assert "Hund" in server.translate(text, alternatives=1)
    assert "Hund speist" in server.translate(text, glossary={"eats": "speist"})


def test_a_config_key_turns_the_list_off(poor, serve, toy):
    server = serve(toy({"path": poor, "shortlist": False}))
    assert "Hund" in server.translate("The dog eats.")
    assert "uses its shortlist" not in server.log


@pytest.mark.parametrize(
    ("flags", "text", "expected"),
    [
        (("--min-speedup", 100), SENTENCES, "gains too little"),
        ((), SENTENCES[:30] * 10, "has 30 different sentences"),
        (("--target-lang", "fr"), SENTENCES, "'fr'"),
    ],
)
def test_a_refusal_leaves_nothing_behind(flags, text, expected, bundle, tmp_path):
    result = shortlist(bundle, tmp_path, *flags, text="\n".join(text))
    assert result.returncode == 1
    assert expected in result.stderr and "Traceback" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["text.txt"]


def test_an_old_runtime_says_that_it_cannot_make_a_list(bundle, runtime, runtime_env, tmp_path):
    if runtime.version.major >= 4:
        pytest.skip("this runtime can")
    assert "needs CTranslate2 4.5.0" in shortlist(bundle, tmp_path, env=runtime_env).stderr

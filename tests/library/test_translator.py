"""The Python API, with a real model."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import ct2serve
from ct2serve.core.engine import runtime
from support import serving, toy_language
from support.stamps import restamped

DOG, HUND = "The dog is small.", "Das Hund ist klein."
BOOK = "The woman reads the book and the child eats the bread."
GERMAN = "Die Frau liest das Buch, und das Kind isst das Brot im Garten."


@pytest.fixture(scope="module")
def translator(bundle):
    with ct2serve.Translator(bundle, device="cpu", beam_size=1) as opened:
        yield opened


def test_a_text_gives_a_result_and_an_iterable_gives_a_list(translator, bundle):
    one = translator.translate(DOG)
    assert (one.text, one.source, one.target, one.warnings) == (HUND, "en", "de", ())
    assert one.model == bundle.name
    several = translator.translate((text for text in [DOG, ""]), target="DE")
    assert [each.text for each in several] == [HUND, ""]
    assert translator.translate([]) == []
    assert translator.translate(f"<p>{DOG}</p>", format="html").text == f"<p>{HUND}</p>"
    assert translator.translate("The dog\nis small.", join_lines=True).text.split() == HUND.split()


def test_segments_come_if_they_are_asked_for(translator):
    text = f"{DOG} {BOOK}"
    assert translator.translate(text).segments == ()
    first, second = translator.translate(text, segments=True).segments
    assert (first.source, first.text, first.origin, first.warnings) == (DOG, HUND, "model", ())
    assert text[second.start : second.end] == BOOK and second.score < 0
    (raw,) = translator.translate(DOG, segments=True, raw=True).segments
    assert (raw.text, raw.score) == (HUND, pytest.approx(first.score, abs=1e-3))


def test_raw_mode_keeps_a_files_codes_and_says_that_it_cut_the_text(translator, tmp_path):
    (source := tmp_path / "a.json").write_text(f'["{DOG} $1 {DOG}"]')
    result = translator.translate_file(source, tmp_path / "b.json", raw=True)
    assert result.path.read_text() == f'["{HUND} $1 {HUND}"]'
    assert [each.code for each in result.warnings] == ["translated_in_parts"]


@pytest.mark.parametrize(
    ("text", "options", "code", "words"),
    [
        (DOG, {"target": "ca"}, "unsupported_language", "en into de"),
        (DOG, {"targt": "de"}, "invalid_request", "Did you mean 'target'"),
        (DOG, {"beam_size": "2"}, "invalid_request", "beam_size"),
        (DOG, {"glossary": {"dog": ""}}, "invalid_glossary", "no translation"),
        (DOG.encode(), {}, "invalid_request", "a string or a list"),
        ("a \udcff", {}, "invalid_request", "text"),
    ],
)
def test_a_mistake_raises_an_error_with_the_apis_code(translator, text, options, code, words):
    with pytest.raises(ct2serve.Error, match=words) as caught:
        translator.translate(text, **options)
    assert caught.value.code == code


def test_the_gate_applies_and_a_failed_start_leaves_no_thread(bundle, tmp_path):
    before = {thread for thread in threading.enumerate() if thread.name == "ct2serve"}
    with pytest.raises(ct2serve.Error, match="ct2serve convert") as caught:
        ct2serve.Translator(restamped(bundle, tmp_path, converter_version="9.0"))
    assert caught.value.code == "model_refused"
    with pytest.raises(ct2serve.Error, match="nearest valid key is 'device'"):
        ct2serve.Translator(bundle, devise="cpu")
    assert {thread for thread in threading.enumerate() if thread.name == "ct2serve"} == before


def test_threads_share_batches_and_each_gets_its_own_answer(bundle, monkeypatch):
    lists = toy_language.word_lists(32, 3, 5, seed=4)
    sources = [toy_language.write(words, "en") for words in lists]
    sizes, everyone, run = [], threading.Barrier(33), runtime.Ct2Engine.run

    def slow_at_first(self, asks):
        if not sizes:  # the others queue up meanwhile
            everyone.wait(60)
            threading.Event().wait(1)
        sizes.append(len(asks))
        return run(self, asks)

    def ask(text):
        everyone.wait(60)
        return translator.translate(text, raw=True).text

    with ct2serve.Translator(bundle, replicas=1) as translator, ThreadPoolExecutor(33) as pool:
        monkeypatch.setattr(runtime.Ct2Engine, "run", slow_at_first)
        pool.submit(translator.translate, DOG)
        together = list(pool.map(ask, sources))
    with ct2serve.Translator(bundle) as fresh:
        assert max(sizes) > 1
        assert together == [fresh.translate(text, raw=True).text for text in sources]
    with pytest.raises(ct2serve.Error, match="closed"):
        translator.translate(DOG)


def test_both_translators_work_inside_a_running_loop(translator, bundle, tmp_path):
    config = {"models": {"toy": {"path": bundle}}, "glossaries": {"pets": {"dog": "Wolf"}}}
    config["server"] = {"limits": {"max_texts": 1}}  # a server's limits do not apply
    path = serving.write_config(tmp_path / "models.yaml", config)

    async def main():
        async with ct2serve.AsyncTranslator(path) as twin:
            named = await twin.translate([DOG, DOG], model="toy", glossary="pets")
        return translator.translate(DOG).text, "Wolf" in named[1].text, named[0].model

    assert asyncio.run(main()) == (HUND, True, "toy")


def test_a_paragraph_in_another_language_is_named(translator):
    for text in (f"{GERMAN}\n{GERMAN}\n\n{BOOK}", f"<p>{GERMAN}</p><p>{GERMAN}</p><p>{BOOK}</p>"):
        result = translator.translate(text, source="auto", target="de")
        mixed = {each.code: each.message for each in result.warnings}["mixed_languages"]
        assert "The woman reads" in mixed


def test_a_file_appears_only_when_it_is_whole(translator, tmp_path):
    source, output = tmp_path / "a.csv", tmp_path / "b.csv"
    source.write_text(f"{DOG}\n")
    done = translator.translate_file(str(source), str(output))
    assert (done.path, output.read_text()) == (output, f"{HUND}\n")
    assert [warning.code for warning in done.warnings] == ["read_as_plain_text"]

    source.write_bytes(f"{DOG}\n".encode() + b"caf\xe9")
    for arguments, words in [((source, output), "line 2"), ((source, source), "replace the input")]:
        with pytest.raises(ct2serve.Error, match=words):
            translator.translate_file(*arguments)
    assert output.read_text() == f"{HUND}\n" and len(list(tmp_path.iterdir())) == 2


def test_it_imports_no_web_framework_or_torch_and_exits_without_a_close(bundle):
    program = f"""if True:
        import sys, ct2serve
        assert "pydantic" not in sys.modules
        translator = ct2serve.Translator({str(bundle)!r})
        print(translator.translate({DOG!r}).text, ct2serve.convert.__name__)
        print(*{{"fastapi", "starlette", "uvicorn", "torch", "transformers"}} & set(sys.modules))
    """
    done = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == (f"{HUND} convert\n\n", "", 0)


def test_convert_names_a_wrong_keyword(tmp_path):
    with pytest.raises(ct2serve.Error, match="Did you mean 'data_dir'"):
        ct2serve.convert("model.pt", output=tmp_path / "out", datadir="data")

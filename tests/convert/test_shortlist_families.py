"""Shortlists for models whose output begins with a language's token."""

import asyncio

import pytest

from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.core.local import open_model
from ct2serve.core.options import Options
from support import serving
from support.converting import assert_matches, convert_here, reference
from support.tiny_corpus import HELD_OUT, TRAINING, lines

FLAGS = {"nllb": {}, "mbart25": {"source_lang": "en_XX", "target_lang": "de,fr"}}


def one_by_one(bundle, target):
    """Each sentence is a batch, and so has a list of its own, on the same replica."""

    async def run():
        async with open_model(bundle, device="cpu", replicas=1, beam_size=1) as service:
            options = Options(source="en", target=target)
            texts = lines("en", HELD_OUT)
            return [(await service.translate([text], options))[0].text for text in texts]

    return asyncio.run(run())


def shortlist(original, folder, *flags):
    (folder / "text.txt").write_text("\n".join(lines("en", TRAINING[:200])), "utf-8")
    return serving.run(
        "shortlist", original, "--text", folder / "text.txt", "--output", folder / "copy",
        "--source-lang", "en", "--target-lang", "de", "--min-speedup", 0, *flags,
    )  # fmt: skip


@pytest.mark.parametrize(("name", "quantization"), [("nllb", "int8"), ("mbart25", "float32")])
def test_the_language_is_kept_from_batch_to_batch(name, quantization, hf_models, tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    convert_here(hf_models / name, original, quantization=quantization, **FLAGS[name])
    result = shortlist(original, tmp_path)
    assert result.returncode == 0, result.stderr
    before, after = (read_vocabulary(folder, "target") for folder in (original, copy))
    assert before != after and sorted(before) == sorted(after)

    german = zip(one_by_one(original, "de"), one_by_one(copy, "de"), strict=True)
    assert sum(old == new for old, new in german) >= 8
    assert one_by_one(copy, "fr") == one_by_one(original, "fr")
    if quantization == "float32":  # without its list, the copy is the model that transformers ran
        assert_matches(copy, reference(hf_models / name))

"""Real files of published models: OPUS-MT's configs and tokenizers, and old CTranslate2 models.

They are not part of the project. To run this, set CT2SERVE_PUBLISHED_MODELS to a folder with
copies of OPUS-MT repositories as opus-mt-*, whose weights are not needed, and with the two
transliteration models of CTranslate2's own tests as ctranslate2-old/v1-int16 and v2-int8.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from ct2serve.bundle.codec import Codecs
from ct2serve.converters.checks.samples import samples_in
from support.converting import convert_here, translate

PUBLISHED = os.environ.get("CT2SERVE_PUBLISHED_MODELS")
SMALL = {"d_model": 32, "init_std": 0.3}
for stack in ("encoder", "decoder"):
    SMALL |= {f"{stack}_layers": 1, f"{stack}_attention_heads": 4, f"{stack}_ffn_dim": 64}


def published(pattern):
    return sorted(Path(PUBLISHED).glob(pattern)) if PUBLISHED else []


@pytest.mark.parametrize("path", published("ctranslate2-old/v*-int*"))
def test_a_model_in_an_old_format_keeps_its_type(path, output):
    stamp = convert_here(path, output, source_lang="ar", target_lang="en", tokenizer="none")
    assert stamp.quantization == path.name.partition("-")[2]
    assert translate(output, ["آ ت ز م و ن"]) == ["a t z m o n"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # raised inside torch and transformers
@pytest.mark.parametrize("path", published("opus-mt-*"))
def test_a_published_folder_gives_the_tokens_of_transformers(path, tmp_path, output):
    import torch
    import transformers

    folder = shutil.copytree(path, tmp_path / path.name, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    config = json.loads((folder / "config.json").read_text()) | SMALL
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(1)
    model = transformers.MarianMTModel(transformers.MarianConfig.from_pretrained(folder)).eval()
    torch.save(model.state_dict(), folder / "pytorch_model.bin")

    stamp = convert_here(folder, output, quantization="float32")
    source, target = next(stamp.languages[0].pairs())
    codec = Codecs(output, stamp.parsed_recipe()).for_pair(source, target)
    tokenizer = transformers.MarianTokenizer.from_pretrained(folder)
    texts = [*samples_in(source), "“5 m²” — 10\u00a0000 € 🎉"]
    assert len(texts) > 1
    for text in texts:
        sent = codec.frame(codec.pieces(text))
        known = [token if token in codec.source_vocabulary else "<unk>" for token in sent]
        assert known == tokenizer.convert_ids_to_tokens(tokenizer(text).input_ids)
    assert translate(output, texts[:1], source, target)[0]

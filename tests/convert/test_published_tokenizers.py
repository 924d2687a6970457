"""The real configs and tokenizers of published OPUS-MT models, with small random weights.

Their files are not part of the project. Set CT2SERVE_PUBLISHED_MODELS to a folder that holds
copies of such repositories, as opus-mt-*, to run this. The weights are not needed.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from ct2serve.bundle.codec import Codecs
from ct2serve.converters.samples import samples_in
from support.converting import convert_here, translate

PUBLISHED = os.environ.get("CT2SERVE_PUBLISHED_MODELS")
SMALL = {"d_model": 32, "init_std": 0.3}
for stack in ("encoder", "decoder"):
    SMALL |= {f"{stack}_layers": 1, f"{stack}_attention_heads": 4, f"{stack}_ffn_dim": 64}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # raised inside torch and transformers
@pytest.mark.parametrize("path", sorted(Path(PUBLISHED).glob("opus-mt-*")) if PUBLISHED else [])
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

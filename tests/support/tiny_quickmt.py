"""A tiny model that Eole trained, exported and laid out as quickmt does for its own.

`python -m support.tiny_quickmt FOLDER NAME...` writes FOLDER/NAME for each model of `tiny_eole`.
"""

import json
import shutil
import sys
from pathlib import Path

# The keys of a published config.json. The releases that wrote those did not record themselves.
CONFIG_KEYS = {
    "add_source_bos", "add_source_eos", "bos_token", "decoder_start_token", "eos_token",
    "layer_norm_epsilon", "multi_query_attention", "unk_token",
}  # fmt: skip
CARD = """\
---
language:
- en
- de
tags:
- translation
license: cc-by-4.0
datasets:
- quickmt/quickmt-train.de-en
model-index:
- name: quickmt-en-de
  results:
  - task: {name: Translation eng-deu, type: translation, args: eng-deu}
    dataset: {name: flores101-devtest, type: flores_101, args: eng_Latn deu_Latn devtest}
    metrics:
    - {name: CHRF, type: chrf, value: 1.0}
---

# A stand-in for `quickmt-en-de`
"""
TRAINING = "transforms: [sentencepiece, filtertoolong]\n# src_suffix: not used\n"


def export(trained, folder):
    from ctranslate2.converters.eole_ct2 import EoleConverter

    EoleConverter(str(trained)).convert(str(folder), quantization="float16")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({key: config[key] for key in CONFIG_KEYS}))
    (folder / "README.md").write_text(CARD)
    (folder / "eole-config.yaml").write_text(TRAINING)
    for subfolder in ("eole-model", ".ipynb_checkpoints"):
        (folder / subfolder).mkdir()
    shutil.copy(folder / "config.json", folder / ".ipynb_checkpoints" / "config-checkpoint.json")
    for name in ("config.json", "model.00.safetensors", "vocab.json"):
        shutil.copy(trained / name, folder / "eole-model")
    for side, language in (("src", "en"), ("tgt", "de")):
        tokenizer = shutil.copy(trained / f"{side}.spm.model", folder)
        shutil.copy(tokenizer, folder / "eole-model" / f"{language}.spm.model")
    shutil.copy(trained / "reference.json", folder)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        export(Path(sys.argv[1]).with_name("tiny_eole") / name, Path(sys.argv[1], name))

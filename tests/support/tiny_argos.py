"""`python -m support.tiny_argos PACKAGE` writes Argos Translate's own answers for a package."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from support.tiny_corpus import COMPARED, lines, write_reference


def answer(folder):
    # Its sentence splitters need stanza and spaCy, and are not under test.
    sys.modules.update({"argostranslate.sbd": mock.Mock(), "torch": None, "transformers": None})
    for name in ("DATA", "CONFIG", "CACHE"):
        os.environ[f"XDG_{name}_HOME"] = str(folder.parents[1] / "argos-home")
    import ctranslate2
    from argostranslate import package, settings, translate

    settings.beam_size = 1
    loaded, translator = package.Package(folder), ctranslate2.Translator(str(folder / "model"))
    whole = SimpleNamespace(split_sentences=lambda text: [text])
    end = ["</s>"] * json.loads((folder / "model/config.json").read_text())["add_source_eos"]

    def answers(limit):
        search = partial(translator.translate_batch, max_decoding_length=limit)
        limited = SimpleNamespace(translate_batch=search)
        for text in lines("en", COMPARED):
            (best,) = translate.apply_packaged_translation(loaded, text, limited, whole, 1)
            tokens = [*loaded.tokenizer.encode(text), *end]
            row = {"text": text, "tokens": tokens, "translation": best.value}
            yield row | {"source": "en", "target": "de"}

    write_reference(folder, answers)


if __name__ == "__main__":
    answer(Path(sys.argv[1]))

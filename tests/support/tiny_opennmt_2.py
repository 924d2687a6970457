"""`python -m support.tiny_opennmt_2 FOLDER`: a tiny model, trained and run by OpenNMT-py 2."""

import sys
from pathlib import Path
from types import ModuleType

from support.tiny_corpus import HELD_OUT, lines, train_sentencepiece, write_reference
from support.tiny_opennmt import MODEL, STEPS, command, train


def make(folder):
    sys.modules.setdefault("requests", ModuleType("requests"))  # torchtext's, for downloads
    folder.mkdir()
    processor = train_sentencepiece(folder / "joint.model", ["en", "de"])

    def tokenize(text):
        return processor.encode(text, out_type=str)

    settings = {k: v for k, v in MODEL.items() if k not in ("hidden_size", "num_workers")}
    settings |= {"rnn_size": 32, "max_generator_batches": 0, "pool_factor": 8}
    settings |= {f"{side}_subword_model": f"{folder}/joint.model" for side in ("src", "tgt")}
    work = train(folder, tokenize, {}, settings | {"transforms": ["sentencepiece"]})

    texts = lines("en", HELD_OUT)
    (work / "test").write_text("".join(" ".join(tokenize(t)) + "\n" for t in texts), "utf-8")
    config = {"model": f"{folder}/model_step_{STEPS}.pt", "src": f"{work}/test", "beam_size": 1}
    command("translate", config | {"output": f"{work}/out"}, work / "translate.yaml")
    outputs = (work / "out").read_text("utf-8").splitlines()
    rows = [
        {"text": text, "tokens": tokenize(text), "translation": processor.decode(output.split())}
        for text, output in zip(texts, outputs, strict=True)
    ]
    write_reference(folder, [row | {"source": "en", "target": "de"} for row in rows])


if __name__ == "__main__":
    make(Path(sys.argv[1]))

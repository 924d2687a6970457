"""`python -m support.tiny_opennmt_2 FOLDER`: a tiny model, trained and run by OpenNMT-py 2."""

import sys
from pathlib import Path
from types import ModuleType

from support.tiny_corpus import COMPARED, lines, train_sentencepiece, write_reference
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

    texts = lines("en", COMPARED)
    (work / "test").write_text("".join(" ".join(tokenize(t)) + "\n" for t in texts), "utf-8")
    config = {"model": f"{folder}/model_step_{STEPS}.pt", "src": f"{work}/test", "beam_size": 1}

    def answers(limit):
        settings = config | {"output": f"{work}/out", "max_length": limit}
        command("translate", settings, work / "translate.yaml")
        outputs = (work / "out").read_text("utf-8").splitlines()
        for text, output in zip(texts, outputs, strict=True):
            yield {
                "source": "en",
                "target": "de",
                "text": text,
                "tokens": tokenize(text),
                "translation": processor.decode(output.split()),
            }

    write_reference(folder, answers)


if __name__ == "__main__":
    make(Path(sys.argv[1]))

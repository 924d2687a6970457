"""Tiny models, trained and run by OpenNMT-py's own commands.

`python -m support.tiny_opennmt FOLDER NAME...` writes FOLDER/NAME for each.
"""

import collections
import importlib
import io
import json
import os
import shutil
import sys
from pathlib import Path

from ct2serve.converters.scripts.opennmt_original import import_opennmt
from support.tiny_corpus import COMPARED, lines, train_sentencepiece, write_reference

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # it predates that default

STEPS = 200
MODEL = {
    "encoder_type": "transformer", "decoder_type": "transformer", "layers": 1, "heads": 4,
    "hidden_size": 32, "word_vec_size": 32, "transformer_ff": 64, "position_encoding": True,
    "dropout": [0.0], "attention_dropout": [0.0], "optim": "adam", "learning_rate": 0.008,
    "param_init": 0, "param_init_glorot": True, "batch_size": 32, "bucket_size": 2048,
    "num_workers": 0, "train_steps": STEPS, "seed": 1,
}  # fmt: skip


def command(name, config, path):
    path.write_text(json.dumps(config))
    module = importlib.import_module(f"onmt.bin.{name}")
    getattr(module, name)(module._get_parser().parse_args(["-config", str(path)]))


def train(folder, tokenize, affixes, settings):
    work = folder / "work"
    work.mkdir()
    for side, code in (("src", "en"), ("tgt", "de")):
        (work / side).write_text("\n".join(lines(code)) + "\n", "utf-8")
        counts = collections.Counter(t for line in lines(code) for t in tokenize(line))
        rows = (f"{token}\t{count}\n" for token, count in counts.items())
        (work / f"{side}.vocab").write_text("".join(rows), "utf-8")
    corpus = {"path_src": f"{work}/src", "path_tgt": f"{work}/tgt", **affixes}
    files = {f"{side}_vocab": f"{work}/{side}.vocab" for side in ("src", "tgt")}
    config = {"data": {"corpus": corpus}, "save_model": f"{folder}/model", **files}
    command("train", config | settings, work / "train.yaml")
    return work


def make(folder, tokenize, shared, affixes, model):
    """`shared` is what training and translation must both be told."""
    work = train(folder, tokenize, affixes, MODEL | shared | model)
    texts = lines("en", COMPARED)
    (work / "test").write_text("\n".join(texts) + "\n", "utf-8")
    config = {"model": f"{folder}/model_step_{STEPS}.pt", "src": f"{work}/test", "beam_size": 1}
    config |= {"output": f"{work}/out", "max_length_ratio": 0}
    config |= {"tgt_file_prefix": True} if affixes else {}
    before, after = (affixes.get(key, "").split() for key in ("src_prefix", "src_suffix"))

    def answers(limit):
        settings = config | shared | affixes | {"max_length": limit}
        command("translate", settings, work / "translate.yaml")
        outputs = (work / "out").read_text("utf-8").splitlines()
        for text, translation in zip(texts, outputs, strict=True):
            yield {
                "source": "en",
                "target": "de",
                "text": text,
                "tokens": [*before, *tokenize(text), *after],
                "translation": translation,
            }

    write_reference(folder, answers)
    shutil.rmtree(work)


def prefixed(folder):
    """SentencePiece, with tokens before and after, as a fine-tuned NLLB has them."""
    processor = train_sentencepiece(folder / "joint.model", ["en", "de"])
    shared = {f"{side}_subword_model": f"{folder}/joint.model" for side in ("src", "tgt")}
    shared["transforms"] = ["sentencepiece", "suffix", "prefix"]
    affixes = {"src_prefix": "<from_en>", "src_suffix": "</s>", "tgt_prefix": "<de>"}
    model = {"self_attn_type": "scaled-dot-flash"}
    make(folder, lambda text: processor.encode(text, out_type=str), shared, affixes, model)


def joiners(folder):
    """The OpenNMT tokenizer with BPE and case marks, and relative positions."""
    import pyonmttok
    from subword_nmt.learn_bpe import learn_bpe

    text = " ".join(lines("en") + lines("de")).lower().replace(".", "")
    with (folder / "bpe.codes").open("w", encoding="utf-8") as codes:
        learn_bpe(io.StringIO(text), codes, 150)
    options = {"mode": "aggressive", "joiner_annotate": True, "case_markup": True}
    shared = {"transforms": ["onmt_tokenize"]}
    for side in ("src", "tgt"):
        shared[f"{side}_subword_type"] = "bpe"
        shared[f"{side}_subword_model"] = f"{folder}/bpe.codes"
        shared[f"{side}_onmttok_kwargs"] = repr(options)
    tokenizer = pyonmttok.Tokenizer(bpe_model_path=f"{folder}/bpe.codes", **options)
    model = {"position_encoding": False, "max_relative_positions": 8, "add_qkvbias": True}
    make(folder, tokenizer, shared, {}, model)


if __name__ == "__main__":
    import_opennmt()
    for name in sys.argv[2:]:
        Path(sys.argv[1], name).mkdir(parents=True)
        globals()[name](Path(sys.argv[1], name))

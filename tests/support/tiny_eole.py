"""Tiny models, trained and run by Eole itself.

`python -m support.tiny_eole FOLDER NAME...` writes FOLDER/NAME for each.
"""

import shutil
import sys
from pathlib import Path
from unittest import mock

from support.tiny_corpus import COMPARED, lines, pieces, train_sentencepiece, write_reference

STEPS = 300
MODEL = {
    "architecture": "transformer",
    "layers": 1,
    "heads": 4,
    "hidden_size": 32,
    "transformer_ff": 64,
}
TRAINING = {
    "dropout": [0.0], "attention_dropout": [0.0], "optim": "adam", "learning_rate": 0.004,
    "param_init_method": "xavier_uniform", "batch_size": 32, "bucket_size": 2048, "num_workers": 0,
    "train_steps": STEPS, "self_attn_backend": "pytorch",
    "compute_dtype": "fp32",
}  # fmt: skip


def make(folder, languages, model, affixes):
    """`languages` are those of each side's SentencePiece model."""
    from eole.bin.run.predict import predict
    from eole.bin.run.train import train
    from eole.config.run import PredictConfig, TrainConfig

    work = folder / "work"
    work.mkdir()
    files, subwords, processors = {}, {}, {}
    for side, code, own in zip(("src", "tgt"), ("en", "de"), languages, strict=True):
        (work / side).write_text("\n".join(lines(code)) + "\n", "utf-8")
        path = work / f"{'joint' if len(own) > 1 else side}.spm.model"
        processors[side] = train_sentencepiece(path, own)
        tokens = [*pieces(processors[side])[3:], "<de>"]
        (work / f"{side}.vocab").write_text("\n".join(tokens), "utf-8")
        files[f"{side}_vocab"] = f"{work}/{side}.vocab"
        subwords[f"{side}_subword_model"] = str(path)
    corpus = {"path_src": f"{work}/src", "path_tgt": f"{work}/tgt"}
    corpus |= {key: value for own in affixes.values() for key, value in own.items()}
    train(
        TrainConfig(
            data={"corpus": corpus},
            transforms=["sentencepiece", *affixes],
            transforms_configs={"sentencepiece": subwords, **affixes},
            share_vocab=model.get("share_embeddings", False),
            model=MODEL | model,
            training=TRAINING | {"model_path": str(folder)},
            seed=1,
            **files,
        )
    )
    texts = lines("en", COMPARED)
    (work / "test").write_text("\n".join(texts) + "\n", "utf-8")
    before = corpus.get("src_prefix", "").split()

    def answers(limit):
        predict(
            PredictConfig(
                model_path=str(folder),
                src=f"{work}/test",
                output=f"{work}/out",
                beam_size=1,
                top_k=1,
                max_length=limit,
                max_length_ratio=0,
                self_attn_backend="pytorch",
                tgt_file_prefix=bool(affixes),
            )
        )
        outputs = (work / "out").read_text("utf-8").splitlines()
        for text, translation in zip(texts, outputs, strict=True):
            yield {
                "source": "en",
                "target": "de",
                "text": text,
                "tokens": [*before, *processors["src"].encode(text, out_type=str)],
                "translation": translation,
            }

    write_reference(folder, answers)
    shutil.rmtree(work)


def plain(folder):
    """A tokenizer for each side, sinusoidal positions and GELU."""
    model = {"mlp_activation_fn": "gelu", "add_ffnbias": True, "share_decoder_embeddings": True}
    make(folder, (["en"], ["de"]), model | {"embeddings": {"word_vec_size": 32}}, {})


def modern(folder):
    """Shared embeddings, relative positions, RMS norm, a gate, and prefixes on both sides."""
    from eole.modules.rmsnorm import RMSNorm

    embeddings = {"word_vec_size": 32, "position_encoding_type": "Relative", "n_positions": 8}
    model = {"mlp_activation_fn": "gated-silu", "layer_norm": "rms", "add_qkvbias": True}
    model |= {"share_embeddings": True, "embeddings": embeddings, "norm_eps": 1e-6}
    model["add_final_linear_bias"] = (
        False  # left out, Eole would load another model than it trained
    )
    affixes = {"prefix": {"src_prefix": "<from_en>", "tgt_prefix": "<de>"}}
    build = RMSNorm.__init__

    def build_with_ones(self, *arguments, **options):  # Eole leaves this weight uninitialised
        build(self, *arguments, **options)
        self.weight.data.fill_(1)

    with mock.patch.object(RMSNorm, "__init__", build_with_ones):
        make(folder, (["en", "de"],) * 2, model, affixes)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        Path(sys.argv[1], name).mkdir(parents=True)
        globals()[name](Path(sys.argv[1], name))

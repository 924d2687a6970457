"""A tiny English-to-German Transformer, trained and run by real fairseq in a subprocess."""

import argparse
import io
import json
import random
import sys
from pathlib import Path

from support.tiny_corpus import run_module
from support.toy_language import WORDS, word_lists, write

__all__ = ["WORDS", "make_checkpoint"]

POSITIONS = 128
SIZE = [
    "--encoder-layers=1", "--decoder-layers=1", "--encoder-embed-dim=64", "--decoder-embed-dim=64",
    "--encoder-ffn-embed-dim=64", "--decoder-ffn-embed-dim=64", "--encoder-attention-heads=4",
    "--decoder-attention-heads=4", "--dropout=0", f"--max-source-positions={POSITIONS}",
    f"--max-target-positions={POSITIONS}",
]  # fmt: skip


def run_with_fairseq(module, *arguments):
    from ct2serve.converters.tools.toolchain import prepare_fairseq

    run_module(module, *arguments, packages=[prepare_fairseq()])


def make_checkpoint(folder: Path) -> Path:
    """Also writes the dictionaries, the BPE codes and reference.json, a list of
    [source, fairseq's greedy translation]."""
    folder.mkdir(parents=True, exist_ok=True)
    run_with_fairseq("support.tiny_fairseq", folder)
    return folder / "checkpoint.pt"


def parse(folder, *flags):
    from fairseq import options

    return options.parse_args_and_arch(options.get_training_parser(), [str(folder), *flags, *SIZE])


def collate(rows, left_pad=False):
    from fairseq.data.data_utils import collate_tokens

    return collate_tokens(rows, pad_idx=1, eos_idx=2, left_pad=left_pad)


def train(model, batches, steps):
    """`batches()` gives the model's input, with `prev_output_tokens`, and its target.

    fairseq's own trainer needs its compiled parts, which the toolchain does not have.
    """
    import torch

    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.012, total_steps=steps)
    for _ in range(steps):
        net_input, target = batches()
        logits = model(**net_input)[0]
        loss = torch.nn.functional.cross_entropy(logits.transpose(1, 2), target, ignore_index=1)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    model.eval()


def save(path, args, model):
    """The layout in which fairseq 0.12 saves."""
    import torch
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from omegaconf import OmegaConf

    cfg = OmegaConf.to_container(convert_namespace_to_omegaconf(args), enum_to_str=True)
    torch.save({"args": None, "cfg": cfg, "model": model.state_dict(), "extra_state": {}}, path)


def _make(folder):
    from ct2serve.converters.scripts.fairseq_import import import_fairseq

    fairseq = import_fairseq()
    import torch
    from fairseq.data.encoders.moses_tokenizer import MosesTokenizer, MosesTokenizerConfig
    from fairseq.data.encoders.subword_nmt_bpe import SubwordNMTBPE
    from subword_nmt.learn_bpe import learn_bpe

    torch.manual_seed(1)
    rng = random.Random(1)
    # "unhappy" is left out of the merges, so that one word has several pieces.
    whole = [word for pair in WORDS.items() if pair[0] != "unhappy" for word in pair]
    corpus = " ".join([*whole, *map(str.capitalize, whole), "unx Unx uny Uny"])
    with (folder / "bpecodes").open("w", encoding="utf-8") as codes:
        learn_bpe(io.StringIO(corpus), codes, 1000, min_frequency=1)
    bpe = SubwordNMTBPE(argparse.Namespace(bpe_codes=str(folder / "bpecodes"), bpe_separator="@@"))
    moses = MosesTokenizer(MosesTokenizerConfig(source_lang="en", target_lang="de"))

    lists = [(words, rng.choice("....?!")) for words in word_lists(4000, 1, 12, seed=1)]
    rows = {}
    for language in ("en", "de"):
        lines = [bpe.encode(write(words, language, f" {end}")) for words, end in lists]
        dictionary = fairseq.data.Dictionary()
        rows[language] = [dictionary.encode_line(line).long() for line in lines]
        for mark in ("@-@", "&apos;", "&quot;", ","):
            dictionary.add_symbol(mark)
        dictionary.save(str(folder / f"dict.{language}.txt"))

    args = parse(folder, "--arch=transformer", "--source-lang=en", "--target-lang=de")
    task = fairseq.tasks.setup_task(args)
    model = task.build_model(args)

    def source(sentences):
        lengths = torch.tensor([len(row) for row in sentences])
        return {"src_tokens": collate(sentences, left_pad=True), "src_lengths": lengths}

    def batches():
        chosen = rng.sample(range(len(lists)), 48)
        targets = [rows["de"][index] for index in chosen]
        shifted = {"prev_output_tokens": collate([row.roll(1) for row in targets])}
        return source([rows["en"][index] for index in chosen]) | shifted, collate(targets)

    train(model, batches, 700)
    save(folder / "checkpoint.pt", args, model)

    texts = [write(words, "en") for words in word_lists(240, 3, 10, seed=2)]
    encode = task.source_dictionary.encode_line
    ids = [encode(bpe.encode(moses.encode(text)), add_if_not_exist=False).long() for text in texts]
    generator = task.build_generator([model], argparse.Namespace(beam=1, max_len_b=60))
    found = task.inference_step(generator, [model], {"net_input": source(ids)})
    outputs = [task.target_dictionary.string(best["tokens"]) for best, *_ in found]
    pairs = [[t, moses.decode(bpe.decode(o))] for t, o in zip(texts, outputs, strict=True)]
    assert len({output for _, output in pairs}) == len(pairs), "the model did not learn the task"
    (folder / "reference.json").write_text(json.dumps(pairs), encoding="utf-8")


if __name__ == "__main__":
    _make(Path(sys.argv[1]))

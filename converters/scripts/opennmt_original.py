"""Translates greedily with OpenNMT-py 3, for `--check`."""

import importlib
import os
import sys
from types import ModuleType
from typing import Any
from unittest import mock

import torch

from ct2serve.converters.scripts.checkpoints import load_checkpoint, opennmt_vocabularies

_BATCH = 16


def import_opennmt() -> Any:
    """Import OpenNMT-py, with stubs for the packages that it needs only to clean training data."""
    for name in ("ahocorasick", "fasttext", "rapidfuzz", "spacy"):
        stub = sys.modules[name] = ModuleType(name)
        stub.__dict__.update(fuzz=None, process=None)
    for name in ("bin.translate", "translate.translator", "inputters.text_utils", "transforms"):
        importlib.import_module(f"onmt.{name}")
    return sys.modules["onmt"]


def _upgrade(state: dict[str, Any]) -> None:
    """Give a checkpoint of OpenNMT-py 1 or 2 the names that 3 uses."""
    if isinstance(state["vocab"], dict) and "data_task" in state["vocab"]:
        return
    source, target = opennmt_vocabularies(state["vocab"])
    state["vocab"] = {"src": source, "tgt": target, "data_task": "seq2seq"}
    opt = state["opt"]
    opt.hidden_size, opt.add_qkvbias = opt.rnn_size, True
    opt.enc_hid_size, opt.dec_hid_size = opt.enc_rnn_size, opt.dec_rnn_size


def main(
    path: str,
    unsafe: bool,
    argv: list[str],
    texts: list[str],
    before: list[str],
    after: list[str],
    prefix: list[str],
    limit: int,
) -> list[dict[str, Any]]:
    onmt = import_opennmt()
    state = load_checkpoint(path, unsafe)
    _upgrade(state)
    parser = onmt.bin.translate._get_parser()
    greedy = ["--beam_size=1", f"--max_length={limit + len(prefix)}", "--max_length_ratio=0"]
    greedy += ["--self_attn_type=scaled-dot", *["--tgt_file_prefix"] * bool(prefix)]
    opt = parser.parse_args(["--model", path, "--src=", f"--output={os.devnull}", *greedy, *argv])
    opt.share_vocab = False
    parser._get_all_transform_translate(opt)
    parser._validate_transforms_opts(opt)
    with mock.patch.object(torch, "load", return_value=state):
        translator = onmt.translate.translator.build_translator(opt, report_score=False)
    vocabs, text_utils = translator.vocabs, onmt.inputters.text_utils
    classes = onmt.transforms.get_transforms_cls(opt._all_transform)
    transform = next(iter(onmt.transforms.make_transforms(opt, classes, vocabs).values()), None)

    def example(index: int, text: str) -> Any:
        tokens = text.split(" ")
        if transform:
            tokens = transform.apply({"src": tokens, "tgt": None})["src"]
        source = {"src": " ".join([*before, *tokens, *after])}
        target = {"tgt": " ".join(prefix)} if prefix else None
        fields = {"src": source, "tgt": target, "cid": "check", "cid_line_number": index}
        return text_utils.numericalize(vocabs, fields), index

    answers: list[dict[str, Any]] = []
    for first in range(0, len(texts), _BATCH):
        examples = [example(*row) for row in enumerate(texts[first : first + _BATCH])]
        batch = text_utils.tensorify(vocabs, examples, "cpu")
        predictions = translator.translate_batch(batch, attn_debug=False)["predictions"]
        for (fields, _), (best, *_) in zip(examples, predictions, strict=True):
            tokens = [vocabs["tgt"].lookup_index(i) for i in best.tolist()[len(prefix) :]]
            tokens = [token for token in tokens if token not in ("</s>", "<unk>")]
            answers.append(
                {
                    "tokens": [vocabs["src"].lookup_index(i) for i in fields["src"]["src_ids"]],
                    "text": transform.apply_reverse(tokens) if transform else " ".join(tokens),
                }
            )
    return answers

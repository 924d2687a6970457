"""Translates greedily with fairseq, through the checkpoint's own task, for `--check`."""

import argparse
from typing import Any

import torch

from ct2serve.converters.scripts.fairseq_convert import prepared_args, read_weights
from ct2serve.converters.scripts.fairseq_import import import_fairseq

_BATCH = 16


class _FairseqTokenizer:
    """fairseq's own tokenizers, set up as a token recipe says."""

    def __init__(self, spec: dict[str, Any], language: str) -> None:
        from fairseq.data import encoders

        self._spec, self._language = spec, language
        settings = argparse.Namespace(
            tokenizer="moses" if spec["moses"] else None,
            source_lang=language,
            target_lang=language,
            moses_no_dash_splits=not spec["split_dashes"],
            moses_no_escape=not spec["escape"],
            bpe={"sentencepiece": "sentencepiece", "bpe": "subword_nmt"}.get(spec["type"]),
            sentencepiece_model=spec["model"],
            bpe_codes=spec["codes"],
            bpe_separator="@@",
        )
        self._words, self._bpe = encoders.build_tokenizer(settings), encoders.build_bpe(settings)

    def encode(self, text: str) -> str:
        if self._spec["normalize"]:
            from sacremoses import MosesPunctNormalizer

            text = MosesPunctNormalizer(self._language).normalize(text)
        text = self._words.encode(text) if self._words else text
        text = text.lower() if self._spec["lowercase"] else text
        return str(self._bpe.encode(text)) if self._bpe else text

    def decode(self, text: str) -> str:
        text = self._bpe.decode(text) if self._bpe else text
        return str(self._words.decode(text)) if self._words else text


def main(
    path: str,
    unsafe: bool,
    options: dict[str, Any],
    user_dir: str | None,
    tokenizers: list[tuple[dict[str, Any], str]],
    added: list[str],
    texts: list[str],
    limit: int,
) -> list[dict[str, Any]]:
    fairseq = import_fairseq()
    args = prepared_args(fairseq, options, user_dir)
    task = fairseq.tasks.setup_task(args)
    vars(task).setdefault("args", args)  # the mBART task reads it, and 0.12.2 forgets to set it
    source, target = task.source_dictionary, task.target_dictionary
    for token in added:  # the task added its own tokens, but not those of a fork such as NLLB's
        source.add_symbol(token)
        target.add_symbol(token)
    model = task.build_model(args).eval()
    model.load_state_dict(read_weights(path, unsafe))
    generator = task.build_generator([model], argparse.Namespace(beam=1, max_len_b=limit + 2))
    reader, writer = (_FairseqTokenizer(*side) for side in tokenizers)
    control = {target.bos(), target.eos(), *map(target.index, added)}

    answers: list[dict[str, Any]] = []
    for first in range(0, len(texts), _BATCH):
        start = "<s> " * bool(options.get("prepend_bos"))  # as in training
        lines = [start + reader.encode(text) for text in texts[first : first + _BATCH]]
        rows = [source.encode_line(line, add_if_not_exist=False).long() for line in lines]
        dataset = task.build_dataset_for_inference(rows, [len(row) for row in rows])
        dataset.ordered_indices()  # a multilingual dataset has no items before this
        batch = dataset.collater([dataset[index] for index in range(len(rows))])
        with torch.no_grad():
            found = task.inference_step(generator, [model], batch)
        for index in batch["id"].argsort().tolist():
            ids = [i for i in found[index][0]["tokens"].tolist() if i not in control][:limit]
            sent = batch["net_input"]["src_tokens"][index].tolist()
            answers.append(
                {
                    "tokens": [source[i] for i in sent if i != source.pad()],
                    "text": writer.decode(" ".join(target[i] for i in ids if i != target.unk())),
                }
            )
    return answers

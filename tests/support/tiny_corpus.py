"""Text, subword models and a training loop for the tiny models of every family."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

from support.toy_language import TABLES, word_lists, write

_SEEN = word_lists(1500, 2, 4, seed=3)
TRAINING, HELD_OUT = _SEEN[:-12], _SEEN[-12:]
# What each framework and its bundle both translate. Only long sentences reach the late positions.
COMPARED = HELD_OUT + [word_lists(1, length, length, seed=length)[0] for length in (9, 14, 20)]
_OUTPUT_LIMIT = 24  # tokens


def lines(language, lists=TRAINING):
    return [write(words, language) for words in lists]


def train_sentencepiece(path, languages=tuple(TABLES), model_type="unigram", **options):
    import sentencepiece

    written = io.BytesIO()
    text = [line for language in languages for line in lines(language)]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=map(options.pop("rewrite", str), text),
        model_writer=written,
        model_type=model_type,
        vocab_size=110 * len(languages),
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(written.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())


def pieces(processor):
    return processor.id_to_piece(list(range(len(processor))))


def fit(model, loss, steps=120):
    """Enough for the output to follow the input and the language, not to get it right."""
    import torch

    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.012, total_steps=steps)
    model.train()
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    model.eval()


def write_reference(folder, answers):
    """`answers(limit)` gives the framework's rows, with outputs of at most that many tokens.

    Each row has a source and a target language, a text, and the framework's own `tokens` and
    `translation` for it. The row is marked `cut` if a higher limit gives another translation.
    """
    both = zip(list(answers(_OUTPUT_LIMIT)), answers(_OUTPUT_LIMIT + 4), strict=True)
    rows = [row | {"cut": row != longer} for row, longer in both]
    by_target = {}
    for row in rows:
        if row["text"] in lines("en", HELD_OUT):
            by_target.setdefault(row["target"], []).append(row["translation"])
    for translations in by_target.values():
        assert len(set(translations)) > len(translations) / 2, f"ignores its input: {translations}"
    for same_text in zip(*by_target.values(), strict=True):
        assert len(set(same_text)) == len(same_text), f"ignores the language: {same_text}"
    (folder / "reference.json").write_text(json.dumps(rows), encoding="utf-8")


def install(folder, *requirements):
    """Libraries that only one test needs, without the heavy ones that they ask for."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "install", "--no-deps", "--python", sys.executable]
    subprocess.run([*command, "--target", folder, *requirements], check=True)
    return folder


def run_module(module, *arguments, packages=()):
    inherited = os.environ.get("PYTHONPATH")
    path = os.pathsep.join(
        map(str, filter(None, [*packages, Path(__file__).parents[1], inherited]))
    )
    result = subprocess.run(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path, "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr

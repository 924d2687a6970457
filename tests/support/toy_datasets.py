"""Datasets in the toy language, and ways to stop a run in its middle."""

import json

from support import toy_language


def sentences(count, language="en"):
    return [
        toy_language.write(words, language) for words in toy_language.word_lists(count, 3, 5, 1)
    ]


def write_jsonl(path, texts, bad_every=None):
    """Every hundredth record has a word that gets a warning. Every `bad_every`th is cut off."""
    lines = []
    for number, text in enumerate(texts, 1):
        line = json.dumps({"id": number, "text": "東京" if number % 100 == 0 else text})
        lines.append(line[:-5] if bad_every and number % bad_every == 0 else line)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines() if line.endswith("}")]

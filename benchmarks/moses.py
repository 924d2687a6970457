"""Our Moses tokenizer and detokenizer against sacremoses's own: equal results, and the time.

    python benchmarks/moses.py FILE...

Each file has a sentence on each line, and its language as its suffix, such as newstest2019.fr.
Ours starts with nothing remembered. Exits with 1 if any line differs.
"""

import argparse
import functools
import sys
import time
from pathlib import Path

from sacremoses import MosesDetokenizer, MosesTokenizer

from ct2serve.bundle.tokenizers.moses import WordJoiner, WordSplitter
from ct2serve.workflows.sentences import read_sentences


def timed(function, inputs):
    started = time.process_time()
    return [function(each) for each in inputs], time.process_time() - started


def differences(label, ours, theirs, inputs):
    (found, seconds), (expected, their_seconds) = timed(ours, inputs), timed(theirs, inputs)
    wrong = sum(a != b for a, b in zip(found, expected, strict=True))
    print(
        f"{label}: {wrong} of {len(inputs):,} lines differ; {seconds / len(inputs) * 1e6:.0f} µs "
        f"a line, {seconds / their_seconds:.3f} of sacremoses's time"
    )
    return wrong


def compare(path):
    language, lines = path.suffix[1:], read_sentences(path)
    splitter, joiner = WordSplitter(language, True, True), WordJoiner(language, True)
    tokenize = functools.partial(MosesTokenizer(language).tokenize, aggressive_dash_splits=True)
    tokens = [splitter.split(line).split() for line in lines]
    splitter = WordSplitter(language, True, True)
    return differences(
        f"{path.name}, tokenising", lambda line: splitter.split(line).split(), tokenize, lines
    ) + differences(
        f"{path.name}, detokenising",
        lambda words: joiner.join(" ".join(words)),
        MosesDetokenizer(language).detokenize,
        tokens,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    return bool(sum(map(compare, parser.parse_args().files)))


if __name__ == "__main__":
    sys.exit(main())

"""Which source word each target word comes from, by the model's attention."""

import bisect
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.tokenizers import Tokenizer

# The rest of a character that SentencePiece spells in bytes, and pyonmttok's end of capitals.
_TRAILING = re.compile(r"<0x[89AB][0-9A-F]>|.?｟mrk_end_case_region_U｠.?")


class Alignment(NamedTuple):
    pairs: str  # "0-0 1-2": source word and target word, from 0
    scores: str  # "0-0.93 2-0.5": target word and weight, for each of its tokens


def align(
    source: Sequence[str], target: Sequence[str], weights: Sequence[Sequence[float]], codec: Codec
) -> Alignment:
    """`weights` has a row for each target token, and a column for each source token."""
    source_words = word_numbers(source, codec.source_tokenizer)
    target_words = word_numbers(target, codec.target_tokenizer)
    pairs, scores = set(), []
    for word, row in zip(target_words, weights, strict=True):
        most = max(row)
        pairs.add((source_words[row.index(most)], word))
        scores.append(f"{word}-{most / (sum(row) or 1):.5f}")
    return Alignment(" ".join(f"{s}-{t}" for s, t in sorted(pairs)), " ".join(scores))


def word_numbers(tokens: Sequence[str], tokenizer: Tokenizer) -> list[int]:
    """For each token, its word in the decoded text, whichever way the tokenizer marks words.

    Visible characters are counted: in `▁The ▁ga te`, `te` starts at the sixth, and the second
    word holds the fourth to the seventh. A token that shows nothing belongs to what follows.
    """
    ends = list(itertools.accumulate(map(len, tokenizer.decode(tokens).split())))
    numbers: list[int] = []
    seen = 0
    for token in tokens:
        if numbers and _TRAILING.fullmatch(token):
            numbers.append(numbers[-1])
            continue
        numbers.append(bisect.bisect_right(ends, seen, hi=max(len(ends) - 1, 0)))
        seen += sum(map(len, tokenizer.decode([token]).split()))
    return numbers

"""The characters to which the pipeline gives a meaning of its own."""

import re
from collections.abc import Iterator

from ct2serve.bundle.errors import TooLarge, quoted

# Noncharacters, which Unicode sets aside for a program's own use.
WORD = "\ufdd0"  # a span that plays a word's part, such as a URL
ORDERED = "\ufdd1"  # a span that must keep its order among its kind, such as `%s`
ORNAMENT = "\ufdd2"  # a span that is left out at a sentence's edge, such as an emoji
TAG = "\ufdd3"  # markup that the model never sees
BREAK = "\n"  # the reading of markup that ends a sentence

# Inside one sentence each span gets a stand-in: a character of its own, from the block of its kind.
FIRST_STAND_IN = {WORD: 0xF0000, ORNAMENT: 0xF0000, ORDERED: 0xF1000}
FIRST_FOREIGN = 0xF2000  # words that the model cannot read
STAND_IN = re.compile("[\U000f0000-\U000f2fff]")
ORDERED_STAND_IN = re.compile("[\U000f1000-\U000f1fff]")
RESERVED = re.compile("[\ufdd0-\ufdd3\U000f0000-\U000f2fff]")
SURROGATE = re.compile("[\ud800-\udfff]")  # half of a pair, which is no character
LINE_END = re.compile(r"\r\n?|\n")
LINE = re.compile(r"[^\r\n]+")
# The characters that hold the place of a code, or of a range that is translated separately.
PRIVATE_USE = re.compile("[\U00100000-\U0010fffd]")
_NOT_SHOWN = re.compile(rf"{STAND_IN.pattern}|({PRIVATE_USE.pattern})(?:\d+\1)?")


def unused_characters(text: str) -> Iterator[str]:
    """The characters of `PRIVATE_USE` that the text does not have, and so can be given."""
    taken = set(PRIVATE_USE.findall(text))
    yield from (each for each in map(chr, range(0x100000, 0x10FFFE)) if each not in taken)
    message = "A paragraph has more than 65,000 pieces of formatting, which is the limit. Split it."
    raise TooLarge("document_too_large", message)


def excerpt(text: str) -> str:
    """A text as a warning quotes it, with an ellipsis for each stand-in and code."""
    return quoted(_NOT_SHOWN.sub("…", text))

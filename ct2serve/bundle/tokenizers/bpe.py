"""Byte-pair encoding with `@@` marks, from subword-nmt or fastBPE codes."""

import io
from collections.abc import Sequence
from pathlib import Path

from subword_nmt.apply_bpe import BPE

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.recipe import TokenizerSpec

_MARK = "@@"
_LONGEST_WORD = 256  # merging is quadratic in a word's length
_CACHED_WORDS = 50_000


def read_codes(path: Path) -> str:
    """The merges, in the form that subword-nmt reads.

    fastBPE adds a count to each row and writes no header, but merges as subword-nmt's version 0.2
    does, so it is given that header. A two-column file with no header is version 0.1, and is left
    without one.
    """
    lines = read_text(path, "BPE codes file").split("\n")
    # Only ASCII space separates columns: a no-break space can be half of a merge.
    rows = [(n, line.strip(" \t").split(" ")) for n, line in enumerate(lines, 1) if line.strip()]
    header = []
    if rows and rows[0][1][0] == "#version:":
        header = [" ".join(rows.pop(0)[1])]
        if header[0] not in ("#version: 0.1", "#version: 0.2"):
            raise UserError(f"{path} has an unknown header, {header[0]!r:.40}.")
    if not rows:
        raise UserError(f"The BPE codes file {path} holds no merges.")
    counted = len(rows[0][1]) == 3
    for number, row in rows:
        if len(row) != 2 + counted or (counted and not row[2].isdigit()):
            raise UserError(f"{path}, line {number}: expected a BPE merge, such as 't h'.")
    if counted:
        header = ["#version: 0.2"]
    return "\n".join([*header, *(" ".join(row[:2]) for _, row in rows)]) + "\n"


class Bpe:
    def __init__(self, path: Path) -> None:
        self._bpe = BPE(io.StringIO(read_codes(path)), separator=_MARK)
        self._known: dict[str, list[str]] = {}

    def encode(self, text: str) -> list[str]:
        known, tokens = self._known, []
        for word in text.split():
            tokens += known.get(word) or self._segmented(word)
        return tokens

    def _segmented(self, word: str) -> list[str]:
        tokens: list[str] = []
        for start in range(0, len(word), _LONGEST_WORD):
            if start:
                tokens[-1] += _MARK
            tokens += self._bpe.segment_tokens([word[start : start + _LONGEST_WORD]])
        # subword-nmt's own cache never evicts. A new dict is safe while a thread reads the old.
        self._bpe.cache = {}
        if len(self._known) >= _CACHED_WORDS:
            self._known = {}
        if len(word) <= _LONGEST_WORD:
            self._known[word] = tokens
        return tokens

    def decode(self, tokens: Sequence[str]) -> str:
        return (" ".join(tokens) + " ").replace(_MARK + " ", "").rstrip()

    def pieces(self) -> list[str]:
        """The token that each merge makes."""
        return [
            merged.removesuffix("</w>") if merged.endswith("</w>") else merged + _MARK
            for merged in self._bpe.bpe_codes_reverse
        ]


def load(spec: TokenizerSpec, folder: Path) -> Bpe:
    return Bpe(folder / spec.files["codes"])

"""What one model can read and write, found by asking its tokenizers."""

import functools
import re
import weakref
from collections.abc import Callable

import regex

from ct2serve.bundle.codec import Codec
from ct2serve.text.characters import FIRST_FOREIGN, STAND_IN
from ct2serve.text.scripts import IN_WORD

# Many models were trained on text with plain punctuation only.
_PLAINER = {
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‘’‚‛‹›′´", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("—―", " - "),
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060", ""),
    "…": "...",
}
_WORD = regex.compile(rf"{IN_WORD}+|(?!{STAND_IN.pattern})\S\p{{M}}*", regex.V1)
_TOKEN = regex.compile(rf"(?:(?!{STAND_IN.pattern})\S)+")
_LONGEST_PIECE = 32
_MARK = "@@"


class Alphabet:
    def __init__(self, codec: Codec) -> None:
        self._reader, self._writer = codec.source_tokenizer, codec.target_tokenizer
        self._source, self._target = codec.source_vocabulary, codec.target_vocabulary
        self._control = codec.control | {codec.special.unknown}
        self._words = _TOKEN if codec.pretokenized else _WORD
        probe = "".join(self._reader.encode("zqxjzqxj"))
        self._mark = _MARK if _MARK in probe else "" if "▁" in probe else None
        self.lowercases = self._reader.encode("The") == self._reader.encode("the")
        plainer = {odd: plain for odd, plain in _PLAINER.items() if not self.reads(odd)}
        self._plainer = str.maketrans(plainer)

    def pieces(self, text: str) -> list[str] | None:
        """The text in pieces that the model knows, if it can be spelt in them."""
        pieces = self._reader.encode(text)
        if not self._control.isdisjoint(pieces):
            return None
        if self._source.issuperset(pieces):
            return pieces
        known = []
        for piece in pieces:
            if not (parts := [piece] if piece in self._source else self._respelt(piece)):
                return None
            known += parts
        return known

    def _respelt(self, piece: str) -> list[str] | None:
        """Cut a piece that was too rare for the model's dictionary into pieces that are in it."""
        if self._mark is None:
            return None
        rest = piece.removesuffix(self._mark)
        ending, parts = piece[len(rest) :], []
        while rest:
            for size in range(min(len(rest), _LONGEST_PIECE), 0, -1):
                part = rest[:size] + (self._mark if size < len(rest) else ending)
                if part in self._source and part not in self._control:
                    parts.append(part)
                    rest = rest[size:]
                    break
            else:
                return None
        return parts

    def reads(self, text: str) -> bool:
        return self.pieces(text) is not None

    def spelling(self, text: str) -> list[str] | None:
        """The tokens in which the model would write the text, if it has them."""
        tokens = self._writer.encode(text)
        return tokens if self._target.issuperset(tokens) else None

    def without_foreign(
        self, text: str, recase: Callable[[str], str] = str
    ) -> tuple[str, dict[int, str]]:
        """The text with a stand-in for each word that the model cannot read, and those words."""
        foreign: dict[int, str] = {}

        def stand_in(word: regex.Match[str]) -> str:
            if self.reads(recase(word[0])):
                return word[0]
            foreign[code := FIRST_FOREIGN + len(foreign)] = word[0]
            return chr(code)

        text = self._words.sub(stand_in, text.translate(self._plainer))
        if not self.reads(recase(STAND_IN.sub(" ", text))):
            text = _TOKEN.sub(stand_in, text)  # with its punctuation, a word has other pieces
        return text, foreign

    @functools.cached_property
    def missing_capitals(self) -> tuple[str, ...]:
        """Capitals that the model cannot write, though it can write their small letters."""
        letters = set(re.findall(r"[^\W\d_]", "".join(self._target)))
        capitals = {letter.upper() for letter in letters} - letters
        return tuple(sorted(capital for capital in capitals if len(capital) == 1))


_ALPHABETS: dict[int, Alphabet] = {}


def alphabet_of(codec: Codec) -> Alphabet:
    """The codec's alphabet. It holds the model's vocabulary, so it is freed with the codec."""
    if (alphabet := _ALPHABETS.get(id(codec))) is None:
        alphabet = _ALPHABETS[id(codec)] = Alphabet(codec)
        weakref.finalize(codec, _ALPHABETS.pop, id(codec), None)
    return alphabet

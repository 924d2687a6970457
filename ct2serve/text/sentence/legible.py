"""A sentence in the form that a model reads best, and its translation in the author's form."""

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import quoted
from ct2serve.text import capitals
from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.characters import STAND_IN
from ct2serve.text.draft import Draft
from ct2serve.text.notices import Notice
from ct2serve.text.scripts import LETTER


class Legible:
    """`text` is in normal case, and has a stand-in for each word that the model cannot read."""

    __slots__ = ("_alphabet", "_codec", "_foreign", "_is_shouted", "_source", "pieces", "text")

    def __init__(self, source: str, codec: Codec) -> None:
        self._source, self._codec = source, codec
        self._alphabet = alphabet = alphabet_of(codec)
        self._is_shouted = capitals.is_shouted(source) and not codec.pretokenized
        self._foreign: dict[int, str] = {}
        self.text = source
        if self._is_shouted:  # a word that cannot be read must keep its case
            text, self._foreign = alphabet.without_foreign(source, self._calm)
            self.text = self._calm(text)
        # The model's input, unless the text needs masks.
        self.pieces = None if STAND_IN.search(self.text) else alphabet.pieces(self.text)
        if not (self.pieces or self._is_shouted or alphabet.reads(STAND_IN.sub(" ", source))):
            self.text, self._foreign = alphabet.without_foreign(source)

    def _calm(self, text: str) -> str:
        return capitals.calm(text, self._codec.source)

    def restore(self, draft: Draft) -> Draft:
        """The translation of `text` in the source's case, and with its unreadable words."""
        if self.text is self._source and not self._alphabet.lowercases:
            return draft
        draft = draft.rewrite(self._restored)
        if words := " ".join(filter(LETTER.search, self._foreign.values())):
            message = f"The model cannot read {quoted(words)}. Such words were left as they are."
            return draft.warn(Notice("unknown_characters", message))
        return draft

    def _restored(self, output: str) -> str:
        if output == self.text:
            return self._source
        first = LETTER.search(self._source)
        if self._is_shouted:
            output = capitals.shout(output, self._codec.target)
        elif self._alphabet.lowercases and first and first[0].isupper():
            output = capitals.capitalise(output, self._codec.target)
        return output.translate(self._foreign)

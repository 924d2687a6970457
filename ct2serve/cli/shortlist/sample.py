"""The user's text that a shortlist is made from, and the languages that it is made for."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import UNSTATED
from ct2serve.bundle.stamp import Languages
from ct2serve.cli.evaluate.corpus import find_language
from ct2serve.cli.load.sentences import read_sentences
from ct2serve.converters.progress import say
from ct2serve.core.routing import Hop, Offer, Router
from ct2serve.text import detection
from ct2serve.text.scripts import LETTER
from ct2serve.text.split.boundaries import sentence_ends

_FEWEST, _MOST = 100, 2000  # sentences
_MOST_HELD_BACK = 200


class Sample:
    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, read_sentences(path)

    def find_hops(
        self, languages: tuple[Languages, ...], source: str | None, targets: Sequence[str]
    ) -> list[Hop]:
        """The pairs that the list is for, in the bundle's own codes."""
        source = source or find_language("source", self._lines, [languages])
        router = Router([Offer("the bundle", languages, True)])
        wanted: Sequence[str | None] = targets or (None,)
        hops = [router.route(source, target, None, False)[0] for target in wanted]
        if any(hop.source != hops[0].source for hop in hops):
            raise UserError(
                "These targets take the source under different codes. Make a list for each."
            )
        text = " ".join(self._lines)
        if hops[0].source != UNSTATED and not detection.rank(text, [source])[0].clear:
            say(
                f"Warning: {self._path} does not look like {source}. "
                "The list will suit only text like it."
            )
        return list(dict.fromkeys(hops))

    def split(self, language: str) -> tuple[list[str], list[str]]:
        """The sentences to learn from, and those to judge by.

        The last fifth is held back in one piece, so that it is about other things than the rest.
        """
        found: dict[str, None] = {}
        for line in self._lines:
            cuts = itertools.pairwise([0, *sentence_ends(line, language), len(line)])
            found |= dict.fromkeys(line[a:b].strip() for a, b in cuts if LETTER.search(line, a, b))
            if len(found) >= _MOST:
                break
        sentences = list(found)[:_MOST]
        if len(sentences) < _FEWEST:
            raise UserError(
                f"{self._path} has {len(sentences)} different sentences, and a shortlist needs at "
                f"least {_FEWEST}. Several hundred give a better one."
            )
        held = min(len(sentences) // 5, _MOST_HELD_BACK)
        return sentences[:-held], sentences[-held:]

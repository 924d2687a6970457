"""The user's text that a shortlist is made from, and the languages that it is made for."""

from collections.abc import Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import UNSTATED
from ct2serve.core import detection
from ct2serve.core.routing import Hop
from ct2serve.text.scripts import LETTER
from ct2serve.text.split.boundaries import sentences_of
from ct2serve.workflows.languages import ModelLanguages, direct_hop, find_language
from ct2serve.workflows.listener import Listener
from ct2serve.workflows.sentences import read_sentences

_FEWEST, _MOST = 100, 2000  # sentences
_MOST_HELD_BACK = 200


class ShortlistText:
    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, read_sentences(path)

    def find_hops(
        self,
        languages: ModelLanguages,
        source: str | None,
        targets: Sequence[str],
        listener: Listener,
    ) -> list[Hop]:
        """The pairs that the list is for, in the bundle's own codes."""
        source = source or find_language("source", self._lines, [languages])
        wanted: Sequence[str | None] = targets or (None,)
        hops = [direct_hop(languages, source, target) for target in wanted]
        if any(hop.source != hops[0].source for hop in hops):
            raise UserError(
                "These targets take the source under different codes. Make a list for each."
            )
        text = " ".join(self._lines)
        if hops[0].source != UNSTATED and not detection.rank(text, [source])[0].clear:
            listener.note(
                f"Warning: {self._path} does not look like {source}. "
                "The list will suit only text like it."
            )
        return list(dict.fromkeys(hops))

    def split(self, language: str) -> tuple[list[str], list[str]]:
        """The sentences to learn from, and those to judge by.

        The held-back sentences are the last fifth and not a random choice, so that their topics
        differ from those that were learnt from.
        """
        found: dict[str, None] = {}
        for line in self._lines:
            own = sentences_of(line, language)
            found |= dict.fromkeys(each.strip() for each in own if LETTER.search(each))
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

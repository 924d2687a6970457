"""Translations that only help to find a tagged phrase in its sentence, and are then thrown away."""

import re
from collections.abc import Callable

from ct2serve.text.characters import STAND_IN
from ct2serve.text.draft import Draft
from ct2serve.text.scripts import LETTER
from ct2serve.text.steps import Steps
from ct2serve.text.tags import matching
from ct2serve.text.tags.outline import TagNode

_STAND_IN = re.compile(STAND_IN)
_Translate = Callable[[str], Steps[Draft]]


def from_phrase(phrase: str, translate: _Translate) -> Steps[list[str]]:
    """The translation of the phrase's words alone, followed by its spans, in any order."""
    words = " ".join(_STAND_IN.sub(" ", phrase).split())
    if not LETTER.search(words):
        return [phrase]
    draft = yield from translate(words)
    text = draft.text if words.endswith(".") else draft.text.removesuffix(".")
    return [" ".join([text, *_STAND_IN.findall(phrase)])]


def by_omission(
    element: TagNode, source: str, output: str, translate: _Translate
) -> Steps[list[str]]:
    """The words that the translation loses when the phrase is left out of the source.

    This finds a word that means something else when it stands alone.
    """
    rest = " ".join((source[: element.start] + source[element.end :]).split())
    other = (yield from translate(rest)).text if LETTER.search(rest) else rest
    return matching.missing_runs(output, other, element.phrase)

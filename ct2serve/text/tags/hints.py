"""Translations that only help to find a tagged phrase in its sentence, and are then thrown away."""

from ct2serve.text.characters import STAND_IN
from ct2serve.text.draft import Draft, TranslateWords, fixed
from ct2serve.text.scripts import LETTER
from ct2serve.text.steps import Steps
from ct2serve.text.tags import matching
from ct2serve.text.tags.outline import TagNode


def from_phrase(phrase: str, translate: TranslateWords) -> Steps[Draft]:
    """The translation of the phrase's words alone, followed by the stand-ins of its spans."""
    words = " ".join(STAND_IN.sub(" ", phrase).split())
    if not LETTER.search(words):
        return fixed(phrase)
    draft = yield from translate(words)
    text = draft.text if words.endswith(".") else draft.text.removesuffix(".")
    return fixed(" ".join([text, *STAND_IN.findall(phrase)]))


def by_omission(
    node: TagNode, source: str, output: str, translate: TranslateWords
) -> Steps[list[str]]:
    """The words that the translation loses when the phrase is left out of the source.

    This finds a word that means something else when it stands alone.
    """
    rest = " ".join((source[: node.start] + source[node.end :]).split())
    other = (yield from translate(rest)).text if LETTER.search(rest) else rest
    return matching.missing_runs(output, other, node.phrase)

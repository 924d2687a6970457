"""The last check of a finished sentence, whichever way it was translated.

It compares two texts and knows nothing of the model. In both, each protected span is a stand-in.
"""

import re
from collections import Counter

import regex

from ct2serve.bundle.codec import Codec
from ct2serve.text.characters import STAND_IN
from ct2serve.text.draft import Draft
from ct2serve.text.scripts import LETTER
from ct2serve.text.sentence import checks, numbers, punctuation

_SHORTEST_HEADING = 10  # characters
_INNER_COLON = re.compile(r"[^\W\d]: ")
# How an output starts if the model took the text for the rest of a sentence or of a compound.
_GOES_ON = re.compile(r"[,;] |-(?=[^\W\d_])")
_LABEL_END = regex.compile(r"(?<=[^.])(?:\.\.\.|…|:)$")
_ANY_END = regex.compile(r"[\s.!…:。：]*$", regex.REVERSE)


def checked(source: str, draft: Draft, codec: Codec) -> tuple[Draft, list[str]]:
    """The draft mended and without its faulty alternatives, and the faults of its best version."""

    def mended(output: str) -> str:
        output = mend(source, output)
        return output if codec.pretokenized else punctuation.without_stray_spaces(source, output)

    draft = draft.rewrite(mended).without(lambda output: faults(source, output, codec.target))
    return draft, faults(source, draft.text, codec.target)


def faults(source: str, output: str, language: str) -> list[str]:
    """The warning codes that `output`, a text in `language`, earns. The worst comes first."""
    if output == source:
        return []
    found = []
    if _lost_words(source, output):
        found.append(checks.SHORT)
    elif checks.is_long(source, output):
        found.append(checks.LONG)
    has_numbers = numbers.DIGIT.search(source)
    if has_numbers and numbers.missing(source, output, language):
        found.append(checks.NUMBER)
    if has_numbers and numbers.changes_a_unit(source, output):
        found.append(checks.UNIT)
    if punctuation.unaccounted(source, output):
        found.append(checks.PUNCTUATION)
    return found


def is_usable(source: str, output: str) -> bool:
    """Whether the output may be returned at all: it has each span once, and words if it should."""
    if not LETTER.search(output) and LETTER.search(source):
        return False
    spans = STAND_IN.findall(source)
    return not spans or Counter(spans) == Counter(STAND_IN.findall(output))


def _lost_words(source: str, output: str) -> bool:
    if not is_usable(source, output) or checks.is_short(source, output):
        return True
    if not (span := STAND_IN.search(source)):
        return False
    # Models take the words before a colon or a mask for a heading, and leave them out.
    if _INNER_COLON.search(source) and ":" not in output and "：" not in output:
        return True
    before = checks.size(source[: span.start()])
    return (
        before >= _SHORTEST_HEADING
        and output.startswith(span[0])
        and bool(LETTER.search(source, span.end()))
        and checks.size(output) < checks.size(source) - before / 3
    )


def mend(source: str, output: str) -> str:
    """Correct the punctuation that can be corrected without asking the model again."""
    output = punctuation.mend(source, output)
    if source[:1].isalpha() and (stray := _GOES_ON.match(output)):
        output = output[stray.end() :]
    if source.endswith(("...", "…", ":")) and (wanted := _LABEL_END.search(source)):
        endings = (":", "：") if wanted[0] == ":" else ("...", "…")
        if not output.endswith(endings):
            output = _ANY_END.sub("", output, count=1) + wanted[0]
    return output

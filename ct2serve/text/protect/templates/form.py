"""One row of a syntax's table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import regex

from ct2serve.text.passage import TagKind

Match = regex.Match[str]

UNREAD = ""  # the reading of what is left as it is, for the model or for another reader
FIGURE = "figure"  # a word of its sentence, unless a new sentence plainly starts after it
TWO_WORDS = regex.compile(r"(?<![\\\w])\p{L}{2,}+,?\s\p{L}{2}")


@dataclass(frozen=True)
class Form:
    """Something that a syntax can write. The groups of its pattern say what it is.

    no group   a code, which is read as `reading`
    words      a pair: what stands before and after the group are its two ends
    opens      one end of a pair, which a later form with the same name in `closes` ends
    aside      words inside a code that are translated on their own, as a footnote's are
    value      the same for an attribute, if attributes are translated
    lead       in a look-behind, characters before the form that belong to it
    """

    first: str  # the characters with which it may start
    pattern: str
    reading: str  # for a pair, TAG or BREAK. A code that is read as TAG is a mark.
    kind: TagKind = TagKind.OTHER
    accepts: Callable[[Match], object] | None = None  # a further test, where prose looks the same
    alone: str = UNREAD  # the reading of an end that finds no partner
    respelled: str = ""  # what to write for the code or the closing end, with groups in braces

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern, regex.V1)

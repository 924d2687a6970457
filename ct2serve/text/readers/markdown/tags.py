"""A template tag, and what its name and its parameters say about its words."""

import enum
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ct2serve.text.ranges import Range

_HOLDS_CODE = re.compile(
    r"highlight|code(?:-?block|-toggle|snippet)?|(?:ka|la)?tex|(?:block|inline)?math|mermaid"
    r"|plantuml|graphviz|goat|chart|comment|script|style|javascript|schema|syntaxhighlighter",
    re.I,
)
_SAYS_CODE = re.compile(r"""\s(?:(?:code)?lang(?:uage)?=(?!["']?en\b)|translate=["']no)""")
PARAMETER = re.compile(
    r"""(?:(?<![\w-])(?P<name>[\w-]++)\s*+=\s*+)?(?P<value>"(?:\\"|[^"])*+"|'[^']*+'|`[^`]*+`"""
    r"|(?<==)[A-Z][a-z]++(?=\s))"
)
_FOR_PEOPLE = re.compile(
    r"alt|title|subtitle|caption|label|summary|description|placeholder|text|link-?text|header"
    r"|heading|tooltip|aria-label|data-toc-label",
    re.I,
)
_TITLED = ("accordion", "collapse", "details", "expand", "tab")  # their first parameter is a title
_IDENTIFIER = re.compile(r"\W?[a-z]\w*?(?:[-_./:][\w-]++|[A-Z])\S*+")


class Part(enum.Enum):
    """The part that a tag plays among the words."""

    WORD = enum.auto()  # it stands for a value, and moves as a word does
    OPENING = enum.auto()
    CLOSING = enum.auto()
    BLOCK = enum.auto()  # it ends a sentence
    COMMENT = enum.auto()
    ATTRIBUTES = enum.auto()  # `{#id .class}`, which belongs to whatever it follows


class Tag(NamedTuple):
    """A piece of template syntax. An element whose content is code is one tag."""

    start: int
    end: int
    part: Part
    syntax: str  # "hugo", "liquid", "jsx", "esm", "myst", "math" and so on
    name: str = ""
    words: tuple[Range, ...] = ()  # the text for people inside it, with any quotation marks


def holds_code(name: str, opening: str) -> bool:
    """Whether an element's content is to be kept. `opening` is its first tag, as it was written."""
    return bool(_HOLDS_CODE.fullmatch(name) or _SAYS_CODE.search(opening))


def shown_values(name: str, parameters: Iterable[re.Match[str]]) -> Iterator[Range]:
    """The values that a reader of the page sees, among a tag's matches of `PARAMETER`."""
    for index, found in enumerate(parameters):
        is_title = index == 0 and not found["name"] and name.lower() in _TITLED
        is_shown = is_title or _FOR_PEOPLE.fullmatch(found["name"] or "")
        if is_shown and not _IDENTIFIER.fullmatch(found["value"]):
            yield found.span("value")

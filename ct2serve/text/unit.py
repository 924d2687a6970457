"""`Unit` and `Result`: what a request or a file gives the pipeline, and what it gets back.

A unit's content is structure. A file's own formatting is never written into its words as tags:

    in the file   Press <g id="7">Save</g> to keep <ph id="8">name</ph>.
    content       "Press ", Pair("Save"), " to keep ", Code(Role.WORD), "."
"""

import enum
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from ct2serve.text.notices import Notice

Format = Literal["text", "html", "xml", "markdown"]
KeyPath = tuple[str | int, ...]
BODY: KeyPath = ()  # all of a page that follows its front matter
_Item = TypeVar("_Item")
_CODE_SIZE = 12


class Role(enum.Enum):
    """The part that a code plays in its sentence, which decides where it may move."""

    WORD = enum.auto()  # it stands for a word, as a page number does, and moves as words do
    ORDERED = enum.auto()  # a word that must keep its order among its kind, such as `%s`
    PICTURE = enum.auto()  # a word that a sentence does not need at its start or end
    MARK = enum.auto()  # it has no width, as a bookmark, and stays with the word that it touches
    NOTE = enum.auto()  # a superscript or subscript: a MARK, or a WORD inside a word such as H₂O
    LINE_BREAK = enum.auto()  # it may wrap a sentence or end one
    BREAK = enum.auto()  # it ends a sentence, as a tab does, and nothing moves across it


@dataclass(frozen=True, slots=True)
class Code:
    """Something among the words that is not translated."""

    role: Role
    written: str = ""  # as the file spells it
    index: int = 0  # its place in the format's own list of codes, if the format keeps one


@dataclass(frozen=True, slots=True)
class Pair:
    """Formatting around some words, such as bold type or a link, which follows those words."""

    content: "Content"
    opening: str = ""
    closing: str = ""
    index: int = 0
    is_link: bool = False  # links that merely stand side by side are translated apart


Content = str | tuple[str | Code | Pair, ...]  # a string, unless it has a code or a pair


class Count(NamedTuple):
    """The number in a plural form. The model reads an example in the place of its placeholder."""

    placeholders: tuple[str | Code, ...]  # the ways in which the text writes it, such as `%d`
    examples: tuple[int, ...]  # numbers that the form serves in the target language, the best first
    nth: int | None = None  # which one it is, from 0, if `%d` stands for other numbers too
    is_borrowed: bool = False  # the text is another form's, as this form's own has no count


class Unit(NamedTuple):
    """A text that is translated as a whole: one of a request, or one of a file."""

    content: Content
    # The markup inside its words. Only "text" may have codes and pairs.
    format: Format | Literal["xhtml", "mdx"] = "text"
    location: str = ""  # what a warning shows a person, such as "line 3", "cue 12" or "slide 2"
    key: KeyPath = ()  # the same in every version of its file, if the format has keys or ids
    first_line: int | None = None  # if it is a run of the file's lines, the number of the first
    is_kept: bool = False  # its file shows that it is no prose, so no model sees it
    counted: Count | None = None  # if it is a plural form that shows its count
    skipped: tuple[KeyPath, ...] = ()  # in a Markdown page, the keys not chosen, or `BODY`
    wanted: frozenset[int] | None = None  # in a page, the only pieces that are to be translated

    @property
    def text(self) -> str:
        return words(self.content)


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence, cell or label of a text, and what became of it."""

    start: int  # its range in the source, in characters, of which a code counts as one
    end: int
    source: str
    text: str
    warnings: tuple[Notice, ...] = ()
    score: float | None = None  # the mean log-probability of its tokens, if the model wrote it
    origin: Literal["model", "memory", "kept"] = "kept"
    quality: float | None = None  # from 0 to 1, if a checker judged its meaning


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    score: float


class Result(NamedTuple):
    """The translation of a unit. Its content has each code and pair of the unit once."""

    content: Content
    segments: tuple[Segment, ...] = ()  # in the order in which they start
    alternatives: tuple[Alternative, ...] = ()
    score: float | None = None  # if alternatives were asked for, and anything was translated

    @property
    def text(self) -> str:
        return spelled(self.content)

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple([notice for segment in self.segments for notice in segment.warnings])

    @property
    def quality(self) -> float | None:
        """That of its worst segment, or None if none was judged."""
        return lowest(segment.quality for segment in self.segments)


def unchanged(unit: Unit) -> Result:
    """The result for a unit that is kept, or is in the target language already."""
    text = spelled(unit.content)
    return Result(unit.content, (Segment(0, len(text), text, text),) if text.strip() else ())


def lowest(figures: Iterable[float | None]) -> float | None:
    return min((figure for figure in figures if figure is not None), default=None)


def joined(items: Iterable[str | _Item]) -> Iterator[str | _Item]:
    """The same items, with each run of strings as one, and without empty ones."""
    for is_text, run in itertools.groupby(filter(None, items), lambda item: isinstance(item, str)):
        alike = list(run)
        yield from ["".join(map(str, alike))] if is_text else alike


def content_of(items: Iterable[str | Code | Pair]) -> Content:
    """The items as content, with adjacent strings joined so that equal content compares equal."""
    content = tuple(joined(items))
    return "".join(map(str, content)) if all(isinstance(i, str) for i in content) else content


def words(content: Content) -> str:
    """The content without its codes, and without the tags of its pairs."""
    if isinstance(content, str):
        return content
    worded = (item for item in content if not isinstance(item, Code))
    return "".join(item if isinstance(item, str) else words(item.content) for item in worded)


def size_of_codes(content: Content) -> int:
    """What the codes and pairs add to the work and memory of a text, in characters."""
    if isinstance(content, str):
        return 0
    inner = (size_of_codes(item.content) for item in content if isinstance(item, Pair))
    return _CODE_SIZE * sum(not isinstance(item, str) for item in content) + sum(inner)


def spelled(content: Content, escape: Callable[[str], str] = str) -> str:
    """The content as its file spells it. `escape` is applied to the words alone."""
    if isinstance(content, str):
        return escape(content)
    pieces = []
    for item in content:
        if isinstance(item, Pair):
            pieces += [item.opening, spelled(item.content, escape), item.closing]
        else:
            pieces.append(escape(item) if isinstance(item, str) else item.written)
    return "".join(pieces)

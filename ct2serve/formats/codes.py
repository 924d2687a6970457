"""A message with a file format's own inline codes, as plain text that the pipeline keeps safe.

Each code becomes a short tag or placeholder, and is put back as it was written:

    in the file   Press <g id="7">Save</g> to keep <ph id="8">&lt;name&gt;</ph>.
    as a unit     Press <x0>Save</x0> to keep {x1}.

A unit in the format "text" may also hold ICU messages, line ends and escaped HTML, as the messages
of real programs do.
"""

import enum
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import RequestError, quoted

_PRINTF = re.compile(
    r"%(?:\d++\$|\([^()]*+\))?[-+#0',]*+[\d*]*+(?:\.[\d*]++)?(?:<\w++>|[hlzjtLq]{0,2}[A-Za-z@%{])"
)


class Role(enum.Enum):
    """How a code may move in a translation. The value is its spelling in a unit."""

    WORD = "{{{}}}"  # it stands for a word, and goes where the grammar wants it
    ORDERED = "<{}/>"  # it must not pass another of its kind
    OPEN = "<{}>"  # a pair follows its words; every OPEN needs its CLOSE
    CLOSE = "</{}>"


class Code(NamedTuple):
    written: str
    role: Role = Role.WORD


class Message:
    """Text and codes as one `text`, and the way back from a translation of it."""

    def __init__(self, parts: Sequence[str | Code]) -> None:
        words = "".join(part for part in parts if isinstance(part, str))
        self.has_words = any(map(str.isalpha, words))
        taken = set(re.findall(r"(?i)[{</]x(\d+)", words))
        self._written: dict[str, str] = {}
        pieces, opened, number = [], [], 0
        for part in parts:
            if isinstance(part, str):
                pieces.append(part)
                continue
            while str(number) in taken:
                number += 1
            if part.role is Role.OPEN:
                opened.append(number)
            name = f"x{opened.pop() if part.role is Role.CLOSE else number}"
            number += part.role is not Role.CLOSE
            pieces.append(part.role.value.format(name))
            self._written[pieces[-1]] = part.written
        self.text = "".join(pieces)

    def write(self, translation: str, escape: Callable[[str], str] = str) -> str:
        """The translation with the file's own codes, and with all other text escaped."""
        texts, marks, done = [], [], 0
        for found in re.finditer(r"\{x\d+\}|</?x\d+/?>", translation):
            if found[0] in self._written:
                texts.append(translation[done : found.start()])
                marks.append(found[0])
                done = found.end()
        if Counter(marks) != Counter(list(self._written)):
            raise RequestError(
                "codes_lost",
                f"The translation of {quoted(self.text)} lost or repeated an inline code, "
                "so the file would be broken. Translate it without the option `raw`.",
            )
        if not _well_nested(marks):
            marks = list(self._written)
        pairs = zip(texts, marks, strict=True)
        written = "".join(escape(text) + self._written[mark] for text, mark in pairs)
        return written + escape(translation[done:])


def _well_nested(marks: list[str]) -> bool:
    opened: list[str] = []
    for mark in marks:
        if mark.startswith("</"):
            if not opened or opened.pop() != mark.replace("/", ""):
                return False
        elif mark.startswith("<") and not mark.endswith("/>"):
            opened.append(mark)
    return True


def with_codes(text: str, pattern: re.Pattern[str]) -> list[str | Code]:
    """The text, with a code for each match. The pattern is one group."""
    return [Code(piece) if at % 2 else piece for at, piece in enumerate(pattern.split(text))]


def printf_directives(text: str) -> set[str]:
    return set(_PRINTF.findall(text)) - {"%%"}


def double_new_percents(source: str, translation: str) -> str:
    """In a printf format, a percent sign that the model wrote for a word must be `%%`."""
    if translation.count("%") <= source.count("%"):
        return translation
    known = {*printf_directives(source), "%%"}
    return re.sub(
        f"{_PRINTF.pattern}|%",
        lambda found: found[0] if found[0] in known else found[0].replace("%", "%%"),
        translation,
    )


def joined(parts: Iterable[str | Code]) -> Iterator[str | Code]:
    """The same parts, with each run of texts as one."""
    for is_text, run in itertools.groupby(parts, lambda part: isinstance(part, str)):
        items = list(run)
        yield from ["".join(map(str, items))] if is_text else items

"""What every kind of file comes down to: texts, and a way to put their translations back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ct2serve.bundle.errors import BadRequest
from ct2serve.text.task import Format

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


@dataclass(frozen=True)
class Document:
    texts: list[str]
    format: Format
    render: Callable[[Sequence[str]], str]  # the whole file, from one translation per text


def split_lines(text: str) -> list[tuple[str, str]]:
    """Each line with its own line end. A form feed or U+2028 ends none."""
    return _LINE.findall(text)[:-1]


def malformed(kind: str, line: int, problem: str) -> BadRequest:
    return BadRequest("invalid_document", f"Line {line} of the {kind} file {problem}")

"""The one place that keeps a file's name, or any other text, from steering the terminal."""

import contextlib
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

# Control characters, other line ends, what reverses the direction of the text, and the surrogates
# that stand for a name's undecodable bytes.
_STEERING = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_A_TEXT, _IN_A_LINE = re.compile(f"[{_STEERING}]"), re.compile(f"[{_STEERING}\t\n]")
_LINE_UP = "\x1b[A"


def printable(line: str) -> str:
    """For a line of a list or a table, in which a name's line end could pass for another entry."""
    return _IN_A_LINE.sub(_escaped, line)


def _escaped(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]


class _EscapingStream:
    """A translation is data and no message. It goes to `buffer`, and so stays as it is."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        # A progress bar starts a write with a carriage return, and moves up in a write of its own.
        kept = len(text) if not text.replace(_LINE_UP, "") else int(text.startswith("\r"))
        self._stream.write(text[:kept] + _IN_A_TEXT.sub(_escaped, text[kept:]))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def escaping_output() -> Iterator[None]:
    """All that is printed meanwhile is escaped, whoever prints it."""
    streams: list[Any] = [each and _EscapingStream(each) for each in (sys.stdout, sys.stderr)]
    with contextlib.redirect_stdout(streams[0]), contextlib.redirect_stderr(streams[1]):
        yield

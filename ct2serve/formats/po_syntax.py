"""The entries of a gettext catalogue, and where their fields are written.

Like `msgfmt`, this reads keywords and strings however they are spread over lines.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.text import stopping

_STRING = r'"(?:[^"\\\r\n]|\\(?:\r\n|[\s\S]))*+"'
_TOKEN = re.compile(
    r"(?P<comment>#[^\r\n]*+)"
    r"|(?P<keyword>(?:domain|msgctxt|msgid_plural|msgid|msgstr)\b(?:\s*+\[\s*+\d{1,3}\s*+\])?)"
    rf"|(?P<string>{_STRING})|\S"
)
_EMPTY_MSGID = re.compile(r'msgid\b(?:\s*+"(?:\\[\r\n]++)*+")*+\s*+(?!")')
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(?:\r\n?|\n)|\\(.)")
_ESCAPED = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_ESCAPES = str.maketrans({plain: "\\" + letter for letter, plain in _ESCAPED.items()})


@dataclass(slots=True)
class PoField:
    """A keyword such as `msgid`, and the strings that follow it."""

    start: int
    end: int
    pieces: list[str] = field(default_factory=list)

    @property
    def value(self) -> str:
        return "".join(self.pieces)


@dataclass(slots=True)
class PoEntry:
    """A message with its translations, and the comments above it."""

    start: int  # of its first keyword
    comments: list[re.Match[str]]
    fields: dict[str, PoField] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.fields[name].value if name in self.fields else ""

    @property
    def translations(self) -> list[PoField]:
        return [each for name, each in self.fields.items() if name.startswith("msgstr")]

    @property
    def flags(self) -> list[str]:
        lines = (comment[0][2:] for comment in self.comments if comment[0].startswith("#,"))
        return [flag.strip() for line in lines for flag in line.split(",") if flag.strip()]

    @property
    def is_header(self) -> bool:
        return not self["msgid"] and "msgctxt" not in self.fields


def read_entries(edits: Edits) -> list[PoEntry]:
    return list(each_entry(edits))


def each_entry(edits: Edits) -> Iterator[PoEntry]:
    """The file is read only as far as its entries are taken."""
    entry: PoEntry | None = None
    comments: list[re.Match[str]] = []
    current: PoField | None = None
    for token in stopping.stoppable(_TOKEN.finditer(edits.text)):
        if token[0].startswith("#~"):
            comments = []  # they belong to this obsolete entry
        elif token["comment"]:
            comments.append(token)
        elif token["keyword"]:
            name, current = "".join(token[0].split()), PoField(*token.span())
            if name == "domain":
                continue
            if name in ("msgctxt", "msgid") and (not entry or entry.translations):
                if entry:
                    yield _whole(entry, edits)
                entry = PoEntry(token.start(), comments)
            if not entry or name in entry.fields:
                problem = f"has a {name} too many. Give each msgid one msgstr."
                raise malformed("PO", edits.line(token.start()), problem)
            entry.fields[name], comments = current, []
        elif token["string"] and current:
            current.pieces.append(_unescaped(token, edits))
            current.end = token.end()
        else:
            start = edits.line_start(token.start())
            line = edits.text[start : start + 200].strip().splitlines() or [token[0]]
            expected = "Expected msgid, msgstr, a string in quotation marks or a comment."
            raise malformed("PO", edits.line(start), f"is {quoted(line[0])}. {expected}")
    if entry:
        yield _whole(entry, edits)


def _whole(entry: PoEntry, edits: Edits) -> PoEntry:
    if not entry.translations or "msgid" not in entry.fields:
        problem = "begins an entry that lacks its msgid or msgstr."
        raise malformed("PO", edits.line(entry.start), problem)
    for name, each in entry.fields.items():
        if not each.pieces:
            problem = f"has a {name} with no string. Add one in quotation marks."
            raise malformed("PO", edits.line(each.start), problem)
    return entry


def _unescaped(token: re.Match[str], edits: Edits) -> str:
    try:
        return _ESCAPE.sub(_unescape, token[0][1:-1])
    except (KeyError, ValueError):
        problem = r"has a bad escape. A backslash is \\."
        raise malformed("PO", edits.line(token.start()), problem) from None


def _unescape(found: re.Match[str]) -> str:
    stopping.check()
    if not found[1]:
        return _ESCAPED[found[2]] if found[2] else ""
    codes = found[1].split("\\")[1:]
    return bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes).decode()


def rows(value: str) -> list[str]:
    """A value in the pieces in which gettext writes it: one for each line."""
    return re.findall(r"[^\n]*\n|[^\n]+", value)


def spelled(name: str, pieces: list[str], newline: str) -> str:
    strings = [f'"{piece.translate(_ESCAPES)}"' for piece in pieces]
    return newline.join([f"{name} {strings[0]}"] if len(strings) == 1 else [f'{name} ""', *strings])


def header_of(entries: Iterable[PoEntry]) -> PoEntry | None:
    return next((entry for entry in entries if entry.is_header), None)


def find_header(edits: Edits) -> PoEntry | None:
    """A quick search shows whether there can be one, so that its lack costs no second reading."""
    return header_of(each_entry(edits)) if _EMPTY_MSGID.search(edits.text) else None


def settings_of(text: str) -> str:
    """The msgstr of a catalogue's header."""
    return header["msgstr"] if (header := header_of(read_entries(Edits(text)))) else ""


def setting(settings: str, name: str) -> str:
    """The value of one row of a header's msgstr."""
    found = re.search(rf"(?im)^{name}:(.*)", settings)
    return found[1].strip() if found else ""


def with_setting(settings: str, name: str, value: str) -> str:
    row = f"{name}: {value}\n" if value else ""
    changed, count = re.subn(rf"(?im)^{name}:.*\n?", lambda _: row, settings)
    return changed if count else (settings.rstrip("\n") + "\n" + row).lstrip("\n")

r"""Java's `.properties`, read as `Properties.load` reads them.

Java 8 reads such a file as Latin-1, and so does `load(InputStream)` in every version, while newer
resource bundles read UTF-8. Keys and values are therefore written in ASCII, with `\u` escapes.
"""

import dataclasses
import re
from collections.abc import Callable, Iterable

from ct2serve.formats import keys, named_values
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.message_format import Message, UnreadableError
from ct2serve.formats.selection import Selection
from ct2serve.text import stopping
from ct2serve.text.readers import icu
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import Content, Unit, words

_KIND = "properties"
_GOES_ON = r"\\(?:\r\n?|\n|\Z)[ \t\f]*+"  # a backslash joins the next line, without its indent
_SPACE = rf"(?:[ \t\f]|{_GOES_ON})*+"
LINE = re.compile(
    rf"{_SPACE}(?:[#!][^\r\n]*+|(?P<key>(?:[^\\=: \t\f\r\n]|{_GOES_ON}|\\.)*+)"
    rf"{_SPACE}[=:]?{_SPACE}(?P<value>(?:[^\\\r\n]|{_GOES_ON}|\\.)*+))(?:\r\n?|\n|\Z)"
)
_JOINT = re.compile(rf"{_GOES_ON}|(\\.)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_UNESCAPED = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPES = str.maketrans({"\\": r"\\"} | {v: f"\\{k}" for k, v in _UNESCAPED.items()})
_NOT_ASCII = re.compile(r"[^\t\n\f\r -~]++")
_NOT_ASCII_OR_ESCAPE = re.compile(rf"\\?({_NOT_ASCII.pattern})|\\.")
# The keyboard's keys for a menu item, as in `open.accelerator=control O`.
_NAMES_KEYS = re.compile(r"(?i)[._](?:accelerator|accesskey|commandkey|keystroke|mnemonic)\Z")
_KEYS = re.compile(r"(?:(?i:alt|cmd|control|ctrl|meta|shift|shortcut)[ +])*+[A-Z\d_]++")


class _AsciiEdits(Edits):
    """A range is written in ASCII, even if its text has not changed."""

    done = 0  # where the latest range ends

    def fill(self, start: int, end: int, units: Iterable[Unit], write: Callable[..., str]) -> range:
        self.done = end
        return super().fill(start, end, units, write)

    def escaped(self, new: str) -> str:
        return _in_ascii(new) if _NOT_ASCII.search(new) else new

    def copy(self, start: int, end: int) -> None:
        """Keep a range, unless it has just been filled."""
        if self.done < end and _NOT_ASCII.search(self.text, start, end):
            self.replace(start, end, self.text[start:end])


def parse(text: str, options: FileOptions) -> Document:
    edits = _AsciiEdits(text, options)
    everything = dataclasses.replace(options, selection=Selection())
    for line in filter(is_entry, stopping.stoppable(LINE.finditer(text))):
        name, value = (read_text(edits, *line.span(part)) for part in ("key", "value"))
        start, end = line.span("value")
        edits.copy(*line.span("key"))
        if named_values.is_chosen(name, value, options):
            if icu.HEAD.search(value):  # it is for ICU's MessageFormat, and is read as in JSON
                keys.add_value(edits, Value(start, end, value, _escaped), (name,), everything)
            else:
                _add_message(edits, start, end, name, value)
        edits.copy(start, end)
    return edits.document()


def is_entry(line: re.Match[str]) -> bool:
    return bool(line["key"] or line["value"])


def _add_message(edits: Edits, start: int, end: int, name: str, value: str) -> None:
    try:
        texts = Message(value).texts
    except UnreadableError as error:
        named_values.warn_untranslated(edits, name, str(error))
        return
    worded = [at for at, text in enumerate(texts) if any(map(str.isalpha, words(text)))]
    is_kept = bool(_NAMES_KEYS.search(name) and _KEYS.fullmatch(value))
    units = [
        named_values.unit_of(name, texts[at], is_kept)._replace(key=(name, at) if at else (name,))
        for at in stopping.stoppable(worded)
    ]

    def write(*translations: Content) -> str:
        message = Message(value)  # to read it again takes less memory than to keep it
        texts, by_place = message.texts, dict(zip(worded, translations, strict=True))
        new = [by_place.get(at, text) for at, text in enumerate(texts)]
        return edits.text[start:end] if new == texts else _escaped(message.written(*new))

    if len(units) == 1:  # then the check after writing can read it back in its place
        edits.add_unit(start, end, units[0], write)
    else:
        edits.fill(start, end, units, write)


def read_text(edits: Edits, start: int, end: int) -> str:
    def unescaped(found: re.Match[str]) -> str:
        stopping.check()
        if found[2] == "u":
            problem = r"has a \u without four hexadecimal digits. Write a backslash as \\."
            raise malformed(_KIND, edits.line(start), problem)
        return chr(int(found[1], 16)) if found[1] else _UNESCAPED.get(found[2], found[2])

    text = _ESCAPE.sub(unescaped, _JOINT.sub(r"\1", edits.text[start:end]))
    return named_values.whole_characters(text, _KIND, edits.line(start))


def _escaped(value: str) -> str:
    """A first space, `=` or `:` would be read as a part of the separator."""
    return _in_ascii(re.sub(r"^[ =:]", r"\\\g<0>", value.translate(_ESCAPES)))


def _in_ascii(written: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        stopping.check()
        if not found[1]:
            return found[0]
        return r"\u" + found[1].encode("utf-16-be").hex(" ", 2).replace(" ", r"\u")

    return _NOT_ASCII_OR_ESCAPE.sub(escaped, written)

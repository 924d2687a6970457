"""Apple's `.strings`, read as Core Foundation reads them: `"key" = "value";`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats import apple_syntax, named_values
from ct2serve.formats.document import Document, FileOptions, invalid, malformed
from ct2serve.formats.edits import Edits
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import skip
from ct2serve.text.unit import Content

_KIND = ".strings"
GAP = re.compile(r"(?:[ \t-\r\u2028\u2029]|//[^\r\n\u2028\u2029]*+|/\*.*?(?:\*/|\Z))*+", re.S)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[A-Za-z0-9_$/:.-]++""", re.S)
_ESCAPE = re.compile(r"\\(?:(?:U|u(?=[0-9a-fA-F]{4}))([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.S)
_UNESCAPED = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPES = {code: f"\\U{code:04x}" for code in range(32)} | str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", '"': r"\""}
)
# The keys of an InfoPlist.strings that hold the app's name, its version or the name of a file.
_BUNDLE_KEY = re.compile(
    r"CFBundle(?!TypeName)\w++|NSPrincipalClass|(?:NS|UI)Main(?:Nib|Storyboard)File"
    r"|UILaunch(?:ImageFile|StoryboardName)"
)


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    for key, value, _ in read_entries(edits):
        _add_value(edits, key, value, options)
    return edits.document()


class Entry(NamedTuple):
    key: re.Match[str]
    value: re.Match[str] | None  # in `"key";` there is none, and the key is the value too
    end: int  # of its semicolon


def read_entries(edits: Edits) -> Iterator[Entry]:
    if edits.text.lstrip().startswith(("<?xml", "<plist", "<!DOCTYPE")):
        raise invalid(
            "The .strings file is a property list in XML, as in a built app. "
            'Expected lines such as "key" = "value";. Translate the file of the app\'s source.'
        )
    return _Parser(edits).entries()


class _Parser:
    def __init__(self, edits: Edits) -> None:
        self._edits, self._text = edits, edits.text
        self._done = 0  # the end of the last string or sign

    def entries(self) -> Iterator[Entry]:
        in_braces = self._takes("{")
        while not (self._takes("}") if in_braces else self._next() == len(self._text)):
            stopping.check()
            key = self._string("a key")
            value = self._string("a value") if self._takes("=") else None
            if not self._takes(";"):
                expected = "a semicolon" if value else "= or a semicolon"
                problem = (
                    f"lacks {expected} after {quoted((value or key)[0])}. "
                    'Add it, or write a quotation mark inside a text as \\".'
                )
                raise malformed(_KIND, self._edits.line(self._done), problem)
            yield Entry(key, value, self._done)
        if self._next() < len(self._text):
            problem = "goes on after the closing brace. Remove the braces around its entries."
            raise malformed(_KIND, self._edits.line(self._next()), problem)

    def _next(self) -> int:
        """Where the spaces and comments end."""
        return skip(GAP, self._text, self._done, len(self._text))

    def _takes(self, sign: str) -> bool:
        if is_there := self._text.startswith(sign, start := self._next()):
            self._done = start + 1
        return is_there

    def _string(self, what: str) -> re.Match[str]:
        if found := _STRING.match(self._text, start := self._next()):
            self._done = found.end()
            return found
        sign = self._text[start : start + 1]
        if sign in ('"', "'"):
            problem = "opens a quotation that is never closed. Close it."
        else:
            there = f"has {quoted(sign)}" if sign else "ends"
            problem = f"{there} where {what} in straight quotation marks was expected."
        raise malformed(_KIND, self._edits.line(start), problem)


def _add_value(
    edits: Edits, key: re.Match[str], value: re.Match[str] | None, options: FileOptions
) -> None:
    name, text = read_text(edits, key), read_text(edits, value or key)
    if not named_values.is_chosen(name, text, options):
        return
    if any(int(found[2] or "0", 8) > 127 for found in _ESCAPE.finditer((value or key)[0])):
        named_values.warn_untranslated(edits, name, "it has octal escapes in NeXTSTEP's encoding")
        return
    source = apple_syntax.read(text)

    def write(translation: Content) -> str:
        new = apple_syntax.written(source, translation).translate(_ESCAPES)
        return f'"{new}"' if value else f' = "{new}"'

    start, end = value.span() if value else (key.end(), key.end())
    unit = named_values.unit_of(name, source, is_kept=bool(_BUNDLE_KEY.fullmatch(name)))
    edits.add_unit(start, end, unit, write)


def read_text(edits: Edits, string: re.Match[str]) -> str:
    def unescaped(found: re.Match[str]) -> str:
        if found[3]:
            return _UNESCAPED.get(found[3], found[3])
        return chr(int(found[1], 16) if found[1] else int(found[2], 8))

    written = string[0][1:-1] if string[0][0] in "\"'" else string[0]
    text = _ESCAPE.sub(unescaped, LINE_END.sub("\n", written))
    return named_values.whole_characters(text, _KIND, edits.line(string.start()))

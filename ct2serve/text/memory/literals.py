"""The placeholders and tags that people type among their words, and a text's key without them.

The pipeline protects far more than these from a model, such as addresses and options. A person may
rightly translate those, as in `--file=DATEI`, so to a memory they are words.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence

_NOT_HELD = "\n\ufdd0-\ufdd3"  # no placeholder reaches over a line end or over markup
_AMOUNT = r"(?:\d{1,3}|\*(?:\d\$)?)"
_DIRECTIVE = (
    rf"%(?:\d{{1,2}}\$|\([\w.]{{1,64}}\))?[-+#0'_^]{{0,3}}{_AMOUNT}?(?:\.{_AMOUNT}?)?"
    r"(?:<PRI\w{1,16}>|(?:hh?|ll?|[zjtLq])?[diuoxXeEfFgGcs]|[A-Za-z@])"
)
_PLACEHOLDERS = (
    r"%#@\w{1,64}@",
    rf"(?<!\d){_DIRECTIVE}|{_DIRECTIVE}(?![a-z])",
    r"(?<!\d)%L?[1-9](?!\d)",
    rf"\{{\{{[^{{}}{_NOT_HELD}]{{0,200}}+\}}\}}|\{{%[^{{}}{_NOT_HELD}]{{0,200}}+\}}",
    rf"[$%#]?\{{[\w.\[\]$-]{{0,64}}+(?:[:!,][^{{}}{_NOT_HELD}]{{0,64}}+)?\}}",
    r"\$[A-Za-z_][A-Za-z\d_]{1,64}+\$?",
)
LITERAL = re.compile(
    rf"(?=[%{{$#<])(?:%%|(?P<placeholder>{'|'.join(_PLACEHOLDERS)})"
    rf"|<(?P<slash>/?)(?P<element>[A-Za-z\d][\w:.-]*+)(?:[\s/][^<>\ufdd0-\ufdd3]{{0,1000}}+)?>)"
)
INVISIBLE = re.compile("[\u00ad\u2060]")  # the soft hyphen and the word joiner

_PRINTF = re.compile(r"%(?:(\d+)\$)?[-+#0']*+([\d.*$]*+)(<PRI\w+>|[hlzjtLq]*[diuoxXeEfFgGcspr@])")
_DATE_FIELD = re.compile(r"%[-_^0]?[AaBbHIMYyZ]")
_SIGN = re.compile("[%{$<]")
_UNSEEN = re.compile(r"[^\S\x00-\x7f]|[\u00ad\u2060]")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


def key_of(text: str) -> int:
    """A checksum that all spellings of one text share, whatever its spaces, tags and placeholders.

    It is made for every wording of a memory, so it must be quick. Different texts may share it.
    """
    if _SIGN.search(text):
        text = LITERAL.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text))
    return zlib.crc32(text.encode(errors="surrogatepass").translate(None, _ASCII_SIGNS))


def is_unnumbered(placeholder: str) -> bool:
    """Whether only its place among the others says which value it stands for."""
    found = _PRINTF.fullmatch(placeholder)
    return not found[1] if found else placeholder[:2] in ("{}", "{:", "{!")


def meanings(placeholders: Sequence[str]) -> list[str]:
    """What each of a text's placeholders stands for, spelled alike in every translation.

    `%s %-5d` gives `%1$s %2$d`, and `%2$d %1$s` gives itself. The fields of a date are names.
    """
    if any(map(_DATE_FIELD.fullmatch, placeholders)):
        return [re.sub("(?<=%)[-_^0]", "", each) for each in placeholders]
    meant, position = [], 0
    for each in placeholders:
        if found := _PRINTF.fullmatch(each):
            stars = found[2].count("*")
            position += 0 if found[1] else 1 + stars
            each = f"%{found[1] or position}${'*' * stars}{found[3]}"
        elif is_unnumbered(each):
            each, position = f"{{{position}{each[1:]}", position + 1
        meant.append(each)
    return meant

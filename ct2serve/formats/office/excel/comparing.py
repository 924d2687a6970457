"""How Excel compares texts: without regard to letter case, and in lookups with wildcards."""

import fnmatch
import re

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_SPECIAL = re.compile(r"^[<>=]|[*?~]")
_OPERATOR = re.compile(r"<>|[<>]=?|=?")
_WILDCARD = re.compile(r"~([*?~])|\[")


def unescaped(text: str) -> str:
    """A file spells some characters as escapes, such as `_x000D_`."""
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def comparable(text: str) -> str:
    return unescaped(text).lower()


def is_special(text: str) -> bool:
    """Whether a lookup or a criterion would take it for more than itself, as `Pa*` or `<>Paid`."""
    return bool(_SPECIAL.search(text))


def split_criterion(text: str) -> tuple[str, str]:
    """Its operator, which may be empty, and the rest."""
    operator = _OPERATOR.match(text)
    return (operator[0], text[operator.end() :]) if operator else ("", text)


def wildcard_pattern(text: str) -> re.Pattern[str]:
    """It matches comparable texts. A tilde makes the next wildcard an ordinary character."""
    glob = _WILDCARD.sub(lambda sign: f"[{sign[1] or '['}]", comparable(text))
    return re.compile(fnmatch.translate(glob))

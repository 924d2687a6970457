"""printf formats, as gettext and Android use them."""

import re
from collections.abc import Callable

_DIRECTIVE = re.compile(
    r"%(?:\d++\$|\([^()]*+\))?[-+#0',]*+[\d*]*+(?:\.[\d*]++)?(?:<\w++>|[hlzjtLq]{0,2}[A-Za-z@%{])"
)


def directives(text: str) -> set[str]:
    return set(_DIRECTIVE.findall(text)) - {"%%"}


def percent_escape(source: str, translation: str) -> Callable[[str], str]:
    """A function for the translation's words that doubles each `%` which the model added."""
    if translation.count("%") <= source.count("%"):
        return str
    known = {*directives(source), "%%"}

    def doubled(found: re.Match[str]) -> str:
        return found[0] if found[0] in known else found[0].replace("%", "%%")

    return lambda words: re.sub(f"{_DIRECTIVE.pattern}|%", doubled, words)

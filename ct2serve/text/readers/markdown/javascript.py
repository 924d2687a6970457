"""Where the JavaScript in an MDX page ends: an expression, a JSX tag, or some statements."""

import re
from collections.abc import Iterator

from ct2serve.text.stopping import check, stoppable

# What cannot be a sentence that starts with "import" or "export".
STATEMENT = re.compile(
    r"""import\s*+(?:(?:[\w$*,]++\s++){0,4}?(?:\{[^{}]*+\}\s*+)?from\s*+)?['"][^'"\s]++['"]"""
    r"|export\s*+(?:[{*]|(?:const|let|var) (?:[\w$]++\s*+=|[{\[])|default [\w$]++;"
    r"|(?:default )?(?:async )?(?:function\b[\w$ *]*+\(|class [\w$ ]++\{)|default ?[({\[])"
)
# An apostrophe after a letter is in the text of JSX, and `//` after a colon is in an address.
_SKIPPED = (
    r""""(?:\\.|[^"\\\n])*+"|(?<!\w)'(?:\\.|[^'\\\n])*+'|`(?:\\(?s:.)|[^`\\])*+`|\\."""
    r"|(?<![^\s{(;,])//[^\n]*+|/\*(?:(?!/\*|\*/)(?s:.))*+\*/"
)
_BRACES = re.compile(rf"{_SKIPPED}|(?P<opens>\{{)|(?P<closes>\}})")
_BRACKETS = re.compile(
    rf"{_SKIPPED}|(?P<opens>[{{(\[])|(?P<closes>[}})\]])|(?P<gap>\n[ \t]*+(?:\n|\Z)|\Z)"
)
_IN_TAG = re.compile(r"""\s++|[A-Za-z_:@#][\w:.-]*+|=\s*+(?:"[^"]*+"|'[^']*+'|(?=\{))""")
_TAG_END = re.compile(r"/?\s*+>")
_GAP = re.compile(r"\n[ \t]*+\n|\Z")
_MOST_FAILURES = 20  # A search that fails reads the rest of the text. In valid MDX, none does.


class Reader:
    """Each method takes an offset of one text. It returns 0 if what starts there never ends."""

    def __init__(self, text: str) -> None:
        self._text, self._failures = text, 0

    def _tokens(self, pattern: re.Pattern[str], start: int) -> Iterator[tuple[re.Match[str], int]]:
        """Each token that is not skipped, with the number of brackets that are open after it."""
        if self._failures < _MOST_FAILURES:
            depth = 0
            for found in stoppable(pattern.finditer(self._text, start)):
                if found.lastgroup:
                    depth += (found.lastgroup == "opens") - (found.lastgroup == "closes")
                    yield found, depth
            self._failures += 1

    def end_of_braces(self, start: int) -> int:
        return next((found.end() for found, depth in self._tokens(_BRACES, start) if not depth), 0)

    def end_of_statements(self, start: int) -> int:
        """They end at the first empty line outside brackets, or else at the first of all."""
        tokens = self._tokens(_BRACKETS, start)
        gap = next(
            (found for found, depth in tokens if found["gap"] is not None and depth < 1), None
        )
        gap = gap or _GAP.search(self._text, start)
        assert gap
        return start + len(self._text[start : gap.start()].rstrip())

    def end_of_tag(self, at: int) -> int:
        """`at` is the offset after the element's name."""
        while at and not (end := _TAG_END.match(self._text, at)):
            check()
            if self._text.startswith("{", at):
                at = self.end_of_braces(at)
            else:
                at = found.end() if (found := _IN_TAG.match(self._text, at)) else 0
        return end.end() if at and end else 0

    def outside_braces(
        self, pattern: re.Pattern[str], start: int, end: int
    ) -> Iterator[re.Match[str]]:
        """The matches in a tag, less those in an attribute's expression."""
        for found in stoppable(pattern.finditer(self._text, start, end)):
            while start <= (brace := self._text.find("={", start, found.start())):
                start = self.end_of_braces(brace + 1) or end
            if start <= found.start():
                yield found
                start = found.end()

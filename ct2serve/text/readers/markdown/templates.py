"""Finds what a site generator reads before Markdown does: shortcodes, Liquid, JSX and formulas.

One pass goes over the text and skips its code. No search for the end of a tag passes the start of
another of its kind, or else its failure is remembered, so the time is linear.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ct2serve.text.ranges import Range, skip
from ct2serve.text.readers.markdown import javascript
from ct2serve.text.readers.markdown.tags import PARAMETER, Part, Tag, holds_code, shown_values
from ct2serve.text.stopping import check, stoppable


class Found(NamedTuple):
    tags: list[Tag]
    # Where indented text is not code, and Markdown goes on inside HTML, as in all of MDX.
    loose: list[Range]
    is_mdx: bool


def _up_to(end: str, opener: str, *, may_have_gaps: bool = False) -> str:
    stops = f"{opener}|{end}" + ("" if may_have_gaps else r"|\n[ \t]*+\n")
    return rf"(?:(?!{stops})(?s:.))*+"


def _delimited(opener: str, end: str, *, may_have_gaps: bool = False) -> str:
    return f"{opener}{_up_to(end, opener, may_have_gaps=may_have_gaps)}{end}"


_ATTRIBUTE = r"""(?:[#.][^\s{}#]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}"']++))"""
_ATTRIBUTES = rf"\{{(?::[^{{}}\n]++|[ ]*+{_ATTRIBUTE}(?:[ ,]*+(?:{_ATTRIBUTE}|[\w-]++))*+[ ]*+)\}}"
_EMOJI = r":[a-z][\w+-]*+:"
_KEY = r"""(?:[\w-]++|"[^"\n]{1,40}+")"""
# The name of each group is that of a method of the scanner, or else of a syntax.
_PATTERNS = {
    "fence": r"^(?:[ \t>]|[-+*:][ \t]|\d{1,9}[.)][ \t])*+"
    r"(?P<signs>`{3,}+(?![^`\n]*+`)|~{3,}+|:{3,}+(?=\{[a-z]))",
    "esm": r"^(?P<after_gap>(?<!\S\n)(?<!\S \n))?(?:import|export)[ {]",
    "math": "|".join(
        [_delimited(rf"(?<!\\)\\\\?\{a}", rf"\\\\?\{b}") for a, b in ("[]", "()")]
        + [r"\$\$(?!\$)" + _up_to(r"\$\$", "`") + r"\$\$"]
    ),
    "environment": r"\\begin\{(?P<latex>[A-Za-z]++\*?)\}",
    "attributes": rf"(?:\\(?=\{{#))?{_ATTRIBUTES}",
    "escape": r"\\[!-/:-@\[-`{-~]",
    "code_span": r"`++",
    "comment": "<!--",
    "hugo": _delimited(r"\{\{[<%]", r"[>%]\}\}", may_have_gaps=True),
    "liquid": _delimited(r"\{%", r"%\}", may_have_gaps=True),
    "remark": _delimited(r"\{#[-\s]", r"#\}") + "|" + _delimited(r"\{/\*", r"\*/\}"),
    "include": _delimited(r"\{!", r"!\}") + "|" + _delimited(r"\{\* ", r" \*\}"),
    "role": r"\{[a-z][\w:+-]*+\}`(?P<target>[^`\n]++)`(?!`)",
    "icon": rf"(?<![\w:]){_EMOJI}(?:(?:{_EMOJI})*+{_ATTRIBUTES}|(?:{_EMOJI})++)",
    # GitHub's names of people and issues, whose parts would be taken for words.
    "name": r"(?<![^\s(\[*_])(?:@\w++(?:[-/]\w++)++|[^\W_][\w.-]{0,40}+/[\w.-]++#\d++)",
    "keys": rf"(?<![\w+])\+\+{_KEY}(?:\+{_KEY})*+\+\+(?![\w+])",
    "marked": r"(?<![\w=^{])(?P<mark>==|\^\^)(?=\w)[^=^\n`{<\\]++(?<=\S)(?P=mark)(?![\w=^])",
    "snippets": _delimited(r"-8<-++[ \t]*+\n", r"-8<-++[ \t]*+$"),
    "element": r"<(?P<slash>/?)(?P<element_name>[A-Za-z][\w.:-]*+|(?=>))",
    "braces": r"\$?\{",
}
_NEXT = re.compile("|".join(f"(?P<{name}>{each})" for name, each in _PATTERNS.items()), re.M)
# A match starts at a line's start, at one of these signs, or shortly before the slash of an issue.
_SIGN = re.compile(r"[\n\\${`<:@+=^/-](?:(?<!/)|(?=[\w.-]++#\d))")
_LONGEST_OWNER = 41  # the characters before that slash
_VALUE = re.compile(r"\$?(?!\{\{(?:[#/^<%]|else\}\}))" + _delimited(r"\{\{", r"\}\}(?!\})"))
_NAME = re.compile(r"\{[{%][<%+-]?\s*+(/\s*+|(?<![<{]%)end(?=\w))?([\w/.-]*\w|)")
_CLOSER = re.compile(
    r"\{\{[<%]\s*+/\s*+(?P<hugo>[\w/.-]++)\s*+[>%]\}\}|</(?P<jsx>[\w.:-]*+)\s*+>"
    r"|\{%[+-]?\s*+end(?P<liquid>[\w-]++)[^{}%]*+%\}|\\end\{(?P<math>[A-Za-z]++\*?)\}"
)
_GAP = re.compile(r"\n[ \t]*+\n|\Z")
_REST_OF_LINE = re.compile(r"[^\n]*+")
_INDENTED_AT_ONCE = re.compile(r"[ \t]*+\n(?:  |\t)")
# Brackets that were merely escaped hold words, and none of these signs.
_IS_FORMULA = re.compile(r"\\[A-Za-z]|[=^{+]|(?<!\\)_|\w\(|\A\W{2,4}\n|\A(?!(?s:.)*?[^\W\d_]{3})")
_BRANCHES = ("else", "elsif", "elif", "when", "empty", "case", "endcase")
_DIRECTIVE = re.compile(r"\{([\w:-]++)\}[ \t]*+([^\n]*+)")
_PROSE_DIRECTIVE = re.compile(
    r"(?P<titled>admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning"
    r"|dropdown|card|grid-item-card|margin|sidebar|tab-item|table|list-table|topic)"
    r"|deprecated|epigraph|figure|grid|grid-item|tab-set|versionadded|versionchanged"
)
_CODE_TITLE = re.compile(r'\stitle=("[A-Z][a-z]*+,? [^"`]++")')  # a phrase, and no file's name
_OPTIONS = re.compile(r"(?:\n[ \t>]*+:[\w-]++:[^\n]*+)*+")
_LABELLED = re.compile(r"([^<>]*[^<>\s]) <[^<>]++>")


def find(text: str, start: int, is_mdx: bool, ignored: Collection[str] = ()) -> Found:
    """`ignored` names further elements whose content is code, in small letters."""
    # With a space for the CR of each CRLF, the patterns need only know of LF.
    scanner = _Scanner(text.replace("\r\n", " \n").replace("\r", "\n")[start:], is_mdx, ignored)

    def moved(each: Range) -> Range:
        end = each[1] + start
        return each[0] + start, end - text.startswith("\r\n", end - 1)

    tags = [
        Tag(*moved(tag[:2]), tag.part, tag.syntax, tag.name, tuple(map(moved, tag.words)))
        for tag in scanner.tags()
    ]
    loose = [(0, len(text))] if scanner.is_mdx else list(map(moved, scanner.loose))
    return Found(tags, loose, scanner.is_mdx)


class _Scanner:
    """Each method reads what starts at a match. It returns tags, or the offset to go on from."""

    def __init__(self, text: str, is_mdx: bool, ignored: Collection[str]) -> None:
        self._text, self._ignored = text, ignored
        self.is_mdx = is_mdx  # a `.md` page shows that it is MDX by its first `import`
        self.loose: list[Range] = []
        self._code = javascript.Reader(text)
        self._closers: dict[tuple[str, str], list[Range]] = defaultdict(list)
        for found in stoppable(_CLOSER.finditer(text)):
            assert found.lastgroup
            self._closers[found.lastgroup, found[found.lastgroup]].append(found.span())
        self._next: dict[str, Range] = {}  # what was last found for each pattern
        self._open: list[Tag] = []  # the elements inside which text may be indented
        self._code_end = 0  # of the last fenced block
        self._directives: list[str] = []  # the fences of MyST's open directives

    def tags(self) -> Iterator[Tag]:
        at = 0
        while found := self._next_match(at):
            read: Callable[[re.Match[str]], list[Tag] | int]
            read = getattr(self, f"_{found.lastgroup}", self._whole)
            if isinstance(result := read(found), int):
                at = result
            else:
                yield from result
                at = max(result[-1].end, self._code_end)

    def _next_match(self, at: int) -> re.Match[str] | None:
        """As `_NEXT.search`, which would try all its patterns at every letter, and cannot stop."""
        check()
        if found := _NEXT.match(self._text, at):
            return found
        for sign in stoppable(_SIGN.finditer(self._text, at)):
            last = sign.start() + (sign[0] == "\n")
            first = max(at, last - _LONGEST_OWNER) if sign[0] == "/" else last
            for start in range(first, last + 1):
                if found := _NEXT.match(self._text, start):
                    return found
        return None

    def _search(self, pattern: str, start: int) -> Range:
        """The next match, or an empty range at the end. Nothing is searched twice."""
        if self._next.get(pattern, (-1, -1))[0] < start:
            found = re.compile(pattern, re.M).search(self._text, start)
            self._next[pattern] = found.span() if found else (len(self._text),) * 2
        return self._next[pattern]

    def _closer(self, syntax: str, name: str, start: int) -> Range | None:
        closers = self._closers.get((syntax, name), [])
        index = bisect.bisect_left(closers, (start, 0))
        return closers[index] if index < len(closers) else None

    def _code_tag(self, start: int, end: int, syntax: str) -> Tag:
        return Tag(start, end, Part.BLOCK if "\n" in self._text[start:end] else Part.WORD, syntax)

    def _whole(self, found: re.Match[str]) -> list[Tag]:
        return [self._code_tag(*found.span(), found.lastgroup or "")]

    def _escape(self, found: re.Match[str]) -> int:
        return found.end()

    def _comment(self, found: re.Match[str]) -> int:
        start, end = self._search("-->", found.start())
        return end if start < end else found.end()

    def _code_span(self, found: re.Match[str]) -> int:
        start, end = self._search(rf"(?<!`){found[0]}(?!`)", found.end())
        return end if start < self._search(_GAP.pattern, found.end())[0] else found.end()

    def _fence(self, found: re.Match[str]) -> list[Tag] | int:
        (start, after), signs = found.span("signs"), found["signs"]
        line_end = skip(_REST_OF_LINE, self._text, after, len(self._text))
        if self._directives[-1:] == [signs] and not self._text[after:line_end].strip():
            self._directives.pop()
            return [Tag(start, after, Part.BLOCK, "myst")]
        directive = _DIRECTIVE.match(self._text, after)
        if directive and (prose := _PROSE_DIRECTIVE.fullmatch(directive[1])):
            self._directives += [signs] if signs[0] != ":" else []
            title = directive[2].rstrip() if prose["titled"] else ""
            words = ((directive.start(2), directive.start(2) + len(title)),) if title else ()
            end = skip(_OPTIONS, self._text, line_end, len(self._text))
            return [Tag(start, end, Part.BLOCK, "myst", words=words)]
        # A fence that is indented much further than this one is a part of the code.
        prefix = rf"^[ \t>]{{0,{min(start - found.start(), 100) + 3}}}"
        closer = self._search(rf"{prefix}{re.escape(signs)}{signs[0]}*+(?=[ \t]*+$)", line_end)
        if closer[0] == closer[1]:
            return line_end
        title = _CODE_TITLE.search(self._text, after, line_end)
        words = (title.span(1),) if title else ()
        if self.is_mdx or self._open or signs[0] == ":":  # where the parser would not find it
            return [Tag(start, closer[1], Part.BLOCK, "code", "", words)]
        self._code_end = closer[1]
        return [Tag(*span, Part.WORD, "title", "", words) for span in words] or closer[1]

    def _esm(self, found: re.Match[str]) -> list[Tag] | int:
        is_certain = self.is_mdx and found["after_gap"] is not None
        if not (is_certain or javascript.STATEMENT.match(self._text, found.start())):
            return found.end() - 1
        self.is_mdx = True
        return [Tag(found.start(), self._code.end_of_statements(found.start()), Part.BLOCK, "esm")]

    def _math(self, found: re.Match[str]) -> list[Tag] | int:
        return self._whole(found) if _IS_FORMULA.search(found[0]) else found.start() + 2

    def _environment(self, found: re.Match[str]) -> list[Tag]:
        closer = self._closer("math", found["latex"], found.end()) or found.span()
        return [self._code_tag(found.start(), closer[1], "math")]

    def _attributes(self, found: re.Match[str]) -> list[Tag] | int:
        if found[0].startswith("{..."):  # JSX spreads an object's properties
            return self._whole(found)
        return [Tag(*found.span(), Part.ATTRIBUTES, "attributes", "", self._words(*found.span()))]

    def _icon(self, found: re.Match[str]) -> list[Tag]:
        return [Tag(*found.span(), Part.WORD, "icon", "", self._words(*found.span()))]

    def _remark(self, found: re.Match[str]) -> list[Tag]:
        return [Tag(*found.span(), Part.COMMENT, "jsx" if found[0][1] == "/" else "liquid")]

    def _role(self, found: re.Match[str]) -> list[Tag]:
        labelled = _LABELLED.fullmatch(self._text, *found.span("target"))
        return [Tag(*found.span(), Part.WORD, "myst", "", (labelled.span(1),) if labelled else ())]

    def _marked(self, found: re.Match[str]) -> list[Tag]:
        start, end = found.span()
        opening = Tag(start, start + 2, Part.OPENING, "marked", "mark")
        return [opening, opening._replace(start=end - 2, end=end, part=Part.CLOSING)]

    def _braces(self, found: re.Match[str]) -> list[Tag] | int:
        start, brace = found.start(), found.end() - 1
        is_attribute = self._text[max(start - 1, 0) : start] == "="
        if (self.is_mdx or is_attribute) and (end := self._code.end_of_braces(brace)):
            return [Tag(start, end, Part.WORD, "expression")]
        value = _VALUE.match(self._text, start)
        return [Tag(*value.span(), Part.WORD, "value")] if value else found.end()

    def _hugo(self, found: re.Match[str]) -> list[Tag]:
        if found[0].startswith("/*", 3):  # it is shown as it is
            return [Tag(*found.span(), Part.WORD, "hugo")]
        return self._liquid(found)

    def _liquid(self, found: re.Match[str]) -> list[Tag]:
        named, syntax = _NAME.match(found[0]), found.lastgroup or ""
        assert named
        if syntax == "liquid" and (named[1] or "") + named[2] in _BRANCHES:
            return [Tag(*found.span(), Part.BLOCK, syntax)]
        if syntax == "hugo" and named[1] == "end":
            return self._element_tag(*found.span(), syntax, f"end{named[2]}", False)
        return self._element_tag(*found.span(), syntax, named[2], bool(named[1]))

    def _element(self, found: re.Match[str]) -> list[Tag] | int:
        """A component, or any tag that HTML could not read. The rest is left to the parser."""
        name = found["element_name"]
        is_component = name[:1].isupper() and (self.is_mdx or not name.isupper())
        is_component = is_component or (self.is_mdx and (not name or "." in name))
        if not (is_component or self.is_mdx) or not (end := self._code.end_of_tag(found.end())):
            return found.end()
        if not is_component and "{..." not in self._text[found.end() : end]:
            return found.end()
        return self._element_tag(found.start(), end, "jsx", name, bool(found["slash"]))

    def _element_tag(self, start: int, end: int, syntax: str, name: str, closes: bool) -> list[Tag]:
        tag = Tag(start, end, Part.CLOSING, syntax, name)
        if closes:
            if self._open and (self._open[-1].syntax, self._open[-1].name) == (syntax, name):
                first = self._open.pop().end
                self.loose += [] if self._open else [(first, end)]
            return [tag]
        tag = tag._replace(words=self._words(start, end, name))
        written = self._text[start:end]
        closer = self._closer(syntax, name, end)
        if not closer or written.rstrip("}%> ").endswith("/"):
            return [tag._replace(part=Part.WORD)]
        if name.lower() in self._ignored or holds_code(name, written):
            return [self._code_tag(start, closer[1], syntax)._replace(words=tag.words)]
        if syntax == "jsx" or _INDENTED_AT_ONCE.match(self._text, end):
            self._open.append(tag)
        return [tag._replace(part=Part.OPENING)]

    def _words(self, start: int, end: int, name: str = "") -> tuple[Range, ...]:
        return tuple(shown_values(name, self._code.outside_braces(PARAMETER, start + 2, end)))

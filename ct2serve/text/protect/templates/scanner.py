"""Finds the forms of every syntax in a text, and pairs their ends."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import regex

from ct2serve.text.characters import BREAK, ORDERED, TAG, WORD
from ct2serve.text.passage import Span
from ct2serve.text.protect.templates import bbcode, latex, sphinx
from ct2serve.text.protect.templates.form import FIGURE, UNREAD, Form, Match
from ct2serve.text.ranges import Range
from ct2serve.text.stopping import check

# A text with none of these has no form, and most texts have none.
_SIGN = re.compile(r"[\\$\[`|:](?:(?<!:)|:)")
# Code in the manner of Markdown, in which no syntax counts.
_CODE = (
    Form("`~", r"(?<![^\n\r][`~]|[`~])([`~])\1\1(?:(?!\1\1\1)[\s\S])++\1{3,}+", UNREAD),
    Form("`", r"``(?:[^`\n]|`(?!`))++``|`[^`\n]++`", UNREAD),
)
_NEW_SENTENCE = regex.compile(r"\s*+\p{Lu}")
# A form that holds a placeholder with no name must keep its order, as the placeholder would.
_UNNAMED = re.compile(r"%[-+#.\d]{0,8}+l{0,2}[sdifux@](?![A-Za-z\d])|(?<![A-Za-z])\{\}")
_CLOSING_NAME = re.compile(r"\[/([\w-]{1,64})\]")
_OPENS_A_BLOCK = f"{latex.OPENS_A_BLOCK}|{bbcode.OPENS_A_BLOCK}"
_REACH = 20_000  # characters; a block that was opened further back is taken for a stray one


class Found(NamedTuple):
    """The template syntax of a text."""

    spans: list[Span]  # in order
    wholes: list[Range]  # each code, and each pair from its one end to the other
    asides: list[Range]
    values: list[Range]
    forms: set[Form]


def find(text: str, is_plain: bool = True) -> Found | None:
    """Sphinx's syntax is looked for only in plain text, since a page shows it only as a sample."""
    if not _SIGN.search(text):
        return None
    found = _Scanner(text, is_plain).scan()
    return found if found.spans else None


def unbroken(text: str, may_go_on: bool) -> Iterator[Range]:
    """The ranges that must be read whole. If the text goes on, a block may be open at its end."""
    wholes = found.wholes if (found := find(text)) else []
    yield from wholes
    if may_go_on:
        recent = [whole for whole in wholes if whole[1] > len(text) - _REACH]
        for opening in re.compile(_OPENS_A_BLOCK).finditer(text, max(len(text) - _REACH, 0)):
            low, high = opening.span()
            if not any(a <= low and high <= b and (a, b) != (low, high) for a, b in recent):
                yield low, len(text) + 1
                return


@functools.cache
def _table(is_plain: bool) -> tuple[re.Pattern[str], dict[str, list[Form]]]:
    """A pattern for the places at which a form may start, and the forms by that character."""
    forms = defaultdict(list)
    for form in (*latex.FORMS, *bbcode.FORMS, *(sphinx.FORMS if is_plain else ()), *_CODE):
        for character in form.first:
            forms[character].append(form)
    return re.compile(f"[{re.escape(''.join(forms))}]"), dict(forms)


class _End(NamedTuple):
    """An end that waits for its partner."""

    form: Form
    match: Match


class _Scanner:
    def __init__(self, text: str, is_plain: bool) -> None:
        self._text = text
        self._starts, self._forms = _table(is_plain)
        self._found = Found([], [], [], [], set())
        self._closed = {name.lower() for name in _CLOSING_NAME.findall(text)}

    def scan(self) -> Found:
        self._range(0, len(self._text))
        self._found.spans.sort(key=lambda span: span.start)
        return self._found

    def _range(self, done: int, end: int) -> None:
        opened: dict[str, list[_End]] = defaultdict(list)
        taken = done  # where the last form ended
        while start := self._starts.search(self._text, done, end):
            check()
            if not (each := self._form_at(start.start(), end)):
                done = start.end()
                continue
            form, match = each
            groups = match.groupdict()
            if name := groups.get("opens"):
                opened[name.lower()].append(each)
            elif name := groups.get("closes"):
                self._close(opened[name.lower()], each)
            elif groups.get("words"):
                low, high = match.span("words")
                self._pair(each, (match.start(), low), each, (high, match.end()))
                self._range(low, high)  # no pattern nests deeper than a few levels
            else:
                lead = match.start("lead") if groups.get("lead") else -1
                self._code(each, form.reading, lead if lead >= taken else match.start())
            done = taken = match.end()
        for unclosed in (each for ends in opened.values() for each in ends):
            self._code(unclosed, unclosed.form.alone, unclosed.match.start())

    def _form_at(self, at: int, end: int) -> _End | None:
        for form in self._forms[self._text[at]]:
            if not (match := form.compiled.match(self._text, at, end)):
                continue
            name = match.groupdict().get("opens")
            if name and not form.alone and name.lower() not in self._closed:
                continue  # it is prose, such as [sic]
            if not form.accepts or form.accepts(match):
                return _End(form, match)
        return None

    def _close(self, opened: list[_End], closing: _End) -> None:
        if opened:
            opening = opened.pop()
            self._pair(opening, opening.match.span(), closing, closing.match.span())
        else:
            self._code(closing, closing.form.alone, closing.match.start())

    def _pair(self, opening: _End, first: Range, closing: _End, last: Range) -> None:
        reading, written = opening.form.reading, _respelled(closing)
        if reading == TAG and _UNNAMED.search(self._text, *first):
            reading = ORDERED
        is_tag = reading == TAG
        spans = (
            Span(*first, reading, kind=opening.form.kind if is_tag else None),
            Span(*last, reading, written, opener=first[0] if is_tag else None),
        )
        self._add(opening, *spans)

    def _code(self, code: _End, reading: str, start: int) -> None:
        end = code.match.end()
        if reading == FIGURE:
            is_apart = _NEW_SENTENCE.match(self._text, end)
            reading = BREAK if is_apart else ORDERED if code.form.alone else WORD
        if reading == WORD and _UNNAMED.search(self._text, start, end):
            reading = ORDERED
        if reading != UNREAD:
            opener = start if reading == TAG else None
            self._add(code, Span(start, end, reading, _respelled(code), opener))

    def _add(self, first: _End, *spans: Span) -> None:
        found, match = self._found, first.match
        found.spans.extend(spans)
        found.wholes.append((spans[0].start, spans[-1].end))
        found.forms.add(first.form)
        for name, ranges in (("aside", found.asides), ("value", found.values)):
            if name in match.re.groupindex:
                ranges.extend(match.spans(name))


def _respelled(each: _End) -> str | None:
    return each.match.expandf(each.form.respelled) if each.form.respelled else None

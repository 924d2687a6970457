"""A message whose plural forms are separate texts of a file, as the texts that the target needs.

`text/plurals.py` decides on the forms. A file does not say which placeholder is the count, so that
is found here.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ct2serve.formats.document import FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language
from ct2serve.text import plurals, stopping
from ct2serve.text.characters import ORDERED, WORD
from ct2serve.text.plurals import OTHER, Form
from ct2serve.text.protect import spans
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.unit import Code, Content, Count, KeyPath, Pair, Unit, content_of

_PLACEHOLDER = re.compile(r"%[^%]|[{$:]")
_NAMED_COUNT = re.compile(r"(?i)\W*+(?:plural|smart_)?count\W|%arg$|:count$")
_NUMBER = re.compile(
    r"%(?:\d++\$|\(\w++\))?[-+#0',\d]*+(?:hh?|ll?|[zjtq])?[diu]|%<PRI[diu]"
    r"|(?i:(?<![a-z])(?:n|num|number|total)(?![a-z])|count(?!r))"
)
_UNNAMED = re.compile(r"%(?!\d++\$|[({<]|arg)[^%]*+$|\{\}")
_LONGEST = 2000  # characters; in a longer form no count is looked for
_NEAR = 2  # words between a count and its noun, at most, if nothing else shows that it is a count


class Wording(NamedTuple):
    """What to translate for one form."""

    name: str
    source: str  # the form from which it is made
    content: Content
    counted: Count | None
    is_changed: bool  # the source has no form with this name and this content

    def unit(self, location: str, key: KeyPath) -> Unit:
        return Unit(self.content, "text", location, key, counted=self.counted)


class _Placeholder(NamedTuple):
    item: str | Code
    flat: str  # as it stands in the flat text
    start: int

    @property
    def written(self) -> str:
        return self.item if isinstance(self.item, str) else self.item.written


def source_language(options: FileOptions) -> str:
    return options.source if options.source and is_language(options.source) else "en"


def needed_forms(
    names: Sequence[str],
    options: FileOptions,
    is_ordinal: bool = False,
    zero_is_exact: bool = False,
) -> tuple[Form, ...]:
    languages = source_language(options), options.target
    return plurals.forms_for(tuple(names), languages, is_ordinal, 0, zero_is_exact)


def warn_of_missing(edits: Edits, location: str, names: Sequence[str], target: str) -> None:
    if names:
        edits.warn(location, plurals.missing_notice(names, target))


def add_form(
    edits: Edits, start: int, end: int, unit: Unit, write: Callable[[Content], str]
) -> None:
    """As `Edits.add_unit`, for a new form: it is written even if the model leaves it as it is."""
    if any(map(str.isalpha, unit.text)):
        edits.fill(start, end, [unit], write)
    else:
        edits.replace(start, end, write(unit.content))


def wordings(forms: Sequence[Form], contents: Mapping[str, Content]) -> Iterator[Wording]:
    """`contents` are the source's forms. A form with no text to be made from is left out."""
    flat = FlatContent(
        content_of(item for each in contents.values() for item in stopping.stoppable(_items(each)))
    )
    texts = {name: flat.flattened(content) for name, content in contents.items()}
    every = _placeholders(contents.get(OTHER, ""), flat)
    count = _count(every, texts.get("one"), texts.get(OTHER, ""))
    alike = [each for each in every if count and each.item == count.item]
    for form in stopping.stoppable(forms):
        if form.source not in contents:
            if form.name not in contents:
                continue
            form = form._replace(source=form.name)
        content, counted = contents[form.source], None
        if count:
            own_source = form.source
            form = plurals.showing_count(form, texts, re.compile(re.escape(count.flat)))
            content = _with_count(contents[form.source], form, count.item)
            # `%d` may stand for several numbers. A name stands for the same one each time.
            nth = alike.index(count) if _UNNAMED.search(count.written) else None
            if form.examples:
                counted = Count((count.item,), form.examples, nth, form.source != own_source)
        yield Wording(form.name, form.source, content, counted, content != contents.get(form.name))


def _items(content: Content) -> tuple[str | Code | Pair, ...]:
    return (content,) if isinstance(content, str) else content


def _codes(content: Content) -> Iterator[Code]:
    for item in _items(content):
        if isinstance(item, Pair):
            yield from _codes(item.content)
        elif isinstance(item, Code):
            yield item


def _placeholders(content: Content, flat: FlatContent) -> list[_Placeholder]:
    if len(text := flat.flattened(content)) > _LONGEST:
        return []
    codes = {flat.flattened((code,)): code for code in _codes(content)}
    found = [_Placeholder(codes[each], each, at) for at, each in enumerate(text) if each in codes]
    for start, end, reading, *_ in spans.find(text):
        if reading in (WORD, ORDERED) and _PLACEHOLDER.match(text, start):
            found.append(_Placeholder(text[start:end], text[start:end], start))
    found = [each for each in found if _PLACEHOLDER.search(each.written)]
    return sorted(found, key=lambda each: each.start)


def _count(every: list[_Placeholder], singular: str | None, plural: str) -> _Placeholder | None:
    """The plural's placeholder that is most likely its count, as in "%1$d of %2$d files"."""
    unchanged = set((plural if singular is None else singular).split())

    def evidence(each: _Placeholder) -> tuple[bool, bool, bool, int]:
        following = plural[each.start + len(each.flat) :].partition(" ")[2].split()
        noun = next((at for at, word in enumerate(following) if word not in unchanged), _LONGEST)
        is_number = bool(_NUMBER.search(each.written))
        is_left_out = singular is not None and singular.count(each.flat) < plural.count(each.flat)
        return bool(_NAMED_COUNT.match(each.written)), is_left_out, is_number, -noun

    likely = [each for each in every if any(evidence(each)[:3]) or evidence(each)[3] > -_NEAR]
    return max(likely, key=evidence, default=None)


def _with_count(content: Content, form: Form, count: str | Code) -> Content:
    if not form.gap:
        return content
    start, end = form.gap
    flat = FlatContent((*_items(content), count))
    text, shown = flat.flattened(content), flat.flattened((count,))
    return flat.content(text[:start] + shown + " " * (start == end) + text[end:]) or content

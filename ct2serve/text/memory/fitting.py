"""Whether an entry says exactly what a text says, and its translation with that text's marks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from ct2serve.text import structure
from ct2serve.text.characters import LINE_END, PRIVATE_USE, RESERVED, WORD
from ct2serve.text.memory.literals import LITERAL, is_unnumbered, meanings
from ct2serve.text.memory.wording import LINE_BREAK, Kind, Mark, Wording, pairs_of
from ct2serve.text.unit import Unit

_OURS = re.compile(f"{RESERVED.pattern}|{PRIVATE_USE.pattern}|[\ufdd4\ufdd5]")
_LAYOUT = re.compile(r"(?<![ \t\r\n])[ ]*+[\t\r\n][ \t\r\n]*+")


def says_the_same(text: Wording, source: Wording) -> bool:
    """Any pair is like any other, and a code that has no name is like any placeholder."""
    breaks = [at for at, mark in enumerate(text.marks) if mark.name == LINE_BREAK]
    if len(text.marks) != len(source.marks) or text.normal(breaks) != source.normal(breaks):
        return False
    return all(
        one.kind is other.kind
        and (
            one.kind is not Kind.ALONE
            or not (one.name and other.name)
            or one.name == other.name
            or one.spelling == other.spelling
        )
        for one, other in zip(text.marks, source.marks, strict=True)
    )


def translated(
    text: Wording, source: Wording, target: Wording, escape: Callable[[str], str], is_plain: bool
) -> Wording | None:
    """The target with the text's own marks, or None if they would not all be right."""
    places = _places(source.marks, target.marks)
    if places is None or not _has_sound_words(source, target, is_plain):
        return None
    marks, in_order = [], []
    for at, mark in zip(places, target.marks, strict=True):
        own = text.marks[at]
        if own.kind is Kind.ALONE and mark.name != source.marks[at].name:  # `%2$s` for `%s`
            if PRIVATE_USE.search(own.cell):
                return None
            own = Mark(Kind.ALONE, mark.name, mark.name, cell=escape(mark.name))
        marks.append(own)
        in_order += [at] if own.is_ordered or is_unnumbered(own.name) else []
    is_repeated = any(
        n > 1 and not _may_repeat(text.marks[at]) for at, n in Counter(places).items()
    )
    is_dropped = not all(
        _may_repeat(text.marks[at]) for at in {*range(len(text.marks))} - {*places}
    )
    if is_repeated or is_dropped or (in_order != sorted(in_order) and not _is_date(marks)):
        return None
    return Wording(target.parts, marks).trimmed()


def _may_repeat(mark: Mark) -> bool:
    """A file's code must come back exactly once."""
    return not PRIVATE_USE.search(mark.cell) and _is_placeholder(mark)


def _is_placeholder(mark: Mark) -> bool:
    return mark.kind is Kind.ALONE and mark.name[:1] in ("%", "{", "$", "#", ":")


def _is_date(marks: Sequence[Mark]) -> bool:
    """The `%d` of a date is a name, and may move."""
    return meanings([*(mark.name for mark in marks), "%d"])[-1] == "%d"


def _places(source: Sequence[Mark], target: Sequence[Mark]) -> list[int] | None:
    """For each mark of the target, which of the source's it is. None if one is lost or gained.

    A placeholder that says which value it stands for may be there more or fewer times.
    """
    old, new = (meanings([mark.name for mark in marks]) for marks in (source, target))
    closers, openers = dict(pairs_of(source)), {last: first for first, last in pairs_of(target)}
    free = dict.fromkeys(range(len(source)))
    places: list[int] = []
    for at, mark in enumerate(target):
        if mark.kind is Kind.CLOSES:
            fitting = [closers.get(places[openers[at]], -1)] if at in openers else []
            fitting = [each for each in fitting if each in free and old[each] == new[at]]
        else:
            fitting = [n for n, own in enumerate(source) if old[n] == new[at] and _is_it(own, mark)]
        if not fitting:
            return None
        best = min(fitting, key=lambda n: (n not in free, source[n].spelling != mark.spelling))
        if best not in free and not _is_placeholder(mark):
            return None
        free.pop(best, None)
        places.append(best)
    kept = set(new)
    return places if all(_is_placeholder(source[n]) and old[n] in kept for n in free) else None


def _is_it(own: Mark, other: Mark) -> bool:
    is_named = _is_placeholder(other) and not is_unnumbered(other.name)
    has_no_index = own.index is None or other.index is None
    return own.kind is other.kind and (is_named or has_no_index or own.index == other.index)


def _has_sound_words(source: Wording, target: Wording, is_plain: bool) -> bool:
    """Whether the words between the marks pass the check that a written file gets."""
    old, new = (" ".join(each.parts) for each in (source, target))
    if _OURS.search(new) or not (new.strip() or target.marks):
        return False
    if not is_plain:  # in a page, `<Enter>` is escaped, and so stays text
        old, new = old.replace("<", " "), new.replace("<", " ")
    if structure.is_message(old):
        return structure.arguments(old) == structure.arguments(new) and _tags(old) == _tags(new)
    return not structure.difference(Unit(old), new)


def _tags(message: str) -> set[str]:
    return {found[0] for found in LITERAL.finditer(message) if found["element"]}


def laid_out(translation: Wording, text: Wording, keeps_layout: bool) -> Wording:
    """With the text's kind of line end. A tab or a line end that the text has none of becomes a
    space, since it could end a heading or a cell, unless the translation `keeps_layout`."""
    own = WORD.join(text.parts)
    line_end = found[0] if (found := LINE_END.search(own)) else "\n"
    has = {0: "\t" in own, 1: bool(found), 2: 2 in map(_kind_of, _LAYOUT.findall(own))}

    def fitted(space: re.Match[str]) -> str:
        return LINE_END.sub(line_end, space[0]) if keeps_layout or has[_kind_of(space[0])] else " "

    return Wording([_LAYOUT.sub(fitted, part) for part in translation.parts], translation.marks)


def _kind_of(space: str) -> int:
    """0 for a tab, 1 for a line end, and 2 for a blank line."""
    return min(len(LINE_END.findall(space)), 2)

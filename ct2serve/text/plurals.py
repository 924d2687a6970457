"""Which plural forms a translation needs, and from which of the source's forms each is made.

A form is translated with an example in the place of its count, so that the model inflects the words
for that number. From English into Polish:

    form     made from    the model reads
    one      one          1 file
    few      other        22 files
    many     other        17 files
"""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.bundle.language_tags import plural_categories
from ct2serve.text.notices import Notice
from ct2serve.text.ranges import Range
from ct2serve.text.stopping import stoppable

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
OTHER = "other"

_EXAMPLES = 2  # for one form; the second is tried if the model loses the first
# Models write small numbers in words, and may turn 24 hours into a day or 15 days into two weeks.
_STAYS_IN_DIGITS = frozenset(n for n in range(17, 100) if n % 5 and n % 12)
# What a form means in a language whose rule does not have it.
_BY_NAME = {"zero": (0,), "one": (1,), "two": (2,)}
_EXACT = re.compile(r"=(\d{1,9})")
_WORD = re.compile(r"\S+")
_STEM = 2  # letters that a noun's singular and plural have in common, as in person and people


class Form(NamedTuple):
    """One form of a message in the target language."""

    name: str  # a category, an exact case such as `=1`, or gettext's index
    source: str  # the name of the source's form from which it is made
    examples: tuple[int, ...]  # numbers that it serves, the best first
    # If it serves numbers that its source does not, the examples for making it from `other`.
    wider: tuple[int, ...] = ()
    is_used: bool = True  # false for a form of the source that the target language never chooses
    gap: Range | None = None  # the word of its source that the count must replace, or go before


@functools.lru_cache(maxsize=256)
def forms_for(
    names: tuple[str, ...],
    languages: tuple[str, str],
    is_ordinal: bool = False,
    offset: int = 0,
    zero_is_exact: bool = False,
) -> tuple[Form, ...]:
    """A form for each of the source's `names`, and for each category that the target adds.

    `offset` is ICU's. `zero_is_exact` says that the form `zero` serves 0 in every language.
    """
    own, needed = (plural_categories(language, is_ordinal) for language in languages)
    own = own or plural_categories("en", is_ordinal)
    exact = {name: int(found[1]) - offset for name in names if (found := _EXACT.fullmatch(name))}
    if zero_is_exact and "zero" in names and "zero" not in needed:
        exact["zero"] = 0
    taken = set(exact.values())
    forms = [Form(name, name, (n,) if n >= 0 else ()) for name, n in exact.items()]
    present = set(names)
    for name in stoppable(dict.fromkeys((*CATEGORIES, *names))):
        numbers = [number for number in needed.get(name, ()) if number not in taken]
        if name in exact or not (numbers or name in present):
            continue
        if not numbers:  # such as Polish `other`, which serves only fractions
            is_used = name == OTHER or not needed
            forms.append(Form(name, name, _best(_served(name, own)), is_used=is_used))
            continue
        source = name
        if name not in present or (name == OTHER and OTHER not in own):
            example = _best(numbers)[0]
            source = next((n for n in names if example in own.get(n, ())), OTHER)
        forms.append(form_of(name, numbers, source, own))
    return tuple(forms)


def form_of(
    name: str, numbers: Sequence[int], source: str, own: Mapping[str, Sequence[int]]
) -> Form:
    """The form that serves these numbers. `own` has the categories of the source language."""
    served = set(_served(source, own))
    is_wider = source != OTHER and not served.issuperset(numbers)
    wider = _best(numbers, set(_served(OTHER, own))) if is_wider else ()
    return Form(name, source, _best(numbers, served), wider)


def _served(name: str, categories: Mapping[str, Sequence[int]]) -> Sequence[int]:
    return categories.get(name) or _BY_NAME.get(name) or categories.get(OTHER, ())


def _best(numbers: Iterable[int], fitting: Collection[int] = ()) -> tuple[int, ...]:
    """The best examples. Those that are `fitting` agree with the source's words too."""

    def rank(number: int) -> tuple[int, ...]:
        return number == 0, number not in fitting, number not in _STAYS_IN_DIGITS, number

    best = sorted(numbers, key=rank)[:_EXAMPLES]
    # Models write a plural after 0, even where the rule has the singular, as in French.
    return tuple(number for number in best if number or len(best) == 1)


def showing_count(form: Form, texts: Mapping[str, str], count: re.Pattern[str]) -> Form:
    """The form, changed if its source leaves out a count that it has to show.

    "One file" will not do for Russian `one`, which also serves 21, nor for French `one`, which also
    serves 0. The count then takes the place of "One". If it has no such place, as in "Yesterday",
    the form is made from `other`.
    """
    own, other = texts.get(form.source, ""), texts.get(OTHER, "")
    if not form.wider or len(count.findall(own)) >= len(count.findall(other)):
        return form
    if gap := _place_for_count(own, other, count):
        return form._replace(gap=gap)
    return form._replace(source=OTHER, examples=form.wider)


def _place_for_count(singular: str, plural: str, count: re.Pattern[str]) -> Range | None:
    """Only if the two match word for word, as "An hour ago" and "%d hours ago" do."""
    words, others = list(_WORD.finditer(singular)), plural.split()
    places = [at for at, word in enumerate(others[:-1]) if count.fullmatch(word)]
    lacking = len(others) - len(words)  # 1 in "Every minute" and "Every %d minutes"
    if len(places) != 1 or lacking not in (0, 1):
        return None
    word, noun = words[places[0]], words[places[0] + 1 - lacking][0]
    if noun[:_STEM].lower() != others[places[0] + 1][:_STEM].lower():
        return None
    if lacking:
        return word.start(), word.start()
    return word.span() if word[0].isalnum() else None


def next_form(name: str, names: Collection[str]) -> str:
    """The one of `names` before which a new category is written."""
    return next((later for later in CATEGORIES[CATEGORIES.index(name) :] if later in names), OTHER)


def missing_notice(names: Iterable[str], target: str) -> Notice:
    return Notice(
        "missing_plural_forms",
        f"This message lacks plural forms that the language {quoted(target)} needs, and they could "
        f"not be added: {', '.join(map(quoted, names))}. "
        "Add them, or some numbers get the wrong form.",
    )

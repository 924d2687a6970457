"""Signs that a model's output is not a translation. None of them needs a reference translation.

A good model fails on a sentence now and then, and a wrong token recipe fails on most. So a fault
counts only when it is in over half of the outputs.
"""

import functools
import re
from collections.abc import Sequence
from typing import Any

from ct2serve.bundle.language_tags import base, parse

_LOOP = re.compile(r"(.{1,80}?)\1{2,}")
_SHORTEST_LOOP = 16  # characters, so that "..." and "ha ha ha" do not count as loops
_FEWEST_TO_CALL_CONSTANT = 4
_FEWEST_LETTERS = 100  # with less text, the language identifier guesses
# The identifier confuses the languages within each group, so any of them is accepted for another.
_ALIKE = (
    {"bs", "hr", "sr", "sh"}, {"id", "ms", "jv"}, {"no", "nn", "da"}, {"zh", "yue", "wuu"},
    {"ar", "arz", "ary"}, {"xh", "zu"},
)  # fmt: skip


def is_empty(text: str) -> bool:
    """Punctuation alone counts as empty."""
    return not any(map(str.isalnum, text))


def loops(text: str) -> bool:
    """Whether something stands three or more times in a row, over at least half of the text."""
    repeated = max((len(match[0]) for match in _LOOP.finditer(f"{text} ")), default=0)
    return repeated >= max(_SHORTEST_LOOP, len(text) / 2)


def common_fault(sources: Sequence[str], outputs: Sequence[str]) -> str | None:
    """A clause that says what is wrong with most of the outputs, or None. It suits any language."""
    rows = list(zip(sources, outputs, strict=True))
    for fault, test in (("have no words", is_empty), ("repeat themselves in a loop", loops)):
        count = sum(test(output) and not test(source) for source, output in rows)
        if count > len(rows) / 2:
            return f"{count} of {len(rows)} translations {fault}"
    by_source = list(dict(rows).values())
    commonest = max(by_source, key=by_source.count)
    count = by_source.count(commonest)
    if count >= _FEWEST_TO_CALL_CONSTANT and count > len(by_source) / 2:
        return f"{count} of {len(by_source)} different sentences all became {commonest!r:.60}"
    return None


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def language_of(outputs: Sequence[str], target: str) -> str | None:
    """`target` if the outputs may be in it, or else the language that they are in.

    None if that cannot be told: there is too little text, or the identifier does not know the
    target in its script.
    """
    text, tag, wanted = " ".join(outputs), parse(target), base(target)
    if not tag or sum(map(str.isalpha, text)) < _FEWEST_LETTERS:
        return None
    usual = parse(tag.language)
    if wanted != "zh" and (not usual or tag.script != usual.script):
        return None
    ranked = [base(label) for label, _ in _identifier().rank(text)]
    if wanted not in ranked:
        return None
    accepted = {wanted}.union(*(group for group in _ALIKE if wanted in group))
    alone = sum(base(_identifier().classify(output)[0]) in accepted for output in outputs)
    return target if ranked[0] in accepted or alone > len(outputs) / 4 else ranked[0]

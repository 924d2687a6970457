"""A passage with its template syntax read as codes and pairs, in plain text and in pages alike."""

from collections.abc import Callable

from ct2serve.text.characters import BREAK, TAG
from ct2serve.text.draft import Draft
from ct2serve.text.passage import Passage, Span
from ct2serve.text.protect.templates import scanner, sphinx
from ct2serve.text.readers.replacements import Replacement, with_inner
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

Translate = Callable[[Passage], Steps[Draft]]

_SAFE_IN_A_VALUE = str.maketrans("\"'[]", "”’()")


def with_templates(passage: Passage, task: Task, translate: Translate) -> Steps[Draft]:
    """`translate` gets the passage once the syntax is read, and each footnote or title in it."""
    found = None if task.codec.pretokenized else scanner.find(passage.reading, passage.is_plain)
    return _translate(passage, found, task, translate) if found else translate(passage)


def _translate(
    passage: Passage, found: scanner.Found, task: Task, translate: Translate
) -> Steps[Draft]:
    inner = [
        Replacement(*each, with_templates(passage.part(*each), task, translate))
        for each in found.asides
        if each[0] < each[1]
    ]
    for start, end in found.values if task.translate_attributes else ():
        inner.append(Replacement(start, end, _value(passage.part(start, end), translate)))
    spans = [_movable(span, passage) for span in found.spans]
    draft = yield from with_inner(passage, inner, lambda held: translate(held.replace(spans)))
    if found.forms.isdisjoint(sphinx.FORMS):
        return draft
    source = passage.written()
    return draft.rewrite(lambda output: sphinx.mended(source, output))


def _value(passage: Passage, translate: Translate) -> Steps[Draft]:
    """A translation must not end the attribute or its tag."""
    draft, source = (yield from translate(passage)), passage.written()
    return draft.rewrite(lambda new: new if new == source else new.translate(_SAFE_IN_A_VALUE))


def _movable(span: Span, passage: Passage) -> Span:
    """The span, or one that nothing moves across if it holds a block's tag or half of a pair."""
    start, end, text = span.start, span.end, passage.reading
    inside = range(start, end) if TAG in text[start:end] or BREAK in text[start:end] else ()
    for at in inside:
        is_half = text[at] == TAG and not start <= passage.partners.get(at, -1) < end
        if is_half or (text[at] == BREAK and passage.cells[at] != BREAK):
            return Span(start, end, BREAK, span.written)
    return span

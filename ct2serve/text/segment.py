"""One segment of a passage, with the shortcut mark and line ends that the model did not see."""

import dataclasses
import re

from ct2serve.text import capitals, inline
from ct2serve.text.draft import Draft
from ct2serve.text.passage import Passage
from ct2serve.text.protect import shortcuts, spans
from ct2serve.text.split import wrapping
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

# In ICU and Java messages, the apostrophe of `d'{name}` would turn the placeholder into text.
_BEFORE_A_BRACE = re.compile(r"(?<=[^\W\d])'(?=\{)")


def translate(passage: Passage, start: int, end: int, task: Task) -> Steps[Draft]:
    """Translate a range, and put back its shortcut mark and the line ends of quoted mail."""
    written = passage.written(start, end)
    if written == passage.reading[start:end]:
        return (yield from inline.translate(passage, start, end, task))
    if spans.counts_things(passage, start, end):
        task = dataclasses.replace(task, numeric_masks=True)
    outcome = yield from inline.translate(passage, start, end, task)
    if task.format != "text":
        return outcome
    shortcut = shortcuts.find(passage, start, end)
    line_ends = wrapping.quoted_line_ends(passage, start, end) if task.join_lines else []
    if shortcut and outcome.text == written:
        outcome = (yield from _in_lower_case(passage, start, end, task)) or outcome

    def finish(output: str) -> str:
        if output == written:
            return output
        if "'{" not in written:
            output = _BEFORE_A_BRACE.sub("’", output)
        if shortcut:
            output = shortcuts.put_back(shortcut, output)
        return wrapping.wrap(output, line_ends) if line_ends else output

    return outcome.rewrite(finish)


def _in_lower_case(passage: Passage, start: int, end: int, task: Task) -> Steps[Draft | None]:
    """A second try for a label such as "Save As", which a model takes for a name and copies."""
    label = passage.reading[start:end]
    if len(lowered := label.lower()) != len(label) or label.isupper():
        return None
    partners = {
        at - start: partner - start
        for at in range(start, end)
        if start <= (partner := passage.partners.get(at, -1)) < end
    }
    alone = dataclasses.replace(
        passage, reading=lowered, cells=passage.cells[start:end], partners=partners
    )
    outcome = yield from inline.translate(alone, 0, len(lowered), task)
    is_copy = outcome.text == alone.written(0, len(lowered))
    # "Name" is not improved by "Namen", nor "Domain" by "-Domain".
    if is_copy or outcome.warnings or lowered.rstrip(".…:") in outcome.text.lower():
        return None
    return outcome.rewrite(lambda output: capitals.capitalise(output, task.codec.target))

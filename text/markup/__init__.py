"""Reading markup, and putting its tags back on the translated words."""

from collections.abc import Callable

from ct2serve.text.outcome import Outcome
from ct2serve.text.passage import Passage, read_plain
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task


def read(text: str, task: Task) -> Passage:
    """Read a text in the task's format. Each parser is imported when it is first needed."""
    if task.format in ("html", "xml"):
        from ct2serve.text.markup.reader import read_markup

        return read_markup(text, task)
    return read_plain(text)


def translate(
    text: str, task: Task, translate_passage: Callable[[Passage], Steps[Outcome]]
) -> Steps[Outcome]:
    """Read a text, and have `translate_passage` translate what was read."""
    return (yield from translate_passage(read(text, task)))

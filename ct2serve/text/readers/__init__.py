"""Reading markup, and putting its tags back on the translated words."""

from ct2serve.text.draft import Draft
from ct2serve.text.readers.plain import translate_plain
from ct2serve.text.readers.replacements import TranslatePassage
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task


def translate(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Draft]:
    """Read a text in the task's format, and have `translate_passage` translate what was read.

    One text may be several passages: an attribute's value is one, and so is each paragraph of
    Markdown. Each parser is imported when it is first needed.
    """
    if task.format == "text":
        return translate_plain(text, translate_passage)
    if task.format == "markdown":
        from ct2serve.text.readers.markdown import translate_markdown

        return translate_markdown(text, task, translate_passage)
    from ct2serve.text.readers import pages

    translate_page = pages.translate_html if task.format == "html" else pages.translate_xml
    return translate_page(text, task, translate_passage)

"""Translating a text in HTML or XML."""

from ct2serve.text.draft import Draft
from ct2serve.text.readers import attributes
from ct2serve.text.readers import markup as reader
from ct2serve.text.readers.replacements import TranslatePassage, inner_first, paced
from ct2serve.text.readers.tokens import html_tokens, xml_tokens
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task


def translate_xml(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Draft]:
    return reader.translate(text, xml_tokens(text), reader.XML, task, translate_passage)


def translate_html(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Draft]:
    def translate(page: str) -> Steps[Draft]:
        return reader.translate(page, html_tokens(page), reader.HTML, task, translate_passage)

    if not task.translate_attributes:
        return (yield from translate(text))
    tokens = yield from paced(html_tokens(text))
    values = attributes.parts(text, tokens, task, translate_passage)
    return (yield from inner_first(text, values, translate))

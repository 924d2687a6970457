"""Translating a text in HTML or XML."""

from ct2serve.text.markup import attributes, reader
from ct2serve.text.markup.parts import TranslatePassage, inner_first, paced
from ct2serve.text.markup.tokens import html_tokens, xml_tokens
from ct2serve.text.outcome import Outcome
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task


def translate_xml(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Outcome]:
    return reader.translate(text, xml_tokens(text), reader.XML, task, translate_passage)


def translate_html(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Outcome]:
    def translate(page: str) -> Steps[Outcome]:
        return reader.translate(page, html_tokens(page), reader.HTML, task, translate_passage)

    if not task.translate_attributes:
        return (yield from translate(text))
    tokens = yield from paced(html_tokens(text))
    values = attributes.parts(text, tokens, task, translate_passage)
    return (yield from inner_first(text, values, translate))

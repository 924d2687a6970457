"""Translating a text in HTML or XML."""

from ct2serve.text.markup import attributes, reader
from ct2serve.text.markup.parts import TranslatePassage, inner_first
from ct2serve.text.markup.tokens import html_tokens, xml_tokens
from ct2serve.text.outcome import Outcome
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task


def translate_xml(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Outcome]:
    passage, notices = reader.read(text, list(xml_tokens(text)), reader.XML, task)
    return (yield from translate_passage(passage)).warn(*notices)


def translate_html(text: str, task: Task, translate_passage: TranslatePassage) -> Steps[Outcome]:
    def translate(page: str) -> Steps[Outcome]:
        passage, notices = reader.read(page, list(html_tokens(page)), reader.HTML, task)
        return (yield from translate_passage(passage)).warn(*notices)

    if not task.translate_attributes:
        return (yield from translate(text))
    values = attributes.parts(text, list(html_tokens(text)), task, translate_passage)
    return (yield from inner_first(text, values, translate))

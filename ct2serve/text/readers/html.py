"""HTML, with the attributes whose values are text for people, such as `alt` and `title`."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from ct2serve.text.draft import Draft
from ct2serve.text.passage import Passage
from ct2serve.text.readers import marked_languages, markup, tree
from ct2serve.text.readers.replacements import Replacement, paced, with_inner
from ct2serve.text.readers.templates import with_templates
from ct2serve.text.readers.tokens import (
    Attribute,
    Token,
    Tokenizer,
    TokenKind,
    html_attributes,
    html_tokens,
)
from ct2serve.text.segments import translate_passage
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

_ON_ANY_ELEMENT = frozenset(
    {"alt", "title", "placeholder", "aria-label", "aria-description", "aria-placeholder"}
    | {"aria-roledescription", "aria-valuetext"}
)
_BY_ELEMENT = {
    "optgroup": "label", "option": "label", "table": "summary", "th": "abbr", "track": "label",
}  # fmt: skip
_BUTTON_TYPES = ("button", "reset", "submit")
_META_NAME = re.compile(r"description|keywords|(?:og|twitter):(?:title|description|image:alt)")
_NAMED_FOR_PROGRAMS = ("link", "style")  # their `title` names a set of style sheets
_VALUE = markup.HTML._replace(keeps_line_ends=True)  # so that the page's lines keep their numbers


def translate_html(passage: Passage, task: Task, tokenize: Tokenizer = html_tokens) -> Steps[Draft]:
    def translate_page(page: Passage) -> Steps[Draft]:
        tokens = tokenize(page.reading)
        return markup.translate_markup(page, tokens, markup.HTML, task)

    values = []
    if task.translate_attributes:
        tokens = yield from paced(tokenize(passage.reading))
        values = yield from paced(attribute_values(passage, tokens, task))
        del tokens  # on a long page, they take more memory than the passage
    return (yield from with_inner(passage, values, translate_page))


def attribute_values(
    passage: Passage, tokens: Sequence[Token], task: Task
) -> Iterator[Replacement]:
    """The values to translate, outside the elements that are to stay as they are."""
    nested = tree.build(tokens, True, task.max_html_depth)
    lasts, foreign = nested.lasts, marked_languages.foreign_tokens(passage, nested, task)
    ignored = {name.lower() for name in task.ignore_tags}
    skip_to = 0
    for index, token in enumerate(tokens):
        if index < skip_to or token.kind not in (TokenKind.START, TokenKind.EMPTY):
            continue
        if token.untouched or token.name in ignored:
            skip_to = lasts.get(index, index) + 1
        elif index in foreign or token.name in _NAMED_FOR_PROGRAMS:
            continue
        elif passage.reading[token.start] == "<":
            for start, end, _ in for_people(token.name, html_attributes(passage.reading, token)):
                yield Replacement(start, end, _translate_value(passage.part(start, end), task))


def for_people(element: str, attributes: dict[str, Attribute]) -> Iterable[Attribute]:
    def value(name: str) -> str:
        return attributes[name].value.lower() if name in attributes else ""

    own = _BY_ELEMENT.get(element)
    if element == "input" and value("type") in _BUTTON_TYPES:
        own = "value"
    elif element == "meta" and _META_NAME.fullmatch(value("name") or value("property")):
        own = "content"
    wanted = (name for name in attributes if name in _ON_ANY_ELEMENT or name == own)
    return [attributes[name] for name in wanted if value(name)]


def _translate_value(passage: Passage, task: Task) -> Steps[Draft]:
    """A value that was written with no quotation marks gets them, if it changes."""
    written = passage.reading
    quote = written[0] if written[0] in "\"'" else '"'
    if written.startswith(quote):
        passage = passage.part(1, len(written) - 1)
    value, reference = passage.reading, "&quot;" if quote == '"' else "&#39;"
    passage = dataclasses.replace(passage, escape=_VALUE.escape).replace(_VALUE.read_text(value))
    draft = yield from with_templates(passage, task, lambda read: translate_passage(read, task))
    return draft.rewrite(
        lambda new: written if new == value else quote + new.replace(quote, reference) + quote
    )

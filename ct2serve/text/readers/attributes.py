"""The attributes of HTML whose values are text for people, such as `alt` and `title`."""

import html
import re
from collections.abc import Iterator, Sequence

from ct2serve.text.draft import Draft
from ct2serve.text.passage import LINE_END, Passage, Span
from ct2serve.text.readers import markup as reader
from ct2serve.text.readers import tree
from ct2serve.text.readers.arrangement import space_mark
from ct2serve.text.readers.replacements import Part, TranslatePassage
from ct2serve.text.readers.tokens import Kind, Token
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

_ATTRIBUTE = re.compile(
    r"""(?P<name>[^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|[^\s>]++))?""", re.ASCII
)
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


def parts(
    text: str, tokens: Sequence[Token], task: Task, translate_passage: TranslatePassage
) -> Iterator[Part]:
    """A part for each value to translate, outside the elements that are to stay as they are."""
    lasts = tree.build(tokens, True, task.max_html_depth).lasts
    ignored = {name.lower() for name in task.ignore_tags}
    skip_to = 0
    for index, token in enumerate(tokens):
        if index < skip_to or token.kind not in (Kind.START, Kind.EMPTY):
            continue
        if token.untouched or token.name in ignored:
            skip_to = lasts.get(index, index) + 1
        elif text[token.start] == "<" and token.name not in _NAMED_FOR_PROGRAMS:
            for start, end in _values(text, token):
                yield Part(start, end, _translate(text[start:end], translate_passage))


def _values(text: str, token: Token) -> Iterator[tuple[int, int]]:
    found: dict[str, re.Match[str]] = {}
    for attribute in _ATTRIBUTE.finditer(text, token.start + 1 + len(token.name), token.end):
        found.setdefault(attribute["name"].lower(), attribute)

    def value(name: str) -> str:
        return (found[name]["value"] or "").strip("\"'").lower() if name in found else ""

    own = _BY_ELEMENT.get(token.name)
    if token.name == "input" and value("type") in _BUTTON_TYPES:
        own = "value"
    elif token.name == "meta" and _META_NAME.fullmatch(value("name") or value("property")):
        own = "content"
    for name, attribute in found.items():
        if attribute["value"] and (name in _ON_ANY_ELEMENT or name == own):
            yield attribute.span("value")


def _translate(written: str, translate_passage: TranslatePassage) -> Steps[Draft]:
    """A value that was written with no quotation marks gets them, if it changes."""
    is_quoted = written[0] in "\"'"
    quote, value = (written[0], written[1:-1]) if is_quoted else ('"', written)
    reference = "&quot;" if quote == '"' else "&#39;"
    passage = Passage(value, value, {}, lambda new: html.escape(new, quote=False))
    outcome = yield from translate_passage(passage.replace(_spans(value)))
    return outcome.rewrite(
        lambda new: written if new == value else quote + new.replace(quote, reference) + quote
    )


def _spans(value: str) -> Iterator[Span]:
    """Line ends are kept, so that the lines of the page keep their numbers."""
    for span in reader.HTML.read_text(value, 0, len(value)):
        wraps = LINE_END.search(value, span.start, span.end)
        yield from space_mark(span.start, span.end) if wraps else [span]

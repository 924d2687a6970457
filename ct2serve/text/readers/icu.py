"""ICU plural and select messages, whose branches are translated and whose syntax is kept.

    text       You have {n, plural, one {# file} other {# files}}.
    outside    You have W.
    branches   W file        W files            (W for a protected word)

The three are translated as passages of their own.
"""

import dataclasses
import re
from collections.abc import Callable, Iterator

from ct2serve.text.characters import PRIVATE_USE, WORD, excerpt
from ct2serve.text.draft import Draft, fixed
from ct2serve.text.passage import Passage, Span
from ct2serve.text.readers.replacements import Replacement, kept, splice, with_inner
from ct2serve.text.steps import Steps

_Translate = Callable[[Passage], Steps[Draft]]

HEAD = re.compile(r"\{\s*+[^\s{},]{1,100}+\s*+,\s*+(?:plural|select|selectordinal)\s*+,")
# An apostrophe before a sign of the syntax quotes it, and two apostrophes stand for one.
_SYNTAX = re.compile(r"''|'[{}#][^'\n]*+'|[{}#]")
# A numbered private-use character holds the place of a message: see `with_inner`.
_OPENS_A_QUOTE = re.compile(rf"(?<!')'(?=[{{}}#]|\Z|{PRIVATE_USE.pattern}\d)")
_PARAGRAPH_END = re.compile(r"\n\s*\n|\Z")


def translate_messages(
    passage: Passage, translate_words: _Translate, is_branch: bool = False
) -> Steps[Draft]:
    """Translate a passage that may hold messages. `translate_words` gets each as one word."""
    text = passage.reading
    spans = list(_syntax(text, is_branch))
    if not is_branch and not any(HEAD.match(text, span.start) for span in spans):
        return (yield from translate_words(passage))

    def outside(held: Passage) -> Steps[Draft]:
        """New apostrophes are doubled if the source's are. If not, none may open a quotation."""
        read = held.replace(spans)
        if any(span.reading == "'" for span in spans):
            read = dataclasses.replace(read, escape=lambda new: held.escape(new.replace("'", "''")))
            return (yield from translate_words(read))
        draft, written = (yield from translate_words(read)), held.written()
        return draft.rewrite(lambda new: new if new == written else _OPENS_A_QUOTE.sub("’", new))

    inner = (
        Replacement(start, end, _message(passage.part(start, end), translate_words))
        for start, end, *_ in spans
        if text[start:end] not in ("#", "''")
    )
    return (yield from with_inner(passage, inner, outside))


def messages(text: str) -> Iterator[tuple[int, int, bool]]:
    """The range of each outermost message, and whether it is closed."""
    for start, end, *_ in _syntax(text, is_branch=False) if HEAD.search(text) else ():
        if HEAD.match(text, start):
            yield start, end, text.count("{", start, end) <= text.count("}", start, end)


def _syntax(text: str, is_branch: bool) -> Iterator[Span]:
    """A span for each message, quoted sign and `''`, and in a branch for each `#`."""
    tokens = list(_SYNTAX.finditer(text))
    ends: dict[int, int] = {}
    opened: list[int] = []
    for token in tokens:
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            ends[opened.pop()] = token.end()
    done = counted = backticks = 0
    for token in tokens:
        start, end = token.span()
        backticks, counted = backticks + text.count("`", counted, start), start
        if start < done or backticks % 2:  # a message in a code span is an example
            continue
        if HEAD.match(text, start):
            paragraph_end = None if start in ends else _PARAGRAPH_END.search(text, start)
            done = paragraph_end.start() if paragraph_end else ends[start]
            yield Span(start, done, WORD)
        elif token[0] == "''":
            yield Span(start, end, "'")
        elif len(token[0]) > 2 or (is_branch and token[0] == "#"):
            yield Span(start, end, WORD)
        elif is_branch and start in ends:
            done = ends[start]
            if "'" in text[start:done]:  # such as {day, date, d 'of' MMMM}
                yield Span(start, done, WORD)


def _message(message: Passage, translate_words: _Translate) -> Steps[Draft]:
    """Translate a message's branches. Other syntax, such as a quoted sign, is copied."""
    if not HEAD.match(message.reading):
        return fixed(message.written())
    try:
        ranges = _branches(message.reading)
    except (SyntaxError, ValueError) as error:
        shown = excerpt(message.written())
        return kept(
            message, f"The ICU message {shown} is malformed, and was left as it is: {error}."
        )
    branches = (
        Replacement(start, end, translate_messages(message.part(start, end), translate_words, True))
        for start, end in ranges
    )
    return (yield from splice(message, branches))


def _branches(message: str) -> list[tuple[int, int]]:
    from pyicumessageformat import Parser

    tokens: list[dict[str, str]] = []
    Parser({"require_other": False}).parse(message, tokens)
    if "".join(token["text"] for token in tokens) != message:
        raise ValueError("it has text outside its branches")
    ranges = []
    depth = offset = start = 0
    for token in tokens:
        brace = token["text"] if token["type"] == "syntax" else ""
        if brace == "}" and (depth := depth - 1) == 1:
            ranges.append((start, offset))
        offset += len(token["text"])
        if brace == "{" and (depth := depth + 1) == 2:
            start = offset
    return ranges

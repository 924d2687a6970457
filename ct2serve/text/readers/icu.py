"""ICU plural and select messages, whose branches are translated and whose syntax is kept.

    text       You have {n, plural, one {# file} other {# files}}.
    outside    You have W.
    branches   W file        W files            (W for a protected word)

The three are translated as passages of their own. A plural also gets the branches that the target
language needs, and the model reads each with an example for its count (`text/plurals.py`).
"""

import dataclasses
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ct2serve.text import plurals
from ct2serve.text.characters import BREAK, PRIVATE_USE, WORD, excerpt
from ct2serve.text.draft import Draft, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage, Span
from ct2serve.text.readers.replacements import Replacement, kept, splice, with_inner
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task
from ct2serve.text.unit import Count, Segment

_Translate = Callable[[Passage, Task], Steps[Draft]]

HEAD = re.compile(r"\{\s*+[^\s{},]{1,100}+\s*+,\s*+(?:plural|select|selectordinal)\s*+,")
# An apostrophe before a sign of the syntax quotes it, and two apostrophes stand for one.
_SYNTAX = re.compile(r"''|'[{}#][^'\n]*+'|[{}#]")
_PARAGRAPH_END = re.compile(r"\n\s*\n|\Z")
# Each plural that gets new branches multiplies those inside it, so deeper ones get none.
_MOST_GROWING_LEVELS = 2
_LONGEST_ARGUMENT = 150  # characters


class _Branch(NamedTuple):
    """Offsets in a message: `one {# file}` has its selector, its text and its end."""

    name: str
    selector: int
    start: int
    end: int  # after its closing brace


class _Message(NamedTuple):
    argument: str
    kind: str  # plural, select or selectordinal
    offset: int
    branches: list[_Branch]


class _Reader(NamedTuple):
    """How the words at one level of a message are translated."""

    translate_words: _Translate
    task: Task
    is_branch: bool = False
    plurals_around: int = 0


def translate_messages(passage: Passage, task: Task, translate_words: _Translate) -> Steps[Draft]:
    """Translate a passage that may hold messages. `translate_words` gets each as one word."""
    return _with_messages(passage, _Reader(translate_words, task))


def _with_messages(passage: Passage, reader: _Reader) -> Steps[Draft]:
    text = passage.reading
    spans = list(_syntax(text, reader.is_branch))
    if not reader.is_branch and not any(HEAD.match(text, span.start) for span in spans):
        return (yield from reader.translate_words(passage, reader.task))

    def outside(held: Passage) -> Steps[Draft]:
        """New apostrophes are doubled if the source's are."""
        read = held.replace(spans)
        if any(span.reading == "'" for span in spans):
            read = dataclasses.replace(read, escape=lambda new: held.escape(new.replace("'", "''")))
        return reader.translate_words(read, reader.task)

    inner = (
        Replacement(start, end, _message(passage.part(start, end), _before(text, start), reader))
        for start, end, *_ in spans
        if text[start:end] not in ("#", "''")
    )
    return (yield from with_inner(passage, inner, outside))


def _before(text: str, offset: int) -> str:
    return text[max(offset - _LONGEST_ARGUMENT, 0) : offset]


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


def _message(passage: Passage, before: str, reader: _Reader) -> Steps[Draft]:
    """Translate a message's branches. Other syntax, such as a quoted sign, is copied."""
    if not HEAD.match(passage.reading):
        return fixed(passage.written())
    try:
        message = _parsed(passage.reading)
    except (SyntaxError, ValueError) as error:
        shown = excerpt(passage.written())
        return kept(
            passage, f"The ICU message {shown} is malformed, and was left as it is: {error}."
        )
    reader = reader._replace(is_branch=True)
    if message.kind != "select":
        return (yield from _plural(passage, message, before, reader))
    branches = (
        Replacement(each.start, each.end, _with_messages(_text_of(passage, each), reader))
        for each in message.branches
    )
    return (yield from splice(passage, branches))


def _text_of(passage: Passage, branch: _Branch) -> Passage:
    """With its closing brace as a break, so that no apostrophe is written before that."""
    length = branch.end - branch.start
    return passage.part(branch.start, branch.end).replace([Span(length - 1, length, BREAK)])


def _plural(passage: Passage, message: _Message, before: str, reader: _Reader) -> Steps[Draft]:
    """`before` is the text that leads up to the message."""
    task, text = reader.task, passage.reading
    target = task.final_target or task.codec.target
    named = {branch.name: branch for branch in message.branches}
    texts = {name: text[branch.start : branch.end - 1] for name, branch in named.items()}
    # With an offset, the argument itself is another number than the one that chooses the form.
    argument = rf"|\{{\s*+{re.escape(message.argument)}\s*+(?:,\s*+number[^{{}}]*+)?\}}"
    count = re.compile("#" if message.offset else "#" + argument)
    placeholders = tuple(dict.fromkeys(["#", *count.findall(text)]))
    # As in `{n} {n, plural, one {file} other {files}}`.
    follows_count = not count.search(text) and re.search(
        rf"(?=\{{)(?:{count.pattern})(?:</\w++>)?\s?\Z", before
    )
    languages, is_ordinal = (task.codec.source, target), message.kind == "selectordinal"
    forms = plurals.forms_for(tuple(named), languages, is_ordinal, message.offset)

    def translate(form: plurals.Form) -> Steps[Draft]:
        source = _text_of(passage, named[form.source])
        if form.gap:
            start, end = form.gap
            shown = Span(start, end, WORD, count.findall(texts[plurals.OTHER])[0])
            source = source.replace([shown] if start < end else [shown, Span(end, end, " ", " ")])
        counted = Count(placeholders, form.examples) if form.examples else None
        # An entry of a memory is one form, and does not say which.
        is_shared = form.source != form.name or sum(f.source == form.name for f in forms) > 1
        own = dataclasses.replace(task, counted=counted, memory=None if is_shared else task.memory)
        inner = reader._replace(task=own, plurals_around=reader.plurals_around + 1)
        has_words_alone = "{" not in texts[form.source]
        return (_after_count if follows_count and has_words_alone else _with_messages)(
            source, inner
        )

    def added(form: plurals.Form, following: _Branch) -> Steps[Draft]:
        """It is laid out as the branch that follows it."""
        at = following.selector
        opening = form.name + passage.written(at + len(following.name), following.start)
        space = passage.written(len(text[:at].rstrip()), at)
        return (yield from translate(form)).rewrite(lambda new: opening + new + space)

    def may_repeat(name: str) -> bool:
        """A file's code, such as XLIFF's `<x id="1"/>`, must come back exactly once."""
        is_shallow = reader.plurals_around < _MOST_GROWING_LEVELS
        written = passage.written(*named[name][2:]) if name in named else None
        return is_shallow and written is not None and not PRIVATE_USE.search(written)

    branches, missing = [], []
    for usual in forms:
        form = plurals.showing_count(usual, texts, count)
        if own := named.get(form.name):
            if form.source != form.name and not (may_repeat(form.source) and may_repeat(own.name)):
                form = usual._replace(source=own.name)
                missing += [own.name] if usual.source == own.name else []
            branches.append(Replacement(own.start, own.end, translate(form)))
        elif may_repeat(form.source) and plurals.OTHER in named:
            following = named[plurals.next_form(form.name, named)]
            at = following.selector
            branches.append(Replacement(at, at, added(form, following)))
        else:
            missing.append(form.name)
    draft = yield from splice(passage, branches)
    return _warned(draft, passage, plurals.missing_notice(missing, target)) if missing else draft


def _after_count(branch: Passage, reader: _Reader) -> Steps[Draft]:
    """Translate a branch with its count before it, and then take the count away again."""
    lead = "#" if branch.reading[0].isspace() else "# "
    spans = [Span(0, 0, WORD if sign == "#" else sign, sign) for sign in lead]
    draft = yield from _with_messages(branch.replace(spans), reader)
    if not draft.text.startswith(lead) or any(segment.warnings for segment in draft.segments):
        return (yield from _with_messages(branch, reader))
    draft = draft.without(lambda text: not text.startswith(lead))
    segments = (dataclasses.replace(s, text=s.text.removeprefix("# ")) for s in draft.segments)
    return draft.rewrite(lambda text: text.removeprefix(lead))._replace(segments=tuple(segments))


def _warned(draft: Draft, message: Passage, notice: Notice) -> Draft:
    """A warning about a whole message goes on its first segment."""
    start, end, source = message.locate(0, len(message.reading))
    first, *rest = draft.segments or [Segment(start, end, source, draft.text)]
    first = dataclasses.replace(first, warnings=(*first.warnings, notice))
    return draft._replace(segments=(first, *rest))


def _parsed(text: str) -> _Message:
    from pyicumessageformat import Parser

    tokens: list[dict[str, str]] = []
    head = Parser({"require_other": False}).parse(text, tokens)[0]
    if "".join(token["text"] for token in tokens) != text:
        raise ValueError("it has text outside its branches")
    branches: list[_Branch] = []
    name, depth, at, selector, start = "", 0, 0, 0, 0
    for token in tokens:
        if token["type"] == "selector" and depth == 1:
            name, selector = token["text"], at
        at += len(token["text"])
        brace = token["text"] if token["type"] == "syntax" else ""
        if brace == "}" and (depth := depth - 1) == 1:
            branches.append(_Branch(name, selector, start, at))
        if brace == "{" and (depth := depth + 1) == 2:
            start = at
    if len(branches) > len(head["options"]):
        raise ValueError("two of its branches have the same name")
    return _Message(head["name"], head["type"], head.get("offset", 0), branches)

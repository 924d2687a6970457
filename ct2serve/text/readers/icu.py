"""ICU plural and select messages, whose branches are translated and whose syntax is kept.

    text       You have {n, plural, one {# file} other {# files}}.
    outside    You have {icu0}.
    branches   {icu0_count} file        {icu0_count} files

The three are translated as texts of their own, with those as ordinary placeholders.
"""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator

from ct2serve.bundle.errors import quoted
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.sentence import checks
from ct2serve.text.steps import Steps, gather

TranslateText = Callable[[str], Steps[Draft]]

HEAD = re.compile(r"\{\s*+[^\s{},]{1,100}+\s*+,\s*+(?:plural|select|selectordinal)\s*+,")
# An apostrophe before a sign of the syntax quotes it, and two apostrophes stand for one.
_SYNTAX = re.compile(r"''|'[{}#][^'\n]*+'|[{}#]")
_OPENS_A_QUOTE = re.compile(r"(?<!')'(?=[{}#]|\Z)")
_PARAGRAPH_END = re.compile(r"\n\s*\n|\Z")


def translate(text: str, translate_text: TranslateText, is_branch: bool = False) -> Steps[Draft]:
    """Translate a text that may hold messages. `translate_text` is given no part with one."""
    pieces = list(_syntax(text, is_branch))
    if not is_branch and not any(HEAD.match(text, start) for start, _ in pieces):
        return (yield from translate_text(text))
    name = "icu"
    while name in text:
        name += name
    cuts = [0, *itertools.chain.from_iterable(pieces), len(text)]
    parts = [text[start:end] for start, end in itertools.pairwise(cuts)]
    doubles = any("''" in part for part in parts[::2])
    source = "".join(
        _placeholder(name, index // 2, part) if index % 2 else part.replace("''", "'")
        for index, part in enumerate(parts)
    )
    steps = (_piece(piece, translate_text) for piece in parts[1::2])
    outcomes = yield from gather([translate_text(source), *steps])

    def join(outputs: list[str]) -> str:
        output, *filled = outputs
        if output == source:
            return "".join(itertools.chain(*zip(parts[::2], [*filled, ""], strict=True)))
        output = output.replace("'", "''") if doubles else _OPENS_A_QUOTE.sub("’", output)
        return re.sub(rf"\{{{name}(\d+)(?:_count)?\}}", lambda found: filled[int(found[1])], output)

    return combine(outcomes, join)


def _placeholder(name: str, number: int, piece: str) -> str:
    """One that is named like a count gets a number for its mask, so the model writes a plural."""
    return f"{{{name}{number}{'_count' if piece == '#' else ''}}}"


def _syntax(text: str, is_branch: bool) -> Iterator[tuple[int, int]]:
    """The ranges that are not words: messages, quoted signs, and a branch's `#`."""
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
            yield start, done
        elif len(token[0]) > 2 or (is_branch and token[0] == "#"):
            yield start, end
        elif is_branch and start in ends:
            done = ends[start]
            if "'" in text[start:done]:  # such as {day, date, d 'of' MMMM}
                yield start, done


def _piece(piece: str, translate_text: TranslateText) -> Steps[Draft]:
    if not HEAD.match(piece):
        return fixed(piece)
    try:
        parts = _split_at_branches(piece)
    except (SyntaxError, ValueError) as error:
        message = f"The ICU message {quoted(piece)} is malformed, and was left as it is: {error}."
        return fixed(piece).warn(Notice(checks.COPY, message))
    outcomes = yield from gather(translate(part, translate_text, True) for part in parts[1::2])

    def join(outputs: list[str]) -> str:
        return "".join(itertools.chain(*zip(parts[::2], [*outputs, ""], strict=True)))

    outcome = combine(outcomes, join)
    # A branch's line numbers are not those of the text.
    warnings = tuple(dataclasses.replace(notice, line=None) for notice in outcome.warnings)
    return Draft(outcome.versions, warnings)


def _split_at_branches(message: str) -> list[str]:
    """The message as syntax, a branch, syntax, and so on. Joined, the parts are the message."""
    from pyicumessageformat import Parser

    tokens: list[dict[str, str]] = []
    Parser({"require_other": False}).parse(message, tokens)
    if "".join(token["text"] for token in tokens) != message:
        raise ValueError("it has text outside its branches")
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        brace = token["text"] if token["type"] == "syntax" else ""
        if brace == "}" and (depth := depth - 1) == 1:
            parts.append([])
        parts[-1].append(token["text"])
        if brace == "{" and (depth := depth + 1) == 2:
            parts.append([])
    return ["".join(part) for part in parts]

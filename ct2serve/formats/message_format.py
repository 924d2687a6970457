"""The patterns of Java's `MessageFormat`, in which an apostrophe starts a quotation.

    pattern    ''{0}'' holds {1,choice,1#one file|1<{1} files}.
    texts      'W' holds W.        one file        W files            (W for a code)

A file does not say which of its values a program reads as patterns. So a translation spells its
apostrophes as its source does. Where the source does not settle that, it gets typographic ones,
which mean the same to every reader.
"""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from ct2serve.formats import printf
from ct2serve.formats.keys import with_codes
from ct2serve.text import stopping
from ct2serve.text.unit import Code, Content, Role, content_of, spelled, words

_INSIDE = r"(?:[^{}']|'[^']*+')"
_ARGUMENT = rf"\{{\d++(?:,(?:{_INSIDE}|\{{{_INSIDE}*+\}})*+)?\}}"
# Quoted braces, as in $'{'HOME} and '{0}', and the value of a tag's attribute.
_QUOTED = r"\$?'\{'[\w.]++(?:'\}'|\})|'[{}](?:[^']|''(?!'))*+'|(?<==)'[^']++'"
_TOKEN = re.compile(rf"''|(?P<code>{_QUOTED}|{_ARGUMENT})|(?P<broken>\{{\d++,)")
_CHOICE_HEAD = re.compile(r"(?i)\{\d++,\s*+choice\s*+,")
_BRANCH = re.compile(r"([^#<≤|']++[#<≤])((?:[^|']|'[^']*+')*+)(\||\Z)")
_SIGNS_OF_A_CHOICE = re.compile("[#<≤|]++")
_IN_A_BRANCH = re.compile(rf"'({_SIGNS_OF_A_CHOICE.pattern})'|''|'")
_ARGUMENT_OF_A_BRANCH = re.compile(r"(\{\d[^{}]*+\})")
_OPENING_QUOTE = re.compile(r"(?<![^\s(\[])'")
_NO_BRACES = str.maketrans("{}", "()")
_LONGEST_STEM = 30  # letters
_TOO_INVOLVED = "its choice has quotations or another choice inside it"


class UnreadableError(Exception):
    """The pattern cannot be taken apart safely. Its text says why."""


class _Text(NamedTuple):
    """The words outside all choices, or those of one branch."""

    content: Content
    apostrophe: str  # how to spell one, or nothing if the source does not show that
    is_branch: bool = False

    def written(self, translation: Content, choices: dict[int, str]) -> str:
        source = words(self.content)
        is_printf = printf.directives(source)
        percents = printf.percent_escape(source, words(translation)) if is_printf else str
        has_braces = "{" in source or "}" in source
        pieces: list[str] = []
        for item in [translation] if isinstance(translation, str) else translation:
            stopping.check()
            if isinstance(item, Code):
                pieces.append(choices.get(item.index) or self._quoted(item.written))
            else:
                text = percents(spelled((item,)))
                # A brace of the model's own would be read as the start of an argument.
                text = text if has_braces else text.translate(_NO_BRACES)
                pieces.append(self._escaped(text, starts=not pieces))
        return "".join(pieces)

    def _escaped(self, text: str, starts: bool) -> str:
        if not self.apostrophe:
            text = _OPENING_QUOTE.sub(lambda at: "‘" if starts or at.start() else "’", text)
        return self._quoted(text.replace("'", self.apostrophe or "’"))

    def _quoted(self, text: str) -> str:
        return _SIGNS_OF_A_CHOICE.sub(r"'\g<0>'", text) if self.is_branch else text


class Message:
    """A value as `texts`, which are translated apart: the sentence, and then each branch."""

    def __init__(self, value: str) -> None:
        self._branches: list[_Text] = []
        # For each choice: its head, and the limit and the end of each of its branches.
        self._choices: list[tuple[str, list[tuple[str, str]]]] = []
        if "{" not in value and "'" in value.replace("''", ""):  # it is shown as it stands
            self._sentence = _Text(value, "'")
        else:
            is_doubled = any(token[0] == "''" for token in _TOKEN.finditer(value))
            self._sentence = _Text(content_of(self._items(value)), "''" if is_doubled else "")

    @property
    def texts(self) -> list[Content]:
        return [text.content for text in (self._sentence, *self._branches)]

    def written(self, sentence: Content, *branches: Content) -> str:
        """The value with these translations of its `texts`."""
        new = (old.written(each, {}) for old, each in zip(self._branches, branches, strict=True))
        choices = {
            number: head + "".join(limit + next(new) + end for limit, end in frames) + "}"
            for number, (head, frames) in enumerate(self._choices, 1)
        }
        return self._sentence.written(sentence, choices)

    def _items(self, pattern: str) -> Iterator[str | Code]:
        done = 0
        for token in stopping.stoppable(_TOKEN.finditer(pattern)):
            before, done = pattern[done : token.start()], token.end()
            if token["broken"]:
                raise UnreadableError("an argument or a quotation in it is not closed")
            if head := _CHOICE_HEAD.match(token[0]):
                yield from self._choice(before, head[0], token[0][head.end() : -1])
            else:
                yield before
                yield Code(Role.WORD, token[0]) if token["code"] else "'"
        yield pattern[done:]

    def _choice(self, before: str, head: str, body: str) -> Iterator[str | Code]:
        branches, done, end = [], 0, len(body.rstrip())
        while done < end:
            stopping.check()
            if not (branch := _BRANCH.match(body, done)):
                raise UnreadableError("a branch of its choice has no limit, such as 1#")
            branches.append(branch)
            done = branch.end()
        # The endings of entr{0,choice,1#y|1<ies} can be translated only as whole words.
        has_endings = any(branch[2][:1].islower() for branch in branches)
        rest = before.rstrip(string.ascii_letters) if has_endings else before
        if len(stem := before[len(rest) :]) > _LONGEST_STEM:
            rest, stem = before, ""
        self._branches += [_branch(stem + branch[2]) for branch in branches]
        self._choices.append((head, [(branch[1], branch[3]) for branch in branches]))
        yield rest
        yield Code(Role.WORD, f"{head}…}}", len(self._choices))


def _branch(written: str) -> _Text:
    """Java takes the quotations out of a branch. If it has an argument, it then does so again."""

    def unquoted(found: re.Match[str]) -> str:
        if found[0] == "'":
            raise UnreadableError(_TOO_INVOLVED)
        return found[1] or "'"

    stopping.check()
    text = _IN_A_BRANCH.sub(unquoted, written)
    if "{" not in text:
        return _Text(text, "''" if "'" in text else "", is_branch=True)
    is_quoted = "'" in text.replace("''", "") or "'" in "".join(_ARGUMENT_OF_A_BRANCH.findall(text))
    if is_quoted or _CHOICE_HEAD.search(text):
        raise UnreadableError(_TOO_INVOLVED)
    content = content_of(with_codes(text.replace("''", "'"), _ARGUMENT_OF_A_BRANCH))
    return _Text(content, "''''" if "'" in text else "", is_branch=True)

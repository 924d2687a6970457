"""What a program reads in a unit, and so what its translation must have too.

In a message those are its codes, placeholders, links and ICU arguments. In a page they are its tags
and where they point. Markdown's reader compares the blocks of its own output itself.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ct2serve.text.characters import LINE_END, excerpt
from ct2serve.text.memory.literals import LITERAL, meanings
from ct2serve.text.protect import spans
from ct2serve.text.protect.templates import scanner
from ct2serve.text.ranges import edited
from ct2serve.text.readers import icu
from ct2serve.text.stopping import check, stoppable
from ct2serve.text.unit import Code, Content, Pair, Unit, words

_PLACEHOLDER = re.compile(r"[$%#]?\{[^{}]*+\}\Z|\{\{|%[^%]|\$\w|</?\w")
_REAL_TAG = re.compile(r"(?i)</|/>|=[\"']|<(?:br|hr|li|p)>")
_LINK = re.compile(r"\w++://")
_TARGETS = ("href", "id", "name", "src")  # the attributes by which a page's parts find each other


class Difference(NamedTuple):
    what: str  # as the end of a sentence about the translation, such as "lacks '{name}'"
    line: int | None = None  # in a page, where that part first stands


def difference(source: Unit, translation: Content) -> Difference | None:
    """The first part that the translation lacks or has gained. It may repeat a part, as it does
    when a plural gets more forms."""
    if source.format == "text":
        return _in_message(source.content, translation)
    if source.format in ("markdown", "mdx"):
        return None
    return _in_page(source.text, words(translation), source.format)


def _in_message(source: Content, translation: Content) -> Difference | None:
    old, new = words(source), words(translation)
    if lost := arguments(old):
        lost -= arguments(new)
    if lost:
        return Difference(f"has no ICU argument {excerpt(min(lost))} that a program would find")
    if lost := set(_codes(source)) - set(_codes(translation)):
        return Difference(f"lacks {excerpt(min(lost))}")
    if is_message(old):  # its arguments have been compared
        return None
    # A span may be found in one text and not in the other, where it has other neighbours.
    found = _spans(old)
    lost, gained = _placeholders_not_in(new, found), _placeholders_not_in(old, _spans(new))
    if respelled := (lost or gained) and _respelled(old, new):
        lost, gained = ({e for e in each if not e.startswith(respelled)} for each in (lost, gained))
    if lost:
        return Difference(f"lacks {excerpt(min(lost))}")
    if gained:
        return Difference(f"has {excerpt(min(gained))}, which a program would read as syntax")
    # A glossary may rightly put another address in a link's place.
    if sum(bool(_LINK.match(each)) for each in found) > new.count("://"):
        return Difference("lacks a link")
    return None


def _placeholders_not_in(text: str, found: list[str]) -> set[str]:
    return {each for each in stoppable(set(found)) if _PLACEHOLDER.match(each) and each not in text}


def _respelled(old: str, new: str) -> tuple[str, ...]:
    """The first signs of the placeholders that are all there, though spelled in another way.

    People write `%2$s` for the second `%s`, and `<Datei>` for the `<file>` of a usage line.
    """

    def directives(text: str) -> set[str]:
        found = (each["placeholder"] for each in stoppable(LITERAL.finditer(text)))
        return set(meanings([each for each in found if each and each[0] == "%"]))

    signs = ["%"] if directives(old) == directives(new) != set() else []
    if old.count("<") == new.count("<") and not _REAL_TAG.search(f"{old}\n{new}"):
        signs.append("<")
    return tuple(signs)


def _spans(text: str) -> list[str]:
    text = _without_templates(text)
    return [text[span.start : span.end] for span in spans.find(text)]


def _without_templates(text: str) -> str:
    r"""The braces of `\emph{word}` hold no placeholder."""
    found = scanner.find(text)
    return edited(text, ((span.start, span.end, " ") for span in found.spans)) if found else text


def _codes(content: Content) -> Iterator[str]:
    for item in () if isinstance(content, str) else stoppable(content):
        if isinstance(item, Code):
            yield item.written
        elif isinstance(item, Pair):
            yield from (item.opening, *_codes(item.content))


def is_message(text: str) -> bool:
    """Whether it has an ICU plural or select, whose braces hold words."""
    return bool(icu.HEAD.search(text))


class _StoppingTokens(list[object]):
    """The ICU parser appends each token to this as it goes, which is the way to stop it."""

    def append(self, _: object) -> None:
        check()


def arguments(message: str) -> set[str]:
    """The names that an ICU library finds. There are none in a text that is no valid message."""
    if "{" not in (message := _without_templates(message)):
        return set()
    from pyicumessageformat import Parser

    def names(nodes: list[Any]) -> Iterator[str]:
        for node in (each for each in nodes if isinstance(each, dict)):
            if not node.get("hash"):
                yield node["name"]
            for branch in node.get("options", {}).values():
                yield from names(branch)

    try:
        return set(names(Parser({"require_other": False}).parse(message, _StoppingTokens())))
    except (SyntaxError, ValueError, RecursionError):
        return set()


def _in_page(source: str, translation: str, format: str) -> Difference | None:
    old, new = (dict(_tags(text, format)) for text in (source, translation))
    counts, new_counts = Counter(old.values()), Counter(new.values())
    for text, tags, wrong, verb in (
        (source, old, counts - new_counts, "lacks"),
        (translation, new, new_counts.keys() - counts.keys(), "has gained"),
    ):
        for at, tag in stoppable(tags.items()):
            if tag in wrong:
                line = len(LINE_END.findall(text, 0, at)) + 1
                return Difference(f"{verb} a tag {excerpt(tag)}", line)
    return None


def _tags(text: str, format: str) -> Iterator[tuple[int, str]]:
    """Each tag by its offset, without the attributes that may be translated."""
    from ct2serve.text.readers import tokens  # its parser takes a tenth of a second to import

    tokenize = tokens.html_tokens if format == "html" else tokens.xml_tokens
    for token in tokenize(text):
        if token.kind is tokens.TokenKind.END:
            yield token.start, f"</{token.name}>"
        elif token.kind in (tokens.TokenKind.START, tokens.TokenKind.EMPTY):
            found = tokens.attributes(text, token)
            targets = "".join(
                f' {name}="{found[name].value}"' for name in _TARGETS if name in found
            )
            yield token.start, f"<{token.name}{targets}>"

"""Shortcut marks in labels: the `_` of `_Save` and the `&` of `E&xit`.

The model reads the label without its mark, and the mark goes back before a letter of the
translation. The hard part is to tell a label from code, such as `my_file`.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from ct2serve.text.characters import TAG
from ct2serve.text.passage import Passage, Span
from ct2serve.text.protect import spans
from ct2serve.text.scripts import UNSPACED

Spell = Callable[[str], list[str] | None]  # a word in the model's pieces

_LONGEST_LABEL = 100  # characters
_LINE = re.compile(r"[^\n\r\t]+")
_MARKED = regex.compile(
    rf"(?<![^\s(\"'“‘/{TAG}-])(?P<left>\p{{L}}*+)(?P<mark>[_&])(?P<right>\p{{L}}++)"
    rf"(?=[.…:,?!)\"'”’{TAG}]*+(?:\s|$)|[-/'’]\p{{L}}|\(s\))"
)
_SENTENCE = re.compile(r"[^.]\.$")
_CASED = regex.compile(rf"[\p{{L}}--{UNSPACED}--\p{{Hangul}}]", regex.V1)
_ENDING = regex.compile(r"[.…:：]*$", regex.REVERSE)


class Shortcut(NamedTuple):
    mark: str
    letter: str


def read(passage: Passage, spell: Spell) -> Passage:
    """Read each label without its mark, which stays in what was written for the marked letter."""
    if "_" not in passage.reading and "&" not in passage.reading:
        return passage
    text = passage.reading
    return passage.replace(Span(at, at + 2, text[at + 1]) for at in _marks(text, spell))


def _marks(text: str, spell: Spell) -> Iterator[int]:
    for line in _LINE.finditer(text):
        label = line[0].rstrip()
        if len(label.lstrip()) > _LONGEST_LABEL or not (words := list(_MARKED.finditer(label))):
            continue
        code = spans.find(label)
        marks = [
            word.start("mark")
            for word in words
            if not any(_is_in_longer_span(span, word) for span in code)
            and _is_marked(word, label, spell)
        ]
        if len(marks) == 1:
            yield line.start() + marks[0]


def _is_in_longer_span(span: Span, word: regex.Match[str]) -> bool:
    return span.start <= word.start("mark") < span.end and (span.start, span.end) != word.span()


def _is_marked(word: regex.Match[str], label: str, spell: Spell) -> bool:
    left, mark, right = word.group("left", "mark", "right")
    whole = left + right
    if mark == "_" and _SENTENCE.search(label):
        return False  # labels have no full stop, and sentences name variables
    if whole.islower():  # then the label must look like one: "Save &as"
        first = next(filter(str.isalpha, label))
        if not first.isupper() or len(whole) == 1:
            return False
    elif not left:
        return mark == "&" or whole.istitle() or len(whole) <= 4  # `_OK`, but not `_POSIX`
    elif not whole.istitle():
        return False  # `R&D`, `Page_Up`
    if not left:
        return True
    pieces = spell(whole) or []
    halves_are_words = all(len(half) > 1 and len(spell(half) or "") == 1 for half in (left, right))
    if whole.istitle():
        is_cut_oddly = min(len(left), len(right)) <= 2 and left != "My"  # `Sc_ale`, `Set_up`
        return len(pieces) == 1 or is_cut_oddly or not halves_are_words
    if halves_are_words:
        return False  # `user_name`
    if len(left) == 1 and len(right) > 4 and len(spell(right) or "") > 1:
        return True  # `e_mbedding`, but not `x_offset`
    # The model knows `hidden` as a word, but it cuts `maxlen` where the mark was.
    first_piece = "".join(filter(str.isalpha, pieces[0])) if pieces else ""
    return len(pieces) == 1 or (len(pieces) == 2 and first_piece not in ("", left))


def find(passage: Passage, start: int, end: int) -> Shortcut | None:
    """The mark that `read` took out of this range."""
    for at in range(start, end):
        cell, letter = passage.cells[at], passage.reading[at]
        if cell[1:2] == letter and cell[0] in "_&" and letter.isalpha():
            return Shortcut(cell[0], letter)
    return None


def put_back(shortcut: Shortcut, output: str) -> str:
    """Mark the same letter if the translation has it, and otherwise its first letter."""
    taken = spans.covered(output)
    free = [found.start() for found in _CASED.finditer(output) if found.start() not in taken]
    if not free:  # Chinese, Japanese and Korean labels name the key in brackets
        key = f"({shortcut.mark}{shortcut.letter.upper()})"
        return _ENDING.sub(lambda ending: key + ending[0], output, count=1)
    same = [at for at in free if output[at].lower() == shortcut.letter.lower()]
    initial = [at for at in same if not output[at - 1 : at].isalpha()]
    at = (initial or same or [at for at in free if output[at].isascii()] or free)[0]
    return output[:at] + shortcut.mark + output[at:]

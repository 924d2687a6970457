"""Brackets and quotation marks: how they pair up, and mending those that a model got wrong.

A quotation may run over several sentences, so a sentence can rightly have a mark with no partner.
Its translation must then have the same one, since the partner is in another sentence.
"""

import itertools
import re
from typing import NamedTuple

import regex

from ct2serve.text.scripts import CJK_CHARACTER

QUOTE, ROUND, SQUARE = "quote", "round", "square"

_OPENERS, _CLOSERS = "(（[［【「『„", ")）]］】」』"
_SINGLE = "'‘’‚"
# Between two letters, or in the French `l'«`, a mark is an apostrophe.
# Each pattern starts with a set of characters, which `re` finds many times faster than a choice.
_MARKS = {
    QUOTE: re.compile(
        r"""["'‘’‚“”„«»「」『』](?:(?<=[“”„«»「」『』])|(?<!\w.)"""
        r"""|(?<=")(?![a-zà-ÿ])|(?<=")(?<![A-Za-z].)|(?<=['‘’])(?![\w«]))"""
    ),
    ROUND: re.compile("[()（）]"),
    SQUARE: re.compile(r"[\[\]［］【】]"),
}
ANY_MARK = re.compile(
    r"""[()（）\[\]［］【】"“”„«»「」『』‘‚'’](?:(?<!['’])|(?<=')(?<!\w.)|(?<=[.,!?].))"""
)
_BEFORE_AN_OPENER = regex.compile(r"(?<=^|[\s(\[—–/=-]|\b\p{L}{1,2}['’])")
_AFTER_A_CLOSER = regex.compile(r"$|[\s)\].,;:!?…—–/。，、-]")
_ONLY_ENDS = regex.compile(r"[\s\p{Terminal_Punctuation}…]*")
_NO_QUOTE = re.compile(r'(?<=\d)"|(?<=s)" \w')
_SPACE_BEFORE_A_STOP = re.compile(r" [.,](?!\S)")
_WITHOUT_CORNERS = str.maketrans("「」『』（）", "“”“”()")
_PARTNERS = dict(zip("\"'«»“”„「」『』()[]（）‘’", "\"'»«”““」「』『)(][）（’‘", strict=True))


class Marks(NamedTuple):
    """The offsets of one text's marks of one kind."""

    pairs: list[tuple[int, int]]  # in the order in which they close
    openers: list[int]  # that the text does not close
    closers: list[int]  # that the text did not open


def marks(text: str, kind: str) -> Marks:
    found = Marks([], [], [])
    for mark in _MARKS[kind].finditer(text):
        at = mark.start()
        single = mark[0] in _SINGLE
        alike = [opener for opener in found.openers if (text[opener] in _SINGLE) == single]
        if _opens(text, at, bool(alike)):
            found.openers.append(at)
        elif alike:
            found.openers.remove(alike[-1])
            found.pairs.append((alike[-1], at))
        elif text[at - 1] in ".,!?" if single else not _NO_QUOTE.match(text, at):
            found.closers.append(at)  # but not the marks in "the boys' room" or 5" disk
    # The marks in 'tis and the '90s are apostrophes, and open nothing.
    found.openers[:] = [
        at for at in found.openers if text[at] not in _SINGLE or text[at + 1 : at + 2].isupper()
    ]
    return found


def _opens(text: str, at: int, one_is_open: bool) -> bool:
    """Languages disagree on which way a quotation mark faces, so its neighbours decide."""
    mark = text[at]
    if mark in _OPENERS or mark in _CLOSERS:
        return mark in _OPENERS
    if one_is_open and text[at - 1] in _SINGLE and _AFTER_A_CLOSER.match(text, at + 1):
        return False
    opens, closes = _BEFORE_AN_OPENER.match(text, at), _AFTER_A_CLOSER.match(text, at + 1)
    if bool(opens) != bool(closes):
        return bool(opens)
    if mark in "«»”":
        return mark == "«"
    return not one_is_open and not _at_end(text, at)


def _at_start(text: str, at: int) -> bool:
    return not text[:at].strip()


def _at_end(text: str, at: int) -> bool:
    return bool(_ONLY_ENDS.fullmatch(text, at + 1))


def _kinds_in(source: str, output: str) -> list[str]:
    if not ANY_MARK.search(both := f"{source} {output}"):
        return []
    return [kind for kind, pattern in _MARKS.items() if pattern.search(both)]


def unaccounted(source: str, output: str) -> list[str]:
    """The kinds of mark that the output leaves unbalanced, or brackets that it lost altogether.

    A quotation that lost both its marks is no fault: translators often report speech indirectly.
    """
    kinds = []
    for kind in _kinds_in(source, output):
        wanted, got = marks(source, kind), marks(output, kind)
        if any(source[at] in _SINGLE for at in itertools.chain(*wanted.pairs, *wanted[1:])):
            continue  # these cannot be told from apostrophes surely enough for a warning
        if (len(wanted.openers), len(wanted.closers)) != (len(got.openers), len(got.closers)) or (
            kind != QUOTE and not got.pairs and asides(source, kind)
        ):
            kinds.append(kind)
    return kinds


def asides(text: str, kind: str) -> list[tuple[int, int]]:
    """The outermost pairs that set words apart, which the brackets of "file(s)" do not."""
    outermost: list[tuple[int, int]] = []
    for opener, closer in sorted(marks(text, kind).pairs):
        glued = text[opener - 1 : opener].isalnum() and not CJK_CHARACTER.match(text, opener - 1)
        if not glued and (not outermost or opener > outermost[-1][1]):
            outermost.append((opener, closer))
    return outermost


def without_stray_spaces(source: str, output: str) -> str:
    """After a mask or a file's name, models write a space before the full stop: `X1 .`"""
    if not _SPACE_BEFORE_A_STOP.search(output) or _SPACE_BEFORE_A_STOP.search(source):
        return output
    return _SPACE_BEFORE_A_STOP.sub(lambda found: found[0][1], output)


def mend(source: str, output: str) -> str:
    """Add, drop or replace marks where the source leaves no doubt about their place."""
    for kind in _kinds_in(source, output) if source != output else ():
        output = _mend_kind(source, output, kind)
    return output


def _mend_kind(source: str, output: str, kind: str) -> str:
    wanted, got = marks(source, kind), marks(output, kind)
    if not any(wanted) and not any(got):
        return output
    own = source if CJK_CHARACTER.search(output) else source.translate(_WITHOUT_CORNERS)
    openers: dict[int, str] = {}  # what replaces the mark at an offset of the output
    closers: dict[int, str] = {}
    head = tail = ""

    # A model likes to finish a pair whose other half is in another sentence.
    if len(got.pairs) > len(wanted.pairs):
        if len(wanted.openers) > len(got.openers):
            opener, closer = got.pairs.pop()
            got.openers.append(opener)
            closers[closer] = ""
        elif len(wanted.closers) > len(got.closers):
            got.pairs.remove(first := min(got.pairs))
            got.closers.insert(0, first[1])
            openers[first[0]] = ""

    # The two halves of a quotation match only if both sentences use the source's marks.
    for at in reversed(wanted.openers):
        if got.openers:
            openers[got.openers.pop()] = own[at]
        elif _at_start(source, at):
            head = own[at]
        elif output.count(": ") == 1 and source[:at].rstrip().endswith((":", ",")):
            openers[output.index(": ") + 1] = " " + own[at]
    for at in wanted.closers:
        spaced = " " * source[:at].endswith(" ") + own[at]  # as in the breadcrumb `Home »`
        if got.closers:
            closers[got.closers.pop(0)] = spaced
        elif _at_end(source, at) and output[-1:] not in _SINGLE:
            tail = spaced

    if len(got.pairs) >= len(wanted.pairs):  # any mark that is left over is the model's own
        openers |= {at: "" for at in got.openers if output[at] not in _SINGLE}
        closers |= {at: "" for at in got.closers if output[at] not in _SINGLE}
    else:
        first, last = min(wanted.pairs), wanted.pairs[-1]
        starts, ends = _at_start(source, first[0]), _at_end(source, last[1])
        if got.openers and ends:
            tail = _PARTNERS.get(output[got.openers[-1]], "") + tail
        elif got.closers and starts:
            head += _PARTNERS.get(output[got.closers[0]], "")
        elif starts and ends and first == last and not any(got):
            head, tail = own[first[0]], own[first[1]]

    for at in sorted(openers | closers, reverse=True):
        if at in openers:
            output = output[:at] + openers[at] + output[at + 1 :].lstrip()
        else:
            output = output[:at].rstrip() + closers[at] + output[at + 1 :]
    if tail and output.endswith(".") and source.endswith(".") and len(output) > 1:
        return head + output[:-1] + tail + "."
    return head + output + tail

"""The text of subtitles: which cues share a sentence, and how its translation is spread over them.

cue 1   Stop. I would never       units   Stop.
cue 2   give the money back.              I would never give the money back.
"""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from ct2serve.text.scripts import CJK, UNSPACED
from ct2serve.text.split.boundaries import sentence_ends

_MARKUP = r"<[^<>]{0,300}+>|\{[^{}]{0,300}+\}"
_ANY_MARKUP = regex.compile(_MARKUP)
_ELLIPSIS = r"(?:\.\.\.|…)"
_CLOSERS = r"""["'”’»)」』]*+"""
# A line that begins with a dash, a song, a sound or a name in capitals starts a new speech.
_NEW_SPEAKER = regex.compile(r"[-–—♪♫#\[]|\([^()]*+\)$|>>|&gt;&gt;|\p{Lu}[\p{Lu} .\d]{1,30}:")
_ENDS_APART = regex.compile(r"[♪♫\]]$|^\([^()]*+\)$")
_VOICE = regex.compile(r"<v[ .][^<>]*+>")
_KARAOKE = regex.compile(r"<\d[\d:.]*+>")
_FINISHED = regex.compile(rf"(?:\p{{Sentence_Terminal}}|…|--|—){_CLOSERS}$")
_SENTENCE_END = regex.compile(rf"\p{{Sentence_Terminal}}{_CLOSERS}(?:\s|(?<={CJK}))", regex.V1)
_OPENING = regex.compile(
    rf"(?:\{{\\[^{{}}]*+\}}|{_ELLIPSIS}|[-–—](?= |\p{{L}})|<(\w+)[^<>]*+>)\s*+"
)
_SEAM = regex.compile(r"</([ibu])> <\1>")  # between two lines that are each in the same tag
_UNSPACED_SEAM = regex.compile(rf"(?<={CJK})\n(?={CJK})", regex.V1)
_LAST_ELLIPSIS = regex.compile(rf"\s?{_ELLIPSIS}$")
_BREAK = regex.compile(
    rf"{_MARKUP}|(?P<cut> ++(?![!?:;»])|(?<=[，。、！？])"
    rf"|(?<={UNSPACED})(?=[\p{{L}}&&{UNSPACED}]))",
    regex.V1,
)
_TAG = regex.compile(r"<(/?)([A-Za-z]+)[^<>]*+>")
_PAUSE_BONUS = 6  # characters by which a cut may miss its place to fall after a comma


def _words(text: str) -> str:
    return _ANY_MARKUP.sub("", text).strip()


def stands_apart(before: str, line: str) -> bool:
    """Whether a line of a cue begins a new speech."""
    return bool(
        _VOICE.match(line) or _NEW_SPEAKER.match(_words(line)) or _ENDS_APART.search(_words(before))
    )


@dataclass(frozen=True, slots=True)
class Speech:
    """What one speaker says in one cue, as `opening + body + closing`.

    The opening and the closing belong to the cue and not to the words: its position, a dash, an
    ellipsis, and the tags around all of it.
    """

    opening: str
    body: str
    closing: str

    @classmethod
    def of(cls, text: str) -> "Speech":
        text = _SEAM.sub(" ", text)
        start, end = 0, len(text)
        while start < 500 and (found := _OPENING.match(text, start, end)):
            if found[1] and (at := text.find(end_tag := f"</{found[1]}>", start, end)) >= 0:
                if at + len(end_tag) < end:
                    break
                end = at
            start = found.end()
        if found := _LAST_ELLIPSIS.search(text, start, end):
            end = found.start()
        return cls(text[:start], text[start:end], text[end:])

    @property
    def text(self) -> str:
        return self.opening + self.body + self.closing

    @property
    def is_finished(self) -> bool:
        return bool(_FINISHED.search(_words(self.text)))

    @property
    def has_sentence_end(self) -> bool:
        return bool(_SENTENCE_END.search(self.body))

    def goes_on_from(self, before: "Speech", is_punctuated: bool) -> bool:
        """Whether this continues the sentence of the cue before.

        Where sentences have no full stops, as in songs, a capital letter begins a new one.
        """
        last, first = _words(before.body), _words(self.body)
        if (
            not (last and first)
            or stands_apart(_words(before.text), _words(self.text))
            or _VOICE.findall(self.text) not in ([], _VOICE.findall(before.text))
            or _KARAOKE.search(before.text + self.text)
        ):
            return False
        letter = next(filter(str.isalnum, first), "")
        if before.is_finished:
            trails_off = _words(before.closing) and not _FINISHED.search(last)
            return bool(trails_off and (letter.islower() or _words(self.opening)))
        if letter.isupper():
            # A heading or a sign ends in a capitalised word, unless all subtitles are in capitals.
            is_cut = last.endswith(",") or last.split()[-1].islower() or (last + first).isupper()
            return is_punctuated and is_cut
        return letter.islower() or is_punctuated


class SharedText(NamedTuple):
    """A text to translate, as the pieces of it that consecutive speeches hold."""

    first: int  # the index of the first speech
    shares: list[str]

    @property
    def last(self) -> int:
        return self.first + len(self.shares) - 1

    @property
    def text(self) -> str:
        return _joined(self.shares)


def _joined(parts: Sequence[str]) -> str:
    return _UNSPACED_SEAM.sub("", "\n".join(parts)).replace("\n", " ")


def sentences(run: Sequence[Speech], language: str) -> list[SharedText]:
    """The texts of a run of speeches, cut at sentence ends so that words stay in their own cues."""
    if len(run) == 1:
        return [SharedText(0, [run[0].text])]
    found: list[SharedText] = []
    for index, speech in enumerate(run):
        body = speech.body
        ends = [] if _TAG.search(body) else list(sentence_ends(body, language))
        pieces = [body[a:b].strip() for a, b in itertools.pairwise([0, *ends, len(body)])]
        if found:
            found[-1].shares.append(pieces.pop(0))
        found += [SharedText(index, [piece]) for piece in pieces]
    return found


def spread(
    run: Sequence[Speech], found: Sequence[SharedText], translations: Sequence[str]
) -> list[str | None]:
    """The new text of each speech, or None for one that stays as it is."""
    pieces: list[list[str]] = [[] for _ in run]
    changed: set[int] = set()
    for sentence, translation in zip(found, translations, strict=True):
        shares = sentence.shares
        # An empty translation is not used, since an empty line would end the cue.
        if translation != sentence.text and translation.strip():
            shares = _balanced(wrap(translation, [len(_words(share)) + 1 for share in shares]))
            # If there are too few words for all the cues, the last words stay on the screen.
            shares += shares[-1:] * (len(sentence.shares) - len(shares))
            changed.update(range(sentence.first, sentence.last + 1))
        for index, share in enumerate(shares, sentence.first):
            pieces[index].append(share)
    frames = [("", "")] if len(run) == 1 else [(each.opening, each.closing) for each in run]
    return [
        opening + _joined(pieces[index]) + closing if index in changed else None
        for index, (opening, closing) in enumerate(frames)
    ]


def _balanced(shares: list[str]) -> list[str]:
    """A tag that is open at the end of a cue is closed there, and opened again in the next."""
    opened: list[regex.Match[str]] = []
    result: list[str] = []
    closed = {tag[2] for tag in _TAG.finditer("".join(shares)) if tag[1]}
    for share in shares:
        before = "".join(tag[0] for tag in opened)
        for tag in _TAG.finditer(share):
            if not tag[1] and tag[2] in closed:
                opened.append(tag)
            elif tag[1] and opened and opened[-1][2] == tag[2]:
                opened.pop()
        after = "".join(f"</{tag[2]}>" for tag in reversed(opened))
        result.append(before + share + after * (len(result) + 1 < len(shares)))
    return result


def wrap(text: str, weights: Sequence[int]) -> list[str]:
    """Cut the text, outside its tags, into parts in proportion to the weights, or into fewer."""
    if len(weights) == 1:
        return [text]
    cuts, length = _cuts(text), len(_ANY_MARKUP.sub("", text))
    parts, start, low, total = [], 0, 0, sum(weights)
    for number, weight in enumerate(itertools.accumulate(weights[:-1]), 1):
        if low == len(cuts):
            break
        ideal = length * weight / total
        high = max(len(cuts) - (len(weights) - 1 - number), low + 1)  # leave one for each part
        near = bisect.bisect(cuts, ideal, low, high, key=lambda cut: cut.place)
        choices = range(max(low, near - 3), min(high, near + 3))
        _, best = min((abs(cuts[at].place - ideal) - cuts[at].bonus, at) for at in choices)
        parts.append(text[start : cuts[best].start])
        start, low = cuts[best].end, best + 1
    return [*parts, text[start:]]


class _Cut(NamedTuple):
    """Where a text may be cut."""

    start: int
    end: int
    place: int  # in the characters that a viewer sees
    bonus: int


def _cuts(text: str) -> list[_Cut]:
    cuts: list[_Cut] = []
    hidden, length = 0, len(_ANY_MARKUP.sub("", text))
    for found in _BREAK.finditer(text):
        start, end = found.span()
        if found["cut"] is None:
            hidden += end - start
        elif hidden < start and end - hidden < length and (not cuts or cuts[-1].end < start):
            bonus = _PAUSE_BONUS * (text[start - 1] in ",;:.!?，。、！？")
            cuts.append(_Cut(start, end, start - hidden, bonus))
    return cuts

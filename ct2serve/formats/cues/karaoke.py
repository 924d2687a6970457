"""Karaoke that cannot be translated, because its timing or its layout is that of the syllables."""

import statistics
from collections.abc import Iterator, Sequence

from ct2serve.formats.cues.rows import Cue
from ct2serve.text import stopping
from ct2serve.text.tags.outline import INSIDE_WORD

_FEWEST_PIECES = 3
_USUAL_LENGTH = 4  # letters of a syllable or a short word
_LONGEST_PAUSE = 0.5  # seconds between two pieces of one line


def karaoke(cues: Sequence[Cue]) -> list[list[Cue]]:
    """The karaoke among one style's cues, which come in the order of their times, in groups.

    Speech recognisers time whole words with the same tags. That is no karaoke, and is translated.
    """
    short = list(filter(_may_be_piece, stopping.stoppable(cues)))
    groups = [scene for scene in _scenes(short) if _are_pieces(scene)]
    if groups and len(short) == len(cues):  # the style is for nothing else
        return [short]
    if any(map(_times_syllables, cues)):
        groups.append([cue for cue in cues if any(row.has_word_times for row in cue.rows)])
    return groups


def may_be_karaoke(cue: Cue) -> bool:
    """Whether the other cues of its style can make it so."""
    return _may_be_piece(cue) or any(row.has_word_times for row in cue.rows)


def _times_syllables(cue: Cue) -> bool:
    return any(
        mark.is_word_time and INSIDE_WORD.match(row.shown, mark.at)
        for row in cue.rows
        for mark in row.marks
    )


def _may_be_piece(cue: Cue) -> bool:
    text = cue.rows[0].shown
    return cue.is_sign and len(cue.rows) == 1 and (" " not in text or len(text) <= _USUAL_LENGTH)


def _scenes(cues: Sequence[Cue]) -> Iterator[list[Cue]]:
    """The cues in groups between which the screen is empty."""
    scene: list[Cue] = []
    end = 0.0
    for cue in cues:
        if scene and cue.start > end + _LONGEST_PAUSE:
            yield scene
            scene = []
        end = max(end, cue.end) if scene else cue.end
        scene.append(cue)
    yield scene


def _are_pieces(scene: Sequence[Cue]) -> bool:
    """Effects give each letter or syllable an event. Labels are longer, or have capitals."""
    texts = {cue.rows[0].shown for cue in scene}
    words = [text for text in texts if any(map(str.isalpha, text))]
    if len(words) < _FEWEST_PIECES or statistics.median(map(len, words)) > _USUAL_LENGTH:
        return False
    return 2 * sum(len(word) == 1 or word[0].islower() for word in words) >= len(words)

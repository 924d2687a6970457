"""Which rows only show again what an earlier cue showed, so that each is translated once.

A copy is a whole cue again: another layer of a sign, its next frame, or the same words with the
next one lit up. Rolling captions move each line up as the next one comes, and may spell it out:

    cue 1   GOOD EVENING     cue 2   GOOD EVENING     cue 3   GOOD EVENING     cue 4   AND WELCOME
                                     AND                      AND WELCOME              TO THE NEWS.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ct2serve.formats.cues.rows import Cue, Row
from ct2serve.formats.document import TextCount
from ct2serve.text import stopping

LONGEST_PAUSE = 3.0  # seconds between two cues that belong together
_FRAME = 0.1  # seconds by which two cues that touch may miss each other
_PIECE = 8  # characters
_MOST_ROWS = 16  # that stay on the screen from one cue to the next


@dataclass(slots=True, eq=False)
class Showing:
    """Some rows, with every place at which the file shows them."""

    cue: Cue  # the first that shows them
    end: float  # until when they are the newest on the screen
    places: list[Sequence[Row]]  # one of them may show only the start of a rolling line
    is_rolling: bool = False


def showings(cues: Iterable[Cue], certain: TextCount) -> Iterator[list[Showing]]:
    """For each track, what it shows, in order: whole cues, and single lines where they roll.

    The letters of a row that cannot have rolled in are added to `certain` as they come.
    """
    tracks: dict[tuple[str, ...], tuple[list[Showing], list[int]]] = {}
    for showing in _without_copies(cues):
        track, carried = tracks.setdefault(showing.cue.track, ([], []))
        carried.append(_carried(track[-1].cue.rows, showing.cue.rows) if track else 0)
        track.append(showing)
        certain.add(sum(_letters(row.shown) for row in showing.cue.rows[carried[-1] :]))
    for track, carried in tracks.values():
        yield list(_unrolled(track, carried))


class Beginnings:
    """Finds the letters that are no repeat, in cues that come in any order.

    A row that is not translated is the whole or the beginning of one that is. So each piece of a
    row is new, unless some other row begins with all that leads up to that piece's end.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def new_letters(self, row: Row) -> int:
        wording, beginning, letters = _wording(row), 0, 0
        for end in stopping.stoppable(range(_PIECE, len(wording) + 1, _PIECE)):
            piece = wording[end - _PIECE : end]
            if (beginning := hash((beginning, piece))) not in self._seen:
                self._seen.add(beginning)
                letters += _letters(piece)
        return letters


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _wording(row: Row) -> str:
    return " ".join(row.shown.split())


def _without_copies(cues: Iterable[Cue]) -> Iterator[Showing]:
    latest: dict[tuple[str, ...], Showing] = {}
    for cue in stopping.stoppable(cues):
        words = tuple(map(_wording, cue.rows))
        if words and (earlier := latest.get(words)) and _is_copy(cue, earlier):
            earlier.places.append(cue.rows)
            earlier.end = max(earlier.end, cue.end)
        else:
            latest[words] = Showing(cue, cue.end, [cue.rows])
            yield latest[words]


def _is_copy(cue: Cue, earlier: Showing) -> bool:
    """Words that follow themselves with the same look are said twice, and are no copy."""
    if not earlier.cue.start <= cue.start <= earlier.end + _FRAME:
        return False
    if cue.start < earlier.end - _FRAME or cue.start == earlier.cue.start or cue.is_sign:
        return True
    looks_other = [row.marks for row in cue.rows] != [row.marks for row in earlier.places[-1]]
    return looks_other and not any(row.has_word_times for row in cue.rows)


def _carried(before: Sequence[Row], rows: Sequence[Row]) -> int:
    """How many rows at the top of a cue were at the bottom of the one before it.

    Where several counts fit, a line was said twice, and the count that leaves a new line is right.
    A row with times for its words is being spoken, so it is new.
    """
    old = [_wording(row) for row in before[-_MOST_ROWS:]]
    untimed = itertools.takewhile(lambda row: not row.has_word_times, rows[: len(old)])
    new = list(map(_wording, untimed))
    counts = sorted(range(len(new), 0, -1), key=lambda count: count == len(rows))
    same = (count for count in counts if old[-count:] == new[:count])
    grown = (
        count
        for count in counts
        if old[-count:-1] == new[: count - 1] and new[count - 1].startswith(old[-1])
    )
    return next(same, 0) or next(grown, 0)


def _rolled(track: Sequence[Showing], counts: list[int]) -> list[int]:
    """For each cue, how many of its rows roll in from the one before, of the `counts` that may.

    One line that comes again may have been said twice. It takes two moves in a row to show that
    captions roll, unless most of the track rolls.
    """
    moves = [False]
    for (before, after), count in zip(itertools.pairwise(track), counts[1:], strict=True):
        stopping.check()
        is_other = [*map(_wording, before.cue.rows)] != [*map(_wording, after.cue.rows)]
        is_near = after.cue.start - before.end <= LONGEST_PAUSE
        moves.append(bool(count) and is_other and is_near)
    if sum(moves) >= 2 and 2 * sum(moves) > len(track):
        return counts
    rolled: list[int] = []
    for _, steps in itertools.groupby(zip(counts, moves, strict=True), lambda step: step[0] > 0):
        stretch = list(steps)
        rolls = sum(is_move for _, is_move in stretch) >= 2
        rolled += [count * rolls for count, _ in stretch]
    return rolled


def _unrolled(track: Sequence[Showing], may_roll: list[int]) -> Iterator[Showing]:
    screen: list[Showing] = []
    counts = itertools.pairwise([*_rolled(track, may_roll), 0])
    for showing, (carried, passed_on) in zip(track, counts, strict=True):
        stopping.check()
        if not (carried or passed_on):
            if showing.cue.rows:
                yield showing
            continue
        new = [Showing(showing.cue, showing.end, [], True) for _ in showing.cue.rows[carried:]]
        screen = screen[len(screen) - carried :] + new
        screen[-1].end = showing.end
        for rows in showing.places:
            for line, row in zip(screen, rows, strict=True):
                line.places.append([row])
        yield from new

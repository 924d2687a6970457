"""The merge of a page's paragraphs or a list's items.

Each is followed twice from its record: to the translation, where people may have edited, added,
removed or moved it, and to the source.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.keys import key_location
from ct2serve.text.pieces import Piece, lines_of
from ct2serve.text.unit import KeyPath
from ct2serve.workflows.update import layout
from ct2serve.workflows.update.alignment import Item, align
from ct2serve.workflows.update.decisions import Change, Decisions, Merged, cannot_match
from ct2serve.workflows.update.layout import Placed
from ct2serve.workflows.update.records import Record, checksum, has_persons_work, start_of

_UNTRANSLATED = re.compile(r"`[^`]++`|\w++://[^\s)\"'>]++")  # code and links in a paragraph
_WAY_OUT = (
    "Bring the translation in step with its source and give --resolve accept, or give --resolve "
    "replace to translate what has changed."
)


@dataclass(eq=False)
class _Slot:
    """One piece in its three versions. Any of them may be absent."""

    record: Record | None = None
    old: int | None = None  # its place in the existing translation
    source: int | None = None

    @property
    def was_in_source(self) -> bool:
        return bool(self.record and self.record.source)

    @property
    def is_rewritten(self) -> bool:
        return bool(self.record and self.record.is_rewritten)


class ListMerge:
    def __init__(
        self,
        decisions: Decisions,
        source: Piece,
        old: Piece,
        path: KeyPath,
        merge_group: Callable[[Piece, Piece, Record | None, int], Merged],
    ) -> None:
        assert source.group
        self._decisions, self._path, self._merge_group = decisions, path, merge_group
        self._source_group, self._old_group = source, old
        self._sources, self._olds = source.children, old.children
        self._is_page = source.group.is_page
        self._lines = (lines_of(source), lines_of(old)) if self._is_page else None
        self._doubts: list[str] = []

    def run(self, records: Sequence[Record] | None) -> Merged | None:
        """None for a list that was never seen, and is not in step with its source."""
        if records is None and self._olds:
            if not (difference := self._first_difference()):
                return self._merged([_Slot(None, at, at) for at in range(len(self._olds))])
            if not self._is_page:
                return None
            raise cannot_match(
                f"It is not known which paragraph translates which: {difference}. Give it the "
                "source's paragraphs, or remove it to have it translated again."
            )
        slots, known = self._in_translation(records or ())
        ordered = self._ordered(slots, self._in_source(known))
        if self._doubts and self._decisions.resolve != "replace":
            is_shifted = any(None not in (s.old, s.source) and s.old != s.source for s in slots)
            if self._decisions.resolve == "keep" or is_shifted or self._first_difference():
                raise cannot_match(f"{self._doubts[0]} {_WAY_OUT}")
            ordered = [_Slot(s.record, s.old, s.old) for s in slots if s.old is not None]
        return self._merged(ordered)

    def _first_difference(self) -> str | None:
        """Why the translation cannot be taken to follow its source piece by piece."""
        marks = [
            [frozenset(_UNTRANSLATED.findall(p.text) if p.is_prose else [p.text]) for p in pieces]
            for pieces in (self._sources, self._olds)
        ]
        astray = {old for new, old in zip(*marks, strict=False) if old and new != old}
        for at, (source, old) in enumerate(zip(self._sources, self._olds, strict=False)):
            if source.kind != old.kind or (marks[0][at] in astray and marks[0][at] != marks[1][at]):
                return f"{self._in_old(at)} does not fit {self._in_new(at)} of the source"
        if len(self._sources) != len(self._olds):
            return f"it has {len(self._olds):,} parts, and its source has {len(self._sources):,}"
        return None

    def _in_translation(self, records: Sequence[Record]) -> tuple[list[_Slot], list[_Slot]]:
        """All slots in the translation's order, and those of the earlier source in its order."""
        written = [at for at, each in enumerate(records) if each.translation]
        found = align(
            [Item(r.translation, r.kind, r.translation_start) for r in records if r.translation],
            [Item(checksum(each), each.kind, start_of(each)) for each in self._olds],
        )
        places = {written[old]: new for old, new in found.pairs.items()}
        rewritten = {written[old] for gap in found.unsettled for old in gap.old}
        # A slot whose piece is gone joins the run of the one before it.
        runs = [[], *([_Slot(old=at)] for at in range(len(self._olds)))]
        run, known = runs[0], []
        for at, record in enumerate(records):
            if at in places:
                run = runs[places[at] + 1]
                run[0].record = record
            elif record.source:
                run.append(
                    _Slot(record.changed(is_rewritten=record.is_rewritten or at in rewritten))
                )
            if record.source:
                known.append(run[-1])
        return [slot for run in runs for slot in run], known

    def _in_source(self, known: list[_Slot]) -> set[_Slot]:
        """Give each slot its place in the new source. Returns those that have moved."""
        records = [slot.record for slot in known if slot.record]
        before = [Item(each.source, each.kind, each.source_start) for each in records]
        now = [Item(self._decisions.source_checksum(p), p.kind, start_of(p)) for p in self._sources]
        guarded = {at for at, slot in enumerate(known) if self._is_persons(slot)}
        found = align(before, now, guarded)
        for old, new in found.pairs.items():
            known[old].source = new
        doubtful = set[int]()
        for gap in found.unsettled:
            kinds = {now[at].kind for at in gap.new}
            doubtful.update(at for at in gap.old if before[at].kind in kinds)
        for twins in found.twins:
            if len({self._checksum(known[at]) for at in twins}) > 1:
                doubtful.update(twins)
        for at in sorted(doubtful & guarded):
            self._doubts.append(
                f"A person has changed the translation of {quoted(before[at].start)}, and it is "
                "not clear what has become of that in the source."
            )
        for at, slot in enumerate(known if self._decisions.resolve == "keep" else ()):
            place = found.pairs.get(at)
            is_same = place is not None and now[place].checksum == before[at].checksum
            is_joined = at > 0 and known[at - 1].is_rewritten
            is_parted = is_joined and found.pairs.get(at - 1, -2) + 1 != place
            if slot.is_rewritten and (not is_same or is_parted or at in found.moved):
                self._doubts.append(
                    f"The source has changed at {quoted(before[at].start)}, and a person has "
                    "joined, split or replaced the paragraphs that translated it."
                )
        return {known[at] for at in found.moved}

    def _ordered(self, slots: list[_Slot], moved: set[_Slot]) -> list[_Slot]:
        """What a person has added stays with the piece that it follows."""
        runs: list[list[_Slot]] = [[]]
        for slot in slots:
            runs += [[]] * slot.was_in_source
            runs[-1].append(slot)
        by_source = {run[0].source: at for at, run in enumerate(runs) if at}
        following: dict[int, list[_Slot]] = {}
        before = 0
        for place in range(len(self._sources)):
            if (at := by_source.get(place)) is None:
                following.setdefault(before, []).append(_Slot(source=place))
            elif runs[at][0] in moved:
                self._decisions.changes.append(Change("moved", self._in_new(place)))
                following.setdefault(before, []).extend(runs[at])
            else:
                before = at
        ordered = []
        for at, run in enumerate(runs):
            ordered += [] if at and run[0] in moved else run
            ordered += following.get(at, ())
        self._doubts += self._doubts_of_new_pieces(ordered)
        return ordered

    def _doubts_of_new_pieces(self, ordered: list[_Slot]) -> Iterator[str]:
        added: set[str] = set()  # the kinds that a person has just added here
        for slot in ordered:
            if slot.was_in_source:
                added = set()
            elif slot.old is not None and not slot.record:
                added.add(self._olds[slot.old].kind)
            elif slot.source is not None and self._sources[slot.source].kind in added:
                yield (
                    f"At {self._in_new(slot.source)}, the source and the translation have each "
                    "gained a part, and it is not known whether one translates the other."
                )

    def _merged(self, slots: list[_Slot]) -> Merged:
        decisions, placed, records = self._decisions, [], []
        follows_removed = False
        for slot in slots:
            source = None if slot.source is None else self._sources[slot.source]
            old = None if slot.old is None else self._olds[slot.old]
            if source:
                piece, record = self._piece(slot, source, old)
                follows_removed = False
            elif slot.was_in_source:
                self._remove(slot)
                follows_removed = True
                continue
            else:
                assert old and slot.old is not None
                piece, record = old, Record(by="person")
                if follows_removed:  # it may be the second half of what was removed
                    decisions.warn_of_extra(old, self._in_old(slot.old))
            if piece:
                placed.append(Placed(piece, slot.old, source and decisions.fresh[id(source)]))
            records.append((slot, decisions.as_item(source, piece, record, self._is_page)))
        group = decisions.regrouped(self._source_group, self._old_group, placed)
        return Merged(group, Record(items=_in_source_order(records)))

    def _piece(self, slot: _Slot, source: Piece, old: Piece | None) -> Merged:
        assert slot.source is not None
        decisions, record, at = self._decisions, slot.record, self._in_new(slot.source)
        if not old and not record:
            return decisions.replace(source, None, Change("missing", at))
        if not old:
            assert record
            removed = record.changed(by="person", keys=None, items=None)
            return decisions.whole(source, None, removed, at)
        if not self._is_page:
            return self._merge_group(source, old, record, slot.source)
        piece, new_record = decisions.whole(source, old, record, at)
        assert piece
        if record and record.source:
            piece = self._in_new_markup(piece, source, record, at)
        return Merged(piece, new_record)

    def _in_new_markup(self, piece: Piece, source: Piece, record: Record, at: str) -> Piece:
        """The markup around a page's piece follows the source, where that has changed."""
        fresh, before = self._decisions.fresh[id(source)], piece
        for name in ("lead", "foot"):
            own, old, new = (getattr(each, name) for each in (piece, record, fresh))
            if old == new.replace("\r\n", "\n"):
                continue
            if layout.same_markup(own, old) or layout.same_markup(own, new):
                piece = replace(piece, **{name: new})
            elif self._decisions.resolve == "keep":
                raise self._markup_differs(at)
            elif self._decisions.resolve == "replace":
                piece = replace(piece, **{name: new})
        if piece.lead != before.lead:
            piece = layout.indented(piece, fresh.indent)
        return replace(piece, kind=source.kind) if source.kind != record.kind else piece

    def _markup_differs(self, at: str) -> BadRequest:
        return cannot_match(
            f"The markup at {at} has changed in both the source and the translation. {_WAY_OUT}"
        )

    def _remove(self, slot: _Slot) -> None:
        if slot.old is None or not (record := slot.record):
            return
        old, at = self._olds[slot.old], self._in_old(slot.old)
        is_own = not layout.same_markup(old.lead + old.foot, record.lead + record.foot)
        if self._is_page and is_own and self._decisions.resolve != "replace":
            raise self._markup_differs(at)
        self._decisions.remove(old, record, at)

    def _is_persons(self, slot: _Slot) -> bool:
        return slot.old is None or has_persons_work(self._olds[slot.old], slot.record)

    def _checksum(self, slot: _Slot) -> str:
        return "" if slot.old is None else checksum(self._olds[slot.old])

    def _in_new(self, at: int) -> str:
        return f"line {self._lines[0][at]}" if self._lines else key_location((*self._path, at))

    def _in_old(self, at: int) -> str:
        place = f"line {self._lines[1][at]}" if self._lines else key_location((*self._path, at))
        return f"{place} of the translation"


def _in_source_order(records: list[tuple[_Slot, Record]]) -> tuple[Record, ...]:
    """What a person has added follows the same piece as in the translation."""
    places, place = {}, -1
    for slot, _ in records:
        place = places[slot] = place if slot.source is None else slot.source
    return tuple(record for _, record in sorted(records, key=lambda each: places[each[0]]))

"""What becomes of one piece, and the account of all that a merge has decided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.core.file_progress import FileWarning
from ct2serve.formats.pieces import Cutter
from ct2serve.keywords import Resolve
from ct2serve.text.pieces import Piece, leaves
from ct2serve.workflows.update import layout
from ct2serve.workflows.update.layout import Placed
from ct2serve.workflows.update.records import (
    UNKNOWN,
    Record,
    checksum,
    digest,
    has_persons_work,
    start_of,
)

_NEEDS_REVIEW = (
    "Edit it, or give --resolve accept to keep it or --resolve replace to translate it again."
)


class Change(NamedTuple):
    """Something in which a translation is behind its source."""

    kind: Literal["missing", "stale", "removed", "moved"]
    location: str


class Merged(NamedTuple):
    piece: Piece | None  # None if a person has removed it
    record: Record


def cannot_match(reason: str) -> BadRequest:
    return BadRequest("cannot_match", f"The translation was left as it is. {reason}")


@dataclass
class Decisions:
    """A source's pieces are known by their `id`, since two of them may be equal."""

    cutter: Cutter
    resolve: Resolve
    prose: Collection[int]  # the source's leaves that a model would translate
    fresh: Mapping[int, Piece]  # for each piece of the source, that of a fresh translation
    changes: list[Change] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)
    wanted: set[int] = field(default_factory=set)  # the prose that is taken from there

    def source_checksum(self, source: Piece) -> str:
        own, source_of = checksum(source, has_marks=False), self.cutter.source_of
        return digest(own, source_of(source)) if source_of and not source.group else own

    def regrouped(self, source: Piece, old: Piece, placed: Sequence[Placed]) -> Piece:
        """The translation's group `old` with these pieces."""
        if (restyled := self.cutter.restyled) and (group := old.group):
            placed = [
                each._replace(piece=restyled(each.piece, group)) if each.was_at is None else each
                for each in placed
            ]
        return layout.regrouped(old, self.fresh[id(source)], placed)

    def take(self, source: Piece) -> tuple[Piece, Record]:
        """The fresh translation of a piece, with all that is in it."""
        fresh = self.fresh[id(source)]
        if not source.group:
            is_prose = id(source) in self.prose
            self.wanted.update([id(source)] * is_prose)
            by: Literal["model", "copy"] = "model" if is_prose else "copy"
            checksums = {"source": self.source_checksum(source), "translation": checksum(fresh)}
            return fresh, Record(by=by).changed(**checksums)
        taken = [(each, *self.take(each)) for each in source.children]
        if not source.group.is_list:
            return fresh, Record(keys={each.key: record for each, _, record in taken})
        is_page = source.group.is_page
        return fresh, Record(items=tuple(self.as_item(*each, is_page) for each in taken))

    def as_item(
        self, source: Piece | None, piece: Piece | None, record: Record, is_page: bool
    ) -> Record:
        """The record, with what is needed to find its piece in a list again."""
        known = source or piece
        assert known
        lead, foot = (source.lead, source.foot) if source and is_page else ("", "")
        return record.changed(
            kind=known.kind,
            source=self.source_checksum(source) if source else "",
            source_start=start_of(source) if source else "",
            translation=checksum(piece) if piece else "",
            translation_start=start_of(piece) if piece else "",
            lead=lead.replace("\r\n", "\n"),
            foot=foot.replace("\r\n", "\n"),
        )

    def whole(self, source: Piece, old: Piece | None, record: Record | None, at: str) -> Merged:
        """Decide on a piece that is kept or replaced as one. `at` is its location."""
        now, written = self.source_checksum(source), checksum(old) if old else ""
        record = record if record and record.source else None
        is_touched = not record or written != record.translation
        is_prose = any(id(leaf) in self.prose for leaf in leaves(source))
        if old and is_touched and is_prose and _is_blank(old):
            return self.replace(source, old, Change("missing", at))
        if record and not is_touched and record.by != "person":
            if record.source != now or (record.by == "copy" and is_prose):
                return self.replace(source, old, Change("stale", at))
            return Merged(old, record)
        if old and not is_prose and checksum(old, False) == checksum(source, False):
            return Merged(old, Record(source=now, translation=written, by="copy"))
        if record:
            is_changed = record.source != now
            since = "" if is_touched else record.needs_review
            since = since or (record.source if is_changed else "")
        else:
            assert old
            source_of = self.cutter.source_of
            is_changed = bool(source_of and source_of(old) != source_of(source))
            since = UNKNOWN if is_changed or old.is_doubted else ""
        since = "" if since == now or self.resolve == "accept" else since
        if since and self.resolve == "replace":
            return self.replace(source, old, Change("stale", at))
        if is_changed:
            self.changes.append(Change("stale", at))
            if old and self.cutter.carry:
                old = layout.with_body(old, self.cutter.carry(old, self.fresh[id(source)]))
        if since:
            self._warn_of_review(old, since, at)
        kept = Record(source=now, by="person", needs_review=since)
        is_rewritten = bool(record and record.is_rewritten)
        written = checksum(old) if old else ""
        return Merged(old, kept.changed(translation=written, is_rewritten=is_rewritten))

    def remove(self, old: Piece, record: Record, at: str) -> None:
        self.changes.append(Change("removed", at))
        if has_persons_work(old, record) and not _is_blank(old):
            said = " | ".join(leaf.text for leaf in leaves(old))
            message = f"Its source is gone, so a person's translation is removed: {said[:1000]!r}"
            self.warnings.append(FileWarning("correction_removed", message, at))

    def warn_of_extra(self, old: Piece, at: str) -> None:
        message = (
            f"The source has nothing for {quoted(start_of(old))}. It stays until you remove it."
        )
        self.warnings.append(FileWarning("not_in_source", message, at))

    def replace(self, source: Piece, old: Piece | None, change: Change) -> Merged:
        self.changes.append(change)
        fresh, record = self.take(source)
        if old and self.cutter.renewed and not (old.group or fresh.group):
            fresh = self.cutter.renewed(old, fresh)
        return Merged(layout.with_body(old, fresh) if old else fresh, record)

    def _warn_of_review(self, old: Piece | None, since: str, at: str) -> None:
        if not old:
            problem = "The source has changed since a person removed its translation."
        elif since == UNKNOWN:
            problem = "A person's translation was kept, though it may not fit its source."
        else:
            problem = "A person's translation was kept, though its source has changed since."
        self.warnings.append(FileWarning("needs_review", f"{problem} {_NEEDS_REVIEW}", at))


def _is_blank(piece: Piece) -> bool:
    return not any(leaf.text.strip() for leaf in leaves(piece))

"""The merge of a source, its existing translation, and the records of the last update."""

from collections.abc import Mapping
from typing import TypeVar

from ct2serve.formats.keys import key_location
from ct2serve.formats.locales import same_language
from ct2serve.text.pieces import Piece
from ct2serve.text.plurals import CATEGORIES, OTHER
from ct2serve.text.unit import KeyPath
from ct2serve.workflows.update.alignment import Item, align, similarity
from ct2serve.workflows.update.decisions import Change, Decisions, Merged
from ct2serve.workflows.update.layout import Placed
from ct2serve.workflows.update.lists import ListMerge
from ct2serve.workflows.update.records import UNKNOWN, Record, checksum, has_persons_work

T = TypeVar("T")

_REWORDED = 0.6  # how much a new msgid must resemble the one in whose place it stands


def merge(
    decisions: Decisions, source: Piece, old: Piece, record: Record | None, path: KeyPath = ()
) -> Merged:
    at = key_location(path)
    if record and not (record.source or record.is_group):
        record = None  # a person had added it, and now the source has it too
    if source.group and old.group and source.group.is_list == old.group.is_list:
        if record and not record.is_group and record.translation == checksum(old):
            return decisions.whole(source, old, record, at)
        if not source.group.is_list:
            return _keyed(decisions, source, old, (record and record.keys) or {}, path)

        def merge_item(source: Piece, old: Piece, record: Record | None, index: int) -> Merged:
            return merge(decisions, source, old, record, (*path, index))

        items = record.items if record else None
        if merged := ListMerge(decisions, source, old, path, merge_item).run(items):
            return merged
        if not record or record.is_group:  # it was first seen with other items than its source
            record = Record(source=UNKNOWN, by="person", translation=checksum(old))
    elif record and record.is_group:  # a group has become a value, or a value a group
        by = "person" if has_persons_work(old, record) else "model"
        record = Record(source=UNKNOWN, translation=checksum(old)).changed(by=by)
    return decisions.whole(source, old, record, at)


def _keyed(
    decisions: Decisions, source: Piece, old: Piece, records: Mapping[str, Record], path: KeyPath
) -> Merged:
    """The translation keeps its own order, and a new piece follows the one before it."""
    places = {each.key: at for at, each in enumerate(old.children)}
    if not path and len(source.children) == 1 and source.children[0].group:
        # Rails keeps all messages under their language, which may be spelled in several ways.
        language = source.children[0].key
        places, records = _under(language, places), _under(language, records)
    places |= _reworded(decisions, source, old, records)
    kept: dict[int, Placed] = {}
    following: dict[int, list[Placed]] = {}
    new_records: dict[str, Record] = {}
    before = -1
    for each in source.children:
        inner, fresh = (*path, each.key), decisions.fresh[id(each)]
        if (at := places.get(each.key)) is not None:
            before, twin = at, old.children[at]
            record = records.get(each.key if twin.group else twin.key)
            piece, new_records[each.key] = merge(decisions, each, twin, record, inner)
            assert piece
            kept[at] = Placed(piece, at, fresh)
        elif not each.is_optional:
            change = Change("missing", key_location(inner))
            piece, new_records[each.key] = decisions.replace(each, None, change)
            assert piece
            following.setdefault(before, []).append(Placed(piece, None, fresh))
    placed = following.get(-1, [])
    for at, each in enumerate(old.children):
        record, location = records.get(each.key), key_location((*path, each.key))
        if at in kept:
            placed += [kept[at], *following.get(at, ())]
        elif record and (record.source or record.is_group):
            decisions.remove(each, record, location)
        else:
            if not record and not _is_plural_form(each.key, source):
                decisions.warn_of_extra(each, location)
            new_records[each.key] = Record(by="person")
            placed.append(Placed(each, at, None))
    return Merged(decisions.regrouped(source, old, placed), Record(keys=new_records))


def _is_plural_form(key: str, group: Piece) -> bool:
    """Whether it is a further form of one of the group's messages, such as `files_many`."""
    others = {key.removesuffix(name) + OTHER for name in CATEGORIES if key.endswith(name)}
    return bool(others) and any(each.key in others for each in group.children)


def _under(language: str, by_key: Mapping[str, T]) -> dict[str, T]:
    is_root = len(by_key) == 1 and same_language(language, next(iter(by_key)))
    return {language if is_root else key: value for key, value in by_key.items()}


def _reworded(
    decisions: Decisions, source: Piece, old: Piece, records: Mapping[str, Record]
) -> dict[str, int]:
    """Where a key is its source text, the places of people's translations whose key has changed."""
    if not (wording := decisions.cutter.wording):
        return {}
    before, now = (
        [Item(each.key, "", wording(each.key)) for each in group.children]
        for group in (old, source)
    )
    return {
        now[new].checksum: at
        for at, new in align(before, now).pairs.items()
        if before[at] != now[new]
        and similarity(before[at].start, now[new].start) >= _REWORDED
        and old.children[at].text.strip()
        and has_persons_work(old.children[at], records.get(before[at].checksum))
    }

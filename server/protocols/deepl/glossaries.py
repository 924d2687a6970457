"""Stored glossaries. One has a name, and a dictionary for each of its language pairs."""

import asyncio
import csv
import functools
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from ct2serve.bundle.errors import BadRequest, TooLarge, quoted
from ct2serve.core.config.schema import Limits
from ct2serve.formats.glossary_file import parse_glossary
from ct2serve.server.protocols.foreign import plain_code
from ct2serve.server.state.folder import Entry, Place
from ct2serve.server.station import Station
from ct2serve.text.protect.glossary import Glossary

Pair = tuple[str, str]
Terms = dict[str, str]
Dictionaries = dict[Pair, Terms]

_CODE = re.compile(r"[A-Za-z]{2,3}(-\w{2,4})?")


def pair(source: str, target: str) -> Pair:
    return plain_code(source), plain_code(target)


def parse(entries: str, format: str, languages: Pair) -> Terms:
    if format == "csv":
        terms = parse_glossary(_two_columns(entries, languages), ",")
    else:
        terms = parse_glossary(entries, "\t")
    if not terms:
        message = f"The glossary has no entries from {languages[0]} into {languages[1]}."
        raise BadRequest("invalid_glossary", message)
    return terms


def _two_columns(entries: str, languages: Pair) -> str:
    """A row of DeepL's CSV may go on to name its languages. That of another pair is left empty."""
    result = io.StringIO()
    writer = csv.writer(result)
    lines = io.StringIO(entries.removeprefix("\ufeff"), newline="")
    try:
        for row in csv.reader(lines, skipinitialspace=True):
            codes = [cell.strip() for cell in row[2:] if cell.strip()]
            if len(codes) == 2 and all(map(_CODE.fullmatch, codes)):
                row = row[:2] if pair(*codes) == languages else []
            writer.writerow(row)
    except csv.Error:
        return entries  # parse_glossary names the line
    return result.getvalue()


def pack(head: dict[str, Any], dictionaries: Dictionaries, limits: Limits) -> Entry:
    """The head holds all that a listing shows."""
    for terms in dictionaries.values():
        if len(terms) > (most := limits.max_glossary_terms):
            message = f"The glossary has {len(terms):,} terms, and the limit is {most:,}."
            raise TooLarge("too_many_terms", message)
    summaries = [summary(languages, terms) for languages, terms in dictionaries.items()]
    body = json.dumps(list(dictionaries.values()), ensure_ascii=False).encode()
    if len(body) > (most := 4 * limits.max_body_bytes):  # each use reads all of it
        raise TooLarge("too_many_terms", f"One glossary holds at most {most:,} bytes.")
    return Entry(head | {"dictionaries": summaries}, body)


def summary(languages: Pair, terms: Terms) -> dict[str, Any]:
    return {"source_lang": languages[0], "target_lang": languages[1], "entry_count": len(terms)}


def unpack(entry: Entry) -> Dictionaries:
    pairs = ((each["source_lang"], each["target_lang"]) for each in entry.head["dictionaries"])
    return dict(zip(pairs, json.loads(entry.body), strict=True))


def unknown(id: str) -> BadRequest:
    return BadRequest("unknown_glossary", f"This key has no glossary {quoted(id)}.")


async def load(station: Station, owner: str, id: str, body: bool = True) -> Entry:
    if entry := await station.store.read(Place("glossaries", owner, id), body):
        return entry
    raise unknown(id)


async def edit(
    station: Station, owner: str, id: str, change: Callable[[dict[str, Any], Dictionaries], None]
) -> Entry:
    """`change` alters the head and the dictionaries in place."""

    def apply(old: Entry) -> Entry:
        change(old.head, dictionaries := unpack(old))
        return pack(old.head, dictionaries, station.settings.limits)

    if entry := await station.store.change(Place("glossaries", owner, id), apply):
        return entry
    raise unknown(id)


async def for_translation(
    station: Station, owner: str, ids: Sequence[str], wanted: Pair
) -> Glossary:
    """It is read at each use, because another replica may have changed it."""
    parts = []
    for id in ids:
        entry = await load(station, owner, id)
        pairs = [(each["source_lang"], each["target_lang"]) for each in entry.head["dictionaries"]]
        if wanted not in pairs:
            raise BadRequest(
                "invalid_option",
                f"The glossary {quoted(id)} has no entries from {quoted(wanted[0])} into "
                f"{quoted(wanted[1])}.",
            )
        parts.append((entry.body, pairs.index(wanted)))
    return await asyncio.to_thread(_compile, tuple(parts))


@functools.lru_cache(maxsize=8)
def _compile(parts: tuple[tuple[bytes, int], ...]) -> Glossary:
    """Where two have one term, the first wins."""
    terms: Terms = {}
    for body, index in reversed(parts):
        terms |= json.loads(body)[index]
    return Glossary(terms)

"""A gettext catalogue as pieces. Each is a whole entry, whose key is its msgid and its context.

The header and the obsolete `#~` entries are no pieces.
"""

import re
from dataclasses import replace

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats import notes
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language, same_language
from ct2serve.formats.pieces.layout import Located, end_of_preamble, grouped, visible
from ct2serve.formats.po import MACHINE_COMMENT, plural_rule, write_header
from ct2serve.formats.po_syntax import (
    PoEntry,
    header_of,
    read_entries,
    rows,
    setting,
    settings_of,
    spelled,
    with_setting,
)
from ct2serve.text.characters import LINE_END
from ct2serve.text.pieces import Group, Piece, written
from ct2serve.text.ranges import skip

_CONTEXT = " [context: "
_FUZZY = "fuzzy"
_SINGULAR, _PLURAL = "message", "plural"
_SOURCE_FIELDS = ("msgctxt", "msgid", "msgid_plural")
_OF_TOOLS = ("#.", "#:", "#,", "#|")
_TAIL = re.compile(r"(?:[ \t]*+(?:#[^\r\n]*+)?(?=[\r\n]|\Z))?")
_OBSOLETE = re.compile(r"(?<![^\r\n])#~(?:(\|)| ?)")


def cut(text: str) -> Piece:
    edits = Edits(text)
    placed: list[Located] = []
    opened = done = 0
    for entry in read_entries(edits):
        start = next((each.start() for each in entry.comments if each.start() >= done), entry.start)
        if not entry.is_header:
            placed.append(Located(start, _end(entry), _piece(entry, text[start : _end(entry)])))
        done = skip(_TAIL, text, _end(entry), len(text))
        opened = opened if placed else done
    if placed:
        opened = end_of_preamble(text, opened, placed[0].start)
    return grouped(text, (0, len(text)), opened, placed, Group((), space=edits.newline * 2), _TAIL)


def _end(entry: PoEntry) -> int:
    return max(each.end for each in entry.fields.values())


def _piece(entry: PoEntry, body: str) -> Piece:
    values = [each.value for each in entry.translations]
    context = f"{_CONTEXT}{entry['msgctxt']}]" if "msgctxt" in entry.fields else ""
    is_fuzzy = _FUZZY in entry.flags
    return Piece(
        body=body,
        key=entry["msgid"] + context,
        kind=_PLURAL if "msgid_plural" in entry.fields else _SINGULAR,
        text=visible("\n".join(values)) if any(values) else "",
        mark=_FUZZY * is_fuzzy,
        is_doubted=is_fuzzy,
    )


def _entry(piece: Piece) -> PoEntry:
    return read_entries(Edits(piece.body))[0]


def wording(key: str) -> str:
    return key.partition(_CONTEXT)[0]


def source_of(piece: Piece) -> str:
    entry = _entry(piece)
    return "\n".join(entry[name] for name in ("msgid", "msgid_plural") if name in entry.fields)


def carry(old: Piece, new: Piece) -> Piece:
    """As msgmerge does it. `#|` comments give the source that the translation was made for."""
    before, after, newline = _entry(old), _entry(new), Edits(old.body).newline
    translations, surplus = _carried_forms(before, after, old.body, newline)
    flags = [_FUZZY, *(flag for flag in after.flags if flag != _FUZZY)]
    earlier = _comments(before, "#|") if old.is_doubted else []
    if not earlier and any(before[name] != after[name] for name in _SOURCE_FIELDS):
        earlier = _as_comments("#|", _written(before, old.body, *_SOURCE_FIELDS))
    lines = [
        *(each[0] for each in before.comments if not each[0].startswith(_OF_TOOLS)),
        *_as_comments("#", surplus),
        *_comments(after, "#.", "#:"),
        "#, " + ", ".join(flags),
        *earlier,
        *_written(after, new.body, *_SOURCE_FIELDS),
        *translations,
    ]
    body = LINE_END.sub(newline, "\n".join(lines))
    return replace(_piece(read_entries(Edits(body))[0], body), lead=new.lead, key=new.key)


def _carried_forms(
    before: PoEntry, after: PoEntry, body: str, newline: str
) -> tuple[list[str], list[str]]:
    """The msgstrs for the new entry, and those for which it has no place."""
    forms = [body[each.start : each.end] for each in before.translations]
    if ("msgid_plural" in before.fields) == ("msgid_plural" in after.fields):
        return forms, []
    first = rows(before.translations[0].value) or [""]
    names = [name for name in after.fields if name.startswith("msgstr")]
    return [spelled(name, first, newline) for name in names], forms[1:]


def renewed(old: Piece, new: Piece) -> Piece:
    """The new entry, below the comments that people wrote for the old one."""
    there = {each[0].strip() for each in _entry(new).comments} | {MACHINE_COMMENT}
    kept = [
        comment
        for comment in _comments(_entry(old), "#")
        if not (comment.startswith(_OF_TOOLS) or comment.strip() in there)
        and not notes.is_ours(comment[1:])
    ]
    return replace(new, body=Edits(new.body).newline.join([*kept, new.body]))


def _comments(entry: PoEntry, *starts: str) -> list[str]:
    return [each[0] for each in entry.comments if each[0].startswith(starts)]


def _written(entry: PoEntry, body: str, *names: str) -> list[str]:
    return [body[each.start : each.end] for name, each in entry.fields.items() if name in names]


def _as_comments(sign: str, fields: list[str]) -> list[str]:
    return [f"{sign} {line}" for each in fields for line in LINE_END.split(each)]


def fits(old_root: Piece, skeleton_root: Piece) -> str | None:
    """Why new entries would not fit the translation, if they would not."""
    theirs, ours = settings_of(written(old_root)), settings_of(written(skeleton_root))
    language, target = setting(theirs, "Language"), setting(ours, "Language")
    if is_language(language) and is_language(target) and not same_language(language, target):
        return (
            f"Its header gives the language {quoted(language)}, and not {quoted(target)}. "
            "Correct the header, or name another output."
        )
    done = {each.key for each in old_root.children if each.text and each.kind == _PLURAL}
    wanted = any(each.kind == _PLURAL and each.key not in done for each in skeleton_root.children)
    if wanted and plural_rule(theirs) not in (None, plural_rule(ours)):
        return (
            f"Its Plural-Forms header is {quoted(setting(theirs, 'Plural-Forms'))}, but new "
            f"plurals follow {quoted(setting(ours, 'Plural-Forms'))}. Give the source its header."
        )
    return None


def prepared(text: str, skeleton_text: str) -> str:
    """The translation, in which each obsolete entry that the source has again is revived."""
    if not _OBSOLETE.search(text):
        return text
    missing = {each.key for each in cut(skeleton_text).children}
    missing -= {each.key for each in cut(text).children}
    try:
        entries = read_entries(
            Edits(_OBSOLETE.sub(lambda sign: _live(sign).ljust(len(sign[0])), text))
        )
    except BadRequest:  # Other tools leave broken obsolete entries, which do no harm as comments.
        return text
    edits = Edits(text)
    for entry in entries:
        if (key := _piece(entry, "").key) in missing:
            missing.remove(key)
            start = edits.line_start(entry.comments[0].start() if entry.comments else entry.start)
            edits.replace(start, _end(entry), _OBSOLETE.sub(_live, text[start : _end(entry)]))
    return edits.render([])


def _live(sign: re.Match[str]) -> str:
    return "#|" if sign[1] else ""


def mended(text: str, skeleton_text: str) -> str:
    """The result, with the plural rule and character set that its new entries need."""
    theirs, ours = settings_of(text), settings_of(skeleton_text)
    if not theirs:
        return _with_settings(text, ours)
    settings = theirs
    has_plurals = any(each.kind == _PLURAL for each in cut(text).children)
    if has_plurals and not plural_rule(theirs):
        settings = with_setting(settings, "Plural-Forms", setting(ours, "Plural-Forms"))
    if not (text.isascii() or setting(theirs, "Content-Type").lower().endswith("utf-8")):
        settings = with_setting(settings, "Content-Type", setting(ours, "Content-Type"))
    return _with_settings(text, settings)


def _with_settings(text: str, settings: str) -> str:
    edits = Edits(text)
    write_header(edits, header_of(read_entries(edits)), settings)
    return edits.render([])

"""gettext catalogues. New translations are marked as a machine's, and a person's are kept."""

import contextlib
import functools
import gettext
import re
from collections.abc import Sequence

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.bundle.language_tags import gettext_plural_forms, plural_categories
from ct2serve.formats import plurals, printf
from ct2serve.formats.document import Document, FileOptions, invalid
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language, is_source, replaced_notice, same_language
from ct2serve.formats.notes import is_stale
from ct2serve.formats.po_syntax import (
    PoEntry,
    each_entry,
    find_header,
    rows,
    setting,
    settings_of,
    spelled,
    with_setting,
)
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.plurals import OTHER, Form, form_of
from ct2serve.text.unit import Content, words

MACHINE_COMMENT = "# Machine translation by ct2serve"

_PLURAL_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_PRINTF_FLAG = re.compile(
    r"(?:awk|c|gcc-internal|java-printf|javascript|lua|objc|perl|php|python|ruby|tcl)-format"
)
# These ask for the names of the translators, and not for a translation.
CREDITS = (
    "translator-credits",
    "translator_credits",
    "NAME OF TRANSLATORS",
    "EMAIL OF TRANSLATORS",
)

_NUMBERS = range(202)  # enough to meet every form of the usual rules


def parse(text: str, options: FileOptions) -> Document:
    """Translations that are there already stay, unless the header names another language."""
    edits = Edits(text, options)
    header = find_header(edits)
    old = header["msgstr"] if header else ""
    language = setting(old, "Language")
    foreign = is_language(language) and not same_language(language, options.target)
    # A catalogue in the source language holds the texts to translate, and its msgids may be keys.
    keyed = foreign and is_source(language, options)
    settings = _new_settings(old, options.target, foreign)
    if options.existing and (foreign or not _has_translated_plural(edits)):
        settings = _with_rule_of(options.existing, settings)
    if any(each_entry(edits)):
        write_header(edits, header, settings)
    source = plurals.source_language(options)
    for entry in each_entry(edits):
        if not entry["msgid"]:
            continue
        is_plural = "msgid_plural" in entry.fields
        forms = _forms(settings, source) if is_plural else ()
        own_texts = _own_texts(entry, old, source) if keyed else None
        is_taken = options.selection.takes(entry["msgid"], *_names(entry))
        if not is_taken and not foreign:
            continue
        kept = [] if foreign or "fuzzy" in entry.flags else [t.value for t in entry.translations]
        _remove_stale_notes(edits, entry, kept)
        if kept and all(kept) and len(kept) >= len(forms or ()):
            continue
        if forms is None:
            raise invalid(
                "The PO file has plurals, but no valid Plural-Forms header for "
                f"{quoted(options.target)}. "
                "Add one, and a Language header, for example with gettext's msginit."
            )
        if foreign and not keyed and any(each.value for each in entry.translations):
            edits.warn(_location(edits, entry), replaced_notice(language, options.target))
        texts = own_texts or (entry["msgid"], entry["msgid_plural"])
        wordings = _wordings(*texts, forms)
        if is_taken and entry["msgid"] not in CREDITS and entry["msgctxt"] not in CREDITS:
            _mark(edits, entry, _fill(edits, entry, wordings, kept), options.fuzzy)
        elif foreign:  # a text in the source language may stay, and one in a third may not
            stay = [words(each.content) if own_texts and not is_taken else "" for each in wordings]
            lines = [_msgstr(edits, is_plural, index, text) for index, text in enumerate(stay)]
            fields = entry.translations
            edits.replace(fields[0].start, fields[-1].end, edits.newline.join(lines))
    return edits.document()


def _has_translated_plural(edits: Edits) -> bool:
    entries = (entry for entry in each_entry(edits) if "msgid_plural" in entry.fields)
    return any(form.value for entry in entries for form in entry.translations)


def _names(entry: PoEntry) -> list[tuple[str, ...]]:
    """A pattern may name its msgid, its context, or both."""
    context = entry["msgctxt"]
    return [(entry["msgid"],), *([(context, entry["msgid"])] if context else [])]


def _location(edits: Edits, entry: PoEntry) -> str:
    return f"line {edits.line(entry.fields['msgid'].start)}"


def _own_texts(entry: PoEntry, settings: str, language: str) -> tuple[str, str] | None:
    """The singular and the plural that an entry in the source language gives, if it does."""
    values = [each.value for each in entry.translations]
    if not all(values) or "fuzzy" in entry.flags:
        return None
    pairs = zip(values, _forms(settings, language) or (), strict=False)
    return next((value for value, form in pairs if form.source == "one"), values[0]), values[-1]


def _wordings(one: str, many: str, forms: Sequence[Form]) -> list[plurals.Wording]:
    """What to translate for each msgstr."""
    if not forms:
        return [plurals.Wording("0", "one", one, None, False)]
    return list(plurals.wordings(forms, {"one": one, OTHER: many}))


def _msgstr(edits: Edits, is_plural: bool, index: int, text: str) -> str:
    name = f"msgstr[{index}]" if is_plural else "msgstr"
    return spelled(name, rows(text) or [""], edits.newline)


def _fill(
    edits: Edits, entry: PoEntry, wordings: list[plurals.Wording], kept: list[str]
) -> dict[int, str]:
    """Write each form that has no translation to keep. Returns the parts for `Edits.add_notes`."""
    wanted = [index for index in range(len(wordings)) if not any(kept[index : index + 1])]
    is_printf = any(map(_PRINTF_FLAG.fullmatch, entry.flags))
    # `write` is kept until the file is written, so it must not hold the whole entry.
    fields, is_plural = entry.translations, "msgid_plural" in entry.fields

    def write(*translations: Content) -> str:
        written = []
        for index, wording in enumerate(wordings):
            if index not in wanted:
                written.append(edits.text[fields[index].start : fields[index].end])
                continue
            new = words(translations[wanted.index(index)])
            new = printf.percent_escape(words(wording.content), new)(new) if is_printf else new
            written.append(_msgstr(edits, is_plural, index, new))
        return edits.newline.join(written)

    key, location = (entry["msgctxt"], entry["msgid"]), _location(edits, entry)
    units = [wordings[index].unit(location, (*key, index)) for index in wanted]
    indices = edits.fill(fields[0].start, fields[-1].end, units, write)
    names = [f"msgstr[{index}]" if len(wordings) > 1 else "" for index in wanted]
    return dict(zip(indices, names, strict=True))


def _mark(edits: Edits, entry: PoEntry, parts: dict[int, str], fuzzy: bool) -> None:
    """Say that a machine wrote the entry and with which warnings, and remove the `#|` comments
    with its former msgid."""
    comments = [
        comment
        for comment in stopping.stoppable(entry.comments)
        if _begins_line(edits, comment.start())
    ]
    is_marked = any(comment[0].strip() == MACHINE_COMMENT for comment in comments)
    # gettext writes the translator's comments first, and then those of its tools.
    tools = (c.start() for c in comments if c[0].startswith(("#.", "#:", "#,", "#|")))
    offset = next(tools, entry.start)

    def write(notes: list[str]) -> str:
        lines = [MACHINE_COMMENT] * (not is_marked) + [f"# {note}" for note in notes]
        return _as_lines(edits, offset, lines) if lines else ""

    edits.add_notes(offset, offset, parts, write)
    _set_fuzzy(edits, entry, fuzzy)
    for comment in comments:
        if comment[0].startswith("#|"):
            _remove(edits, comment)


def _remove_stale_notes(edits: Edits, entry: PoEntry, kept: list[str]) -> None:
    for comment in stopping.stoppable(entry.comments):
        if is_stale(comment[0][1:], kept) and _begins_line(edits, comment.start()):
            _remove(edits, comment)


def _set_fuzzy(edits: Edits, entry: PoEntry, fuzzy: bool) -> None:
    if ("fuzzy" in entry.flags) == fuzzy:
        return
    flags = ["fuzzy"] * fuzzy + [flag for flag in entry.flags if flag != "fuzzy"]
    lines = [comment for comment in entry.comments if comment[0].startswith("#,")]
    if flags and lines:
        edits.replace(*lines.pop().span(), "#, " + ", ".join(flags))
    elif flags:
        edits.replace(entry.start, entry.start, _as_lines(edits, entry.start, ["#, fuzzy"]))
    for comment in lines:
        _remove(edits, comment)


def _begins_line(edits: Edits, offset: int) -> bool:
    return not edits.text[max(edits.line_start(offset), offset - 80) : offset].strip()


def _as_lines(edits: Edits, offset: int, lines: list[str]) -> str:
    """What to insert at the offset, so that each of these is a line of its own."""
    before = "" if _begins_line(edits, offset) else edits.newline
    return before + "".join(line + edits.newline for line in lines)


def _remove(edits: Edits, comment: re.Match[str]) -> None:
    line_end = LINE_END.match(edits.text, comment.end())
    edits.replace(comment.start(), (line_end or comment).end(), "")


def _new_settings(settings: str, target: str, foreign: bool) -> str:
    if foreign or not is_language(setting(settings, "Language")):
        settings = with_setting(settings, "Language", target.replace("-", "_"))
    if foreign or not _PLURAL_RULE.match(setting(settings, "Plural-Forms")):
        settings = with_setting(settings, "Plural-Forms", gettext_plural_forms(target))
    if not setting(settings, "Content-Type").lower().endswith("utf-8"):
        settings = with_setting(settings, "Content-Type", "text/plain; charset=UTF-8")
    return settings


def _with_rule_of(translation: str, settings: str) -> str:
    """New plurals need the forms of the translation that they will join."""
    with contextlib.suppress(BadRequest):  # the update reports it, with that file's name
        if plural_rule(theirs := settings_of(translation)):
            return with_setting(settings, "Plural-Forms", setting(theirs, "Plural-Forms"))
    return settings


def write_header(edits: Edits, header: PoEntry | None, settings: str) -> None:
    if settings == (header["msgstr"] if header else ""):
        return
    if not header:
        lines = ['msgid ""', spelled("msgstr", rows(settings), edits.newline), "", ""]
        edits.replace(0, 0, edits.newline.join(lines))
        return
    field = header.translations[0]
    # A long setting that did not change stays wrapped as it was.
    wrapped: dict[str, list[str]] = {}
    waiting: list[str] = []
    for piece in filter(None, field.pieces):
        waiting.append(piece)
        if piece.endswith("\n"):
            wrapped["".join(waiting)], waiting = waiting, []
    pieces = [piece for row in rows(settings) for piece in wrapped.get(row, [row])]
    edits.replace(field.start, field.end, spelled("msgstr", pieces, edits.newline))
    # A template's header is marked as fuzzy, and some tools then skip the whole catalogue.
    _set_fuzzy(edits, header, False)


@functools.lru_cache(maxsize=8)
def _forms(settings: str, source: str) -> tuple[Form, ...] | None:
    """The plural forms that a header gives, or None if it has no valid rule.

    The form of 1 is made from the singular, unless it is the only form, and all others from the
    plural. `source` is the language of those two.
    """
    if not (rule := plural_rule(settings)):
        return None
    (count, chosen), own = rule, plural_categories(source) or plural_categories("en")
    return tuple(
        form_of(
            str(index),
            [number for number in _NUMBERS if chosen[number] == index],
            "one" if index == chosen[1] and count > 1 else OTHER,
            own,
        )
        for index in range(count)
    )


def plural_rule(settings: str) -> tuple[int, list[int]] | None:
    """How many forms a header gives, and the form that each small number takes."""
    if not (rule := _PLURAL_RULE.match(setting(settings, "Plural-Forms"))):
        return None
    try:
        return int(rule[1]), list(map(gettext.c2py(rule[2].strip()), _NUMBERS))
    except (ValueError, ArithmeticError):
        return None

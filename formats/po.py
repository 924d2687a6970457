"""gettext catalogues. Only `msgstr` lines change, so a diff shows the translations alone."""

import gettext
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.document import FileOptions, TextDocument, Unit, malformed, split_lines
from ct2serve.formats.plurals import PLURAL_FORMS
from ct2serve.text.scripts import bare_code

_FIELD = re.compile(r'(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?\s*"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")
_ESCAPED = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_ESCAPES = str.maketrans({plain: "\\" + letter for letter, plain in _ESCAPED.items()})
_PLURAL_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")


@dataclass
class _Entry:
    line: int
    fields: dict[str, list[str]] = field(default_factory=dict)
    answer: range = range(0)  # the lines of its `msgstr` fields

    def __getitem__(self, name: str) -> str:
        return "".join(self.fields.get(name, ()))

    @property
    def is_header(self) -> bool:
        return not self["msgid"] and "msgctxt" not in self.fields

    @property
    def is_translated(self) -> bool:
        return any(self[name] for name in self.fields if name.startswith("msgstr"))


def parse(text: str, options: FileOptions) -> TextDocument:
    target = options.target
    """Translations that are there already stay, unless the header names another language."""
    lines = split_lines(text)
    entries = _entries([line for line, _ in lines])
    header = next((entry for entry in entries if entry.is_header), None)
    settings = header["msgstr"] if header else ""
    language = _setting(settings, "Language").partition("@")[0]
    foreign = bool(language) and bare_code(language) != bare_code(target)
    wanted = [e for e in entries if e["msgid"] and (foreign or not e.is_translated)]
    if foreign or not language:
        settings = _with_setting(settings, "Language", target.replace("-", "_"))
    if foreign or not _PLURAL_RULE.match(_setting(settings, "Plural-Forms")):
        rule = PLURAL_FORMS.get(target.lower().replace("_", "-"))
        rule = rule or PLURAL_FORMS.get(bare_code(target), "")
        settings = _with_setting(settings, "Plural-Forms", rule)
    # Both the server and `ct2serve translate` write UTF-8.
    if not _setting(settings, "Content-Type").lower().endswith("utf-8"):
        settings = _with_setting(settings, "Content-Type", "text/plain; charset=UTF-8")
    has_plurals = any("msgid_plural" in entry.fields for entry in wanted)
    singular = _singular_forms(settings, target) if has_plurals else []
    texts = [e[name] for e in wanted for name in ("msgid", "msgid_plural") if name in e.fields]
    newline = next((end for _, end in lines if end), "\n")

    def render(translations: Sequence[str]) -> str:
        written = [line + end for line, end in lines]

        def fill(entry: _Entry, answer: list[str]) -> None:
            text = newline.join(answer) + lines[entry.answer[-1]][1]
            written[entry.answer.start : entry.answer.stop] = [text, *[""] * len(entry.answer[1:])]

        remaining = iter(translations)
        for entry in wanted:
            one = next(remaining)
            if "msgid_plural" not in entry.fields:
                fill(entry, _field("msgstr", one))
                continue
            many = next(remaining)
            forms = [_field(f"msgstr[{n}]", one if s else many) for n, s in enumerate(singular)]
            fill(entry, [line for form in forms for line in form])
        if header and settings != header["msgstr"]:
            fill(header, _field("msgstr", settings))
        elif entries and not header:
            written.insert(0, newline.join(['msgid ""', *_field("msgstr", settings), "", ""]))
        return "".join(written)

    units = [Unit(text, "text", f"text {number}") for number, text in enumerate(texts, 1)]
    return TextDocument(units, render)


def _entries(lines: list[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    name = None
    for index, line in enumerate(map(str.strip, lines)):
        if not line or line.startswith("#"):
            continue
        found = _FIELD.fullmatch(line)
        if not found or not (name := found[1] or name):
            expected = "Expected msgid, msgstr, a string in quotation marks or a comment."
            raise malformed("PO", index + 1, f"is {quoted(line)}. {expected}")
        if found[1] in ("msgctxt", "msgid") and (not entries or entries[-1].answer):
            entries.append(_Entry(index + 1))
        if not entries or found[1] in entries[-1].fields:
            raise malformed("PO", index + 1, f"has a {name} too many. Give each msgid one msgstr.")
        entry = entries[-1]
        try:
            entry.fields.setdefault(name, []).append(_ESCAPE.sub(_unescape, found[2]))
        except (KeyError, ValueError):
            raise malformed("PO", index + 1, r"has a bad escape. A backslash is \\.") from None
        if name.startswith("msgstr"):
            entry.answer = range(entry.answer.start if entry.answer else index, index + 1)
    for entry in entries:
        if not entry.answer or "msgid" not in entry.fields:
            raise malformed("PO", entry.line, "begins an entry that lacks its msgid or msgstr.")
    return entries


def _unescape(found: re.Match[str]) -> str:
    if not found[1]:
        return _ESCAPED[found[2]]
    codes = found[1].split("\\")[1:]
    return bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes).decode()


def _field(name: str, value: str) -> list[str]:
    rows = [f'"{row.translate(_ESCAPES)}"' for row in re.findall(r"[^\n]*\n|[^\n]+", value)]
    return [f"{name} {rows[0]}"] if len(rows) == 1 else [f'{name} ""', *rows]


def _setting(settings: str, name: str) -> str:
    found = re.search(rf"(?im)^{name}:(.*)", settings)
    return found[1].strip() if found else ""


def _with_setting(settings: str, name: str, value: str) -> str:
    row = f"{name}: {value}\n" if value else ""
    changed, count = re.subn(rf"(?im)^{name}:.*\n?", lambda _: row, settings)
    return changed if count else (settings.rstrip("\n") + "\n" + row).lstrip("\n")


def _singular_forms(settings: str, target: str) -> list[bool]:
    """For each plural form, whether it takes the translation of the singular."""
    rule = _PLURAL_RULE.match(_setting(settings, "Plural-Forms"))
    try:
        one, two = map(gettext.c2py(rule[2].strip() if rule else ""), (1, 2))
    except (ValueError, ArithmeticError):
        rule = None
    if not rule:
        raise BadRequest(
            "invalid_document",
            f"The PO file has plurals, but no valid Plural-Forms header for {quoted(target)}. "
            "Add one, and a Language header, for example with gettext's msginit.",
        )
    return [form == one != two for form in range(int(rule[1]))]

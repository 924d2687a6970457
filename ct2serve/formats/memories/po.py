"""The finished entries of a gettext catalogue.

The header's `Language` is the target language, and a file without one is refused. The source
language is that of `X-Source-Language`, or else English. An entry is left out if it is fuzzy,
obsolete or empty, or if it has ct2serve's comment `# Machine translation by ct2serve`, which a
reviewer removes.

A memory is asked for a text alone, with no `msgctxt` and no count. So:

- An entry with neither context nor plural wins. If a file has several for one text, the last does.
- Otherwise a text is used only if all of its entries agree. "May" as a month and as a verb do not.
- A singular is used if its form serves no number above 1, and a plural if all numbers above 1 have
  one form. German and French give both, Japanese the plural, Polish the singular, and Russian none.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from ct2serve.bundle.errors import UserError, quoted
from ct2serve.formats.declarations import in_po
from ct2serve.formats.decoding import whole_text
from ct2serve.formats.edits import Edits
from ct2serve.formats.memories import limits
from ct2serve.formats.po import CREDITS, MACHINE_COMMENT, plural_rule
from ct2serve.formats.po_syntax import PoEntry, header_of, read_entries, setting
from ct2serve.text.memory import MemoryEntry

USABLE = (
    f"a msgstr that is not empty or fuzzy, and lacks the comment {MACHINE_COMMENT!r}. "
    "Remove that comment from each entry that a person has reviewed"
)

_KIND = "PO"


def read(file: BinaryIO, tally: limits.Tally) -> Iterator[MemoryEntry]:
    edits = Edits(whole_text(file.read(), "It", in_po))
    entries = read_entries(edits)
    header = header_of(entries)
    settings = header["msgstr"] if header else ""
    source, target = _languages(settings, tally, edits.line(header.start) if header else 1)
    forms = _unambiguous_forms(settings)
    plain: dict[str, str] = {}
    others: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.is_header:
            continue
        tally.count(_KIND, line := edits.line(entry.start))
        for text, translation in _pairs(entry, forms) if _is_finished(entry) else ():
            if text.strip() and translation.strip():
                limits.check_length(max(len(text), len(translation)), _KIND, line)
                if entry["msgctxt"] or "msgid_plural" in entry.fields:
                    others[text].add(translation)
                else:
                    plain[text] = translation
    agreed = {text: found.pop() for text, found in others.items() if len(found) == 1}
    for text, translation in (agreed | plain).items():
        yield {source: text, target: translation}


def _languages(settings: str, tally: limits.Tally, line: int) -> tuple[str, str]:
    if not (written := setting(settings, "Language")):
        raise UserError(
            "It has no Language header, so the language of its translations is unknown. "
            'Add a line such as "Language: de\\n" to the msgstr of the empty msgid at its top.'
        )
    target = tally.language(written, _KIND, line)
    source = tally.language(setting(settings, "X-Source-Language") or "en", _KIND, line)
    if source.lower() == target.lower():
        raise UserError(
            f"Its sources and its translations are both taken to be in {quoted(target)}. Correct "
            'its Language header, or add one such as "X-Source-Language: de\\n".'
        )
    return source, target


def _unambiguous_forms(settings: str) -> dict[str, str]:
    """The field that translates `msgid`, and the one for `msgid_plural`, where there is one."""
    if not (rule := plural_rule(settings)):
        return {}
    _, chosen = rule
    forms, above_one = {}, set(chosen[2:])
    if chosen[1] not in above_one:
        forms["msgid"] = f"msgstr[{chosen[1]}]"
    if len(above_one) == 1:
        forms["msgid_plural"] = f"msgstr[{chosen[2]}]"
    return forms


def _is_finished(entry: PoEntry) -> bool:
    comments = (" ".join(comment[0].split()) for comment in entry.comments)
    is_machines = any(comment.startswith(MACHINE_COMMENT) for comment in comments)
    is_credit = entry["msgid"] in CREDITS or entry["msgctxt"] in CREDITS
    return not (is_machines or is_credit or "fuzzy" in entry.flags)


def _pairs(entry: PoEntry, forms: Mapping[str, str]) -> list[tuple[str, str]]:
    names = forms if "msgid_plural" in entry.fields else {"msgid": "msgstr"}
    return [(entry[source], entry[target]) for source, target in names.items()]

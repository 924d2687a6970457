"""A glossary's entries, in DeepL's TSV and CSV."""

import csv
import io
import re

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.config.glossary_file import parse_glossary
from ct2serve.server.glossaries import LanguagePair, Terms, pair
from ct2serve.text.notices import Notice

_CODE = re.compile(r"[A-Za-z]{2,3}(-\w{2,4})?")


def parse(entries: str, format: str, languages: LanguagePair) -> tuple[Terms, list[Notice]]:
    """The terms, and a warning if rows were left out."""
    entries, left_out = _two_columns(entries, languages) if format == "csv" else (entries, 0)
    terms = parse_glossary(entries, "," if format == "csv" else "\t")
    way = f"from {languages[0]} into {languages[1]}"
    if not terms:
        raise BadRequest("invalid_glossary", f"The glossary has no entries {way}.")
    message = f"{left_out:,} row(s) name other languages, and are not in the dictionary {way}."
    return terms, [Notice("entries_unused", message)] if left_out else []


def _two_columns(entries: str, languages: LanguagePair) -> tuple[str, int]:
    """A row of DeepL's CSV may name its languages in two more columns. Returns the rows of this
    pair without those columns, and the number of other rows."""
    result, left_out = io.StringIO(), 0
    writer = csv.writer(result)
    lines = io.StringIO(entries.removeprefix("\ufeff"), newline="")
    try:
        for row in csv.reader(lines, skipinitialspace=True):
            codes = [cell.strip() for cell in row[2:] if cell.strip()]
            if len(codes) == 2 and all(map(_CODE.fullmatch, codes)):
                row = row[:2] if pair(*codes) == languages else []
                left_out += not row
            writer.writerow(row)
    except csv.Error:
        return entries, 0  # parse_glossary names the line
    return result.getvalue(), left_out


def as_tsv(terms: Terms) -> str:
    return "\n".join(f"{term}\t{translation}" for term, translation in terms.items())

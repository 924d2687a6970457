"""A glossary's entries, in DeepL's TSV and CSV."""

import csv
import io
import re

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.glossary_file import parse_glossary
from ct2serve.server.glossaries import Pair, Terms, pair

_CODE = re.compile(r"[A-Za-z]{2,3}(-\w{2,4})?")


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
    """A row of DeepL's CSV may go on to name its languages. Other pairs' rows are dropped."""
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


def as_tsv(terms: Terms) -> str:
    return "\n".join(f"{term}\t{translation}" for term, translation in terms.items())

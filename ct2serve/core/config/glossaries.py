"""Reading the terms of a glossary file."""

from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.core.config.glossary_file import parse_glossary

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def read_terms(path: Path) -> dict[str, str]:
    if not (delimiter := _DELIMITERS.get(path.suffix.lower())):
        raise UserError(f"The glossary {path} must be a .csv or a .tsv file.")
    return parse_glossary(read_text(path, "glossary"), delimiter)

"""Glossary files, and the glossaries that models.yaml names."""

from pathlib import Path

from ct2serve.bundle.errors import RequestError, UserError
from ct2serve.bundle.files import read_text
from ct2serve.core.config.glossary_file import parse_glossary
from ct2serve.core.config.schema import Config
from ct2serve.text.protect.glossary import Glossary

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def load_glossaries(config: Config) -> dict[str, Glossary]:
    glossaries = {}
    for name, entry in config.glossaries.items():
        try:
            terms = read_terms(entry.file) if entry.file else entry.terms
            glossaries[name] = Glossary(terms or {})
        except RequestError as error:
            raise UserError(f"{entry.file or f'Glossary {name!r}'}: {error}") from None
    return glossaries


def read_terms(path: Path) -> dict[str, str]:
    if not (delimiter := _DELIMITERS.get(path.suffix.lower())):
        raise UserError(f"The glossary {path} must be a .csv or a .tsv file.")
    return parse_glossary(read_text(path, "glossary"), delimiter)

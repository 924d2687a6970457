"""The glossaries that models.yaml names."""

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.server.config.schema import Config, GlossaryConfig
from ct2serve.server.errors import RequestError
from ct2serve.server.text.glossary import Glossary, parse_glossary

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def load_glossaries(config: Config) -> dict[str, Glossary]:
    glossaries = {}
    for name, entry in config.glossaries.items():
        try:
            glossaries[name] = Glossary(_terms(entry))
        except RequestError as error:
            raise UserError(f"{entry.file or f'Glossary {name!r}'}: {error}") from None
    return glossaries


def _terms(entry: GlossaryConfig) -> dict[str, str]:
    if not entry.file:
        return entry.terms or {}
    if not (delimiter := _DELIMITERS.get(entry.file.suffix.lower())):
        raise UserError(f"The glossary {entry.file} must be a .csv or a .tsv file.")
    return parse_glossary(read_text(entry.file, "glossary"), delimiter)

"""What a protocol asks of the service, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.task import Alternative, Format, Notice


@dataclass(slots=True)
class Job:
    texts: Sequence[str]
    source: str | None = None  # "auto" detects, for each text
    target: str | None = None
    model: str | None = None
    raw: bool = False
    format: Format = "text"
    split_sentences: bool = True
    join_lines: bool = False
    ignore_tags: frozenset[str] = frozenset()
    beam_size: int | None = None
    alternatives: int = 0
    glossary: Glossary | Mapping[str, str] | str | None = None  # a string names a configured one
    document: bool = False  # the texts are the parts of one file, so `max_texts` does not apply


@dataclass(slots=True)
class Result:
    text: str
    source: str
    target: str
    model: str | None  # the one that wrote `text`; None if it was in the target language already
    warnings: tuple[Notice, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    score: float | None = None
    pivot: str | None = None
    confidence: float | None = None  # from 0 to 1, if the source was detected

"""What a caller asks of the service, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ct2serve.text.memory import Memory
from ct2serve.text.notices import Notice
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.task import TextOptions
from ct2serve.text.unit import Alternative, Format, Segment


@dataclass(frozen=True, kw_only=True)
class Options(TextOptions):
    """Everything about a request apart from its texts.

    It is also the key under which finished texts are cached, so no option can be left out of that.
    """

    format: Format = "text"
    source: str | None = None  # "auto" detects it
    target: str | None = None
    model: str | None = None
    raw: bool = False
    beam_size: int | None = None
    glossary: Glossary | Mapping[str, str] | str | None = None  # a string names a configured one
    # A string names a configured one, and outside a server a path names a file. The service puts
    # the `Memory` itself here before it asks any cache.
    memory: Memory | Path | str | None = None
    # The texts belong together, as a file's do. One that is too short to show its own language
    # is taken to be in the language of them all.
    detect_together: bool = False
    # If source and target are one language, return the texts as they are, in place of an error.
    allow_same_language: bool = False
    checked_by: int | None = None  # the checker's serial number, which the core sets for the cache

    @property
    def detects_source(self) -> bool:
        return self.source is not None and self.source.lower() == "auto"


@dataclass(slots=True)
class Translation:
    """The translation of one text. Its languages are spelt as the model spells them."""

    text: str
    source: str
    target: str
    model: str | None  # the one that wrote `text`; None if it was in the target language already
    warnings: tuple[Notice, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    score: float | None = None  # the mean log-probability, if alternatives were asked for
    pivot: str | None = None  # the language between two models, if two were used
    confidence: float | None = None  # from 0 to 1, if the source was detected
    segments: tuple[Segment, ...] = ()  # if they were asked for
    quality: float | None = None  # that of its worst segment, if it was asked for


@dataclass(frozen=True, slots=True)
class Piece:
    """The next piece of a stream. A text's pieces, joined, are its translation."""

    index: int  # of its text
    translation: Translation
    progress: float  # the share of that text that is done with this piece

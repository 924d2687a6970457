"""The keywords of the translators' methods, for type checkers and editors.

They are the fields of the HTTP API, and `core/fields.py` checks both.
"""

import os
from collections.abc import Mapping, Sequence
from typing import TypedDict

from ct2serve.text.task import SiteGenerator
from ct2serve.text.unit import Format


class _Keywords(TypedDict, total=False):
    source: str | None
    target: str | None
    model: str | None
    split_sentences: bool
    join_lines: bool
    translate_attributes: bool
    site_generator: SiteGenerator | None
    raw: bool
    beam_size: int | None
    glossary: Mapping[str, str] | str | None
    memory: str | os.PathLike[str] | None


class TextKeywords(_Keywords, total=False):
    format: Format
    alternatives: int
    segments: bool
    quality: bool


class RecordKeywords(_Keywords, total=False):
    fields: str | Sequence[str]
    skip: str | Sequence[str]
    text_format: Format
    suffix: str | None
    details: str | None


class FileKeywords(RecordKeywords, total=False):
    encoding: str
    fuzzy: bool

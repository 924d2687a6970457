"""The keywords of the translators' methods, for type checkers and editors.

They are the fields of the HTTP API, and `core/fields.py` checks both.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from ct2serve.text.task import SiteGenerator
from ct2serve.text.unit import Format

StrPath = str | os.PathLike[str]
Resolve = Literal["keep", "replace", "accept"]  # what becomes of corrections that wait for review


class _Keywords(TypedDict, total=False):
    source: str | None
    model: str | None
    split_sentences: bool
    join_lines: bool
    translate_attributes: bool
    site_generator: SiteGenerator | None
    raw: bool
    beam_size: int | None
    glossary: Mapping[str, str] | str | None
    memory: StrPath | None


class TextKeywords(_Keywords, total=False):
    target: str | None
    format: Format
    alternatives: int
    segments: bool
    quality: bool


class _OfRecords(_Keywords, total=False):
    fields: str | Sequence[str]
    skip: str | Sequence[str]
    text_format: Format
    suffix: str | None
    details: str | None


class RecordKeywords(_OfRecords, total=False):
    target: str | None


class _OfFiles(_OfRecords, total=False):
    encoding: str | None
    fuzzy: bool
    resolve: Resolve
    state: StrPath | None


class FileKeywords(_OfFiles, total=False):
    target: str | None
    update: bool


class CheckKeywords(_OfFiles, total=False):
    output: StrPath | None
    output_dir: StrPath | None
    target: str | Sequence[str] | None
    format: str | None
    copy_others: bool
    fail_on: str | Sequence[str]


class RunKeywords(CheckKeywords, total=False):
    update: bool

"""The languages that a model declares in its card, its tokenizer's config or its name.

The patterns here are the conventions of OPUS-MT and quickmt. Converted copies keep them too.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_optional_json
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.job import Job
from ct2serve.converters.published import downloads
from ct2serve.converters.recipe import languages
from ct2serve.converters.recipe.layouts import TARGET, Layout

_DOWNLOAD = re.compile(r"/(?:OPUS|Tatoeba)-MT-models/([\w+]+)-([\w+]+)/")
_NAME = re.compile(
    r"(?:opus-mt(?:-tc(?:-bible)?-(?:big|base))?|quickmt)-([a-z]{2,3})-([a-z]{2,3})(?![a-z])"
)


class DeclaredLanguages(NamedTuple):
    """Languages in the model's own names. A list is empty if the model declares none."""

    sources: list[str]
    targets: list[str]


def in_card(card: str) -> DeclaredLanguages:
    """The card's language lines, which spell out the members of a group of languages."""
    lines = (
        re.search(rf"^[*-] +{side} language(?:s|\(s\))?:(.*)", card, re.MULTILINE | re.IGNORECASE)
        for side in ("source", "target")
    )
    return DeclaredLanguages(*(_codes(line and line[1]) for line in lines))


def declared(card: str, tokenizer_config: dict[str, object], name: str) -> DeclaredLanguages:
    """For each side, the first of: the card's lines, the config, the download link, the name."""
    found = [
        in_card(card),
        DeclaredLanguages(
            *(_codes(tokenizer_config.get(f"{side}_lang")) for side in ("source", "target"))
        ),
        *(
            DeclaredLanguages(*map(_codes, m.groups()))
            for m in (_DOWNLOAD.search(card), _NAME.search(name))
            if m
        ),
    ]
    return DeclaredLanguages(*(next(filter(None, side), []) for side in zip(*found, strict=True)))


def _codes(text: object) -> list[str]:
    words = re.split(r"[\s,+]+", text) if isinstance(text, str) else []
    return list(filter(languages.is_language, words))


def read_card(job: Job) -> str:
    """The model's README.md, or an empty string if it has none."""
    if job.from_hub:
        downloads.download_card(job.options.source, job.source)
    readme = job.folder / "README.md"
    return readme.read_text("utf-8-sig", "replace") if readme.is_file() else ""


def offer(job: Job, vocabulary: list[str], layout: Layout) -> tuple[tuple[Languages, ...], Layout]:
    """The stamp's languages and the layout, for a model that has no token for the source language.

    Where the vocabulary has none of the layout's language tokens, the layout loses its prefix.
    """
    card = read_card(job)
    config = read_optional_json(job.folder / "tokenizer_config.json")
    sources, targets = declared(card, config, Path(job.options.source).name.lower())
    members = read_optional_json(job.folder / "metadata.json").get("src_constituents")
    sources = languages.with_constituents(sources, members) if members else sources
    tokens = layout.tokens(vocabulary)
    if tokens and layout.with_flags(job.options).names(TARGET):
        if not (sources or job.options.source_lang):
            raise UserError("The model does not say which languages it reads. Pass --source-lang.")
        trained = [name for name in in_card(card).targets if name in tokens]
        return layout.offer(job.options, vocabulary, sources, trained)
    reads, writes = (list(languages.usual_codes(names).values()) for names in (sources, targets))
    pair = (",".join(reads), writes[0] if len(writes) == 1 else None)
    return languages.one_pair(job.options, pair), Layout(source_suffix=layout.source_suffix)

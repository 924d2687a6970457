"""The languages that files declare."""

import re

from ct2serve.bundle.errors import quoted
from ct2serve.bundle.language_tags import describe, distance, parse
from ct2serve.formats.document import FileOptions
from ct2serve.text.notices import Notice

_MODIFIERS = {"latin": "Latn", "cyrillic": "Cyrl"}  # as in gettext's sr@latin
_LANGUAGE_AND_SCRIPT = re.compile(r"(?i)^([a-z]+)(?:[-_][a-z]{4})?")


def without_posix_parts(tag: str) -> str:
    """`de_DE` for `de_DE.UTF-8`, and `sr-Latn_RS` for `sr_RS@latin`."""
    tag, _, modifier = tag.strip().partition("@")
    tag, script = tag.partition(".")[0], _MODIFIERS.get(modifier)
    return _LANGUAGE_AND_SCRIPT.sub(rf"\1-{script}", tag) if script else tag


def is_language(tag: str) -> bool:
    return parse(without_posix_parts(tag)) is not None


def same_language(one: str, other: str) -> bool:
    """Regions do not count, but scripts do: de-AT is de, and zh-TW is not zh-CN."""
    return distance(without_posix_parts(one), without_posix_parts(other)) in (0, 1, 2)


def is_source(tag: str, options: FileOptions) -> bool:
    """Whether a tag names the language to translate from, which is English unless it is given."""
    source = options.source or ""
    return same_language(tag, source if is_language(source) else "en")


def is_right_to_left(tag: str) -> bool:
    language = describe(without_posix_parts(tag))
    return language is not None and language.right_to_left


def replaced_notice(language: str, target: str) -> Notice:
    return Notice(
        "other_language_replaced",
        f"The file holds translations into {quoted(language)}. "
        f"They were replaced with new ones into {quoted(target)}.",
    )

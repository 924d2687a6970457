"""The languages that files declare."""

from ct2serve.bundle import language_tags
from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import FileOptions
from ct2serve.text.notices import Notice

_RIGHT_TO_LEFT = ("Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa")
_MODIFIERS = {"latin": "Latn", "cyrillic": "Cyrl"}  # as in gettext's sr@latin


def _identify(tag: str) -> tuple[str, str | None] | None:
    """A tag's language and script, or None if it is no language tag."""
    tag, _, modifier = tag.strip().partition("@")
    tag = tag.partition(".")[0]  # de_DE.UTF-8
    if not (parsed := language_tags.parse(tag)):
        return None
    return language_tags.base(tag), _MODIFIERS.get(modifier) or parsed.script


def is_language(tag: str) -> bool:
    return _identify(tag) is not None


def same_language(one: str, other: str) -> bool:
    """Regions do not count, but scripts do: de-AT is de, and zh-TW is not zh-CN."""
    return (_identify(one) or one.lower()) == (_identify(other) or other.lower())


def is_source(tag: str, options: FileOptions) -> bool:
    """Whether a tag names the language to translate from, which is English unless it is given."""
    source = options.source or ""
    return same_language(tag, source if is_language(source) else "en")


def is_right_to_left(tag: str) -> bool:
    found = _identify(tag)
    return found is not None and found[1] in _RIGHT_TO_LEFT


def replaced_notice(language: str, target: str) -> Notice:
    return Notice(
        "other_language_replaced",
        f"The file holds translations into {quoted(language)}. "
        f"They were replaced with new ones into {quoted(target)}.",
    )

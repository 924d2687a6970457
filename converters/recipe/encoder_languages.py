"""The languages that a sentence encoder knows, from the front matter of its model card."""

import re
from collections.abc import Iterable

import yaml

from ct2serve.bundle.language_tags import parse
from ct2serve.converters.recipe.languages import is_language, usual_codes

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
# A card names these languages once, and the text that encoders learn from has both scripts.
_OTHER_SCRIPT = {"zh": "zh-Hant", "sr": "sr-Latn"}


def in_card(card: str) -> list[str]:
    """The card's own names for its languages."""
    found = _FRONT_MATTER.match(card)
    try:
        # The base loader reads every value as text. Others take Norwegian's `no` for false.
        fields = yaml.load(found[1], yaml.BaseLoader) if found else None
    except yaml.YAMLError:
        return []
    if not isinstance(fields, dict):
        return []
    values = (fields.get(key, []) for key in ("language", "language_bcp47"))
    names = [name for value in values for name in (value if isinstance(value, list) else [value])]
    return [name for name in names if isinstance(name, str) and is_language(name)]


def codes(names: Iterable[str]) -> tuple[str, ...]:
    """One usual code for each language and script. `fr-ca` adds nothing to `fr`."""
    found: dict[str, str] = {}
    for name in names:
        tag = parse(name)
        assert tag
        plain = tag.spelled(with_territory=False)
        found.setdefault(plain, plain if tag.territory else usual_codes([name])[name])
        if tag.bare and (other := _OTHER_SCRIPT.get(plain)):
            found.setdefault(other, other)
    return tuple(sorted(found.values()))

"""Text that its file marks as being in another language, such as the name "Français" in a menu."""

from ct2serve.bundle.language_tags import parse


def is_other_language(marked: str, own: str) -> bool:
    """`own` is the language of the text around it. Regions do not count: en-GB is en."""
    one, other = parse(marked), parse(own)
    return bool(one and other and one.language != other.language)

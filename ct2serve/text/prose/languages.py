"""Text that its file marks as being in another language, such as the name "Français" in a menu."""

from ct2serve.bundle.language_tags import distance, parse


def is_other_language(marked: str, own: str) -> bool:
    """`own` is the language of the text around it. en-GB is no other than en, nor nb than no."""
    one, other = parse(marked), parse(own)
    return bool(one and other and distance(one.language, other.language) is None)

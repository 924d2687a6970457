"""Whether a message has the plural forms that the target language needs."""

from collections.abc import Collection

from ct2serve.bundle.errors import quoted
from ct2serve.bundle.language_tags import plural_categories
from ct2serve.formats.edits import Edits
from ct2serve.text.notices import Notice

CATEGORIES = ("zero", "one", "two", "few", "many", "other")


def check_forms(edits: Edits, location: str, forms: Collection[str], target: str) -> None:
    """Warn if a message lacks a form. `forms` are categories, or exact numbers such as `=1`.

    A language with only a singular and a plural is not checked, since it needs no more forms than
    English does.
    """
    if "other" not in forms or len(needed := plural_categories(target)) <= 2:
        return
    missing = [
        quoted(name)
        for name in CATEGORIES
        if name not in forms and any(f"={n}" not in forms for n in needed.get(name, ()))
    ]
    if missing:
        message = (
            f"This message lacks plural forms that the language {quoted(target)} needs: "
            f"{', '.join(missing)}. "
            "Add the missing ones to each plural of the file, or some numbers get the wrong form."
        )
        edits.warn(location, Notice("missing_plural_forms", message))

"""The plural forms of each language, as the `Plural-Forms` header of gettext gives them."""

from collections.abc import Collection

from ct2serve.bundle.errors import quoted
from ct2serve.text.notices import Notice
from ct2serve.text.scripts import bare_code

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_TEENS = "(n%100<10 || n%100>=20)"
_RULES = {
    "nplurals=1; plural=0;": "id ja jv km ko lo ms my th vi yue zh",
    "nplurals=2; plural=(n != 1);": (
        "af ast az bg bn ca da de el en eo es et eu fi fo fy gl gu ha he hi hu hy it ka kk kn ky "
        "lb ml mn mr nb ne nl nn no pa ps pt so sq sv sw ta te tr ur uz"
    ),
    "nplurals=2; plural=(n > 1);": "am br fa fil fr oc pt-br",
    "nplurals=2; plural=(n%10!=1 || n%100==11);": "is mk",
    f"nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && {_TEENS} ? 1 : 2);": (
        "be bs hr ru sr uk"
    ),
    f"nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && {_TEENS} ? 1 : 2);": "pl",
    f"nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && {_TEENS} ? 1 : 2);": "lt",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);": "lv",
    "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);": "cs sk",
    "nplurals=3; plural=(n==1 ? 0 : (n==0 || (n%100>0 && n%100<20)) ? 1 : 2);": "ro",
    "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2);": "ga",
    "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);": "sl",
    "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : "
    "n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);": "ar",
}
PLURAL_FORMS = {language: rule for rule, names in _RULES.items() for language in names.split()}


def plural_forms(language: str) -> str:
    """The header's value, or an empty string for a language that is not in the table."""
    exact = PLURAL_FORMS.get(language.lower().replace("_", "-"))
    return exact or PLURAL_FORMS.get(bare_code(language), "")


def missing_forms(categories: Collection[str], target: str) -> Notice | None:
    """A warning if a message with these plural categories, such as "one", has too few."""
    needed = int(plural_forms(target).removeprefix("nplurals=")[:1] or 0)
    found = sum(name in categories for name in CATEGORIES)
    if needed <= 2 or "other" not in categories or found >= needed:
        return None
    return Notice(
        "missing_plural_forms",
        f"The language {quoted(target)} has {needed} plural forms, and this message has {found}. "
        "Add the missing ones to each plural of the file, or some numbers get the wrong form.",
    )

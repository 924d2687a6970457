"""The syntax inside a text of Apple's, in `.strings` and `.xcstrings` alike."""

import re
from collections.abc import Iterator

from ct2serve.formats import printf
from ct2serve.text import stopping
from ct2serve.text.unit import Code, Content, Pair, Role, content_of, spelled, words

# The pipeline knows the usual specifiers. These are Apple's own.
_SYNTAX = re.compile(
    r"(?P<own_number>%arg)"  # in a substitution
    r"|(?P<specifier>%(?P<position>\d++\$)?"
    r"(?:#@[^@%\s]++@|q[diouxX]))"  # a substitution or a plural by name; an older %lld
    r"|(?P<menu>%(?:\d++\$)?\[)(?P<items>[^\[\]]++)\]@"  # in a rule editor: %1$[is,is not]@
    r"|\^\[(?P<phrase>[^\[\]]++)(?P<attributes>\]\([^()]*+\))"  # ^[%lld file](inflect: true)
)
_NOT_IN_A_MENU = str.maketrans("[]", "()", ",")


def read(text: str) -> Content:
    return content_of(_items(text))


def written(source: Content, translation: Content) -> str:
    """The translation as a text of the file, before the file's own escapes."""
    is_format = printf.directives(spelled(source))
    percents = printf.percent_escape(words(source), words(translation)) if is_format else str
    return spelled(_with_whole_menus(translation), percents)


def _items(text: str) -> Iterator[str | Code | Pair]:
    done = 0
    for found in stopping.stoppable(_SYNTAX.finditer(text)):
        yield text[done : found.start()]
        if found["menu"]:
            for at, item in stopping.stoppable(enumerate(found["items"].split(","))):
                yield from (Code(Role.BREAK, "," if at else found["menu"]), item)
            yield Code(Role.BREAK, "]@")
        elif found["phrase"]:
            yield Pair(read(found["phrase"]), "^[", found["attributes"])
        else:
            may_move = found["own_number"] or found["position"]
            yield Code(Role.WORD if may_move else Role.ORDERED, found[0])
        done = found.end()
    yield text[done:]


def _with_whole_menus(translation: Content) -> Content:
    """A comma in the translation of a menu's item would make two items of it."""
    if isinstance(translation, str):
        return translation
    items, in_menu = [], False
    for item in translation:
        if isinstance(item, Code) and item.role is Role.BREAK:
            in_menu = item.written != "]@"
        items.append(item.translate(_NOT_IN_A_MENU) if in_menu and isinstance(item, str) else item)
    return tuple(items)

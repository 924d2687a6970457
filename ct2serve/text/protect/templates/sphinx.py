"""The inline syntax of reStructuredText and Sphinx, as the entries of their catalogues have it."""

import regex

from ct2serve.text.characters import BREAK, TAG, WORD
from ct2serve.text.passage import TagKind
from ct2serve.text.protect.templates.form import TWO_WORDS, Form, Match

_START = r"(?<![A-Za-z\d`])"
_ROLE = r":[A-Za-z][\w+.-]{0,40}+(?::[A-Za-z][\w+.-]{0,40}+){0,3}:"
_LINK_ROLE = r":(?:external[\w+-]{0,40}+:)?(?:std:)?(?:any|doc|download|numref|pep|ref|rfc|term):"
_TITLE = r"(?P<words>[^\s`<>][^`<>]{0,300}?)\s++<[^`<>]{1,2000}+>`"
# The words are written again as a target, so they must be nothing but words.
_NAME = r"(?P<words>\p{L}[\p{L}\p{N} '’,.-]{0,100}+)(?<! )`"
_GLUE = r"(?:\\ ?s\b|\\ (?=\S))?"  # an escape, with which a plural's ending follows a role
_ESCAPE = r"(?:\\ ?(?=[\w']))?"  # without it, the model reads a term and its ending as one word
_SUBSTITUTION = r"\|\w[\w.+-]{0,60}+\|_{0,2}+"
# The bars of a table or of plural forms, as in `none |one| many|few`, leave others over.
_NO_BAR_BEFORE = r"(?<![^\s(\"'“])(?<!(?<!\|[\w.+-]{1,61})\|[^|`\n]{0,200})"
_NO_BAR_AFTER = rf"(?![^\s.,;:!?)\"'”’-])(?![^|`\n]{{0,200}}+(?!{_SUBSTITUTION})\|)"
# A label of an interface is translated alone, as it is in the program itself.
_LABEL = r"(?P<aside>(?:(?! --> )[^`]){1,300}+)"
_NOTE = r"\[(?:\d{1,3}|#[\w.-]{0,60}+|\*)\]_"
_CITATION = r"\[\w[\w.-]{0,60}+\]_"
_LINE_END = r"(?=[ \t]*+(?:[\r\n]|\Z))"
_LINE_START = r"(?<=(?:^|[\r\n])[ \t]{0,40})"
_NOTICES = "admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning"

_LITERAL = r"``(?=[^\s`])(?:[^`\n]++|`(?!`(?!`))){1,40}+``"
_INLINE = regex.compile(
    rf"{_LITERAL}|{_ROLE}`[^`]++`|`[^`]++`_{{0,2}}+|{_SUBSTITUTION}|{_NOTE}|{_CITATION}"
)
_MAY_NOT_PRECEDE = regex.compile(r"(?<=[\w\p{Pe}.,;!?`])")
_MAY_NOT_FOLLOW = regex.compile(r"[\w\p{Ps}]")
_BEFORE_TWO_COLONS = regex.compile(rf"(?:\s?[:：]|[.。])(?=::{_LINE_END})")
_SAME_TERM = regex.compile(r":term:`([^`<>]++)(?<= )<([^`<>]++)>`")


def _is_prose(match: Match) -> bool:
    return bool(TWO_WORDS.search(match["words"])) and "(" not in match["words"]


FORMS = (
    Form("`", rf"(?<!`)(?=``[^`\n]++`(?!`(?!`))){_LITERAL}", WORD),  # with a backtick in it
    Form(":", rf"{_START}{_LINK_ROLE}`{_TITLE}{_GLUE}", TAG, TagKind.CONTROL),
    Form(":", rf"{_START}{_ROLE}`{_TITLE}{_GLUE}", TAG, TagKind.CONTROL, accepts=_is_prose),
    Form(":", rf"{_START}:term:`{_NAME}{_ESCAPE}", TAG, TagKind.CONTROL, respelled=" <{words}>`"),
    Form(":", rf"{_START}:(?:dfn|emphasis|strong):`(?P<words>[^`]++)`", TAG, TagKind.STYLE),
    Form(":", rf"{_START}:(?:guilabel|menuselection):`{_LABEL}(?: --> {_LABEL})*+`", WORD),
    Form(":", rf"{_START}{_ROLE}`[^`]{{1,2000}}+`{_GLUE}", WORD),
    Form("`", rf"{_START}`{_TITLE}__?+(?!\w)", TAG, TagKind.CONTROL),
    Form("`", rf"{_START}`{_NAME}__(?!\w)", TAG, TagKind.CONTROL),
    # Sphinx warns of any change in a reference by name, so that one is kept.
    Form("`", rf"{_START}`[^`]{{1,2000}}+`__?+(?!\w)", WORD),
    Form("|", rf"{_NO_BAR_BEFORE}{_SUBSTITUTION}{_NO_BAR_AFTER}", WORD),
    Form("[", rf"(?<=\S(?P<lead>\\? )){_NOTE}(?!\w)", TAG),
    Form("[", rf"(?<!\w)(?:{_NOTE}|{_CITATION})(?!\w)", WORD),
    Form(".", rf"{_LINE_START}\.\. (?:{_NOTICES})::", BREAK),
    Form(".", rf"{_LINE_START}\.\. (?:\|[^|\n]++\| )?[\w-]++(?::[\w-]++)?::[^\r\n]*+", BREAK),
    Form(":", rf"(?<=\s)::{_LINE_END}", BREAK),
    # The model sees the first colon, and `mended` takes away whatever it wrote for it.
    Form(":", rf"(?<=[^\s:]:):{_LINE_END}", BREAK, respelled="::"),
)


def mended(source: str, output: str) -> str:
    """A translation whose syntax docutils still finds, and that is as short as it can be."""

    def set_apart(found: Match) -> str:  # with an escaped space, which shows as nothing
        if found[0][0] in "|[" and found[0] not in source:
            return found[0]
        left = _MAY_NOT_PRECEDE.match(output, found.start())
        right = _MAY_NOT_FOLLOW.match(output, found.end())
        if output[max(found.start() - 1, 0) : found.end() + 1] in source:
            return found[0]
        return "\\ " * bool(left) + found[0] + "\\ " * bool(right)

    def shortened(found: Match) -> str:
        is_same = found[1] == f"{found[2]} " and found[0] not in source
        return f":term:`{found[2]}`" if is_same else found[0]

    output = _SAME_TERM.sub(shortened, _BEFORE_TWO_COLONS.sub("", output))
    return _INLINE.sub(set_apart, output)

"""BBCode and WordPress's shortcodes, which write tags in square brackets.

So does prose: [sic], [1], [Music]. A tag is therefore known by its attributes or its closing tag.
"""

from ct2serve.text.characters import BREAK, ORDERED, TAG
from ct2serve.text.passage import TagKind
from ct2serve.text.protect.templates.form import FIGURE, Form


def _any_of(names: str) -> str:
    return rf"(?i:{'|'.join(names.split())})(?![\w-])"


_NAME = r"[A-Za-z][\w-]{0,63}+"
_BLOCKS = _any_of("""
    quote spoiler caption list olist ul ol li table tr td th
    center left right justify align indent p h[1-6]
""")
_STYLES = _any_of("b i u s strike color size font highlight")
_CONTROLS = _any_of("url link email button")
_CODE = _any_of("""
    code codeblocks? icode sourcecode php html pre tt kbd noparse latex math tex
    img embed audio video youtube media attach
""")
_FOR_PEOPLE = _any_of("alt caption description heading label placeholder subtitle text title")
_ATTRIBUTE = (
    rf"""\s{_FOR_PEOPLE}=(?:"(?P<value>[^"\n\[\]]++)"|'(?P<value>[^'\n\[\]]++)')"""
    r"""|="[^"\n]{0,2000}+"|[^\[\]\s=]++|[^\[\]\n]|\[\w*+\]"""
)
_REST = rf"(?=[\s=/\]])(?:{_ATTRIBUTE}){{0,200}}+\]"
# What shows that a tag which nothing closes is no prose.
_HAS_ATTRIBUTES = r"(?=[a-z][\w-]*+(?:=[^\s\[\]]++\]|=\"|\s++[\w-]++=\S|\s*+/\]))"
_UP_TO_ITS_END = r"(?:[^\[]++|\[(?!/?(?i:\1)[\s=\]]))*+\[/(?i:\1)\]"
OPENS_A_BLOCK = rf"\[(?:{_BLOCKS}|{_CODE})(?:=[^\[\]\n]*+)?\]"


def _opening(name: str, reading: str, kind: TagKind = TagKind.OTHER) -> tuple[Form, Form]:
    tag = rf"(?P<opens>{name}){_REST}"
    unmistakable = rf"(?<!\w)\[{_HAS_ATTRIBUTES}{tag}(?!\([^\s)]++\))"
    return (
        Form("[", unmistakable, reading, kind, alone=BREAK if reading == BREAK else FIGURE),
        Form("[", rf"\[{tag}", reading, kind),
    )


FORMS = (
    Form("[", rf"\[({_CODE}){_REST}{_UP_TO_ITS_END}", FIGURE),
    Form("[", rf"\[({_any_of('url email')})\][^\s\[]++\[/(?i:\1)\]", FIGURE),
    Form("[", r"(?<=(?:^|[\r\n\]])[ \t]{0,40})\[\*\](?!_)|\[/\*\]|\[(?i:hr|br)\](?!\[/)", BREAK),
    Form("[", r"\[\*\](?=(?:[^\[]++|\[(?!/(?i:o?list)\])){0,200}+\[/(?i:o?list)\])", BREAK),
    Form("[", r"\[(?:gallery|playlist)\](?![(\[:])", FIGURE),
    *_opening(_BLOCKS, BREAK),
    *_opening(_STYLES, TAG, TagKind.STYLE),
    *_opening(_CONTROLS, TAG, TagKind.CONTROL),
    *_opening(_NAME, TAG),
    Form("[", rf"\[/(?P<closes>{_BLOCKS})\]", BREAK, alone=BREAK),
    Form("[", rf"\[/(?P<closes>{_NAME})\](?!\([^\s)]++\))", TAG, alone=ORDERED),
)

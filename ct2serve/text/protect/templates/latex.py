"""LaTeX. Formulas and commands are codes, and a command around words is a pair."""

import regex

from ct2serve.text.characters import BREAK, TAG, WORD
from ct2serve.text.passage import TagKind
from ct2serve.text.protect.templates.form import FIGURE, TWO_WORDS, UNREAD, Form, Match

_DEPTH = 5  # of the braces inside an argument
_SIGN_OF_TEX = regex.compile(r"\\[A-Za-z]|[\^_=]")
_A_WORD = regex.compile(r"(?<!\S)\p{L}{3}")


def _in_braces(depth: int) -> str:
    inner = rf"|\{{{_in_braces(depth - 1)}\}}" if depth else ""
    return rf"(?:[^\\{{}}]++|\\[\s\S]{inner})*+"


def _any_of(names: str) -> str:
    return f"(?:{'|'.join(names.split())})(?![A-Za-z])"


def _is_formula(match: Match) -> bool:
    r"""The same signs escape brackets, as in `\[see the note\]`, and rate a restaurant."""
    inside = match["formula"]
    return bool(_SIGN_OF_TEX.search(inside) or not TWO_WORDS.search(inside))


def _is_no_price(match: Match) -> bool:
    inside = match["formula"]
    has_words = TWO_WORDS.search(inside) or (inside[0].isdigit() and _A_WORD.search(inside))
    return bool(_SIGN_OF_TEX.search(inside)) or not has_words


def _holds_prose(match: Match) -> bool:
    return bool(TWO_WORDS.search(match["words"])) and "=" not in match["words"]


_TEXT = _in_braces(_DEPTH)
_ARGUMENT = rf"\{{{_TEXT}\}}"
_OPTIONS = r"\*?+(?:\[[^\[\]\n]{0,200}+\]){0,2}+"
_ARGUMENTS = rf"(?:{_OPTIONS}{_ARGUMENT})++"
_WORDS = rf"{_OPTIONS}\{{(?P<words>{_TEXT})\}}"
_TIE = r"(?<=(?P<lead>~))?"
_KEPT_BLOCKS = _any_of("""
    align alignat aligned array cases displaymath eqnarray equation flalign gather math multline
    split subequations [bBpvV]?matrix CD
    algorithmic comment lstlisting minted picture thebibliography tikzcd tikzpicture [vV]erbatim
""")
_HEADINGS = _any_of(
    "part chapter (?:sub){0,2}section (?:sub)?paragraph caption (?:sub|frame)?title"
)
_STYLES = _any_of("emph underline uline hl enquote mbox text(?:bf|it|sl|sc|sf|rm|up|md|normal)?")
_SWITCHES = _any_of("em bf it sl sc sf rm bfseries itshape scshape small large Large")
_LAYOUT = _any_of("""
    item par noindent centering maketitle tableofcontents appendix newline newpage clearpage
    linebreak (?:small|med|big)skip hline (?:top|mid|bottom)rule
""")
_NAMES_OR_CODE = _any_of(r"""
    author texttt url path lstinline mintinline ensuremath math[a-z]++ operatorname def
    [a-z]{0,8}cite[a-z]*+ [a-z]{0,8}ref include[a-z]*+ input usepackage (?:re)?new[a-z]++
""")
# In a string, `\name` is more often a typed line end or tab before a word.
_LIKE_AN_ESCAPE = _any_of("""
    nabla ne neg neq ni not notin nu nobreak nonumber normalsize rangle relax rho right rightarrow
    tau text[a-z]++ theta times tiny to today
""")
OPENS_A_BLOCK = rf"\\begin(?=\{{{_KEPT_BLOCKS}){_ARGUMENTS}{_OPTIONS}|\\\[|\$\$"

FORMS = (
    Form("\\", r"\\\\(?:\[[^\[\]\n]{1,20}\])?(?=[ \t]*+(?:[\r\n]|\\hline))|(?<= )\\\\\Z", BREAK),
    Form("&", r"(?<= )&(?= [^\r\n]{0,400}?\\\\)", BREAK),  # between the cells of a table's row
    Form("\\", r"\\\\", UNREAD),
    Form(
        "\\",
        rf"\\begin(\{{{_KEPT_BLOCKS}\*?\}})(?:[^\\]++|\\(?!(?:begin|end)\1))*+\\end\1",
        FIGURE,
    ),
    Form("\\", r"\\\[(?P<formula>(?:[^\\]++|\\[^\[\]])++)\\\]", FIGURE, accepts=_is_formula),
    Form("\\", r"\\\((?P<formula>(?:[^\\]++|\\[^()])++)\\\)", WORD, accepts=_is_formula),
    Form("$", r"(?<!\$)\$\$(?P<formula>(?:[^\\$]++|\\[\s\S])++)\$\$", FIGURE, accepts=_is_formula),
    Form(
        "$",
        rf"{_TIE}(?<![\w$])\$(?![\s$)\],.])(?P<formula>(?:[^\\$\r\n]++|\\.)++"
        r"(?:(?>\r\n?|\n)(?:[^\\$\r\n]++|\\.)++){0,2}+)(?<!\s)\$(?:th\b|(?![\w${]))",
        WORD,
        accepts=_is_no_price,
    ),
    Form("\\", r"\\verb\*?([^\w\s])(?:(?!\1).){1,200}+\1", WORD),
    Form("\\", rf"\\(?:begin|end){_ARGUMENTS}{_OPTIONS}", BREAK),
    Form("\\", rf"\\{_HEADINGS}{_WORDS}", BREAK),
    Form("\\", r"\\item\[(?P<words>[^\[\]\\]{1,200}+)\]", BREAK),
    Form("\\", rf"\\{_LAYOUT}", BREAK),
    Form("\\", rf"\\{_STYLES}{_WORDS}", TAG, TagKind.STYLE),
    Form("{", rf"\{{\\{_SWITCHES}\s++(?P<words>{_TEXT})\}}", TAG, TagKind.STYLE),
    Form("{", rf"\{{\\tt\s{_TEXT}\}}", WORD),
    Form("{", r"\{\\[^{}\n]*+\}", UNREAD),  # the style of a subtitle
    Form("\\", rf"\\(?:href|textcolor|colorbox){_ARGUMENT}{_WORDS}", TAG, TagKind.CONTROL),
    Form("\\", rf"\\(?:footnote|thanks|marginpar){_OPTIONS}\{{(?P<aside>{_TEXT})\}}", TAG),
    Form("\\", rf"\\(?:label|index){_ARGUMENT}", TAG),
    Form("\\", rf"\\(?!{_NAMES_OR_CODE})[a-z]{{3,40}}+{_WORDS}(?!\{{)", TAG, accepts=_holds_prose),
    Form("\\", rf"{_TIE}\\(?:[a-z]{{3,40}}+|[^\WnrtN\d_][A-Za-z]{{1,40}}+){_ARGUMENTS}", WORD),
    Form("\\", r"\\[a-z]{3,40}+\{", BREAK),  # whose argument ends in another text
    Form(
        "\\",
        rf"{_TIE}(?:\\l?dots|(?<![\w:])\\(?:{_LIKE_AN_ESCAPE}|(?![nrtN])[A-Za-z]{{2,40}}+))"
        r"(?!\w)(?:\\ )?",
        WORD,
    ),
    Form("\\", r"\\[%$#](?![-+.#]?[\w{(*])|\\&", WORD),
    Form("\\", r"\\[$\[]", UNREAD),
)

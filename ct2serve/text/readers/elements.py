"""What the names of HTML's elements say about how to translate them."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Elements that end a sentence.
BLOCKS = _names("""
    address article aside blockquote body button caption center col colgroup dd details dialog
    dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head
    header hgroup hr html iframe legend li link listing main menu meta nav noembed noframes
    noscript ol optgroup option p plaintext pre script search section select style summary table
    tbody td template textarea tfoot th thead title tr ul xmp
""")
VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
# Elements whose content stays as it is. A sentence does not need a picture at its edge.
PICTURES = _names("img mat-icon md-icon svg sub sup")
PRONUNCIATIONS = _names("rp rt rtc")  # ruby's annotations, which belong to the word before them
UNTOUCHED = (
    PICTURES
    | PRONUNCIATIONS
    | _names("""
        code iframe kbd listing math noembed noframes plaintext pre samp script style textarea tt
        var xmp
    """)
)
MAY_HOLD_PROSE = _names("sub sup svg textarea")  # untouched elements that are not code
CONTROLS = _names("a label")
STYLES = _names("b big del em font i ins mark s small strike strong u")

# The open elements that a start tag ends, where their end tags were left out.
ENDED_BY = {
    **dict.fromkeys(BLOCKS - VOID - _names("button script select textarea"), _names("p")),
    "li": _names("p li"),
    "option": _names("option"),
    "optgroup": _names("option optgroup"),
    "body": _names("head"),
    **dict.fromkeys(("rb", "rp", "rt"), _names("rb rp rt")),
    **dict.fromkeys(("dd", "dt"), _names("p dd dt")),
    **dict.fromkeys(("td", "th"), _names("p td th")),
    "tr": _names("p td th tr"),
    **dict.fromkeys(("tbody", "tfoot"), _names("p td th tr tbody thead")),
}

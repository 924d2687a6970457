"""A Markdown or HTML page as a list of pieces, each of which can be translated without the rest."""

import pkgutil
from collections.abc import Collection

from ct2serve.text.pieces import Piece, bodies
from ct2serve.text.ranges import Range

_CUTTERS = {
    "markdown": "markdown:cut",
    "mdx": "markdown:cut_mdx",
    "html": "html:cut",
    "xhtml": "html:cut_xhtml",
}
PAGE_FORMATS = tuple(_CUTTERS)


def cut_page(text: str, format: str) -> Piece:
    """A page and its translation have as many pieces, of the same kinds and in the same markup."""
    page: Piece = pkgutil.resolve_name(f"{__name__}.{_CUTTERS[format]}")(text)
    return page


def ranges_of(text: str, format: str, numbers: Collection[int]) -> tuple[Range, ...]:
    """Where these pieces of the page are written."""
    return tuple(each for at, each in enumerate(bodies(cut_page(text, format))) if at in numbers)

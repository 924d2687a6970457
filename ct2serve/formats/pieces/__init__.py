"""Strings files as trees of pieces, for an update. `text/pieces.py` describes such a tree.

Each module has `cut(text)`, which gives the piece that is the whole file. `Cutter` lists what
else it may have.
"""

import functools
import importlib
from collections.abc import Callable
from typing import NamedTuple

from ct2serve.formats import format_of
from ct2serve.formats.document import Document
from ct2serve.formats.edits import Edits
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.readers.pages import PAGE_FORMATS, cut_page

# The formats' readers. A strings file's cutter is the module of the same name in this package.
_OF_STRINGS = ("apple_strings", "json", "po", "properties", "resx", "xcstrings", "xliff", "yaml")
_OF_PAGES = ("html", "markdown", "xml")


class Cutter(NamedTuple):
    """The functions of one format's module. Most have only `cut`."""

    cut: Callable[[str], Piece]
    # Where an entry has its source beside its translation, its body is the whole entry. `carry`
    # gives the second entry with the translation and notes of the first, marked for review.
    carry: Callable[[Piece, Piece], Piece] | None = None
    source_of: Callable[[Piece], str] | None = None
    wording: Callable[[str], str] | None = None  # the source text, where that is the key
    # Why the entries of the second file cannot go into the first, if they cannot.
    fits: Callable[[Piece, Piece], str | None] | None = None
    # The second leaf, which replaces the first, with what people had added to that, such as a note.
    renewed: Callable[[Piece, Piece], Piece] | None = None
    restyled: Callable[[Piece, Group], Piece] | None = None  # a new piece, as that group writes it
    # A translation, made ready to take the pieces of the second text, which is its source.
    prepared: Callable[[str, str], str] | None = None
    # The first text, with what its new pieces need from the second, such as a namespace.
    mended: Callable[[str, str], str] | None = None


WHOLE = Cutter(lambda text: Piece(body=text, text=text))


def has_pieces(suffix: str) -> bool:
    return _reader(suffix) in (*_OF_STRINGS, *_OF_PAGES)


def cutter_for(suffix: str, document: Document, text: str) -> Cutter | None:
    """None for XML that is neither a page nor a strings file. `text` is the document's."""
    if not document.places:
        format = document.units[0].format
        return (
            Cutter(functools.partial(cut_page, format=format)) if format in PAGE_FORMATS else None
        )
    if (name := _reader(suffix)) == "xml":
        from ct2serve.formats.xml_tree import read_tree

        name = "xliff" if read_tree(Edits(text), "XML").name == "xliff" else "android"
    module = importlib.import_module(f"{__name__}.{name}")
    return Cutter(module.cut, *(getattr(module, each, None) for each in Cutter._fields[1:]))


def _reader(suffix: str) -> str:
    return format_of(suffix).reader.partition(":")[0]

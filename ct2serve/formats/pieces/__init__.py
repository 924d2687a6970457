"""Strings files as trees of pieces, for an update. `text/pieces.py` describes such a tree.

Each module has `cut(text)`, which gives the piece that is the whole file.

In a file that holds each source beside its translation, a piece's body is the whole entry, and its
text is the translation. Its module also has `carry(old, new)`, which gives the entry `new` with the
translation and the translator's notes of `old`, marked for review. Where an entry's key is its
source text, the module also has `wording(key)`, which gives that text.
"""

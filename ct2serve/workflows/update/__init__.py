"""Bringing a translation up to date with its source, and keeping what people have changed in it.

updater.py     one file of a run, from reading to writing
revision.py    a strings file or a page, from its existing translation to the new one
source.py      the source as pieces, and the translation of some of them
merge.py       follows each piece from its record to its source and its translation
lists.py       the same for paragraphs and the items of a list, which have no keys
alignment.py   which of those is which, in two versions of a list
decisions.py   whether a piece is kept, replaced or reported
layout.py      the space, commas and markup around pieces that come and go
records.py     what is remembered of a piece; `state.py` keeps that in a file
"""

"""Zipped XML documents: Word, PowerPoint, Excel, OpenDocument and EPUB.

They all go through the same steps, except that the pipeline reads a book's chapter as a page:

    package     opens the zip file, refuses what is past a limit, and writes it again
    xmlstream   streams one XML part, and builds a tree of `nodes` only for each paragraph
    items       holds a paragraph as text, groups and atoms, whatever its format
    units       turns items into the content of units, and translations into items
    editor      runs over the parts twice: to collect the units, and to put translations in

A format's own module says which parts hold text, and what to do with which element. The
`*_styles` modules find what a run inherits, from which `text/prose/runs.py` decides whether it is
kept. `fitting` estimates whether a translation fits its box on a slide.
"""

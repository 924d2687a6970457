"""Template syntax that people type among their words: LaTeX, BBCode, shortcodes and Sphinx's.

It is markup like any other: codes, which are kept, and pairs, whose words are translated. Each
syntax is a table of the forms that `form.py` describes, and `scanner.py` reads them all.
"""

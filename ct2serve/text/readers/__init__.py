"""One reader for each kind of text: plain, HTML, XML and Markdown, and ICU inside plain text.

A reader decides what is a tag, what ends a sentence and what stays as it is. It hands the passages
that it finds to `text/segments.py`, and writes their translations in its own syntax. Requests and
files use the same readers.
"""

"""Datasets: files of records, in which only the fields that the user names are translated.

Each format cuts its file into `Record`s and writes one again from its `Outcome`. `choice` decides
which fields are meant, and `series` makes documents of a few hundred records each, so that memory
does not grow with the file.
"""

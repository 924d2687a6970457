"""The texts of small TMX, XLIFF and gettext memories, and what reading them gives."""

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.formats.memories import read_memory

PO_HEADER = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n{}\n'


def tu(source, target, attributes="", inside=""):
    return (
        f'<tu {attributes}>{inside}<tuv xml:lang="en"><seg>{source}</seg></tuv>'
        f'<tuv xml:lang="de"><seg>{target}</seg></tuv></tu>'
    )


def tmx(*units, prolog='<?xml version="1.0" encoding="UTF-8"?>'):
    """The first unit is on line 3, and each has a line of its own."""
    return "\n".join([prolog, '<tmx version="1.4"><header/><body>', *units, "</body></tmx>"])


def xliff_1(*units, languages='source-language="en" target-language="de"'):
    root = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return "\n".join([root, f"<file {languages}><body>", *units, "</body></file></xliff>"])


def xliff_2(*units, languages='srcLang="en" trgLang="de"'):
    root = f'<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" {languages}>'
    return "\n".join([root, '<file id="f">', *units, "</file></xliff>"])


def po(*entries, language="de", settings=()):
    rows = "".join(f'"{setting}\\n"\n' for setting in settings)
    return PO_HEADER.format(language, rows) + "\n\n".join(entries) + "\n"


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def entries_of(*paths):
    """The entries, of which the last is the one that wins."""
    memory = read_memory(paths)
    return [dict(memory[number]) for number in range(memory.entries)]


def refusal(*paths):
    """The error's message, which must name the last file."""
    with pytest.raises(UserError) as caught:
        read_memory(paths)
    assert str(paths[-1]) in caught.value.message
    return caught.value.message

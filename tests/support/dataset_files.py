"""Datasets through their reader, the core and their writer, with capitals for a translation."""

import asyncio
import io
import sys
from typing import NamedTuple

from ct2serve.core.file_progress import Progress, UnitOutcome
from ct2serve.core.files import SourceFile, write_translation
from ct2serve.formats.document import FileOptions, RecordOptions, bad_record
from ct2serve.text.notices import Notice


class Capitals:
    """A text with "poison" fails, and one with "doubt" gets a warning."""

    at_once = 2

    def __init__(self, change=str.upper, **limits):
        self.file_options = FileOptions("de", **{"max_characters": sys.maxsize} | limits)
        self.change, self.blocks = change, []

    async def translate(self, block, meter):
        self.blocks.append(block)
        return [self._outcome(unit.text) for unit in block.units]

    def _outcome(self, text):
        if "poison" in text:
            return UnitOutcome(text, (bad_record("It is poison."),))
        if "doubt" in text:
            return UnitOutcome(self.change(text), (Notice("too_short", "Doubtful."),), quality=0.25)
        return UnitOutcome(self.change(text))


class Done(NamedTuple):
    data: bytes
    warnings: list  # of (code, location)

    @property
    def text(self):
        return self.data.decode()


def translated(data, extension, *fields, translator=None, encoding="utf-8", name="", **records):
    """`data` is a string, bytes or a file."""
    data = data.encode() if isinstance(data, str) else data
    content = io.BytesIO(data) if isinstance(data, bytes) else data
    options = RecordOptions(fields, **records)
    source = SourceFile(content, "The file", extension, encoding, records=options, output_name=name)
    output, progress, warnings = io.BytesIO(), Progress(), []
    progress.warned = lambda warning: warnings.append((warning.code, warning.location))
    asyncio.run(write_translation(translator or Capitals(), source, output, progress))
    return Done(output.getvalue(), warnings)


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation

    tell = seek

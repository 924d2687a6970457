"""A source and its translation in a folder, updated in this process with a fake model."""

import asyncio
import io
import sys
from typing import NamedTuple

from ct2serve.core.file_progress import Progress, UnitOutcome
from ct2serve.core.files import SourceFile
from ct2serve.formats.document import NO_RECORDS, FileOptions
from ct2serve.text.readers.codes import FlatContent
from ct2serve.workflows.update.state import STATE_FILE
from ct2serve.workflows.update.updater import Files, Updater
from support.fake_model import FakeModel, shouting


class FakeTranslator:
    at_once = 1

    def __init__(self, function, target):
        self.file_options = FileOptions(target, "en", max_characters=sys.maxsize)
        self.asked = []
        self._model = FakeModel(
            lambda text: self.asked.append(text) or function(text), target=target
        )

    async def translate(self, block, meter):
        results = [self._model.translate_unit(u, translate_attributes=True) for u in block.units]
        return [
            UnitOutcome(FlatContent(unit.content).flattened(result.content), result.warnings)
            for unit, result in zip(block.units, results, strict=True)
        ]


class Run(NamedTuple):
    changes: list  # of (kind, location)
    warnings: list  # of (code, location)
    asked: list  # the sentences that reached the model, each once
    is_written: bool


class _Warnings(Progress):
    def __init__(self):
        self.found = []

    def warned(self, warning):
        self.found.append((warning.code, warning.location))


class Project:
    """`Project(tmp_path, ".json").update('{"a": "Save the file"}')`, and then read `.text`."""

    def __init__(self, folder, suffix, target="de", function=shouting):
        self.folder, self.suffix, self.target, self.function = folder, suffix, target, function
        self.source, self.output = folder / f"en{suffix}", folder / f"{target}{suffix}"
        self.state = folder / STATE_FILE

    @property
    def text(self):
        return self.output.read_bytes().decode()

    @text.setter
    def text(self, new):
        self.output.write_bytes(new.encode())

    def correct(self, old, new):
        assert old in self.text
        self.text = self.text.replace(old, new, 1)

    def update(self, source=None, resolve="keep", records=NO_RECORDS, fuzzy=False):
        """With a `source`, the source file is first changed to that."""
        translator, warnings = FakeTranslator(self.function, self.target), _Warnings()
        file, files = self._read(source, records, fuzzy)
        with Updater(resolve=resolve) as updater:
            done = asyncio.run(updater.update(translator, file, files, warnings))
        asked = list(dict.fromkeys(translator.asked))
        return Run(list(done.changes), warnings.found, asked, done.is_written)

    def check(self, source=None):
        warnings = _Warnings()
        with Updater(is_check=True) as updater:
            done = updater.check(*self._read(source), None, self.target, warnings)
        return Run(list(done.changes), warnings.found, [], done.is_written)

    def _read(self, source, records=NO_RECORDS, fuzzy=False):
        if source is not None:
            self.source.write_bytes(source.encode() if isinstance(source, str) else source)
        content = io.BytesIO(self.source.read_bytes())
        file = SourceFile(content, self.source.name, self.suffix, fuzzy=fuzzy, records=records)
        return file, Files(self.source, self.output, self.folder)

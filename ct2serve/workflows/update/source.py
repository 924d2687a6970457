"""A source as pieces, and the translation of some of them."""

import bisect
import dataclasses
import io
from collections.abc import Collection, Iterator, Sequence
from typing import BinaryIO

from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.file_progress import Progress
from ct2serve.core.files import translate_documents
from ct2serve.formats.document import Document, Findings, Written
from ct2serve.formats.pieces import Cutter
from ct2serve.text.characters import LINE_END
from ct2serve.text.pieces import Piece, bodies, leaves
from ct2serve.text.scripts import LETTER
from ct2serve.text.unit import Content
from ct2serve.workflows.update.decisions import cannot_match


def untranslated(document: Document) -> str:
    """The source in the shape of its translation, with that language's plural forms and name."""
    document.write([unit.content for unit in document.units], output := io.BytesIO())
    return output.getvalue().decode()


class CutSource:
    """Its leaves are known by their `id`, since two of them may be equal."""

    def __init__(self, document: Document, text: str, cutter: Cutter) -> None:
        self.text, self.cutter, self._document = text, cutter, document
        self.root = cutter.cut(text)
        self._leaves = list(leaves(self.root))
        self._units: dict[int, list[int]] = {}  # the indices of each leaf's units
        if document.places:
            ranges = bodies(self.root)
            for index, (start, end) in enumerate(document.places()):
                at = bisect.bisect_right(ranges, start, key=lambda each: each[1])
                while at < len(ranges) and ranges[at][0] < end:
                    if not document.units[index].is_kept:
                        self._units.setdefault(id(self._leaves[at]), []).append(index)
                    at += 1
        else:
            self._units = {id(p): [0] for p in self._leaves if p.is_prose and LETTER.search(p.text)}

    @property
    def prose(self) -> Collection[int]:
        return self._units.keys()

    def counterparts(self, translation: str, newline: str | None) -> dict[int, Piece]:
        """For each piece, that of a fresh translation, with these line ends."""
        text = LINE_END.sub(newline, translation) if newline else translation
        return dict(_paired(self.root, self.root if text == self.text else self.cutter.cut(text)))

    async def translate(
        self, wanted: Collection[int], translator: BlockTranslator, progress: Progress
    ) -> str:
        """The file, with these leaves translated."""
        whole = self._document
        indices = sorted({index for leaf in wanted for index in self._units[leaf]})
        units = [whole.units[index] for index in indices]
        if not whole.places and len(wanted) < len(self._units):
            numbers = frozenset(at for at, leaf in enumerate(self._leaves) if id(leaf) in wanted)
            units = [unit._replace(wanted=numbers) for unit in units]

        def write(translations: Sequence[Content], output: BinaryIO, found: Findings) -> Written:
            done = dict(zip(indices, translations, strict=True))
            contents = [done.get(index, unit.content) for index, unit in enumerate(whole.units)]
            return whole.write_all(contents, output, {indices[at]: found[at] for at in found})

        warnings = [
            each._replace(position=bisect.bisect_left(indices, each.position))
            for each in whole.warnings
        ]
        part = dataclasses.replace(whole, units=units, warnings=warnings, write_with_findings=write)
        await translate_documents(translator, iter([part]), output := io.BytesIO(), progress)
        return output.getvalue().decode()


def _paired(source: Piece, fresh: Piece) -> Iterator[tuple[int, Piece]]:
    if [each.key for each in source.children] != [each.key for each in fresh.children]:
        raise cannot_match(
            "The model's translation does not have the parts of its source, so it could not be "
            "followed in a later update. Translate this file without --update."
        )
    yield id(source), fresh
    for pair in zip(source.children, fresh.children, strict=True):
        yield from _paired(*pair)

"""One reading of a source, for all the languages that it is translated into."""

import contextlib
import io
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ct2serve.workflows.translate.worklist import WorkItem

_MOST_HELD = 64 * 2**20  # bytes


class SharedSource:
    """Gives each language the source from its start.

    A source of up to 64 MB is held in memory. A larger file is opened again, and a larger stream
    waits in a temporary file. Nothing is held if there is only one language, so a pipe's lines are
    then read as soon as they come.
    """

    def __init__(self, item: WorkItem, is_shared: bool = False) -> None:
        self._source: Path | BinaryIO | bytes = item.source
        self._is_to_be_kept = is_shared and item.size <= _MOST_HELD
        self._resources = contextlib.ExitStack()
        self._error: OSError | None = None

    def open(self) -> contextlib.AbstractContextManager[BinaryIO]:
        if self._is_to_be_kept:
            self._keep()
        if self._error:  # a part of a stream is gone, so no language may have the rest
            raise self._error
        if isinstance(self._source, bytes):
            return io.BytesIO(self._source)
        if isinstance(self._source, Path):
            return self._source.open("rb", buffering=0)
        return contextlib.nullcontext(self._source)

    def close(self) -> None:
        self._resources.close()

    def _keep(self) -> None:
        self._is_to_be_kept = False
        try:
            with self.open() as content:
                self._source = self._kept(content)
        except OSError as error:
            self._error = error

    def _kept(self, content: BinaryIO) -> bytes | Path:
        held = io.BytesIO()
        while data := content.read(2**20):
            held.write(data)
            if held.tell() > _MOST_HELD:
                file = self._resources.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
                file.write(held.getvalue())
                shutil.copyfileobj(content, file)
                file.flush()
                return Path(file.name)
        return held.getvalue()


def by_source(items: Iterable[WorkItem]) -> Iterator[tuple[list[WorkItem], SharedSource]]:
    """The items of each source, and its one reading, which ends when the next is taken."""
    for _, of_one in itertools.groupby(items, lambda item: item.source):
        group = list(of_one)
        with contextlib.closing(SharedSource(group[0], len(group) > 1)) as shared:
            yield group, shared

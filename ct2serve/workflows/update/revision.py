"""One strings file or page, from its existing translation to the new one."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from ct2serve.bundle.errors import RequestError
from ct2serve.formats import format_of
from ct2serve.formats.declarations import declaring_utf8
from ct2serve.formats.decoding import marked_encoding, whole_text
from ct2serve.formats.document import WHOLE_FILE, invalid
from ct2serve.keywords import Resolve
from ct2serve.text.characters import LINE_END
from ct2serve.text.pieces import Piece, written
from ct2serve.workflows.update.decisions import Change, Decisions, cannot_match
from ct2serve.workflows.update.merge import merge
from ct2serve.workflows.update.records import Record
from ct2serve.workflows.update.source import CutSource


class Existing:
    """A translation as it was found. It is empty if there is none.

    A file with a byte-order mark keeps that encoding. Any other is written as UTF-8, since its old
    encoding may lack letters of the new texts, and so `text` declares UTF-8.
    """

    def __init__(self, path: Path, suffix: str) -> None:
        self.path, self.data = path, path.read_bytes() if path.exists() else b""
        self._encoding = marked_encoding(self.data)
        self._subject = f"{path} was left as it is, since it"
        declarations = format_of(suffix).declarations
        self.text = whole_text(self.data, self._subject, declarations)
        if declarations and not self._encoding:
            self.text = declaring_utf8(self.text, declarations)

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except RequestError as error:
            raise invalid(f"{self._subject} cannot be read. {error}") from None

    def encoded(self, text: str) -> bytes:
        return f"\ufeff{text}".encode(self._encoding) if self._encoding else text.encode()


class Revision:
    """It merges twice: with the untranslated source, to learn which pieces it wants, and then with
    their translation. The file keeps its line ends."""

    def __init__(
        self, source: CutSource, existing: Existing, record: Record | None, resolve: Resolve
    ) -> None:
        self._source, self._record, self._resolve = source, record, resolve
        self.existing, text, cutter = existing, existing.text, source.cutter
        self._old, self._newline = None, None
        if text.strip():
            self._newline = found[0] if (found := LINE_END.search(text)) else None
            with existing.reading():
                self._old = cutter.cut(
                    cutter.prepared(text, source.text) if cutter.prepared else text
                )

    def merged(self, translation: str) -> tuple[bytes, Record, Decisions]:
        """The new file, given a fresh translation of at least the wanted pieces."""
        source, cutter = self._source, self._source.cutter
        fresh = source.counterparts(translation, self._newline)
        decisions = Decisions(cutter, self._resolve, source.prose, fresh)
        if not self._old:
            if translation != self.existing.text:
                decisions.changes.append(Change("missing", WHOLE_FILE))
            return translation.encode(), decisions.take(source.root)[1], decisions
        root, record = merge(decisions, source.root, self._old, self._record)
        assert root
        if (text := written(root)) == self.existing.text:
            return self.existing.data, record, decisions
        if decisions.wanted and cutter.fits and (reason := cutter.fits(self._old, source.root)):
            raise cannot_match(reason)
        text = cutter.mended(text, source.text) if cutter.mended else text
        self._check(text, root)
        if not decisions.changes:
            decisions.changes.append(Change("stale", "the markup"))
        return self.existing.encoded(text), record, decisions

    def _check(self, text: str, meant: Piece) -> None:
        try:
            is_sound = _outline(self._source.cutter.cut(text)) == _outline(meant)
        except RequestError:
            is_sound = False
        if not is_sound:
            raise cannot_match(
                "Its layout is so unlike its source's that the changes would break it. Make them "
                "by hand and give --resolve accept, or remove it to have it translated again."
            )


def _outline(piece: Piece) -> object:
    """A repeated key's number does not count, since it changes when one of them comes or goes."""
    return (
        re.sub(r"#\d+\Z", "", piece.key),
        piece.kind,
        piece.text,
        [*map(_outline, piece.children)],
    )

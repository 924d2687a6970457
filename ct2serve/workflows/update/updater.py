"""Updating or checking the files of a run, one at a time."""

import asyncio
import contextlib
import dataclasses
import shutil
import sys
from pathlib import Path
from typing import NamedTuple, Self

from ct2serve.bundle.errors import UserError, quoted
from ct2serve.bundle.language_tags import standard_tag
from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.file_progress import Progress, Totals
from ct2serve.core.files import SourceFile, write_translation
from ct2serve.formats.document import WHOLE_FILE, FileOptions
from ct2serve.formats.locales import is_language, same_language
from ct2serve.formats.pieces import WHOLE, cutter_for, has_pieces
from ct2serve.keywords import Resolve
from ct2serve.text.pieces import Piece
from ct2serve.workflows.translate.output import is_regular
from ct2serve.workflows.update.decisions import Change, Decisions
from ct2serve.workflows.update.records import Record, checksum
from ct2serve.workflows.update.revision import Existing, Revision
from ct2serve.workflows.update.source import CutSource, untranslated
from ct2serve.workflows.update.state import (
    STATE_FILE,
    FileRecord,
    State,
    content_checksum,
    draft_of,
    file_checksum,
    open_draft,
)

__all__ = ["Change", "FileUpdate", "Files", "Updater"]


class Files(NamedTuple):
    source: Path
    output: Path
    home: Path  # the folder in which a new state file is made


class FileUpdate(NamedTuple):
    changes: tuple[Change, ...]
    is_written: bool
    totals: Totals
    translated: int  # how many pieces went to the translator, or would


class _Job(NamedTuple):
    """One translation, as it was found."""

    files: Files
    state: State
    earlier: FileRecord | None
    checksum: str  # of the output
    languages: tuple[str | None, str | None]

    @property
    def record(self) -> Record | None:
        return self.earlier.content if self.earlier else None

    def finish(self, content: Record, has_draft: bool) -> None:
        state, (source, output, _) = self.state, self.files
        record = FileRecord(
            source=state.name_of(source),
            source_lang=self.languages[0],
            target_lang=self.languages[1],
            content=content,
        )
        if has_draft:
            state.replace(output, self.checksum, record)
        else:
            state.files[state.name_of(output)] = record
            draft_of(output).unlink(missing_ok=True)  # a killed run may have left one


class Updater:
    """The state files are written when it is left. `state` names one for all the files."""

    def __init__(
        self, state: Path | None = None, resolve: Resolve = "keep", is_check: bool = False
    ) -> None:
        self._named, self._resolve, self._is_check = state, resolve, is_check
        self._states: dict[Path, State] = {}
        self._closing = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    async def update(
        self, translator: BlockTranslator, source: SourceFile, files: Files, progress: Progress
    ) -> FileUpdate:
        options = translator.file_options
        job = await asyncio.to_thread(self._job, files, options.source, options.target)
        if not (read := await asyncio.to_thread(self._read, job, source, options)):
            decisions, record = await asyncio.to_thread(self._whole, job, source)
            totals = Totals()
            if decisions.wanted:
                with open_draft(files.output) as draft:
                    totals = await write_translation(translator, source, draft, progress)
                written = _as_piece(file_checksum(draft_of(files.output)))
                record = record.changed(translation=checksum(written))
            job.finish(record, has_draft=bool(decisions.wanted))
            return _told(decisions, progress, bool(decisions.wanted), totals)
        cut, revision, totals = read
        data, record, decisions = await asyncio.to_thread(revision.merged, cut.text)
        if decisions.wanted:
            translation = await cut.translate(decisions.wanted, translator, progress)
            data, record, decisions = await asyncio.to_thread(revision.merged, translation)
        if is_written := not job.checksum or data != revision.existing.data:
            with open_draft(files.output) as draft:
                draft.write(data)
        job.finish(record, has_draft=is_written)
        return _told(decisions, progress, is_written, totals)

    def check(
        self,
        source: SourceFile,
        files: Files,
        source_lang: str | None,
        target_lang: str | None,
        progress: Progress,
    ) -> FileUpdate:
        """What `update` would do. A language that is not given is that of the last update."""
        named = (each and standard_tag(each) for each in (source_lang, target_lang))
        job = self._job(files, *named)
        source_lang, target_lang = job.languages
        if not job.checksum:
            return FileUpdate((Change("missing", WHOLE_FILE),), False, Totals(), 0)
        if not target_lang:
            raise UserError(f"No update has recorded the language of {files.output}. Name it.")
        options = FileOptions(target_lang, source_lang, max_characters=sys.maxsize)
        if not (read := self._read(job, source, options)):
            return _told(self._whole(job, source)[0], progress, False, Totals())
        cut, revision, totals = read
        return _told(revision.merged(cut.text)[2], progress, False, totals)

    def copy(self, files: Files, progress: Progress) -> FileUpdate:
        """A file that is not translated. A person may have put another in the copy's place."""
        job = self._job(files, None, None)
        source = _as_piece(file_checksum(files.source))
        decisions, record = self._decide(job, source, is_prose=False)
        is_written = record.by == "copy" and bool(decisions.changes) and not self._is_check
        if is_written:
            with files.source.open("rb") as content, open_draft(files.output) as draft:
                shutil.copyfileobj(content, draft)
        if not self._is_check:
            job.finish(record, has_draft=is_written)
        return _told(decisions, progress, is_written, Totals())

    def orphans(self, output_folder: Path) -> list[Path]:
        """The folder's translations whose source is gone. Once they are too, they are forgotten."""
        found, folder = [], output_folder.resolve()
        for state in self._states.values():
            for name, record in list(state.files.items()):
                output = state.path_of(name)
                if output.is_relative_to(folder) and not state.path_of(record.source).exists():
                    if output.exists():
                        found.append(output_folder / output.relative_to(folder))
                    else:
                        del state.files[name]
        return found

    def _job(self, files: Files, source_lang: str | None, target_lang: str | None) -> _Job:
        if not is_regular(files.output):
            raise UserError(f"{files.output} cannot be updated, since it is no regular file.")
        state = self._state_for(files)
        if not self._is_check:
            state.lock()
        found = file_checksum(files.output)
        if earlier := state.files.get(state.name_of(files.output)) if found else None:
            _check_same_job(state, earlier, files, target_lang)
            is_named = source_lang and is_language(source_lang)
            source_lang = source_lang if is_named else earlier.source_lang
            target_lang = target_lang or earlier.target_lang
        return _Job(files, state, earlier, found, (source_lang, target_lang))

    def _state_for(self, files: Files) -> State:
        """The nearest state file above the output that knows it, or else the one at its home."""
        if self._named:
            return self._state(self._named)
        for folder in (files.output.parent.resolve() / files.output.name).parents:
            if State.exists(folder / STATE_FILE):
                state = self._state(folder / STATE_FILE)
                if state.name_of(files.output) in state.files:
                    return state
        return self._state(files.home / STATE_FILE)

    def _state(self, path: Path) -> State:
        if (path := path.resolve()) not in self._states:
            self._states[path] = self._closing.enter_context(contextlib.closing(State(path)))
        return self._states[path]

    def _read(
        self, job: _Job, source: SourceFile, options: FileOptions
    ) -> tuple[CutSource, Revision, Totals] | None:
        """None for a file that cannot be cut into pieces."""
        if not has_pieces(source.suffix):
            return None
        existing = Existing(job.files.output, source.suffix)
        (document,) = source.read(dataclasses.replace(options, existing=existing.text))
        if not (cutter := cutter_for(source.suffix, document, text := untranslated(document))):
            return None
        cut = CutSource(document, text, cutter)
        return cut, Revision(cut, existing, job.record, self._resolve), Totals().plus(document)

    def _whole(self, job: _Job, source: SourceFile) -> tuple[Decisions, Record]:
        source.content.seek(0)
        piece = _as_piece(content_checksum(source.content))
        source.content.seek(0)
        return self._decide(job, piece, is_prose=True)

    def _decide(self, job: _Job, source: Piece, is_prose: bool) -> tuple[Decisions, Record]:
        """A file in any other format is one piece."""
        decisions = Decisions(WHOLE, self._resolve, [id(source)] * is_prose, {id(source): source})
        if not job.checksum:
            return decisions, decisions.replace(source, None, Change("missing", WHOLE_FILE)).record
        old = _as_piece(job.checksum)
        return decisions, decisions.whole(source, old, job.record, WHOLE_FILE).record


def _as_piece(of_file: str) -> Piece:
    """A whole file, which is known by its checksum."""
    return Piece(text=of_file)


def _told(decisions: Decisions, progress: Progress, is_written: bool, totals: Totals) -> FileUpdate:
    for warning in decisions.warnings:
        progress.warned(warning)
        progress.listed(warning)
    return FileUpdate(tuple(decisions.changes), is_written, totals, len(decisions.wanted))


def _check_same_job(state: State, earlier: FileRecord, files: Files, target: str | None) -> None:
    """A mistyped command must not empty or mix a translation. A source may have been renamed."""
    way_out = f"Name another output, or remove this one's entry from {state.path}."
    source, old = state.path_of(earlier.source), earlier.target_lang
    if source.exists() and not source.samefile(files.source):
        raise UserError(f"{files.output} is the translation of {source}. {way_out}")
    if old and target and old != target and not same_language(old, target):
        raise UserError(f"{files.output} is a translation into {quoted(old)}. {way_out}")

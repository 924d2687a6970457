"""The translator for programs that use asyncio."""

import asyncio
import contextlib
import functools
import io
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, Unpack, cast, overload

from ct2serve.arguments import Arguments
from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.columns import Cell, is_column, read_texts, require_unicode, translate_column
from ct2serve.core import lifetime
from ct2serve.core.config.schema import Config
from ct2serve.core.fields import FileFields, QualityFields, RecordFields, TextFields
from ct2serve.core.file_progress import FileWarning, Progress
from ct2serve.core.files import SourceFile, open_translator, translate_documents, translate_file
from ct2serve.core.local import open_service
from ct2serve.core.options import Translation
from ct2serve.core.service import Service
from ct2serve.formats import format_named, local_format, suffix_of
from ct2serve.formats.document import BAD_RECORD
from ct2serve.keywords import FileKeywords, RecordKeywords, RunKeywords, StrPath, TextKeywords
from ct2serve.text.review import Review
from ct2serve.workflows.translate.calls import Call, RunFields, checked, footprint_of_call
from ct2serve.workflows.translate.footprint import INPUT
from ct2serve.workflows.translate.item import ItemOutcome
from ct2serve.workflows.translate.items import open_languages, translate_items
from ct2serve.workflows.translate.output import written_whole
from ct2serve.workflows.translate.result import RunResult
from ct2serve.workflows.translate.targets import has_lang
from ct2serve.workflows.update.updater import Change

log = logging.getLogger("ct2serve")

T = TypeVar("T")
_OF_UPDATES = ("update", "resolve", "state")


@dataclass(frozen=True)
class TranslatedFile:
    path: Path
    characters: int  # of the source's text
    warnings: tuple[FileWarning, ...]  # each has a code, a message and a location
    skipped_texts: int = 0  # those that `skip`, or in a document `fields`, left out
    skipped_characters: int = 0
    changes: tuple[Change, ...] = ()  # that an update made; each has a kind and a location
    is_written: bool = True  # false if an update had nothing to change

    @property
    def bad_records(self) -> int:
        """How many records of a dataset were kept as they were. Each has a warning."""
        return sum(warning.code == BAD_RECORD for warning in self.warnings)


class _Models:
    """The models that a translator has open in one process."""

    def __init__(self) -> None:
        self.service: Service | None = None
        self.fingerprint: str | None = None  # of their files, when they were opened
        self.opening = asyncio.Lock()
        self.updating = asyncio.Lock()  # two updates may share a state file, so they take turns
        self.resources = contextlib.AsyncExitStack()


class AsyncTranslator:
    """Translates with one bundle, or with all the models of a models.yaml.

        async with ct2serve.AsyncTranslator("models/en-de") as translator:
            result = await translator.translate("The gate is open.")

    For a bundle, `settings` are the keys of a model in models.yaml, such as `device="cpu"`.
    `checker` is the bundle of a checker, which catches sentences that the model made up.
    `cpu_threads` is the most cores that its models use together; by default, all.
    The models load when it is entered, or else at its first call. Use it from one event loop.
    Calls that overlap share batches. A pickled copy or a forked child loads models of its own.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        checker: StrPath | None = None,
        cpu_threads: int | None = None,
        **settings: Any,
    ) -> None:
        if cpu_threads is not None:
            settings["cpu_threads"] = cpu_threads
        self._config: Config | None  # a copy reads it when it opens
        self._arguments, self._config = Arguments.checked(
            Path(path), Path(checker) if checker else None, settings
        )
        self._closed = False
        self._models = lifetime.ProcessLocal(_Models)

    def __getstate__(self) -> tuple[dict[str, Any], list[str]]:
        """The fingerprints are for those who cache by a hash of the pickle, as `datasets` does.

        There are two if the files have changed since the models were opened, because this
        translator then answers with the old ones, and its copy with the new.
        """
        now = self._arguments.fingerprint()
        fingerprints = sorted({now, self._models.get().fingerprint or now})
        return vars(self) | {"_config": None, "_models": None}, fingerprints

    def __setstate__(self, state: tuple[dict[str, Any], list[str]]) -> None:
        vars(self).update(state[0], _models=lifetime.ProcessLocal(_Models))

    async def __aenter__(self) -> Self:
        await self._opened()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Free the models, once the sentences that they are working on are done."""
        self._closed = True
        models = self._models.get()
        async with models.opening:
            await models.resources.aclose()
            models.service = None

    # A string is also an iterable of strings. It matches the first overload, as is meant.
    @overload
    async def translate(self, text: str, **options: Unpack[TextKeywords]) -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    async def translate(self, text: None, **options: Unpack[TextKeywords]) -> None: ...
    @overload
    async def translate(
        self, text: Iterable[str], **options: Unpack[TextKeywords]
    ) -> list[Translation]: ...
    @overload
    async def translate(
        self, text: Iterable[Cell], **options: Unpack[TextKeywords]
    ) -> list[Translation | None]: ...
    async def translate(
        self, text: Iterable[Cell] | None, **options: Unpack[TextKeywords]
    ) -> Translation | Sequence[Translation | None] | None:
        """The translation of one text, or of each of several. `options` are a request's fields.

        Several may be a column of Arrow, pandas, NumPy or `datasets`. A null gives None.
        """
        chosen = checked(TextFields, {**options, "text": []}).options()
        texts = read_texts(text)
        service = await self._opened()
        if is_column(text):
            return await translate_column(texts, lambda some: service.translate(some, chosen))
        results = await service.translate([each for each in texts if each is not None], chosen)
        return results[0] if results else None

    async def quality(
        self, pairs: Iterable[tuple[str, str]], *, source: str, target: str
    ) -> list[Review]:
        """The `quality` and `warnings` of each pair of a text and anybody's translation of it."""
        given = [{"text": text, "translation": translation} for text, translation in pairs]
        fields = checked(QualityFields, {"pairs": given, "source": source, "target": target})
        for index, pair in enumerate(fields.texts):
            require_unicode("".join(pair), f"The pair at index {index}")
        return await (await self._opened()).review(fields.texts, source, target)

    async def translate_records(self, batch: T, **options: Unpack[RecordKeywords]) -> T:
        """A batch of records with its `fields` translated, as a new batch of the same kind.

        It is an Arrow table, a pandas DataFrame or a mapping of columns. Bad records are logged,
        and so are warnings, unless `details` names a field for them.
        """
        from ct2serve.formats.records.batch import BatchInMemory  # imports pyarrow

        fields = checked(RecordFields, options)
        records = fields.records()
        translator = await open_translator(await self._opened(), fields.options(), records)
        held = BatchInMemory(batch, replace(translator.file_options, records=records))
        logger = _Logger(only_bad_records=bool(records.details))
        await translate_documents(translator, held.documents(), io.BytesIO(), logger)
        return cast(T, held.result())

    async def translate_file(
        self,
        path: StrPath,
        output: StrPath,
        *,
        format: str | None = None,
        **options: Unpack[FileKeywords],
    ) -> TranslatedFile:
        """Translate a file. `output` appears once it is whole.

        `format`, such as "txt", takes the place of the file's extension. With `update=True`, only
        what has changed is translated, and people's corrections in `output` are kept.
        """
        path, output = Path(path), Path(output)
        given = {key: value for key, value in options.items() if key not in _OF_UPDATES or value}
        if has_lang(output) or given.keys() & _OF_UPDATES:
            return await self._update_file(path, given | {"output": output, "format": format})
        fields = checked(FileFields, given)
        suffix, notice = local_format(format_named(format) if format else suffix_of(path))
        service, collector = await self._opened(), _Collector()
        others = footprint_of_call(Path(self._arguments.path), service.models.config, fields)
        await asyncio.to_thread(others.reads(INPUT, path).writes("the translation", output).check)
        if notice:
            collector.warned(FileWarning(notice.code, notice.message, "the file"))
        with _files(path, output) as (content, written):
            source = fields.applied_to(
                SourceFile(content, str(path), suffix, output_name=output.name)
            )
            totals = await translate_file(service, source, written, fields.options(), collector)
        skipped = totals.skipped.texts, totals.skipped.characters
        return TranslatedFile(output, totals.characters, tuple(collector.warnings), *skipped)

    async def translate_files(
        self, paths: StrPath | Iterable[StrPath], **options: Unpack[RunKeywords]
    ) -> RunResult:
        """Translate files and folders as the command does, into one language or several.

        Name an `output` for one file, or else an `output_dir`. `{lang}` in either stands for each
        `target`. A file or language that fails does not stop the rest, and the result says so.
        """
        call, outcomes = await self._run({**options, "paths": paths})
        return call.result(outcomes)

    async def _update_file(self, path: Path, keywords: Mapping[str, Any]) -> TranslatedFile:
        _, (done,) = await self._run({**keywords, "paths": path}, is_one_file=True)
        assert done.totals
        characters, (texts, skipped, _) = done.totals
        counts = characters, done.warnings, texts, skipped
        return TranslatedFile(done.item.paths[1], *counts, done.changes, done.is_written)

    async def _run(
        self, keywords: Mapping[str, Any], is_one_file: bool = False
    ) -> tuple[Call, list[ItemOutcome]]:
        fields = checked(RunFields, keywords)
        call = await asyncio.to_thread(Call, fields, raises=is_one_file)
        if is_one_file and call.worklist.has_several_targets:
            raise BadRequest("invalid_request", "For several targets, call translate_files.")
        options = await asyncio.to_thread(call.options, fields.options())
        service, models = await self._opened(), Path(self._arguments.path)
        await asyncio.to_thread(call.check_footprint, models, service.models.config)
        opener = functools.partial(open_translator, service)
        translators = await open_languages(opener, options, call.settings.records, call)
        async with self._models.get().updating if fields.update else contextlib.nullcontext():
            return call, await translate_items(call.worklist, translators, call.settings, call)

    async def _opened(self) -> Service:
        models = self._models.get()
        async with models.opening:
            if self._closed:
                raise closed_error()
            if not models.service:
                lifetime.require_sound_process()
                config = self._config or await asyncio.to_thread(self._arguments.config)
                models.fingerprint = await asyncio.to_thread(self._arguments.fingerprint)
                models.service = await models.resources.enter_async_context(open_service(config))
            return models.service


def closed_error() -> BadRequest:
    return BadRequest("closed", "This translator has been closed. Make a new one.")


class _Collector(Progress):
    def __init__(self) -> None:
        self.warnings: list[FileWarning] = []

    def warned(self, warning: FileWarning) -> None:
        self.warnings.append(warning)


class _Logger(Progress):
    def __init__(self, only_bad_records: bool) -> None:
        self._only_bad_records = only_bad_records

    def warned(self, warning: FileWarning) -> None:
        if warning.code == BAD_RECORD or not self._only_bad_records:
            log.warning("In %s of the batch: %s", warning.location, warning.message)


@contextlib.contextmanager
def _files(source: Path, output: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The source, and a draft that takes the place of `output` if nothing is raised."""
    if not source.is_file():
        raise BadRequest("unknown_file", f"There is no file {source}.")
    if output.is_dir() or not output.parent.is_dir():
        raise UserError(f"{output} cannot be written. Expected a file in a folder that exists.")
    with source.open("rb") as content, written_whole(output.resolve()) as written:
        yield content, written

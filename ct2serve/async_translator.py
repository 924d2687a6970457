"""The translator for programs that use asyncio."""

import asyncio
import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, Unpack, overload

from pydantic import BaseModel, ValidationError

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.fields import FileFields, QualityFields, TextFields, refusal
from ct2serve.core.file_progress import FileWarning, Progress
from ct2serve.core.files import SourceFile, translate_file
from ct2serve.core.local import open_service, read_local_config
from ct2serve.core.options import Translation
from ct2serve.core.service import Service
from ct2serve.formats import local_format
from ct2serve.keywords import FileKeywords, TextKeywords
from ct2serve.text.review import Review

M = TypeVar("M", bound=BaseModel)
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class TranslatedFile:
    path: Path
    characters: int  # of the source's text
    warnings: tuple[FileWarning, ...]  # each has a code, a message and a location


class AsyncTranslator:
    """Translates with one bundle, or with all the models of a models.yaml.

        async with ct2serve.AsyncTranslator("models/en-de") as translator:
            result = await translator.translate("The gate is open.")

    For a bundle, `settings` are the keys of a model in models.yaml, such as `device="cpu"`.
    `checker` is the bundle of a checker, which catches sentences that the model made up.
    The models load when it is entered, or else at its first call. Use it from one event loop.
    Calls that overlap share batches.
    """

    def __init__(self, path: StrPath, *, checker: StrPath | None = None, **settings: Any) -> None:
        cache_size = ServerConfig.model_fields["cache_size"].default
        self._config = read_local_config(
            Path(path), settings, cache_size, Path(checker) if checker else None
        )
        self._service: Service | None = None
        self._closed = False
        self._opening = asyncio.Lock()
        self._resources = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._opened()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Free the models, once the sentences that they are working on are done."""
        self._closed = True
        async with self._opening:
            await self._resources.aclose()

    # A string is also an iterable of strings. It matches the first overload, as is meant.
    @overload
    async def translate(self, text: str, **options: Unpack[TextKeywords]) -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    async def translate(
        self, text: Iterable[str], **options: Unpack[TextKeywords]
    ) -> list[Translation]: ...
    async def translate(
        self, text: str | Iterable[str], **options: Unpack[TextKeywords]
    ) -> Translation | list[Translation]:
        """The translation of one text, or of each of several. `options` are a request's fields."""
        several = isinstance(text, Iterable) and not isinstance(text, str | bytes | Mapping)
        fields = _checked(TextFields, {**options, "text": list(text) if several else text})
        _require_unicode(fields.texts)
        results = await (await self._opened()).translate(fields.texts, fields.options())
        return results if several else results[0]

    async def quality(
        self, pairs: Iterable[tuple[str, str]], *, source: str, target: str
    ) -> list[Review]:
        """The `quality` and `warnings` of each pair of a text and anybody's translation of it."""
        given = [{"text": text, "translation": translation} for text, translation in pairs]
        fields = _checked(QualityFields, {"pairs": given, "source": source, "target": target})
        _require_unicode(text for pair in fields.texts for text in pair)
        return await (await self._opened()).review(fields.texts, source, target)

    async def translate_file(
        self, path: StrPath, output: StrPath, **options: Unpack[FileKeywords]
    ) -> TranslatedFile:
        """Translate a file in the format of its extension. `output` appears once it is whole."""
        fields, path, output = _checked(FileFields, options), Path(path), Path(output)
        suffix, notice = local_format(path.suffix)
        service, collector = await self._opened(), _Collector()
        if notice:
            collector.warned(FileWarning(notice.code, notice.message, "the file"))
        with _files(path, output) as (content, written):
            source = fields.applied_to(SourceFile(content, str(path), suffix))
            characters = await translate_file(service, source, written, fields.options(), collector)
        return TranslatedFile(output, characters, tuple(collector.warnings))

    async def _opened(self) -> Service:
        async with self._opening:
            if self._closed:
                raise BadRequest("closed", "This translator has been closed. Make a new one.")
            if not self._service:
                self._service = await self._resources.enter_async_context(
                    open_service(self._config)
                )
            return self._service


_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON cannot carry one, but a Python string can


def _require_unicode(texts: Iterable[str]) -> None:
    if any(map(_SURROGATE.search, texts)):
        raise BadRequest("invalid_request", "The text is not valid Unicode: it has a surrogate.")


class _Collector(Progress):
    def __init__(self) -> None:
        self.warnings: list[FileWarning] = []

    def warned(self, warning: FileWarning) -> None:
        self.warnings.append(warning)


def _checked(model: type[M], given: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(
            {
                name: dict(each) if isinstance(each, Mapping) else each
                for name, each in given.items()
            }
        )
    except ValidationError as error:
        raise refusal(error, model) from None


@contextlib.contextmanager
def _files(source: Path, output: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The source, and a draft that takes the place of `output` if nothing is raised."""
    if not source.is_file():
        raise BadRequest("unknown_file", f"There is no file {source}.")
    if output.is_dir() or not output.parent.is_dir():
        raise UserError(f"{output} cannot be written. Expected a file in a folder that exists.")
    if output.exists() and output.samefile(source):
        raise UserError(f"The output would replace the input, {source}. Name another file.")
    output = output.resolve()
    draft = output.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with source.open("rb") as content, draft.open("xb") as written:
            yield content, written
        if output.exists():
            shutil.copymode(output, draft)
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)

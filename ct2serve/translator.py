"""The translator for programs that do not use asyncio."""

import copy
import functools
import threading
import weakref
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from typing import Any, Self, TypeVar, Unpack, overload

from ct2serve.async_translator import AsyncTranslator, TranslatedFile, closed_error
from ct2serve.columns import Cell, is_column
from ct2serve.core import lifetime
from ct2serve.core.options import Translation
from ct2serve.keywords import FileKeywords, RecordKeywords, RunKeywords, StrPath, TextKeywords
from ct2serve.loop_thread import LoopThread, Stopped
from ct2serve.text.review import Review
from ct2serve.workflows.translate.result import RunResult

T = TypeVar("T")


class Translator:
    """Translates with one bundle, or with all the models of a models.yaml.

        with ct2serve.Translator("models/en-de") as translator:
            result = translator.translate("The gate is open.")

    For a bundle, `settings` are the keys of a model in models.yaml, such as `device="cpu"`.
    `checker` is the bundle of a checker, which catches sentences that the model made up.
    `cpu_threads` is the most cores that its models use together; by default, all.
    The models load at once. Any number of threads may call it, and their sentences share batches.
    It works on a thread of its own, so it may also be called inside a running event loop.
    A pickled copy or a forked child loads models of its own, at its first call.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        checker: StrPath | None = None,
        cpu_threads: int | None = None,
        **settings: Any,
    ) -> None:
        with lifetime.working():  # another thread's fork must not cut an import short
            self._translator = AsyncTranslator(
                path, checker=checker, cpu_threads=cpu_threads, **settings
            )
        self._closed = False
        self._prepare_thread()
        try:
            self._run(self._translator.__aenter__())
        except BaseException:
            self.close()
            raise

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_thread": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # After `copy.copy`, the state still holds the original's own `_translator`.
        vars(self).update(state, _translator=copy.copy(state["_translator"]))
        self._prepare_thread()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the models, once the calls that are under way have returned.

        It waits for that, unless one of those calls is a daemon thread's.
        """
        self._closed = True
        self._thread.get().stop()

    # A string is also an iterable of strings. It matches the first overload, as is meant.
    @overload
    def translate(self, text: str, **options: Unpack[TextKeywords]) -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: None, **options: Unpack[TextKeywords]) -> None: ...
    @overload
    def translate(
        self, text: Iterable[str], **options: Unpack[TextKeywords]
    ) -> list[Translation]: ...
    @overload
    def translate(
        self, text: Iterable[Cell], **options: Unpack[TextKeywords]
    ) -> list[Translation | None]: ...
    def translate(
        self, text: Iterable[Cell] | None, **options: Unpack[TextKeywords]
    ) -> Translation | Sequence[Translation | None] | None:
        """The translation of one text, or of each of several. `options` are a request's fields.

        Several may be a column of Arrow, pandas, NumPy or `datasets`. A null gives None.
        """
        if is_column(text):
            text = list(text)  # the caller's generator must run on the caller's thread
        return self._run(self._translator.translate(text, **options))

    def quality(
        self, pairs: Iterable[tuple[str, str]], *, source: str, target: str
    ) -> list[Review]:
        """The `quality` and `warnings` of each pair of a text and anybody's translation of it."""
        return self._run(self._translator.quality(list(pairs), source=source, target=target))

    def translate_records(self, batch: T, **options: Unpack[RecordKeywords]) -> T:
        """A batch of records with its `fields` translated, as a new batch of the same kind.

        It is an Arrow table, a pandas DataFrame or a mapping of columns. Bad records are logged,
        and so are warnings, unless `details` names a field for them.
        """
        return self._run(self._translator.translate_records(batch, **options))

    def translate_file(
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
        return self._run(self._translator.translate_file(path, output, format=format, **options))

    def translate_files(
        self, paths: StrPath | Iterable[StrPath], **options: Unpack[RunKeywords]
    ) -> RunResult:
        """Translate files and folders as the command does, into one language or several.

        Name an `output` for one file, or else an `output_dir`. `{lang}` in either stands for each
        `target`. A file or language that fails does not stop the rest, and the result says so.
        """
        if isinstance(paths, Iterator):
            paths = list(paths)  # the caller's generator must run on the caller's thread
        return self._run(self._translator.translate_files(paths, **options))

    def _prepare_thread(self) -> None:
        self._thread = lifetime.ProcessLocal(functools.partial(LoopThread, self._translator.close))
        weakref.finalize(self, _close_dropped, self._thread).atexit = False

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        if self._closed:
            work.close()
            raise closed_error()
        try:
            return self._thread.get().run(work)
        except Stopped:
            raise closed_error() from None


def _close_dropped(thread: lifetime.ProcessLocal[LoopThread]) -> None:
    """The garbage collector runs on any thread. Ours are daemons, and cannot wait for their end."""
    thread.get().stop(wait=not threading.current_thread().daemon)

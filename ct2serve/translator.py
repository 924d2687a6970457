"""The translator for programs that do not use asyncio."""

import asyncio
import concurrent.futures
import threading
import weakref
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any, Self, TypeVar, Unpack, overload

from ct2serve.async_translator import AsyncTranslator, StrPath, TranslatedFile
from ct2serve.bundle.errors import BadRequest
from ct2serve.core.options import Translation
from ct2serve.keywords import FileKeywords, TextKeywords
from ct2serve.text.review import Review

T = TypeVar("T")


class Translator:
    """Translates with one bundle, or with all the models of a models.yaml.

        with ct2serve.Translator("models/en-de") as translator:
            result = translator.translate("The gate is open.")

    For a bundle, `settings` are the keys of a model in models.yaml, such as `device="cpu"`.
    `checker` is the bundle of a checker, which catches sentences that the model made up.
    The models load at once. Any number of threads may call it, and their sentences share batches.
    It works on a thread of its own, so it may also be called inside a running event loop.
    """

    def __init__(self, path: StrPath, *, checker: StrPath | None = None, **settings: Any) -> None:
        self._translator = AsyncTranslator(path, checker=checker, **settings)
        self._thread = _LoopThread(self._translator.close)
        # This also closes a translator that is dropped, or still open when the program ends.
        self._close = weakref.finalize(self, self._thread.stop)
        try:
            self._thread.run(self._translator.__aenter__())
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the models, once the calls that are under way have returned."""
        self._close()

    # A string is also an iterable of strings. It matches the first overload, as is meant.
    @overload
    def translate(self, text: str, **options: Unpack[TextKeywords]) -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, text: Iterable[str], **options: Unpack[TextKeywords]
    ) -> list[Translation]: ...
    def translate(
        self, text: str | Iterable[str], **options: Unpack[TextKeywords]
    ) -> Translation | list[Translation]:
        """The translation of one text, or of each of several. `options` are a request's fields."""
        if isinstance(text, Iterator):
            text = list(text)  # the caller's generator must run on the caller's thread
        return self._thread.run(self._translator.translate(text, **options))

    def quality(
        self, pairs: Iterable[tuple[str, str]], *, source: str, target: str
    ) -> list[Review]:
        """The `quality` and `warnings` of each pair of a text and anybody's translation of it."""
        return self._thread.run(self._translator.quality(list(pairs), source=source, target=target))

    def translate_file(
        self, path: StrPath, output: StrPath, **options: Unpack[FileKeywords]
    ) -> TranslatedFile:
        """Translate a file in the format of its extension. `output` appears once it is whole."""
        return self._thread.run(self._translator.translate_file(path, output, **options))


class _LoopThread:
    """An event loop on a thread of its own, which runs coroutines for other threads."""

    def __init__(self, last: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """`last` runs when it is stopped, after all that was handed to it."""
        self._loop = asyncio.new_event_loop()
        self._last = last
        self._lock = threading.Lock()
        self._stopping = False
        self._calls: set[concurrent.futures.Future[Any]] = set()
        self._thread = threading.Thread(target=self._work, name="ct2serve", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._stopping:
                work.close()
                raise BadRequest("closed", "This translator has been closed. Make a new one.")
            self._calls.add(call := asyncio.run_coroutine_threadsafe(work, self._loop))
        try:
            return call.result()
        finally:
            call.cancel()  # after Ctrl-C, the work must not go on
            with self._lock:
                self._calls.discard(call)

    def stop(self) -> None:
        self._stopping = True
        if threading.current_thread() is self._thread:  # the garbage collector runs on any thread
            self._loop.stop()
            return
        with self._lock:
            calls = list(self._calls)
        concurrent.futures.wait(calls)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _work(self) -> None:
        try:
            self._loop.run_forever()
            self._loop.run_until_complete(self._last())
        finally:
            self._loop.close()

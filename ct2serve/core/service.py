"""The one way to translate, for the server, the command line and the Python API."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from ct2serve.bundle.errors import BadRequest, Unavailable, quoted
from ct2serve.bundle.language_tags import parse
from ct2serve.core import detection, planning
from ct2serve.core.admission import cost_of
from ct2serve.core.checking import Checking, holding_checker, require_checker
from ct2serve.core.config.resources import Resources
from ct2serve.core.config.schema import CHECKER, Limits
from ct2serve.core.detection import Guess
from ct2serve.core.detector import Detector
from ct2serve.core.hops import task_for
from ct2serve.core.limits import check_growth, check_options, check_size, glossary_size, may_outgrow
from ct2serve.core.meter import UNWATCHED, Meter
from ct2serve.core.metrics import Observer
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.source import ModelSource
from ct2serve.core.options import Options, Piece, Translation
from ct2serve.core.plan_runner import PlanRunner
from ct2serve.core.planning import Plan
from ct2serve.text.memory import Memory
from ct2serve.text.notices import Notice
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.review import Review, review
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task
from ct2serve.text.unit import Result, Unit

T = TypeVar("T")

_DETECTOR = ""  # detection has its own allowance in admission, under a name that no model has
_INLINE_TERMS = 50  # a larger glossary is compiled off the event loop

TaskFor = Callable[[str, str], Task]  # takes a source and a target, as the model spells them


class Account(Protocol):
    """Whoever pays for a request."""

    async def spend_characters(self, count: int) -> None:
        """Raise a `RequestError` to refuse them."""


class Service:
    """Translates texts with the models of a source. Use it from one event loop:

        translations = await service.translate(["The gate is open."], Options(target="de"))

    A request is checked against the limits, routed to a model, admitted to that model's queue and
    held to its deadline. What goes wrong is raised as a `RequestError`.
    """

    def __init__(
        self, source: ModelSource, resources: Callable[[], Resources], observer: Observer
    ) -> None:
        self._resources = resources  # gives those of the latest reload
        self._source, self._observer = source, observer
        self._runner = PlanRunner(source, observer)
        self._detector = Detector()

    @property
    def models(self) -> Catalog:
        return self._source.catalog

    @property
    def limits(self) -> Limits:
        return self._source.catalog.config.server.limits

    async def translate(
        self, texts: Sequence[str], options: Options, account: Account | None = None
    ) -> list[Translation]:
        """One translation for each text, in order."""
        options = await self.with_memory(options)
        plans = await self._plans(texts, options)
        if not options.detects_source and (cached := self._runner.cached(plans, texts, options)):
            if account:
                await account.spend_characters(sum(map(len, texts)))
            return cached
        async with self._admitted(_models_of(plans), texts, account, glossary_size(options)):
            async with self._deadline():
                units = [Unit(text, options.format) for text in texts]
                results = await self._runner.results(
                    plans, units, await self._prepared(texts, options)
                )
            pairs = zip(results, plans, strict=True)
            return [self._runner.translation(result, plan, options) for result, plan in pairs]

    async def stream(
        self,
        texts: Sequence[str],
        options: Options,
        send: Callable[[Piece], Awaitable[None]],
        account: Account | None = None,
    ) -> None:
        """As `translate`, but `send` is given each next piece as soon as it is done.

        The model does not wait for `send`, so a slow reader holds only its place in admission, and
        that only until the deadline.
        """
        if options.alternatives:
            message = "Alternatives are made for a whole text, so they cannot be streamed."
            raise BadRequest("invalid_option", message)
        options = await self.with_memory(options)
        plans = await self._plans(texts, options)
        pieces: asyncio.Queue[Piece | None] = asyncio.Queue()
        async with self._admitted(_models_of(plans), texts, account, glossary_size(options)):
            work = asyncio.create_task(self._stream_plans(plans, texts, options, pieces.put_nowait))
            work.add_done_callback(lambda _: pieces.put_nowait(None))
            try:
                async with self._deadline():
                    while piece := await pieces.get():
                        await send(piece)
                    await work
            finally:
                work.cancel()
                await asyncio.gather(work, return_exceptions=True)

    async def translate_units(
        self,
        units: Sequence[Unit],
        options: Options,
        context: Sequence[str],
        meter: Meter = UNWATCHED,
    ) -> list[tuple[Result, tuple[Notice, ...]]]:
        """The result of each of some units of a file, and all its warnings. `context` shows the
        file's language.

        A file has limits of its own and sends little at a time, so a busy model delays its units
        and never refuses them. They have no deadline either: a book's chapter is one unit.
        """
        if any(unit.format != "text" for unit in units):
            self.check(replace(options, format="xml"))
        texts = [unit.text for unit in units]
        options = await self.with_memory(options)
        plans = await self._plans(texts, options, context)
        prepared = await self._prepared(texts, options)
        results = await self._runner.results(plans, units, prepared, meter)
        pairs = zip(results, plans, strict=True)
        return [(result, self._runner.warnings(result, plan)) for result, plan in pairs]

    async def run(
        self,
        name: str,
        texts: Sequence[str],
        steps: Callable[[TaskFor], Steps[T]],
        account: Account | None = None,
    ) -> T:
        """Run a protocol's own pipeline over `texts`, under the same limits as `translate`."""
        check_size(texts, Options(), self.limits)
        admitted = self._admitted([name], texts, account)
        async with (
            admitted,
            self._deadline(),
            holding_checker(self._source) as checking,
            self._runner.holding(name) as model,
        ):
            own = steps(lambda source, target: task_for(model, source, target, checking))
            return await model.run(own, cost_of(texts), checking.model)

    async def review(
        self,
        pairs: Sequence[tuple[str, str]],
        source: str,
        target: str,
        account: Account | None = None,
    ) -> list[Review]:
        """Judge each pair of a text and its translation, which are in these two languages."""
        require_checker(self.models)
        for code in (source, target):
            if not parse(code):
                message = f"{quoted(code)} is not a language's code, such as de or pt-BR."
                raise BadRequest("unsupported_language", message)
        texts = [text + translation for text, translation in pairs]
        check_size(texts, Options(), self.limits)
        admitted = self._admitted([CHECKER], texts, account)
        async with admitted, self._deadline(), self._runner.holding(CHECKER) as model:
            checker = Checking(self.models.config.checker, model).for_pair(source, target)
            steps = gather(review(*pair, (source, target), checker) for pair in pairs)
            reviews = await model.run(steps, cost_of(texts), model)
        for notice in (notice for each in reviews for notice in each.warnings):
            self.count_warning(CHECKER, notice.code)
        return reviews

    async def detect(
        self, texts: Sequence[str], offered: Sequence[str], account: Account | None = None
    ) -> list[Guess]:
        """The languages of `offered`, by how likely it is that the texts are in each."""
        check_size(texts, Options(), self.limits)
        sample = detection.sample(texts)
        async with self._admitted([_DETECTOR], [sample], account), self._deadline():
            return await self._detector.rank(texts, offered)

    def check(self, options: Options) -> None:
        """Raise what is wrong with the options, apart from their languages."""
        check_options(options, self.limits)
        if options.quality:
            require_checker(self.models)
        if isinstance(options.glossary, str):
            self._resources().glossary(options.glossary)
        if options.model == CHECKER and self.models.checker:
            raise BadRequest("unknown_model", "The checker is no model that translates.")
        if options.model is not None:
            self._require_usable(options.model)

    async def with_memory(self, options: Options) -> Options:
        """The options with the memory itself in place of its name, so no reload can change it."""
        if options.memory is not None and options.raw:
            message = "raw gives the model's own output, so it takes no memory."
            raise BadRequest("invalid_option", message)
        if options.memory is None or isinstance(options.memory, Memory):
            return options
        return replace(options, memory=await self._resources().memory(options.memory))

    async def compiled(self, options: Options) -> Options:
        """The options with their glossary and memory ready for use, as a file needs only once."""
        options = await self.with_memory(options)
        terms = options.glossary
        if terms is None or isinstance(terms, Glossary):
            return options
        if not terms:
            glossary = None
        elif isinstance(terms, str):
            glossary = self._resources().glossary(terms)
        elif len(terms) <= _INLINE_TERMS:
            glossary = Glossary(terms)
        else:
            glossary = await asyncio.to_thread(Glossary, terms)
        return replace(options, glossary=glossary)

    async def load(self, name: str) -> None:
        (await self._source.acquire(name)).release()

    async def unload(self, name: str) -> None:
        await self._source.unload(name)

    def count_warning(self, model: str | None, code: str) -> None:
        """For a warning that a protocol adds itself."""
        self._observer.warned(model, code)

    def _require_usable(self, name: str) -> None:
        if error := self.models.by_name(name).error:
            raise error

    @contextlib.asynccontextmanager
    async def _admitted(
        self, models: Collection[str], texts: Sequence[str], account: Account | None, extra: int = 0
    ) -> AsyncIterator[None]:
        for name in models:
            if name != _DETECTOR:
                self._require_usable(name)
        leave = await self._source.admit(models, cost_of(texts) + extra)
        try:
            if account and models:
                await account.spend_characters(sum(map(len, texts)))
            yield
        finally:
            leave()

    @contextlib.asynccontextmanager
    async def _deadline(self) -> AsyncIterator[None]:
        seconds = self.limits.request_timeout
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise Unavailable(
                "deadline_passed",
                f"The translation took longer than request_timeout, {seconds:g} s. "
                "Send less text at once.",
            ) from None

    async def _plans(
        self, texts: Sequence[str], options: Options, file: Sequence[str] | None = None
    ) -> list[Plan]:
        """Check a request, and find each text's way. `file` is the context of a file's units."""
        if file is None:
            check_size(texts, options, self.limits)
        self.check(options)
        if not options.detects_source:
            plan = planning.for_named_source(self.models.router, options.source, options)
            return [plan] * len(texts)
        if file is not None:
            return await self._detector.plans(self.models.router, texts, options, file or texts)
        async with self._admitted([_DETECTOR], texts, None), self._deadline():
            return await self._detector.plans(self.models.router, texts, options, texts)

    async def _stream_plans(
        self,
        plans: list[Plan],
        texts: Sequence[str],
        options: Options,
        put: Callable[[Piece], None],
    ) -> None:
        units = [Unit(text, options.format) for text in texts]
        await self._runner.stream(plans, units, await self._prepared(texts, options), put)

    async def _prepared(self, texts: Sequence[str], options: Options) -> Options:
        if options.glossary is None:
            return options
        options = await self.compiled(options)
        if may_outgrow(texts, options, limits := self.limits):
            await asyncio.to_thread(check_growth, texts, options, limits)
        return options


def _models_of(plans: list[Plan]) -> set[str]:
    return {hop.model for plan in plans for hop in plan.hops}

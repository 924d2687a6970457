"""The blocking part of loading a model: its weights, its tokenizers and a first translation."""

import dataclasses
import functools
from collections.abc import Sequence, Set

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import UNSTATED
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.daemon_pool import DaemonPool
from ct2serve.core.engine import budget, card_memory, idle_cores, runtime, warm_up
from ct2serve.core.engine.faults import explain, refuses_compute_type
from ct2serve.core.engine.host import Gpu
from ct2serve.core.engine.placement import choose_compute_type, place
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.runner import LoneEngine
from ct2serve.core.models.folder import Folder
from ct2serve.text.steps import Decoding, Match, Translate

WARM_UP = "The house is small."

_TIMED_STEPS = 8
_CHECKER_BATCH_TOKENS = 4096


class ComputeTypeRefused(RuntimeError):
    """cuBLAS does not compute in this type on this card, though CTranslate2 offered it."""

    def __init__(self, compute_type: str, cause: BaseException) -> None:
        super().__init__(str(cause))
        self.compute_type = compute_type


class WarmEngine:
    """One model in the memory of its devices, which has shown that it works.

    Building it blocks, and raises if the model does not work. On a GPU, `placement` then holds a
    batch budget that was seen to fit, and that leaves room for the `neighbours`. At most
    `max_loaded` models, including this one, are loaded at once. The server and `selftest` both use
    this class.
    """

    def __init__(
        self,
        config: ModelConfig,
        folder: Folder,
        gpus: tuple[Gpu, ...],
        cpu_threads: int,
        neighbours: Sequence[budget.Neighbour] = (),
        max_loaded: int | None = None,
        avoided_types: Set[str] = frozenset(),
    ) -> None:
        assert folder.recipe
        self.folder = folder
        self.placement = placement = place(config, gpus, cpu_threads)
        self.lone: LoneEngine | None = None
        self._second: runtime.Ct2Engine | None = None
        self.decoding = Decoding(
            beam_size=config.beam_size,
            repetition_penalty=config.repetition_penalty,
            no_repeat_ngram_size=config.no_repeat_ngram_size,
            length_penalty=config.length_penalty,
        )
        self.shortlisted = _shortlisted_pairs(config, folder, bool(gpus))
        offered = runtime.compute_types(placement.gpus) - avoided_types
        self.compute_type = choose_compute_type(
            config.compute_type, *folder.precision, placement.device, offered
        )
        assert folder.header
        self._weight_bytes = budget.weight_bytes(folder.header, self.compute_type)
        with DaemonPool(1, "loader", nested=True) as beside:
            weights = beside.submit(
                runtime.Ct2Engine, folder.path, placement, self.compute_type, folder.is_checker
            )
            try:
                self.codecs = Codecs(folder.path, folder.recipe)
                for group in folder.languages:
                    self.codecs.check(group)
                self.first_codec = self.codecs.for_pair(*next(folder.languages[0].pairs()))
            except BaseException:
                if not weights.exception():
                    weights.result().close()
                raise
            self.translator = weights.result()
        try:
            self._warm_up()
            if gpus:
                card_memory.MONITOR.watch(placement.gpus)
                wanted = config.max_batch_tokens or self._estimate(gpus, neighbours, max_loaded)
                self.placement = dataclasses.replace(placement, max_batch_tokens=self._try(wanted))
        except BaseException as error:
            self.close()  # now, since the traceback would keep the weights on the card
            if refuses_compute_type(str(error)):
                raise ComputeTypeRefused(self.compute_type, error) from None
            raise

    def ask(self, text: str, codec: Codec, steps: int | None = None) -> Translate:
        """The engine's input for one sentence, with room for `steps` tokens or the usual number."""
        pieces = codec.pieces(text)[: self.folder.max_source_tokens - codec.overhead]
        source = tuple(codec.frame(pieces))
        limit = len(codec.target_prefix) + (steps or 2 * len(source) + 16)
        limit = min(limit, self.folder.max_target_tokens - 1)  # scoring adds an end token
        return Translate(source, codec.target_prefix, limit, self.decoding)

    def offer_idle_cores(self, wanted: bool | None, quota: CpuQuota, models: int) -> str | None:
        """Make a second copy for lone requests, as `self.lone`, if it is worth its memory.

        `models` is the number of models that share the memory. Returns a sentence for the log, or
        None if a second copy was never an option. It never raises, since the model works without
        that copy.
        """
        weights, memory = self._weight_bytes, idle_cores.memory_limit() // models
        threads, reason = idle_cores.choose(wanted, self.placement, quota.threads, weights, memory)
        if not threads:
            return reason
        placement = dataclasses.replace(self.placement, replicas=1, threads=threads)
        try:
            self._second = runtime.Ct2Engine(self.folder.path, placement, self.compute_type)
            self._second.run([ask := self._timed_ask()])
            usual, second = (
                functools.partial(idle_cores.seconds, engine, ask, quota, threads)
                for engine in (self.translator, self._second)
            )
            gain = None if wanted else idle_cores.gain(usual, second)
        except Exception as error:
            why = f"a second copy of its weights could not be made: {explain(error)}"
        else:
            if gain is None or gain >= idle_cores.CLEAR_GAIN:
                self.lone = LoneEngine(self._second, threads)
                return f"{reason} That was {gain:.2f} times as fast." if gain else reason
            why = f"a second copy on {threads} threads was only {gain:.2f} times as fast."
        self._close_second()
        return f"A lone request runs on {self.placement.threads} thread(s), because {why}"

    def close(self) -> None:
        """Free the weights and the tokenizers. No batch may be running."""
        self.translator.close()
        self.codecs.close()
        self._close_second()

    def _close_second(self) -> None:
        if self._second:
            self._second.close()
            self._second = None
        runtime.return_freed_memory()

    def _timed_ask(self) -> Translate:
        """A short sentence as a request would send it, whose output cannot end early."""
        codec = self.first_codec
        ask = self.ask(WARM_UP, codec, _TIMED_STEPS)
        listed = (codec.source, codec.target) in self.shortlisted
        return ask._replace(decoding=ask.decoding._replace(min_length=ask.limit, shortlist=listed))

    def _warm_up(self) -> None:
        """cuBLAS and the tokenizers fail only when first used, so translate once.

        On a GPU every replica translates, because its first batch also builds its own padded copy
        of the output layer. A shortage of memory halfway through would leave that copy wrong for
        good. If the shortage happens here, the load fails instead.
        """
        codec, placement = self.first_codec, self.placement
        replicas = placement.all_replicas if placement.gpus else 1
        answers = warm_up.on_every_replica(self.translator, [self.ask(WARM_UP, codec, 8)], replicas)
        if not all(codec.content(answer[0].tokens) for (answer,) in answers):
            raise UserError(
                f"Its warm-up translation held no text. With compute_type {self.compute_type} "
                "its numbers may overflow; try float32."
            )

    def _estimate(
        self, gpus: Sequence[Gpu], neighbours: Sequence[budget.Neighbour], max_loaded: int | None
    ) -> int:
        """The budget that should fit on the fullest of the cards."""
        assert self.folder.header
        shares = []
        for gpu in gpus:
            memory = card_memory.read(gpu.index)
            free = memory.free if memory else gpu.memory
            if gpu.share < 1:
                loaded = sum(n.weights for n in neighbours if n.loaded and gpu.index in n.cards)
                free = min(free, int(gpu.memory * gpu.share) - self._weight_bytes - loaded)
            shares.append(budget.share_of_card(gpu.index, free, neighbours, max_loaded))
        token_bytes = budget.bytes_per_token(self.folder.header, self.compute_type)
        fitting = budget.tokens_that_fit(min(shares), self.placement.replicas, token_bytes)
        return min(fitting, self.placement.max_batch_tokens)

    def _try(self, tokens: int) -> int:
        return warm_up.proven_budget(
            self.translator,
            self.placement.all_replicas,
            self.ask(WARM_UP, self.first_codec),
            min(tokens, runtime.safe_batch_tokens()),
            (self.folder.max_source_tokens, self.folder.max_target_tokens),
        )


class WarmChecker(WarmEngine):
    """A checker's encoder. It writes nothing, so its batches need little memory, and end soon."""

    def offer_idle_cores(self, wanted: bool | None, quota: CpuQuota, models: int) -> None:
        """A lone request waits for its checker too briefly to be worth a second copy."""

    def _warm_up(self) -> None:
        tokens = tuple(self.first_codec.frame(self.first_codec.pieces(WARM_UP)))
        warm_up.on_every_replica(
            self.translator, [Match(tokens, tokens)], self.placement.all_replicas
        )

    def _estimate(
        self, gpus: Sequence[Gpu], neighbours: Sequence[budget.Neighbour], max_loaded: int | None
    ) -> int:
        return min(self.placement.max_batch_tokens, _CHECKER_BATCH_TOKENS)

    def _try(self, tokens: int) -> int:
        """A batch that does not fit lowers the budget later, and does an encoder no harm."""
        return tokens


def _shortlisted_pairs(config: ModelConfig, folder: Folder, on_gpu: bool) -> set[tuple[str, str]]:
    """The pairs on offer for which the bundle's shortlist is used.

    On a GPU it is used only on request, because no gain has been measured there.
    """
    shortlist = folder.stamp and folder.stamp.shortlist
    wanted = not on_gpu if config.shortlist is None else config.shortlist
    if not shortlist or not wanted or (on_gpu and not folder.shortlist_works_on_gpu):
        return set()
    return {
        (source, target)
        for group in folder.languages
        for source in group.sources
        if shortlist.source in (source, UNSTATED)
        for target in group.targets
        if not {target, UNSTATED}.isdisjoint(shortlist.targets)
    }

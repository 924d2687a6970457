"""The steps of the self-test, and when each has passed."""

import asyncio
import dataclasses
import functools
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ct2serve.bundle.errors import UserError
from ct2serve.core.engine import isolated
from ct2serve.core.engine.faults import Fault, classify, refuses_compute_type
from ct2serve.core.engine.host import Gpu
from ct2serve.core.engine.placement import choose_compute_type
from ct2serve.core.local import NO_LIMITS
from ct2serve.core.models.model import Model
from ct2serve.workflows.bench import traffic
from ct2serve.workflows.bench.launch import launch
from ct2serve.workflows.bench.measure import LoadFigures, Workload, measure
from ct2serve.workflows.bench.tuning import best_workers, placement_settings
from ct2serve.workflows.doctor import examine_host
from ct2serve.workflows.inspection import bundle_config, device_names, verdict_report
from ct2serve.workflows.selftest import probes
from ct2serve.workflows.selftest.comparison import Comparison, DeviceOutput, compare, worst
from ct2serve.workflows.selftest.report import SelfTestReport, SelfTestStep, StepStatus
from ct2serve.workflows.selftest.samples import SelfTestSentences, choose_sentences
from ct2serve.workflows.sentences import read_sentences

T = TypeVar("T")
_StepOutcome = tuple[StepStatus, str]  # with the reason for it

_TIMEOUT = 900  # seconds for one step; a large model may first have its kernels compiled
_SMALL_BUDGET = 1024  # tokens in a batch, for steps that do not test large ones
_GOOD_SHARE = 0.8  # of bare CTranslate2's throughput


@dataclass(frozen=True, kw_only=True)
class SelfTestSettings:
    bundle: Path
    device: str | Sequence[str] = "auto"  # as in models.yaml
    source_lang: str | None = None
    target_lang: str | None = None
    text: Path | None = None  # sentences to use in place of the built-in ones
    seconds: float = 10  # of each load test
    force_shortage: bool = False  # fill the cards' memory, which may break their other users


class SelfTest:
    """Making one examines the host and the bundle, and `run` then adds the steps to `report`."""

    def __init__(self, settings: SelfTestSettings) -> None:
        self._settings = settings
        self._own_text = read_sentences(settings.text) if settings.text else []
        config = bundle_config(
            settings.bundle,
            device=settings.device,
            source_lang=settings.source_lang,
            target_lang=settings.target_lang,
        )
        self._host, host_report = examine_host()
        self._model = Model.inspect(str(settings.bundle), config, self._host)
        self._gpus = self._model.verdict.gpus
        self.report = SelfTestReport(host_report, verdict_report(self._model))
        self._reference: list[DeviceOutput] = []
        self._rejected: set[str] = set()  # compute types that disagreed or did not run
        self._placement: dict[str, Any] = {}  # the settings with which the largest batch ran
        self._figures: LoadFigures | None = None

    def run(self, on_step: Callable[[SelfTestStep], None]) -> SelfTestReport:
        """After a failed step, the others still run as far as they can."""
        for step in self._steps():
            self.report.steps.append(step)
            on_step(step)
        return self.report

    def _steps(self) -> Iterator[SelfTestStep]:
        yield self._step("gate", self._gate)
        if self._model.usable and not self.report.host["runtime"]["error"]:
            yield self._step("reference", self._make_reference)
        if self._reference:
            for gpus in _one_of_each_kind(self._gpus):
                for name in self._offered(gpus):
                    yield self._step(f"compare {_label(gpus)} {name}", self._compare, gpus, name)
        else:
            yield self._step("compare", self._compare)
        yield self._step("largest batch", self._largest_batch)
        yield self._step("memory shortage", self._shortage)
        for gpus in _one_by_one(self._gpus):
            yield self._step(f"reload {_label(gpus)}", self._reload, gpus)
        yield self._step("server", self._server)
        yield self._step("workers", self._workers)
        yield self._step("throughput", self._throughput)

    def _step(
        self, name: str, check: Callable[..., _StepOutcome], *arguments: object
    ) -> SelfTestStep:
        started = time.monotonic()
        outcome: _StepOutcome = "skipped", "The model does not translate, as the steps above show."
        if self._reference or check in (self._gate, self._make_reference):
            try:
                outcome = check(*arguments)
            except (UserError, OSError) as error:
                outcome = "fail", " ".join(str(error).split())
        return SelfTestStep(name, *outcome, round(time.monotonic() - started, 1))

    # --- The steps, in their order ---

    def _gate(self) -> _StepOutcome:
        model = self._model
        if problem := self.report.host["runtime"]["error"] or model.verdict.reason:
            return "fail", problem
        why, warnings = model.verdict.device_reason, model.verdict.warnings
        if why and (self._host.driver_cuda or self._host.driver_error):
            return "fail", f"The GPU cannot be used, so the steps below test the CPU. {why}"
        return "pass", " ".join(
            [f"It may load on {_label(self._gpus)}.", *filter(None, [why]), *warnings]
        )

    def _make_reference(self) -> _StepOutcome:
        setup = self._setup((), compute_type="auto", replicas=1)
        compute_type, outputs = _in_own_process(probes.translate_and_score, setup, None)
        # Comparing the outputs with themselves finds scores that overflow.
        if not (sound := compare(outputs, outputs)).agrees:
            return "fail", sound.summary
        self._reference = outputs
        return "pass", (
            f"The CPU translated {len(outputs)} sentences in {compute_type}, such as "
            f"{setup.sentences[0][:60]!r} into {outputs[0].text[:60]!r}."
        )

    def _compare(self, gpus: tuple[Gpu, ...], name: str) -> _StepOutcome:
        setup = self._setup(gpus, compute_type=name, replicas=1, max_batch_tokens=_SMALL_BUDGET)
        try:
            _, outputs = _in_own_process(probes.translate_and_score, setup, self._reference)
            comparison = compare(self._reference, outputs)
        except isolated.CallFailed as error:
            if refuses_compute_type(str(error)) and name != "float32":
                self._rejected.add(name)
                return "skipped", "cuBLAS refuses this type on this card, so `auto` takes the next."
            if classify(error) is Fault.MEMORY and name != self._compute_type():
                self._rejected.add(name)
                return "skipped", "The model does not fit in this type, which `auto` does not take."
            comparison = Comparison(False, str(error))
        if comparison.agrees:
            return "pass", comparison.summary
        self._rejected.add(name)
        if name in ("float16", "int8_float16") and not self._model.folder.precision[1]:
            advice = (
                "This model is known to overflow in float16, so `auto` avoids it. Do not set it."
            )
            return "skipped", f"{advice} {comparison.summary}"
        return "fail", comparison.summary

    def _largest_batch(self) -> _StepOutcome:
        try:
            placement, copies = _in_own_process(probes.largest_batch, self._setup(self._gpus))
        except isolated.CallFailed as error:  # cuBLAS may refuse a type for some sizes only
            name = self._compute_type()
            if not refuses_compute_type(str(error)) or name in ("float32", *self._rejected):
                raise
            self._rejected.add(name)
            result, reason = self._largest_batch()
            return result, f"cuBLAS refused {name} at this size, so the next type ran. {reason}"
        self._placement = placement_settings(placement)
        return _judged(
            worst(self._reference, copies),
            f"{placement.all_replicas} replica(s) ran batches of "
            f"{placement.max_batch_tokens:,} tokens.",
        )

    def _shortage(self) -> _StepOutcome:
        if not self._gpus:
            return "skipped", "It applies to a GPU only."
        if not self._settings.force_shortage:
            return "skipped", "The card may be shared. If it is not, add --force-shortage."
        seen = _in_own_process(probes.shortage, self._setup(self._gpus))
        if not seen.failed_batches:
            return "skipped", "No batch ran out of memory, however little was left free."
        answered = "The request got a clear error" if seen.refused else "The request was answered"
        return _judged(
            compare(self._reference, seen.outputs),
            f"{seen.failed_batches} batch(es) ran out of memory, and the budget went from "
            f"{seen.budgets[0]:,} to {seen.budgets[1]:,} tokens. {answered}; the model went on.",
        )

    def _reload(self, gpus: tuple[Gpu, ...]) -> _StepOutcome:
        setup = self._setup(gpus, max_batch_tokens=_SMALL_BUDGET)
        runs, lost = _in_own_process(probes.reload, setup)
        memory = "" if lost is None else f" Free memory changed by {-lost // 2**20:+,} MiB."
        lead = f"It was loaded and unloaded {len(runs)} times.{memory}"
        return _judged(worst(self._reference, runs), lead)

    def _server(self) -> _StepOutcome:
        outcome, self._figures = self._serve(workers=1)
        self.report.settings = self._model_settings() if self._figures else None
        return outcome

    def _workers(self) -> _StepOutcome:
        if not self._figures:
            return "skipped", "The server did not pass."
        runs = {1: self._figures}

        def speed_with(count: int) -> float:
            if count not in runs:
                (_, reason), figures = self._serve(count)
                if not figures:
                    raise UserError(f"With {count} workers: {reason}")
                runs[count] = figures
            return runs[count].sentences_per_second

        best = best_workers(self._host.cpus, speed_with)
        self._figures, self.report.server_settings = runs[best], {"workers": best}
        if len(runs) == 1:
            return "skipped", "This host has one core."
        speeds = ", ".join(f"{each.sentences_per_second:,.0f} with {n}" for n, each in runs.items())
        verdict = f"{best} workers are best" if best > 1 else "Workers do not clearly help"
        return "pass", f"{verdict} here. Sentences a second: {speeds}."

    def _throughput(self) -> _StepOutcome:
        """Low speed does not fail this step, since a slow or busy host may still be correct."""
        if not (figures := self._figures):
            return "skipped", "The server did not pass."
        count = round(figures.sentences_per_second * figures.seconds)
        same = list(itertools.islice(itertools.cycle(self._sentences.load), count))
        setup = dataclasses.replace(self._setup(self._gpus, **self._placement), sentences=same)
        bare = _in_own_process(probes.bare_speed, setup)
        share = figures.sentences_per_second / bare
        self.report.throughput = {
            "server": dataclasses.asdict(figures),
            "bare_sentences_per_second": bare,
            "share": share,
        }
        reason = (
            f"The server translated {figures.sentences_per_second:,.0f} sentences a second, which "
            f"is {share:.0%} of bare CTranslate2's {bare:,.0f}."
        )
        if share < _GOOD_SHARE:
            reason += " `ct2serve bench --tune` looks for faster settings."
        return "pass", reason

    # --- What the steps work on ---

    def _serve(self, workers: int) -> tuple[_StepOutcome, LoadFigures | None]:
        """Check a server's translations, then put it under load. If it fails, it has no figures."""
        setup = self._setup(self._gpus)
        languages = dict(zip(("source", "target"), setup.pair, strict=True))
        clients, size = (256, 16) if self._gpus else (64, 1)
        load = Workload(self._sentences.load, languages, size, self._settings.seconds)
        stated = setup.config.model_dump(include={"source_lang", "target_lang"})
        # The limits are off, since a request that a full queue refuses is no fault of the host.
        own = {"workers": workers, "limits": NO_LIMITS}
        with launch(setup.folder.path, own, **self._model_settings(), **stated) as server:
            try:
                raw = {**languages, "raw": True}
                texts = asyncio.run(traffic.send_once(server.url, raw, setup.sentences))
                comparison = compare(self._reference, [DeviceOutput(text) for text in texts])
                if not comparison.agrees:
                    return _judged(comparison, "It answered, but wrongly."), None
                figures = asyncio.run(measure(server.url, load, clients))
            finally:
                server.stop()  # raises if it crashed, which explains any error above
        if figures.errors:
            errors = figures.describe_errors()
            return ("fail", f"Of {figures.requests:,} requests, these failed: {errors}."), None
        what_ran = (
            f"It answered all {figures.requests:,} requests of {clients} clients, each of {size} "
            "sentence(s), and stopped cleanly."
        )
        return _judged(comparison, what_ran), figures

    def _model_settings(self) -> dict[str, Any]:
        device = device_names(self._gpus)
        return {
            "device": device if len(device) > 1 else device[0],
            "compute_type": self._compute_type(),
            **self._placement,
        }

    def _setup(self, gpus: tuple[Gpu, ...], **settings: Any) -> probes.ProbeSetup:
        settings = {"compute_type": self._compute_type()} | settings
        config, folder = self._model.config.model_copy(update=settings), self._model.folder
        pair, compared, _ = self._sentences
        return probes.ProbeSetup(self._host, config, folder, gpus, pair, compared)

    @functools.cached_property
    def _sentences(self) -> SelfTestSentences:
        return choose_sentences(self._model.folder, self._own_text)

    def _offered(self, gpus: tuple[Gpu, ...]) -> list[str]:
        """The compute types of the CPU, or those that these cards have in common."""
        host = self.report.host
        devices = [host["gpus"][gpu.index] for gpu in gpus] or [host["cpu"]]
        names = set.intersection(*(set(device.get("compute_types", ())) for device in devices))
        return sorted(names - {"int8_float32"})  # another name for int8

    def _compute_type(self) -> str:
        """The type that `auto` takes. Types that have failed are left out, unless all have."""
        offered = set(self._offered(self._gpus))
        precision, device = self._model.folder.precision, "cuda" if self._gpus else "cpu"
        return choose_compute_type("auto", *precision, device, offered - self._rejected or offered)


def _in_own_process(probe: Callable[..., T], *arguments: object) -> T:
    return isolated.call(probe, *arguments, timeout=_TIMEOUT)


def _judged(comparison: Comparison, what_ran: str) -> _StepOutcome:
    return "pass" if comparison.agrees else "fail", f"{what_ran} {comparison.summary}"


def _label(gpus: tuple[Gpu, ...]) -> str:
    return ",".join(device_names(gpus))


def _one_by_one(gpus: tuple[Gpu, ...]) -> list[tuple[Gpu, ...]]:
    """Each card alone, or the CPU if there are none."""
    return [(gpu,) for gpu in gpus] if gpus else [()]


def _one_of_each_kind(gpus: tuple[Gpu, ...]) -> list[tuple[Gpu, ...]]:
    """One card of each capability, since those of one capability run the same kernels.

    The reload step still tests every card.
    """
    firsts = {gpu.capability: gpu for gpu in reversed(gpus)}
    return _one_by_one(tuple(gpu for gpu in gpus if gpu in firsts.values()))

"""Carries out `ct2serve selftest`: which steps there are, and when each has passed."""

import argparse
import asyncio
import dataclasses
import functools
import itertools
import time
from collections.abc import Callable
from typing import Any, TypeVar

from ct2serve.bundle.errors import UserError
from ct2serve.cli.doctor import examine_host
from ct2serve.cli.inspect import verdict
from ct2serve.cli.load import sentences, traffic
from ct2serve.cli.load.launch import launch
from ct2serve.cli.load.measure import Figures, Load, measure
from ct2serve.cli.load.tuning import best_workers
from ct2serve.cli.selftest import probes
from ct2serve.cli.selftest.comparison import Comparison, Output, compare, worst
from ct2serve.cli.selftest.report import Report, Result, Step
from ct2serve.cli.selftest.samples import Samples, choose_samples
from ct2serve.core.engine import isolated
from ct2serve.core.engine.faults import Fault, classify, refuses_compute_type
from ct2serve.core.engine.host import Gpu
from ct2serve.core.engine.placement import choose_compute_type
from ct2serve.core.local import NO_LIMITS, config_for
from ct2serve.core.models.model import Model

T = TypeVar("T")
Outcome = tuple[Result, str]

_TIMEOUT = 900  # seconds for one step; a large model may first have its kernels compiled
_SMALL_BUDGET = 1024  # for the steps that need no trial of a large batch
_GOOD_SHARE = 0.8  # of bare CTranslate2's throughput


class Session:
    """Runs every step, whatever became of those before it, as far as that is possible."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._own_text = sentences.read_sentences(arguments.text) if arguments.text else []
        folder, device = arguments.bundle.absolute(), arguments.device
        config = config_for(
            folder,
            device=device.split(",") if "," in device else device,
            source_lang=arguments.source_lang,
            target_lang=arguments.target_lang,
        ).models["model"]
        self._host, host_report = examine_host()
        self._model = Model.inspect(folder.name, config, self._host)
        self._gpus = self._model.verdict.gpus
        self._report = Report(arguments.json, host_report, verdict(self._model))
        self._reference: list[Output] = []
        self._rejected: set[str] = set()  # compute types that disagreed or did not run
        self._settings: dict[str, Any] = {}
        self._figures: Figures | None = None

    def run(self) -> int:
        self._report.begin()
        self._step("gate", self._gate)
        if self._model.usable and not self._report.host["runtime"]["error"]:
            self._step("reference", self._make_reference)
        if self._reference:
            for gpus in _one_of_each_kind(self._gpus):
                for name in self._offered(gpus):
                    self._step(f"compare {_label(gpus)} {name}", self._compare, gpus, name)
        else:
            self._step("compare", self._compare)
        self._step("largest batch", self._largest_batch)
        self._step("memory shortage", self._shortage)
        for gpus in _one_by_one(self._gpus):
            self._step(f"reload {_label(gpus)}", self._reload, gpus)
        self._step("server", self._server)
        self._step("workers", self._workers)
        self._step("throughput", self._throughput)
        self._report.end()
        return 0 if self._report.passed else 1

    def _step(self, name: str, check: Callable[..., Outcome], *arguments: object) -> None:
        started = time.monotonic()
        outcome: Outcome = "skipped", "The model does not translate, as the steps above show."
        if self._reference or check in (self._gate, self._make_reference):
            try:
                outcome = check(*arguments)
            except (UserError, OSError) as error:
                outcome = "fail", " ".join(str(error).split())
        self._report.add(Step(name, *outcome, round(time.monotonic() - started, 1)))

    # --- The steps, in their order ---

    def _gate(self) -> Outcome:
        model = self._model
        if problem := self._report.host["runtime"]["error"] or model.verdict.reason:
            return "fail", problem
        why, warnings = model.verdict.device_reason, model.verdict.warnings
        if why and (self._host.driver_cuda or self._host.driver_error):
            return "fail", f"The GPU cannot be used, so the steps below test the CPU. {why}"
        return "pass", " ".join(
            [f"It may load on {_label(self._gpus)}.", *filter(None, [why]), *warnings]
        )

    def _make_reference(self) -> Outcome:
        subject = self._subject((), compute_type="auto", replicas=1)
        compute_type, outputs = _call(probes.translate, subject, None)
        if not (sound := compare(outputs, outputs)).agrees:
            return "fail", sound.summary
        self._reference = outputs
        return "pass", (
            f"The CPU translated {len(outputs)} sentences in {compute_type}, such as "
            f"{subject.sentences[0][:60]!r} into {outputs[0].text[:60]!r}."
        )

    def _compare(self, gpus: tuple[Gpu, ...], name: str) -> Outcome:
        subject = self._subject(gpus, compute_type=name, replicas=1, max_batch_tokens=_SMALL_BUDGET)
        try:
            comparison = compare(
                self._reference, _call(probes.translate, subject, self._reference)[1]
            )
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

    def _largest_batch(self) -> Outcome:
        try:
            placement, copies = _call(probes.largest_batch, self._subject(self._gpus))
        except isolated.CallFailed as error:  # cuBLAS may refuse a type for some sizes only
            name = self._compute_type()
            if not refuses_compute_type(str(error)) or name in ("float32", *self._rejected):
                raise
            self._rejected.add(name)
            result, reason = self._largest_batch()
            return result, f"cuBLAS refused {name} at this size, so the next type ran. {reason}"
        self._settings = {
            "replicas": placement.replicas,
            "threads": placement.threads,
            "max_batch_tokens": placement.max_batch_tokens,
        }
        return _judged(
            worst(self._reference, copies),
            f"{placement.all_replicas} replica(s) ran batches of "
            f"{placement.max_batch_tokens:,} tokens.",
        )

    def _shortage(self) -> Outcome:
        if not self._gpus:
            return "skipped", "It applies to a GPU only."
        if not self._arguments.force_shortage:
            return "skipped", "The card may be shared. If it is not, add --force-shortage."
        seen = _call(probes.shortage, self._subject(self._gpus))
        if not seen.failed_batches:
            return "skipped", "No batch ran out of memory, however little was left free."
        answered = "The request got a clear error" if seen.refused else "The request was answered"
        return _judged(
            compare(self._reference, seen.outputs),
            f"{seen.failed_batches} batch(es) ran out of memory, and the budget went from "
            f"{seen.budgets[0]:,} to {seen.budgets[1]:,} tokens. {answered}; the model went on.",
        )

    def _reload(self, gpus: tuple[Gpu, ...]) -> Outcome:
        subject = self._subject(gpus, max_batch_tokens=_SMALL_BUDGET)
        runs, lost = _call(probes.reload, subject)
        memory = "" if lost is None else f" Free memory changed by {-lost // 2**20:+,} MiB."
        lead = f"It was loaded and unloaded {len(runs)} times.{memory}"
        return _judged(worst(self._reference, runs), lead)

    def _server(self) -> Outcome:
        outcome, self._figures = self._serve(workers=1)
        self._report.settings = self._model_settings() if self._figures else None
        return outcome

    def _workers(self) -> Outcome:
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
        self._figures, self._report.server_settings = runs[best], {"workers": best}
        if len(runs) == 1:
            return "skipped", "This host has one core."
        speeds = ", ".join(f"{each.sentences_per_second:,.0f} with {n}" for n, each in runs.items())
        verdict = f"{best} workers are best" if best > 1 else "Workers do not clearly help"
        return "pass", f"{verdict} here. Sentences a second: {speeds}."

    def _throughput(self) -> Outcome:
        """It is measured, and not judged, since a slow or busy host is not a wrong one."""
        if not (figures := self._figures):
            return "skipped", "The server did not pass."
        count = round(figures.sentences_per_second * figures.seconds)
        same = list(itertools.islice(itertools.cycle(self._samples.load), count))
        subject = dataclasses.replace(self._subject(self._gpus, **self._settings), sentences=same)
        bare = _call(probes.bare_speed, subject)
        share = figures.sentences_per_second / bare
        self._report.throughput = {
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

    def _serve(self, workers: int) -> tuple[Outcome, Figures | None]:
        """Compare a server's translations, and put it under load. The figures, if it passed."""
        subject = self._subject(self._gpus)
        languages = dict(zip(("source", "target"), subject.pair, strict=True))
        clients, size = (256, 16) if self._gpus else (64, 1)
        load = Load(self._samples.load, languages, size, self._arguments.seconds)
        stated = subject.config.model_dump(include={"source_lang", "target_lang"})
        own = {"workers": workers, "limits": NO_LIMITS}  # a full queue says nothing of the host
        with launch(subject.folder.path, own, **self._model_settings(), **stated) as server:
            try:
                raw = {**languages, "raw": True}
                texts = asyncio.run(traffic.send_once(server.url, raw, subject.sentences))
                comparison = compare(self._reference, [Output(text) for text in texts])
                if not comparison.agrees:
                    return _judged(comparison, "It answered, but wrongly."), None
                figures = asyncio.run(measure(server.url, load, clients))
            finally:
                server.stop()  # a crash is the better explanation of any error above
        if figures.errors:
            errors = ", ".join(f"{count} x {kind}" for kind, count in figures.errors.items())
            return ("fail", f"Of {figures.requests:,} requests, these failed: {errors}."), None
        what_ran = (
            f"It answered all {figures.requests:,} requests of {clients} clients, each of {size} "
            "sentence(s), and stopped cleanly."
        )
        return _judged(comparison, what_ran), figures

    def _model_settings(self) -> dict[str, Any]:
        device = [f"cuda:{gpu.index}" for gpu in self._gpus] or ["cpu"]
        return {
            "device": device if len(device) > 1 else device[0],
            "compute_type": self._compute_type(),
            **self._settings,
        }

    def _subject(self, gpus: tuple[Gpu, ...], **settings: Any) -> probes.Subject:
        settings = {"compute_type": self._compute_type()} | settings
        config, folder = self._model.config.model_copy(update=settings), self._model.folder
        pair, compared, _ = self._samples
        return probes.Subject(self._host, config, folder, gpus, pair, compared)

    @functools.cached_property
    def _samples(self) -> Samples:
        return choose_samples(self._model.folder, self._own_text)

    def _offered(self, gpus: tuple[Gpu, ...]) -> list[str]:
        """The compute types of the CPU, or those that these cards have in common."""
        host = self._report.host
        devices = [host["gpus"][gpu.index] for gpu in gpus] or [host["cpu"]]
        names = set.intersection(*(set(device.get("compute_types", ())) for device in devices))
        return sorted(names - {"int8_float32"})  # another name for int8

    def _compute_type(self) -> str:
        """The one that `auto` takes, of those that have not failed, if there are any."""
        offered = set(self._offered(self._gpus))
        precision, device = self._model.folder.precision, "cuda" if self._gpus else "cpu"
        return choose_compute_type("auto", *precision, device, offered - self._rejected or offered)


def _call(probe: Callable[..., T], *arguments: object) -> T:
    return isolated.call(probe, *arguments, timeout=_TIMEOUT)


def _judged(comparison: Comparison, what_ran: str) -> Outcome:
    return "pass" if comparison.agrees else "fail", f"{what_ran} {comparison.summary}"


def _label(gpus: tuple[Gpu, ...]) -> str:
    return ",".join(f"cuda:{gpu.index}" for gpu in gpus) or "cpu"


def _one_by_one(gpus: tuple[Gpu, ...]) -> list[tuple[Gpu, ...]]:
    """Each card alone, or the CPU if there are none."""
    return [(gpu,) for gpu in gpus] if gpus else [()]


def _one_of_each_kind(gpus: tuple[Gpu, ...]) -> list[tuple[Gpu, ...]]:
    """Cards of one capability run the same kernels. The reload step still tests each of them."""
    firsts = {gpu.capability: gpu for gpu in reversed(gpus)}
    return _one_by_one(tuple(gpu for gpu in gpus if gpu in firsts.values()))

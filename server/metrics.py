"""Every metric. A label's value is a configured name or a constant, never a client's input."""

import importlib.metadata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ct2serve.core.engine import card_memory
from ct2serve.core.metrics import ModelObserver, Observer
from ct2serve.text.steps import Answer, Ask

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.001, 0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


@dataclass(frozen=True)
class ModelGauges:
    """What is read of a model at each scrape."""

    name: str
    status: str
    queued: int
    budget: int
    device: str
    compute_type: str
    converter_version: str
    bundle_id: str


class Recorder(Observer):
    """An `Observer` that also receives the events of HTTP requests."""

    def answered(self, route: str, status: int, seconds: float) -> None:
        """A request has ended."""


class Metrics(Recorder, Collector):
    """Counts what the core and the routes report, and writes it in Prometheus's format."""

    def __init__(self, runtime: str, gauges: Callable[[], Iterable[ModelGauges]]) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._gauges = gauges
        self._registry = prometheus.CollectorRegistry()
        self._registry.register(self)
        self._processes: Collector = prometheus.ProcessCollector(registry=self._registry)
        common: dict[str, Any] = {"namespace": "ct2serve", "registry": self._registry}

        def counter(name: str, text: str, labels: list[str]) -> prometheus.Counter:
            return prometheus.Counter(name, text, labels, **common)

        def histogram(
            name: str, text: str, labels: list[str], buckets: Sequence[float] = _SECONDS
        ) -> prometheus.Histogram:
            return prometheus.Histogram(name, text, labels, buckets=buckets, **common)

        self._requests = counter("requests", "Requests answered.", ["route", "status"])
        self._durations = histogram(
            "request_duration_seconds",
            "From a request's headers to its reply.",
            ["route", "status"],
        )
        self._by_route: dict[tuple[str, int], tuple[prometheus.Counter, prometheus.Histogram]] = {}
        self._by_model: dict[str, ModelMetrics] = {}
        self.waits = histogram("queue_wait_seconds", "A sentence's wait for a batch.", ["model"])
        self.runs = histogram("inference_duration_seconds", "A batch's time to run.", ["model"])
        self.sizes = histogram(
            "batch_sentences", "Sentences in a batch.", ["model"], buckets=[2**n for n in range(11)]
        )
        self.padding = histogram(
            "batch_padding_ratio",
            "The share of a batch's source positions that is padding.",
            ["model"],
            buckets=(0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1),
        )
        self.tokens = counter("tokens", "Tokens read and written.", ["model", "side"])
        self.lookups = counter("cache_lookups", "Sentences looked up.", ["model", "result"])
        self.faults = counter("engine_faults", "Batches that failed.", ["model", "kind"])
        self._warnings = counter("warnings", "Warnings given in replies.", ["model", "code"])
        self._refusals = counter("model_refusals", "Refusals by the gate.", ["model", "reason"])
        self._reloads = counter("reloads", "Reloads of the config.", ["result"])
        for result in ("ok", "refused"):
            self._reloads.labels(result)
        build = prometheus.Gauge("build_info", "What runs.", ["version", "ctranslate2"], **common)
        build.labels(importlib.metadata.version("ct2serve"), runtime).set(1)

    def report_processes(self, collector: Collector) -> None:
        """Take the `process_` metrics from `collector`, and not from this process alone."""
        self._registry.unregister(self._processes)
        self._registry.register(collector)

    def render(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def answered(self, route: str, status: int, seconds: float) -> None:
        if not (series := self._by_route.get((route, status))):
            series = self._requests.labels(route, status), self._durations.labels(route, status)
            self._by_route[route, status] = series
        series[0].inc()
        series[1].observe(seconds)

    def warned(self, model: str | None, code: str) -> None:
        self._warnings.labels(model or "", code).inc()

    def refused(self, model: str, reasons: Iterable[str]) -> None:
        for reason in reasons:
            self._refusals.labels(model, reason).inc()

    def reloaded(self, ok: bool) -> None:
        self._reloads.labels("ok" if ok else "refused").inc()

    def for_model(self, model: str) -> "ModelMetrics":
        if model not in self._by_model:
            self._by_model[model] = ModelMetrics(self, model)
        return self._by_model[model]

    def collect(self) -> Iterator[Metric]:
        """Gauges are read at each scrape, so a model that has gone leaves none behind."""

        def gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"ct2serve_{name}", text, labels=["model", *labels])

        ready = gauge("model_ready", "1 if the model is loaded and warm.")
        status = gauge("model_status", "1 for the status that the model has.", "status")
        info = gauge(
            "model_info", "How it runs.", "device", "compute_type", "converter_version", "bundle_id"
        )
        queued = gauge("queue_sentences", "Sentences that wait for a batch.")
        budget = gauge("batch_budget_tokens", "The size of batches, lower after a lack of memory.")
        for state in self._gauges():
            ready.add_metric([state.name], state.status == "ready")
            status.add_metric([state.name, state.status], 1)
            labels = [state.name, state.device, state.compute_type, state.converter_version]
            info.add_metric([*labels, state.bundle_id], 1)
            queued.add_metric([state.name], state.queued)
            budget.add_metric([state.name], state.budget)
        yield from (ready, status, info, queued, budget, *_card_gauges())


def _card_gauges() -> tuple[Metric, Metric]:
    def gauge(name: str, text: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"ct2serve_gpu_memory_{name}_bytes", text, labels=["device"])

    used = gauge("used", "Memory in use on a card, by all its processes.")
    total = gauge("total", "A card's memory.")
    for card, memory in card_memory.MONITOR.latest().items():
        used.add_metric([f"cuda:{card}"], memory.total - memory.free)
        total.add_metric([f"cuda:{card}"], memory.total)
    return used, total


class ModelMetrics(ModelObserver):
    """What one model's scheduler and cache report."""

    def __init__(self, metrics: Metrics, model: str) -> None:
        self._waits, self._runs = metrics.waits.labels(model), metrics.runs.labels(model)
        self._sizes, self._padding = metrics.sizes.labels(model), metrics.padding.labels(model)
        self._read = metrics.tokens.labels(model, "source")
        self._written = metrics.tokens.labels(model, "target")
        self._hits = metrics.lookups.labels(model, "hit")
        self._misses = metrics.lookups.labels(model, "miss")
        self._faults = {
            kind: metrics.faults.labels(model, kind) for kind in ("out_of_memory", "fatal", "input")
        }

    def waited(self, seconds: Sequence[float]) -> None:
        for each in seconds:
            self._waits.observe(each)

    def ran(self, asks: Sequence[Ask], answers: Sequence[Answer], seconds: float) -> None:
        lengths = [len(ask.source) or 1 for ask in asks]
        self._runs.observe(seconds)
        self._sizes.observe(len(asks))
        self._padding.observe(1 - sum(lengths) / (len(lengths) * max(lengths)))
        self._read.inc(sum(lengths))
        self._written.inc(sum(len(answer[0].tokens) for answer in answers))

    def faulted(self, kind: str) -> None:
        self._faults[kind].inc()

    def looked_up(self, hits: int, misses: int) -> None:
        if hits:
            self._hits.inc(hits)
        if misses:
            self._misses.inc(misses)

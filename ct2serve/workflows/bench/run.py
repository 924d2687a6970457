"""A load test at each of several levels of load, or with each of several settings."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.core.engine import isolated, runtime
from ct2serve.core.engine.faults import refuses_compute_type
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.placement import Placement, choose_compute_type, place
from ct2serve.core.local import NO_LIMITS
from ct2serve.core.models.model import Model
from ct2serve.workflows.bench.launch import launch
from ct2serve.workflows.bench.measure import LoadFigures, Workload, measure
from ct2serve.workflows.bench.tuning import ModelSettings, best_workers, placement_settings, tune
from ct2serve.workflows.inspection import require_usable
from ct2serve.workflows.listener import Listener


@dataclass(frozen=True)
class Measurement:
    name: str  # its level of load, or its settings
    figures: LoadFigures


@dataclass(frozen=True)
class BenchOutcome:
    measurements: list[Measurement]
    # Only tuning finds these.
    model_settings: ModelSettings | None = None
    server_settings: dict[str, int] | None = None


def measure_levels(
    subject: str | Path,
    workload: Workload,
    on_measured: Callable[[Measurement], None],
    *,
    clients: Sequence[int] = (),
    rates: Sequence[float] = (),
    device: str = "auto",
    workers: int = 1,
) -> BenchOutcome:
    """A load test for each rate of requests, or else for each number of clients.

    `subject` is a server's URL, or a bundle, which is then served on `device` with `workers`.
    """
    levels: list[tuple[int | None, float | None]] = [(None, rate) for rate in rates]
    levels = levels or [(count, None) for count in clients or (1, 8, 64)]
    measurements = []
    with contextlib.ExitStack() as stack:
        if isinstance(subject, Path):
            subject = stack.enter_context(launch(subject, {"workers": workers}, device=device)).url
        for count, rate in levels:
            figures = asyncio.run(measure(subject, workload, count, rate))
            name = f"{rate:g} requests/s" if rate else f"{count} client(s)"
            measurements.append(Measurement(name, figures))
            on_measured(measurements[-1])
            # The next test starts with the sentences not yet sent, which no cache can hold.
            texts = workload.sentences
            sent = figures.requests * workload.sentences_per_request % len(texts)
            workload = replace(workload, sentences=[*texts[sent:], *texts[:sent]])
    return BenchOutcome(measurements)


def tune_bundle(
    bundle: Path,
    workload: Workload,
    on_measured: Callable[[Measurement], None],
    listener: Listener,
    *,
    clients: int | None = None,
    device: str = "auto",
) -> BenchOutcome:
    """Find the model's fastest settings on this host, and then the server's."""
    host = probe_host()
    model = require_usable(bundle, host, device=device)
    placement = place(model.config, model.verdict.gpus, host.cpus)
    default_type, compute_types = _compute_types(model, placement)
    measurements: list[Measurement] = []

    def speed_of(settings: ModelSettings, workers: int = 1) -> float:
        name = "{compute_type}, {replicas} x {threads} thread(s), {max_batch_tokens} tokens"
        name = name.format(**settings) + (f", {workers} workers" if workers > 1 else "")
        server_settings = {"workers": workers, "limits": NO_LIMITS}
        try:
            with launch(bundle, server_settings, device=device, **settings) as server:
                figures = asyncio.run(measure(server.url, workload, clients or 64))
        except UserError as error:
            if not measurements and not refuses_compute_type(str(error)):
                raise  # even the defaults do not run, so other settings will not help
            listener.note(f"{name} does not run. {error}")
            return 0.0
        measurements.append(Measurement(name, figures))
        on_measured(measurements[-1])
        return 0.0 if figures.errors else figures.sentences_per_second

    defaults = {"compute_type": default_type, **placement_settings(placement)}
    best = tune(defaults, None if placement.gpus else host.cpus, compute_types, speed_of)
    workers = best_workers(host.cpus, lambda count: speed_of(best, count))
    return BenchOutcome(measurements, best, {"workers": workers})


def _compute_types(model: Model, placement: Placement) -> tuple[str, list[str]]:
    """The type that `auto` takes, and all that are worth trying."""
    # Another process asks, so that this one takes no memory on the cards that it measures.
    offered = isolated.call(runtime.compute_types, placement.gpus, timeout=120)
    stored, float16_safe = model.folder.precision
    default = choose_compute_type("auto", stored, float16_safe, placement.device, offered)
    unwanted = {"int8_float32"} | (set() if float16_safe else {"float16", "int8_float16"})
    return default, sorted(offered - unwanted)

"""The results of load tests as a table, as JSON and as a plot."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from ct2serve.workflows.bench.run import BenchOutcome, Measurement

_COLUMNS = ("sentences/s", "tokens/s", "p50 ms", "p90 ms", "p99 ms", "max ms")


class MeasurementTable:
    """Prints a row as each load test ends. The heading waits for the first, which may fail."""

    def __init__(self, stream: TextIO, name_width: int) -> None:
        self._stream, self._name_width = stream, name_width
        self._has_heading = False

    def add(self, measurement: Measurement) -> None:
        if not self._has_heading:
            self._print("", _COLUMNS, "errors")
            self._has_heading = True
        figures = measurement.figures
        numbers = (figures.tokens_per_second, *figures.latency_ms.values())
        cells = [f"{figures.sentences_per_second:,.1f}"]
        cells += ["-" if number is None else f"{number:,.0f}" for number in numbers]
        cached = f"  ({share:.0%} from the cache)" if (share := figures.cached_share) else ""
        self._print(measurement.name, cells, (figures.describe_errors() or "none") + cached)

    def _print(self, name: str, cells: Sequence[str], remark: str) -> None:
        columns = "".join(f"{cell:>13}" for cell in cells)
        print(f"{name:<{self._name_width}}{columns}  {remark}", file=self._stream, flush=True)


def print_outcome(outcome: BenchOutcome, as_json: bool) -> None:
    best, server = outcome.model_settings, outcome.server_settings
    if as_json:
        runs = [{"name": m.name, **dataclasses.asdict(m.figures)} for m in outcome.measurements]
        print(json.dumps({"runs": runs, "best": best, "server_settings": server}, indent=2))
    elif best and server:
        print(f"\n{server_lines(server)}")
        print("\nFor this model in models.yaml (check its output, if compute_type changed):\n")
        print(settings_lines(best))


def settings_lines(settings: Mapping[str, Any]) -> str:
    """A model's settings, indented as they stand in models.yaml."""
    return "\n".join(
        f"    {key}: {'[' + ', '.join(value) + ']' if isinstance(value, list) else value}"
        for key, value in settings.items()
    )


def server_lines(settings: Mapping[str, Any]) -> str:
    """The server's own settings under a heading, ready to be pasted into models.yaml."""
    lines = (f"  {key}: {value}" for key, value in settings.items())
    return "\n".join(["For the server, in the config:", "", "server:", *lines])


def plot(measurements: Sequence[Measurement], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.5 + 0.4 * len(measurements)), layout="constrained")
    speed, latency = figure.subplots(1, 2, sharey=True)
    places = range(len(measurements))
    bars = speed.barh(places, [each.figures.sentences_per_second for each in measurements])
    speed.bar_label(bars, fmt="%.1f", padding=3)
    speed.margins(x=0.15)
    speed.set_yticks(places, [each.name for each in measurements])
    speed.invert_yaxis()
    speed.set_xlabel("Sentences a second")
    for name, marker in (("p50", "o"), ("p90", "s"), ("p99", "^")):
        values = [each.figures.latency_ms[name] or float("nan") for each in measurements]
        latency.plot(values, places, marker, label=name)
    latency.set_xlim(left=0)
    latency.set_xlabel("Latency, ms")
    latency.legend()
    figure.savefig(path)

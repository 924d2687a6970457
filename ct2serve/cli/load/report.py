"""Figures as a table and as a plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ct2serve.cli.load.measure import Figures

_COLUMNS = ("sentences/s", "tokens/s", "p50 ms", "p90 ms", "p99 ms", "max ms")


def label(figures: Figures) -> str:
    return f"{figures.rate:g} requests/s" if figures.rate else f"{figures.clients} client(s)"


def heading(width: int) -> str:
    return " " * width + "".join(f"{column:>13}" for column in _COLUMNS) + "  errors"


def row(name: str, figures: Figures, width: int) -> str:
    numbers = (figures.tokens_per_second, *figures.latency_ms.values())
    cells = [f"{figures.sentences_per_second:,.1f}"]
    cells += ["-" if number is None else f"{number:,.0f}" for number in numbers]
    errors = ", ".join(f"{count} x {kind}" for kind, count in figures.errors.items()) or "none"
    cached = f"  ({share:.0%} from the cache)" if (share := figures.cached_share) else ""
    return f"{name:<{width}}" + "".join(f"{cell:>13}" for cell in cells) + f"  {errors}{cached}"


def settings_lines(settings: Mapping[str, Any]) -> str:
    """A model's settings, indented as they stand in models.yaml."""
    return "\n".join(
        f"    {key}: {'[' + ', '.join(value) + ']' if isinstance(value, list) else value}"
        for key, value in settings.items()
    )


def server_lines(settings: Mapping[str, Any]) -> str:
    """The server's own settings, as advice that can be pasted."""
    lines = (f"  {key}: {value}" for key, value in settings.items())
    return "\n".join(["For the server, in the config:", "", "server:", *lines])


def plot(results: Sequence[tuple[str, Figures]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.5 + 0.4 * len(results)), layout="constrained")
    speed, latency = figure.subplots(1, 2, sharey=True)
    places = range(len(results))
    bars = speed.barh(places, [figures.sentences_per_second for _, figures in results])
    speed.bar_label(bars, fmt="%.1f", padding=3)
    speed.margins(x=0.15)
    speed.set_yticks(places, [name for name, _ in results])
    speed.invert_yaxis()
    speed.set_xlabel("Sentences a second")
    for name, marker in (("p50", "o"), ("p90", "s"), ("p99", "^")):
        values = [figures.latency_ms[name] or float("nan") for _, figures in results]
        latency.plot(values, places, marker, label=name)
    latency.set_xlim(left=0)
    latency.set_xlabel("Latency, ms")
    latency.legend()
    figure.savefig(path)

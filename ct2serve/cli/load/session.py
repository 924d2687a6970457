"""Carries out `ct2serve bench`."""

import argparse
import asyncio
import contextlib
import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.cli.load import report, sentences
from ct2serve.cli.load.launch import launch
from ct2serve.cli.load.measure import Figures, Load, measure
from ct2serve.cli.load.tuning import Settings, best_workers, tune
from ct2serve.core.engine import isolated, runtime
from ct2serve.core.engine.faults import refuses_compute_type
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.placement import choose_compute_type, place
from ct2serve.core.local import NO_LIMITS, config_for
from ct2serve.core.models.model import Model


class Session:
    """One run of the command: a load test for each level of load, or a search for settings."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._results: list[tuple[str, Figures]] = []
        self._width = 56 if arguments.tune else 18
        fields = {
            "source": arguments.source_lang,
            "target": arguments.target_lang,
            "model": arguments.model,
            "beam_size": arguments.beam_size,
        }
        self._load = Load(
            sentences.read_sentences(arguments.text) if arguments.text else sentences.made_up(),
            {name: value for name, value in fields.items() if value},
            arguments.sentences,
            arguments.seconds,
            arguments.key,
        )

    def run(self, url: str | None, folder: Path) -> int:
        arguments = self._arguments
        best = server = None
        if arguments.tune:
            best, server = self._tune(folder)
        else:
            self._sweep(url, folder)
        if arguments.json:
            runs = [{"name": name, **dataclasses.asdict(each)} for name, each in self._results]
            print(json.dumps({"runs": runs, "best": best, "server_settings": server}, indent=2))
        elif best and server:
            print(f"\n{report.server_lines(server)}")
            print("\nFor this model in models.yaml (check its output, if compute_type changed):\n")
            print(report.settings_lines(best))
        if arguments.plot:
            report.plot(self._results, arguments.plot)
        return 0

    def _sweep(self, url: str | None, folder: Path) -> None:
        rates, counts = self._arguments.rate, self._arguments.clients or [1, 8, 64]
        loads: list[Any] = [(None, r) for r in rates] if rates else [(c, None) for c in counts]
        with contextlib.ExitStack() as stack:
            server, device = {"workers": self._arguments.workers or 1}, self._arguments.device
            url = url or stack.enter_context(launch(folder, server, device=device)).url
            for clients, rate in loads:
                figures = asyncio.run(measure(url, self._load, clients, rate))
                self._show(report.label(figures), figures)
                # The next run continues with unsent sentences, which a server has not cached.
                texts = self._load.sentences
                sent = figures.requests * self._load.size % len(texts)
                self._load = dataclasses.replace(
                    self._load, sentences=[*texts[sent:], *texts[:sent]]
                )

    def _tune(self, folder: Path) -> tuple[Settings, Settings]:
        """The model's fastest settings, and the server's."""
        host, device = probe_host(), self._arguments.device
        config = config_for(folder.absolute(), device=device).models["model"]
        if not (slot := Model.inspect(folder.name, config, host)).usable:
            raise slot.error()
        placement = place(config, slot.verdict.gpus, host.cpus)
        # In another process, so that this one holds nothing on the cards that it measures.
        offered = isolated.call(runtime.compute_types, placement.gpus, timeout=120)
        stored, float16_safe = slot.folder.precision
        defaults = {
            "compute_type": choose_compute_type(
                "auto", stored, float16_safe, placement.device, offered
            ),
            "replicas": placement.replicas,
            "threads": placement.threads,
            "max_batch_tokens": placement.max_batch_tokens,
        }
        unwanted = {"int8_float32"} | (set() if float16_safe else {"float16", "int8_float16"})
        (clients,) = self._arguments.clients or [64]

        def speed_of(settings: Settings, workers: int = 1) -> float:
            name = "{compute_type}, {replicas} x {threads} thread(s), {max_batch_tokens} tokens"
            name = name.format(**settings) + (f", {workers} workers" if workers > 1 else "")
            own = {"workers": workers, "limits": NO_LIMITS}
            try:
                with launch(folder, own, device=device, **settings) as server:
                    figures = asyncio.run(measure(server.url, self._load, clients))
            except UserError as error:
                if not self._results and not refuses_compute_type(str(error)):
                    raise
                print(f"{name} does not run. {error}", file=sys.stderr)
                return 0.0
            self._show(name, figures)
            return 0.0 if figures.errors else figures.sentences_per_second

        cpus = None if placement.gpus else host.cpus
        best = tune(defaults, cpus, sorted(offered - unwanted), speed_of)
        return best, {"workers": best_workers(host.cpus, lambda count: speed_of(best, count))}

    def _show(self, name: str, figures: Figures) -> None:
        stream = sys.stderr if self._arguments.json else sys.stdout
        if not self._results:
            print(report.heading(self._width), file=stream)
        self._results.append((name, figures))
        print(report.row(name, figures, self._width), file=stream, flush=True)

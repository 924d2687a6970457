"""The metrics of a server's processes, added up as if they were one."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from prometheus_client import ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

_CPU = "process_cpu_seconds"
_OF_THE_MAIN_PROCESS = ("process_start_time_seconds", "process_max_fds")


class Usage(Collector):
    """Collects the `process_` metrics of all the server's processes, and the counts of workers.

    `workers` gives each worker's process id, and whether it takes requests yet.
    """

    def __init__(self, workers: Callable[[], Mapping[int, bool]]) -> None:
        self.restarts = 0
        self._workers, self._before = workers, _cpu_of_ended_children()

    def collect(self) -> Iterator[Metric]:
        workers, added = self._workers(), Counter[str]()
        for pid in workers:
            added.update({family.name: family.samples[0].value for family in _of_process(pid)})
        added.update({_CPU: _cpu_of_ended_children() - self._before})  # so that it never falls
        for family in _of_process(os.getpid()):
            if family.name not in _OF_THE_MAIN_PROCESS:
                (own,) = family.samples
                family.samples = [own._replace(value=own.value + added[family.name])]
            yield family
        serving = sum(workers.values())
        yield GaugeMetricFamily("ct2serve_workers", "Workers that take requests.", serving)
        yield CounterMetricFamily("ct2serve_worker_restarts", "Workers replaced.", self.restarts)


def _of_process(pid: int) -> Iterator[Metric]:
    yield from ProcessCollector(pid=lambda: pid, registry=None).collect()


def _cpu_of_ended_children() -> float:
    times = os.times()
    return times.children_user + times.children_system

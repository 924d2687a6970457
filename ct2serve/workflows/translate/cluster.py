"""Translating a worklist on a Ray cluster.

No text passes through this process. It starts the steps of `cluster_tasks`, counts the blocks that
are done, and reads each shard's warnings from its receipt. Ray schedules and repeats the steps.
"""

import dataclasses
import logging
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError, install_hint
from ct2serve.core.blocks import BLOCKS_AT_ONCE
from ct2serve.formats.document import FileOptions
from ct2serve.workflows.translate import cluster_tasks as tasks
from ct2serve.workflows.translate.cluster_tasks import Job, Shard, Step
from ct2serve.workflows.translate.footprint import check_footprint
from ct2serve.workflows.translate.item import ItemOutcome, ItemProgress, TranslateListener
from ct2serve.workflows.translate.items import copy_others
from ct2serve.workflows.translate.output import is_regular
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.worklist import WorkItem, Worklist

try:
    import ray
    import ray.data
except ImportError:
    raise UserError(f"--ray needs Ray. To get it, {install_hint('ray')}.") from None

_ACTORS_FOR_A_READER = 8


def translate_on_cluster(
    address: str, worklist: Worklist, settings: TranslateSettings, listener: TranslateListener
) -> list[ItemOutcome]:
    """One language follows another. Failures are treated as `translate_worklist` treats them."""
    if settings.report:
        raise UserError("--report is not made on a cluster. Use --details, or leave out --ray.")
    config, is_one_of_several = settings.read_config(), worklist.has_several_targets
    check_footprint(worklist, None, settings.footprint(config, worklist.targets))
    followers = [
        _Follower(
            worklist.into(target), Job(settings, config, options, is_one_of_several), listener
        )
        for target, options in settings.read_options(config, worklist.targets).items()
    ]
    is_needed = any(follower.waiting for follower in followers)
    if is_needed:
        _connect(address)
    try:
        listener.started(sum(item.size for item in worklist.items))
        failed = [follower.job.options.target for follower in followers if not _run(follower)]
    except ray.exceptions.RayError as error:
        raise UserError(f"Ray gave up, and the same command resumes. {error}") from None
    finally:
        if is_needed:
            ray.shutdown()
    outcomes = [outcome for follower in followers for outcome in follower.outcomes]
    return [*outcomes, *copy_others(worklist, listener, failed)]


def _connect(address: str) -> None:
    if address.startswith("ray://"):
        raise UserError(
            "Ray Data does not work through Ray Client. Run this on a node of the cluster, or with "
            "`ray job submit`, and give `--ray auto`."
        )
    # This makes one attempt, of about 40 s. Ray's default of 20 would take a quarter of an hour.
    os.environ.setdefault("RAY_gcs_server_port_wait_time_s", "1")
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise UserError(f"Ray could not be reached at {address}: {error}") from None
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 1  # each of our blocks goes its own way, as soon as it is read


def _run(follower: "_Follower") -> bool:
    """Returns False if the language has failed."""
    if not follower.waiting:
        follower.start()
        return True
    job = follower.job
    resources, actors = _resources(job)
    first = follower.waiting[0]
    trial = ray.remote(max_calls=1, **resources)(tasks.try_models)
    options = ray.get(trial.remote(job, [job.settings.models.absolute(), first.item.source]))
    if isinstance(options, str):
        follower.give_up(UserError(options))
        return False
    follower.start()
    # The actors may hold every CPU, so readers and writers ask for none, or they would never run.
    write = ray.remote(num_cpus=0)(tasks.write_shard)
    writing: dict[Any, int] = {}

    def collect(timeout: float | None) -> None:
        for done in ray.wait(list(writing), timeout=timeout)[0]:
            follower.end(writing.pop(done), ray.get(done))

    for step in _steps(job, follower.waiting, options, resources, actors):
        if shard := follower.completed_by(step):
            writing[write.remote(shard, job.settings, options)] = shard.place
        collect(timeout=0)
    while writing:
        collect(timeout=None)
    return True


def _resources(job: Job) -> tuple[dict[str, float], int]:
    """What each actor asks Ray for, and the number of actors."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    devices = {model.device for model in job.config.entries.values()}
    has_cards = any(node.get("GPU") for node in nodes)
    wants_card = bool(devices - {"cpu", "auto"}) or ("auto" in devices and has_cards)
    cpus, gpus = job.settings.cpu_threads or 1, job.config.server.gpu_share if wants_card else 0

    def room_on(node: dict[str, float]) -> int:
        on_cards = int(node.get("GPU", 0)) * int(1 / gpus) if gpus else math.inf
        return int(min(node.get("CPU", 0) // cpus, on_cards))

    # A cluster may grow to meet a number that was given.
    if not (actors := job.settings.workers or sum(map(room_on, nodes))):
        wanted = f"{cpus} CPU(s)" + (f" and {gpus:g} GPU" if gpus else "")
        raise UserError(
            f"No node of the cluster has the {wanted} that an actor needs. Change --cpu-threads or "
            "--device, or give --workers if the cluster adds nodes on demand."
        )
    return {"num_cpus": cpus, "num_gpus": gpus}, actors


def _steps(
    job: Job,
    shards: Sequence[Shard],
    options: FileOptions,
    resources: dict[str, float],
    actors: int,
) -> Iterator[Step]:
    one_row = {"batch_size": 1, "batch_format": "pyarrow"}
    # Ray would shrink an elastic pool whenever the readers lag. It grows one only when tasks queue
    # at the actors, and ours are given no more than they can run.
    pool = ray.data.ActorPoolStrategy(
        size=actors,
        max_concurrent_calls_per_actor=BLOCKS_AT_ONCE,
        max_tasks_in_flight_per_actor=BLOCKS_AT_ONCE,
    )
    rows = [{"message": tasks.as_batch(shard)["message"][0]} for shard in shards]
    blocks = ray.data.from_items(rows, override_num_blocks=len(rows)).map_batches(
        tasks.read_shard,
        fn_args=[job.settings, options],
        compute=ray.data.TaskPoolStrategy(size=math.ceil(actors / _ACTORS_FOR_A_READER)),
        num_cpus=0,
        **one_row,
    )
    steps = blocks.map_batches(
        tasks.BlockActor, fn_constructor_args=[job], compute=pool, **resources, **one_row
    )
    return map(tasks.message_of, steps.iter_batches(prefetch_batches=0, **one_row))


@dataclasses.dataclass
class _State:
    shard: Shard
    progress: ItemProgress
    steps: int = 0
    total: int | None = None
    failure: str | None = None


class _Follower:
    """Knows how far each shard is, and tells the listener."""

    def __init__(self, worklist: Worklist, job: Job, listener: TranslateListener) -> None:
        self.job, self._worklist, self._listener = job, worklist, listener
        self._states = [
            _State(_shard(place, item, job), ItemProgress(item, listener))
            for place, item in enumerate(worklist.items)
        ]
        self.waiting = [each.shard for each in self._states if not each.shard.receipt.holds()]
        self.outcomes: list[ItemOutcome] = []

    def start(self) -> None:
        waiting = {shard.place for shard in self.waiting}
        for place, state in enumerate(self._states):
            if place not in waiting:
                self.end(place, None, was_finished=True)
            elif state.shard.blocks.path.exists():
                self._listener.resumed(state.progress.item)

    def give_up(self, error: UserError) -> None:
        if not self.job.is_one_of_several:
            raise error
        self._listener.language_failed(str(self.job.options.target), error)
        self.outcomes = [state.progress.give_up(error) for state in self._states]

    def completed_by(self, step: Step) -> Shard | None:
        """The shard, if it can be written after this step."""
        state = self._states[step.place]
        if state.failure:
            return None
        state.steps, state.total = state.steps + 1, state.total or step.total
        state.progress.advanced(step.size)
        if step.failure:
            state.failure = step.failure
            self.end(step.place, step.failure)
        return state.shard if state.steps == state.total and not state.failure else None

    def end(self, place: int, failure: str | None, was_finished: bool = False) -> None:
        state = self._states[place]
        if not failure:
            state.progress.repeat(state.shard.receipt)
        elif not self._worklist.raises:
            state.progress.failed(UserError(failure))
        else:
            raise UserError(failure)
        self.outcomes.append(state.progress.finish(was_finished))


def _shard(place: int, item: WorkItem, job: Job) -> Shard:
    source, output = item.source_file, item.output
    if not source or not isinstance(output, Path) or not is_regular(output):
        raise UserError(
            f"{item.source if isinstance(item.source, Path) else 'Standard input'} cannot be "
            "translated on a cluster. --ray reads files that exist, and writes to --output or "
            "--output-dir, on storage that all nodes see."
        )
    if not item.makes_folders and not output.parent.is_dir():
        raise UserError(f"The folder {output.parent} does not exist.")
    absolute = dataclasses.replace(item, source=source.absolute(), output=output.absolute())
    fingerprint = job.settings.fingerprint(source, job.config, job.options)
    return Shard(place, absolute, output.absolute(), fingerprint)

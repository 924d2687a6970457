"""Loading one model that has passed the gate, and saying in the log how it runs."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.engine.faults import Fault, classify, explain
from ct2serve.core.models.loaded import LoadedModel, Resources
from ct2serve.core.models.model import Model
from ct2serve.core.models.warm_engine import ComputeTypeRefused, WarmChecker, WarmEngine

log = logging.getLogger("ct2serve")


async def load_model(
    model: Model,
    models: Collection[Model],
    cap: int | None,
    resources: Resources,
    on_fatal: Callable[[LoadedModel, str], None],
    may_use_cpu: bool,
) -> None:
    """Load `model`, and mark it ready or failed.

    Memory is left for the rest of `models`, of which `cap` can be loaded at once. If the card
    refuses a compute type, `auto` tries the next. With `may_use_cpu`, `device: auto` falls back to
    the CPU if the GPU does not start.
    """
    started, gpus = time.monotonic(), model.verdict.gpus
    others = [each.as_neighbour() for each in models if gpus and each is not model]
    neighbours, threads = list(filter(None, others)), resources.quota.threads
    avoided = set(model.avoided_types if gpus else ())
    try:
        engine = await asyncio.to_thread(
            WarmChecker if model.is_checker else WarmEngine,
            model.config,
            model.folder,
            gpus,
            threads,
            neighbours,
            cap,
            avoided,
        )
        at_once, wanted = min(cap or len(models), len(models)), model.config.use_idle_cores
        lone = await asyncio.to_thread(engine.offer_idle_cores, wanted, resources.quota, at_once)
        loaded = await LoadedModel.start(model.name, engine, model.budget, resources, on_fatal)
    except Exception as error:
        if isinstance(error, ComputeTypeRefused) and model.avoid_compute_type(error.compute_type):
            return await load_model(model, models, cap, resources, on_fatal, may_use_cpu)
        reason = str(error) if isinstance(error, UserError) else explain(error)
        free_choice = gpus and model.config.device == "auto"
        if free_choice and may_use_cpu and classify(error) is Fault.FATAL:
            model.move_to_cpu(reason)
            return await load_model(model, models, cap, resources, on_fatal, may_use_cpu=False)
        return model.mark_failed(reason)
    model.mark_ready(loaded)
    _log_ready(model, loaded, time.monotonic() - started, lone)


def _log_ready(model: Model, loaded: LoadedModel, seconds: float, lone: str | None) -> None:
    placement, bundle = loaded.placement, bundle_id(model.folder.stamp)
    if why := model.verdict.device_reason:
        log.warning("Model %r runs on the CPU: %s", model.name, why)
    if (wanted := model.config.max_batch_tokens) and placement.max_batch_tokens < wanted:
        log.warning(
            "Model %r: max_batch_tokens is %d, but the card can run batches of only %d.",
            model.name, wanted, placement.max_batch_tokens,
        )  # fmt: skip
    log.info(
        "Model %r is ready on %s in %.1f s: %s, %d replica(s) with %d thread(s) each.%s",
        model.name, placement.label, seconds, loaded.compute_type,
        placement.all_replicas, placement.threads, f" Its bundle is {bundle}." if bundle else "",
    )  # fmt: skip
    if lone:
        log.info("Model %r: %s", model.name, lone)
    if shortlisted := loaded.setup.shortlisted:
        pairs = ", ".join(f"{source} into {to}" for source, to in sorted(shortlisted))
        log.info("Model %r uses its shortlist for %s.", model.name, pairs)

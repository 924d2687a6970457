"""What this host can run, and what stands in the way. It never imports CTranslate2 itself."""

import asyncio
import dataclasses
import importlib.metadata
import platform
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.runtimes import NAMED_RUNTIMES
from ct2serve.core.config.loader import load_config
from ct2serve.core.config.resources import load_resources
from ct2serve.core.engine.advice import gpu_obstacles, image_notice, suited_runtime
from ct2serve.core.engine.checkup import check_runtime
from ct2serve.core.engine.host import Gpu, Host, probe_host
from ct2serve.core.engine.placement import wanted_gpus
from ct2serve.core.engine.runtime import unsupported
from ct2serve.core.models.gate import image_refusal
from ct2serve.core.models.model import Model
from ct2serve.workflows.inspection import verdict_report


class Diagnosis(NamedTuple):
    report: dict[str, Any]  # that of `examine_host`, with what `diagnose` found in the config
    is_healthy: bool  # the runtime, the config, its models and the cards that it wants all work


def diagnose(config_file: Path | None) -> Diagnosis:
    """Examine the host, and judge all that the config names. With no config, all cards count."""
    host, report = examine_host()
    report |= {"config_error": None, "models": {}, "checker": None, "image_refusals": {}}
    wanted_cards = set(host.gpus)
    if config_file:
        try:
            config = load_config(config_file)
            devices = [entry.device for entry in config.entries.values()]
            wanted_cards = {gpu for device in devices for gpu in wanted_gpus(device, host)}
            for name, entry in config.entries.items():
                inspected = Model.inspect(name, entry, host)
                if inspected.is_checker:
                    report["checker"] = verdict_report(inspected)
                else:
                    report["models"][name] = verdict_report(inspected)
                if refusal := image_refusal(entry, inspected.folder, report["image"]):
                    report["image_refusals"][name] = refusal
            asyncio.run(load_resources(config))  # a server would not start with a bad one
        except UserError as error:
            report["config_error"] = str(error)
    verdicts = list(filter(None, [*report["models"].values(), report["checker"]]))
    if runtime_error := report["runtime"]["error"]:
        for model in verdicts:
            if model["loadable"]:
                model |= {"loadable": False, "device": None, "reason": runtime_error}
    refused = any(not model["loadable"] for model in verdicts)
    failed_card = any(gpu.error for gpu in wanted_cards)
    return Diagnosis(
        report, not (runtime_error or report["config_error"] or refused or failed_card)
    )


def examine_host() -> tuple[Host, dict[str, Any]]:
    """Probe the host, and try the runtime on each device. Returns the host, and a report of it.

    If a card fails for no known reason, its `Gpu` in the returned host holds the error, so that
    the gate avoids that card.
    """
    host = probe_host(thorough=True)
    problem = unsupported(host.runtime)
    checked = {} if problem else check_runtime([gpu.index for gpu in host.gpus])
    devices = checked.get("devices", {})
    cards, tried = [], []
    for gpu in host.gpus:
        device, obstacles = devices.get(f"cuda:{gpu.index}", {}), gpu_obstacles((gpu.index,), host)
        tried.append(gpu if obstacles else dataclasses.replace(gpu, error=device.get("error")))
        cards.append(dataclasses.asdict(gpu) | device | {"code": _code_for(gpu, host)})
    host = dataclasses.replace(host, gpus=tuple(tried))
    image = suited_runtime(host, host.gpus) or suited_runtime(host, host.gpus[:1]) or "cpu"
    obstacles = gpu_obstacles("all" if host.gpus else "auto", host) if host.runtime else []
    return host, {
        "ct2serve": importlib.metadata.version("ct2serve"),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "runtime": {
            "version": host.runtime and str(host.runtime),
            "built_for_cuda": host.runtime_cuda and str(host.runtime_cuda),
            "error": problem or checked.get("error"),
        },
        "driver": {"cuda": host.driver_cuda and str(host.driver_cuda), "error": host.driver_error},
        "cublas": host.cublas,
        "cpu": {"quota": host.cpus, **devices.get("cpu", {})},
        "gpus": cards,
        "gpu_obstacles": obstacles,
        "image": image,
        "image_runtime": str(NAMED_RUNTIMES[image]),
        "image_notice": image_notice(image, host),
    }


def _code_for(gpu: Gpu, host: Host) -> Literal["native", "ptx", "none", "unknown"]:
    """Which kind of code the runtime holds for this card."""
    code = host.gpu_code
    if not code or not host.driver_cuda:
        return "unknown"
    if code.is_compiled_for(gpu.capability):
        return "native"
    return "ptx" if code.runs_on(gpu.capability, host.driver_cuda) else "none"

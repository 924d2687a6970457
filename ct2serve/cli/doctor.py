"""`ct2serve doctor`: what this host can run, and what to install. It never imports CTranslate2."""

import argparse
import dataclasses
import importlib.metadata
import json
import platform
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.cli.inspect import explained, verdict
from ct2serve.cli.table import print_rows
from ct2serve.core.config.loader import load_config
from ct2serve.core.engine.advice import gpu_obstacles, suited_runtime
from ct2serve.core.engine.checkup import check_runtime
from ct2serve.core.engine.host import Gpu, Host, probe_host
from ct2serve.core.engine.placement import wanted_gpus
from ct2serve.core.engine.runtime import unsupported
from ct2serve.core.models.model import Model

_DEFAULT_CONFIG = Path("models.yaml")
_CODE = {
    "native": "The runtime holds machine code for it.",
    "ptx": "The runtime holds PTX for it, which the driver compiles at the first load.",
    "none": "The runtime holds no code for it that this driver can run.",
    "unknown": "The runtime's library does not show which cards it holds code for.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="F", help="judge its models (default: models.yaml, if any)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for a bug report")


def run(arguments: argparse.Namespace) -> int:
    """Exits with 1 if the runtime, the config, a model, or a card that is wanted is unusable."""
    host, report = examine_host()
    report |= {"config_error": None, "models": {}}
    wanted = set(host.gpus)
    if path := arguments.config or (_DEFAULT_CONFIG.exists() and _DEFAULT_CONFIG):
        try:
            configs = load_config(path).models
            wanted = {gpu for each in configs.values() for gpu in wanted_gpus(each.device, host)}
            for name, config in configs.items():
                report["models"][name] = verdict(Model.inspect(name, config, host))
        except UserError as error:
            report["config_error"] = str(error)
    if problem := report["runtime"]["error"]:
        for model in report["models"].values():
            if model["loadable"]:
                model |= {"loadable": False, "device": None, "reason": problem}
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        print_rows([*host_rows(report), *_model_rows(report)])
    refused = any(not model["loadable"] for model in report["models"].values())
    failed_card = any(gpu.error for gpu in wanted)
    return int(bool(problem or report["config_error"] or refused or failed_card))


def examine_host() -> tuple[Host, dict[str, Any]]:
    """Probe the host, and try the runtime on each device. Returns the host, and a report of it.

    A card that fails although nothing known is in its way carries that `error` in the host, so
    that the gate takes it into account.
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
    image = suited_runtime(host, host.gpus) or suited_runtime(host, host.gpus[:1])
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
        "image": image or "cpu",
    }


def _code_for(gpu: Gpu, host: Host) -> str:
    """What the runtime holds for this card: a key of `_CODE`."""
    code = host.gpu_code
    if not code or not host.driver_cuda:
        return "unknown"
    if code.is_compiled_for(gpu.capability):
        return "native"
    return "ptx" if code.runs_on(gpu.capability, host.driver_cuda) else "none"


def host_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    """The report of `examine_host`, for `print_rows`."""

    def abilities(device: dict[str, Any]) -> str:
        return str(device.get("error") or ", ".join(device.get("compute_types", ["types unknown"])))

    runtime, driver = report["runtime"], report["driver"]
    built = f"for CUDA {cuda}" if (cuda := runtime["built_for_cuda"]) else "without CUDA"
    installed = f"{runtime['version']}, built {built}" if runtime["version"] else "not installed"
    rows = [
        ("ct2serve", f"{report['ct2serve']}, Python {report['python']}, {report['platform']}"),
        ("CTranslate2", installed),
        *([("", runtime["error"])] if runtime["error"] else []),
        ("Driver", f"CUDA {driver['cuda']}" if driver["cuda"] else driver["error"] or "none"),
        ("cuBLAS", report["cublas"] or "not found"),
        ("CPU", f"a quota of {report['cpu']['quota']} thread(s); {abilities(report['cpu'])}"),
    ]
    for gpu in report["gpus"]:
        card = f"{gpu['name']}, {gpu['memory'] / 2**30:.0f} GiB"
        capability = f"capability {gpu['major']}.{gpu['minor']}"
        rows.append((f"cuda:{gpu['index']}", f"{card}, {capability}; {abilities(gpu)}"))
        rows.append(("", _CODE[gpu["code"]]))
    rows += [("No GPU", obstacle) for obstacle in report["gpu_obstacles"]]
    return [*rows, ("Image", f"{report['image']} suits this host.")]


def _model_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [("Config", line) for line in (report["config_error"] or "").splitlines()]
    for name, model in report["models"].items():
        rows += explained(model, f"Model {name}")
    return rows

"""`ct2serve doctor`: what this host can run, and what to install. It never imports CTranslate2."""

import argparse
import dataclasses
import importlib.metadata
import json
import platform
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.runtimes import runtime_for_driver
from ct2serve.cli.inspect import explained, verdict
from ct2serve.cli.table import print_rows
from ct2serve.core.config.loader import load_config
from ct2serve.core.engine.advice import gpu_obstacles
from ct2serve.core.engine.checkup import check_runtime
from ct2serve.core.engine.host import Host, probe_host
from ct2serve.core.engine.runtime import unsupported
from ct2serve.core.models.model import Model

_DEFAULT_CONFIG = Path("models.yaml")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="F", help="judge its models (default: models.yaml, if any)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for a bug report")


def run(arguments: argparse.Namespace) -> int:
    """Exits with 1 if the runtime, the config or any model is unusable."""
    host = probe_host(thorough=True)
    report: dict[str, Any] = _host_report(host) | {"config_error": None, "models": {}}
    if path := arguments.config or (_DEFAULT_CONFIG.exists() and _DEFAULT_CONFIG):
        try:
            for name, config in load_config(path).models.items():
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
        print_rows(_rows(report))
    refused = any(not model["loadable"] for model in report["models"].values())
    return int(bool(problem or report["config_error"] or refused))


def _host_report(host: Host) -> dict[str, Any]:
    problem = unsupported(host.runtime)
    checked = {} if problem else check_runtime([gpu.index for gpu in host.gpus])
    devices = checked.get("devices", {})
    suited = host.driver_cuda and runtime_for_driver(host.driver_cuda)
    obstacles = gpu_obstacles("auto", host) if host.runtime else []
    return {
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
        "gpus": [
            dataclasses.asdict(gpu) | devices.get(f"cuda:{gpu.index}", {}) for gpu in host.gpus
        ],
        "gpu_obstacles": obstacles,
        "image": suited or "cpu",
    }


def _rows(report: dict[str, Any]) -> list[tuple[str, str]]:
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
    rows += [("No GPU", obstacle) for obstacle in report["gpu_obstacles"]]
    rows.append(("Image", f"{report['image']} suits this host."))
    rows += [("Config", line) for line in (report["config_error"] or "").splitlines()]
    for name, model in report["models"].items():
        rows += explained(model, f"Model {name}")
    return rows

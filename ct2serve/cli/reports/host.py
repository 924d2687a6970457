"""What was found on this host, as rows for `print_rows`."""

from typing import Any

_GPU_CODE = {
    "native": "The runtime holds machine code for it.",
    "ptx": "The runtime holds PTX for it, which the driver compiles at the first load.",
    "none": "The runtime holds no code for it that this driver can run.",
    "unknown": "The runtime's library does not show which cards it holds code for.",
}


def host_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    """`report` comes from `examine_host`."""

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
        rows.append(("", _GPU_CODE[gpu["code"]]))
    rows += [("No GPU", obstacle) for obstacle in report["gpu_obstacles"]]
    image, notice = report["image"], report["image_notice"]
    return [
        *rows,
        ("Image", f"{image} suits this host. It holds CTranslate2 {report['image_runtime']}."),
        ("", f"Convert for it with `--runtime {image}`, or `runtime: {image}` in a config."),
        *([("", notice)] if notice else []),
    ]

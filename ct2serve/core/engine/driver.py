"""Asks the NVIDIA driver what it offers, and prints the answer as JSON.

It runs as a script in a process of its own, because a broken driver can hang or crash its caller.
"""

import ctypes
import json
from typing import Any

_CAPABILITY_MAJOR, _CAPABILITY_MINOR, _MEMORY_POOLS = 75, 76, 115


def probe() -> dict[str, Any]:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {}

    def number(function: str, *arguments: int) -> int:
        value = ctypes.c_int()
        getattr(cuda, function)(ctypes.byref(value), *arguments)
        return value.value

    version = number("cuDriverGetVersion")
    report: dict[str, Any] = {"cuda": f"{version // 1000}.{version % 1000 // 10}", "gpus": []}
    if status := cuda.cuInit(0):
        return report | {"status": status}
    for index in range(number("cuDeviceGetCount")):
        device = number("cuDeviceGet", index)
        name = ctypes.create_string_buffer(256)
        cuda.cuDeviceGetName(name, len(name), device)
        memory = ctypes.c_size_t()
        cuda.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
        capability = [
            number("cuDeviceGetAttribute", attribute, device)
            for attribute in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR)
        ]
        report["gpus"].append([index, name.value.decode(), memory.value, *capability])
        if not number("cuDeviceGetAttribute", _MEMORY_POOLS, device):
            report["no_pools"] = True
    return report


if __name__ == "__main__":
    print(json.dumps(probe()))

"""A fake GPU, on which a real wheel of CTranslate2 takes its real CUDA code paths.

Only the CUDA runtime, the driver and cuBLAS are replaced. Kernels do nothing, so it shows control
flow (threads, streams, memory and errors), and never output or speed. It needs `cc` and `nm`, on
x86-64. It writes `[fake-gpu] wrong card` to standard error when one card's memory is taken or freed
on another card's stream. Every number that a kernel should have written reads as 5, so a sentence
of fewer tokens than that can fail in a beam search. Only the kernel that fills with integers works.

To run a command on it by hand: `PYTHONPATH=tests python -m support.fake_gpu doctor`.
"""

import importlib.util
import json
import platform
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support.programs import program

HERE = Path(__file__).parent
# ctranslate2::primitives<Device::CUDA>::fill<int>
_FILL_INTEGERS = "_ZN11ctranslate210primitivesILNS_6DeviceE1EE4fillIiEEvPT_S4_l"


def build(folder, runtime_folder=None):
    """Make the fake in `folder`, for the installed CTranslate2 or the one in `runtime_folder`."""
    if platform.machine() != "x86_64":
        pytest.skip("the fake GPU needs x86-64")
    driver, compiler = folder / "libcuda.so.1", [program("cc"), "-O1", "-shared", "-fPIC"]
    subprocess.run([*compiler, HERE / "cuda.c", "-o", driver], check=True)
    (cublas := folder / "nvidia/cublas/lib").mkdir(parents=True)
    for name in ("libcublas.so.11", "libcublas.so.12"):
        (folder / name).symlink_to(driver)
        (cublas / name).symlink_to(driver)  # hides a real one from pip
    packages = runtime_folder or Path(importlib.util.find_spec("ctranslate2").origin).parents[1]
    (library,) = packages.glob("ctranslate2.libs/libctranslate2*")
    (folder / "functions.json").write_text(json.dumps(list(_runtime_functions(library))))
    shutil.copy(HERE / "sitecustomize.py", folder)
    path = ":".join(str(each) for each in (folder, runtime_folder) if each)
    return {"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": path}


def _runtime_functions(library):
    symbols = subprocess.check_output([program("nm"), "--defined-only", library], text=True)
    for row in symbols.splitlines():
        offset, kind, name = row.split()
        bare = name.removeprefix("__")
        of_runtime = kind in "tT" and bare.startswith("cuda") and bare[4:5].isupper()
        if of_runtime and "egister" not in name and name != "__cudaInitModule":
            yield name, int(offset, 16)
        elif name == _FILL_INTEGERS:
            yield "fill_integers", int(offset, 16)


class FakeGpu:
    """The variables (`env`) of a host with fake cards, and the faults that they have now.

    `cards` are compute capabilities, `driver` is the driver's CUDA, `mib` is each card's memory,
    and `pools` is false for a driver before CUDA 11.2. The card numbered `broken` does not start.
    """

    def __init__(self, built, folder, cards=(90,), driver="13.0", mib=8192, pools=True, broken=-1):
        major, minor = map(int, driver.split("."))
        self._faults = folder / "faults"
        self._faults.touch()
        self.inject()
        self.env = built | {
            "FAKE_GPU_CARDS": ",".join(map(str, cards)),
            "FAKE_GPU_DRIVER": str(major * 1000 + minor * 10),
            "FAKE_GPU_MIB": str(mib),
            "FAKE_GPU_POOLS": str(int(pools)),
            "FAKE_GPU_BROKEN": str(broken),
            "FAKE_GPU_FAULTS": str(self._faults),
        }

    def inject(self, largest=0, lost=False, crash=False, int8_rows=0):
        """Replace the faults in force.

        An allocation above `largest` bytes fails. With `lost`, fetching a result fails with a CUDA
        error, once in a process. With `crash`, it aborts the process. cuBLAS refuses an int8
        product of `int8_rows` rows or more.
        """
        with self._faults.open("r+b") as file:  # in place, since the fake has it mapped
            file.write(struct.pack("4q", largest, lost, crash, int8_rows))

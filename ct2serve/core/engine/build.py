"""What the installed CTranslate2 was built for, read from its library without loading it.

Its version number does not tell, because an operator may have built that release for another CUDA.
"""

import importlib.util
import mmap
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from ct2serve.bundle.runtimes import GpuCode

# nvcc puts each source file's kernels into a "fat binary", with one entry for each target.
_FAT_BINARY = b"\x50\xed\x55\xba\x01\x00\x10\x00"  # its magic number, version and header size
_ENTRY = struct.Struct("<H2xIQ8xHHI")  # kind, header size, code size, minor, major, capability
_PTX, _MACHINE_CODE = 1, 2


def read_build() -> tuple[int | None, GpuCode | None]:
    """The major version of the cuBLAS that it needs, and its kernels. None for what it lacks."""
    for library in _libraries():
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            if match := re.search(rb"libcublas(?:-\w+)?\.so\.(\d+)", data):
                return int(match[1]), _gpu_code(data)
    return None, None


def _libraries() -> Iterator[Path]:
    spec = importlib.util.find_spec("ctranslate2")
    if not spec or not spec.origin:
        return
    package = Path(spec.origin).parent
    if bundled := sorted(package.parent.glob("ctranslate2.libs/libctranslate2*")):
        yield from bundled
        return
    for extension in package.glob("*.so"):
        linked = subprocess.run(["ldd", extension], capture_output=True, text=True).stdout
        yield from map(Path, re.findall(r"libctranslate2\S* => (/.+) \(", linked))


def _gpu_code(data: mmap.mmap) -> GpuCode | None:
    """The targets of the first fat binary. One build compiles all its files for the same targets.

    NVIDIA does not document the format, so anything unexpected gives None. The gate then lets the
    model load, and the warm-up translation shows whether the card works.
    """
    if (start := data.find(_FAT_BINARY)) < 0:
        return None
    machine_code, ptx = set(), {}
    try:
        offset = start + 16
        end = offset + struct.unpack_from("<Q", data, start + 8)[0]
        while offset < end:
            kind, header, size, minor, major, capability = _ENTRY.unpack_from(data, offset)
            if header < _ENTRY.size or kind not in (_PTX, _MACHINE_CODE):
                return None
            if kind == _PTX:
                ptx[capability] = _cuda_of_ptx(major, minor)
            else:
                machine_code.add(capability)
            offset += header + size
    except struct.error:
        return None
    if offset != end or not (machine_code or ptx):
        return None
    oldest = min(ptx.items(), default=(None, Version("0")))
    return GpuCode(tuple(sorted(machine_code)), *oldest)


def _cuda_of_ptx(major: int, minor: int) -> Version:
    """PTX 7.2 came with CUDA 11.2, and so on. CUDA 10 and 12.6 to 12.9 are out of step."""
    if major == 6:
        minor = max(minor - 3, 0)
    elif major == 8 and minor >= 6:
        minor += 1
    return Version(f"{major + 4}.{minor}")

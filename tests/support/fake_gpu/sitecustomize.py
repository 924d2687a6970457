"""Redirects CTranslate2's CUDA runtime to the fake one, in every Python process that imports it.

The wheel links that runtime statically, so each of its functions gets a jump, in memory only.
`FakeGpu` puts this file on the path, beside `functions.json`, which has their offsets.
"""

import ctypes
import importlib.machinery
import json
import struct
from pathlib import Path

_READ_WRITE_EXECUTE = 7
_create_module = importlib.machinery.ExtensionFileLoader.create_module


def _redirect():
    here = Path(__file__).parent
    fake = ctypes.CDLL(str(here / "libcuda.so.1"))
    maps = Path("/proc/self/maps").read_text().splitlines()
    base = int(next(row for row in maps if "libctranslate2" in row).split("-")[0], 16)
    for name, offset in json.loads((here / "functions.json").read_text()):
        target = ctypes.cast(getattr(fake, f"fake_{name}", fake.fake_succeed), ctypes.c_void_p)
        address = base + offset
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address & ~4095), 8192, _READ_WRITE_EXECUTE)
        jump = b"\x48\xb8" + struct.pack("<Q", target.value) + b"\xff\xe0"  # mov rax; jmp rax
        ctypes.memmove(address, jump, len(jump))


def _create_and_redirect(loader, spec):
    module = _create_module(loader, spec)
    if spec.name.startswith("ctranslate2."):
        _redirect()
    return module


importlib.machinery.ExtensionFileLoader.create_module = _create_and_redirect

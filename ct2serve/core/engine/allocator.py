"""Works around a crash in the GPU allocator that CTranslate2 uses without memory pools.

A driver or a build before CUDA 11.2 has no memory pools, and CTranslate2 then keeps freed blocks in
CUB's caching allocator. When memory runs short, the CUB in releases before 4.8 empties that cache
with a loop that reads each entry just after freeing it. glibc's thread cache has overwritten the
entry by then, and the process crashes.

There are two ways round it. With glibc's thread cache off, the entry stays readable, but only a
process that starts with that setting has it, as those in our images do. Otherwise CUB's cache is
turned off, which is safe and makes every allocation a slow call of the driver.
"""

import os

from packaging.version import Version

NO_THREAD_CACHE = "glibc.malloc.tcache_count=0"  # for GLIBC_TUNABLES

_SETTING = "CT2_CUDA_CACHING_ALLOCATOR_CONFIG"
_NO_CACHE = "4,3,12,0"  # CTranslate2's own sizes of blocks, and no bytes kept
_FIRST_MENDED = Version("4.8.0")


def must_go_uncached(release: Version) -> bool:
    """Whether CUB's cache must be turned off.

    It need not be if the release has the fix, or if the operator has set either environment
    variable.
    """
    tunables = os.environ.get("GLIBC_TUNABLES", "").split(":")
    return (
        release < _FIRST_MENDED and NO_THREAD_CACHE not in tunables and _SETTING not in os.environ
    )


def make_safe(release: Version) -> None:
    """Call this before a model is built on a GPU. With memory pools, the setting has no effect."""
    if must_go_uncached(release):
        os.environ[_SETTING] = _NO_CACHE

import subprocess
from pathlib import Path

import pytest

from ct2serve.bundle.runtimes import parse_runtime
from ct2serve.converters.tools import toolchain
from ct2serve.core.engine.host import probe_host
from support.programs import program


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """The variables of a host with this driver, runtime and cuBLAS (as pip would install it)."""

    def make(driver=None, release=None, cublas=None, init=0, cards=1):
        if not driver and probe_host().driver_cuda:
            pytest.skip("this machine has a real driver")
        folder = tmp_path_factory.mktemp("host")
        compiler = [program("cc"), "-shared", "-fPIC", "-o"]
        if driver:
            major, minor = map(int, driver.split("."))
            facts = [f"-DVERSION={major * 1000 + minor * 10}", f"-DINIT={init}", f"-DCARDS={cards}"]
            source = Path(__file__).with_name("libcuda.c")
            subprocess.run([*compiler, folder / "libcuda.so.1", source, *facts], check=True)
        if cublas:
            (library := folder / "nvidia/cublas/lib").mkdir(parents=True)
            empty = ["-x", "c", "/dev/null"]
            subprocess.run([*compiler, library / f"libcublas.so.{cublas}", *empty], check=True)
        path = [folder]
        if release:
            runtime = toolchain.prepare_runtime(parse_runtime(release))
            if not runtime.can_translate:
                pytest.skip(f"CTranslate2 {release} does not load on this Python or C library")
            path += runtime.path
        return {"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": ":".join(map(str, path))}

    return make

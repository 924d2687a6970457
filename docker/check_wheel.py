"""Stops the build of the cuda10.2 image, unless the operator's wheel can serve in it.

`folder DIR` judges the wheel by its name, before it is installed. `installed` judges it by what
`ct2serve doctor` finds in the finished image.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

_WANTED = "ctranslate2-2.24.0[-+]*cp311-*x86_64.whl"
_ADVICE = """\
The cuda10.2 image needs your own build of CTranslate2 2.24.0 for CUDA 10.2 and Python 3.11, as
one wheel in docker/wheel/. No such wheel is published: pip's 2.24.0 is for CUDA 11.
"CUDA 10.2" in docs/how-to/choose-an-image.md has the details, and three routes that need no
compiling."""


def folder_problem(folder: Path) -> str | None:
    wheels = sorted(folder.glob("*.whl"))
    if not wheels:
        return "There is no wheel in docker/wheel/."
    if len(wheels) > 1:
        return f"docker/wheel/ holds several wheels: {', '.join(path.name for path in wheels)}."
    if not wheels[0].match(_WANTED):
        return f"{wheels[0].name} is not CTranslate2 2.24.0 for Python 3.11 (cp311) on x86_64."
    return None


def installed_problem(report: dict[str, Any]) -> str | None:
    cuda, error = report["runtime"]["built_for_cuda"], report["runtime"]["error"]
    if cuda and cuda != "10.2":
        return f"The wheel was built for CUDA {cuda}, which a CUDA 10.2 driver cannot run."
    if error:
        return (
            f"{error}\nIf the wheel does not hold a library that it needs, such as "
            "libctranslate2.so.2, put that file beside it."
        )
    if not cuda:
        return "The wheel was built without CUDA."
    return None if report["cublas"] else "libcublas.so.10 does not load in this image."


def main(arguments: list[str]) -> str | None:
    if arguments[0] == "folder":
        problem = folder_problem(Path(arguments[1]))
    else:
        doctor = [sys.executable, "-m", "ct2serve.cli", "doctor", "--json"]
        result = subprocess.run(doctor, stdout=subprocess.PIPE)
        problem = installed_problem(json.loads(result.stdout))
    return problem and f"\n{problem}\n{_ADVICE}\n"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

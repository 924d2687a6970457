"""Telling the user where a bundle will be refused, because its converter is too new there."""

import functools
from collections.abc import Iterator

from packaging.version import Version

from ct2serve.bundle.runtimes import IMAGE_RELEASE, is_newer
from ct2serve.bundle.stamp import Stamp
from ct2serve.converters.progress import say
from ct2serve.converters.tools.toolchain import installed_version

# One command may make many bundles, so a notice names none of them and is not repeated.
_say_once = functools.cache(say)


def say_release_notices(stamp: Stamp, runtime: str | None) -> None:
    for notice in release_notices(stamp, runtime, installed_version()):
        _say_once(f"Note: {notice}")


def release_notices(stamp: Stamp, runtime: str | None, installed: Version) -> Iterator[str]:
    """`runtime` is the one that the user chose, if any. The images are then not mentioned."""
    release = stamp.converter_version
    if not runtime and is_newer(release, IMAGE_RELEASE):
        which = "the installed CTranslate2" if release == str(installed) else "CTranslate2"
        how = (
            "convert with `--runtime cpu`; in a config, put `runtime: cpu` in each `convert:` entry"
            if stamp.converter
            else "convert the original checkpoint with `--runtime cpu`, since weights that are "
            "converted already cannot be made older"
        )
        yield (
            f"{which} {release} is newer than the {IMAGE_RELEASE} in the cpu and cuda12 images, "
            f"so they refuse what it converts. To serve in those images, {how}."
        )
    if is_newer(release, installed):
        yield (
            f"the installed CTranslate2 {installed} is older than {release}, so a server on this "
            f"host refuses what {release} converts. To serve here, upgrade CTranslate2, or convert "
            f"with `--runtime {installed.base_version}`, whose bundles load in later releases too."
        )

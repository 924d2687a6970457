"""Programs that `make` does not install. A test gets each one's path from here."""

import os
import shutil

import pytest


def program(*names):
    """The path of the first of these that is installed. Without any, the test is skipped.

    In CI it fails instead, because `.ci/run` installs them all.
    """
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")

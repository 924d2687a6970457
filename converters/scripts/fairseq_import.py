"""Imports fairseq 0.12.2 on a Python that it was not written for."""

import dataclasses
import importlib
from typing import Any
from unittest import mock


def import_fairseq() -> Any:
    """fairseq uses dataclass instances as field defaults, which Python 3.11 rejects unless
    they are hashable. So every dataclass made during the import is given a hash."""
    import torch  # noqa: F401  (first, so that its own dataclasses are left alone)

    original = dataclasses.dataclass

    def hashable(cls: Any = None, /, **options: Any) -> Any:
        if cls is None:
            return lambda late: hashable(late, **options)
        made = original(cls, **options)
        if made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    with mock.patch.object(dataclasses, "dataclass", hashable):
        return importlib.import_module("fairseq")

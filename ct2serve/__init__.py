"""Translate with CTranslate2 models from Python.

    import ct2serve

    with ct2serve.Translator("models/en-de") as translator:
        print(translator.translate("The gate is open.").text)

The names in `__all__` are the public API. Every module below this package is internal.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ct2serve.async_translator import AsyncTranslator as AsyncTranslator
    from ct2serve.async_translator import TranslatedFile as TranslatedFile
    from ct2serve.bundle.errors import UserError
    from ct2serve.conversion import convert as convert
    from ct2serve.core.options import Translation as Translation
    from ct2serve.ray_translator import RayTranslator as RayTranslator
    from ct2serve.translator import Translator as Translator
    from ct2serve.workflows.translate.calls import check as check
    from ct2serve.workflows.translate.result import FileResult as FileResult
    from ct2serve.workflows.translate.result import RunResult as RunResult

    Error = UserError

__all__ = [
    "AsyncTranslator",
    "Error",
    "FileResult",
    "RayTranslator",
    "RunResult",
    "TranslatedFile",
    "Translation",
    "Translator",
    "check",
    "convert",
]

# Every command and every converter's subprocess imports this package first, so a name is imported
# only when it is used.
_HOMES = {
    "AsyncTranslator": ("async_translator", "AsyncTranslator"),
    "Error": ("bundle.errors", "UserError"),
    "FileResult": ("workflows.translate.result", "FileResult"),
    "RayTranslator": ("ray_translator", "RayTranslator"),
    "RunResult": ("workflows.translate.result", "RunResult"),
    "TranslatedFile": ("async_translator", "TranslatedFile"),
    "Translation": ("core.options", "Translation"),
    "Translator": ("translator", "Translator"),
    "check": ("workflows.translate.calls", "check"),
    "convert": ("conversion", "convert"),
}

if not TYPE_CHECKING:  # a type checker would accept every misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'ct2serve' has no attribute {name!r}")
        module, attribute = _HOMES[name]
        return getattr(importlib.import_module(f"ct2serve.{module}"), attribute)


def __dir__() -> list[str]:
    return list(__all__)

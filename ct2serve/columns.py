"""The texts that a program passes: a string, or a column of them in which some may be null.

Arrow, pandas and NumPy are recognised by what their objects offer, and are never imported.
"""

import copy
import numbers
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeGuard

from ct2serve.bundle.errors import BadRequest, RequestError, TooLarge
from ct2serve.core.options import Translation
from ct2serve.text.characters import SURROGATE

_ENGINE_FAULTS_OF_A_TEXT = ("translation_failed", "out_of_memory")

Translate = Callable[[list[str]], Awaitable[list[Translation]]]


class ArrowScalar(Protocol):
    def as_py(self) -> Any: ...


Cell = str | ArrowScalar | None


def is_column(given: object) -> TypeGuard[Iterable[Any]]:
    """A table is none, since it would yield its headings or its rows."""
    single = isinstance(given, str | bytes | bytearray | Mapping)
    return isinstance(given, Iterable) and not single and getattr(given, "ndim", 1) == 1


def read_texts(given: object) -> list[str | None]:
    """The texts of a column, or the one text that was given. Each kind of null becomes None."""
    if not is_column(given):
        return [_text(given, "The text", "a string or a list of strings, such as one column")]
    return [
        _text(cell, f"The text at index {index}", "a string or None")
        for index, cell in enumerate(given)
    ]


def require_unicode(text: str, subject: str) -> None:
    if SURROGATE.search(text):  # JSON cannot carry one, but a Python string can
        raise BadRequest("invalid_request", f"{subject} is not valid Unicode: it has a surrogate.")


async def translate_column(
    texts: Sequence[str | None], translate: Translate
) -> list[Translation | None]:
    """A null stays one. An error that one text caused names that text's index."""
    present = {index: text for index, text in enumerate(texts) if text is not None}
    try:
        results = iter(await translate(list(present.values())))
    except RequestError as error:
        if _is_fault_of_a_text(error):
            await _raise_with_index(list(present.items()), translate)
        raise
    return [None if text is None else next(results) for text in texts]


async def _raise_with_index(suspects: list[tuple[int, str]], translate: Translate) -> None:
    """Find the first text that fails alone, by halving. Return if none does any more.

    This translates no more than the texts before it, and the cache has many of those.
    """
    while suspects:
        half = suspects[: max(len(suspects) // 2, 1)]
        try:
            await translate([text for _, text in half])
        except RequestError as error:
            if not _is_fault_of_a_text(error):
                raise
            if len(half) == 1:
                named = copy.copy(error)
                named.args = (f"The text at index {half[0][0]} failed. {error.message}",)
                raise named from None
            suspects = half
        else:
            suspects = suspects[len(half) :]


def _is_fault_of_a_text(error: RequestError) -> bool:
    """A program's calls have no limits as a whole, so whatever is too large is one text."""
    return isinstance(error, TooLarge) or error.code in _ENGINE_FAULTS_OF_A_TEXT


def _text(cell: Any, subject: str, expected: str) -> str | None:
    if hasattr(type(cell), "as_py"):
        try:
            cell = cell.as_py()
        except UnicodeDecodeError:
            raise BadRequest("invalid_request", f"{subject} is not valid UTF-8.") from None
    if isinstance(cell, str):
        require_unicode(cell, subject)
        return cell
    if _is_null(cell):
        return None
    message = f"{subject} is of type {type(cell).__name__}. Expected {expected}."
    raise BadRequest("invalid_request", message)


def _is_null(cell: object) -> bool:
    if isinstance(cell, numbers.Real):
        return bool(cell != cell)  # NaN, which pandas puts in place of a missing text
    markers = (("pandas", "NA"), ("pandas", "NaT"), ("numpy.ma", "masked"))
    return cell is None or any(
        cell is getattr(sys.modules.get(module), name, None) for module, name in markers
    )

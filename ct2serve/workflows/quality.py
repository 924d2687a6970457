"""Judging a file of translations, line by line, against the file of their sources."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.schema import CHECKER
from ct2serve.core.local import checker_config, open_service
from ct2serve.text.review import Review
from ct2serve.workflows.listener import Listener
from ct2serve.workflows.sentences import read_lines

_LINES_AT_ONCE = 1000


class ReviewedLine(NamedTuple):
    source: str
    translation: str
    review: Review


def judge_files(
    files: tuple[Path, Path],
    languages: tuple[str, str],
    checker: Path,
    device: str,
    listener: Listener,
) -> list[ReviewedLine]:
    """One entry for each line. `files` and `languages` are the source's and the translation's."""
    sources, translations = read_lines(files[0], "source file"), read_lines(files[1], "translation")
    shorter = min(len(sources), len(translations))
    if any(sources[shorter:] + translations[shorter:]):  # blank lines at the end do not count
        raise UserError(
            f"{files[0]} has {len(sources):,} lines, and {files[1]} has {len(translations):,}. "
            "Each line of the translation must translate the same line of the source."
        )
    pairs = list(zip(sources, translations, strict=False))
    reviews = asyncio.run(_judge(pairs, languages, checker, device, listener))
    return [ReviewedLine(*pair, review) for pair, review in zip(pairs, reviews, strict=True)]


async def _judge(
    pairs: Sequence[tuple[str, str]],
    languages: tuple[str, str],
    checker: Path,
    device: str,
    listener: Listener,
) -> list[Review]:
    async with open_service(checker_config(checker, device)) as service:
        await service.review([], *languages)  # a wrong code is an error, and needs no other word
        folder = service.models.by_name(CHECKER).folder
        if unknown := [code for code in languages if not folder.knows(code)]:
            listener.note(f"The checker does not know {unknown[0]}, so no meaning is judged.")
        reviews: list[Review] = []
        starts = range(0, len(pairs), _LINES_AT_ONCE)
        for first in listener.counting(starts, "Thousands of lines", len(starts)):
            reviews += await service.review(pairs[first : first + _LINES_AT_ONCE], *languages)
        return reviews

"""The sentences that models are scored on, and the languages that they are in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.language_tags import base
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.recipe.languages import first_few
from ct2serve.text import detection


@dataclass(frozen=True)
class Corpus:
    """Source lines, each with one or more reference translations."""

    sources: list[str]
    references: list[list[str]]  # one list for each file, as sacreBLEU takes them
    numbers: list[int]  # each line's number in the source file

    def in_place(self, translations: Sequence[str]) -> str:
        """A file's text in which each translation is on the line that its source was on."""
        lines = dict(zip(self.numbers, translations, strict=True))
        return "".join(lines.get(n, "") + "\n" for n in range(1, self.numbers[-1] + 1))


def read_corpus(source: Path, references: Sequence[Path]) -> Corpus:
    files = [(source, "source file"), *((path, "reference file") for path in references)]
    columns = [_lines(path, what) for path, what in files]
    if len({len(column) for column in columns}) > 1:
        # Blank lines that only some of the files have are no reason to refuse them.
        columns = [[line for line in column if line[1]] for column in columns]
    for path, column in zip(references, columns[1:], strict=True):
        if len(column) != len(columns[0]):
            raise UserError(
                f"{source} has {len(columns[0]):,} lines of text, and {path} has {len(column):,}. "
                "Each line of a reference must translate the same line of the source."
            )
    rows = [row for row in zip(*columns, strict=True) if any(text for _, text in row)]
    texts = [[row[index][1] for row in rows] for index in range(len(files))]
    for (path, _), lines in zip(files, texts, strict=True):
        if not any(lines):
            raise UserError(f"{path} holds no text. Write one sentence on each line.")
    return Corpus(texts[0], texts[1:], [row[0][0] for row in rows])


def _lines(path: Path, what: str) -> list[tuple[int, str]]:
    # Not splitlines, which also ends a line at U+2028 and would put the files out of step.
    lines = read_text(path, what).removesuffix("\n").split("\n")
    return list(enumerate(map(str.strip, lines), 1))


def find_pair(
    corpus: Corpus, models: Sequence[tuple[Languages, ...]], source: str | None, target: str | None
) -> tuple[str, str]:
    """The languages that were named; else the only ones that fit; else those of the text."""
    return (
        source or find_language("source", corpus.sources, models),
        target or find_language("target", corpus.references[0], models),
    )


def _codes(groups: tuple[Languages, ...], side: str) -> list[str]:
    return list(dict.fromkeys(code for group in groups for code in getattr(group, f"{side}s")))


def find_language(side: str, lines: Sequence[str], models: Sequence[tuple[Languages, ...]]) -> str:
    """The language of `lines`, among those that the models have on that side."""
    codes = min((_codes(groups, side) for groups in models), key=len)
    if len(codes) == 1:
        return codes[0]
    best = detection.rank(" ".join(lines[:100]), codes)[0]
    varieties = [code for code in codes if base(code) == base(best.language)]
    if best.clear and len(varieties) == 1:
        return best.language
    raise UserError(
        f"The {side} language could be {first_few(varieties if best.clear else codes)}. "
        f"Name it with --{side}-lang."
    )

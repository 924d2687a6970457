"""The sentences that models are scored on, and the languages that they are in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.workflows.languages import ModelLanguages, find_language
from ct2serve.workflows.sentences import read_lines


@dataclass(frozen=True)
class Corpus:
    """Source lines, each with one or more reference translations."""

    sources: list[str]
    references: list[list[str]]  # one list for each file, as sacreBLEU takes them
    numbers: list[int]  # each line's number in the source file

    def as_file(self, translations: Sequence[str]) -> str:
        """A file's text in which each translation is on the line that its source was on."""
        lines = dict(zip(self.numbers, translations, strict=True))
        return "".join(lines.get(n, "") + "\n" for n in range(1, self.numbers[-1] + 1))


def read_corpus(source: Path, references: Sequence[Path]) -> Corpus:
    files = [(source, "source file"), *((path, "reference file") for path in references)]
    columns = [_lines(path, what) for path, what in files]
    if len({len(column) for column in columns}) > 1:
        # The files may differ only in their blank lines, so try again without those.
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
    return list(enumerate(read_lines(path, what), 1))


def find_pair(
    corpus: Corpus, models: Sequence[ModelLanguages], source: str | None, target: str | None
) -> tuple[str, str]:
    """A language that is not given is the models' only one, or else is detected in the corpus."""
    return (
        source or find_language("source", corpus.sources, models),
        target or find_language("target", corpus.references[0], models),
    )

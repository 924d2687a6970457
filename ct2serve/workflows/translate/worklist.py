"""Which files are to be translated, and where the translation of each goes.

The whole list is made before a model loads, so a mistake that would lose a file costs no work.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError
from ct2serve.formats import DATASET_SUFFIXES, DOCUMENT_SUFFIXES, FORMATS, local_format, suffix_of


@dataclass(frozen=True)
class WorkItem:
    """One translation to write. A stream stays open afterwards, since it is the caller's."""

    source: Path | BinaryIO
    output: Path | BinaryIO
    suffix: str  # names the format in which the source is read
    makes_folders: bool  # a missing folder of the output is made, instead of being an error

    @property
    def source_file(self) -> Path | None:
        """The source if it is a regular file, which has a size and can be read again."""
        return self.source if isinstance(self.source, Path) and self.source.is_file() else None

    @property
    def is_dataset(self) -> bool:
        return self.suffix.lower() in DATASET_SUFFIXES

    @property
    def size(self) -> int:
        """In bytes, or 0 if that is unknown."""
        return file.stat().st_size if (file := self.source_file) else 0


@dataclass(frozen=True)
class Worklist:
    items: Sequence[WorkItem]
    output_folder: Path | None = None  # None for a single item, whose output was named itself
    skipped: Sequence[Path] = ()  # files inside a folder that are neither translated nor copied
    copies: Mapping[Path, Path] = field(default_factory=dict)  # files to copy, by their output


def worklist_for_file(
    source: Path | BinaryIO,
    output: Path | BinaryIO,
    format: str | None = None,
    has_fields: bool = False,
) -> Worklist:
    """`format`, such as "srt", takes the place of the source's extension."""
    item = _work_item(source, output, format, in_folder=False)
    local_format(item.suffix)  # raises for a format such as PDF
    if has_fields:
        _check_same_kind(item)
    if isinstance(source, Path):
        source.stat()  # raises if it is absent
    return Worklist([item])


def worklist_for_folder(
    paths: Sequence[Path],
    output_folder: Path,
    format: str | None = None,
    has_fields: bool = False,
    copy_others: bool = False,
) -> Worklist:
    """`paths` are files and folders. A folder's tree is kept under `output_folder`.

    A folder gives its datasets if the run `has_fields`, and otherwise its documents. If it has only
    one of the two kinds, it gives that. The user then learns of a dataset's fields.
    """
    found = list(_source_files(paths, output_folder))
    has_documents = any(named or _suffix(each) in DOCUMENT_SUFFIXES for each, _, named in found)
    has_datasets = any(_suffix(each) in DATASET_SUFFIXES for each, _, _ in found)
    takes_datasets = has_datasets and (has_fields or not has_documents)
    suffixes = DATASET_SUFFIXES if takes_datasets else DOCUMENT_SUFFIXES
    sources: dict[Path, Path] = {}  # by their output
    items, skipped, copies = [], [], {}
    for source, name, was_named in found:
        is_taken = was_named or format or _suffix(source) in suffixes
        if not (is_taken or copy_others):
            skipped.append(source)
        elif (output := output_folder / name) not in sources:
            sources[output] = source
            item = _work_item(source, output, format, in_folder=True)
            if is_taken:
                items.append(item)
            else:
                copies[output] = source
        elif sources[output] != source:
            raise UserError(
                f"{sources[output]} and {source} would both be written to {output}. "
                "Give the folder that holds both, or translate them apart."
            )
    _check_no_input_is_replaced(sources, [source for source, _, _ in found])
    if not items:
        expected = DATASET_SUFFIXES if has_fields else FORMATS
        other = (
            "jsonl takes all files as JSON Lines"
            if has_fields
            else "txt takes all files as plain text"
        )
        raise UserError(
            f"There is no file to translate in {', '.join(map(str, paths))}. Expected files that "
            f"end in {', '.join(expected)}; --format {other}."
        )
    return Worklist(items, output_folder, skipped, copies)


def _work_item(
    source: Path | BinaryIO, output: Path | BinaryIO, format: str | None, in_folder: bool
) -> WorkItem:
    if isinstance(source, Path) and isinstance(output, Path) and _is_same_file(source, output):
        flag = "--output-dir" if in_folder else "--output"
        raise UserError(f"{flag} would replace the input, {source}. Name another place.")
    own_suffix = suffix_of(source) if isinstance(source, Path) else ""
    return WorkItem(source, output, f".{format}" if format else own_suffix, makes_folders=in_folder)


def _check_no_input_is_replaced(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    by_place = {os.path.realpath(each): each for each in inputs}
    for output in outputs:
        if replaced := by_place.get(os.path.realpath(output)):
            raise UserError(f"--output-dir would replace the input {replaced}. Name another place.")


def _suffix(path: Path) -> str:
    return suffix_of(path).lower()


def _check_same_kind(item: WorkItem) -> None:
    """A dataset is written in its own format, and another's extension would mislead its readers."""
    read = FORMATS.get(item.suffix.lower())
    named = FORMATS.get(_suffix(item.output)) if isinstance(item.output, Path) else None
    if read and named and read.is_dataset and named.is_dataset and read.name != named.name:
        raise UserError(
            f"{read.name} is written as {read.name}, but the name {item.output} says {named.name}. "
            "Give the output the input's extension."
        )


def _is_same_file(source: Path, output: Path) -> bool:
    return output.is_file() and source.exists() and output.samefile(source)


def _source_files(paths: Sequence[Path], output_folder: Path) -> Iterator[tuple[Path, Path, bool]]:
    """Each file, its path under the output folder, and whether it was named in `paths` itself."""
    outputs = output_folder.resolve()
    for path in paths:
        if not path.is_dir():
            yield path, Path(path.name), True
            continue
        holds_outputs = outputs != path.resolve() and outputs.is_relative_to(path.resolve())
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path)
            # Office keeps a lock file such as ~$report.docx beside an open document.
            is_hidden = any(part.startswith((".", "~$")) for part in name.parts)
            is_output = holds_outputs and file.resolve().is_relative_to(outputs)
            if file.is_file() and not is_hidden and not is_output:
                yield file, name, False

"""Which files are to be translated, and where the translation of each goes.

The whole list is made before a model loads, so a mistake that would lose a file costs no work.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Literal

from ct2serve.bundle.errors import UserError
from ct2serve.formats import DATASET_SUFFIXES, DOCUMENT_SUFFIXES, FORMATS, local_format, suffix_of
from ct2serve.workflows.translate.source_files import other_translations, source_files
from ct2serve.workflows.translate.targets import Target, filled, has_lang, targets_for


@dataclass(frozen=True)
class WorkItem:
    """One translation to write. A stream stays open afterwards, since it is the caller's."""

    source: Path | BinaryIO
    output: Path | BinaryIO
    suffix: str  # names the format in which the source is read
    target: Target = None
    in_folder: bool = False  # it is one of the files of an output folder
    makes_folders: bool = False  # a missing folder of the output is made, instead of being an error
    # An orphan is a translation whose source is gone. It stands as its own source.
    kind: Literal["translation", "copy", "orphan"] = "translation"

    @property
    def source_file(self) -> Path | None:
        """The source if it is a regular file, which has a size and can be read again."""
        return self.source if isinstance(self.source, Path) and self.source.is_file() else None

    @property
    def paths(self) -> tuple[Path, Path]:
        """The source and the output of an item that has no stream."""
        assert isinstance(self.source, Path) and isinstance(self.output, Path)
        return self.source, self.output

    @property
    def is_dataset(self) -> bool:
        return self.suffix.lower() in DATASET_SUFFIXES

    @property
    def size(self) -> int:
        """In bytes, or 0 if that is unknown or it is not translated."""
        file = self.source_file
        return file.stat().st_size if file and self.kind == "translation" else 0


@dataclass(frozen=True)
class Worklist:
    items: Sequence[WorkItem]  # those of one source follow each other
    targets: Sequence[Target]
    output: Path | BinaryIO  # the file or folder as it was named, perhaps with {lang}
    is_folder: bool = False
    skipped: Sequence[Path] = ()  # files inside a folder that are neither translated nor copied
    copies: Sequence[WorkItem] = ()
    passed_over: Sequence[Path] = ()  # folders of the input that hold another run's translations
    raises: bool = False  # the failure of an item, which otherwise becomes its outcome

    @property
    def output_folder(self) -> Path | None:
        return self.output if self.is_folder and isinstance(self.output, Path) else None

    @property
    def has_several_targets(self) -> bool:
        return len(self.targets) > 1

    def into(self, target: Target) -> "Worklist":
        """The translations into one language."""
        items = [item for item in self.items if item.target == target]
        return replace(self, items=items, targets=[target], copies=())


def worklist_for_file(
    source: Path | BinaryIO,
    output: Path | BinaryIO,
    format: str | None = None,
    has_fields: bool = False,
    languages: Sequence[str] = (),
) -> Worklist:
    """`format`, such as "srt", takes the place of the source's extension."""
    targets, items = targets_for(output, languages), []
    for target in targets:
        own = filled(output, target) if isinstance(output, Path) else output
        item = WorkItem(source, own, _read_as(source, format), target, False, has_lang(output))
        _check_not_its_own_output(item)
        local_format(item.suffix)  # raises for a format such as PDF
        if has_fields:
            _check_same_kind(item)
        items.append(item)
    _check_languages_are_apart(items)
    if isinstance(source, Path):
        source.stat()  # raises if it is absent
    return Worklist(items, targets, output, raises=len(items) == 1)


def worklist_for_folder(
    paths: Sequence[Path],
    output_folder: Path,
    format: str | None = None,
    has_fields: bool = False,
    copy_others: bool = False,
    languages: Sequence[str] = (),
    state: Path | None = None,
) -> Worklist:
    """`paths` are files and folders. A folder's tree is kept under `output_folder`.

    A folder gives its datasets if the run `has_fields`, and otherwise its documents. If it has only
    one of the two kinds, it gives that. The user then learns of a dataset's fields. It never gives
    an update's `state`.
    """
    targets = targets_for(output_folder, languages)
    folders = {target: filled(output_folder, target) for target in targets}
    others = [*other_translations(paths, output_folder)]
    found = list(source_files(paths, [*folders.values(), *others, *filter(None, [state])]))
    has_documents = any(named or _suffix(each) in DOCUMENT_SUFFIXES for each, _, named in found)
    has_datasets = any(_suffix(each) in DATASET_SUFFIXES for each, _, _ in found)
    takes_datasets = has_datasets and (has_fields or not has_documents)
    suffixes = DATASET_SUFFIXES if takes_datasets else DOCUMENT_SUFFIXES
    sources: dict[Path, Path] = {}  # by their name under an output folder
    items: list[WorkItem] = []
    copies: list[WorkItem] = []
    skipped = []
    for source, name, was_named in found:
        is_taken = was_named or format or _suffix(source) in suffixes
        if not (is_taken or copy_others):
            skipped.append(source)
        elif name not in sources:
            sources[name] = source
            for target, folder in folders.items():
                item = WorkItem(source, folder / name, _read_as(source, format), target, True, True)
                _check_not_its_own_output(item)
                if is_taken:
                    items.append(item)
                else:
                    copies.append(replace(item, kind="copy"))
        elif sources[name] != source:
            raise UserError(
                f"{sources[name]} and {source} would both be written to {output_folder / name}. "
                "Give the folder that holds both, or translate them apart."
            )
    _check_no_input_is_replaced([*items, *copies], [source for source, _, _ in found])
    _check_languages_are_apart([*items, *copies])
    if not items:
        raise _nothing_found(paths, has_fields)
    passed_over = [each for each in others if each not in folders.values()]
    return Worklist(items, targets, output_folder, True, skipped, copies, passed_over)


def _nothing_found(paths: Sequence[Path], has_fields: bool) -> UserError:
    expected = DATASET_SUFFIXES if has_fields else FORMATS
    other = (
        "jsonl takes all files as JSON Lines" if has_fields else "txt takes all files as plain text"
    )
    return UserError(
        f"There is no file to translate in {', '.join(map(str, paths))}. Expected files that "
        f"end in {', '.join(expected)}; --format {other}."
    )


def _read_as(source: Path | BinaryIO, format: str | None) -> str:
    return f".{format}" if format else suffix_of(source) if isinstance(source, Path) else ""


def _check_not_its_own_output(item: WorkItem) -> None:
    source, output = item.source, item.output
    if isinstance(source, Path) and isinstance(output, Path) and _is_same_file(source, output):
        flag = "--output-dir" if item.in_folder else "--output"
        raise UserError(f"{flag} would replace the input, {source}. Name another place.")


def _check_no_input_is_replaced(items: Iterable[WorkItem], inputs: Iterable[Path]) -> None:
    by_place = {os.path.realpath(each): each for each in inputs}
    for item in items:
        if replaced := by_place.get(os.path.realpath(str(item.output))):
            raise UserError(f"--output-dir would replace the input {replaced}. Name another place.")


def _check_languages_are_apart(items: Iterable[WorkItem]) -> None:
    """A link can make one file of two names."""
    targets: dict[str, Target] = {}
    for item in items:
        place = os.path.realpath(str(item.output))
        if (other := targets.setdefault(place, item.target)) != item.target:
            raise UserError(
                f"The translations into {other} and {item.target} would both be written to "
                f"{place}. Give each language a place of its own."
            )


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

"""Which files are to be translated, and where the translation of each goes.

The whole list is made before a model loads, and `footprint` holds it against all that is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Literal, TextIO

from ct2serve.bundle.errors import UserError
from ct2serve.formats import DATASET_SUFFIXES, DOCUMENT_SUFFIXES, FORMATS, local_format, suffix_of
from ct2serve.workflows.translate.source_files import (
    Unread,
    other_translations,
    source_files,
    told_of,
)
from ct2serve.workflows.translate.targets import (
    Target,
    filled,
    has_lang,
    shared_folder,
    targets_for,
)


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
    unread: Sequence[Unread] = ()
    raises: bool = False  # the failure of an item, which otherwise becomes its outcome
    printout: TextIO | None = None  # where the caller will print the results

    @property
    def output_folder(self) -> Path | None:
        return self.output if self.is_folder and isinstance(self.output, Path) else None

    @property
    def home(self) -> Path:
        """The deepest folder that holds the outputs of every language."""
        assert isinstance(self.output, Path)
        return shared_folder(self.output_folder or self.output.parent)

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
        local_format(item.suffix)  # raises for a format such as PDF
        if has_fields:
            _check_same_kind(item)
        items.append(item)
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
    found, unread = source_files(paths, [*folders.values(), *others, *filter(None, [state])])
    has_documents = any(named or _suffix(each) in DOCUMENT_SUFFIXES for each, _, named in found)
    has_datasets = any(_suffix(each) in DATASET_SUFFIXES for each, _, _ in found)
    takes_datasets = has_datasets and (has_fields or not has_documents)
    suffixes = DATASET_SUFFIXES if takes_datasets else DOCUMENT_SUFFIXES
    taken: set[tuple[Path, Path]] = set()  # a file may be named twice
    items: list[WorkItem] = []
    copies: list[WorkItem] = []
    skipped = []
    for source, name, was_named in found:
        is_taken = was_named or format or _suffix(source) in suffixes
        if not (is_taken or copy_others):
            skipped.append(source)
        elif (source, name) not in taken:
            taken.add((source, name))
            for target, folder in folders.items():
                item = WorkItem(source, folder / name, _read_as(source, format), target, True, True)
                if is_taken:
                    items.append(item)
                else:
                    copies.append(replace(item, kind="copy"))
    if not items:
        raise _nothing_found(paths, has_fields, unread)
    passed_over = [each for each in others if each not in folders.values()]
    return Worklist(items, targets, output_folder, True, skipped, copies, passed_over, unread)


def _nothing_found(paths: Sequence[Path], has_fields: bool, unread: Sequence[Unread]) -> UserError:
    expected = DATASET_SUFFIXES if has_fields else FORMATS
    other = (
        "jsonl takes all files as JSON Lines" if has_fields else "txt takes all files as plain text"
    )
    return UserError(
        f"There is no file to translate in {', '.join(map(str, paths))}. Expected files that "
        f"end in {', '.join(expected)}; --format {other}. {told_of(unread)}".rstrip()
    )


def _read_as(source: Path | BinaryIO, format: str | None) -> str:
    return f".{format}" if format else suffix_of(source) if isinstance(source, Path) else ""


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

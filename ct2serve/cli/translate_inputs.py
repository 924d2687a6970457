"""The files that `ct2serve translate` was given, and where the translation of each goes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.formats import SUFFIXES, local_format

_STANDARD = Path("-")


class Item(NamedTuple):
    source: Path | None  # None for standard input
    output: Path | None  # None for standard output
    suffix: str

    @property
    def size(self) -> int | None:
        return self.source.stat().st_size if self.source and self.source.is_file() else None


class Inputs(NamedTuple):
    items: list[Item]
    skipped: list[Path]  # files inside a folder, in formats that we do not read

    @property
    def size(self) -> int | None:
        return sum(item.size or 0 for item in self.items) or None


def find_inputs(
    paths: Sequence[Path], output: Path | None, folder: Path | None, format: str | None
) -> Inputs:
    """Mistakes that concern the whole command are raised here, before the model loads."""

    def item(source: Path | None, target: Path | None) -> Item:
        if source and target and target.is_file() and source.exists() and target.samefile(source):
            flag = "--output-dir" if folder else "--output"
            raise UserError(f"{flag} would replace the input, {source}. Name another place.")
        return Item(source, target, f".{format}" if format else source.suffix if source else "")

    if not folder:
        if len(paths) > 1 or any(path.is_dir() for path in paths):
            raise UserError("Several files, or a folder, need --output-dir.")
        source = paths[0] if paths and paths[0] != _STANDARD else None
        only = item(source, None if output == _STANDARD else output)
        local_format(only.suffix)
        if source:
            source.stat()  # raises if it is absent
        return Inputs([only], [])
    if not paths or _STANDARD in paths:
        raise UserError("--output-dir needs files or folders. For standard input, use --output.")
    items: dict[Path, Item] = {}
    skipped = []
    for source, name, named in _files(paths, folder):
        if not (named or format or source.suffix.lower() in SUFFIXES):
            skipped.append(source)
        elif (first := items.setdefault(name, item(source, folder / name))).source != source:
            raise UserError(
                f"{first.source} and {source} would both be written to {folder / name}. "
                "Give the folder that holds both, or translate them apart."
            )
    if not items:
        raise UserError(
            f"There is no file to translate in {', '.join(map(str, paths))}. Expected files that "
            f"end in {', '.join(SUFFIXES)}; --format txt takes all files as plain text."
        )
    return Inputs(list(items.values()), skipped)


def _files(paths: Sequence[Path], output: Path) -> Iterator[tuple[Path, Path, bool]]:
    """Each file, its path under the output folder, and whether the user named it."""
    written = output.resolve()
    for path in paths:
        if not path.is_dir():
            yield path, Path(path.name), True
            continue
        holds_output = written != path.resolve() and written.is_relative_to(path.resolve())
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path)
            # Office keeps a lock file such as ~$report.docx beside an open document.
            hidden = any(part.startswith((".", "~$")) for part in name.parts)
            ours = holds_output and file.resolve().is_relative_to(written)
            if file.is_file() and not hidden and not ours:
                yield file, name, False

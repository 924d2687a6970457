"""Unpacking an untrusted archive, without writing outside its folder or past a size limit."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import ARCHIVES, FileKind, kind_of
from ct2serve.bundle.files import require_file
from ct2serve.converters.disk import require_space, size_text
from ct2serve.converters.progress import step

_ZIP = (".zip", ".argosmodel")
_TAR = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz")
_CHECKPOINTS = (".pt.tar", ".pth.tar")  # PyTorch checkpoints, despite the suffix
_MOST_ENTRIES = 50_000


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None  # None for a folder
    link: str | None = None  # relative to the archive's root


def is_archive(path: Path) -> bool:
    name = path.name.lower()
    return path.is_file() and name.endswith(_ZIP + _TAR) and not name.endswith(_CHECKPOINTS)


def unpack(archive: Path, folder: Path, limit: float) -> None:
    require_file(archive, "archive", ARCHIVES)
    folder.mkdir()
    kind = kind_of(archive)
    is_zip = kind is FileKind.ZIP if kind else archive.name.lower().endswith(_ZIP)
    entries = _zip_entries if is_zip else _tar_entries
    try:
        with step(f"Unpacking {archive.name}"):
            _write(archive, entries(archive), folder, limit)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise UserError(
            f"{archive} is cut short, or is not an archive of that kind. Download it again."
        ) from error
    except RuntimeError as error:  # zipfile: a password, or a compression that it lacks
        raise UserError(f"{archive} cannot be unpacked here: {error}") from None


def _zip_entries(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as file:
        for info in file.infolist():  # zipfile reads no more of a member than its stated size
            folder = info.filename.endswith(("/", "\\"))
            yield _Member(
                info.filename, info.file_size, None if folder else partial(file.open, info)
            )


def _tar_entries(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as file:
        for info in file:
            if info.issym():
                yield _Member(info.name, 0, None, str(Path(info.name).parent / info.linkname))
            elif info.islnk():
                yield _Member(info.name, 0, None, info.linkname)
            elif info.isfile():
                yield _Member(info.name, info.size, partial(file.extractfile, info))
            else:
                yield _Member(info.name, 0, None)


def _write(archive: Path, entries: Iterator[_Member], folder: Path, limit: float) -> None:
    def inside(name: str) -> Path:
        written = PureWindowsPath(name)  # takes both kinds of slash
        path = folder.joinpath(*written.parts).resolve()
        if written.anchor or not path.is_relative_to(folder.resolve()):
            raise UserError(
                f"{archive} holds {name!r:.100}, which leads outside its own folder. "
                "It was not unpacked."
            )
        return path

    total = 0
    links = []
    for count, entry in enumerate(entries, 1):
        path = inside(entry.name)
        total += entry.size
        if count > _MOST_ENTRIES:
            raise UserError(f"{archive} holds over {_MOST_ENTRIES:,} files. Pass just the model's.")
        if total > limit:
            raise UserError(
                f"{archive} unpacks to more than {size_text(limit)}. "
                "If the model is that large, raise --max-unpacked-gb."
            )
        if entry.link:
            links.append((path, inside(entry.link)))
        elif entry.open and not path.name.startswith("._") and (source := entry.open()):
            require_space(folder, entry.size, f"Unpacking {entry.name}", "choose another --output")
            path.parent.mkdir(parents=True, exist_ok=True)
            with source, path.open("wb") as target:
                shutil.copyfileobj(source, target, 2**20)
    # No symbolic link is ever made, so no later entry can be written through one.
    for path, original in links:
        if original.is_file() and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(original)

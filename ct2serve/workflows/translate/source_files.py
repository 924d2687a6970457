"""The files that a run finds in the folders that it is given."""

import glob
import os
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.footprint import real_path
from ct2serve.bundle.language_tags import parse
from ct2serve.workflows.translate.targets import LANG, has_lang, shared_folder

# Most words of three letters, such as `api`, are also the code of some language.
_USUAL_CODE = re.compile("[a-z]{2}([-_].+)?|fil|yue", re.IGNORECASE)
_MOST_NAMED = 10


class Found(NamedTuple):
    source: Path
    name: Path  # under the output folder
    was_named: bool  # itself, and not by its folder


class Unread(NamedTuple):
    """Something in a folder that may hold sources, and that the user must therefore hear of."""

    path: Path
    reason: str


def told_of(unread: Sequence[Unread]) -> str:
    """A sentence that counts them and names the first few, or nothing if there is none."""
    names = ", ".join(f"{each.path} ({each.reason})" for each in unread[:_MOST_NAMED])
    others = ", and others" * (len(unread) > _MOST_NAMED)
    return f"Did not read {len(unread):,} link(s) or folder(s): {names}{others}." if unread else ""


def source_files(
    paths: Sequence[Path], outputs: Collection[Path]
) -> tuple[list[Found], list[Unread]]:
    """A folder does not give what lies in one of `outputs` inside it."""
    found, unread = [], []
    for path in paths:
        if path.is_dir():
            tree = _Tree(path, outputs)
            found += [Found(path / name, name, False) for name in tree.names]
            unread += tree.unread
        else:
            found.append(Found(path, Path(path.name), True))
    return found, unread


def other_translations(paths: Sequence[Path], pattern: Path) -> Iterator[Path]:
    """The folders among the input that `pattern` names for any language, and that hold
    translations. A folder such as `os` may hold sources, so the names of its files decide."""
    if not has_lang(pattern):
        return
    top = shared_folder(pattern)
    rest = str(pattern.relative_to(top))
    naming = re.compile(re.escape(rest).replace(re.escape(LANG), "([^/]+)"))
    for folder in sorted(top.glob(glob.escape(rest).replace(LANG, "*").replace("**", "*"))):
        match = naming.fullmatch(str(folder.relative_to(top)))
        is_language = match and _USUAL_CODE.fullmatch(match[1]) and parse(match[1])
        if is_language and any(_is_inside(folder, p) and _mirrors(folder, p) for p in paths):
            yield folder


def _mirrors(folder: Path, original: Path) -> bool:
    """Whether most of its files have a namesake at the same place in `original`."""
    names = _Tree(folder, ()).names
    return 2 * sum((original / name).is_file() for name in names) > len(names)


def _is_inside(inner: Path, folder: Path) -> bool:
    return real_path(folder) in real_path(inner).parents


class _Tree:
    """The visible files under a folder. Links are followed, but no folder is read twice."""

    def __init__(self, top: Path, outputs: Collection[Path]) -> None:
        self.names: list[Path] = []
        self.unread: list[Unread] = []
        self._top, self._real_top = top, real_path(top)
        self._outputs = {each for each in map(real_path, outputs) if not self._holds_top(each)}
        self._inner_outputs = [each for each in self._outputs if self._real_top in each.parents]
        self._seen: set[Path] = set()
        # Links wait at the end, so that a folder is read under its own name if it has one here.
        self._waiting = deque([(Path(), self._real_top)])
        while self._waiting:
            self._read(*self._waiting.popleft())
        self.names.sort(key=lambda name: name.parts)
        self.unread.sort()

    def _holds_top(self, real: Path) -> bool:
        return self._real_top.is_relative_to(real)

    def _read(self, name: Path, real: Path) -> None:
        if real in self._seen:
            return self._leave(name, "its folder is read under another name")
        self._seen.add(real)
        try:
            with os.scandir(real) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            return self._leave(name, str(error.strerror).lower())
        for entry in entries:
            # Office keeps a lock file such as ~$report.docx beside an open document.
            if entry.name.startswith((".", "~$")) or real / entry.name in self._outputs:
                continue
            if entry.is_symlink():
                self._follow(name / entry.name, real_path(real / entry.name))
            elif entry.is_dir():
                self._waiting.appendleft((name / entry.name, real / entry.name))
            elif entry.is_file():
                self.names.append(name / entry.name)

    def _follow(self, name: Path, real: Path) -> None:
        is_folder = os.path.isdir(real)  # noqa: PTH112 (`Path.is_dir` raises if it may not look)
        if any(map(real.is_relative_to, self._outputs if is_folder else self._inner_outputs)):
            self._leave(name, "it leads to the output")
        elif is_folder and self._holds_top(real):
            self._leave(name, "it leads back to a folder above it")
        elif is_folder:
            self._waiting.append((name, real))
        elif os.path.isfile(real):  # noqa: PTH113
            self.names.append(name)
        else:
            self._leave(name, "it leads to no file")

    def _leave(self, name: Path, reason: str) -> None:
        self.unread.append(Unread(self._top / name, reason))

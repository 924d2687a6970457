"""The files that a run finds in the folders that it is given."""

import glob
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.language_tags import parse
from ct2serve.workflows.translate.targets import LANG, has_lang, shared_folder

# Most words of three letters, such as `api`, are also the code of some language.
_USUAL_CODE = re.compile("[a-z]{2}([-_].+)?|fil|yue", re.IGNORECASE)


class Found(NamedTuple):
    source: Path
    name: Path  # under the output folder
    was_named: bool  # itself, and not by its folder


def source_files(paths: Sequence[Path], outputs: Collection[Path]) -> Iterator[Found]:
    """A folder does not give what lies in one of `outputs` inside it."""
    for path in paths:
        if not path.is_dir():
            yield Found(path, Path(path.name), True)
            continue
        inside = [each.resolve() for each in outputs if _is_inside(each, path)]
        for name in _visible_files(path):
            if not (inside and any(map((path / name).resolve().is_relative_to, inside))):
                yield Found(path / name, name, False)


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
    names = list(_visible_files(folder))
    return 2 * sum((original / name).is_file() for name in names) > len(names)


def _is_inside(inner: Path, folder: Path) -> bool:
    return folder.resolve() in inner.resolve().parents


def _visible_files(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        # Office keeps a lock file such as ~$report.docx beside an open document.
        if file.is_file() and not any(part.startswith((".", "~$")) for part in name.parts):
            yield name

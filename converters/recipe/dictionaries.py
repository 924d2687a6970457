"""fairseq dictionaries: reading them, and finding the two that belong to a checkpoint."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import PLAIN_TEXT
from ct2serve.bundle.files import read_text

SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")

_ROW = re.compile(r"(.*) -?\d+( #fairseq:overwrite)?")
_NAME = re.compile(r"dict\.(.+)\.txt", re.IGNORECASE)
_SHARED = re.compile(r"(?!.*lang).*dict.*\.txt", re.IGNORECASE)
_BINARIZED = re.compile(r"[^.]+\.([^.-]+)-([^.-]+)\.[^.]+\.(?:idx|bin)")
# Words that file names use in place of a language, and their side: 0 is the source, 1 the target.
_ROLES = {"src": 0, "source": 0, "input": 0, "tgt": 1, "trg": 1, "target": 1, "output": 1}


@dataclass(frozen=True)
class Dictionary:
    """A fairseq dictionary's tokens, in the order of their ids."""

    path: Path
    tokens: tuple[str, ...]  # without the four specials

    @property
    def size(self) -> int:
        return len(SPECIALS) + len(self.tokens)

    def extended(self, added: Sequence[str]) -> "Dictionary":
        """A copy with the tokens that a task appends. As in fairseq, no token is added twice."""
        return Dictionary(self.path, tuple(dict.fromkeys([*self.tokens, *added])))

    def write(self, path: Path) -> None:
        path.write_text("".join(f"{token} 1\n" for token in self.tokens), encoding="utf-8")


@dataclass(frozen=True)
class Side:
    """The language and the dictionary of a model's source, or of its target."""

    language: str
    dictionary: Dictionary


@functools.lru_cache(maxsize=8)
def _parse(path: Path, text: str) -> Dictionary:
    tokens: list[str] = []
    rows: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if not (row := _ROW.fullmatch(line.rstrip())):
            raise UserError(f"{path}, line {number}: expected a token, a space and a count.")
        token = row[1]
        if (token in rows or token in SPECIALS) and not row[2]:
            raise UserError(f"{path}, line {number}: {token!r} is in the dictionary twice.")
        # An overwriting row takes a new id. fairseq then finds a token at its last id and
        # CTranslate2 at its first, so the id that fairseq never uses gets another name.
        if token in SPECIALS:
            token = f"<overwritten:{len(tokens)}>"
        elif token in rows:
            tokens[rows[token]] = f"<overwritten:{rows[token]}>"
        rows[token] = len(tokens)
        tokens.append(token)
    return Dictionary(path, tuple(tokens))


def read_dictionary(path: Path) -> Dictionary:
    return _parse(path, read_text(path, "dictionary", PLAIN_TEXT))


def check_size(dictionary: Dictionary, rows: int, side: str, added: int = 0) -> None:
    if dictionary.size + added != rows:
        other = "the list of languages differs" if added else "the languages are swapped"
        tokens = f"{added} language tokens and " if added else ""
        raise UserError(
            f"{dictionary.path} gives {dictionary.size + added} ids, with {tokens}the four "
            f"special tokens, but the checkpoint's {side} embedding has {rows} rows. It is not "
            f"the dictionary that the model was trained with, or {other}. "
            f"Check --data-dir, --{side}-lang and --{side}-dict."
        )


def named_dictionaries(folders: Sequence[Path]) -> dict[str, Path]:
    """Each `dict.NAME.txt` by its lower-case NAME. An earlier folder wins."""
    return {
        match[1].lower(): path
        for folder in reversed(folders)
        for path in sorted(folder.iterdir())
        if (match := _NAME.fullmatch(path.name))
    }


def find_sides(
    options: ConvertOptions,
    folders: Sequence[Path],
    recorded: tuple[str | None, str | None],
    rows: tuple[int, int],
) -> tuple[Side, Side, str]:
    """A bilingual model's source and target sides, and a phrase on how the languages were found."""
    files = named_dictionaries(folders)
    asked = (options.source_lang, options.target_lang)
    if all(recorded) and recorded[0] != recorded[1] and asked[::-1] == recorded:
        raise UserError(
            f"The checkpoint was trained from {recorded[0]} into {recorded[1]}, and cannot "
            "translate the other way. Swap --source-lang and --target-lang, or leave them out."
        )
    # Each side's NAME in dict.NAME.txt. It differs from the language if a flag renames the
    # language.
    names = [
        kept if kept and (kept.lower() in files or not given) else given
        for given, kept in zip(asked, recorded, strict=True)
    ]
    evidence = "from the flags" if all(asked) else "recorded in the checkpoint"
    paths = [
        chosen or options.fixed_dictionary or files.get((name or "").lower())
        for chosen, name in zip((options.source_dict, options.target_dict), names, strict=True)
    ]
    if not all(recorded) and not (all(names) and all(paths)):
        pair, why = _infer_pair(files, folders, names, rows)
        if pair:
            names = [name or found for name, found in zip(names, pair, strict=True)]
            paths = [path or files[found] for path, found in zip(paths, pair, strict=True)]
            evidence = evidence if all(asked) else why

    sides = []
    for side, given, name, path, count in zip(
        ("source", "target"), asked, names, paths, rows, strict=True
    ):
        language = given or name
        shared = [p for p in _shared_dictionaries(folders) if p not in files.values()]
        if not path and shared and (name or not files):
            fitting = [p for p in shared if _size(p) == count] or shared
            raise UserError(
                f"There is no dict.LANG.txt for the {side} in {_listed(folders)}, but there is "
                f"{', '.join(p.name for p in shared)}. If one dictionary serves both sides, pass "
                f"--fixed-dictionary {fitting[0]}."
            )
        if not files and not path:
            raise UserError(
                f"No dictionary (dict.LANG.txt) is in {_listed(folders)}. "
                "Pass the folder that holds them as --data-dir."
            )
        if not language or (not given and language.lower() in _ROLES):
            sizes = ", ".join(f"{p.name} has {read_dictionary(p).size}" for p in files.values())
            raise UserError(
                "The checkpoint does not say which languages it translates. Pass --source-lang "
                f"and --target-lang. (Its embeddings have {rows[0]} and {rows[1]} rows; "
                f"{sizes or 'no dict.LANG.txt was found'}.)"
            )
        if not path:
            raise UserError(
                f"dict.{name}.txt is not in {_listed(folders)}, which holds dictionaries for "
                f"{', '.join(files)}. Check --data-dir and --{side}-lang, or pass --{side}-dict."
            )
        dictionary = read_dictionary(path)
        check_size(dictionary, count, side)
        sides.append(Side(language, dictionary))
    return sides[0], sides[1], evidence


def find_shared(
    options: ConvertOptions,
    folders: Sequence[Path],
    side: str,
    language: str,
    rows: int,
    added: Sequence[str],
) -> Dictionary:
    """One side's dictionary for a multilingual model, whose task will append `added` to it."""
    path = getattr(options, f"{side}_dict") or options.fixed_dictionary
    path = path or named_dictionaries(folders).get(language.lower())
    paths = [path] if path else _shared_dictionaries(folders)
    if not paths:
        raise UserError(
            f"Neither dict.{language}.txt nor a shared dictionary is in {_listed(folders)}. "
            "Pass the folder as --data-dir, or the file as --fixed-dictionary."
        )
    found = [read_dictionary(path) for path in paths]
    fitting = {d.extended(added).tokens: d for d in found if d.extended(added).size == rows}
    if len(fitting) > 1:
        names = " and ".join(str(dictionary.path) for dictionary in fitting.values())
        raise UserError(f"{names} all fit the {side} embedding. Name one with --{side}-dict.")
    if not fitting:
        nearest = min(found, key=lambda d: abs(d.extended(added).size - rows))
        check_size(nearest, rows, side, nearest.extended(added).size - nearest.size)
    return next(iter(fitting.values()))


def _shared_dictionaries(folders: Sequence[Path]) -> list[Path]:
    """Files that may serve all languages, such as dict.txt and model_dict.128k.txt."""
    paths = (path for folder in folders for path in sorted(folder.glob("[!.]*")))
    return [path for path in paths if _SHARED.fullmatch(path.name)]


def _size(path: Path) -> int | None:
    try:
        return read_dictionary(path).size
    except UserError:
        return None


def _infer_pair(
    files: dict[str, Path],
    folders: Sequence[Path],
    names: Sequence[str | None],
    rows: tuple[int, int],
) -> tuple[tuple[str, str] | None, str]:
    """The only pair of dictionaries that fits all that is known, if there is just one."""
    pairs = [
        pair
        for pair in itertools.permutations(files, 2)
        if all(
            (found == name.lower() if name and name.lower() in files else True)
            and (found in _ROLES or not name or found == name.lower())
            and _ROLES.get(found, side) == side
            and read_dictionary(files[found]).size == rows[side]
            for side, (found, name) in enumerate(zip(pair, names, strict=True))
        )
    ]
    why = "the only dictionaries that fit the embedding sizes"
    if len(pairs) > 1:
        binarized = {
            match.groups()
            for folder in folders
            for path in folder.iterdir()
            if (match := _BINARIZED.fullmatch(path.name.lower()))
        }
        pairs = [pair for pair in pairs if pair in binarized]
        why = "from the names of the binarized data"
    return (pairs[0] if len(pairs) == 1 else None), why


def _listed(folders: Sequence[Path]) -> str:
    return " or ".join(map(str, folders))

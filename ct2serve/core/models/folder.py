"""What a model's folder holds, read without loading the model. The gate judges it."""

import functools
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from ct2serve.bundle.corrections import corrected
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import PLAIN_TEXT, FileKind
from ct2serve.bundle.files import require_file
from ct2serve.bundle.language_tags import UNSTATED, closest
from ct2serve.bundle.mismatch import entry_mismatch
from ct2serve.bundle.recipe import Recipe
from ct2serve.bundle.stamp import Languages, Stamp, read_stamp
from ct2serve.bundle.vocabulary import misread_before, read_special_tokens, read_vocabulary
from ct2serve.bundle.weights import Header, read_header
from ct2serve.core.config.schema import CheckerConfig, ModelConfig

_PLAIN_MAX_TOKENS = 1024  # for a model with neither a stamp nor a table of positions


@dataclass(frozen=True)
class Folder:
    """A model's files as they were found, with a sentence for each fault. It decides nothing."""

    path: Path
    exists: bool = True
    stamp: Stamp | None = None
    header: Header | None = None
    recipe: Recipe | None = None
    languages: tuple[Languages, ...] = ()
    unreadable: tuple[str, ...] = ()  # why the stamp or its recipe could not be read
    damage: tuple[str, ...] = ()
    # Damage that matters only to a CTranslate2 older than the release beside it.
    misread_before: tuple[tuple[Version, str], ...] = ()
    misconfigured: tuple[str, ...] = ()
    mismatch: str | None = None  # how the bundle differs from its `convert:` entry
    fingerprint: tuple[tuple[str, int, int, int], ...] = ()  # changes when a file does

    @property
    def is_checker(self) -> bool:
        return bool(self.stamp and self.stamp.checker)

    @property
    def max_source_tokens(self) -> int:
        return self.stamp.max_source_tokens if self.stamp else self._positions("encoder")

    @property
    def max_target_tokens(self) -> int:
        return self.stamp.max_target_tokens if self.stamp else self._positions("decoder")

    @property
    def precision(self) -> tuple[str, bool]:
        """The type of the stored weights, and whether the model may compute in float16."""
        if self.stamp:
            # ct2serve 0.1.0 stamped every model older than binary version 4 as float32.
            known = self.header if self.header and self.header.binary_version < 4 else self.stamp
            return known.quantization, self.stamp.float16_safe
        assert self.header
        # T5 overflows in float16, and is the family with no table of positions.
        return self.header.quantization, bool(self.header.positions("encoder"))

    @property
    def shortlist_works_on_gpu(self) -> bool:
        """On a GPU, CTranslate2 pads the output layer, and hides the padding with a bias. If the
        layer has no bias of its own, that one stays when the next list needs no padding, and
        hides real tokens (`Dense::select_weights`)."""
        return bool(self.header and "decoder/projection/bias" in self.header.variables)

    def knows(self, language: str) -> bool:
        """Whether this checker can judge texts in a language."""
        return _is_among(language, self.languages[0].sources)

    def _positions(self, side: str) -> int:
        return (self.header and self.header.positions(side)) or _PLAIN_MAX_TOKENS


@functools.lru_cache(maxsize=1024)
def _is_among(language: str, known: tuple[str, ...]) -> bool:
    return language != UNSTATED and closest(language, known) is not None


def examine(config: ModelConfig) -> Folder:
    """Read the folder of a config's model. A fault is recorded in the result, and never raised."""
    path = config.path
    try:
        if not path.is_dir() or not any(path.iterdir()):
            return Folder(path, exists=False, languages=_configured_languages(config))
        return _examine(config)
    except OSError as error:
        damage = f"{error.filename or path} cannot be read: {error.strerror}."
        return Folder(path, damage=(damage,), languages=_configured_languages(config))


def _examine(config: ModelConfig) -> Folder:
    path = config.path
    specs = [spec for _, spec in config.tokenizer or ()]
    own_files = {Path(name): field for spec in specs for field, name in spec.files.items()}
    fingerprint = _fingerprint([*path.iterdir(), *own_files])
    unreadable: list[str] = []
    misconfigured: list[str] = []
    stamp = header = recipe = None
    try:
        if stamp := read_stamp(path):
            stamp, recipe = corrected(stamp)
    except UserError as error:
        unreadable.append(str(error))
    damage = list(_damaged_files(path, stamp)) if stamp else []
    misread: tuple[tuple[Version, str], ...] = ()
    try:
        header = read_header(path)
        if header.vocabulary_size("encoder") and not damage:  # other kinds are refused as such
            for side in ("source", "target"):
                read_vocabulary(path, side)
            read_special_tokens(path, header)
            misread = tuple(misread_before(path))
    except UserError as error:
        damage = damage or [str(error)]

    if sides := config.tokenizer:
        chosen = {"source_tokenizer": sides.source, "target_tokenizer": sides.target}
        recipe = recipe.model_copy(update=chosen) if recipe else Recipe.model_validate(chosen)
        misconfigured += filter(None, map(_tokenizer_fault, own_files, own_files.values()))
    elif not recipe and not unreadable and header and not isinstance(config, CheckerConfig):
        misconfigured.append(
            "It is a plain CTranslate2 folder, which does not say how to tokenise. Give the model "
            "a `tokenizer:` block, or make a bundle of it with `ct2serve convert`."
        )
    languages = _narrowed(stamp, config) if stamp else _configured_languages(config)
    if stamp and not languages:
        offered = "; ".join(map(str, stamp.languages))
        misconfigured.append(
            f"Its source_lang and target_lang name no pair that it translates ({offered})."
        )
    return Folder(
        path,
        stamp=stamp,
        header=header,
        recipe=recipe,
        languages=languages,
        unreadable=tuple(unreadable),
        damage=tuple(damage),
        misread_before=misread,
        misconfigured=tuple(misconfigured),
        mismatch=entry_mismatch(config.convert, stamp, path) if config.convert and stamp else None,
        fingerprint=fingerprint,
    )


def _fingerprint(paths: list[Path]) -> tuple[tuple[str, int, int, int], ...]:
    stats = {str(path): path.stat() for path in sorted(paths) if path.is_file()}
    return tuple((name, s.st_ino, s.st_size, s.st_mtime_ns) for name, s in stats.items())


def _damaged_files(path: Path, stamp: Stamp) -> Iterator[str]:
    for name, record in stamp.files.items():
        if not (path / name).is_file():
            yield f"Its file {name} is missing."
        elif (size := (path / name).stat().st_size) != record.size:
            sizes = f"Its file {name} has {size:,} bytes, and the stamp says {record.size:,}."
            yield " ".join(filter(None, (sizes, _wrong_kind(path / name, "bundle's own file"))))


def _tokenizer_fault(file: Path, field: str) -> str | None:
    if not file.is_file():
        return f"Its tokenizer's file {file} does not exist."
    return _wrong_kind(file, "tokenizer's file", PLAIN_TEXT if field == "codes" else None)


def _wrong_kind(file: Path, what: str, kinds: Set[FileKind] | None = None) -> str | None:
    try:
        require_file(file, what, kinds)
    except UserError as error:
        return str(error)
    return None


def _configured_languages(config: ModelConfig) -> tuple[Languages, ...]:
    source = config.source_lang or (config.convert and config.convert.source_lang) or UNSTATED
    target = config.target_lang or (config.convert and config.convert.target_lang) or UNSTATED
    return (Languages(sources=(source,), targets=(target,)),)


def _narrowed(stamp: Stamp, config: ModelConfig) -> tuple[Languages, ...]:
    """The config may offer fewer languages than the stamp, or name those that it does not."""

    def keep(offered: tuple[str, ...], wanted: str | None) -> tuple[str, ...]:
        if not wanted:
            return offered
        if offered == (UNSTATED,):
            return (wanted,)
        return (found[1],) if (found := closest(wanted, offered)) else ()

    groups = [
        (keep(group.sources, config.source_lang), keep(group.targets, config.target_lang))
        for group in stamp.languages
    ]
    return tuple(Languages(sources=s, targets=t) for s, t in groups if s and t)

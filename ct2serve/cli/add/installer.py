"""Putting one chosen model in place: its bundle on the disk, and its entry in models.yaml."""

import fcntl
import itertools
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import base, closest
from ct2serve.bundle.stamp import Languages, read_stamp
from ct2serve.cli import bundles
from ct2serve.cli.add.config_file import ConfigFile
from ct2serve.cli.add.listed import Listed, priority_for, read_listed, translates
from ct2serve.converters.checks.full_check import Check
from ct2serve.converters.checks.samples import samples_in
from ct2serve.converters.convert import convert
from ct2serve.converters.progress import say
from ct2serve.converters.published.choice import LanguagePair, is_multilingual
from ct2serve.converters.published.lookup import PublishedModel
from ct2serve.converters.recipe import languages
from ct2serve.converters.staging import is_vacant


@dataclass(frozen=True)
class Installer:
    """Converts models, and lists each in the config file as soon as it has passed its check."""

    path: Path  # of the config file
    flags: dict[str, str] = field(default_factory=dict)  # for every new `convert:` entry
    check: bool = True
    sentences: Check | None = None  # the user's own for the check, and their language

    def install(
        self, model_id: str, published: PublishedModel | None, pairs: Sequence[LanguagePair]
    ) -> list[LanguagePair]:
        """Make the model serve `pairs`. Returns those that it turns out not to translate."""
        listed = [model for model in read_listed(self.path) if model.is_from(model_id)]
        fitting = [m for m in listed if all(translates(m.languages, pair) for pair in pairs)]
        widenable = [m for m in listed if m.config.convert or not is_multilingual(model_id)]
        if existing := fitting or widenable:
            offered = self._update(existing[0], pairs)
        else:
            assert published
            offered = self._add(published, pairs)
        return [pair for pair in pairs if not translates(offered, pair)]

    def _add(self, model: PublishedModel, pairs: Sequence[LanguagePair]) -> tuple[Languages, ...]:
        wanted = {"from": model.id, "revision": model.revision, **self.flags}
        if is_multilingual(model.id):
            # With all of its languages it would also take the pairs that better models serve
            # through English, and every request would have to name its source.
            wanted |= _widened("", "", pairs)
        options = ConvertOptions.model_validate(wanted)
        name, folder = self._place(options)
        if is_new := is_vacant(folder):
            say(f"Converting {model.id} into {folder}.")
            convert(options, folder, check=self._check(pairs))
        offered = _languages(folder)
        if not any(translates(offered, pair) for pair in pairs):
            if is_new:
                shutil.rmtree(folder)
            return offered

        def with_entry(file: ConfigFile) -> ConfigFile:
            entry: dict[str, Any] = {"convert": wanted}
            if priority := priority_for(pairs, read_listed(self.path)):
                entry["priority"] = priority
            numbers = list(config.ids.values()) if (config := file.config()) else []
            if len(numbers) in numbers:  # its position, which is its number by default, is taken
                entry["id"] = max(numbers) + 1
            licence = " ".join((model.licence or "not stated").split())
            return file.with_model(name, entry, f"licence: {licence}")

        self._change_config(with_entry)
        say(f"Listed it in {self.path} as {name!r}.")
        return offered

    def _update(self, model: Listed, pairs: Sequence[LanguagePair]) -> tuple[Languages, ...]:
        """Make the bundle of a listed model if it is missing or lacks languages. Its revision
        and its other options stay as the user has them."""
        if not (options := model.config.convert):
            return model.languages
        changes = {}
        if is_multilingual(options.source):
            changes = _widened(options.source_lang, options.target_lang, pairs)
        config = ConfigFile.read(self.path).config()
        assert config
        if not changes and model.name not in bundles.wanted(config):
            return model.languages

        def widen(file: ConfigFile) -> ConfigFile:
            return file.with_convert_values(model.name, changes)

        widen(ConfigFile.read(self.path))  # if the file cannot be changed, say so before the work
        say(f"Converting model {model.name!r} into {model.config.path}.")
        convert(options.model_copy(update=changes), model.config.path, True, self._check(pairs))
        if changes:
            self._change_config(widen)
        return next(m.languages for m in read_listed(self.path) if m.name == model.name)

    def _place(self, options: ConvertOptions) -> tuple[str, Path]:
        """A name that no model has, and its folder. That is empty, or holds this very bundle
        from a run that was stopped before it could list it."""
        listed = read_listed(self.path)
        stem = options.source.rpartition("/")[2].lower()
        for number in itertools.count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            folder = self.path.absolute().parent / "models" / name
            taken = any(model.name == name or model.config.path == folder for model in listed)
            if not taken and (is_vacant(folder) or _was_made_with(folder, options)):
                break
        return name, folder

    def _check(self, pairs: Sequence[LanguagePair]) -> Check | None:
        """A check of one of `pairs`, if possible of one whose source there are sentences in."""
        if not self.check:
            return None
        own = self.sentences or Check()
        source, target = min(
            pairs, key=lambda p: (base(p.source) != own.source, not samples_in(p.source))
        )
        sentences = own.sentences if base(source) == own.source else ()
        return Check(sentences, source, target, pair_is_optional=True)

    def _change_config(self, change: Callable[[ConfigFile], ConfigFile]) -> None:
        """Read the file afresh, since a conversion takes long and someone may have edited it."""
        folder = os.open(self.path.resolve().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)  # against another `add`
            change(ConfigFile.read(self.path)).save()
        finally:
            os.close(folder)


def _widened(
    sources: str | None, targets: str | None, pairs: Sequence[LanguagePair]
) -> dict[str, str]:
    """The language options that must change to take in `pairs`. None stands for all languages."""
    changes = {}
    for side, (key, value) in enumerate((("source_lang", sources), ("target_lang", targets))):
        if value is None or value.lower() == "all":
            continue
        codes = languages.listed(value)
        for code in (pair[side] for pair in pairs):
            if not (found := closest(code, codes)) or found[0]:
                codes.append(code)
                changes[key] = ",".join(codes)
    return changes


def _languages(folder: Path) -> tuple[Languages, ...]:
    stamp = read_stamp(folder)
    assert stamp
    return stamp.languages


def _was_made_with(folder: Path, options: ConvertOptions) -> bool:
    try:
        source = (stamp := read_stamp(folder)) and stamp.source
    except UserError:
        return False
    return bool(source and (source.location, source.flags) == (options.source, options.flags()))

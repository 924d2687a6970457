"""Putting one chosen model in place: its bundle on the disk, and its entry in models.yaml."""

import fcntl
import itertools
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError, is_environment_fault
from ct2serve.bundle.language_tags import base, closest
from ct2serve.bundle.stamp import Languages, read_stamp
from ct2serve.converters.checks.full_check import Check, CheckFailed
from ct2serve.converters.checks.samples import samples_in
from ct2serve.converters.convert import convert
from ct2serve.converters.published.choice import LanguagePair, is_multilingual
from ct2serve.converters.published.lookup import PublishedModel
from ct2serve.converters.recipe import languages
from ct2serve.converters.staging import is_vacant
from ct2serve.core.config.schema import CHECKER, Config
from ct2serve.workflows import bundles
from ct2serve.workflows.add.config_file import ConfigFile
from ct2serve.workflows.add.listed import ListedModel, priority_for, read_listed
from ct2serve.workflows.languages import has_pair
from ct2serve.workflows.listener import Listener

# The types that any stored weights can be turned into as they load, on the CPU as on a card.
_COMPUTE_TYPES = ("int8", "float32")


class UnusableModel(UserError):
    """The model's own files keep it from being converted, so another try would fail as well."""


@dataclass(frozen=True)
class Installer:
    """Converts models, and lists each in the config file as soon as it has passed its check."""

    config_path: Path
    listener: Listener
    convert_options: dict[str, str]  # these go into every new `convert:` entry
    check: Check | None  # with the user's own sentences and their language, if there are any

    def install(
        self, model_id: str, published: PublishedModel | None, pairs: Sequence[LanguagePair]
    ) -> list[LanguagePair]:
        """Make the model serve `pairs`. Returns those that it turns out not to translate."""
        listed = [model for model in read_listed(self.config_path) if model.is_from(model_id)]
        fitting = [m for m in listed if all(has_pair(m.languages, *pair) for pair in pairs)]
        widenable = [m for m in listed if m.config.convert or not is_multilingual(model_id)]
        if existing := fitting or widenable:
            offered = self._update(existing[0], pairs)
        else:
            assert published
            offered = self._add(published, pairs)
        return [pair for pair in pairs if not has_pair(offered, *pair)]

    def add_checker(self, model: PublishedModel) -> None:
        wanted = {"from": model.id, "revision": model.revision, **self.convert_options}
        options = ConvertOptions.model_validate(wanted)
        name, folder = self._name_and_folder(CHECKER, options, for_checker=True)
        entry = {"convert": wanted} | ({} if name == CHECKER else {"path": f"models/{name}"})

        def with_entry(file: ConfigFile) -> ConfigFile:
            config = file.config()
            if not config or CHECKER in config.entries:
                raise UserError(
                    f"{file.path} must list a model, and nothing that is called {CHECKER}."
                )
            return file.with_checker(entry, _licence_comment(model))

        # If the file cannot be changed, say so before the work.
        with_entry(ConfigFile.read(self.config_path))
        if is_vacant(folder):
            self.listener.note(f"Converting {model.id} into {folder}.")
            convert(options, folder, check=self.check and Check(self.check.sentences))
        self._change_config(with_entry)
        self.listener.note(f"Listed it in {self.config_path} as the checker.")

    def update_checker(self, config: Config) -> None:
        """Make the bundle of a listed checker, if it is missing or its entry has changed."""
        if entry := bundles.needing_conversion(config).get(CHECKER):
            assert entry.convert
            self.listener.note(f"Converting the checker into {entry.path}.")
            bundles.check_replaceable(self.config_path, config, entry)
            check = self.check and Check(self.check.sentences, file=self.check.file)
            convert(entry.convert, entry.path, True, check)

    def _add(self, model: PublishedModel, pairs: Sequence[LanguagePair]) -> tuple[Languages, ...]:
        wanted = {"from": model.id, "revision": model.revision, **self.convert_options}
        # Weights that come converted are copied as they are, so their type is changed at loading.
        compute_type = wanted.pop("quantization", "").partition("_")[0] if model.ready_made else ""
        if is_multilingual(model.id):
            # Only the wanted languages are converted. With all of them, it would take over pairs
            # that better models serve through English, and requests would have to name a source.
            wanted |= _language_changes("", "", pairs)
        options = ConvertOptions.model_validate(wanted)
        name, folder = self._name_and_folder(model.id.rpartition("/")[2].lower(), options)
        if is_new := is_vacant(folder):
            self.listener.note(f"Converting {model.id} into {folder}.")
            self._convert_new(options, folder, pairs)
        offered = _languages(folder)
        if not any(has_pair(offered, *pair) for pair in pairs):
            if is_new:
                shutil.rmtree(folder)
            return offered

        def with_entry(file: ConfigFile) -> ConfigFile:
            entry: dict[str, Any] = {"convert": wanted}
            if compute_type in _COMPUTE_TYPES:
                entry["compute_type"] = compute_type
            if priority := priority_for(pairs, read_listed(self.config_path)):
                entry["priority"] = priority
            numbers = list(config.ids.values()) if (config := file.config()) else []
            # A model's default id is its position in the file, but another may have that id.
            if len(numbers) in numbers:
                entry["id"] = max(numbers) + 1
            return file.with_model(name, entry, _licence_comment(model))

        self._change_config(with_entry)
        self.listener.note(f"Listed it in {self.config_path} as {name!r}.")
        if compute_type:
            used = compute_type if compute_type in _COMPUTE_TYPES else "auto"
            self.listener.note(
                f"Its weights are stored as they were published, and its `compute_type` is {used}."
            )
        return offered

    def _convert_new(
        self, options: ConvertOptions, folder: Path, pairs: Sequence[LanguagePair]
    ) -> None:
        """The options and the folder are our own, so a fault is the model's or the machine's."""
        try:
            convert(options, folder, check=self._check_for(pairs))
        except CheckFailed:
            raise
        except UserError as error:
            # A multilingual model may lack a language of one pair, and be the best for the others.
            if is_environment_fault(error) or (options.source_lang and len(pairs) > 1):
                raise
            raise UnusableModel(str(error)) from error

    def _update(self, model: ListedModel, pairs: Sequence[LanguagePair]) -> tuple[Languages, ...]:
        """Make the bundle of a listed model if it is missing or lacks languages. Its revision
        and its other options stay as the user has them."""
        if not (options := model.config.convert):
            return model.languages
        changes = {}
        if is_multilingual(options.source):
            changes = _language_changes(options.source_lang, options.target_lang, pairs)
        config = ConfigFile.read(self.config_path).config()
        assert config
        if not changes and model.name not in bundles.needing_conversion(config):
            return model.languages

        def widen(file: ConfigFile) -> ConfigFile:
            return file.with_convert_values(model.name, changes)

        widen(
            ConfigFile.read(self.config_path)
        )  # if the file cannot be changed, say so before the work
        bundles.check_replaceable(self.config_path, config, model.config)
        self.listener.note(f"Converting model {model.name!r} into {model.config.path}.")
        convert(options.model_copy(update=changes), model.config.path, True, self._check_for(pairs))
        if changes:
            self._change_config(widen)
        return next(m.languages for m in read_listed(self.config_path) if m.name == model.name)

    def _name_and_folder(
        self, stem: str, options: ConvertOptions, for_checker: bool = False
    ) -> tuple[str, Path]:
        """A name that no listed model has, and the folder for it.

        The folder is empty, or holds this same bundle from a run that stopped before listing it.
        """
        config = ConfigFile.read(self.config_path).config()
        entries = config.entries if config else {}
        names = set(entries) if for_checker else {*entries, CHECKER}
        for number in itertools.count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            folder = self.config_path.absolute().parent / "models" / name
            taken = name in names or any(entry.path == folder for entry in entries.values())
            if not taken and (is_vacant(folder) or _was_made_with(folder, options)):
                break
        return name, folder

    def _check_for(self, pairs: Sequence[LanguagePair]) -> Check | None:
        """The check of one pair. A pair with sentences in its source language is preferred."""
        if not (own := self.check):
            return None
        source, target = min(
            pairs, key=lambda p: (base(p.source) != own.source, not samples_in(p.source))
        )
        sentences = own.sentences if base(source) == own.source else ()
        return Check(sentences, source, target, pair_is_optional=True, file=own.file)

    def _change_config(self, change: Callable[[ConfigFile], ConfigFile]) -> None:
        """Read the file afresh, since a conversion takes long and someone may have edited it."""
        folder = os.open(self.config_path.resolve().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)  # another `add` may be changing the file
            change(ConfigFile.read(self.config_path)).save()
        finally:
            os.close(folder)


def _language_changes(
    sources: str | None, targets: str | None, pairs: Sequence[LanguagePair]
) -> dict[str, str]:
    """The new `source_lang` and `target_lang`, where the present ones lack a language of `pairs`.

    `sources` and `targets` are the present ones, and None stands for all languages.
    """
    changes = {}
    for side, (key, value) in enumerate((("source_lang", sources), ("target_lang", targets))):
        if value is None or value.lower() == "all":
            continue
        codes = languages.listed(value)
        for code in (pair[side] for pair in pairs):
            found = closest(code, codes)
            is_exact_match = found and found[0] == 0
            if not is_exact_match:
                codes.append(code)
                changes[key] = ",".join(codes)
    return changes


def _languages(folder: Path) -> tuple[Languages, ...]:
    """What the bundle translates. `--model` may have named a sentence encoder."""
    stamp = read_stamp(folder)
    assert stamp
    return () if stamp.checker else stamp.languages


def _licence_comment(model: PublishedModel) -> str:
    return "licence: " + " ".join((model.licence or "not stated").split())


def _was_made_with(folder: Path, options: ConvertOptions) -> bool:
    try:
        source = (stamp := read_stamp(folder)) and stamp.source
    except UserError:
        return False
    return bool(source and (source.location, source.flags) == (options.source, options.flags()))

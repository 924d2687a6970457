"""How the files of a worklist are translated, and whether two runs translate them alike."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.stamp import STAMP_FILE
from ct2serve.bundle.weights import WEIGHTS_FILE
from ct2serve.core.config.glossaries import read_terms
from ct2serve.core.config.resources import unknown
from ct2serve.core.config.schema import Config
from ct2serve.core.local import is_config_file, read_local_config, with_resources
from ct2serve.core.options import Options
from ct2serve.formats.decoding import encoding_named
from ct2serve.formats.document import NO_RECORDS, RecordOptions
from ct2serve.keywords import Resolve
from ct2serve.text.memory import Memory
from ct2serve.text.task import SiteGenerator
from ct2serve.workflows.config_files import MEMORY, footprint_of_config
from ct2serve.workflows.translate.targets import LANG, Target, filled, has_lang


class Update(NamedTuple):
    """How existing translations are brought up to date."""

    state: Path | None = None  # by default, it lies with the outputs
    resolve: Resolve = "keep"  # what becomes of the entries that wait for review
    is_check: bool = False  # nothing is translated or written


@dataclass(frozen=True, kw_only=True)
class FileSettings:
    """How the files are read and written, whatever translates them."""

    encoding: str | None = None
    translate_attributes: bool = True
    fuzzy: bool = False
    records: RecordOptions = NO_RECORDS
    update: Update | None = None


@dataclass(frozen=True, kw_only=True)
class TranslateSettings(FileSettings):
    """A field that changes the output must also be part of `fingerprint`."""

    models: Path  # a bundle, or a models.yaml
    device: str = "auto"  # for a bundle; a models.yaml names each model's own
    source_lang: str | None = None
    format: str | None = None  # the one that the worklist was made with
    raw: bool = False
    split_sentences: bool = True
    join_lines: bool = False
    site_generator: SiteGenerator | None = None
    glossary: Path | None = None  # its name may have {lang}
    memories: Sequence[str] = ()  # files, or names in the models.yaml; a later one wins
    beam_size: int | None = None
    checker: Path | None = None  # a bundle, which takes the place of a models.yaml's checker
    report: Path | None = None
    workers: int | None = None  # processes, or a cluster's actors
    cpu_threads: int | None = None  # for each of those
    gpu_share: float | None = None

    def read_config(self) -> Config:
        encoding_named(self.encoding)  # raises for an unknown one, before the models load
        model_settings = {} if self.device == "auto" else {"device": self.device}
        config = read_local_config(self.models, model_settings, checker=self.checker)
        return with_resources(config, self.cpu_threads, self.gpu_share)

    def read_options(self, config: Config, targets: Sequence[Target]) -> dict[Target, Options]:
        shared = Options(
            source=self.source_lang,
            raw=self.raw,
            split_sentences=self.split_sentences,
            join_lines=self.join_lines,
            translate_attributes=self.translate_attributes,
            site_generator=self.site_generator,
            beam_size=self.beam_size,
            memory=self._read_memory(config),
            segments=bool(self.report),
            quality=bool(self.report and config.checker),
        )
        options = {}
        for target in targets:
            terms = read_terms(file) if (file := self._glossary_for(target)) else None
            if len(targets) > 1 and terms and not has_lang(self.glossary):
                require_any_language(terms, f"terms.{LANG}.csv")
            options[target] = replace(shared, target=target, glossary=terms)
        return options

    def footprint(self, config: Config, targets: Sequence[Target]) -> Footprint:
        """All that a run reads, apart from the files that it translates."""
        footprint = footprint_of_config(self.models, config)
        footprint.reads("the glossary", *map(self._glossary_for, targets))
        return footprint.reads(MEMORY, *self._memory_files(config))

    def fingerprint(self, source: Path, config: Config, options: Options | None = None) -> str:
        """All that must be unchanged for a run to resume another: settings, and the files read.

        It is stored in `.resume` files and compared as text. Renaming or reordering these keys
        would therefore make runs that an earlier release began start again.
        """
        options = options or Options()
        weights = [_file_state(model.path / WEIGHTS_FILE) for model in config.models.values()]
        from_config = is_config_file(self.models)
        fields: dict[str, object] = {
            "model": [_file_state(self.models), *weights] if from_config else weights[0],
            # Raise these when a release cuts datasets, or other files, into other units.
            "units": 2 if self.records.fields else 3,
            "source_lang": self.source_lang,
            "target_lang": options.target,
            "format": self.format,
            "encoding": self.encoding or "utf-8",
            "raw": self.raw,
            "no_split_sentences": not self.split_sentences,
            "join_lines": self.join_lines,
            "no_translate_attributes": not self.translate_attributes,
            "fuzzy": self.fuzzy,
            "glossary": _file_state(self._glossary_for(options.target)),
            "beam_size": self.beam_size,
            "device": self.device,
            "file": _file_state(source),
        }
        if config.checker:
            checker = config.checker.path
            fields["checker"] = [_file_state(checker / name) for name in (WEIGHTS_FILE, STAMP_FILE)]
        if isinstance(options.memory, Memory):
            fields["memory"] = options.memory.digest
        if self.site_generator:
            fields["site_generator"] = self.site_generator
        if self.report:  # its run saves every segment, and judges each if there is a checker
            fields["report"] = True
        if self.records != NO_RECORDS:
            fields["records"] = self.records._asdict()
        return json.dumps(fields)

    def _glossary_for(self, target: Target) -> Path | None:
        return filled(self.glossary, target) if self.glossary else None

    def _read_memory(self, config: Config) -> Memory | None:
        if not self.memories:
            return None
        from ct2serve.formats.memories import read_memory  # most runs need no such reader

        return read_memory(self._memory_files(config))

    def _memory_files(self, config: Config) -> list[Path]:
        files: list[Path] = []
        for name in self.memories:
            if name not in config.memories and not (Path(name).suffix or Path(name).exists()):
                raise unknown("memory", name, list(config.memories), " No file has that name.")
            files += config.memories.get(name) or [Path(name).expanduser()]
        return files


def require_any_language(terms: Mapping[str, str] | str, example: str) -> None:
    """One glossary suits several languages only if it keeps each of its terms as it is."""
    if isinstance(terms, str) or any(term != translation for term, translation in terms.items()):
        raise UserError(
            "A glossary has the words of one language, and there are several targets. "
            f"Give each language its own, by a name with {LANG}, such as {example}."
        )


def _file_state(path: Path | None) -> tuple[str, int, int] | None:
    """None for a file that is absent, as the weights of a model that is not converted yet are."""
    if not path or not path.exists():
        return None
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns

"""How the files of a worklist are translated, and whether two runs translate them alike."""

import json
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.stamp import STAMP_FILE
from ct2serve.bundle.weights import WEIGHTS_FILE
from ct2serve.core.config.glossaries import read_terms
from ct2serve.core.config.schema import Config
from ct2serve.core.local import is_config_file, read_local_config, with_resources
from ct2serve.core.options import Options
from ct2serve.formats.decoding import encoding_named
from ct2serve.formats.document import NO_RECORDS, RecordOptions
from ct2serve.text.task import SiteGenerator


@dataclass(frozen=True, kw_only=True)
class TranslateSettings:
    """A field that changes the output must also be part of `fingerprint`."""

    models: Path  # a bundle, or a models.yaml
    device: str = "auto"  # for a bundle; a models.yaml names each model's own
    source_lang: str | None = None
    target_lang: str | None = None
    format: str | None = None  # the one that the worklist was made with
    encoding: str = "utf-8"
    raw: bool = False
    split_sentences: bool = True
    join_lines: bool = False
    translate_attributes: bool = True
    site_generator: SiteGenerator | None = None
    fuzzy: bool = False
    glossary: Path | None = None
    beam_size: int | None = None
    checker: Path | None = None  # a bundle, which takes the place of a models.yaml's checker
    report: Path | None = None
    records: RecordOptions = NO_RECORDS
    workers: int | None = None  # processes, or a cluster's actors
    cpu_threads: int | None = None  # for each of those
    gpu_share: float | None = None

    def read_config(self) -> Config:
        encoding_named(self.encoding)  # raises for an unknown one, before the models load
        model_settings = {} if self.device == "auto" else {"device": self.device}
        config = read_local_config(self.models, model_settings, checker=self.checker)
        return with_resources(config, self.cpu_threads, self.gpu_share)

    def read_options(self, config: Config) -> Options:
        return Options(
            source=self.source_lang,
            target=self.target_lang,
            raw=self.raw,
            split_sentences=self.split_sentences,
            join_lines=self.join_lines,
            translate_attributes=self.translate_attributes,
            site_generator=self.site_generator,
            beam_size=self.beam_size,
            glossary=read_terms(self.glossary) if self.glossary else None,
            segments=bool(self.report),
            quality=bool(self.report and config.checker),
        )

    def files_read(self, config: Config) -> list[Path]:
        """All that a run reads, apart from the files that it translates."""
        glossaries = [self.glossary, *(each.file for each in config.glossaries.values())]
        in_bundles = (file for each in config.entries.values() for file in each.path.glob("*"))
        return [self.models, *filter(None, glossaries), *in_bundles]

    def fingerprint(self, source: Path, config: Config) -> str:
        """All that must be unchanged for a run to resume another: settings, and the files read.

        It is stored in `.resume` files and compared as text. Renaming or reordering these keys
        would therefore make runs that an earlier release began start again.
        """
        weights = [_file_state(model.path / WEIGHTS_FILE) for model in config.models.values()]
        from_config = is_config_file(self.models)
        fields: dict[str, object] = {
            "model": [_file_state(self.models), *weights] if from_config else weights[0],
            # Raise these when a release cuts datasets, or other files, into other units.
            "units": 2 if self.records.fields else 3,
            "source_lang": self.source_lang,
            "target_lang": self.target_lang,
            "format": self.format,
            "encoding": self.encoding,
            "raw": self.raw,
            "no_split_sentences": not self.split_sentences,
            "join_lines": self.join_lines,
            "no_translate_attributes": not self.translate_attributes,
            "fuzzy": self.fuzzy,
            "glossary": _file_state(self.glossary),
            "beam_size": self.beam_size,
            "device": self.device,
            "file": _file_state(source),
        }
        if config.checker:
            checker = config.checker.path
            fields["checker"] = [_file_state(checker / name) for name in (WEIGHTS_FILE, STAMP_FILE)]
        if self.site_generator:
            fields["site_generator"] = self.site_generator
        if self.report:  # its run saves every segment, and judges each if there is a checker
            fields["report"] = True
        if self.records != NO_RECORDS:
            fields["records"] = self.records._asdict()
        return json.dumps(fields)


def _file_state(path: Path | None) -> tuple[str, int, int] | None:
    """None for a file that is absent, as the weights of a model that is not converted yet are."""
    if not path or not path.exists():
        return None
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns

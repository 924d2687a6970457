"""Runs that Python asks for by keywords, as the command line does by flags."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar, Unpack

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from ct2serve.bundle.errors import BadRequest
from ct2serve.bundle.footprint import Footprint
from ct2serve.core.config.schema import Config
from ct2serve.core.fields import FileFields, refusal
from ct2serve.core.options import Options
from ct2serve.formats import format_named
from ct2serve.keywords import CheckKeywords, Resolve, StrPath
from ct2serve.workflows.config_files import MEMORY, footprint_of_config
from ct2serve.workflows.translate.check import check_worklist
from ct2serve.workflows.translate.footprint import check_footprint
from ct2serve.workflows.translate.item import ItemOutcome, TranslateListener
from ct2serve.workflows.translate.result import RunResult, result_of
from ct2serve.workflows.translate.settings import FileSettings, Update, require_any_language
from ct2serve.workflows.translate.sites import generator_of
from ct2serve.workflows.translate.summary import summary_of
from ct2serve.workflows.translate.targets import LANG, Target, has_lang, listed
from ct2serve.workflows.translate.updating import check_updatable
from ct2serve.workflows.translate.warning_codes import codes_named
from ct2serve.workflows.translate.worklist import Worklist, worklist_for_file, worklist_for_folder

M = TypeVar("M", bound=BaseModel)


def checked(model: type[M], given: Mapping[str, Any]) -> M:
    """Raises what is wrong with a call's keywords."""
    try:
        return model.model_validate(
            {
                name: dict(each) if isinstance(each, Mapping) else each
                for name, each in given.items()
            }
        )
    except ValidationError as error:
        raise refusal(error, model) from None


def _as_path(given: object) -> object:
    return Path(given) if isinstance(given, str | os.PathLike) else given


def _as_list(given: object) -> object:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return [*given] if is_several else [] if given is None else [given]  # type: ignore[misc]


_Path = Annotated[Path, BeforeValidator(_as_path)]
_Names = Annotated[list[str], BeforeValidator(_as_list)]


class RunFields(FileFields):
    """The keywords of a run. Those of one file are inherited."""

    paths: Annotated[list[_Path], BeforeValidator(_as_list)]
    output: _Path | None = None
    output_dir: _Path | None = None
    target: _Names = Field(default=[])  # type: ignore[assignment]
    format: str | None = None
    copy_others: bool = False
    update: bool = False
    resolve: Resolve = "keep"
    state: _Path | None = None
    fail_on: _Names = Field(default=[])


class Call(TranslateListener):
    """One run, from its keywords to its result. Making it blocks, since it lists the files."""

    keeps_warnings = True

    def __init__(self, fields: RunFields, is_check: bool = False, raises: bool = False) -> None:
        """With `raises`, the failure of the only file is raised."""
        self._fields, self._fail_on = fields, codes_named(fields.fail_on)
        self._is_check = is_check
        update = Update(fields.state, fields.resolve, is_check)
        if not (is_update := fields.update or is_check) and update != Update():
            raise _wrong("`resolve` and `state` go with update=True.")
        self.settings = FileSettings(
            encoding=fields.encoding,
            translate_attributes=fields.translate_attributes,
            fuzzy=fields.fuzzy,
            records=fields.records(),
            update=update if is_update else None,
        )
        try:
            self.worklist = replace(_worklist(fields), raises=raises)
        except FileNotFoundError as error:
            raise BadRequest("unknown_file", f"There is no file {error.filename}.") from None
        if is_update:
            check_updatable(self.worklist, update)

    def check_footprint(self, models: Path, config: Config) -> None:
        others = footprint_of_call(models, config, self._fields)
        check_footprint(self.worklist, self.settings.update, others)

    def options(self, shared: Options) -> dict[Target, Options]:
        """Each language's. `shared` are those of the keywords."""
        targets, glossary = self.worklist.targets, self._fields.glossary
        if len(targets) > 1 and glossary and not has_lang(glossary):
            require_any_language(glossary, f"terms-{LANG}")
        generator = shared.site_generator or generator_of(self.worklist)
        options = {}
        for target in targets:
            own = glossary.replace(LANG, target or "") if isinstance(glossary, str) else glossary
            options[target] = replace(shared, target=target, glossary=own, site_generator=generator)
        return options

    def result(self, outcomes: Sequence[ItemOutcome]) -> RunResult:
        summary = summary_of(self.worklist, outcomes, self.settings.update, self._fail_on)
        return result_of(outcomes, summary, self._is_check)


def footprint_of_call(models: Path, config: Config, fields: FileFields) -> Footprint:
    """All that a call reads, apart from the files that it translates."""
    footprint, memory = footprint_of_config(models, config), fields.memory
    if memory and memory not in config.memories:
        footprint.reads(MEMORY, Path(memory).expanduser())
    return footprint


def check(paths: StrPath | Iterable[StrPath], **keywords: Unpack[CheckKeywords]) -> RunResult:
    """What `translate_files(..., update=True)` would change. It needs no model, and writes nothing.

    The result is `ok` if every translation is up to date.
    """
    call = Call(fields := checked(RunFields, {**keywords, "paths": paths}), is_check=True)
    return call.result(check_worklist(call.worklist, call.settings, call, fields.source))


def _worklist(fields: RunFields) -> Worklist:
    paths, languages = fields.paths, listed(fields.target)
    reading = fields.format and format_named(fields.format)[1:], bool(fields.fields)
    if fields.output_dir and not fields.output:
        return worklist_for_folder(
            paths, fields.output_dir, *reading, fields.copy_others, languages, fields.state
        )
    if fields.output_dir or not fields.output:
        raise _wrong("Give either `output`, for one file, or `output_dir`.")
    if len(paths) != 1 or paths[0].is_dir() or fields.copy_others:
        raise _wrong("Several files, a folder and `copy_others` need `output_dir`.")
    return worklist_for_file(paths[0], fields.output, *reading, languages)


def _wrong(message: str) -> BadRequest:
    return BadRequest("invalid_request", message)

"""`ct2serve translate`: files, folders or standard input, with no server."""

import argparse
import contextlib
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.cli.interrupt import run_interruptibly
from ct2serve.cli.reports.translate import TranslatePrinter, is_standard_output
from ct2serve.cli.translate_flags import add_flags
from ct2serve.core.config.schema import MOST_WORKERS
from ct2serve.formats.document import RecordOptions
from ct2serve.workflows.translate.check import check_worklist, only_target
from ct2serve.workflows.translate.item import ItemOutcome, TranslateListener
from ct2serve.workflows.translate.run import translate_worklist
from ct2serve.workflows.translate.settings import FileSettings, TranslateSettings, Update
from ct2serve.workflows.translate.sites import generator_of
from ct2serve.workflows.translate.summary import summary_of
from ct2serve.workflows.translate.targets import has_lang, listed
from ct2serve.workflows.translate.warning_codes import codes_named
from ct2serve.workflows.translate.worklist import Worklist, worklist_for_file, worklist_for_folder

_STANDARD_STREAM = Path("-")


def configure(parser: argparse.ArgumentParser) -> None:
    add_flags(parser)
    parser.set_defaults(refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if not (arguments.model or arguments.check):
        arguments.refuse("the following arguments are required: --model/-m")
    writes_files = arguments.output_dir or not is_standard_output(arguments.output)
    if arguments.json and not writes_files:
        raise UserError("--json takes standard output. Name an --output or an --output-dir.")
    update = _update(arguments)
    printer = TranslatePrinter(arguments.json, update, shows_codes=bool(arguments.fail_on))
    with contextlib.closing(printer):
        try:
            _check_flags(arguments)
            fail_on, worklist = codes_named(arguments.fail_on), _worklist(arguments)
            if arguments.json or update:
                worklist = replace(worklist, raises=False)
            if arguments.json or arguments.check:
                worklist = replace(worklist, printout=sys.stdout)
            printer.follow(worklist)
            outcomes = _work(arguments, worklist, printer)
        except (UserError, OSError) as error:
            printer.print_failure(error)
            raise
    summary = summary_of(worklist, outcomes, update, fail_on)
    printer.print_result(outcomes, summary)
    return 0 if summary.is_success else 1


def _check_flags(arguments: argparse.Namespace) -> None:
    if not arguments.ray and (arguments.workers or 1) > MOST_WORKERS:
        raise UserError(f"--workers goes up to {MOST_WORKERS} on one machine.")
    if not _update(arguments) and (arguments.resolve or arguments.state):
        raise UserError("--resolve and --state go with --update or --check.")
    if arguments.ray and _update(arguments):
        raise UserError("--update and --check do not run on a cluster. Leave out --ray.")
    if arguments.check and arguments.report:
        raise UserError("--check writes nothing, and so no --report. --json prints its findings.")


def _update(arguments: argparse.Namespace) -> Update | None:
    if not (arguments.update or arguments.check):
        return None
    return Update(arguments.state, arguments.resolve or "keep", arguments.check)


def _work(
    arguments: argparse.Namespace, worklist: Worklist, listener: TranslateListener
) -> list[ItemOutcome]:
    patterns = tuple(arguments.field), tuple(arguments.skip)
    of_files: dict[str, Any] = {
        "encoding": arguments.encoding,
        "translate_attributes": not arguments.no_translate_attributes,
        "fuzzy": arguments.fuzzy,
        "records": RecordOptions(
            *patterns, arguments.text_format, arguments.suffix, arguments.details
        ),
        "update": _update(arguments),
    }
    if arguments.check:
        languages = arguments.source_lang, arguments.model
        return check_worklist(worklist, FileSettings(**of_files), listener, *languages)
    settings = TranslateSettings(
        **of_files,
        models=arguments.model,
        device=arguments.device,
        source_lang=arguments.source_lang,
        format=arguments.format,
        raw=arguments.raw,
        split_sentences=not arguments.no_split_sentences,
        join_lines=arguments.join_lines,
        site_generator=arguments.site_generator or generator_of(worklist),
        glossary=arguments.glossary,
        memories=arguments.memory,
        beam_size=arguments.beam_size,
        checker=arguments.checker,
        report=arguments.report,
        workers=arguments.workers,
        cpu_threads=arguments.cpu_threads,
        gpu_share=arguments.gpu_share,
    )
    if arguments.ray:
        from ct2serve.workflows.translate.cluster import translate_on_cluster  # imports Ray

        os.environ.setdefault("RAY_COLOR_PREFIX", "0")  # its colours would be printed escaped
        # Ray passes on what its nodes print, which must not get into the JSON.
        with contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            return translate_on_cluster(arguments.ray, worklist, settings, listener)
    return run_interruptibly(translate_worklist(worklist, settings, listener))


def _worklist(arguments: argparse.Namespace) -> Worklist:
    paths, output, folder = (
        arguments.paths or [_STANDARD_STREAM],
        arguments.output,
        arguments.output_dir,
    )
    languages = listed(arguments.target_lang)
    if not languages and has_lang(folder or output):
        languages = only_target(arguments.model, arguments.source_lang)
    reading = arguments.format, bool(arguments.field)
    if folder:
        if _STANDARD_STREAM in paths:
            raise UserError(
                "--output-dir needs files or folders. For standard input, use --output."
            )
        return worklist_for_folder(
            paths, folder, *reading, arguments.copy_others, languages, arguments.state
        )
    if arguments.copy_others:
        raise UserError("--copy-others needs a folder and --output-dir.")
    if len(paths) > 1 or paths[0].is_dir():
        raise UserError("Several files, or a folder, need --output-dir.")
    source = paths[0]
    if source == _STANDARD_STREAM:
        # Unbuffered, so that a pipe's lines are read as soon as they come.
        source = os.fdopen(0, "rb", buffering=0, closefd=False)
    if output in (None, _STANDARD_STREAM):
        output = sys.stdout.buffer
    return worklist_for_file(source, output, *reading, languages)

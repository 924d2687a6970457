"""`ct2serve translate`: files, folders or standard input, with no server."""

import argparse
import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Never, get_args

from tqdm import tqdm

from ct2serve.bundle.errors import UserError
from ct2serve.cli.flags import count
from ct2serve.cli.interrupt import run_interruptibly
from ct2serve.core.config.schema import MOST_WORKERS
from ct2serve.core.file_progress import FileWarning
from ct2serve.formats import SUFFIXES
from ct2serve.formats.document import RecordOptions
from ct2serve.text.task import SiteGenerator
from ct2serve.text.unit import Format
from ct2serve.workflows.translate.item import ItemOutcome, TranslateListener
from ct2serve.workflows.translate.output import copy_files
from ct2serve.workflows.translate.run import translate_worklist
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.sites import generator_of
from ct2serve.workflows.translate.summary import summary_of
from ct2serve.workflows.translate.worklist import (
    WorkItem,
    Worklist,
    worklist_for_file,
    worklist_for_folder,
)

_STANDARD_STREAM = Path("-")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="files or folders; default: standard input",
    )
    add("--model", "-m", type=Path, required=True, metavar="PATH", help="a bundle or a models.yaml")
    add("--source-lang", metavar="L", help="needed if the models read several languages")
    add("--target-lang", metavar="L", help="needed if the models write several languages")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--output", "-o", type=Path, metavar="F", help="default: standard output")
    where("--output-dir", type=Path, metavar="DIR", help="needed for several files or a folder")
    add("--copy-others", action="store_true", help="copy a folder's files that are not translated")
    add(
        "--format",
        type=str.lower,
        choices=[suffix[1:] for suffix in SUFFIXES],
        metavar="F",
        help="one of %(choices)s; default: by the file's extension, or else txt",
    )
    add("--encoding", default="utf-8", metavar="E", help="of the input; the output is UTF-8")
    add("--raw", action="store_true", help="tokenizer, model and detokenizer, and nothing else")
    add("--no-split-sentences", action="store_true", help="take each line as one sentence")
    add("--join-lines", action="store_true", help="read a line end inside a paragraph as a space")
    add("--no-translate-attributes", action="store_true", help="leave a page's alt and title")
    add(
        "--site-generator",
        type=str.lower,
        choices=get_args(SiteGenerator),
        metavar="G",
        help="what builds the Markdown: one of %(choices)s; default: by the project around it",
    )
    add("--fuzzy", action="store_true", help="mark new gettext translations for review")
    add("--glossary", type=Path, metavar="F", help="a CSV or TSV file of terms")
    add("--checker", type=Path, metavar="DIR", help="a checker's bundle, to check the meaning")
    add("--report", type=Path, metavar="F", help="list all segments, worst first: .html or .json")
    add("--beam-size", type=int, metavar="N", help="default: 2")
    add("--device", default="auto", metavar="D", help="auto (default), cpu, cuda, cuda:1 or all")
    patterns: dict[str, Any] = {
        "action": "append",
        "default": [],
        "type": _name,
        "metavar": "PATTERN",
    }
    add("--field", **patterns, help="translate only this key, column, sheet or style; repeatable")
    add("--skip", **patterns, help="leave this one as it is, such as nav.*.id; repeatable")
    _configure_datasets(
        parser.add_argument_group("datasets: JSON Lines, CSV, TSV and Parquet").add_argument
    )
    _configure_scale(parser.add_argument_group("several processes or machines").add_argument)


def _configure_datasets(add: Callable[..., object]) -> None:
    add(
        "--text-format",
        type=str.lower,
        choices=get_args(Format),
        default="text",
        metavar="F",
        help="how the fields' texts are read: one of %(choices)s; default: text",
    )
    add(
        "--suffix", type=_name, metavar="S", help="write beside each field, such as text_de for _de"
    )
    add(
        "--details", type=_name, metavar="NAME", help="add a field with warnings, quality and error"
    )


def _configure_scale(add: Callable[..., object]) -> None:
    add(
        "--workers",
        type=count,
        metavar="N",
        help="processes; default: 1, or on Ray all that fit",
    )
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster, such as auto or HOST:6379")
    add("--cpu-threads", type=count, metavar="N", help="of each worker; default on Ray: 1")
    add(
        "--gpu-share", type=float, metavar="S", help="of a card, for this run or for each Ray actor"
    )


def _name(typed: str) -> str:
    if not typed:
        raise argparse.ArgumentTypeError("must not be empty")
    return typed


def run(arguments: argparse.Namespace) -> int:
    if not arguments.ray and (arguments.workers or 1) > MOST_WORKERS:
        raise UserError(f"--workers goes up to {MOST_WORKERS} on one machine.")
    worklist = _worklist(arguments)
    settings = TranslateSettings(
        models=arguments.model,
        device=arguments.device,
        source_lang=arguments.source_lang,
        target_lang=arguments.target_lang,
        format=arguments.format,
        encoding=arguments.encoding,
        raw=arguments.raw,
        split_sentences=not arguments.no_split_sentences,
        join_lines=arguments.join_lines,
        translate_attributes=not arguments.no_translate_attributes,
        site_generator=arguments.site_generator or generator_of(worklist),
        fuzzy=arguments.fuzzy,
        glossary=arguments.glossary,
        beam_size=arguments.beam_size,
        checker=arguments.checker,
        report=arguments.report,
        records=RecordOptions(
            tuple(arguments.field),
            tuple(arguments.skip),
            arguments.text_format,
            arguments.suffix,
            arguments.details,
        ),
        workers=arguments.workers,
        cpu_threads=arguments.cpu_threads,
        gpu_share=arguments.gpu_share,
    )
    with contextlib.closing(_ProgressBar(worklist)) as progress:
        if arguments.ray:
            from ct2serve.workflows.translate.cluster import translate_on_cluster  # imports Ray

            outcomes = translate_on_cluster(arguments.ray, worklist, settings, progress)
        else:
            outcomes = run_interruptibly(translate_worklist(worklist, settings, progress))
    copy_files(worklist.copies)
    summary = summary_of(worklist, outcomes)
    if summary.sentences:
        print("ct2serve:", *summary.sentences, file=sys.stderr)
    return 0 if summary.is_success else 1


def _worklist(arguments: argparse.Namespace) -> Worklist:
    paths, output = arguments.paths or [_STANDARD_STREAM], arguments.output
    has_fields = bool(arguments.field)
    if arguments.output_dir:
        if _STANDARD_STREAM in paths:
            raise UserError(
                "--output-dir needs files or folders. For standard input, use --output."
            )
        return worklist_for_folder(
            paths, arguments.output_dir, arguments.format, has_fields, arguments.copy_others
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
    return worklist_for_file(source, output, arguments.format, has_fields)


class _ProgressBar(TranslateListener):
    """Writes messages to standard error, above a progress bar if that is a terminal."""

    def __init__(self, worklist: Worklist) -> None:
        self._worklist = worklist
        self._bar: tqdm[Never] | None = None

    def started(self, total_bytes: int) -> None:
        # Translations that appear on the terminal show their own progress.
        if isinstance(self._worklist.items[0].output, Path) or not sys.stdout.isatty():
            self._bar = tqdm(total=total_bytes or None, unit="B", unit_scale=True, disable=None)

    def advanced(self, size: int) -> None:
        if self._bar is not None:
            self._bar.update(size)

    def resumed(self, item: WorkItem) -> None:
        self._say(item, "resuming an interrupted run")

    def warned(self, item: WorkItem, warning: FileWarning) -> None:
        self._say(item, f"{warning.location}: {warning.message}")

    def work_kept(self, partial: Path) -> None:
        tqdm.write(f"ct2serve: the same command resumes from {partial}", file=sys.stderr)

    def finished(self, outcome: ItemOutcome) -> None:
        if outcome.failure:
            self._say(outcome.item, f"not translated. {outcome.failure}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _say(self, item: WorkItem, message: str) -> None:
        name = f"{item.source}: " if self._worklist.output_folder else ""
        tqdm.write(f"ct2serve: {name}{message}", file=sys.stderr)

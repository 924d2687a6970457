"""`ct2serve translate`: files, folders or standard input through the core, with no server."""

import argparse
import asyncio
import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Never

from tqdm import tqdm

from ct2serve.bundle.errors import UserError
from ct2serve.cli.translate_inputs import Inputs, Item, find_inputs
from ct2serve.cli.translate_output import Draft, open_output
from ct2serve.core.config.glossaries import read_terms
from ct2serve.core.files import FileWarning, Progress, SourceFile, translate_file
from ct2serve.core.local import open_model
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from ct2serve.formats import SUFFIXES, local_format
from ct2serve.formats.decoding import encoding_named
from ct2serve.text.protect.glossary import Glossary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="files or folders; default: standard input",
    )
    add("--model", "-m", type=Path, required=True, metavar="DIR", help="a bundle")
    add("--source-lang", metavar="L", help="needed if the model reads several languages")
    add("--target-lang", metavar="L", help="needed if the model writes several languages")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--output", "-o", type=Path, metavar="F", help="default: standard output")
    where("--output-dir", type=Path, metavar="DIR", help="needed for several files or a folder")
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
    add("--fuzzy", action="store_true", help="mark new gettext translations for review")
    add("--glossary", type=Path, metavar="F", help="a CSV or TSV file of terms")
    add("--beam-size", type=int, metavar="N", help="default: 2")
    add("--device", default="auto", metavar="D", help="auto (default), cpu, cuda, cuda:1 or all")


def run(arguments: argparse.Namespace) -> int:
    encoding_named(arguments.encoding)
    inputs = find_inputs(arguments.paths, arguments.output, arguments.output_dir, arguments.format)
    options = Options(
        source=arguments.source_lang,
        target=arguments.target_lang,
        raw=arguments.raw,
        split_sentences=not arguments.no_split_sentences,
        join_lines=arguments.join_lines,
        beam_size=arguments.beam_size,
        glossary=Glossary(read_terms(arguments.glossary)) if arguments.glossary else None,
    )
    return asyncio.run(_translate_all(inputs, options, arguments))


async def _translate_all(inputs: Inputs, options: Options, arguments: argparse.Namespace) -> int:
    several, failures, warnings = arguments.output_dir is not None, 0, 0
    # Translations that appear on the same terminal show their own progress.
    hidden = inputs.items[0].output is None and sys.stdout.isatty()
    async with open_model(arguments.model, device=arguments.device) as service:
        await service.translate([], options)  # a wrong option is reported before any file is read
        with tqdm(total=inputs.size, unit="B", unit_scale=True, disable=hidden or None) as bar:
            for item in inputs.items:
                report = _Report(bar, f"{item.source}: " if several else "")
                try:
                    await _translate(service, item, options, arguments, report)
                except (UserError, OSError) as error:
                    if not several:
                        raise
                    failures += 1
                    report.say(f"not translated. {getattr(error, 'strerror', None) or error}")
                report.advanced((item.size or 0) - report.done if item.size else 0)
                warnings += report.warnings
    if several:
        print(_summary(inputs, failures, warnings, arguments.output_dir), file=sys.stderr)
    return 1 if failures else 0


def _summary(inputs: Inputs, failures: int, warnings: int, folder: Path) -> str:
    count = len(inputs.items)
    summary = (
        f"ct2serve: translated {count - failures:,} of {count:,} file(s) into {folder}, "
        f"with {warnings:,} warning(s)."
    )
    if failures:
        summary += f" {failures:,} failed."
    if inputs.skipped:
        kinds = ", ".join(sorted({path.suffix or path.name for path in inputs.skipped})[:10])
        summary += f" Skipped {len(inputs.skipped):,} in other formats ({kinds})."
    return summary


class _Report(Progress):
    """Shows one file's progress and warnings, and records its blocks so that a run can resume."""

    def __init__(self, bar: "tqdm[Never]", prefix: str) -> None:
        self.done, self.warnings = 0, 0
        self._bar, self._prefix = bar, prefix
        self._exact = 0.0
        self._draft: Draft | None = None
        self._earlier: Iterator[bytes] = iter(())

    def say(self, message: str) -> None:
        tqdm.write(f"ct2serve: {self._prefix}{message}", file=sys.stderr)

    @contextlib.contextmanager
    def recording_to(self, draft: Draft) -> Iterator[None]:
        if draft.done:
            self.say("resuming an interrupted run")
        with contextlib.closing(draft.earlier_lines()) as lines:
            self._draft, self._earlier = draft, lines
            yield

    def advanced(self, size: float) -> None:
        self._exact += size
        self._bar.update(round(self._exact) - self.done)
        self.done = round(self._exact)

    def warned(self, warning: FileWarning) -> None:
        self.warnings += 1
        self.say(f"{warning.location}: {warning.message}")

    def replay(self) -> list[str] | None:
        return json.loads(line) if (line := next(self._earlier, None)) else None

    def record(self, translations: list[str]) -> None:
        if self._draft:
            self._draft.append(json.dumps(translations, ensure_ascii=False).encode() + b"\n")


async def _translate(
    service: Service, item: Item, options: Options, arguments: argparse.Namespace, report: _Report
) -> None:
    suffix, notice = local_format(item.suffix)
    if notice:
        report.warned(FileWarning(notice.code, notice.message, "the file"))
    if item.output and arguments.output_dir:
        item.output.parent.mkdir(parents=True, exist_ok=True)
    with _open_source(item) as content, open_output(item.output, _job(item, arguments)) as output:
        source = SourceFile(
            content,
            str(item.source or "The input"),
            suffix,
            arguments.encoding,
            arguments.fuzzy,
            translate_attributes=not arguments.no_translate_attributes,
        )
        if not isinstance(output, Draft):
            await translate_file(service, source, output, options, report)
            return
        # Until the file is whole, the draft holds its translations, a block of them on each line.
        with tempfile.TemporaryFile(dir=output.folder) as whole, report.recording_to(output):
            await translate_file(service, source, whole, options, report)
            output.replace_with(whole)


def _open_source(item: Item) -> BinaryIO:
    """Unbuffered, so that a pipe's lines are read as soon as they come."""
    if item.source:
        return item.source.open("rb", buffering=0)
    return os.fdopen(os.dup(0), "rb", buffering=0)


def _job(item: Item, arguments: argparse.Namespace) -> str | None:
    """What must be the same for a run to resume another: the options, and every file's state."""
    if not item.source or not item.source.is_file():
        return None
    ignored = ("run", "paths", "output", "output_dir")
    job = {name: value for name, value in vars(arguments).items() if name not in ignored}
    files = {"file": item.source, "glossary": job["glossary"], "model": job["model"] / "model.bin"}
    for name, path in files.items():
        job[name] = path and (path.resolve(), path.stat().st_size, path.stat().st_mtime_ns)
    return json.dumps(job, default=str)

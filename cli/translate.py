"""`ct2serve translate`: a file or standard input through the server's pipeline, with no server."""

import argparse
import asyncio
import codecs
import concurrent.futures
import dataclasses
import io
import itertools
import json
import operator
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, Never, TypeVar

from tqdm import tqdm

from ct2serve.bundle.errors import TooLarge, UserError
from ct2serve.cli.translate_input import read_blocks
from ct2serve.cli.translate_output import Draft, Stream, open_output
from ct2serve.core.config.glossaries import read_terms
from ct2serve.core.job import Job, Result
from ct2serve.core.local import open_model
from ct2serve.core.service import Service
from ct2serve.formats import SUFFIXES, TextDocument, parse_document
from ct2serve.formats.document import split_lines
from ct2serve.text.protect.glossary import Glossary

T = TypeVar("T")

_TEXTS_IN_BLOCK = 500  # of a document
_UNREADABLE = (".doc", ".docx", ".odt", ".pdf", ".pptx", ".rtf", ".xlsx", ".ass", ".ssa", ".gz")


class _Block(NamedTuple):
    texts: list[str]
    ends: list[str] | None  # of lines; None for the texts of a document
    first: int  # the number of its first text
    size: int  # its share of the progress bar


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="default: standard input")
    add("--model", "-m", type=Path, required=True, metavar="DIR", help="a bundle")
    add("--source-lang", metavar="L", help="needed if the model reads several languages")
    add("--target-lang", metavar="L", help="needed if the model writes several languages")
    add("--output", "-o", type=Path, metavar="F", help="default: standard output")
    add(
        "--format",
        type=str.lower,
        choices=[suffix[1:] for suffix in SUFFIXES],
        help="default: by the file's extension, or else txt",
    )
    add("--encoding", default="utf-8", metavar="E", help="of the input; the output is UTF-8")
    add("--raw", action="store_true", help="tokenizer, model and detokenizer, and nothing else")
    add("--no-split-sentences", action="store_true", help="take each line as one sentence")
    add("--glossary", type=Path, metavar="F", help="a CSV or TSV file of terms")
    add("--beam-size", type=int, metavar="N", help="default: 2")
    add("--device", default="auto", metavar="D", help="auto (default), cpu, cuda or cuda:1")


def run(arguments: argparse.Namespace) -> int:
    path, output = (
        None if each == Path("-") else each for each in (arguments.file, arguments.output)
    )
    suffix = f".{arguments.format}" if arguments.format else path.suffix.lower() if path else ""
    if suffix in _UNREADABLE:
        raise UserError(f"{path} cannot be translated. The formats are {', '.join(SUFFIXES)}.")
    try:
        "".encode(arguments.encoding)
    except LookupError:
        raise UserError(f"--encoding {arguments.encoding} is not a text encoding.") from None
    if path and output and output.is_file() and output.samefile(path):
        raise UserError(f"--output would replace the input, {path}. Name another file.")
    job = Job(
        [],
        arguments.source_lang,
        arguments.target_lang,
        raw=arguments.raw,
        split_sentences=not arguments.no_split_sentences,
        beam_size=arguments.beam_size,
        glossary=Glossary(read_terms(arguments.glossary)) if arguments.glossary else None,
    )
    with (
        path.open("rb", buffering=0) if path else os.fdopen(os.dup(0), "rb", buffering=0) as file,
        open_output(output, _identity(arguments) if path and path.is_file() else None) as sink,
    ):
        asyncio.run(_translate(arguments, job, file, str(path or "The input"), suffix, sink))
    return 0


def _identity(arguments: argparse.Namespace) -> str:
    """What must be the same for a run to go on from another: the options, and every file."""
    options = {
        name: value for name, value in vars(arguments).items() if name not in ("run", "output")
    }
    for name in ("file", "glossary", "model"):
        if path := options[name]:
            facts = (path / "model.bin" if name == "model" else path).resolve()
            options[name] = facts.exists() and (
                facts,
                facts.stat().st_size,
                facts.stat().st_mtime_ns,
            )
    return json.dumps(options, default=str)


async def _translate(
    arguments: argparse.Namespace,
    job: Job,
    file: BinaryIO,
    name: str,
    suffix: str,
    sink: Stream | Draft,
) -> None:
    blocks = read_blocks(file, name, codecs.lookup(arguments.encoding).name)
    async with open_model(arguments.model, device=arguments.device) as service:
        source = None if (job.source or "").lower() == "auto" else job.source
        target = job.target or service.registry.router.route(source, None)[-1].target
        await service.translate(job)  # with no text: a bad option is told before any is read
        if sink.done:
            print("ct2serve: resuming an interrupted run", file=sys.stderr)
        if suffix == ".txt" or suffix not in SUFFIXES:
            facts = os.fstat(file.fileno())
            total = facts.st_size if stat.S_ISREG(facts.st_mode) else None
            # Translations on the same terminal are their own progress.
            hidden = arguments.output is None and sys.stdout.isatty()
            with tqdm(total=total, unit="B", unit_scale=True, disable=hidden or None) as bar:
                await _stream(service, job, _lines(blocks), sink, bar)
        else:
            text = await _in_thread(lambda: "".join(text for text, _ in blocks))
            await _document(service, job, parse_document(text, suffix, target), sink)


def _lines(blocks: Iterator[tuple[str, int]]) -> Iterator[_Block]:
    number = 1
    for text, size in blocks:
        lines, ends = map(list, zip(*split_lines(text), strict=True))
        yield _Block(lines, ends, number, size)
        number += len(lines) - (not ends[-1])


async def _document(
    service: Service, job: Job, document: TextDocument, sink: Stream | Draft
) -> None:
    """Until the last text is done, the draft holds translations, a block of them to a line."""
    parts = (
        (document.texts[first : first + _TEXTS_IN_BLOCK], first + 1)
        for first in range(0, len(document.texts), _TEXTS_IN_BLOCK)
    )
    blocks = (_Block(texts, None, first, len(texts)) for texts, first in parts)
    memory = io.BytesIO()
    journal = sink if isinstance(sink, Draft) else Stream(memory)
    with tqdm(total=len(document.texts), unit=" texts", disable=None) as bar:
        await _stream(
            service,
            dataclasses.replace(job, format=document.units[0].format if document.units else "text"),
            blocks,
            journal,
            bar,
        )
    rows = (sink.take() if isinstance(sink, Draft) else memory.getvalue()).splitlines()
    sink.append(document.render([text for row in rows for text in json.loads(row)]).encode())


async def _stream(
    service: Service, job: Job, blocks: Iterator[_Block], sink: Stream | Draft, bar: "tqdm[Never]"
) -> None:
    """One block is queued behind another, so the model never waits and memory stays flat."""
    for block in itertools.islice(blocks, sink.done):
        bar.update(block.size)
    started: asyncio.Queue[tuple[_Block, asyncio.Task[list[Result]]] | None] = asyncio.Queue()
    room = asyncio.Semaphore(2)

    async def read() -> None:
        try:
            while await room.acquire() and (block := await _in_thread(lambda: next(blocks, None))):
                started.put_nowait((block, asyncio.create_task(_results(service, job, block))))
        finally:
            started.put_nowait(None)

    reader = asyncio.create_task(read())
    try:
        while entry := await started.get():
            block, results = entry[0], await entry[1]
            room.release()
            _write(block, results, sink)
            bar.update(block.size)
        await reader  # its error comes after all that was read before it
    finally:
        waiting = [started.get_nowait() for _ in range(started.qsize())]
        tasks = [reader, *(entry[1] for entry in waiting if entry)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _results(service: Service, job: Job, block: _Block) -> list[Result]:
    try:
        return await service.translate(dataclasses.replace(job, texts=block.texts))
    except TooLarge:
        for index, text in sorted(enumerate(block.texts), key=lambda each: -len(each[1])):
            try:
                await service.translate(dataclasses.replace(job, texts=[text]))
            except TooLarge as error:
                raise UserError(f"{_place(block, index)}: {error}") from None
        raise


def _place(block: _Block, index: int) -> str:
    return f"{'line' if block.ends else 'text'} {block.first + index}"


def _write(block: _Block, results: list[Result], sink: Stream | Draft) -> None:
    for index, result in enumerate(results):
        for warning in result.warnings:
            tqdm.write(f"ct2serve: {_place(block, index)}: {warning.message}", file=sys.stderr)
    if block.ends is None:
        sink.append(json.dumps([result.text for result in results]).encode() + b"\n")
    else:  # in raw mode a model can write a line end, which would shift every line after it
        lines = (result.text.replace("\r", " ").replace("\n", " ") for result in results)
        sink.append("".join(map(operator.add, lines, block.ends)).encode())


async def _in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a read that waits on a terminal does not hold up the exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def fulfil() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    return await asyncio.wrap_future(future)

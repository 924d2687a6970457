"""The flags of `ct2serve translate`."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from ct2serve.cli.flags import count
from ct2serve.formats import SUFFIXES
from ct2serve.text.task import SiteGenerator
from ct2serve.text.unit import Format

_REPEATED: dict[str, Any] = {"action": "append", "default": []}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="files or folders; default: standard input",
    )
    add(
        "--model",
        "-m",
        type=Path,
        metavar="PATH",
        help="a bundle or a models.yaml; only --check needs none",
    )
    add("--source-lang", metavar="L", help="needed if the models read several languages")
    add(
        "--target-lang",
        **_REPEATED,
        metavar="L",
        help="needed if the models write several; de,fr gives both, with {lang} in the output",
    )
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
    add("--encoding", metavar="E", help="of the input, in place of what it declares or UTF-8")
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
    add(
        "--memory",
        **_REPEATED,
        type=_name,
        metavar="F",
        help="a translation memory: TMX, XLIFF, gettext, or its name in models.yaml; repeatable",
    )
    add("--checker", type=Path, metavar="DIR", help="a checker's bundle, to check the meaning")
    add("--report", type=Path, metavar="F", help="list all segments, worst first: .html or .json")
    add("--beam-size", type=int, metavar="N", help="default: 2")
    add("--device", default="auto", metavar="D", help="auto (default), cpu, cuda, cuda:1 or all")
    patterns: dict[str, Any] = _REPEATED | {"type": _name, "metavar": "PATTERN"}
    add("--field", **patterns, help="translate only this key, column, sheet or style; repeatable")
    add("--skip", **patterns, help="leave this one as it is, such as nav.*.id; repeatable")
    add(
        "--fail-on",
        **_REPEATED,
        type=_name,
        metavar="CODE",
        help="exit with 1 if a warning has this code; repeatable",
    )
    add("--json", action="store_true", help="print what became of each file, as one JSON object")
    _configure_updates(parser.add_argument_group("existing translations").add_argument)
    _configure_datasets(
        parser.add_argument_group("datasets: JSON Lines, CSV, TSV and Parquet").add_argument
    )
    _configure_scale(parser.add_argument_group("several processes or machines").add_argument)


def _configure_updates(add: Callable[..., object]) -> None:
    add("--update", action="store_true", help="translate what changed, and keep corrections")
    add("--check", action="store_true", help="list what --update would change; needs no model")
    add(
        "--resolve",
        type=str.lower,
        choices=("replace", "accept"),
        help="translate the entries that wait for review again, or take them as they are",
    )
    add(
        "--state", type=Path, metavar="F", help="the update's state file; default: with the outputs"
    )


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

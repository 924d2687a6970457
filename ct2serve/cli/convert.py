"""`ct2serve convert`: its flags are the fields of `ConvertOptions`."""

import argparse
import typing
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from ct2serve.bundle.convert_options import ConvertOptions, flag
from ct2serve.bundle.errors import UserError

_OPTIONS = {name: field for name, field in ConvertOptions.model_fields.items() if name != "source"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s SOURCE --output DIR [options]\n       %(prog)s --config F [--force] [--check]"
    )
    parser.epilog = "The flags of ct2-fairseq-converter work in their own spelling too."
    parser.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a checkpoint, a folder, an archive or a Hugging Face id; a sentence encoder becomes "
        "a checker",
    )
    parser.add_argument("--model_path", "--model-path", help=argparse.SUPPRESS)
    parser.add_argument("--output", "-o", type=Path, metavar="DIR", help="where the bundle goes")
    parser.add_argument(
        "--output_dir", "--output-dir", dest="output", type=Path, help=argparse.SUPPRESS
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="F",
        help="make every bundle of F that is missing, or whose entry has changed",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace a bundle, once the new one has translated"
    )
    parser.add_argument(
        "--check",
        nargs="?",
        const="",
        metavar="FILE",
        help="judge the bundle's output and compare it with the original framework's, "
        "on FILE's lines or on samples",
    )
    parser.add_argument(
        "--check-pair", metavar="L:L", help="the languages for --check, such as en:de"
    )
    for name, field in _OPTIONS.items():
        settings = _settings(name, field)
        default = f" (default: {field.default})" if field.default else ""
        parser.add_argument(flag(name), help=f"{field.description}{default}", **settings)
        if "_" in name:
            parser.add_argument(f"--{name}", help=argparse.SUPPRESS, **settings)


def _settings(name: str, field: FieldInfo) -> dict[str, Any]:
    """The keywords of `add_argument` for the field. A flag that is not given comes out as None."""
    if field.annotation is bool:
        return {"action": "store_true", "default": None}
    kinds = (field.annotation, *typing.get_args(field.annotation))
    if bool in kinds:
        return {"action": argparse.BooleanOptionalAction}
    if Path in kinds:
        return {"type": Path, "metavar": "DIR" if name.endswith("_dir") else "FILE"}
    for kind in kinds:
        if typing.get_origin(kind) is Literal:
            return {"type": str.lower, "choices": typing.get_args(kind)}
    return {"metavar": name.rpartition("_")[2].upper()}


def run(arguments: argparse.Namespace) -> int:
    given = {name: value for name in _OPTIONS if (value := getattr(arguments, name)) is not None}
    if arguments.source and arguments.model_path:
        raise UserError("Give the model once: as SOURCE or as --model_path.")
    source = arguments.source or arguments.model_path
    check_file = arguments.check
    if not source and check_file and not arguments.config:  # `--check` swallowed the SOURCE
        source, check_file = check_file, ""
    from ct2serve.converters.checks.full_check import Check
    from ct2serve.converters.convert import convert

    check = None
    if check_file is not None or arguments.check_pair:
        check = Check.from_flags(Path(check_file) if check_file else None, arguments.check_pair)
    if arguments.config:
        if source or arguments.output or given:
            raise UserError(
                "--config takes only --force, --check and --check-pair. The other options go in "
                "the file's `convert:` entries."
            )
        from ct2serve.cli.reports.progress import TerminalListener
        from ct2serve.workflows.bundles import convert_config

        convert_config(arguments.config, TerminalListener(), arguments.force, check)
        return 0
    if not source or not arguments.output:
        raise UserError(
            "Say what to convert and where to: `ct2serve convert SOURCE --output DIR`, "
            "or `ct2serve convert --config models.yaml`."
        )
    try:
        options = ConvertOptions.model_validate({"from": source, **given})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{flag(str(fault['loc'][0]))}: {fault['msg']}.") from None
    convert(options, arguments.output, arguments.force, check)
    return 0

"""Reading models.yaml. Every fault is reported at once, with its line."""

import difflib
import json
import os
import re
import sys
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.core.config.schema import Config

_BOOL = "tag:yaml.org,2002:bool"
_STRING = "tag:yaml.org,2002:str"
_MERGE = "tag:yaml.org,2002:merge"
_TWICE = "appears twice"
# A value that PyYAML's message quotes from the file. PyYAML's own quoted terms do not match: those
# are a single character, or a name such as '<block end>'.
_QUOTED_VALUE = re.compile(r"""(?<!\w)(?!'(?:<[a-z ]+>|\\?.)')['"].{2,}['"]""")


class _ConfigLoader(yaml.SafeLoader):
    """Reads only true and false as booleans, and refuses a key that appears twice.

    YAML 1.1 would read Norwegian's code, `no`, as false. A boolean setting still takes yes and no,
    because pydantic converts those strings.
    """

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        return _STRING if tag == _BOOL and not re.fullmatch("(?i)true|false", value) else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                if key.value in seen:  # PyYAML would silently keep the last one
                    problem = f"the key {key.value!r} {_TWICE}"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = _STRING  # a model may be called 2024
        return node


def load_config(path: Path) -> Config:
    if path.suffix.lower() == ".json":
        return _load_json(path)
    text = read_text(path, "config file")
    try:
        tree = yaml.compose(text, _ConfigLoader)
        data = yaml.load(text, _ConfigLoader)
    except yaml.MarkedYAMLError as error:
        # Only the problem is shown, since the whole error quotes the line.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}: {_without_values(error.problem)}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {_without_values(error)}") from None
    return validate_config({} if data is None else data, path, tree)


def _without_values(problem: object) -> str:
    """PyYAML's message without the value that it quotes, which may be an API key such as `!abc`."""
    text = str(problem)
    if text.endswith(_TWICE):
        return text
    shown = _QUOTED_VALUE.sub("'…'", text)
    return shown if shown == text else f"{shown}. Put a value that starts with a sign in quotes"


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, "config file"))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}") from None


def _load_json(path: Path) -> Config:
    """OpenNMT-py's conf.json, or our own keys written as JSON."""
    from ct2serve.core.config import opennmt

    if not opennmt.is_conf(data := read_json(path)):
        return validate_config(data, path)
    migration = opennmt.migrate(data, path, path.parent)
    for note in migration.notes:
        print(f"{path}: {note}", file=sys.stderr)  # there is no log yet
    return validate_config({"models": migration.models}, path)


def validate_config(data: Any, path: Path, tree: yaml.Node | None = None) -> Config:
    """`data` as a config whose relative paths start at the folder of `path`."""
    try:
        config = Config.model_validate(data, context={"folder": path.absolute().parent})
    except ValidationError as error:
        faults = dict.fromkeys(_describe(fault, path, tree) for fault in error.errors())
        raise UserError("\n".join(faults)) from None
    return _with_default_device(config)


def _with_default_device(config: Config) -> Config:
    """The GPU images set CT2SERVE_DEVICE, so that `auto` never lands on the CPU unnoticed.

    A checker follows only `cpu`. It is of more use on the CPU than refused, as it would be in the
    image for CUDA 11.
    """
    device = os.environ.get("CT2SERVE_DEVICE", "").lower() or "auto"
    if device not in ("auto", "cpu", "cuda", "all"):
        raise UserError(f"CT2SERVE_DEVICE is {device!r}; expected auto, cpu, cuda or all.")
    models = {
        name: model.model_copy(update={"device": device}) if model.device == "auto" else model
        for name, model in config.models.items()
    }
    checker = config.checker
    if checker and checker.device == "auto" and device == "cpu":
        checker = checker.model_copy(update={"device": device})
    return config.model_copy(update={"models": models, "checker": checker})


def _describe(fault: ErrorDetails, path: Path, tree: yaml.Node | None) -> str:
    location = fault["loc"]
    line, written = _find(tree, location)
    where = f"{path}, line {line}" if tree else str(path)
    present = location[:-1] if fault["type"] == "missing" else location
    dotted = ".".join(map(str, written if tree else present)) or "the file"
    if fault["type"] == "extra_forbidden":
        valid = _valid_keys(location[:-1])
        if any(part in ("api_keys", "admin_keys") for part in location):
            # What stands there may be a secret that was written as a key's name.
            close = difflib.get_close_matches(str(location[-1]), valid, 1)
            if not close:
                return f"{where}: unknown key in an API key's entry. Valid: {', '.join(valid)}."
        nearest = difflib.get_close_matches(str(location[-1]).lower(), valid, 1, cutoff=0)
        hint = f" The nearest valid key is {nearest[0]!r}." if nearest else ""
        return f"{where}: unknown key {location[-1]!r}.{hint}"
    if fault["type"] == "missing":
        return f"{where}: {dotted} lacks the key {location[-1]!r}."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{where}: {dotted}: expected keys with values. (Put a numeric text in quotes.)"
    if fault["type"] == "string_pattern_mismatch":
        return f"{where}: {dotted}: a name takes only letters, digits and . _ + -"
    return f"{where}: {dotted}: {fault['msg'].removeprefix('Value error, ')}."


def _find(node: yaml.Node | None, location: Sequence[str | int]) -> tuple[int, list[str | int]]:
    """The line of the deepest part of `location` that the file has, and the keys leading there."""
    line, written = 1, []
    for part in location:
        children: dict[str | int, tuple[yaml.Node, yaml.Node]] = {}
        if isinstance(node, yaml.MappingNode):
            children = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {index: (item, item) for index, item in enumerate(node.value)}
        if part in children:  # a short form in the file may leave a part out
            key, node = children[part]
            line = key.start_mark.line + 1
            written.append(part)
    return line, written


def _valid_keys(location: Sequence[str | int]) -> list[str]:
    section: type[BaseModel] = Config
    named = False  # the next part is a name of the user's, such as a model's
    for part in location:
        if not named and (field := section.model_fields.get(str(part))):
            section = next(_sections(field.annotation), section)
            named = typing.get_origin(field.annotation) is dict
        else:
            named = False
    return [field.alias or name for name, field in section.model_fields.items()]


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections(argument)

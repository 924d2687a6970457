"""Changing models.yaml while every other character of it, comments included, stays as it is.

Loading and dumping the YAML would change the user's indentation and quotes. New text is therefore
inserted at positions that the parser reports, and the result is parsed again before it is saved.
"""

import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.core.config.loader import load_config
from ct2serve.core.config.schema import CHECKER, Config

_INDENT = 2


@dataclass(frozen=True)
class ConfigFile:
    """The text of a config file. It may be empty, or list no model yet."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.suffix.lower() == ".json":
            raise UserError(
                f"{path} is JSON, and `add` writes YAML. Pass --config a YAML file; "
                "`ct2serve migrate` makes one from an OpenNMT-py conf.json."
            )
        if not path.exists():
            return cls(path, "")
        # This only raises for an unreadable file. Its result has lost any BOM and CRLF.
        read_text(path, "config file")
        return cls(path, path.read_bytes().decode())

    def config(self) -> Config | None:
        """None if the file lists no model yet."""
        try:
            data = _load(self.text)
        except (yaml.YAMLError, RecursionError):
            return load_config(self.path)  # raises an error that names the line
        if not data or (isinstance(data, dict) and data.get("models", "") in ("", {}, "null", "~")):
            return None
        return load_config(self.path)

    def with_model(self, name: str, entry: Mapping[str, Any], comment: str) -> Self:
        """The file with `entry` after its last model."""
        expected = _load(self.text) or {}
        known = expected.get("models")
        added = _load(_dump({name: dict(entry)}, flow=True))
        expected["models"] = (known if isinstance(known, dict) else {}) | added
        text = _add_model(self.text, name, dict(entry), comment)
        return self._checked(text, expected, _dump({name: dict(entry)}, flow=False))

    def with_checker(self, entry: Mapping[str, Any], comment: str) -> Self:
        """The file, which lists models and no checker, with `entry` as its checker."""
        item, root = {CHECKER: dict(entry)}, _compose(self.text)
        assert isinstance(root, yaml.MappingNode)
        if _child(root, CHECKER):
            text = _fill_empty(self.text, root, CHECKER, dict(entry), comment)
        else:
            text = _append(self.text, root, item, comment)
        expected = _load(self.text) | _load(_dump(item, flow=True))
        return self._checked(text, expected, _dump(item, flow=False), "at the top level")

    def with_convert_values(self, name: str, values: Mapping[str, str]) -> Self:
        """The file with new values for keys that the `convert:` entry of a model has already."""
        expected, text = _load(self.text), self.text
        for key, value in values.items():
            expected["models"][name].setdefault("convert", {})[key] = value
            if node := _child(_compose(text), "models", name, "convert", key):
                text = f'{text[: node.start_mark.index]}"{value}"{text[node.end_mark.index :]}'
        return self._checked(text, expected, _dump({name: {"convert": dict(values)}}, flow=False))

    def _checked(
        self, text: str, expected: object, by_hand: str, where: str = "under `models:`"
    ) -> Self:
        try:
            if _load(text) == expected:
                return type(self)(self.path, text)
        except yaml.YAMLError:
            pass
        raise UserError(
            f"{self.path} is laid out in a way that `add` cannot change safely. "
            f"Put this {where} yourself:\n{by_hand.rstrip()}"
        )

    def require_writable(self) -> None:
        target = self.path.resolve()
        if not target.parent.is_dir():
            raise UserError(f"There is no folder {target.parent} for {self.path.name}.")
        if not all(os.access(path, os.W_OK) for path in (target, target.parent) if path.exists()):
            raise UserError(f"{self.path} or its folder is read-only. Pass --config another file.")

    def save(self) -> None:
        """Replace the file whole, so that a server which reloads never reads half of it."""
        target = self.path.resolve()  # a link stays a link
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
            new = Path(folder, target.name)
            new.touch()
            if target.exists():
                shutil.copymode(target, new)  # it may be private, since it may hold API keys
                if os.geteuid() == 0:
                    os.chown(new, target.stat().st_uid, target.stat().st_gid)
            new.write_bytes(self.text.encode())
            new.replace(target)


def _load(text: str) -> Any:
    """Every scalar stays text, so a model may be called `no` or 2024."""
    return yaml.load(text, yaml.BaseLoader)


def _compose(text: str) -> yaml.Node | None:
    node: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    return node


def _dump(data: dict[str, Any], flow: bool) -> str:
    return yaml.safe_dump(data, default_flow_style=flow, sort_keys=False, width=10_000)


def _child(node: yaml.Node | None, *keys: str) -> yaml.Node | None:
    for name in keys:
        children = node.value if isinstance(node, yaml.MappingNode) else []
        node = next((value for key, value in children if key.value == name), None)
    return node


def _add_model(text: str, name: str, entry: dict[str, Any], comment: str) -> str:
    root = _compose(text)
    models = _child(root, "models")
    if isinstance(models, yaml.MappingNode) and models.value:
        return _append(text, models, {name: entry}, comment)
    if not isinstance(root, yaml.MappingNode):
        return _insert_lines(text, len(text), _block({"models": {name: entry}}, 0, comment))
    if not models:
        return _append(text, root, {"models": {name: entry}}, comment)
    return _fill_empty(text, root, "models", {name: entry}, comment)


def _fill_empty(
    text: str, root: yaml.MappingNode, key: str, item: dict[str, Any], comment: str
) -> str:
    """Give an empty top-level key a value. One that is written as `{}` or `null` is removed."""
    empty = _child(root, key)
    assert empty
    start, end = empty.start_mark.index, empty.end_mark.index
    if root.flow_style:
        return f"{text[:start]} {_dump(item, flow=True).strip()}{text[end:]}"
    text = text[:start] + text[end:]
    column = root.value[0][0].start_mark.column + _INDENT
    return _insert_lines(text, _next_line(text, start), _block(item, column, comment))


def _append(text: str, mapping: yaml.MappingNode, item: dict[str, Any], comment: str) -> str:
    """Put one more key at the end of a mapping, in the mapping's own style."""
    if mapping.flow_style:
        at = mapping.value[-1][1].end_mark.index if mapping.value else mapping.end_mark.index - 1
        words = _dump(item, flow=True).strip()[1:-1]
        return f"{text[:at]}{', ' if mapping.value else ''}{words}{text[at:]}"
    column = mapping.value[0][0].start_mark.column
    # The mapping's end mark is at the next key. Of the lines before that, blank ones and comments
    # that are indented no deeper than the mapping's own keys belong to what follows.
    start, end = mapping.value[-1][0].start_mark.index, mapping.end_mark.index
    lines = text[start:end].splitlines(keepends=True)
    while (last := lines[-1].lstrip()) == "" or (
        last.startswith("#") and len(lines[-1]) - len(last) <= column
    ):
        lines.pop()
    return _insert_lines(text, start + sum(map(len, lines)), _block(item, column, comment))


def _next_line(text: str, index: int) -> int:
    return text.find("\n", index) + 1 or len(text)


def _block(item: dict[str, Any], column: int, comment: str) -> list[str]:
    lines = _dump(item, flow=False).splitlines()
    lines[1 if "models" in item else 0] += f"  # {comment}"
    return [" " * column + line for line in lines]


def _insert_lines(text: str, at: int, lines: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    before = text[:at]
    if before.lstrip("\ufeff") and not before.endswith("\n"):
        before += newline
    return before + "".join(line + newline for line in lines) + text[at:]

"""The settings at the top of a Markdown page, in YAML or TOML. A few are text for people."""

import dataclasses
import functools
import json
import re
import tomllib
from collections.abc import Collection, Iterator

from ct2serve.text.draft import Draft
from ct2serve.text.passage import Passage
from ct2serve.text.readers import yaml_strings
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.readers.plain import translate_plain
from ct2serve.text.readers.replacements import Replacement, at_once, kept
from ct2serve.text.readers.yaml_strings import InvalidYaml, Value
from ct2serve.text.steps import Steps
from ct2serve.text.stopping import stoppable
from ct2serve.text.task import Task
from ct2serve.text.unit import KeyPath

INVALID = (InvalidYaml, tomllib.TOMLDecodeError)

# Its first line must be a setting, since `---`, a line and `---` may also be a rule and a heading.
_FRONT_MATTER = re.compile(
    r"\ufeff?(?:---[ \t]*+\r?\n(?P<yaml>(?:(?:#.*+|\r?)\n)*+[\w\"'$-][\w \"'.-]*+:(?=\s)(?s:.*?)\n)"
    r"(?:---|\.\.\.)[ \t]*+(?:\r?\n|\Z)"
    r"|\+\+\+[ \t]*+\r?\n(?P<toml>(?s:.*?)\n)\+\+\+[ \t]*+(?:\r?\n|\Z))"
)
_TOML_STRING = re.compile(r"""(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+("(?:[^"\\\n]|\\.)++"|'[^'\n]++')""")
# The keys whose values a reader sees. All others are settings, such as `layout` and `slug`.
_FOR_PEOPLE = (
    "abstract", "caption", "description", "excerpt", "linktitle", "sidebar_label", "subtitle",
    "summary", "tagline", "title",
)  # fmt: skip
_LONGEST_SKIP = 80  # how much syntax, such as indentation, may lie between a value's characters


def find(text: str) -> re.Match[str] | None:
    """The front matter. The group `yaml` or `toml` is what stands between its two fences."""
    is_fenced = text.startswith(("---", "+++"), text.startswith("\ufeff"))
    return _FRONT_MATTER.match(re.sub(r"\r(?!\n)", "\n", text)) if is_fenced else None


def body_start(text: str) -> int:
    return found.end() if (found := find(text)) else int(text.startswith("\ufeff"))


def values(page: Passage, task: Task, skipped: Collection[KeyPath] = ()) -> list[Replacement]:
    if not (found := find(page.reading)):
        return []
    try:
        chosen = [value for key, value in texts(page.reading) if key not in skipped]
    except INVALID as error:
        message = f"The front matter is not valid, so it was left as it is. {error}"
        return [Replacement(*found.span(), at_once(kept(page.part(*found.span()), message)))]
    return [
        Replacement(each.start, each.end, _translate_value(page, each, task)) for each in chosen
    ]


def texts(text: str) -> Iterator[tuple[KeyPath, Value]]:
    """The values that a reader sees, at any depth, with their keys. It may raise `INVALID`."""
    if found := find(text):
        read = _yaml_values if found["yaml"] else _toml_values
        yield from read(text, *found.span("yaml" if found["yaml"] else "toml"))


def _yaml_values(text: str, start: int, end: int) -> Iterator[tuple[KeyPath, Value]]:
    for scalar in yaml_strings.scalars(text, start, end):
        if not scalar.is_key and scalar.path and str(scalar.path[-1]).lower() in _FOR_PEOPLE:
            yield scalar.path, yaml_strings.value_of(text, scalar)


def _toml_values(text: str, start: int, end: int) -> Iterator[tuple[KeyPath, Value]]:
    write = functools.partial(json.dumps, ensure_ascii=False)
    for found in stoppable(_TOML_STRING.finditer(text, start, end)):
        if found[1].lower() in _FOR_PEOPLE:
            yield (found[1],), Value(*found.span(2), tomllib.loads(found[0])[found[1]], write)


def _translate_value(page: Passage, value: Value, task: Task) -> Steps[Draft]:
    passage = FlatContent(value.text).passage()
    starts = list(_source_offsets(page.reading, value))
    passage = dataclasses.replace(passage, source=page.source, starts=starts)
    draft = yield from translate_plain(passage, task)
    written = page.written(value.start, value.end)
    return draft.rewrite(lambda new: written if new == value.text else value.write(new))


def _source_offsets(text: str, value: Value) -> Iterator[int]:
    """Where each character of a value is written, among its quotation marks and escapes."""
    done = value.start
    for character in value.text:
        at = text.find(character, done, min(done + _LONGEST_SKIP, value.end))
        yield done if at < 0 else at
        done = max(done, at + 1)
    yield done

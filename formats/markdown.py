"""Markdown files. The pipeline reads the body, and this module the front matter."""

import json
import re
import tomllib

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats import keys, yaml
from ct2serve.formats.document import FileOptions, TextDocument, Unit, malformed
from ct2serve.formats.edits import Edits

# The keys whose values a reader sees. All others are settings, such as `layout` and `slug`.
_SHOWN = (
    "abstract", "caption", "description", "excerpt", "linktitle", "sidebar_label", "subtitle",
    "summary", "tagline", "title",
)  # fmt: skip
_FRONT_MATTER = re.compile(
    r"---[ \t]*+\r?\n(?P<yaml>(?s:.*?))^(?:---|\.\.\.)[ \t]*+(?:\r?\n|\Z)"
    r"|\+\+\+[ \t]*+\r?\n(?P<toml>(?s:.*?))^\+\+\+[ \t]*+(?:\r?\n|\Z)",
    re.M,
)
# Two rules with prose between them are no front matter.
_FIRST_KEY = re.compile(r"""(?:\s++|#.*+)*+(?:[\w"'.-]++[ \t]*+:(?:\s|\Z))""")
_TOML_STRING = re.compile(r"""(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+("(?:[^"\\\n]|\\.)++"|'[^'\n]++')""")


def parse(text: str, options: FileOptions) -> TextDocument:
    edits, body = Edits(text), 0
    if found := _FRONT_MATTER.match(text):
        if found["toml"] is not None:
            _translate_toml(edits, *found.span("toml"), options)
            body = found.end()
        elif _FIRST_KEY.match(found["yaml"]):
            _translate_yaml(edits, *found.span("yaml"), options)
            body = found.end()
    # Empty lines stand in for the front matter, so that warnings get the file's line numbers.
    padding = edits.newline * (edits.line(body) - 1)
    unit = Unit(padding + text[body:], "markdown", "the file")
    edits.translate(body, len(text), unit, lambda new: new.removeprefix(padding))
    return edits.document()


def _is_shown(path: keys.Path) -> bool:
    return bool(path) and str(path[-1]).lower() in _SHOWN


def _translate_yaml(edits: Edits, start: int, end: int, options: FileOptions) -> None:
    try:
        yaml.translate_part(edits, start, end, options, _is_shown)
    except BadRequest as error:
        message = error.message.replace("the YAML file", "the Markdown file, in its front matter,")
        raise BadRequest(error.code, message) from None


def _translate_toml(edits: Edits, start: int, end: int, options: FileOptions) -> None:
    for found in _TOML_STRING.finditer(edits.text, start, end):
        if _is_shown(path := (found[1],)):
            try:
                value = tomllib.loads(found[0])[found[1]]
            except tomllib.TOMLDecodeError as error:
                problem = f"is not valid TOML: {error}. Correct it."
                raise malformed("Markdown", edits.line(found.start()), problem) from None
            keys.translate_value(edits, found.span(2), value, path, _toml_string, options.target)


def _toml_string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)

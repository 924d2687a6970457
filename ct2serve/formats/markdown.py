"""Markdown files. The pipeline reads the body, and this module the front matter."""

import json
import re
import tomllib

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats import keys, yaml
from ct2serve.formats.document import FileOptions, TextDocument, Unit
from ct2serve.formats.edits import Edits
from ct2serve.text.notices import Notice
from ct2serve.text.readers import front_matter

_TOML_STRING = re.compile(r"""(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+("(?:[^"\\\n]|\\.)++"|'[^'\n]++')""")


def parse(text: str, options: FileOptions) -> TextDocument:
    edits = Edits(text)
    if body := front_matter.end(re.sub(r"\r(?!\n)", "\n", text), 0):
        settings = 3, edits.line_start(body - 1)  # what stands between the two fences
        try:
            if text.startswith("+++"):
                _translate_toml(edits, *settings, options)
            else:
                yaml.translate_part(edits, *settings, options, _is_shown)
        except (BadRequest, tomllib.TOMLDecodeError) as error:
            message = f"The front matter is not valid, so it may be untranslated. {error}"
            edits.warn("line 1", Notice("untranslated", message))
    line = edits.line(body)
    edits.translate(body, len(text), Unit(text[body:], "markdown", f"line {line}", line), str)
    return edits.document(translate_attributes=True)


def _is_shown(path: keys.Path) -> bool:
    return bool(path) and str(path[-1]).lower() in front_matter.FOR_PEOPLE


def _translate_toml(edits: Edits, start: int, end: int, options: FileOptions) -> None:
    for found in _TOML_STRING.finditer(edits.text, start, end):
        if _is_shown(path := (found[1],)):
            value = tomllib.loads(found[0])[found[1]]
            keys.translate_value(edits, found.span(2), value, path, _toml_string, options.target)


def _toml_string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)

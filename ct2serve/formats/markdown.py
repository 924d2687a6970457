"""A Markdown or MDX page. The pipeline reads it as one text, and this module changes its `lang`."""

import contextlib
import dataclasses

from ct2serve.formats import yaml
from ct2serve.formats.document import Document, FileOptions, whole_file
from ct2serve.formats.edits import Edits
from ct2serve.text.readers import front_matter, yaml_strings
from ct2serve.text.unit import BODY, KeyPath, Unit


def parse(text: str, options: FileOptions) -> Document:
    return _document(Unit(_with_language(text, options), "markdown"), options)


def parse_mdx(text: str, options: FileOptions) -> Document:
    return _document(Unit(_with_language(text, options), "mdx"), options)


def _document(page: Unit, options: FileOptions) -> Document:
    """Patterns name the keys of the front matter, and `body` names the rest."""
    selection, skipped, characters = options.selection, list[KeyPath](), len(page.text)
    if not selection.takes_all:
        parts = [(BODY, page.text[front_matter.body_start(page.text) :])]
        with contextlib.suppress(*front_matter.INVALID):  # the pipeline warns of it
            parts += [(key, value.text) for key, value in front_matter.texts(page.text)]
        for key, text in parts:
            if not selection.takes(text, key or ("body",)):
                skipped.append(key)
                characters -= len(text)
    unit = page._replace(location="line 1", first_line=1, skipped=tuple(skipped))
    return dataclasses.replace(whole_file(unit), characters=characters)


def _with_language(text: str, options: FileOptions) -> str:
    edits = Edits(text)
    if (found := front_matter.find(text)) and found["yaml"]:
        with contextlib.suppress(yaml_strings.InvalidYaml):  # the pipeline warns of it
            for scalar in yaml_strings.scalars(text, *found.span("yaml")):
                yaml.declare_language(edits, scalar, options)
    return edits.render([])

"""A Markdown or MDX page. The pipeline reads it as one text, and this module changes its `lang`."""

import contextlib

from ct2serve.formats import yaml
from ct2serve.formats.document import Document, FileOptions, whole_file
from ct2serve.formats.edits import Edits
from ct2serve.text.readers import front_matter, yaml_strings
from ct2serve.text.unit import Unit


def parse(text: str, options: FileOptions) -> Document:
    return whole_file(Unit(_with_language(text, options), "markdown", "line 1", first_line=1))


def parse_mdx(text: str, options: FileOptions) -> Document:
    return whole_file(Unit(_with_language(text, options), "mdx", "line 1", first_line=1))


def _with_language(text: str, options: FileOptions) -> str:
    edits = Edits(text)
    if (found := front_matter.find(text)) and found["yaml"]:
        with contextlib.suppress(yaml_strings.InvalidYaml):  # the pipeline warns of it
            for scalar in yaml_strings.scalars(text, *found.span("yaml")):
                yaml.declare_language(edits, scalar, options)
    return edits.render([])

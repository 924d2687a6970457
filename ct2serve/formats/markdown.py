"""A Markdown or MDX page. The pipeline reads it as one text, and this module changes its `lang`."""

import contextlib
import itertools
from collections.abc import Iterable
from typing import Literal

from ct2serve.formats import yaml
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.page import page_document
from ct2serve.formats.pictures import Pictures
from ct2serve.text.readers import front_matter, yaml_strings
from ct2serve.text.readers.markdown.counting import body_sizes
from ct2serve.text.unit import BODY, KeyPath, Unit


def parse(text: str, options: FileOptions) -> Document:
    return _document(text, "markdown", options)


def parse_mdx(text: str, options: FileOptions) -> Document:
    return _document(text, "mdx", options)


def _document(written: str, format: Literal["markdown", "mdx"], options: FileOptions) -> Document:
    """Patterns name the keys of the front matter, and `body` names the rest."""
    pictures = Pictures(written)
    text, selection = _with_language(pictures.page, options), options.selection
    skipped: list[KeyPath] = []
    of_body: Iterable[int] = body_sizes(text, format == "mdx")
    if not selection.takes(text[front_matter.body_start(text) :], ("body",)):
        skipped, of_body = [BODY], []
    of_values = []
    with contextlib.suppress(*front_matter.INVALID):  # the pipeline warns of it
        for key, value in list(front_matter.texts(text)):
            if selection.takes(value.text, key):
                of_values.append(len(value.text))
            else:
                skipped.append(key)
    unit = Unit(text, format, "line 1", first_line=1, skipped=tuple(skipped))
    return page_document(unit, itertools.chain(of_values, of_body), options, pictures.put_back)


def _with_language(text: str, options: FileOptions) -> str:
    edits = Edits(text)
    if (found := front_matter.find(text)) and found["yaml"]:
        with contextlib.suppress(yaml_strings.InvalidYaml):  # the pipeline warns of it
            for scalar in yaml_strings.scalars(text, *found.span("yaml")):
                yaml.declare_language(edits, scalar, options)
    return edits.render([])

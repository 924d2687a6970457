"""Text files through their format's reader and the pipeline, with a fake model."""

import io
import re

from ct2serve.formats import read_file
from ct2serve.formats.document import FileOptions
from ct2serve.text.unit import Pair
from support.fake_model import FakeModel, shouting


def read(text, suffix, target="de", **options):
    data = text.encode() if isinstance(text, str) else text
    (document,) = read_file(io.BytesIO(data), "The file", suffix, FileOptions(target, **options))
    return document


def translated_bytes(data, suffix, function=shouting, target="de", **options):
    document = read(data, suffix, target, **options)
    model, output = FakeModel(function, target=target), io.BytesIO()
    results = [model.translate_unit(unit, translate_attributes=True) for unit in document.units]
    document.write([result.content for result in results], output)
    return output.getvalue()


def translated(text, suffix, function=shouting, target="de", **options):
    return translated_bytes(text, suffix, function, target, **options).decode()


def written(text, suffix, *translations, target="de", **options):
    """The file with these translations of its units, which pass through no pipeline."""
    document, output = read(text, suffix, target, **options), io.BytesIO()
    assert len(document.units) == len(translations)
    document.write(translations, output)
    return output.getvalue().decode()


def sketch(content):
    """Content in short: [1 a pair], [1@ a link] and {2 word} for a code with its role."""
    if isinstance(content, str):
        return content
    if isinstance(content, tuple):
        return "".join(map(sketch, content))
    index = f"{content.index or ''}{'@' * getattr(content, 'is_link', False)} ".lstrip()
    if isinstance(content, Pair):
        return f"[{index}{sketch(content.content)}]"
    return f"{{{index}{content.role.name.lower()}}}"


def awkward(sentence):
    """A translation with characters that file formats must escape."""
    louder = re.sub(r"\b[a-z]{4,}\b", lambda word: word[0].upper(), sentence)
    return re.sub(r"\b[A-Za-z]{3,}\b", r"""l'\g<0>: "é" & ü""", louder, count=1)

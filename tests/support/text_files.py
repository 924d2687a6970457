"""Text files through their format's reader and the pipeline, with a fake model."""

import io
import re

from ct2serve.formats import read_document
from ct2serve.formats.document import FileOptions
from support.fake_model import FakeModel, shouting


def read(text, suffix, target="de", **options):
    data = text.encode() if isinstance(text, str) else text
    return read_document(io.BytesIO(data), suffix, FileOptions(target, **options))


def translated_bytes(data, suffix, function=shouting, target="de", **options):
    document = read(data, suffix, target, **options)
    model, output = FakeModel(function), io.BytesIO()
    texts = [
        model.translate(unit.text, format=unit.format, **document.options).text
        for unit in document.units
    ]
    document.write(texts, output)
    return output.getvalue()


def translated(text, suffix, function=shouting, target="de", **options):
    return translated_bytes(text, suffix, function, target, **options).decode()


def written(text, suffix, *translations, target="de", **options):
    """The file with these translations of its units, which pass through no pipeline."""
    document, output = read(text, suffix, target, **options), io.BytesIO()
    assert len(document.units) == len(translations)
    document.write(translations, output)
    return output.getvalue().decode()


def awkward(sentence):
    """A translation with characters that file formats must escape."""
    louder = re.sub(r"\b[a-z]{4,}\b", lambda word: word[0].upper(), sentence)
    return re.sub(r"\b[A-Za-z]{3,}\b", r"""l'\g<0>: "é" & ü""", louder, count=1)

"""The benchmark of the largest uploads needs a valid file of every format, with known contents."""

import io
import sys
from pathlib import Path

import pytest

from ct2serve.formats import FORMATS, FileFormat, read_file
from ct2serve.formats.document import FileOptions, RecordOptions

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import large_files


@pytest.mark.parametrize("kind", large_files.WRITERS)
def test_a_made_file_has_the_text_and_the_size_that_were_asked_for(kind):
    file = large_files.large_file(kind, characters=5000, size=80_000)
    options = FileOptions("de", records=RecordOptions(tuple(file.fields.values())))
    documents = [*read_file(io.BytesIO(file.data), file.name, large_files.suffix_of(kind), options)]
    assert 4999 <= sum(document.characters for document in documents) <= 5000
    assert not any(document.warnings for document in documents)
    has_nothing_but_text = kind in ("txt", "srt")
    assert (5000 if has_nothing_but_text else 76_000) <= len(file.data) <= 80_000


def test_every_format_has_a_writer(monkeypatch):
    assert large_files.kinds() == list(large_files.WRITERS)
    monkeypatch.setitem(FORMATS, ".new", FileFormat("A new format", "new:parse"))
    with pytest.raises(LookupError, match=r"\.new"):
        large_files.kinds()

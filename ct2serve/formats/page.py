"""The document of a file that is one unit, as an HTML, XML or Markdown page is."""

from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

from ct2serve.formats.document import WHOLE_FILE, Document, FileOptions, TextCount
from ct2serve.formats.pictures import Pictures
from ct2serve.text.readers.counting import page_sizes
from ct2serve.text.unit import Content, Unit, words


def page_document(
    unit: Unit, sizes: Iterable[int], options: FileOptions, finish: Callable[[str], str]
) -> Document:
    """`sizes` are those of the page's texts. `finish` changes its translation for writing."""
    count = TextCount(options)
    for size in sizes:
        count.add(size)

    def write(translations: Sequence[Content], output: BinaryIO) -> None:
        output.write(finish(words(translations[0])).encode())

    return Document([unit], write, count.characters)


def markup_document(page: Unit, options: FileOptions, declare: Callable[[str], str]) -> Document:
    """For HTML, XHTML or XML. `declare` changes what the translation says of its language."""
    pictures = Pictures(page.text)
    unit = page._replace(content=pictures.page, location=WHOLE_FILE)
    sizes = page_sizes(pictures.page, page.format)
    return page_document(unit, sizes, options, lambda new: pictures.put_back(declare(new)))

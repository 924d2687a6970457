"""Plain text."""

from ct2serve.formats.document import FileOptions, TextDocument, Unit


def parse(text: str, options: FileOptions) -> TextDocument:
    return TextDocument([Unit(text, "text", "the file")], "".join)

"""A web page, which the text pipeline reads as one text."""

import re

from ct2serve.formats.document import FileOptions, TextDocument, Unit

_OTHER_CHARSET = re.compile(r"""(?i)(<meta\s[^<>]{0,200}?charset\s*=\s*["']?)(?!utf-?8)[\w-]+""")


def parse(text: str, options: FileOptions) -> TextDocument:
    # Translations are written in UTF-8, so a page must not go on declaring another charset.
    page = _OTHER_CHARSET.sub(r"\1utf-8", text, count=1)
    return TextDocument([Unit(page, "html", "the page")], "".join)

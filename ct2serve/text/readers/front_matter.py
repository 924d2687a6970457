"""The settings at the top of a Markdown page, of which a few are text for people."""

import json
import re
from collections.abc import Iterator

import yaml

from ct2serve.text.draft import Draft
from ct2serve.text.passage import read_plain
from ct2serve.text.readers.replacements import Part, TranslatePassage
from ct2serve.text.steps import Steps

# Its first line must be a setting: between two rules there may as well be a heading.
_FRONT_MATTER = re.compile(
    r"---[ \t]*+\r?\n(?P<yaml>(?:(?:#.*+|\r?)\n)*+[\w\"'$-][\w \"'.-]*+:(?=\s)(?s:.*?)\n)"
    r"(?:---|\.\.\.)[ \t]*+(?:\r?\n|\Z)"
    r"|\+\+\+[ \t]*+\r?\n(?s:.*?)\n\+\+\+[ \t]*+(?:\r?\n|\Z)"
)
# The keys whose values a reader sees. All others are settings, such as `layout` and `slug`.
FOR_PEOPLE = (
    "abstract", "caption", "description", "excerpt", "linktitle", "sidebar_label", "subtitle",
    "summary", "tagline", "title",
)  # fmt: skip
_SAFE_UNQUOTED = re.compile(r"[^\W\d_](?:[^:#\n]|:(?=\S)|(?<=\S)#)*+(?<! )")


def end(text: str, start: int) -> int:
    """Where the page's body begins."""
    found = _FRONT_MATTER.match(text, start)
    return found.end() if found else start


def parts(text: str, start: int, translate_passage: TranslatePassage) -> Iterator[Part]:
    """The values that a reader sees, in front matter that is valid YAML."""
    found = _FRONT_MATTER.match(text, start)
    if not found or not found["yaml"]:
        return
    try:
        root = yaml.compose(found["yaml"], yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return
    for key, node in root.value if isinstance(root, yaml.MappingNode) else ():
        if str(key.value).lower() in FOR_PEOPLE and node.tag == "tag:yaml.org,2002:str":
            written = found["yaml"][node.start_mark.index : node.end_mark.index].rstrip()
            # An anchor's value is used elsewhere too, and an alias has none of its own.
            if not written.startswith("&"):
                at = found.start("yaml") + node.start_mark.index
                yield Part(at, at + len(written), _value(node.value, written, translate_passage))


def _value(value: str, written: str, translate_passage: TranslatePassage) -> Steps[Draft]:
    def write(new: str) -> str:
        if new == value:
            return written
        if written == value and _SAFE_UNQUOTED.fullmatch(new) and yaml.safe_load(new) == new:
            return new
        return json.dumps(new, ensure_ascii=False)

    return (yield from translate_passage(read_plain(value))).rewrite(write)

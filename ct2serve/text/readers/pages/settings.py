"""The pieces of a page's front matter: one for each key at its top level."""

import itertools
import json
import re
import tomllib
from collections.abc import Iterator, Sequence

from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import Range, overlaps, skip
from ct2serve.text.readers import front_matter, yaml_strings
from ct2serve.text.readers.pages.parts import Part

_REST_OF_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)?")
_FILLED_LINE = re.compile(r"(?<![^\r\n])(?!#)[ \t]*+\S[^\r\n]*+")
_TOML = re.compile(
    r"(?<![^\r\n])[ \t]*+(?=(?P<key>\[\[?[^\[\]\r\n]++\]|[^\s#=][^\r\n=]*+(?==)))"
    r'''|"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*+'|#[^\r\n]*+'''
    r"|(?P<opens>[\[{])|(?P<closes>[\]}])",
    re.S,
)
_Key = tuple[int, str]  # where it is written, and its name


def parts(text: str) -> list[Part]:
    """The fences are in the first lead and the last foot. Invalid front matter is one piece."""
    if not (found := front_matter.find(text)):
        return []
    start, end = found.span("yaml" if found["yaml"] else "toml")
    try:
        shown = sorted((value.start, value.end) for _, value in front_matter.texts(text))
        cut = list((_yaml if found["yaml"] else _toml)(text, start, end, shown))
    except (*front_matter.INVALID, RecursionError):
        cut = []
    if not cut:
        start, end = found.start() + text.startswith("\ufeff"), len(found[0].rstrip())
        cut = [Part(start, end, 0, "front", LINE_END.sub("\n", text[start:end]), True)]
    return [*cut[:-1], cut[-1]._replace(stop=found.end())]


def _yaml(text: str, start: int, end: int, shown: Sequence[Range]) -> Iterator[Part]:
    groups: list[list[yaml_strings.Scalar]] = []
    for scalar in yaml_strings.scalars(text, start, end):
        if scalar.is_key and len(scalar.path) == 1 and text[scalar.start - 1] in "\r\n":
            groups.append([])
        if groups:
            groups[-1].append(scalar)
    for group, following in itertools.zip_longest(groups, groups[1:]):
        first, limit = group[0].start, following[0].start if following else end
        last = max(_end(text, first, limit), first + len(text[first : group[-1].end].rstrip()))
        said, done = [], first
        for scalar in group:
            value = json.dumps(scalar.value.strip(), ensure_ascii=False)
            said += [*text[done : scalar.start].split(), value]
            done = scalar.end
        wording = " ".join([*said, *text[done:last].split()])
        yield _part(text, (first, last), group[0].value, wording, shown)


def _toml(text: str, start: int, end: int, shown: Sequence[Range]) -> Iterator[Part]:
    tomllib.loads(LINE_END.sub("\n", text[start:end]))
    keys = list(_toml_keys(text, start, end))
    for (first, name), (limit, _) in itertools.pairwise([*keys, (end, "")]):
        last = _end(text, first, limit)
        values = tomllib.loads(LINE_END.sub("\n", text[first:limit]))
        wording = json.dumps(values, ensure_ascii=False, default=str, sort_keys=True)
        yield _part(text, (first, last), name, wording, shown)


def _toml_keys(text: str, start: int, end: int) -> Iterator[_Key]:
    """A table is one piece, with all of its keys."""
    depth, is_in_table = 0, False
    for found in _TOML.finditer(text, start, end):
        depth += bool(found["opens"]) - bool(found["closes"])
        if found["key"] and not depth and (found["key"][0] == "[" or not is_in_table):
            is_in_table = found["key"][0] == "["
            yield found.start(), found["key"].strip("[]\"' \t")


def _end(text: str, start: int, limit: int) -> int:
    """Empty lines and comments before the next key belong to its lead."""
    return max((line.end() for line in _FILLED_LINE.finditer(text, start, limit)), default=limit)


def _part(text: str, body: Range, key: str, wording: str, shown: Sequence[Range]) -> Part:
    stop = skip(_REST_OF_LINE, text, body[1], len(text))
    return Part(*body, stop, f"front/{'-'.join(key.split())}", wording, overlaps(shown, *body))

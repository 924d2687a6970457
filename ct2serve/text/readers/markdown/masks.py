"""A page with a short mask in the place of each template tag, and the way back.

    written   Read [this]({{< ref "first page.md" >}}).
    masked    Read [this]({#0#}).                          (# for a private character)

A mask has no space, quotation mark or line end, so the Markdown and HTML around it parse as they
will once the generator has done its work. Where only text is expected, it reads as a placeholder.
"""

import dataclasses
import re
from array import array
from collections.abc import Iterable, Mapping

from ct2serve.text.characters import PRIVATE_USE, unused_characters
from ct2serve.text.draft import Draft
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import index_of
from ct2serve.text.readers.markdown import templates
from ct2serve.text.readers.markdown.tags import Part, Tag
from ct2serve.text.readers.plain import translate_plain
from ct2serve.text.readers.replacements import Replacement, splice
from ct2serve.text.steps import Steps
from ct2serve.text.stopping import stoppable
from ct2serve.text.task import Task

MASK = re.compile(rf"\{{{PRIVATE_USE.pattern}\d++{PRIVATE_USE.pattern}\}}")
Tags = Mapping[str, Tag]  # by their masks
_UNKNOWN = Tag(0, 0, Part.WORD, "")  # for text that happens to look like a mask
# No escape works in every template language, so a sign that would end a value is replaced.
_HARMLESS = str.maketrans("{}<>`\\", "()‹›’/")
_CURLY = {'"': "”", "'": "’", "`": "’"}


def tag_of(mask: str, tags: Tags) -> Tag:
    return tags.get(mask, _UNKNOWN)


class MaskedPage:
    """`passage` is the masked text. Its offsets lead back to those of the source."""

    def __init__(self, page: Passage, start: int, is_mdx: bool, ignored: Iterable[str]) -> None:
        text = page.reading
        found = templates.find(text, start, is_mdx, {name.lower() for name in ignored})
        self.source, self.is_mdx, self._loose = page, found.is_mdx, found.loose
        self.tags: dict[str, Tag] = {}
        self.occurrences = found.tags
        self.passage = self._masked(found.tags) if found.tags else page

    def _masked(self, tags: list[Tag]) -> Passage:
        page, text = self.source, self.source.reading
        sign, done = next(unused_characters(text)), 0
        masks: dict[object, str] = {}
        pieces, starts = [], array("I")
        for tag in stoppable(tags):
            # Equal tags get equal masks, since a link's label may hold one.
            key = tag if tag.words else (text[tag.start : tag.end], tag.part)
            mask = masks.setdefault(key, f"{{{sign}{len(masks)}{sign}}}")
            self.tags.setdefault(mask, tag)
            pieces += [text[done : tag.start], mask]
            starts.extend(page.starts[done : tag.start])
            starts.extend([page.starts[tag.start]] * len(mask))
            done = tag.end
        starts.extend(page.starts[done:])
        masked = "".join([*pieces, text[done:]])
        return Passage(masked, masked, page.source, starts)

    def is_loose(self, offset: int) -> bool:
        """Whether the masked text may be indented here without being code."""
        at = self.passage.starts[offset]
        return index_of(self._loose, at, at) is not None

    def written(self, mask: str) -> str:
        tag = self.tags.get(mask)
        return self.source.reading[tag.start : tag.end] if tag else mask

    def unmasked(self, text: str, translated: Mapping[str, str] | None = None) -> str:
        """`translated` has the tags whose words have changed, by their masks."""
        new = translated or {}
        return MASK.sub(lambda mask: new.get(mask[0]) or self.written(mask[0]), text)

    def translate_tag(self, mask: str, task: Task) -> Steps[Draft]:
        tag = self.tags[mask]
        values = (
            Replacement(start - tag.start, end - tag.start, self._value(tag, start, end, task))
            for start, end in tag.words
        )
        return splice(self.source.part(tag.start, tag.end), values)

    def _value(self, tag: Tag, start: int, end: int, task: Task) -> Steps[Draft]:
        written = self.source.reading[start:end]
        is_bare = tag.syntax == "myst"
        quote = "" if is_bare else written[0] if written[0] in _CURLY else '"'
        margin = int(written[0] == quote)
        value = self.source.part(start + margin, end - margin)
        escape = {k: v for k, v in _HARMLESS.items() if chr(k) not in value.reading}
        value = dataclasses.replace(value, escape=lambda new: new.translate(escape))
        draft = yield from translate_plain(value, task)

        def write(new: str) -> str:
            if new == value.reading:
                return written
            if not quote:
                return new
            inside = re.sub(rf"(?<!\\){quote}", _CURLY[quote], new)
            return quote + re.sub(r"(?<![^\s(])”", "“", inside) + quote

        return draft.rewrite(write)

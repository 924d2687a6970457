"""Word's drop cap, which is a framed paragraph of its own before the rest of its word.

in the file     [T] [he old man walked.]
translated as   [The old man walked.]
written as      [D] [er alte Mann ging.]
"""

import contextlib
from collections.abc import Iterator

import regex

from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.word_styles import own_runs

_FIRST_LETTER = regex.compile(r"[^\p{L}\p{N}]*+\X")  # with a quotation mark before it
_FIRST_WORD = regex.compile(r"\s*+\S++")


def is_drop_cap(paragraph: Node) -> bool:
    properties = paragraph.find("w:pPr")
    frame = properties.find("w:framePr") if properties else None
    return bool(frame and frame.get("w:dropCap") in ("drop", "margin") and _texts(paragraph))


@contextlib.contextmanager
def joined(cap: Node | None, paragraph: Node) -> Iterator[None]:
    """In the block, the paragraph starts with the cap's text. The cap then gets the new start."""
    if not (cap and (texts := _texts(paragraph))):
        yield
        return
    old = "".join(holder.text for holder in _texts(cap))
    _set_text(texts[0], old + texts[0].text)
    yield
    texts = _texts(paragraph)
    whole = "".join(holder.text for holder in texts)
    first = _FIRST_LETTER if _FIRST_LETTER.fullmatch(old.strip()) else _FIRST_WORD
    found = first.match(whole)
    new = found[0] if found and not whole.startswith(old) else whole[: len(old)]
    for at, holder in enumerate(_texts(cap)):
        _set_text(holder, "" if at else new)
    left = len(new)
    for holder in texts:
        size = len(holder.text)
        _set_text(holder, holder.text[left:])
        left = max(0, left - size)


def _texts(paragraph: Node) -> list[Node]:
    children = (child for run, _ in own_runs(paragraph) for child in run.elements())
    return [child for child in children if child.name == "w:t" and child.text]


def _set_text(holder: Node, text: str) -> None:
    if text != holder.text:
        holder.children = [text] if text else []
        holder.set("xml:space", "preserve")

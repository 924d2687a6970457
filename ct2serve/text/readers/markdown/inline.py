"""The inline syntax of one Markdown block, as the tokens of the HTML that it stands for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from markdown_it.token import Token as Parsed

from ct2serve.text.readers.markdown.masks import MASK, Tags, tag_of
from ct2serve.text.readers.markdown.tags import Part
from ct2serve.text.readers.tokens import Token, TokenKind, html_tokens
from ct2serve.text.stopping import stoppable

_SPACE = re.compile(r"[ \n]*+")
_WHOLE = {
    "code_inline": "code", "math_inline": "code", "link_close": "code", "wiki_link": "code",
    "image": "img",
}  # fmt: skip
_LINKS = ("button", "link")  # like links, they are translated apart where they stand side by side


def syntax_range(token: Parsed) -> tuple[int, int]:
    """Where a token was written. For `**`, the noted range has only one of the two signs."""
    start, end = token.meta["range"]
    return start - (token.type == "strong_open"), end + (token.type == "strong_close")


def tokens(content: str, parsed: Sequence[Parsed], tags: Tags) -> list[Token]:
    found: list[Token] = []
    done = 0
    for each in stoppable(parsed):
        if "range" not in each.meta or each.type in ("text", "text_special", "softbreak"):
            continue
        token = _token(content, each, done)
        is_attributes = (
            each.type == "template" and tag_of(each.content, tags).part is Part.ATTRIBUTES
        )
        if is_attributes and found and token.start == done:  # as in `[Buy](/shop){ .button }`
            found[-1] = found[-1]._replace(end=token.end)
        else:
            found += [Token(done, token.start, TokenKind.TEXT)] * (done < token.start) + [token]
        done = token.end
    found += [Token(done, len(content), TokenKind.TEXT)] * (done < len(content))
    return _with_templates(content, found, tags)


def _token(content: str, parsed: Parsed, done: int) -> Token:
    start, end = syntax_range(parsed)
    start = max(start, done)
    if parsed.type == "hardbreak":
        return Token(done + len(content[done:start].rstrip(" ")), end, TokenKind.EMPTY, "br")
    if parsed.type == "html_inline":
        token = next(html_tokens(content[start:end]))
        if token.name == "br" and (space := _SPACE.match(content, end)) and "  \n" not in space[0]:
            end = space.end()
        return token._replace(start=start, end=end)
    if parsed.type in _WHOLE and content[start] != "]":  # an autolink's range is on its last token
        return Token(start, end, TokenKind.EMPTY, _WHOLE[parsed.type])
    if parsed.nesting:
        return Token(
            start, end, TokenKind.START if parsed.nesting > 0 else TokenKind.END, parsed.tag
        )
    return Token(start, end, TokenKind.OTHER)  # a footnote's mark, or a mask


def embedded_html_tokens(content: str, tags: Tags) -> Iterator[Token]:
    """The tokens of a block of HTML, with those of the template tags in its text."""

    def split(token: Token) -> Iterator[Token]:
        done = token.start
        for mask in MASK.finditer(content, *token[:2]) if token.kind is TokenKind.TEXT else ():
            yield Token(done, mask.start(), TokenKind.TEXT)
            yield Token(*mask.span(), TokenKind.OTHER)
            done = mask.end()
        yield token._replace(start=done)

    if not MASK.search(content):
        return html_tokens(content)
    pieces = (piece for token in html_tokens(content) for piece in split(token))
    return iter(_with_templates(content, [each for each in pieces if each.start < each.end], tags))


def _with_templates(content: str, found: list[Token], tags: Tags) -> list[Token]:
    """Give each mask its meaning. A tag whose partner is in another block ends a sentence."""
    opened: dict[str, list[int]] = defaultdict(list)
    for index, token in enumerate(found if tags else ()):
        mask = MASK.match(content, token.start) if token.kind is TokenKind.OTHER else None
        tag = tag_of(mask[0], tags) if mask else None
        if not tag or (tag.part is Part.COMMENT and token.end < len(content)):
            continue
        element = {Part.WORD: "img" if tag.syntax == "icon" else "code"}.get(tag.part, "hr")
        if tag.part is Part.ATTRIBUTES and token.end < len(content):
            element = "code"
        found[index] = token._replace(kind=TokenKind.EMPTY, name=element)
        if tag.part is Part.OPENING:
            opened[tag.name].append(index)
        elif tag.part is Part.CLOSING and opened[tag.name]:
            name = "a" if tag.name.lower() in _LINKS else f"template-{tag.name}"
            first = opened[tag.name].pop()
            found[first] = found[first]._replace(kind=TokenKind.START, name=name)
            found[index] = token._replace(kind=TokenKind.END, name=name)
    return found

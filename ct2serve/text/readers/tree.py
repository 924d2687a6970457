"""How the tokens of a page nest, also where end tags are missing or stray."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import TooLarge
from ct2serve.text.readers import elements
from ct2serve.text.readers.tokens import Token, TokenKind
from ct2serve.text.stopping import stoppable


class Tree(NamedTuple):
    """Tokens, and how they nest. Every number is an index of `tokens`."""

    tokens: Sequence[Token]
    parents: list[int]  # for each token, the start tag of the element around it, or -1
    lasts: dict[int, int]  # for each start tag, its element's last token
    openers: dict[int, int]  # for each end tag that closes an element, the start tag

    def is_closed(self, index: int) -> bool:
        """Whether the token needs no end tag, or has one."""
        return index not in self.lasts or self.openers.get(self.lasts[index]) == index


def build(tokens: Sequence[Token], is_html: bool, limit: int) -> Tree:
    tree = Tree(tokens, [], {}, {})
    stack: list[int] = []
    opened: Counter[str] = Counter()

    def close(last: int) -> int:
        tree.lasts[start := stack.pop()] = last
        opened[tokens[start].name] -= 1
        return start

    for index, token in stoppable(enumerate(tokens)):
        if token.kind is TokenKind.START and is_html:
            while stack and tokens[stack[-1]].name in elements.ENDED_BY.get(token.name, ()):
                close(index - 1)
        elif token.kind is TokenKind.END and opened[token.name]:
            while tokens[stack[-1]].name != token.name:
                close(index - 1)
            tree.openers[index] = close(index)
        tree.parents.append(stack[-1] if stack else -1)
        if token.kind is TokenKind.START and not (is_html and token.name in elements.VOID):
            stack.append(index)
            opened[token.name] += 1
            if len(stack) > limit:
                raise TooLarge(
                    "html_too_deep",
                    f"The markup has more than {limit} elements open at once, which is the limit. "
                    "Look for tags that are never closed.",
                )
    while stack:
        close(len(tokens) - 1)
    return tree

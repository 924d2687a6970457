"""Which parts of a page or an XML text are marked as another language, and so are kept.

Templates and editors often mark a whole page wrongly. So the language of its root counts as the
page's own, whatever it is, and so does a language that is marked on all of its text.
"""

import functools
from collections.abc import Iterator

from ct2serve.bundle.language_tags import parse
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage
from ct2serve.text.prose.languages import is_other_language
from ct2serve.text.readers.tokens import Token, TokenKind
from ct2serve.text.readers.tree import Tree
from ct2serve.text.scripts import LETTER
from ct2serve.text.stopping import stoppable
from ct2serve.text.task import Task

_ROOTS = ("html", "body")
_CHOICES = ("a", "option")  # the entry of a menu of languages, which may be all of a short text
_NOT_IN_THE_BODY = ("title", "script", "style")
_LONG = 200  # characters
_MOSTLY_FOREIGN = Notice(
    "untranslated",
    "Most of the text is marked as another language, so it was kept. "
    "If the marks are wrong, remove its lang attributes.",
)


def of_whole_page(text: str, tree: Tree) -> set[str]:
    around: dict[int, frozenset[str]] = {-1: frozenset()}  # the marks on and around each element
    common: frozenset[str] | None = None
    for index, (token, parent) in stoppable(enumerate(zip(tree.tokens, tree.parents, strict=True))):
        if index in tree.lasts:
            counts = token.language and token.name not in _CHOICES
            around[index] = around[parent] | {token.language} if counts else around[parent]
        elif _is_shown(text, tree, index):
            common = around[parent] if common is None else common & around[parent]
    roots = {token.language for token in tree.tokens if token.name in _ROOTS and token.language}
    return roots.union(common or ())


def _has_letters(text: str, token: Token) -> bool:
    return token.kind is TokenKind.TEXT and bool(LETTER.search(text, token.start, token.end))


def _is_shown(text: str, tree: Tree, index: int) -> bool:
    """Whether the token is words in the body of the page."""
    if not _has_letters(text, tree.tokens[index]):
        return False
    return (parent := tree.parents[index]) < 0 or tree.tokens[parent].name not in _NOT_IN_THE_BODY


def foreign_tokens(passage: Passage, tree: Tree, task: Task) -> set[int]:
    """The tokens whose nearest mark names another language than the text's own."""
    if not any(token.language for token in tree.tokens):
        return set()
    own = {task.first_source or task.codec.source}
    if passage.starts[-1] - passage.starts[0] == len(passage.source):  # and not one block of it
        own.update(filter(parse, of_whole_page(passage.reading, tree)))

    @functools.cache
    def is_foreign(language: str) -> bool:
        return all(is_other_language(language, each) for each in own)

    foreign: set[int] = set()
    for index, (token, parent) in stoppable(enumerate(zip(tree.tokens, tree.parents, strict=True))):
        inherited = tree.openers.get(index, parent) in foreign
        if is_foreign(token.language) if token.language else inherited:
            foreign.add(index)
    return foreign


def doubt(text: str, tree: Tree, foreign: set[int]) -> tuple[Notice, ...]:
    """A warning if so much is marked that the marks may be wrong."""
    sizes = {True: 0, False: 0}
    for index, token in stoppable(enumerate(tree.tokens if foreign else ())):
        if _is_shown(text, tree, index):
            sizes[index in foreign] += token.end - token.start
    return (_MOSTLY_FOREIGN,) if sizes[True] > max(sizes[False], _LONG) else ()


def kept_runs(text: str, tree: Tree, foreign: set[int]) -> Iterator[tuple[int, int]]:
    """The first and last token of each run of whole siblings inside a foreign element.

    The element's own tags are left out, so that a link is still a link among its neighbours.
    """
    done = 0
    for first in stoppable(sorted(foreign)):
        if first < done or (parent := tree.parents[first]) not in foreign:
            continue
        done = first
        while done in foreign and tree.parents[done] == parent and done not in tree.openers:
            last = tree.lasts.get(done, done)
            if not foreign.issuperset(range(done, last + 1)):
                break
            done = last + 1
        if any(_has_letters(text, token) for token in tree.tokens[first:done]):
            yield first, done - 1

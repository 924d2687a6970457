"""Markdown and MDX, with the syntax that site generators add to them.

A generator expands its templates first, and then reads what is left as Markdown. So does this:

    templates.py   finds shortcodes, Liquid, JSX and formulas, as the tags of `tags.py`
    masks.py       hides each tag behind a mask, and translates the words in it
    parser.py      finds the blocks of the masked text; `boxes.py` has the rules for admonitions
    block.py       translates one block, with `inline.py` for its tokens and `escaping.py`
    check.py       compares the structure of a translation with its source's
    anchors.py     keeps links to headings working, in the way that `generators.py` chooses
    page.py        does all of that for one text
    counting.py    says how much of a page is text, without translating it
"""

from ct2serve.text.readers.markdown.page import translate_markdown

__all__ = ["translate_markdown"]

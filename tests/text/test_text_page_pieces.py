"""A page as a list of pieces, which its translation must have too."""

import random
import re

import pytest

from ct2serve.text.pieces import written
from ct2serve.text.readers.pages import cut_page
from ct2serve.text.unit import Unit
from support.fake_model import FakeModel

MARKDOWN = """\
---
title: The garden
# Who wrote it
tags:
  - plants
---
# Growing beans

Beans like *warm* soil,
and [some water](water.md "How to water").

First steps
-----------

1. Dig the bed.
   > Wear your gloves,
   > and old shoes.

2. Sow the seeds.[^deep]

   ```sh
   sow --all
   ```

| Name | Height |
|:-----|-------:|
| Runner beans | Very tall |

!!! note "Keep slugs away"
    They come at night.

=== "Clay soil"
    Add some sand.

Mulch
: Straw between the rows.

<div align="center">
  <p>Enjoy the harvest.</p>
  <img src="beans.png" alt="Green beans">
</div>

{{< figure src="bed.png" caption="The finished bed" >}}

## Next year ##

[^deep]: Two fingers deep.

[shop]: https://example.com "The seed shop"
"""
MDX = """\
import Tabs from '@theme/Tabs';

# Growing beans
<Tabs>
  <TabItem label="Clay soil">
    Add some sand.

    ```sh
    dig
    ```
  </TabItem>
</Tabs>

## Next year
"""
HTML = """\
<!DOCTYPE html>
<html lang="en">
<head>
  <title>The garden</title>
  <meta name="description" content="All about beans">
  <link rel="stylesheet" href="site.css">
</head>
<body>
  <!-- The menu -->
  <nav aria-label="Main menu"><ul><li><a href="/">Home page</a><li>About us</ul></nav>
  <section>
    <p><b>Beans</b> like warm soil,<!-- why? --> and water.</p>
    <a href="/seeds"><h2>Buy some seeds</h2></a>
    <img src="beans.png" alt="Green beans">
    <pre>sow  --all</pre>
    <div translate="no"><p>Phaseolus</p><p>Vicia</p></div>
  </section>
  <script>if (a < b) sow();</script>
</body>
</html>
"""
PAGES = {
    "markdown": (MARKDOWN, "markdown"),
    "crlf": (MARKDOWN.replace("\n", "\r\n"), "markdown"),
    "toml": (
        '+++\ntitle = "The garden"\n+++\n# Growing beans \nDig the bed.\n## Next year',
        "markdown",
    ),
    "underlined": ("Growing beans\n===\n\nDig the bed.\n\n## Next year\n", "markdown"),
    "mdx": (MDX, "mdx"),
    "html": (HTML, "html"),
    "minified": (re.sub(r"\n *", "", HTML), "html"),
    "xhtml": (
        '<?xml version="1.0"?><html><p>Dig<br/>the bed.</p><hr/><p>Sow it.</p></html>',
        "xhtml",
    ),
}


def backwards(sentence):
    """It moves tags about, and changes the ids of headings."""
    return " ".join(re.sub(r"[a-z]{2,}", r"\g<0>o", sentence).split()[::-1])


def pieces(text, format="markdown"):
    page = cut_page(text, format)
    assert written(page) == text
    return page.children


def cuts(text, format="markdown"):
    return [(each.kind, each.lead, each.body, each.foot) for each in pieces(text, format)]


def markup(text, format):
    """The line after a title may be emptied, to set its anchor apart."""
    found = [(each.kind, each.lead, each.foot) for each in pieces(text, format)]
    return [
        (kind, lead.lstrip("\r\n") if above == "h1" else lead, foot)
        for (above, *_), (kind, lead, foot) in zip([("",), *found], found, strict=False)
    ]


def texts(text, format="markdown"):
    return [each.text for each in pieces(text, format)]


def translated(text, format, model=None, wanted=None, generator=None):
    return (
        (model or FakeModel(backwards))
        .translate_unit(
            Unit(text, format, wanted=wanted), translate_attributes=True, site_generator=generator
        )
        .content
    )


def test_each_block_row_and_setting_of_markdown_is_a_piece():
    assert cuts(MARKDOWN) == [
        ("front/title", "---\n", "title: The garden", "\n"),
        ("front/tags", "# Who wrote it\n", "tags:\n  - plants", "\n---\n"),
        ("h1", "# ", "Growing beans", "\n"),
        (
            "paragraph",
            "\n",
            'Beans like *warm* soil,\nand [some water](water.md "How to water").',
            "\n",
        ),
        ("h2", "\n", "First steps", "\n-----------\n"),
        ("list/paragraph", "\n1. ", "Dig the bed.", "\n"),
        ("list/quote/paragraph", "   > ", "Wear your gloves,\n   > and old shoes.", "\n"),
        ("list/paragraph", "\n2. ", "Sow the seeds.[^deep]", "\n"),
        ("list/code", "\n   ", "```sh\n   sow --all\n   ```", "\n"),
        ("table/head", "\n", "| Name | Height |", "\n"),
        ("table/rule", "", "|:-----|-------:|", "\n"),
        ("table/row", "", "| Runner beans | Very tall |", "\n"),
        ("box", "\n", '!!! note "Keep slugs away"', "\n"),
        ("box/paragraph", "    ", "They come at night.", "\n"),
        ("tab", "\n", '=== "Clay soil"', "\n"),
        ("box/paragraph", "    ", "Add some sand.", "\n"),
        ("paragraph", "\n", "Mulch", "\n"),
        ("definition/paragraph", ": ", "Straw between the rows.", "\n"),
        ("html/p", '\n<div align="center">\n  <p>', "Enjoy the harvest.", "</p>\n"),
        ("html/div", "  ", '<img src="beans.png" alt="Green beans">', "\n</div>\n"),
        ("paragraph", "\n", '{{< figure src="bed.png" caption="The finished bed" >}}', "\n"),
        ("h2", "\n## ", "Next year", " ##\n"),
        ("footnote/paragraph", "\n[^deep]: ", "Two fingers deep.", "\n"),
        ("link", "\n", '[shop]: https://example.com "The seed shop"', "\n"),
    ]


def test_the_tags_of_a_web_pages_blocks_are_its_leads_and_feet():
    assert cuts(HTML, "html") == [
        ("comment", "", "<!DOCTYPE html>", "\n"),
        ("<html>", "", '<html lang="en">', "\n"),
        ("title", "<head>\n  <title>", "The garden", "</title>\n"),
        ("<meta description>", "  ", '<meta name="description" content="All about beans">', "\n"),
        ("<link>", "  ", '<link rel="stylesheet" href="site.css">', "\n</head>\n"),
        ("<body>", "", "<body>", "\n"),
        ("comment", "  ", "<!-- The menu -->", "\n"),
        ("<nav>", "  ", '<nav aria-label="Main menu">', ""),
        ("nav/ul/li", "<ul><li>", '<a href="/">Home page</a>', ""),
        ("nav/ul/li", "<li>", "About us", "</ul></nav>\n"),
        (
            "section/p",
            "  <section>\n    <p>",
            "<b>Beans</b> like warm soil,<!-- why? --> and water.",
            "</p>\n",
        ),
        ("section/h2", '    <a href="/seeds"><h2>', "Buy some seeds", "</h2></a>\n"),
        ("section", "    ", '<img src="beans.png" alt="Green beans">', "\n"),
        ("section/<pre>", "    ", "<pre>sow  --all</pre>", "\n"),
        (
            "section/<div>",
            "    ",
            '<div translate="no"><p>Phaseolus</p><p>Vicia</p></div>',
            "\n  </section>\n",
        ),
        ("<script>", "  ", "<script>if (a < b) sow();</script>", "\n</body>\n</html>\n"),
    ]


def test_mdx_is_cut_inside_its_components():
    assert [each.kind for each in pieces(MDX, "mdx")] == [
        "esm", "h1", "tags", "tags", "paragraph", "code", "tags", "tags", "h2",
    ]  # fmt: skip


def test_a_table_of_toml_is_one_piece_and_a_string_hides_no_key():
    page = '+++\ntitle = """\nb = 1\n"""\nrows = [\n[1],\n]\n\n[params]\nc = 2\n+++\n'
    assert cuts(page) == [
        ("front/title", "+++\n", 'title = """\nb = 1\n"""', "\n"),
        ("front/rows", "", "rows = [\n[1],\n]", "\n"),
        ("front/params", "\n", "[params]\nc = 2", "\n+++\n"),
    ]


def test_invalid_front_matter_is_one_piece():
    assert cuts("---\na: [\n---\nHi\n")[0] == ("front", "", "---\na: [\n---", "\n")


def test_a_boxs_options_are_in_its_body():
    assert cuts("/// details | More\n    open: True\n\nText\n///\n")[0] == (
        "box", "", "/// details | More\n    open: True", "\n",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("text", "format"), [("", "markdown"), ("\n-\n", "markdown"), ("<div> </div>", "html")]
)
def test_a_page_with_no_content_has_no_piece(text, format):
    assert pieces(text, format) == ()


@pytest.mark.parametrize(
    "generator", [None, "docusaurus", "hugo", "mkdocs", "mkdocs-attr-list", "vitepress"]
)
@pytest.mark.parametrize("name", PAGES)
def test_a_translation_has_the_markup_of_its_source(name, generator):
    text, format = PAGES[name]
    output = translated(text, format, generator=generator)
    assert output != text
    assert markup(output, format) == markup(text, format)
    for old, new in zip(pieces(text, format), pieces(output, format), strict=True):
        assert old.is_prose or old.body == new.body


@pytest.mark.parametrize("name", PAGES)
def test_a_piece_is_translated_alone_as_it_is_with_the_rest(name):
    text, format = PAGES[name]
    whole, asked = FakeModel(backwards), []
    finished = pieces(translated(text, format, whole), format)
    for number in range(len(finished)):
        model, expected = FakeModel(backwards), [each.body for each in pieces(text, format)]
        expected[number] = finished[number].body
        output = translated(text, format, model, frozenset({number}))
        assert [each.body for each in pieces(output, format)] == expected
        assert markup(output, format) == markup(text, format)
        asked += model.seen
    assert sorted(asked) == sorted(whole.seen)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("- One\n- Two\n", "* Eins\n\n* Zwei\n"),
        ("!!! note\n    One\n", '!!! note "Hinweis"\n    Eins\n'),
        ("Part\n---\n", "## Teil {#part}\n"),
        ("    make\n", "```\nmake\n```\n"),
        ("See\n{{ name }}\nfor more.\n", "Siehe:\n{{ name }}\nMehr dazu.\n"),
        ("# Title\nText\n", '# Titel\n\n<a id="title"></a>\nText\n'),
    ],
)
def test_a_persons_translation_has_the_kinds_of_its_source(source, translation):
    assert [each.kind for each in pieces(source)] == [each.kind for each in pieces(translation)]


@pytest.mark.parametrize(
    ("one", "other", "format"),
    [
        ("> One *two*\n> __three__ a_b", "> One _two_ **three** a\\_b", "markdown"),
        ("One  \ntwo", "One\\\ntwo", "markdown"),
        ("a|b\n:-|-\nc|d", "| a   | b |\n| :-- | - |\n| c   | d |", "markdown"),
        ("- ~~~sh\n  make\n  ~~~", "1. ```sh\n   make\n   ```", "markdown"),
        ("***", "---", "markdown"),
        ("Title\n=", "Title\n=====", "markdown"),
        ("[a]: <b> 'c'", '[a]: b "c"', "markdown"),
        ("---\ntitle: One two\n---\n", "---\ntitle: >-\n  One\n  two\n---\n", "markdown"),
        ("+++\na='b'\n+++\n", '+++\na = "b"\n+++\n', "markdown"),
        (
            "<P>A&nbsp;b <A id=c HREF=d>e</A><br>",
            '<p>\n  A\xa0b\n  <a href="d" id="c">e</a><br />\n</p>',
            "html",
        ),
        ("<script>a();\r\nb();</script>", "<script>\n  a();\n  b();\n</script>", "html"),
    ],
)
def test_a_formatter_changes_no_text(one, other, format):
    assert texts(one, format) == texts(other, format)


@pytest.mark.parametrize(
    ("one", "other", "format"),
    [
        ("*a*", "\\*a\\*", "markdown"),
        ("[a](b)", "[a](c)", "markdown"),
        ("a\nb", "a  \nb", "markdown"),
        ("`a b`", "`a  b`", "markdown"),
        ("```\na\n b\n```", "```\na\nb\n```", "markdown"),
        ("```sh\na\n```", "```py\na\n```", "markdown"),
        ("a|b\n-|-", "a|b\n-:|-", "markdown"),
        ("a|b\n-|-\nc\\|d|e", "a|b\n-|-\nc|d\\|e", "markdown"),
        ("a|b\n-|-\nc \\| d|e", "a|b\n-|-\nc|d \\| e", "markdown"),
        ("A", "## A", "markdown"),
        ("## A {#b}", "## A {#c}", "markdown"),
        ("{{< a b >}}", "{{< a c >}}", "markdown"),
        ("---\ndraft: true\n---\n", "---\ndraft: 'true'\n---\n", "markdown"),
        ("<a href=b>a</a>", "<a href=c>a</a>", "html"),
        ("a <b>c</b>", "a &lt;b>c&lt;/b>", "html"),
        ("<pre>a b</pre>", "<pre>a  b</pre>", "html"),
    ],
)
def test_what_a_reader_or_program_sees_is_in_the_text(one, other, format):
    assert texts(one, format) != texts(other, format)


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_a_no_break_space_is_not_a_missing_translation(format):
    assert texts("&nbsp;", format)[0].strip()


def test_words_in_brackets_change_when_a_definition_makes_them_a_link():
    assert texts("See [the guide].")[0] != texts("See [the guide].\n\n[the guide]: a.md")[0]


def test_a_piece_knows_the_prefix_of_its_further_lines():
    page = "> 10. One\n\n[^note]: Two\n\n      three\n\nFour\n\n      five\n    six\n"
    assert [each.indent for each in pieces(page)] == [">     ", "    ", "      ", "", "    "]


@pytest.mark.parametrize("format", ["markdown", "mdx", "html", "xhtml"])
def test_any_text_is_its_pieces_joined(format):
    scraps = re.findall(r"\s+|\w+|[^\w\s]+", MARKDOWN + MDX + HTML) + [*"\r\t\0\xa0\ufeff"] * 9
    chance = random.Random(format)
    for _ in range(400):
        text = "".join(chance.choices(scraps, k=chance.randrange(40)))
        for page in (text, f"---\na: {text}\n---\n", f"+++\n{text}\n+++\n"):
            assert written(cut_page(page, format)) == page

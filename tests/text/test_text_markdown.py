"""Markdown, as a format of its own and as people type it in plain text."""

import re
from collections import Counter

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ct2serve.bundle.errors import TooLarge
from ct2serve.text.readers.markdown import parser as markdown_parser
from support.fake_model import FakeModel, codes, shouting

GERMAN = {
    "This is important for you.": "Das ist für Sie wichtig.",
    "The house is red.": "Rot ist das Haus.",
    "important": "wichtig",
    "house": "Haus",
}
# `@` is words that are translated. All else must come back as it is.
DOCUMENTS = [
    "# @ #\n\n@\n@\n===\n\n***\n",
    "- @\n  @\n\n  1. @\n\t2) @\n* [x] @\n",
    "> @\n> @\n@\n>\n> > - @\n> >   @",
    "```python\nprint('go on')\n```\n@\n\n    go on\n\n~~~\ngo on",
    "- @\n  ```\n  go on\n  ```",
    "@ `go on` @ ``go ` on`` @",
    "*@* @ **@ _@_** ***@*** ~~@~~",
    "@  \n@\\\n@<br>\n@",
    "[@](go/on.md) @ [*@*](<go on> '@') <https://go.on/a_b> https://go.on/*a",
    '[@][go on] @ [@][defined elsewhere]\n\n[go on]: /go/on "@"',
    '![@](go.png "@")\n\n[![@ *@*](go.svg)](/go)',
    "| @ | @ |\n|:--|--:|\n| `a\\|b` | @ \\| @ |\n| @ |",
    "@[^note] @[^note].\n\n[^note]: @\n\n    @",
    "---\ntitle: Go on\nlayout: default\n---\n@",
    "+++\ntitle = 'Go on'\n+++\n@",
    "---\n@\n---\n@",
    '<div align="center">\n<b>@</b> @\n</div>\n\n@ <kbd>go on</kbd> <!-- go on --> <i>@</i>',
    '<div translate="no">\n\ngo on\n\n<div>go on</div>\n\n</div>\n\n@',
    "<pre>\ngo on\n\ngo on\n</pre>\n\n<?php echo 'a > go on'; ?>",
    "> [!WARNING]\n> @\n\n:::tip @\n@\n:::\n\n## @ {#go-on}",
    "@ **$HOME** @ /$UID @ $5 @ $6",
    "@ $a + go$ @\n\n$$\ngo on\n$$",
    "@ \\*@\\* @ * @ [@] @ \\<b>",
    "\ufeff# @\r\n\r\n> @\r\n> @\r\n\r\n@\r@",
]


def translated(function, text, **options):
    return FakeModel(function).translate(text, **{"format": "markdown", **options})


def german(sentence):
    return GERMAN.get(sentence, sentence)


def structure(markdown):
    """The blocks in their order, each with the inline elements and the code that it has."""
    emphasis = re.compile("</?(?:em|strong|s)>")

    def inline(token):
        if emphasis.fullmatch(token.content) and token.type == "html_inline":
            return token.content.strip("</>")
        if token.tag in ("em", "strong", "s"):
            return token.tag
        return token.type, token.attrGet("href"), token.type == "code_inline" and token.content

    return [
        (
            block.type,
            block.tag == "code" and block.content,
            Counter(inline(t) for t in block.children or () if t.type not in ("text", "softbreak")),
        )
        for block in MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    ]


@pytest.mark.parametrize("document", DOCUMENTS)
def test_only_words_change(document):
    source = document.replace("@", "Go on")
    assert translated(str, source).text == source
    result = translated(shouting, source)
    assert (result.text, codes(result)) == (document.replace("@", "GO ON"), [])


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again():
    result = translated(german, "> - This is\n>   important for you.")
    assert result.text == "> - Das ist\n>   für Sie wichtig."


def test_a_wrapped_line_is_joined_where_the_translation_has_no_space():
    model = FakeModel(lambda _: "これは重要です。", target="ja")
    assert (
        model.translate("> This is\n> important.", format="markdown").text == "> これは重要です。"
    )


@pytest.mark.parametrize("format", ["markdown", "text"])
@pytest.mark.parametrize(
    "marked", ["_@_", "*@*", "**@**", "***@***", "**_@_**", "[@](/a_(b))", "[*@*](a)", "[@][ref]"]
)
def test_emphasis_and_links_follow_their_words(marked, format):
    result = translated(
        german, f"This is {marked} for you.".replace("@", "important"), format=format
    )
    assert (result.text, codes(result)) == (
        f"Das ist für Sie {marked}.".replace("@", "wichtig"),
        [],
    )


@pytest.mark.parametrize("format", ["markdown", "text"])
def test_a_footnote_keeps_its_label_and_follows_its_word(format):
    result = translated(german, "The house[^note] is red.\n\n[^note]: important", format=format)
    assert result.text == "Rot ist das Haus[^note].\n\n[^note]: wichtig"


def test_links_side_by_side_are_translated_apart():
    model = FakeModel(shouting)
    model.translate("[Log in](/in) · [Sign up](/up)", format="markdown")
    assert model.seen == ["Log in", "Sign up"]


def test_a_link_whose_words_are_its_label_keeps_its_address():
    result = translated(shouting, "See [guide], [guide][] and ![guide].\n\n[guide]: /a")
    expected = "SEE [GUIDE][guide], [GUIDE][guide] AND ![GUIDE][guide].\n\n[guide]: /a"
    assert result.text == expected


def test_a_link_before_a_footnote_keeps_its_address_and_an_unchanged_one_its_spelling():
    result = translated(shouting, "See [guide][^1] and [FAQ].\n\n[guide]: /a\n[faq]: /b")
    assert result.text.startswith("SEE [GUIDE][guide][^1] AND [FAQ].\n")


def test_a_label_on_the_next_line_is_kept_but_words_in_brackets_are_no_label():
    result = translated(shouting, "> See [it]\n> [site.name] now.\n\n[Your name]\n[Your town]")
    assert result.text == "> SEE [IT]\n> [site.name] NOW.\n\n[YOUR NAME]\n[YOUR TOWN]"


def test_an_added_label_makes_no_formula():
    result = translated(shouting, "[$5 a month]\n\n[$5 a month]: /a")
    assert result.text.startswith("[\\$5 A MONTH][$5 a month]\n")


@pytest.mark.parametrize("address", ["@anna", "https://a.org/b"])
def test_no_word_is_joined_to_an_address_that_becomes_a_link(address):
    result = translated(lambda _: "Die X1-Seite", f"The {address} page")
    assert result.text == f"Die {address} Seite"


@pytest.mark.parametrize(
    "output",
    [
        "1. Mai",
        "- Mai",
        "# Mai",
        "> Mai",
        "*a* _b_ `c`",
        "[a](b) [x]",
        "<b> &amp; a\\",
        "a | b",
        "a #",
    ],
)
@pytest.mark.parametrize("block", ["@", "# @", "| @ |\n|-|"])
def test_what_the_model_writes_is_text(block, output):
    document = block.replace("@", "May") + "\n\n[x]: /y"
    result = translated(lambda _: output, document)
    assert structure(result.text) == structure(document)
    tokens = MarkdownIt().enable("table").parse(result.text)
    texts = ["".join(t.content for t in token.children) for token in tokens if token.children]
    assert texts == [output]


def test_emphasis_that_its_new_neighbours_would_undo_is_written_as_html():
    model = FakeModel({"It is red.": "これは赤です。", "red": "赤"}.get, target="ja")
    result = model.translate("It is _red_.", format="markdown")
    assert (result.text, codes(result)) == ("これは<em>赤</em>です。", [])


def test_a_block_that_would_parse_differently_is_kept_and_named():
    result = translated(shouting, "Go on\n\nGo\\![there](/a)")
    assert result.text == "GO ON\n\nGo\\![there](/a)"
    assert [(warning.code, warning.line) for warning in result.warnings] == [("untranslated", 3)]


def test_a_title_and_a_description_in_front_matter_follow_with_the_attributes():
    page = "---\ntitle: Go on # note\ndescription: >\n  Say\n  it\nlayout: wide\nsummary: 3\n---\n"
    outputs = {"Go on": "Weiter", "Say it": "Sag: es"}
    result = translated(outputs.get, page, translate_attributes=True)
    assert result.text.startswith("---\ntitle: Weiter # note\n")
    assert next(yaml.safe_load_all(result.text)) == {
        "title": "Weiter",
        "description": "Sag: es\n",
        "layout": "wide",
        "summary": 3,
    }


def test_attributes_of_embedded_html_follow_if_asked():
    page = '<img alt="@">\n\n@ <abbr title="@">@</abbr>'
    result = translated(shouting, page.replace("@", "Go on"), translate_attributes=True)
    assert result.text == page.replace("@", "GO ON")


def test_a_warning_knows_its_line():
    result = translated(shouting, "---\na: b\n---\n\n> Go on.\n> See λόγος.\n")
    assert [warning.line for warning in result.warnings] == [6]


def test_parsing_in_slices_changes_nothing(monkeypatch):
    documents = [each for each in DOCUMENTS if not each.startswith(("---", "+++", "\ufeff"))]
    text = "\n\n***\n\n".join(each for each in documents if "~~~" not in each).replace("@", "Go on")
    whole = translated(shouting, text).text
    for size in (5, 8, 13):
        monkeypatch.setattr(markdown_parser, "_LINES_IN_A_ROUND", size)
        assert translated(shouting, text).text == whole


@pytest.mark.parametrize("picture", ["![](a.png)", "[![](a.png)](b.html)", "*`code`*"])
def test_no_space_is_left_between_a_span_and_its_full_stop(picture):
    assert translated(lambda _: "Siehe X1 .", f"See {picture} now.").text == f"Siehe {picture}."


def test_nesting_has_a_limit():
    assert translated(shouting, ">" * 60 + " go").text == ">" * 60 + " GO"
    with pytest.raises(TooLarge, match="100 levels"):
        translated(shouting, ">" * 120 + " go")


BITS = [
    "red", "House", "is open.", " ", " ", " ", "\n", "\n", "\n\n", "\r\n", "  \n", "\t", "*", "**",
    "_", "`", "~~", "[", "]", "](/a)", '](/a "red is")', "![", "[red]", "\n\n[red]: /b\n", "> ",
    "- ", "1. ", "# ", "    ", "```", "|", "\n|-|-|\n", "<b>", "</b>", "<div>", "<br>", "\\", "!",
    "&amp;", "\xa0", "\0", "\ufdd3", "=", "雨",
]  # fmt: skip


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(BITS), max_size=30).map("".join), st.randoms(use_true_random=False))
def test_no_model_changes_the_structure(document, rng):
    def hostile(sentence):
        words = sentence.upper().split() + rng.sample(["*", "_", "[", "`", "-", "1.", "|", "<"], 1)
        return " ".join(rng.sample(words, rng.randint(1, len(words))))

    assert translated(str, document).text == document
    assert structure(translated(hostile, document).text) == structure(document)


@pytest.mark.parametrize(
    "text",
    [
        "@\n```sh\nmake test\n\nmake all\n```\n@",
        "@\r\n  ~~~\r\n  make test\r\n  ~~~\r\n@",
        "````\n```\nmake test\n````",
        "```\n@",
        "@\n~~~~~\n@\n~~~~~",
        '![@](a.png "@")',
        '@ [![@](a.svg)](/go) @ [@](go.md "@")',
        "[go on]: https://go.on/a",
        "@ __init__ @ _my_file_ @ `*go on*`",
    ],
)
def test_in_plain_text_code_and_syntax_are_kept(text):
    result = translated(shouting, text.replace("@", "Go on"), format="text")
    assert (result.text, codes(result)) == (text.replace("@", "GO ON"), [])


def test_in_plain_text_bold_may_go_on_in_the_next_line():
    model = FakeModel(shouting)
    assert model.translate("Go **on\nand on** now").text == "GO **ON\nAND ON** NOW"
    assert not any("*" in sentence for sentence in model.seen)


@pytest.mark.parametrize("text", ["It is 2 * 3 * 4", "It is 2*3*4", "Terms* and fees* apply"])
def test_in_plain_text_other_asterisks_are_no_emphasis(text):
    model = FakeModel(shouting)
    model.translate(text)
    assert model.seen == [text]

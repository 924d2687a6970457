"""LaTeX, BBCode, shortcodes and Sphinx's syntax: their words are translated, and nothing else."""

import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.formats import plain
from ct2serve.formats.document import FileOptions
from ct2serve.text.protect.templates import scanner
from ct2serve.text.structure import difference
from ct2serve.text.unit import Unit
from support.fake_model import FakeModel, codes, shouting
from support.text_files import translated

# Each @ stands for words that are translated.
IN_TEXT_AND_PAGES = [
    r"@ \[ a = \left( \frac{b}{c} \right) \] @",
    r"@ \(a + b\), $\sin x_1 * y_1$ @ $$e^{i\pi}$$ @ $n$th",
    r"@ \begin{equation} v = \text{speed of light} \end{equation} @",
    r"\begin{itemize} \item @ \item[@] @ \end{itemize}",
    r"\section*{@} @ \emph{@ \textbf{@}} {\bf @} \href{https://a.org}{@}",
    r"@~\ref{fig:one two}\label{a}, \cite[p. 3]{knuth} \LaTeX\ @ \verb|a b| \texttt{ls all}",
    r"@\footnote{@ \emph{@}.} @ \shout{@} \alpha",
    '@. [gallery columns="3" size=large]',
    '[button link="/shop"]@[/button]',
    "@ [url=https://a.org/a_b_c]@[/url], [URL]www.a.org/go[/url] @",
    "[quote=Ann Lee]@ [b][i]@[/i] @[/b].[/quote]",
    "[center][color=red]@[/color][/center][list][*]@[*]@[/list]",
    "@ [code]make [b]all[/b] now[/code] [img]pictures/red door[/img]",
    "[my_box wide]@[/my_box] [contact-form id=3 /] [gallery]",
    "@ [b]@ [i]@[/b] @[/i] @ [/stray]",
]
IN_TEXT = [
    "@ :guilabel:`@` @ :menuselection:`@ --> @`",
    "@ :ref:`@ <intro>` @ :doc:`@ </a/b c>`",
    "@ `@ <https://a.org/get>`_ @ `@ <other name_>`__ `@`__",
    "@ :py:func:`open`, :mod:`os`\\ s :class:`Path <a.Path>` ``a `b` c`` `Python`_",
    "@ |project| @ |release|_ @ [#note]_, @ [1]_ [CIT2002]_.",
    "@::",
    "@ ::",
    ".. note:: @\n.. code-block:: python",
    "@\n\\begin{align*}\n  a &= b \\\\\n\n  so it is\n\\end{align*}\n@",
    "@\r\n$$\r\nx = y \\text{ for all}\r\n$$\r\n@",
    "[box]\n@\n[/box]\n[code]\nmake it so\n[/code]",
    "@ & @ \\\\\n",
]


def shouted(text, format="text", **options):
    result = FakeModel(shouting).translate(text.replace("@", "go on"), format, **options)
    return result.text.replace("GO ON", "@"), codes(result)


@pytest.mark.parametrize("text", IN_TEXT_AND_PAGES + IN_TEXT)
def test_only_the_words_change_in_a_text_and_in_a_file(text):
    assert shouted(text) == (text, [])
    file = text + "\n"
    assert translated(file.replace("@", "go on"), ".txt") == file.replace("@", "GO ON")


@pytest.mark.parametrize("text", IN_TEXT_AND_PAGES)
def test_only_the_words_change_in_a_page(text):
    assert shouted(f"<p>{text}</p>", "html") == (f"<p>{text}</p>", [])


@pytest.mark.parametrize(
    "text",
    [
        "He said [sic] it in [1], [2] and [a].",
        "[Music] plays [left] of [the man] here [video].",
        "It costs $5 or $10, so US$ 3 and 4$ more.",
        "It costs $5 with tax (or 7$).",
        "Prices run from $$ for the bar to $$ at night.",
        "Choose a|b or |c|d here.",
        "none |one| many|few",
        "Use a[i] and b[i=0] here.",
        r"It is \[see the note\] there.",
        r"First line\nnext line\tthen\Nmore",
        "Run `[b]x[/b]` and `$a_1$` now.",
        "```\n[b]x[/b] $$ a_1\n```\nCosts $$ more",
        "See [a=b](https://a.org) and std::vector.",
        r"{\an8\pos(1,2)}Go on",
    ],
)
def test_prose_is_not_taken_for_syntax(text):
    assert scanner.find(text) is None


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[url=/rules]", "[/url]"),
        ("\\emph{", "}"),
        (":ref:`", " <rules>`"),
        ("`", " <https://a.org>`_"),
    ],
)
def test_a_pair_follows_its_words(opening, closing):
    german = {"Read the house rules first.": "Hausregeln zuerst.", "house rules": "Hausregeln"}
    model = FakeModel(german.get)
    result = model.translate(f"Read the {opening}house rules{closing} first.")
    assert result.text == f"{opening}Hausregeln{closing} zuerst."


@pytest.mark.parametrize("first", ["[code]%s[/code]", "[url=%s]here[/url]"])
def test_placeholders_inside_syntax_keep_their_order(first):
    model = FakeModel(lambda text: " ".join(reversed(text.split())))
    assert model.translate(f"{first} has %d").text == f"{first} has %d"


def test_buttons_side_by_side_are_translated_apart():
    model = FakeModel(shouting)
    model.translate("[button id=1]Log in[/button] [button id=2]Sign up[/button]")
    assert model.seen == ["Log in", "Sign up"]


def test_the_title_of_a_shortcode_is_an_attribute_that_its_translation_cannot_leave():
    model, text = FakeModel(lambda _: 'Der "neue" [Weg]'), '[tab title="New way" id="a b"]'
    assert model.translate(text).text == text
    result = model.translate(text, translate_attributes=True)
    assert result.text == '[tab title="Der ”neue” (Weg)" id="a b"]'


def test_a_formula_that_holds_half_an_element_does_not_move():
    model = FakeModel(lambda text: " ".join(reversed(text.split())))
    result = model.translate(r"one two <b>\(a_1</b> + b\) three four", "html")
    assert result.text == r"two one <b>\(a_1</b> + b\) four three"


@pytest.mark.parametrize("ending", ["", ":", " :", ".", "："])
def test_two_colons_stay_whatever_the_model_writes(ending):
    model = FakeModel(lambda _: "Faites ceci" + ending)
    assert (model.translate("Do this::").text, model.seen) == ("Faites ceci::", ["Do this:"])


@pytest.mark.parametrize(
    ("function", "text", "expected"),
    [
        (shouting, "A :term:`list` it is", "A :term:`LIST <list>` IT IS"),
        (shouting, "Two :term:`list`\\ s here", "TWO :term:`LISTS <list>` HERE"),
        (str, "Two :term:`list`\\ s here", "Two :term:`list`\\ s here"),
    ],
)
def test_a_translated_term_still_names_its_entry(function, text, expected):
    assert FakeModel(function).translate(text).text == expected


def test_a_reference_by_name_is_kept_with_a_warning():
    assert shouted("@ `user guide`_ @") == ("@ `user guide`_ @", ["untranslated"])


def test_syntax_is_set_apart_from_words_that_come_to_touch_it():
    model = FakeModel(lambda _: "请看X1和X2模块", target="zh")
    result = model.translate("See :mod:`os` and |name| here")
    assert result.text == "请看\\ :mod:`os`\\ 和\\ |name|\\ 模块"


def test_the_entries_of_a_catalogue_keep_their_syntax():
    entry = 'msgid "Get it from `our site <https://a.org>`_ for |name|::"\nmsgstr ""\n'
    assert 'msgstr "GET IT FROM `OUR SITE <https://a.org>`_ FOR |name|::"' in translated(
        entry, ".po"
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [("\\begin{equation}\nso it\n", "is\n\\end{equation}\n"), ("[code]\nmake\n", "it\n[/code]\n")],
)
def test_a_block_is_whole_where_a_file_is_read_in_two_pieces(first, second):
    output = io.BytesIO()
    for document in plain.read([("go\n" + first, 1), (second + "on\n", 1)], FileOptions("de")):
        model = FakeModel(shouting)
        document.write([model.translate_unit(unit).content for unit in document.units], output)
    assert output.getvalue().decode() == f"GO\n{first}{second}ON\n"


def test_the_check_after_writing_takes_no_argument_of_a_command_for_a_placeholder():
    source = Unit(r"An \emph{old} house for {name}")
    assert difference(source, r"Ein \emph{altes} Haus für {name}") is None
    assert difference(source, r"Ein \emph{altes} Haus")


PIECES = [
    "go", "On.", " ", " ", "\n", "[b]", "[/b]", "[url=a]", "[/url]", "[quote]", "[/quote]", "[*]",
    "\\emph{", "\\footnote{", "}", "$a_1$", "\\[", "\\]", "<i>", "</i>", "<br>", "<a>1</a>", "**",
    '[x title="go"]', "3<sup>rd</sup>", "<b>W</b>", "<q lang=fr>", "</q>",
]  # fmt: skip
SYNTAX = re.compile(r"\[/\w+\]|\[url=a\]|</?\w+|\\\w+\{|[{}]|\$a_1\$")


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["text", "html"]))
def test_no_mixture_loses_or_repeats_syntax(pieces, format):
    text = "".join(pieces)
    assert FakeModel(str).translate(text, format, translate_attributes=True).text == text
    model = FakeModel(lambda sentence: sentence.replace("go", "geh"))
    output = model.translate(text, format, translate_attributes=True).text
    assert sorted(SYNTAX.findall(output)) == sorted(SYNTAX.findall(text)), (text, output)

"""A translated heading keeps the id that links lead to, written as its generator can read it."""

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

from support.fake_model import FakeModel, codes

GERMAN = {
    "Guide": "Anleitung",
    "First steps": "Erste Schritte",
    "Salt & pepper": "Salz & Pfeffer",
    "3 steps": "3 Schritte",
    "Café": "Kaffeehaus",
    "Use X1 now": "Jetzt X1 nutzen",
}


def translated(text, format="markdown"):
    result = FakeModel(lambda each: GERMAN.get(each, each)).translate(text, format)
    assert not codes(result)
    return result.text


def test_every_id_of_a_plain_page_is_still_there():
    page = "# Guide\nHi\n## First steps\n## Use `go_on` *now*\n\nFirst steps\n---\n## Hi\n## Hi\n"
    render = MarkdownIt().use(anchors_plugin, max_level=6).render
    for name in ("guide", "first-steps", "use-go_on-now", "first-steps-1", "hi", "hi-1"):
        assert f'id="{name}"' in render(page)
        assert f'id="{name}"' in render(translated(page))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_anchor_of_a_title_stands_below_it_so_that_menus_do_not_show_it(line_end):
    page = "# Guide\n\nSee [it](#first-steps).\n\n## First steps\n"
    expected = (
        '# Anleitung\n\n<a id="guide"></a>\n\nSee [it](#first-steps).\n\n'
        '## Erste Schritte<a id="first-steps"></a>\n'
    )
    assert translated(page.replace("\n", line_end)) == expected.replace("\n", line_end)


@pytest.mark.parametrize(
    ("sign", "ending"),
    [
        ("---\ntitle: A\n---", '<a id="first-steps"></a>'),
        ("[A](other.md)", '<a id="first-steps"></a>'),
        ("!!! note", '<a id="first-steps"></a>'),
        ("## A { #a }", " { #first-steps }"),
        ("``` { .sh .no-copy }\n```", " { #first-steps }"),
        ("---\nweight: 1\n---\n{% include a %}", '<a id="first-steps"></a>'),
        ("import A from '@astrojs/a';\n\n:::tip\n:::", '<a id="first-steps"></a>'),
        ("{{< toc >}}", " {#first-steps}"),
        ("---\nweight: 1\n---", " {#first-steps}"),
        ("+++\ntitle = 'A'\n+++", " {#first-steps}"),
        ("::: tip\n:::", " {#first-steps}"),
        ("## A {#a}", " {#first-steps}"),
        (":::tip\n:::", " \\{#first-steps}"),
        ("---\nsidebar_position: 1\n---", " \\{#first-steps}"),
        ("import A from '@theme/A';", " \\{#first-steps}"),
        ("## A {/* #a */}", " {/* #first-steps */}"),
    ],
)
def test_an_id_is_written_in_the_way_that_the_page_shows(sign, ending):
    assert translated(f"{sign}\n\n## First steps") == f"{sign}\n\n## Erste Schritte{ending}"


def test_mdx_of_an_unknown_generator_gets_html():
    assert translated("## First steps", "mdx") == '## Erste Schritte<a id="first-steps"></a>'


@pytest.mark.parametrize(
    ("sign", "heading", "ids"),
    [
        ("[A](#a)", "Salt & pepper", ["salt--pepper", "salt-pepper"]),
        ("[A](#a)", "Café", ["café", "cafe"]),
        ("## First steps {: #first-steps }", "First steps", ["first-steps-1", "first-steps_1"]),
        ("!!! note\n\n## First steps", "First steps", ["first-steps_1"]),
        ("!!! note", ":material-go: First steps", ["first-steps"]),
    ],
)
def test_a_heading_gets_each_id_that_a_generator_may_have_given_it(sign, heading, ids):
    anchors = "".join(f'<a id="{each}"></a>' for each in ids)
    last = translated(f"{sign}\n\n## {heading}").splitlines()[-1]
    assert last[last.index("<") :] == anchors


@pytest.mark.parametrize(
    "own", ["{#a}", "{ #a }", "{ #a .wide }", "{: #a }", '{ id="a" }', "\\{#a}", "{/* #a */}"]
)
def test_a_heading_with_its_own_id_keeps_it_at_its_end(own):
    assert translated(f"## Use `a` now {own}") == f"## Jetzt `a` nutzen {own}"


def test_an_id_leaves_a_list_of_attributes_at_the_end():
    assert translated("{{< a >}}\n## First steps {.wide}").endswith(" {#first-steps .wide}")
    assert translated("## First steps {: .wide }").endswith('<a id="first-steps"></a> {: .wide }')
    assert translated('## Café { title="Guide" }') == (
        '## Kaffeehaus<a id="café"></a> { #cafe title="Anleitung" }'
    )


def test_mkdocs_gets_no_id_that_looks_like_the_number_of_an_issue():
    assert translated("## 3 steps { .wide }") == '## 3 Schritte { id="3-steps" .wide }'


def test_a_tab_keeps_the_ids_that_its_title_and_its_heading_may_give_it():
    assert translated('## First steps\n\n=== "Guide"\n\n=== "Python"').splitlines()[2::2] == [
        '=== "Anleitung<a id="guide"></a><a id="first-steps-guide"></a>"',
        '=== "Python<a id="first-steps-python"></a>"',
    ]


def test_a_heading_whose_id_does_not_change_gets_none():
    assert translated("{{< a >}}\n## Python") == "{{< a >}}\n## Python"


@pytest.mark.parametrize(
    "message",
    ["Sure!\n\n## First steps\n\nSee [it](https://a.org/b.md#c).\n\n### Guide", "# Guide\n\nHi"],
)
def test_a_message_gets_no_ids(message):
    expected = message.replace("First steps", "Erste Schritte").replace("Guide", "Anleitung")
    assert translated(message) == expected

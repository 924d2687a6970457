"""The syntax that site generators add to Markdown: its words are translated, and it is kept."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.text.readers.markdown import block, parser
from support import text_files
from support.fake_model import FakeModel, codes, shouting

# `@` is words that are translated. All else must come back as it is.
HUGO = [
    "{{< hint warning >}}\n@\n{{< /hint >}}",
    '{{< figure src="go on.png" caption="@" >}}',
    '{{< figure\n  src="door.png"\n\n  title="@"\n  class="wide image"\n>}}',
    "{{< highlight python >}}\nif door is open:\n\n# go on\n{{< /highlight >}}\n@",
    '{{< tab header="@" lang="sh" >}}\ngo on\n{{< /tab >}}',
    '@ [@]({{< relref "first page.md" >}}) @ [@]({{< ref "a.md" >}}#b "@")',
    '[@][go on]\n\n[go on]: {{< ref "first page.md" >}}',
    "{{% steps %}}\n1. @\n2. @\n{{% /steps %}}",
    '{{% details "@" open %}}\n@\n{{% /details %}}',
    '{{< tabs "go on" >}}\n  {{< tab >}}\n    @\n  {{< /tab >}}\n{{< /tabs >}}',
    "{{< note >}}\n@\n\n    go on\n{{< /note >}}",
    '@ {{< button href="/go on" >}}@{{< /button >}} @ {{< katex >}}go on{{< /katex >}}',
    '<p><a href="{{< ref "go on" >}}">@</a> {{< icon go on >}} @</p>',
    '{{</* figure caption="go on" */>}} `{{< figure caption="go on" >}}`',
    '```\n{{< figure caption="go on" >}}\n{{<\n```\n@ >}}\n\n    {{< x title="go on" >}}',
]
LIQUID = [
    "{% highlight ruby %}\ndef go on\n\nend\n{% endhighlight %}\n@",
    "{%- comment -%}go on{%- endcomment -%}\n@ {# go on #} @",
    "{% if page.go and on %}\n@\n{% else %}\n@\n{% endif %}",
    "@ {% if a %}@{% else %}@{% endif %} {{ page.title | default: 'go on' }} @",
    "[@]({% link go on.md %}) ![@]({{ '/a.png' | relative_url }})",
    "| @ | @ |\n|-|-|\n| {{ go | on }} | @ |",
    '{% include figure.html image="go on.png" caption="@" %}',
    "@\n{: .note .wide }\n\n@ `{{` @ `}}`",
]
MKDOCS = [
    '!!! warning "@"\n\n    @\n\n\n    @\n\n        go on\n\n@',
    "!!! note\n    @\n@",
    '???+ question inline "@ `go on`"\n\n    === "@"\n\n        @\n\n        ```\n        go on',
    '- @\n\n    !!! tip ""\n\n        @',
    "@\n\n:   !!! warning\n\n        @\n\n@\n:   @\n\n    @\n: @",
    "<!-- go on -->\n\n:   @\n\n    @",
    "/// note | @\n    type: warning\n@\n///\n\n/// html | div.go on\n@\n///",
    "::: shop.orders.Basket\n    options:\n      show_source: false\n\n[TOC]",
    '--8<-- "go on.md"\n\n--8<--\ngo on.md\n--8<--\n\n{! go on.md !}',
    '@ ++ctrl+alt+"go on"++ @ ==@== @\n\n*[CPU]: @',
    '[@](/go){ .md-button title="@" } ![@](a.png){: width="3" } :material-go:{ .lg } @',
    "<figure markdown>\n  ![@](go/on.png){ width=3 }\n  <figcaption>@</figcaption>\n</figure>",
    '``` sh title="@"\ngo on {{\n```\n\n``` sh title="go on.sh"\n```\n@ }}',
    "@\n<!-- go on --> @ [@][go.on] \\$5 @ \\$6 :go::on: go/go-on#12\n\n<!-- go --> [@](go/on)",
    "@ [@][go on]\n  [go on]: ../go/on.md",
    "@ [@ `go`][defined.elsewhere] [shop.Basket][] [[go on]]",
]
DIRECTIVES = [
    ":::tip[@ `go on`]{.wide}\n\n@\n\n:::\n\n::::warning @\n@\n::::",
    "::: details @ {open}\n@\n:::\n\n::: {.callout-note}\n@\n:::\n\n<<< ./go on.js",
    "(go-on)=\n@ {ref}`go on` {doc}`@ <go/on>`",
    "```{admonition} @\n:class: go on\n@\n```\n\n```{code-block} sh\ngo on\n```",
    ":::{note}\n@\n:::\n\n:::{toctree}\ngo on\n:::",
    "> [!TIP] @\n> @",
]
LATEX = [
    "@ \\[ a \\left( go \\right) \\] @ \\(x\\) @ \\\\( go_n \\\\)",
    "@\n\\[\ngo\n- on\n\\]\n@",
    "\\begin{equation}\ngo on\n\n\\begin{split} a * b * c \\end{split}\n\\end{equation}\n\n@",
    "@\n$$\n\\text{go on}\n$$\n@",
]
MDX = [
    "import Tabs from '../go';\nimport {\n  A,\n} from 'a';\n\n@ {go.on} {go ? 'go on' : {on}}",
    "<!-- go on -->\nimport Go from 'on';\n\n```js title=\"@\"\ngo on\n```",
    "export const Go = () => {\n  const on = 1;\n\n  return <b>don't go</b>;\n};\n\n@",
    '<Tabs>\n  <TabItem value="go on" label="@" default>\n    @\n'
    "    ```\n    go on\n\ngo on\n    ```\n    - @\n  </TabItem>\n</Tabs>",
    "@ <Badge onClick={() => alert('go > on')}>@</Badge> @ {/* go on */} @",
    '<Card style={{color: \'red\'}} items={[<A title="go on" />]} title="@" />',
    '<Card\n  {...props}\n  label="go-on"\n>\n  @\n</Card>',
    '<CodeBlock title="@">\ngo on\n</CodeBlock>\n\n<Note translate="no">go on</Note>',
    "<div style={{margin: 4}}>@</div>",
    "<details>\n<summary>@</summary>\n@ [@](go/on.md)\n</details>",
]
DOCUMENTS = [*HUGO, *LIQUID, *MKDOCS, *DIRECTIVES, *LATEX, *MDX]


def translated(function, text, format="markdown", **options):
    return FakeModel(function).translate(text, format, **options)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("document", DOCUMENTS)
def test_only_words_change(document, line_end):
    document = document.replace("\n", line_end)
    source = document.replace("@", "Go on")
    assert translated(str, source).text == source
    result = translated(shouting, source)
    assert (result.text, codes(result)) == (document.replace("@", "GO ON"), [])


@pytest.mark.parametrize(
    "document",
    [*MDX, "    @\n\n{go\n  .on(`}`)}\n\n<>@ <go.On /></>", "<div\n  id='a'\n>\n  @ *@*\n</div>"],
)
def test_in_an_mdx_file_only_words_change(document):
    output = text_files.translated("\ufeff" + document.replace("@", "Go on"), ".mdx")
    assert output.removeprefix("\ufeff") == document.replace("@", "GO ON")


def test_a_text_and_a_file_give_the_same_result():
    page = "\n\n".join(["# @", "## @", *HUGO[:4], *MDX[2:]]).replace("@", "Go on")
    as_text = translated(shouting, page, translate_attributes=True).text
    assert text_files.translated(page, ".md") == as_text != page


@pytest.mark.parametrize(
    "marked",
    [
        "{{< mark >}}@{{< /mark >}}",
        "<Badge onClick={() => go()}>@</Badge>",
        "{% if a %}@{% endif %}",
        '[@]({{< ref "a b.md" >}})',
        "[@](a.md){ .button }",
        "<Badge>_@_</Badge>",
        "==@==",
    ],
)
def test_a_pair_follows_its_words(marked):
    german = {"This is important for you.": "Das ist für Sie wichtig.", "important": "wichtig"}
    result = translated(german.get, f"This is {marked} for you.".replace("@", "important"))
    assert result.text == f"Das ist für Sie {marked}.".replace("@", "wichtig")


def test_a_tag_on_its_own_line_may_be_a_word_of_a_wrapped_sentence():
    model = FakeModel(shouting)
    model.translate("See the\n{{< term pod >}}\nfor more.\n{{< figure >}}\nIt is red.", "markdown")
    assert model.seen == ["See the X1 for more.", "It is red."]


@pytest.mark.parametrize(
    "text",
    [
        "import the data from the shop",
        "export default settings to a file",
        "!!! do not go on",
        "go \\[see below\\] and \\(maybe\\)",
        "is a < b and c <= 3 {",
    ],
)
def test_words_that_only_look_like_syntax_are_translated(text):
    assert translated(shouting, text).text.replace("\\", "") == text.upper().replace("\\", "")


@pytest.mark.parametrize(
    ("output", "written"),
    [
        ("a {b} <3", "a \\{b} &lt;3"),
        ("{{< go >}}", "\\{\\{< go >}}"),
        ("{% go %}", "\\{% go %}"),
        ("!!! note", "\\!!! note"),
        (":::tip", "&#58;::tip"),
        ("/// note", "&#47;// note"),
        ("import a from 'b'", "&#105;mport a from 'b'"),
        ("a ++b++ ==c==", "a \\++b++ &#61;=c=="),
    ],
)
def test_what_the_model_writes_cannot_become_syntax(output, written):
    result = translated(lambda _: output, "May")
    assert (result.text, codes(result)) == (written, [])


def test_a_sign_is_not_escaped_in_a_text_that_has_it_bare():
    assert translated(lambda _: "Ich <3 es :-{", "I <3 it").text == "Ich <3 es :-{"


def test_a_parameter_cannot_be_ended_by_its_translation():
    result = translated(lambda _: 'Die "Tür" >}}', '{{< figure caption="The door" alt=Door >}}')
    assert result.text == '{{< figure caption="Die “Tür” ›))" alt="Die “Tür” ›))" >}}'


def test_a_component_that_is_to_be_ignored_is_kept():
    result = translated(shouting, "Go <Brand>on</Brand>", ignore_tags=frozenset({"Brand"}))
    assert result.text == "GO <Brand>on</Brand>"


def test_segments_have_the_tags_and_lines_of_the_source():
    page = '{{< figure\n  src="a"\n>}}\n\nSee {{< x >}} and λόγος.'
    (segment,) = translated(shouting, page).segments
    assert (segment.source, segment.text) == (page[26:], "SEE {{< x >}} AND λόγος.")
    assert [warning.line for warning in segment.warnings] == [5]


@pytest.mark.parametrize("output", [":::tip", "{{< go", "## Mai"])
def test_a_page_whose_structure_changed_all_the_same_gets_a_warning(output, monkeypatch):
    monkeypatch.setattr(block, "parses_alike", lambda *_: True)
    monkeypatch.setattr(
        block.escaping, "dialect", lambda *_: block.escaping.markup.XML._replace(escape=str)
    )
    page = "Yes\n\n{{< a >}}\n\nMay\n\nGo >}}\n\nNo"
    result = translated(lambda text: output if text == "May" else text, page)
    (line,) = [each.line for each in result.warnings if each.code == "structure_changed"]
    assert line == 5


def test_parsing_in_slices_changes_nothing(monkeypatch):
    closed = [each for each in DOCUMENTS if each.count("```") % 2 == 0 and "port " not in each]
    text = "\n\n***\n\n".join(closed).replace("@", "Go on")
    whole = translated(shouting, text)
    assert not whole.warnings
    for size in (3, 7, 16):
        monkeypatch.setattr(parser, "_LINES_IN_A_ROUND", size)
        assert translated(shouting, text) == whole


BITS = [
    "red", "House", "is open.", " ", " ", "\n", "\n", "\n\n", "\r\n", "    ", "\t", "*", "`", "```",
    "[", "](/a)", "> ", "- ", "# ", ": ", "|", "\n|-|-|\n", "<div>", "</div>", "\\", "{", "}",
    "{{< a >}}", "{{< /a >}}", '{{< b title="red" >}}', "{% if a %}", "{% endif %}", "{{ a }}",
    "<A>", "</A>", "<Tab b={c}>", "</Tab>", '!!! note "red"', ":::tip ", "///", "{ #a }", "\\[",
    "\\]", "$$", "==", "import a from 'b'", "\U00100000", "{ref}", "<!--", "-->", '"',
]  # fmt: skip


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(BITS), max_size=25).map("".join),
    st.sampled_from(["markdown", "mdx"]),
    st.randoms(use_true_random=False),
)
def test_no_model_changes_a_template_tag(document, format, rng):
    def hostile(sentence):
        words = sentence.upper().split() + rng.sample(["{{", "{%", "}", "<", ":::", "!!!", '"'], 1)
        return " ".join(rng.sample(words, rng.randint(1, len(words))))

    assert translated(str, document, format).text == document
    output = translated(hostile, document, format).text
    for tag in ("{{< a >}}", "{{< /a >}}", "{% if a %}", "{% endif %}", "<Tab b={c}>"):
        assert output.count(tag) >= document.count(tag) or f"\\{tag}" in document

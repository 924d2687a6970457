"""What a page is limited by and charged for, and how far a file with too much text is read."""

import base64
import io
import random
import re
import threading
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.bundle.errors import TooLarge
from ct2serve.formats import xml_tree
from ct2serve.formats.document import RecordOptions, TooMuchText
from ct2serve.text import stopping
from ct2serve.text.readers.markdown import parser
from support.fake_model import FakeModel
from support.text_files import read, translated, translated_bytes

PICTURE = "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(300_000)).decode()
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en"><body>{}</body></html>'


def book(*bodies):
    items = "".join(
        f'<item href="{number}.xhtml" media-type="application/xhtml+xml"/>'
        for number in range(len(bodies))
    )
    with zipfile.ZipFile(output := io.BytesIO(), "w") as package:
        package.writestr(
            "META-INF/container.xml",
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfile full-path="book.opf"/></container>',
        )
        package.writestr(
            "book.opf", f'<package xmlns="http://www.idpf.org/2007/opf">{items}</package>'
        )
        for number, body in enumerate(bodies):
            package.writestr(f"{number}.xhtml", XHTML.format(body))
    return output.getvalue()


CONTAINERS = {
    "html": (".html", str),
    "xhtml": (".xml", XHTML.format),
    "markdown": (".md", str),
    "mdx": (".mdx", str),
    "epub": (".epub", book),
}
BODIES = {
    "tags": ('<p class="lead">A <a href="/red-dog">red</a> <b>dog</b>.</p>', "A red dog."),
    "layout": ("<div>\r\n  <p> A red\r\n    dog. </p>\r\n  <p>Yes</p>\r\n</div>", "A red dog.Yes"),
    "references": ("<p>R&amp;D&#160;now</p>", "R&D now"),
    "comment": ("<p>A dog.<!-- Ask the cook. --></p>", "A dog."),
    "script": ("<script>var dog = 1;</script>\n<style>p, b</style>\n<p>A dog.</p>", "A dog."),
    "code": ("<pre><b>run</b> it</pre>\n<p>Run.<code>ls</code></p>", "Run."),
    "kept": ('<p><span translate="no">Acme <b>One</b></span>Yes</p>', "Yes"),
    "attributes": ('<p title="A hint"><img alt="A dog" id="dog"/></p>', "A hintA dog"),
    "picture": (f'<p>A dog.<img src="{PICTURE}"/></p>', "A dog."),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("body", BODIES)
def test_the_same_markup_counts_as_its_text_in_every_container(container, body):
    (suffix, wrap), (markup, text) = CONTAINERS[container], BODIES[body]
    assert read(wrap(markup), suffix, text_limit=len(text)).characters == len(text)
    with pytest.raises(TooMuchText):
        read(wrap(markup), suffix, text_limit=len(text) - 1)


@pytest.mark.parametrize(
    ("suffix", "page", "text"),
    [
        (".md", '# A **red** [dog](/dog "Rex")\n\n```sh\nls -l\n```\n', "A red dogRex"),
        (".md", "- One\n- Two\n\n| Three |\n|---|\n| Four |\n", "OneTwoThreeFour"),
        (".md", '![A dog][1]\n\n[1]: /dog.png "Rex"\n', "A dogRex"),
        (".md", "---\nlayout: wide\ntitle: A dog\n---\nYes\n", "A dogYes"),
        (".md", '{{< figure src="dog.png" caption="Dog" >}}\n', '"Dog"'),
        (".md", "`<!--`These words are shown.`-->`", "These words are shown."),
        (".mdx", "import Dog from './dog';\n\n<Dog size={3}>A dog.</Dog>\n", "A dog."),
        (".xml", '<r id="1">\n <t>One</t>\n <style>Two</style><!-- No -->\n</r>', "OneTwo"),
        (".xml", "<r><![CDATA[A dog.]]></r>", "A dog."),
        (".html", "<div><code>ls</div>These words are shown.</code>", "These words are shown."),
        (".html", "<p><code><p><div></div></p>These words.</code></p>", "These words."),
    ],
)
def test_a_format_counts_what_a_reader_sees(suffix, page, text):
    assert read(page, suffix).characters == len(text)


def test_parts_of_a_page_that_are_skipped_do_not_count():
    page = "---\ntitle: A dog\n---\nThe body.\n"
    assert read(page, ".md", records=RecordOptions(skip=("body",))).characters == len("A dog")
    assert read(page, ".md", records=RecordOptions(skip=("title",))).characters == len("The body.")


PIECES = (
    "<p>", "</p>", "<div>", "</div>", "<code>", "</code>", "<pre>", "</pre>", "<script>",
    "</script>", "<svg>", "</svg>", "<li>", "<!--", "-->", '<b translate="no">', "</b>", "<sup>",
    '<i lang="fr">', "</i>", '<img alt="', '">', "`", "```", "\n", "\n\n", "    ", "[", "]", "![",
    "](/a)", '](/a "', '")', "]: /a ", '"', "*", "{{< a ", ">}}", "<A ", "/>", "{", "}", "$", "|",
)  # fmt: skip


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.none(), max_size=12), st.sampled_from("hmx"))
def test_no_word_reaches_the_model_without_being_counted(pieces, kind):
    words = (letter * 60 for letter in "abcdefghijkl")
    page = "".join(piece or f"{next(words)} " for piece in pieces)
    document = read(page, {"h": ".html", "m": ".md", "x": ".mdx"}[kind])
    (model := FakeModel()).translate_unit(document.units[0], translate_attributes=True)
    assert document.characters >= 60 * len(set(re.findall(r"([a-l])\1{59}", " ".join(model.seen))))


def test_a_link_that_a_later_definition_turns_into_text_is_counted():
    address = "-".join(["many", "words"] * 50)
    page = f"[a [b]]({address})" + "\n" * 5000 + "[b]: /b\n"
    assert read(page, ".md").characters >= len(address)


@pytest.mark.parametrize(
    ("suffix", "page"),
    [
        (".html", '<p>See <img alt="A dog" src="@"> here.</p><p style="background:url(@)">'),
        (".xml", XHTML.format('<p>See <img alt="A dog" src="@"/> here.</p>')),
        (".xml", "<r><logo>@</logo><t>See @ here.</t></r>"),
        (".md", "See ![A dog](@) here, or data://0 and ![][1].\r\n\r\n[1]: <@>\r\n"),
        (".mdx", 'See <Picture alt="A dog" src="@" /> here.\n'),
    ],
)
def test_a_picture_is_set_aside_and_comes_back_unchanged(suffix, page):
    with_picture = page.replace("@", PICTURE)
    (unit,) = read(with_picture, suffix, text_limit=100).units
    assert len(unit.text) < 200
    expected = translated(page.replace("@", "https://a.org/b"), suffix)
    assert "SEE" in expected
    assert translated(with_picture, suffix) == expected.replace("https://a.org/b", PICTURE)


def test_a_picture_in_a_book_comes_back_unchanged():
    output = translated_bytes(book(f'<p>A dog.<img src="{PICTURE}"/></p>'), ".epub")
    chapter = zipfile.ZipFile(io.BytesIO(output)).read("0.xhtml").decode()
    assert f'<p>A DOG.<img src="{PICTURE}"/></p>' in chapter


def test_a_translation_cannot_multiply_a_picture():
    document = read(f'<img src="{PICTURE}">', ".html")
    document.write([document.units[0].text * 3], output := io.BytesIO())
    assert output.getvalue().decode().count(PICTURE) == 1


def test_a_book_of_mere_markup_has_a_limit_of_its_own():
    with pytest.raises(TooLarge, match="1,000 characters with their markup"):
        read(book(*["<br/>" * 100] * 3), ".epub", max_characters=100)


ENTRIES = {
    "xliff 1": (
        ".xlf",
        '<xliff version="1.2"><file><body><group>{}</group></body></file></xliff>',
        '<trans-unit id="a"><source>Ten signs.</source></trans-unit>',
    ),
    "xliff 2": (
        ".xml",
        '<xliff version="2.0" srcLang="en"><file>{}</file></xliff>',
        '<unit id="a"><segment><source>Ten signs.</source></segment></unit>',
    ),
    "resx": (".resx", "<root>{}</root>", '<data name="a"><value>Ten signs.</value></data>'),
    "android": (".xml", "<resources>{}</resources>", '<string name="a">Ten signs.</string>'),
    "android array": (
        ".xml",
        '<resources><string-array name="a">{}</string-array></resources>',
        "<item>Ten signs.</item>",
    ),
    "xml": (".xml", "<a><b>{}</b></a>", "<c>Ten signs.</c>"),
}


@pytest.mark.parametrize("kind", ENTRIES)
def test_no_element_is_read_past_the_limit(kind, monkeypatch):
    suffix, frame, entry = ENTRIES[kind]
    offsets, next_tag = [], xml_tree.next_xml_tag
    monkeypatch.setattr(
        xml_tree, "next_xml_tag", lambda text, at: offsets.append(at) or next_tag(text, at)
    )
    with pytest.raises(TooMuchText):
        read(frame.format(entry * 100), suffix, text_limit=100)
    assert max(offsets) < len(frame) + 11 * len(entry)


def test_markdown_is_parsed_no_further_than_the_limit(monkeypatch):
    monkeypatch.setattr(parser, "_LINES_IN_A_ROUND", 100)
    parsed, parse = [], parser.block_tokens
    monkeypatch.setattr(parser, "block_tokens", lambda *a: parsed.append(a[0]) or parse(*a))
    with pytest.raises(TooMuchText):
        read("Ten signs.\n\n" * 1000, ".md", text_limit=100)
    assert len(parsed) == 1


def test_a_well_formed_file_that_nests_too_deep_is_refused():
    with pytest.raises(Exception, match=r"Line 2 .* 256 elements"):
        read("<a>" * 256 + "\n<a></a>" + "</a>" * 256, ".xml")
    assert read("<a>" * 256 + "A dog.<a/>" + "</a>" * 256, ".xml").characters == 6


class CountedStop(threading.Event):
    checks = 0

    def is_set(self):
        self.checks += 1
        return False


@pytest.mark.parametrize(
    ("suffix", "frame", "piece"),
    [
        (".html", "{}", "<br>"),
        (".html", "{}", "&amp;"),
        (".html", "<p {}>", "a=b "),
        (".xml", "<r>{}</r>", "<a/>"),
        (".resx", '<root><data name="a">{}</data></root>', "&amp;"),
        (".xml", '<resources><string name="a">{}</string></resources>', "a "),
        (".mdx", "<A {}/>", 'a="b" '),
        (".md", "+++\n{}+++\n", 'a="b"\n'),
    ],
)
def test_a_cancel_is_heard_inside_one_long_part(suffix, frame, piece):
    stopping.run_until(stop := CountedStop(), lambda: read(frame.format(piece * 500), suffix))
    assert stop.checks >= 500

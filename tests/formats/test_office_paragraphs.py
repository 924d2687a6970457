"""How a paragraph becomes units, and how its formatting and marks follow the translation."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.unit import Code, Pair, Role
from support import text_files
from support.fake_model import FakeModel, shouting
from support.office_reading import census, local, paragraphs, parts, read, translated, tree, written
from support.office_samples import bare_docx, bare_odt, book_file, field, run

BOLD = "<w:b/>"
RAISED = '<w:vertAlign w:val="superscript"/>'
NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
PICTURE = "<w:r><w:drawing/></w:r>"
TAB = "<w:r><w:tab/></w:r>"
START, END = (f'<w:bookmark{edge} w:id="1"/>' for edge in ("Start", "End"))


def link(content):
    return f'<w:hyperlink r:id="rId1">{content}</w:hyperlink>'


def texts(data, suffix):
    return [text_files.sketch(unit.content) for unit in read(data, suffix).units]


def word_xml(paragraph, *translations):
    document = read(bare_docx(paragraph), ".docx", target="und")
    return parts(written(document, translations))["word/document.xml"]


def sketch(xml):
    """A Word paragraph in short: *bold*, [a link], and the names of other things in braces."""

    def pieces(element):
        name = local(element)
        if name == "t":
            yield (
                f"*{element.text}*" if element.find("../{*}rPr/{*}b") is not None else element.text
            )
        elif name in ("r", "p", "hyperlink"):
            inner = "".join(piece for child in element for piece in pieces(child))
            yield f"[{inner}]" if name == "hyperlink" else inner
        elif name != "rPr":
            yield f"{{{name}}}"

    return "".join(pieces(tree(xml).find(".//{*}p")))


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (
            run("The ho") + "<w:proofErr/>" + run("use is ", "<w:noProof/>") + run("old."),
            ["The house is old."],
        ),
        (run("Ho", '<w:spacing w:val="-2"/>') + run("use", '<w:spacing w:val="3"/>'), ["House"]),
        (
            run("It is a ") + run("re", BOLD) + run("d", BOLD) + run(" car."),
            ["It is a [1 red] car."],
        ),
        (run("All of it is bold.", BOLD), ["All of it is bold."]),
        (run("Fish &amp; chips &lt;3"), ["Fish & chips <3"]),
        (run("Fish &amp; the ") + run("chips", BOLD), ["Fish & the [1 chips]"]),
        (START + PICTURE + link(run(" Our home ")) + END + NOTE, ["Our home"]),
        (run("Name") + TAB + run("Age    Town"), ["Name", "Age", "Town"]),
        (run("The dog") + NOTE + run(" barks."), ["The dog{1 note} barks."]),
        (run("Drink H") + run("2", RAISED) + run("O now."), ["Drink H{1 note}O now."]),
        (run("car") + "<w:r><w:softHyphen/></w:r>" + run("pet"), ["carpet"]),
        (run("By ") + field("MERGEFIELD Name", run("«Name»")), ["By {1 word}"]),
        (run("See ") + field(" ref _Ref1", run("the map")), ["See [1 the map]"]),
        (link(run("First part") + TAB + field("PAGEREF a", run("3"))), ["First part"]),
        (run("If ") + "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>", ["If {1 word}"]),
        (
            run("A ") + "<w:del><w:r><w:delText>big</w:delText></w:r></w:del>"
            f"<w:ins>{run('small')}</w:ins>" + run(" dog"),
            ["A {1 mark}[2 small] dog"],
        ),
        (
            run("In ") + f"<w:smartTag><w:smartTagPr/>{run('Paris')}</w:smartTag>" + run(" now"),
            ["In [1 Paris] now"],
        ),
        (run("See ") + link(run("this")), ["See [1@ this]"]),
        (link(run("Home")) + link(run("Help")), ["[1@ Home][2@ Help]"]),
        (run("A") + TAB + run("R1") + TAB + run("犬"), ["A", "R1", "犬"]),
        (run("A ") + run("very long warning", BOLD), ["A [1 very long warning]"]),
        (run("12.5 %") + PICTURE, []),
    ],
)
def test_units_of_a_word_paragraph(paragraph, expected):
    assert texts(bare_docx(paragraph), ".docx") == expected


SENTENCE = run("The ") + run("red", BOLD) + run(" dog") + NOTE + run(" has ") + PICTURE
SENTENCE += run(" at ") + link(run("home")) + run(".")


def test_marks_follow_their_words():
    translation = (
        *("Zu ", Pair("Hause", index=4), " hat ", Code(Role.PICTURE, index=3), " der "),
        *(Pair("rote", index=1), " Hund\0", Code(Role.NOTE, index=2), " & <e."),
    )
    assert sketch(word_xml(SENTENCE, translation)) == (
        "Zu [Hause] hat {drawing} der *rote* Hund{footnoteReference} & <e."
    )


def test_a_paragraph_whose_translation_has_no_words_stays():
    assert sketch(word_xml(SENTENCE, "")) == (
        "The *red* dog{footnoteReference} has {drawing} at [home]."
    )


def test_a_link_keeps_words_when_a_glossary_term_reaches_into_it():
    document = read(bare_docx(run("Try Acme ") + link(run("Cloud")) + run(" now.")), ".docx")
    glossary = Glossary({"Acme Cloud": "Acme-Wolke"})
    result = FakeModel(shouting).translate_unit(document.units[0], glossary=glossary)
    xml = parts(written(document, [result.content]))["word/document.xml"]
    assert sketch(xml) == "TRY [Acme-Wolke] NOW."


def test_a_range_follows_its_words():
    xml = word_xml(
        run("A ") + START + run("red") + END + run(" car"), ("Une auto ", Pair("rouge", index=1))
    )
    assert sketch(xml) == "Une auto {bookmarkStart}rouge{bookmarkEnd}"


def test_a_range_never_ends_before_it_starts():
    paragraph = run("A ") + START + run("red ") + link(run("car") + END) + run(" here")
    start, end = Code(Role.MARK, index=1), Code(Role.MARK, index=3)
    xml = word_xml(paragraph, ("Une ", Pair(("auto", end), index=2), " ", start, "rouge"))
    assert sketch(xml) == "Une [auto{bookmarkStart}] {bookmarkEnd}rouge"


def test_words_outside_every_link_get_a_run():
    xml = word_xml(
        link(run("Log ")) + link(run("in")), (Pair("Melde", index=1), " dich ", Pair("an", index=2))
    )
    assert sketch(xml) == "[Melde] dich [an]"


def test_a_field_that_goes_on_in_the_next_paragraph_keeps_its_order():
    opening = field("TOC", "|").partition("|")[0]
    xml = word_xml(run("Before") + opening + run("Inside"), "Vor", "Innen")
    assert sketch(xml) == "Vor{fldChar}{instrText}{fldChar}Innen"


WORDS = ["eins", "zwei", "X1", "X2", "7341", "&amp;", "<", "&", "</g>", "\U00100000", "."]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_no_answer_of_a_model_loses_anything(answer):
    paragraph = SENTENCE + run(" See ") + field("REF a", run("the ") + run("map", BOLD))
    before = parts(bare_docx(paragraph))["word/document.xml"]
    document = read(bare_docx(paragraph), ".docx", target="und")
    result = FakeModel(lambda _: " ".join(answer)).translate_unit(document.units[0])
    after = parts(written(document, [result.content]))["word/document.xml"]
    assert census(after) == census(before)
    assert all(local(e) in ("t", "instrText") for e in tree(after).iter() if e.text)
    assert not any(element.tail for element in tree(after).iter())
    assert paragraphs(after)[0].replace("REF a", "").split() == result.text.split()


def odf_style(name, properties):
    return (
        f'<style:style style:name="{name}" style:family="text">'
        f"<style:text-properties {properties}/></style:style>"
    )


def span(name, content):
    return f'<text:span text:style-name="{name}">{content}</text:span>'


ODF_STYLES = (
    odf_style("edit", 'officeooo:rsid="01"')
    + odf_style("bold", 'fo:font-weight="bold"')
    + odf_style("bold2", 'fo:font-weight="bold" officeooo:rsid="02"')
    + odf_style("big", 'fo:font-size="20pt"')
    + odf_style("up", 'style:text-position="super 58%"')
)


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (f"The ho{span('edit', 'use')} is\n   old.", ["The house is old."]),
        (f"A {span('bold', 're')}{span('bold2', 'd')} car", ["A [1 red] car"]),
        (
            span("big", "It is a ") + span("bold", "red") + span("big", " car."),
            ["It is a [1 red] car."],
        ),
        (f"Ten m{span('up', '2')} of grass", ["Ten m{1 note} of grass"]),
        ('One<text:s/>dog<text:s text:c="5"/>Two<text:tab/>Cats', ["One dog", "Two", "Cats"]),
        ("Sent on <text:date>May 5</text:date>.", ["Sent on {1 word}."]),
        (
            'A <text:bookmark-start text:name="b"/>red<text:bookmark-end text:name="b"/> car',
            ["A [1 red] car"],
        ),
    ],
)
def test_units_of_an_opendocument_paragraph(paragraph, expected):
    assert texts(bare_odt(paragraph, ODF_STYLES), ".odt") == expected


def test_opendocument_gives_new_words_the_commonest_span():
    paragraph = span("big", "It is a ") + span("bold", "red") + span("big", " car.")
    document = read(bare_odt(paragraph, ODF_STYLES), ".odt")
    xml = parts(written(document, [("Une auto ", Pair("rouge", index=1), ".")]))[
        "content.xml"
    ].decode()
    assert span("big", "Une auto ") + span("bold", "rouge") + span("big", ".") in xml


def test_opendocument_keeps_leading_and_double_spaces():
    document = read(bare_odt("<text:s/>One. <text:s/>Two."), ".odt")
    assert [unit.text for unit in document.units] == ["One.  Two."]
    xml = parts(written(document, ["Eins.  Zwei."]))["content.xml"]
    assert b"<text:p><text:s/>Eins. <text:s/>Zwei.</text:p>" in xml


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<div>Before<p>Inside\n   it</p>After</div>", ["Before", "Inside it", "After"]),
        ("<p>Run <code>make</code> now.</p>", ["Run X1 now."]),
        ('<p translate="no">Acme</p><script>let a</script><svg><text>Hi</text></svg>', []),
        ('<p>Let <m:math xmlns:m="urn:m"><m:mi>sin</m:mi></m:math> grow.</p>', ["Let X1 grow."]),
        ('<p>The dog<a epub:type="noteref" href="#n">12</a> barks.</p>', ["The dog barks.", "dog"]),
        ('<p>A <span id="page4"/>dog</p>', ["A dog", "dog"]),
        ('<a href="a"><p>A card</p></a>', ["A card"]),
    ],
)
def test_what_the_model_reads_of_a_chapter(body, expected):
    model = FakeModel()
    model.translate_unit(read(book_file(body), ".epub").units[1])
    assert model.seen == ["First chapter", *expected]


def test_empty_elements_of_a_chapter_are_written_so_that_html_readers_understand_them():
    xml = parts(translated(book_file('<p><a id="top"/>Hello<br/></p>'), ".epub"))
    assert b'<p><a id="top"></a>HELLO<br/></p>' in xml["book/chapter 1.xhtml"]

"""Android resources, XLIFF, other XML, and what an HTML page declares."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.text.unit import Pair
from support.programs import program
from support.text_files import awkward, read, sketch, translated, written

ANDROID = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- A comment -->
    <string name="key" translatable="false">green apple</string>
    <string name="busy">You can\'t open \"%1$s\" now.\nWait.</string>
    <string name="same">@string/busy</string>
    <string name="bold">Press <b>Save</b> for <xliff:g id="a">%1$s brand</xliff:g>.</string>
    <string name="quoted">"Two spaces "</string>
    <string name="page"><![CDATA[<i>Fish</i> & chips]]></string>
    <plurals name="files">
        <item quantity="one">%d file</item>
        <item quantity="other">%d files</item>
    </plurals>
    <string-array name="sizes"><item>Small</item><item>@string/busy</item></string-array>
    <style name="theme"><item name="android:textStyle">bold</item></style>
</resources>
"""
REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
REVIEW_2 = 'state="translated" subState="ct2serve:needs-review"'


def android(value):
    return f'<resources><string name="a">{value}</string></resources>'


def xliff1(unit, language=' target-language="de"', attributes=""):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="a" source-language="en"{language}><body>\n'
        f'<trans-unit id="1"{attributes}>{unit}</trans-unit></body></file></xliff>\n'
    )


def xliff2(segments, language="de", attributes=""):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" '
        f'srcLang="en" trgLang="{language}">\n'
        f'<file id="f"><unit id="u"{attributes}>{segments}</unit></file></xliff>\n'
    )


def test_an_attribute_is_decoded_by_the_rules_of_xml():
    strings = f'<resources><string name="&#{"0" * 5000}97;&#150;&amp;">Hello</string></resources>'
    assert read(strings, ".xml").units[0].key == ("a\x96&",)


def test_markup_at_the_limit_of_depth_can_come_back_unchanged():
    strings = android("<b>Hello " * 254 + "</b>" * 254)
    assert translated(strings, ".xml", str) == strings
    source = '<g id="1">Hello ' * 250 + "</g>" * 250
    assert translated(xliff1(f"<source>{source}</source>"), ".xlf", str).count(source) == 2


def test_halves_inside_many_elements_do_not_nest_without_limit():
    starts = "".join(f'<bx id="{number}"/>' for number in range(8))
    ends = "".join(f'<ex id="{number}"/>' for number in reversed(range(8)))
    source = f'<g id="g">{starts}' * 100 + "Hello" + f"{ends}</g>" * 100
    file = xliff1(f"<source>{source}</source>")
    (unit,) = read(file, ".xlf").units
    assert unit.text == "Hello"
    assert f"<target {REVIEW}>{source}</target>" in written(file, ".xlf", unit.content)


def test_halves_make_a_pair_after_some_that_are_never_closed():
    isolated = "".join(f'<bx id="{number}"/>' for number in range(9))
    source = f'<source>{isolated}Press <bx id="b"/>Save<ex id="b"/></source>'
    assert sketch(read(xliff1(source), ".xlf").units[0].content).endswith("Press [Save]")


def test_android_changes_only_its_texts():
    expected = ANDROID.replace("%d files", "%d FILES").replace("%d file", "%d FILE")
    for words in (
        r"You can\'t open",
        "now",
        "Wait",
        "Press",
        "Save",
        " for ",
        "Two spaces",
        "Fish",
        "chips",
        "Small",
    ):
        expected = expected.replace(words, words.upper())
    assert translated(ANDROID, ".xml") == expected
    assert read(ANDROID, ".xml").units[4].location == "key files.one"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("\n  Two\n  lines ", "Two lines"),
        (r"It\'s \u00e9\ud83d\ude00 &lt;b> a\\b", "It's é😀 <b> a\\b"),
        ('"It\'s  here " now', "It's  here  now"),
        (r"\@home\u0020", "@home "),
    ],
)
def test_android_text_is_read_as_android_shows_it(value, text):
    assert read(android(value), ".xml").units[0].text == text


@pytest.mark.parametrize(
    ("value", "new", "expected"),
    [
        ("Door", 'L\'"a" <&>\\\n', r"L\'\"a\" &lt;&amp;&gt;\\\n"),
        ("Door", "@a  b ", r"\@a \u0020b\u0020"),
        ("Door", "?", r"\?"),
        ("%1$d percent of %2$s", "%1$d % de %2$s", "%1$d %% de %2$s"),
        ("Ten percent", "10 %", "10 %"),
        ("<![CDATA[Door]]>", "l'a ]]>", r"<![CDATA[l\'a ]]]]><![CDATA[>]]>"),
        ("<b>A</b>", (Pair("l'a", "<b>", "</b>"), " &"), r"<b>l\'a</b> &amp;"),
    ],
)
def test_android_escapes_a_translation(value, new, expected):
    assert written(android(value), ".xml", new) == android(expected)


def test_a_typed_tag_may_hold_a_code():
    value = r"Open &lt;a href=\"<xliff:g>%1$s</xliff:g>\"&gt;the door&lt;/a&gt; now"
    expected = value.replace("Open", "OPEN").replace("the door", "THE DOOR").replace("now", "NOW")
    assert translated(android(value), ".xml") == android(expected)


def test_aapt2_compiles_the_translation(tmp_path):
    (values := tmp_path / "values").mkdir()
    (values / "strings.xml").write_text(translated(ANDROID, ".xml", awkward), "utf-8")
    subprocess.run(
        [program("aapt2"), "compile", "-o", tmp_path, values / "strings.xml"], check=True
    )


@pytest.mark.parametrize(
    "target",
    [
        "",
        "\n <target/>",
        "\n <target> </target>",
        '\n <target state="new">Door</target>',
        "\n <target state='needs-translation' ></target>",
    ],
)
def test_xliff_1_fills_a_target_and_marks_it(target):
    output = translated(xliff1(f"\n <source>Door</source>{target}\n <note>A</note>"), ".xlf")
    expected = f"\n <source>Door</source>\n <target {REVIEW}>DOOR</target>\n <note>A</note>"
    assert output.replace("'", '"').replace('" >', '">') == xliff1(expected)


@pytest.mark.parametrize(
    "text",
    [
        xliff1("<source>Door</source><target>Tür</target>"),
        xliff1('<source>Door</source><target state="new">Tür</target>'),
        xliff1("<source>Hotel</source><target>Hotel</target>"),
        xliff1('<source>Door</source><target state="final"/>'),
        xliff1("<source>Door</source>", attributes=' translate="no"'),
        xliff2("<segment><source>Door</source><target>Tür</target></segment>", "de-AT"),
        xliff2("<segment><source>Door</source></segment>", attributes=' translate="no"'),
        xliff2("<ignorable><source>Door</source></ignorable>"),
    ],
)
def test_xliff_keeps_what_a_person_wrote_or_locked(text):
    assert translated(text, ".xlf") == text


@pytest.mark.parametrize(
    "source",
    [
        'OPEN <g id="1">THE DOOR</g> FOR <x id="2"/> &amp; GO.',
        'OPEN <bpt id="1">&lt;b></bpt>THE DOOR<ept id="1">&lt;/b></ept> <ph id="2">name</ph>.',
        'OPEN <mrk mtype="protected">Big Ben</mrk> NOW.',
        'OPEN <bx id="1"/>THE <g id="2">OLD<ex id="1"/> DOOR</g> <it id="3" pos="open">a</it>.',
        '{N, plural, one {A DOOR} other {<x id="INTERPOLATION"/> DOORS}}',
        "<![CDATA[OPEN <b>THE DOOR</b>.]]>",
    ],
)
def test_xliff_inline_codes_come_back(source):
    lower = re.sub(r"\b(?:OPEN|THE|DOORS?|FOR|GO|NOW|OLD)\b", lambda word: word[0].lower(), source)
    output = translated(xliff1(f"<source>{lower}</source>"), ".xlf")
    assert output == xliff1(f"<source>{lower}</source><target {REVIEW}>{source}</target>")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            'A <bpt id="1">b</bpt>door<ept id="1">b</ept> <ph id="2">%s</ph>',
            "A [door] {ordered}",
        ),
        ('A <x id="START_LINK"/>door<x id="CLOSE_LINK"/> <x id="PH"/>', "A [door] {word}"),
        ('See <mrk mtype="protected">Big Ben</mrk>', "See {word}"),
        ("The old\n     door\nThe wall", "The old door\nThe wall"),
    ],
)
def test_xliff_gives_the_pipeline_whole_sentences(source, text):
    assert sketch(read(xliff1(f"<source>{source}</source>"), ".xlf").units[0].content) == text


def test_xliff_1_follows_the_segmented_source():
    marks = '<mrk mtype="seg" mid="1">Go.</mrk> <mrk mtype="seg" mid="2">Stop.</mrk>'
    unit = f"<source>Go. Stop.</source><seg-source>{marks}</seg-source>"
    target = marks.replace("Go", "GO").replace("Stop", "STOP")
    assert translated(xliff1(unit), ".xlf") == xliff1(f"{unit}<target {REVIEW}>{target}</target>")


def test_xliff_2_marks_the_segment_and_follows_a_range_over_segments():
    first, second = 'Go <sm id="m" translate="no"/>far.', 'Away<em startRef="m"/> now.'
    text = xliff2("".join(f"<segment><source>{s}</source></segment>" for s in (first, second)))
    expected = "".join(
        f"<segment {REVIEW_2}><source>{source}</source><target>{target}</target></segment>"
        for source, target in [
            (first, first.replace("Go", "GO")),
            (second, second.replace("now", "NOW")),
        ]
    )
    assert translated(text, ".xliff") == translated(text, ".xml") == xliff2(expected)


def test_xliff_for_another_language_is_translated_anew_with_a_warning():
    segment = '<segment{}><source>Door</source><target xml:lang="{}">{}</target></segment>'
    text = xliff2(segment.format("", "fr", "Porte"), "fr")
    assert translated(text, ".xlf") == xliff2(segment.format(f" {REVIEW_2}", "de", "DOOR"))
    assert [notice.code for notice, *_ in read(text, ".xlf").warnings] == [
        "other_language_replaced"
    ]


def test_xliff_with_keys_is_translated_from_its_targets():
    text = xliff1("<source>a.key</source><target>Door</target>", ' target-language="en"')
    assert translated(text, ".xlf") == xliff1(
        f"<source>a.key</source><target {REVIEW}>DOOR</target>"
    )


def test_xliff_with_no_target_language_gets_one():
    assert 'target-language="de"' in translated(xliff1("<source>Door</source>", ""), ".xlf")


def test_other_xml_names_its_new_language_and_encoding():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<a xml:lang="en"><b c="d">Café</b></a>'
    expected = '<?xml version="1.0" encoding="UTF-8"?>\n<a xml:lang="de"><b c="d">CAFÉ</b></a>'
    assert translated(text.encode("latin-1"), ".xml", encoding="latin-1") == expected


@pytest.mark.parametrize("body", [android("Open &a30; and &secret; now"), "<a>Open &a30; now</a>"])
def test_entities_are_neither_expanded_nor_fetched(body, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    levels = "".join(f'<!ENTITY a{n + 1} "&a{n};&a{n};&a{n};">' for n in range(30))
    text = f'<!DOCTYPE a [<!ENTITY a0 "]>"><!ENTITY secret SYSTEM "{secret}">{levels}]>{body}'
    expected = text.replace("Open", "OPEN").replace(" and ", " AND ").replace(" now", " NOW")
    assert translated(text, ".xml") == expected


@pytest.mark.parametrize(
    "text", [ANDROID, xliff1("\n<source>Open\nthe door</source>\n"), "<a>\n<b>Door</b>\n</a>\n"]
)
def test_an_xml_file_gives_the_same_result_however_it_was_saved(text):
    expected = translated(text, ".xml", awkward)
    ElementTree.fromstring(expected)
    saved = "\ufeff" + text.rstrip().replace("\n", "\r\n")
    assert translated(saved, ".xml", awkward) == expected.rstrip().replace("\n", "\r\n")


def test_a_copy_of_android_resources_has_the_same_bytes():
    assert translated(ANDROID, ".xml", str) == ANDROID


@pytest.mark.parametrize(
    ("text", "suffix", "problem"),
    [
        ("<a>\n<b>\n</a>", ".xml", "Line 3 .* mismatched tag"),
        ("<a>Fish & chips</a>", ".xml", "Line 1 .* not well-formed"),
        ("<a>&nbsp;</a>", ".xml", "undefined entity"),
        ("", ".xml", "is empty"),
        ("<a>" * 300, ".xml", "256 elements"),
        ('<!DOCTYPE a [<!ENTITY b "c">', ".xml", "DOCTYPE"),
        ("<!DOCTYPE a <a>Hello</a>", ".xml", "Line 1 .* not well-formed"),
        pytest.param(f'<a b="&#{"9" * 5000};"/>', ".xml", "invalid character", id="long number"),
        (ANDROID, ".xlf", "Expected xliff"),
        (xliff1("<target/>"), ".xlf", "Line 3 .* no source"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, suffix, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, suffix)


@pytest.mark.parametrize(
    ("before", "after", "target"),
    [
        ("<HTML LANG=en-US>", "<HTML LANG=de>", "de"),
        ("<html class='lang=en'>", "<html lang=\"de\" class='lang=en'>", "de"),
        ('<html lang="en">', '<html dir="rtl" lang="ar">', "ar"),
        ('<html lang="he" dir="rtl">', '<html lang="de" dir="ltr">', "de"),
        ('<p lang="en"></p><p lang="fr"></p>', '<p lang="de"></p><p lang="fr"></p>', "de"),
        ("<!-- <html lang=en> -->", "<!-- <html lang=en> -->", "de"),
        (
            '<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">',
            '<meta http-equiv="Content-Type" content="text/html; charset=utf-8">',
            "de",
        ),
    ],
)
def test_a_page_declares_its_new_language(before, after, target):
    assert translated(before, ".html", target=target) == after


def test_a_page_has_its_attributes_translated():
    page = '<img src="door.png" alt="A door"><input type="submit" value="Send">'
    assert translated(page, ".html") == page.replace("A door", "A DOOR").replace("Send", "SEND")


def test_xhtml_is_translated_as_a_page():
    page = (
        '<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en"><head><script src="a.js"/>'
        '<title>Door</title></head><body><p>Open <code>ls</code></p><img alt="Wall"/></body></html>'
    )
    expected = page.replace('"en"', '"de"')
    for word in ("Door", "Open", "Wall"):
        expected = expected.replace(word, word.upper())
    assert translated(page, ".xhtml") == expected


def test_a_page_declares_the_encoding_in_which_it_is_written():
    page = '<meta charset="utf-8">\n<p>Hello\n<b>you</b></p>\n'
    expected = translated(page, ".html")
    assert translated(page.replace("utf-8", "ISO-8859-1"), ".html") == expected
    saved = "\ufeff" + page.replace("\n", "\r\n")
    assert translated(saved, ".HTML") == expected.replace("\n", "\r\n")

"""Subtitles and gettext catalogues."""

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats import parse_document
from support.fake_model import FakeModel, shouting

SRT = """1
00:00:01,000 --> 00:00:02,500
<i>The dog is in
the old house.</i>

2
00:00:03,000 --> 00:00:04,000 X1:5
{\\an8}- Who is it?
- Agent 7
"""
VTT = """WEBVTT a title

NOTE a remark
of two lines

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.000 align:left
<v Ann>Salt &amp; water
"""
PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Language: de\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#: app.py:3
#, python-format
msgctxt "menu"
msgid "Open \"%s\"\n"
msgstr ""

msgid "Close"
msgstr "Zu"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Old"
#~ msgstr ""
"""
HTML = '<meta charset="utf-8">\n<p>Hello\n<b>you</b></p>\n'


def translated(text, suffix, target="de"):
    document, model = parse_document(text, suffix, target), FakeModel(shouting)
    return document.render(
        [model.translate(t, format=document.format).text for t in document.texts]
    )


def test_a_cue_is_one_text_and_keeps_its_number_of_lines():
    assert parse_document(SRT, ".srt", "de").texts[0] == "<i>The dog is in the old house.</i>"
    expected = SRT.upper().replace("I>", "i>").replace("AN8", "an8")
    assert translated(SRT, ".srt") == expected


def test_webvtt_changes_only_in_its_cues():
    assert translated(VTT, ".vtt") == VTT.replace("Salt &amp; water", "SALT &amp; WATER")


def test_po_fills_only_what_is_empty():
    expected = (
        PO.replace('\\n"\nmsgstr ""', '\\n"\nmsgstr "OPEN \\"%s\\"\\n"')
        .replace('[0] ""', '[0] "%d FILE"')
        .replace('[1] ""', '[1] "%d FILES"')
    )
    assert translated(PO, ".po") == expected


def test_po_for_another_language_gets_its_header_and_plural_forms():
    output = translated(PO, ".po", "pl")
    assert '"Language: pl\\n"' in output and "nplurals=3" in output
    assert 'msgstr "CLOSE"' in output
    assert 'msgstr[0] "%d FILE"\nmsgstr[1] "%d FILES"\nmsgstr[2] "%d FILES"' in output


def test_a_page_declares_the_encoding_in_which_it_is_written():
    assert translated(HTML.replace("utf-8", "ISO-8859-1"), ".html") == translated(HTML, ".html")


@pytest.mark.parametrize(
    ("text", "suffix"), [(SRT, ".srt"), (VTT, ".vtt"), (PO, ".po"), (HTML, ".html")]
)
def test_a_file_from_windows_gives_the_same_result(text, suffix):
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert translated(saved, suffix.upper()) == translated(text, suffix).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "suffix", "problem"),
    [
        (SRT.replace("03,000 -->", "3 seconds -->"), ".srt", "Line 7 "),
        ("Just prose.", ".srt", "Line 1 "),
        (SRT, ".vtt", "WEBVTT"),
        (PO.replace('"Zu"', '"Zu'), ".po", "Line 14 "),
        (PO.replace('msgstr "Zu"', ""), ".po", "Line 16 "),
        ("", ".docx", "Expected one of"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, suffix, problem):
    with pytest.raises(BadRequest, match=problem):
        parse_document(text, suffix, "de")

""".NET's .resx."""

import pytest
from lxml import etree

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import RecordOptions
from support.text_files import awkward, read, sketch, translated, written

SUFFIX = ".resx"
DESIGNER = '<data name="&gt;&gt;ok.Parent"><value>main panel</value></data>'


def data(value, name="Text", comment="Title of the first screen"):
    inner = f"<value>{value}</value><comment>{comment}</comment>"
    return f'<data name="{name}" xml:space="preserve">{inner}</data>'


def resx(*parts):
    header = '<resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>'
    lines = ['<?xml version="1.0" encoding="utf-8"?>', "<root>", header, *parts, "</root>"]
    return "\n".join(lines)


@pytest.mark.parametrize(
    "layout",
    [
        data("{}"),
        data("<![CDATA[{}]]>"),
        data("  {}\n"),
        data("{}", "$this.Text"),
        data("{}", "Customer.Name"),
        '<data name="a">{}</data>',
        '<data name="a" type="System.String, mscorlib"><value>{}</value></data>',
    ],
)
def test_only_a_strings_value_changes(layout):
    source = resx(layout.format("Welcome to the shop"))
    assert translated(source, SUFFIX) == resx(layout.format("WELCOME TO THE SHOP"))


@pytest.mark.parametrize(
    "entry",
    [
        DESIGNER,
        '<data name="ok.Dock" type="System.Windows.Forms.DockStyle, x"><value>Fill</value></data>',
        '<data name="$this.Icon" mimetype="application/x"><value>door</value></data>',
        '<data name="a" type="System.Resources.ResXFileRef"><value>a;System.String</value></data>',
        '<metadata name="a"><value>the door</value></metadata>',
        '<data name="a"><value/></data><data name="b"/>',
        DESIGNER + data("Open folder", "ok.ImageKey"),
        DESIGNER + data("Ctrl+Enter", "ok.ShortcutKeyDisplayString"),
        data("~/About us", "LinkResource1.NavigateUrl"),
        data("house", "HomeIcon"),
        data(r"{\rtf1 the {\b door}\par}"),
        data("Open Shop", comment="A product. {Locked}"),
        data("Open Shop", comment="@Invariant"),
    ],
)
def test_what_nobody_reads_is_kept(entry):
    assert translated(resx(entry, data("door")), SUFFIX) == resx(entry, data("DOOR"))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Paid {0,-8:n2} on {1:d 'of' MMMM}", "PAID {0,-8:n2} ON {1:d 'of' MMMM}"),
        ("Write {{{0}}} or {{ here", "WRITE {{{0}}} OR {{ HERE"),
        ("Hello {name} and {0}", "HELLO {name} AND {0}"),
        ("Save &amp;as...", "SAVE &amp;AS..."),
        (
            "Pictures (*.png)|*.png;*.jpg|All files|*.*",
            "PICTURES (*.png)|*.png;*.jpg|ALL FILES|*.*",
        ),
    ],
)
def test_syntax_inside_a_string_is_kept(value, expected):
    assert translated(resx(data(value)), SUFFIX) == resx(data(expected))


def test_locked_terms_are_kept():
    comment = '{Locked="shop open {0}", "\\"door\\""} {Locked=qps-ploc}'
    source = resx(data('Run shop open {0} on the "door" now', comment=comment))
    expected = resx(data('RUN shop open {0} ON THE "door" NOW', comment=comment))
    assert translated(source, SUFFIX) == expected


def test_a_brace_that_the_model_adds_does_not_break_the_format():
    source = resx(data("Open {0}"))
    item = read(source, SUFFIX).units[0].content[1]
    result = written(source, SUFFIX, ("Auf { ", item))
    assert result == resx(data("Auf {{ {0}"))
    assert sketch(read(result, SUFFIX).units[0].content) == "Auf { {word}"


def test_an_ampersand_is_doubled_only_in_a_label():
    source = resx(DESIGNER, data("Load &amp;&amp; save", "ok.Text"), data("Cut", "ok.ToolTip"))
    assert read(source, SUFFIX).units[0].text == "Load & save"
    expected = resx(DESIGNER, data("A &amp;&amp; B", "ok.Text"), data("A &amp; B", "ok.ToolTip"))
    assert written(source, SUFFIX, "A & B", "A & B") == expected


def test_a_file_from_windows_keeps_its_line_ends():
    source = resx(data("one door\ntwo doors")).replace("\n", "\r\n").replace("utf-8", "utf-16")
    expected = resx(data("ONE DOOR\nTWO DOORS")).replace("\n", "\r\n").replace("utf-8", "UTF-8")
    assert translated(source.encode("utf-16"), SUFFIX) == expected


def test_a_string_is_chosen_by_its_name():
    source = resx(data("door", "ok.Text"), data("door", "no.Text"))
    result = translated(source, SUFFIX, records=RecordOptions(fields=("no",)))
    assert result == resx(data("door", "ok.Text"), data("DOOR", "no.Text"))


def test_a_value_with_elements_stays_with_a_warning():
    document = read(resx(data("the <b>door</b>")), SUFFIX)
    assert not document.units
    assert [(w.notice.code, w.location) for w in document.warnings] == [
        ("untranslated", "key Text")
    ]


@pytest.mark.parametrize(
    ("text", "problem"), [("<resources/>", "Expected 'root'"), (resx(data("a & b")), "Line 4")]
)
def test_another_kind_of_file_is_refused(text, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, SUFFIX)


def test_lxml_reads_the_result():
    root = etree.fromstring(translated(resx(data("Close {0} &lt; 2")), SUFFIX, awkward).encode())
    assert root.findtext("data/value") == """l'Close: "é" & ü {0} < 2"""

"""A file is read in the encoding that it declares, and its translation declares UTF-8."""

import io
import subprocess

import pytest
from lxml import etree

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.formats import read_file
from ct2serve.formats.document import FileOptions
from ct2serve.formats.memories import read_memory
from support.dataset_files import Pipe
from support.dataset_files import translated as translated_dataset
from support.memory_samples import tmx, tu
from support.office_reading import parts, zipped
from support.office_samples import book_file
from support.programs import program
from support.text_files import read, translated, translated_bytes
from support.updating import Project

XML = '<?xml version="1.0" encoding="{0}"?>\n'
XLIFF = (
    '<xliff version="1.2"><file source-language="en" original="a" datatype="plaintext"><body>\n'
    '<trans-unit id="a"><source>{1}</source></trans-unit>\n</body></file></xliff>\n'
)
PO_HEADER = '# A comment\nmsgid ""\nmsgstr ""\n"Content-Type: text/plain; charset={0}\\n"\n\n'
# Each takes the name of an encoding, and a text.
FILES = {
    "charset.html": '<!doctype html><meta charset="{0}">\n<p>{1}</p>\n',
    "bare.htm": "<META CHARSET={0}>\n<p>{1}</p>\n",
    "spaced.html": "<meta charset = ' {0} '/>\n<p>{1}</p>\n",
    "equiv.html": '<meta content="text/html; charset={0}" http-equiv=Content-Type>\n<p>{1}</p>\n',
    "late.html": "<style>" + "/* */" * 2000 + '</style><meta charset="{0}">\n<p>{1}</p>\n',
    "prolog.html": XML + "<p>{1}</p>\n",
    "page.xhtml": XML + '<html xmlns="http://www.w3.org/1999/xhtml"><body>{1}</body></html>\n',
    "any.xml": XML + "<a>{1}</a>\n",
    "android.xml": XML + '<resources>\n<string name="a">{1}</string>\n</resources>\n',
    "form.resx": XML + '<root>\n<data name="a"><value>{1}</value></data>\n</root>\n',
    "app.xlf": XML + XLIFF,
    "app.po": PO_HEADER + 'msgid "{1}"\nmsgstr ""\n',
    "app.pot": PO_HEADER + 'msgid "{1}"\nmsgstr ""\n',
}
CAFE = "The café is naïve."
TEXTS = {
    "ISO-8859-1": CAFE,
    "windows-1252": "The “café” costs €5.",
    "KOI8-R": "The word дверь is short.",
    "Shift_JIS": "The word 表示 is short.",  # one of its bytes is that of a backslash
    "ISO-2022-JP": "The word 表示 is short.",  # all of its bytes are those of ASCII
}
each_file = pytest.mark.parametrize("name", FILES)


def suffix(name):
    return name[name.index(".") :]


def result(name, label, text=CAFE, saved_as=None, **options):
    """The translation, in which the two ways to write UTF-8 are one."""
    data = FILES[name].format(label, text).encode(saved_as or label)
    return translated(data, suffix(name), **options).replace("utf-8", "UTF-8")


def codes(data, suffix):
    return [each.notice.code for each in read(data, suffix).warnings]


@each_file
@pytest.mark.parametrize("label", TEXTS)
def test_it_gives_what_the_same_file_gives_in_utf8(name, label):
    done = result(name, label, TEXTS[label])
    assert done == result(name, "UTF-8", TEXTS[label]) and "THE " in done
    assert codes(FILES[name].format(label, TEXTS[label]).encode(label), suffix(name)) == []


@each_file
@pytest.mark.parametrize("label", ["ISO-8859-1", "us-ascii", "Shift_JIS", "UTF-16", "UTF-32"])
def test_a_file_that_was_saved_again_as_utf8_is_read_as_that(name, label):
    assert result(name, label, saved_as="utf-8") == result(name, "UTF-8")


def test_a_declaration_that_was_set_aside_is_reported_unless_it_was_impossible():
    def saved_again(label, text=CAFE):
        return codes(FILES["any.xml"].format(label, text).encode(), ".xml")

    assert saved_again("ISO-8859-1") == saved_again("no-such", "Plain words") == ["read_as_utf8"]
    assert saved_again("ISO-8859-1", "Plain words") == saved_again("UTF-16") == []


def test_bytes_that_are_utf8_by_chance_do_not_unseat_the_declaration():
    text = "Il a dit « ÉTÉ\xa0» à côté."
    data = FILES["any.xml"].format("ISO-8859-1", text).encode("latin-1")
    assert text in read(data, ".xml").units[0].text


@each_file
def test_a_mark_outranks_a_named_encoding_and_that_the_declaration(name):
    expected = result(name, "UTF-8")
    assert result(name, "KOI8-R", saved_as="utf-16", encoding="cp1252") == expected
    assert result(name, "KOI8-R", saved_as="utf-8-sig") == expected
    assert result(name, "KOI8-R", saved_as="cp1252", encoding="cp1252") == expected
    assert result(name, "no-such", saved_as="utf-8", encoding="utf-8") == expected
    with pytest.raises(BadRequest, match="not UTF-8 text"):
        result(name, "ISO-8859-1", encoding="utf-8")


@each_file
@pytest.mark.parametrize("label", ["no-such", "rot13", "utf-7"])
def test_an_unknown_encoding_is_refused(name, label):
    with pytest.raises(BadRequest, match=f"declares the encoding '{label}'.*name its enc") as error:
        result(name, label, "One café.", saved_as="latin-1")
    assert error.value.code == "invalid_document"


@each_file
def test_bytes_that_the_declared_encoding_lacks_are_refused(name):
    with pytest.raises(BadRequest, match=r"not (SHIFT_JIS|CP932) .*name its encoding"):
        result(name, "Shift_JIS", "One café.", saved_as="latin-1")


@pytest.mark.parametrize(
    ("label", "saved_as", "text"),
    [
        ("latin1", "cp1252", "“€”"),
        ("us-ascii", "cp1252", "“€”"),
        ("gb2312", "gb18030", "喆𠀀"),
        ("x-sjis", "cp932", "①"),
        ("ks_c_5601-1987", "cp949", "똠"),
        ("cp850", "cp850", "é"),
    ],
)
def test_a_pages_label_means_what_it_does_to_a_browser(label, saved_as, text):
    page = FILES["charset.html"].format(label, text).encode(saved_as)
    assert text in read(page, ".html").units[0].text


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ('<!-- <meta charset="koi8-r"> --><p>{}</p>', ".html"),
        ('<script>"<meta charset=koi8-r>"</script><p>{}</p>', ".html"),
        ('<meta name="description" content="charset=koi8-r"><p>{}</p>', ".html"),
        ('<meta charset="{{{{ charset }}}}"><p>{}</p>', ".html"),
        ("<meta charset=\"<?php bloginfo('charset'); ?>\"><p>{}</p>", ".html"),
        ('<a><!-- <?xml version="1.0" encoding="koi8-r"?> -->{}</a>', ".xml"),
        (PO_HEADER.format("CHARSET") + 'msgid "{}"\nmsgstr ""\n', ".pot"),
        ('msgid "Content-Type: charset=koi8-r {}"\nmsgstr ""\n', ".po"),
        ('<meta charset="koi8-r">\n\n{}', ".md"),
    ],
)
def test_what_only_looks_like_a_declaration_leaves_the_file_in_utf8(text, suffix):
    assert "CAFÉ" in translated(text.format(CAFE), suffix)
    with pytest.raises(BadRequest, match="not UTF-8 text"):
        read(text.format(CAFE).encode("latin-1"), suffix)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_xml_shows_its_byte_order_without_a_mark(encoding):
    assert result("any.xml", encoding[:6], saved_as=encoding) == result("any.xml", "UTF-8")


@pytest.mark.parametrize("end", ["\r\n", "\r"], ids=["crlf", "cr"])
def test_a_pipe_with_other_line_ends_is_read_alike(end):
    data = FILES["app.po"].format("ISO-8859-1", CAFE).replace("\n", end).encode("latin-1")
    (document,) = read_file(io.BufferedReader(Pipe(data)), "-", ".po", FileOptions("de"))
    assert ([unit.text for unit in document.units], document.size) == ([CAFE], len(data))


def test_the_formats_own_tools_read_the_result():
    def written(name):
        return translated_bytes(FILES[name].format("latin1", CAFE).encode("latin-1"), suffix(name))

    assert etree.fromstring(written("any.xml")).text == CAFE.upper()
    assert etree.HTML(written("equiv.html")).findtext(".//p") == CAFE.upper()
    command = [program("msgfmt"), "-o", "-", "-"]
    compiled = subprocess.run(command, input=written("app.po"), capture_output=True, check=True)
    assert CAFE.upper().encode() in compiled.stdout and b"charset=UTF-8" in compiled.stdout


@pytest.mark.parametrize(
    ("label", "saved_as"), [("Shift_JIS", "shift_jis"), ("latin1", "utf-8"), ("UTF-16", "utf-8")]
)
def test_a_books_chapter_and_a_memory_are_read_alike(tmp_path, label, saved_as):
    text, chapter = "The word 表示", "book/chapter 1.xhtml"
    book = parts(book_file(f"<p>{text}</p>"))
    book[chapter] = book[chapter].decode().replace("utf-8", label).encode(saved_as)
    done = parts(translated_bytes(zipped(book), ".epub"))[chapter]
    assert etree.fromstring(done).findtext(".//{*}p") == text.upper()

    def memory(name, content, label, saved_as):
        (tmp_path / name).write_bytes(content.replace("UTF-8", label).encode(saved_as))
        return read_memory([tmp_path / name])

    header = PO_HEADER.format("UTF-8").replace('\n"Con', '\n"Language: de\\n"\n"Con')
    expected = memory("clean.tmx", tmx(tu("Door", text)), "UTF-8", "utf-8")
    assert memory("a.tmx", tmx(tu("Door", text)), label, saved_as) == expected
    assert memory("a.po", f'{header}msgid "Door"\nmsgstr "{text}"\n', label, saved_as) == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_datasets_mark_is_followed_too(encoding):
    done = translated_dataset('{"text": "né"}\n'.encode(encoding), ".jsonl", "text")
    assert done.text == '{"text": "NÉ"}\n'


SOURCES = {
    ".po": (PO_HEADER.format("UTF-8"), 'msgid "{}"\nmsgstr ""\n\n', ""),
    ".xml": (
        XML.format("UTF-8") + "<resources>\n",
        '<string name="k{1}">{0}</string>\n',
        "</resources>",
    ),
    ".html": ('<meta charset="utf-8">\n', "<p>{}</p>\n", ""),
}


def source(suffix, *texts):
    start, entry, end = SOURCES[suffix]
    return start + "".join(entry.format(text, at) for at, text in enumerate(texts)) + end


def with_a_correction(folder, suffix, label, saved_as):
    project = Project(folder, suffix)
    project.update(source(suffix, "Open the door"))
    project.correct("OPEN THE DOOR", "Öffne die Tür")
    text = project.text.replace("UTF-8", label).replace("utf-8", label)
    project.output.write_bytes(text.encode(saved_as))
    return project


@pytest.mark.parametrize("suffix", SOURCES)
@pytest.mark.parametrize("saved_as", ["latin-1", "utf-8"])
def test_an_existing_translation_becomes_utf8_only_when_it_changes(tmp_path, suffix, saved_as):
    project = with_a_correction(tmp_path, suffix, "ISO-8859-1", saved_as)
    before = project.output.read_bytes()
    assert not project.update().is_written and project.output.read_bytes() == before
    project.update(source(suffix, "Open the door", "It costs 5 €"))
    assert "Öffne die Tür" in project.text and "IT COSTS 5 €" in project.text
    assert "utf-8" in project.text.lower() and "8859" not in project.text


def test_an_existing_translation_in_an_unknown_encoding_is_left_alone(tmp_path):
    project = with_a_correction(tmp_path, ".po", "no-such", "latin-1")
    with pytest.raises(UserError, match="left as it is, since it declares the encoding 'no-such'"):
        project.update()

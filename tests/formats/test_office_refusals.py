"""Zipped documents that are past a limit, damaged, encrypted or something else than they say."""

import contextlib
import random
import stat
import zipfile

import pytest

from ct2serve.bundle.errors import BadRequest, RequestError, TooLarge
from ct2serve.formats.office import epub, xmlstream
from support.office_reading import parts, read, translated, written, zipped
from support.office_samples import SAMPLES, bare_docx, book_file, run, writer_file

MAIN = "word/document.xml"
WORD = parts(bare_docx(run("Hello")))
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def with_doctype(doctype, text):
    return zipped(WORD | {MAIN: doctype.encode() + WORD[MAIN].replace(b"Hello", text.encode())})


def with_password_flag():
    data = bytearray(zipped(WORD))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def with_link():
    entry = zipfile.ZipInfo("word/media/a.png")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped(WORD | {entry: "../../secret"})


def replaced(data, name, old, new):
    contents = parts(data)
    assert old in contents[name]
    return zipped(contents | {name: contents[name].replace(old, new)})


def with_encrypted(name):
    listing = (
        '<encryption><CipherReference xmlns="http://www.w3.org/2001/04/xmlenc#" '
        f'URI="{name}"/></encryption>'
    )
    return zipped(parts(book_file()) | {"META-INF/encryption.xml": listing})


def encrypted_odt():
    entry = b"<manifest:file-entry><manifest:encryption-data/></manifest:file-entry></"
    return replaced(writer_file(), "META-INF/manifest.xml", b"</", entry)


def with_damaged_picture():
    data = zipped(WORD | {"word/media/a.png": "a picture"}, zipfile.ZIP_STORED)
    return data.replace(b"a picture", b"a mixture")


INVALID = {
    "empty": (".docx", lambda: b"", "is empty"),
    "text": (".odt", lambda: b"Hello", "not a zip file"),
    "pdf": (".docx", lambda: b"%PDF-1.7", "it is a PDF file"),
    "html": (".xlsx", lambda: b"<html><table>", "it is an HTML or XML file"),
    "old format": (".docx", lambda: OLE, "old binary format"),
    "other zip": (".epub", lambda: zipped({"a.txt": "a"}), "a zip file of another kind"),
    "spreadsheet": (
        ".odt",
        lambda: zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
        "opendocument.spreadsheet",
    ),
    "cut": (".docx", lambda: zipped(WORD)[:-40], "cut short"),
    "cut part": (".docx", lambda: zipped(WORD | {MAIN: WORD[MAIN][:-9]}), "not well-formed"),
    "no main part": (
        ".odt",
        lambda: zipped({"mimetype": parts(writer_file())["mimetype"]}),
        "missing",
    ),
    "checksum": (".docx", with_damaged_picture, "'word/media/a.png' cannot be unpacked"),
    "twins": (".docx", lambda: zipped(WORD | {MAIN.upper(): "<a/>"}), "two different parts"),
    "bzip2": (".docx", lambda: zipped(WORD, zipfile.ZIP_BZIP2), "other than deflate"),
    "encoding": (".epub", lambda: book_file(encoding="utf-7"), "encoding 'utf-7'"),
    "office password": (".xlsx", lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "zip password": (".docx", with_password_flag, "encrypted"),
    "odf password": (".odt", encrypted_odt, "encrypted"),
    "protected book": (".epub", lambda: with_encrypted("book/chapter%201.xhtml"), "encrypted"),
    "parent folder": (".docx", lambda: zipped(WORD | {"a/../../b": ""}), "leads outside"),
    "backslashes": (".docx", lambda: zipped(WORD | {"..\\b": ""}), "leads outside"),
    "absolute": (".docx", lambda: zipped(WORD | {"/b": ""}), "leads outside"),
    "symbolic link": (".docx", with_link, "leads outside"),
    "relationship": (
        ".docx",
        lambda: replaced(zipped(WORD), "_rels/.rels", b'"word/', b'"../word/'),
        "leads outside",
    ),
    "chapter": (
        ".epub",
        lambda: replaced(book_file(), "book/content.opf", b"toc.ncx", b"%2e%2e/../toc.ncx"),
        "leads outside",
    ),
    "entity": (
        ".docx",
        lambda: with_doctype('<!DOCTYPE a [<!ENTITY b "words">]>', "&b;"),
        "never expanded",
    ),
    "external entity": (
        ".docx",
        lambda: with_doctype('<!DOCTYPE a [<!ENTITY b SYSTEM "secret.txt">]>', "&b;"),
        "never expanded or fetched",
    ),
    "parameter entity": (
        ".docx",
        lambda: with_doctype('<!DOCTYPE a [<!ENTITY % b SYSTEM "a.dtd">%b;]>', "Hello"),
        "never expanded or fetched",
    ),
}


@pytest.mark.parametrize(("suffix", "make", "message"), INVALID.values(), ids=INVALID)
def test_the_message_says_what_is_wrong(suffix, make, message):
    with pytest.raises(BadRequest, match=message) as refusal:
        read(make(), suffix)
    assert refusal.value.code == "invalid_document"


@pytest.mark.parametrize("real", SAMPLES)
def test_a_file_under_another_format_s_name_is_told_its_own(real):
    data = SAMPLES[real]()
    for suffix in SAMPLES.keys() - {real}:
        with pytest.raises(BadRequest, match=f"Rename it to end in {real}"):
            read(data, suffix)


def test_a_dtd_is_not_read(tmp_path):
    (dtd := tmp_path / "a.dtd").write_text('<!ENTITY b "x">')
    with pytest.raises(BadRequest, match="entity 'b', which is unknown"):
        read(with_doctype(f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}">', "&b;"), ".docx")


def test_a_book_whose_pictures_or_fonts_alone_are_encrypted_is_translated():
    result = parts(translated(with_encrypted("book/red.png"), ".epub"))
    assert b"THE OLD HOUSE" in result["book/chapter 1.xhtml"]


TOO_LARGE = {
    "bytes": (lambda: zipped(WORD | {"a": bytes(9000)}), {"max_unpacked_bytes": 9000}, "unpacks"),
    "parts": (lambda: zipped(WORD), {"max_parts": 2}, "more than 2 parts"),
    "very many parts": (
        lambda: zipped(dict.fromkeys(map(str, range(1100)), "")),
        {"max_parts": 9},
        "more than 9 parts",
    ),
    "text": (lambda: bare_docx(*[run("Hello")] * 3), {"max_characters": 14}, "14 characters"),
    "depth": (lambda: bare_docx("<w:ins>" * 300 + "</w:ins>" * 300), {}, "nested"),
    "names": (lambda: bare_docx("".join(f"<a{n}/>" for n in range(11_000))), {}, "names"),
    "paragraph": (lambda: bare_docx(run("a" * (xmlstream.MAX_BLOCK_BYTES + 2**19))), {}, "bytes"),
}


@pytest.mark.parametrize(("make", "limits", "message"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_file_past_a_limit_is_refused(make, limits, message):
    with pytest.raises(TooLarge, match=message) as refusal:
        read(make(), ".docx", **limits)
    assert refusal.value.code == "document_too_large"


def test_the_limits_of_a_paragraph_do_not_apply_to_a_part(monkeypatch):
    monkeypatch.setattr(xmlstream, "MAX_BLOCK_NODES", 100)
    monkeypatch.setattr(xmlstream, "MAX_BLOCK_BYTES", 10_000)
    assert len(read(bare_docx(*[run("Hello")] * 500), ".docx").units) == 1
    with pytest.raises(TooLarge, match="more than 100 inside"):
        read(bare_docx(run("Hello") * 50), ".docx")


def test_a_chapter_with_too_many_elements_and_attributes_is_refused(monkeypatch):
    monkeypatch.setattr(epub, "MAX_BLOCK_NODES", 100)
    assert read(book_file('<p id="a">Hello</p>' * 40), ".epub").units
    with pytest.raises(TooLarge, match=r"'chapter 1\.xhtml' has more than 100 elements"):
        read(book_file('<p id="a">Hello</p>' * 50), ".epub")


def test_a_file_at_its_limits_is_read():
    limits = {"max_parts": 3, "max_unpacked_bytes": sum(map(len, WORD.values()))}
    assert read(zipped(WORD), ".docx", max_characters=5, **limits).units


def test_a_changed_byte_gives_a_message_or_the_right_text():
    rng, sound = random.Random(1), zipped(WORD)
    for _ in range(400):
        data = bytearray(sound)
        data[rng.randrange(len(data))] = rng.randrange(256)
        with contextlib.suppress(RequestError):
            result = written(read(bytes(data), ".docx"), ["Hallo"])
            assert b">Hallo<" in parts(result)[MAIN]


def test_a_paragraph_cannot_grow_without_limit_when_it_is_written(monkeypatch):
    monkeypatch.setattr(xmlstream, "MAX_BLOCK_BYTES", 10_000)
    style = f'<w:rPr><w:rStyle w:val="{"a" * 2000}"/></w:rPr>'
    document = read(bare_docx(f"<w:r>{style}<w:t>Hello</w:t>{'<w:tab/>' * 100}</w:r>"), ".docx")
    with pytest.raises(TooLarge, match="grows too much"):
        written(document, ["Hallo"])

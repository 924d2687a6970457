"""gettext catalogues."""

import subprocess

import pytest

from ct2serve.bundle.errors import BadRequest
from support.programs import program
from support.text_files import awkward, read, translated, written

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
HEADER = PO[: PO.index("#:")]
MARK = "# Machine translation by ct2serve\n"
ONE_FILE = """#, python-format
msgid "One file"
msgid_plural "%(count)d files"
msgstr[0] ""
msgstr[1] ""
"""


def entry(text, **options):
    """What one entry of a German catalogue becomes."""
    return translated(HEADER + text, ".po", **options).removeprefix(HEADER)


def test_po_fills_only_what_is_empty_and_marks_it():
    expected = (
        PO.replace('\\n"\nmsgstr ""', '\\n"\nmsgstr "OPEN \\"%s\\"\\n"')
        .replace('[0] ""', '[0] "%d FILE"')
        .replace('[1] ""', '[1] "%d FILES"')
        .replace("#: app", MARK + "#: app")
        .replace('msgid "%d', MARK + 'msgid "%d')
    )
    assert translated(PO, ".po") == expected
    assert translated(expected, ".po") == expected
    assert [unit.location for unit in read(PO, ".po").units] == ["line 10", "line 16", "line 16"]


def test_po_for_another_language_gets_its_header_and_plural_forms():
    output = translated(PO, ".po", target="pl")
    assert '"Language: pl\\n"' in output and "nplurals=3" in output
    assert 'msgstr "CLOSE"' in output
    assert 'msgstr[0] "%d FILE"\nmsgstr[1] "%d FILES"\nmsgstr[2] "%d FILES"' in output
    notice, location, _ = read(PO, ".po", "pl").warnings[0]
    assert (location, notice.code) == ("line 13", "other_language_replaced")


@pytest.mark.parametrize(
    ("declared", "target", "kept"),
    [
        ("de_AT", "de", True),
        ("German", "de", True),
        ("sr@latin", "sr-Latn", True),
        ("zh_TW", "zh-CN", False),
    ],
)
def test_translations_are_kept_in_the_same_language_and_script(declared, target, kept):
    text = PO.replace("Language: de", f"Language: {declared}")
    assert ('"Zu"' in translated(text, ".po", target=target)) == kept


def test_a_catalogue_in_the_source_language_is_translated_from_its_msgstr():
    text = HEADER.replace(": de", ": en") + 'msgid "a.key"\nmsgstr "Save"\n\nmsgid "Go"\nmsgstr ""'
    output = translated(text, ".po", target="de-AT")
    assert 'msgid "a.key"\nmsgstr "SAVE"' in output and 'msgstr "GO"' in output
    assert "Language: de_AT" in output


@pytest.mark.parametrize(
    ("target", "forms"),
    [("de", "1n"), ("fr", "sn"), ("ru", "snn"), ("pl", "1nn"), ("ja", "n"), ("ar", "n1nnnn")],
)
def test_a_singular_without_its_number_serves_only_one(target, forms):
    texts = {"1": "ONE FILE", "s": "%(count)d FILE", "n": "%(count)d FILES"}
    lines = [f'msgstr[{index}] "{texts[form]}"\n' for index, form in enumerate(forms)]
    assert translated(ONE_FILE, ".pot", target=target).endswith("".join(lines))


def test_a_singular_with_its_number_also_serves_21():
    assert 'msgstr[0] "%d FILE"' in translated(PO, ".po", target="ru")


def test_an_empty_plural_form_is_filled_beside_those_of_a_person():
    text = ONE_FILE.replace('[0] ""', '[0] "Eine " "Datei"')
    assert entry(text) == MARK + text.replace('[1] ""', '[1] "%(count)d FILES"')


def test_a_fuzzy_entry_is_translated_again():
    text = '# Ann\n#, fuzzy, c-format\n#| msgid "Open"\nmsgid "Close"\nmsgstr "Auf"\n'
    assert entry(text) == f'# Ann\n{MARK}#, c-format\nmsgid "Close"\nmsgstr "CLOSE"\n'
    assert entry('#, fuzzy\nmsgid "a b"\nmsgstr "c"') == f'{MARK}msgid "a b"\nmsgstr "A B"'


def test_the_flag_of_an_obsolete_entry_is_its_own():
    text = '#, fuzzy\n#~ msgid "Old"\n#~ msgstr "Alt"\n\nmsgid "Close"\nmsgstr "Zu"\n'
    assert entry(text) == text


@pytest.mark.parametrize(
    ("before", "after"), [("", "#, fuzzy\n"), ("#, c-format\n", "#, fuzzy, c-format\n")]
)
def test_new_translations_can_be_marked_for_review(before, after):
    output = entry(f'{before}msgid "Go"\nmsgstr ""\n', fuzzy=True)
    assert output == f'{MARK}{after}msgid "Go"\nmsgstr "GO"\n'
    assert entry(output, fuzzy=True) == output


def test_the_translators_credits_are_left_to_the_translators():
    text = 'msgid "translator-credits"\nmsgstr ""\n'
    assert entry(text) == text
    assert "Ann" not in translated(HEADER + text.replace('""', '"Ann"'), ".po", target="fr")


@pytest.mark.parametrize(
    "source",
    ['msgid "Go " "on"\n', 'msgid\n"Go on"\n', 'msgid"Go on" ', 'msgid "Go \\\non" # a note\n'],
)
def test_strings_are_read_as_msgfmt_reads_them(source):
    assert entry(source + 'msgstr\n""\n') == MARK + source + 'msgstr "GO ON"\n'


def test_a_percent_sign_from_the_model_is_no_directive():
    text = HEADER + '#, c-format\nmsgid "%d percent of %s"\nmsgstr ""\n'
    assert written(text, ".po", "%d % des %s").endswith('msgstr "%d %% des %s"\n')


@pytest.mark.parametrize("target", ["de", "fr", "ru", "ja", "ar"])
@pytest.mark.parametrize("fuzzy", [False, True])
def test_msgfmt_accepts_the_translation(target, fuzzy, tmp_path):
    output = translated(f"{PO}\n{ONE_FILE}", ".po", awkward, target, fuzzy=fuzzy)
    command = [program("msgfmt"), "--check", "--use-fuzzy", "-o", tmp_path / "a.mo", "-"]
    subprocess.run(command, input=output.encode(), check=True)


def test_a_template_gets_a_header_that_is_not_fuzzy():
    header = '#, fuzzy\nmsgid ""\nmsgstr ""\n"A: b "\n"c\\n"\n"Content-Type: charset=CHARSET\\n"\n'
    assert translated(header, ".pot", target="ja") == (
        'msgid ""\nmsgstr ""\n"A: b "\n"c\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        '"Language: ja\\n"\n"Plural-Forms: nplurals=1; plural=0;\\n"\n'
    )


def test_a_catalogue_from_windows_gives_the_same_result():
    saved = "\ufeff" + PO.replace("\n", "\r\n")
    assert translated(saved, ".PO") == translated(PO, ".po").replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "suffix", "problem"),
    [
        (PO.replace('"Zu"', '"Zu'), ".po", "Line 14 "),
        (PO.replace('msgstr "Zu"', ""), ".po", "Line 16 "),
        (PO.replace('"Zu"', ""), ".po", "Line 14 .* no string"),
        (PO.replace("Zu", r"\q"), ".po", "Line 14 .* escape"),
        ("", ".pdf", "pdf"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, suffix, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, suffix)

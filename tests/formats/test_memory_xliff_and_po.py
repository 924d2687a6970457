"""Which entries of XLIFF and gettext files a memory takes."""

import pytest

from ct2serve.text.unit import Code, Pair, Role, spelled
from support.memory_samples import entries_of, po, refusal, saved, xliff_1, xliff_2
from support.text_files import sketch, translated

YES_1 = '<trans-unit id="y"><source>Yes</source><target>Ja</target></trans-unit>'
YES_2 = '<unit id="y"><segment><source>Yes</source><target>Ja</target></segment></unit>'
YES_PO = 'msgid "Yes"\nmsgstr "Ja"'
YES = {"en": "Yes", "de": "Ja"}


@pytest.fixture
def xlf(tmp_path):
    return lambda content: saved(tmp_path, "de.Xliff", content)


@pytest.fixture
def catalogue(tmp_path):
    return lambda content: saved(tmp_path, "de.po", content)


def trans_unit(source, target, on_unit='id="a"', on_target=""):
    return (
        f"<trans-unit {on_unit}><source>{source}</source>"
        f"<target {on_target}>{target}</target></trans-unit>"
    )


def pairs(path):
    return [tuple(map(spelled, entry.values())) for entry in entries_of(path)]


@pytest.mark.parametrize(
    ("on_unit", "on_target", "target", "is_used"),
    [
        ("", "", "Nein", True),
        ("", 'state="translated"', "Nein", True),
        ("", 'state="final"', "No", True),
        ("", 'state="signed-off"', "Nein", True),
        ("", 'state="translated" state-qualifier="mt-suggestion"', "Nein", True),
        ('approved="no"', 'state="translated"', "Nein", True),
        ('approved="yes"', 'state="x-checked"', "Nein", True),
        ("", "", "No", False),
        ("", 'state="final"', " ", False),
        ("", 'state="new"', "Nein", False),
        ("", 'state="needs-translation"', "Nein", False),
        ("", 'state="needs-adaptation"', "Nein", False),
        ("", 'state="x-draft"', "Nein", False),
        ("", 'state-qualifier="fuzzy-match"', "Nein", False),
        ('approved="no"', "", "Nein", False),
        ('approved="yes"', 'state="needs-review-translation"', "Nein", False),
        ('translate="no"', 'state="final"', "Nein", False),
        ('id="%d|==|plural.few"', "", "Nein", False),
        ('id="/days:dict/count:dict/few:dict/:string"', "", "Nein", False),
    ],
)
def test_only_finished_targets_of_version_1_are_used(xlf, on_unit, on_target, target, is_used):
    path = xlf(xliff_1(YES_1, trans_unit("No", target, on_unit, on_target)))
    assert pairs(path) == [("Yes", "Ja")] + [("No", target)] * is_used


@pytest.mark.parametrize(
    ("state", "is_used"),
    [
        ("", True),
        ('state="translated"', True),
        ('state="reviewed" subState="ct2serve:needs-review"', True),
        ('state="final"', True),
        ('state="initial"', False),
        ('state="translated" subState="ct2serve:needs-review"', False),
    ],
)
def test_only_finished_segments_of_version_2_are_used(xlf, state, is_used):
    unit = f"<unit><segment {state}><source>No</source><target>Nein</target></segment></unit>"
    assert pairs(xlf(xliff_2(YES_2, unit))) == [("Yes", "Ja")] + [("No", "Nein")] * is_used


@pytest.mark.parametrize(
    ("suffix", "text", "reviewed"),
    [
        (
            ".xlf",
            xliff_1(YES_1, '<trans-unit id="a"><source>Open it.</source></trans-unit>'),
            ("needs-review-translation", "translated"),
        ),
        (
            ".xlf",
            xliff_2(YES_2, '<unit id="a"><segment><source>Open it.</source></segment></unit>'),
            ('state="translated"', 'state="reviewed"'),
        ),
        (".po", po(YES_PO, 'msgid "Open it."\nmsgstr ""'), ("# Machine translation by", "#")),
    ],
    ids=["XLIFF 1.2", "XLIFF 2", "PO"],
)
def test_our_own_translations_count_once_they_are_reviewed(tmp_path, suffix, text, reviewed):
    output = translated(text, suffix)
    assert entries_of(saved(tmp_path, f"a{suffix}", output)) == [YES]
    path = saved(tmp_path, f"b{suffix}", output.replace(*reviewed))
    assert pairs(path) == [("Yes", "Ja"), ("Open it.", "OPEN IT.")]


def test_proposals_plural_forms_and_locked_groups_are_left_out(xlf):
    proposal = "<source>No</source><target>Nein</target>"
    version_1 = xliff_1(
        f"<trans-unit><source>No</source><alt-trans>{proposal}</alt-trans></trans-unit>",
        f'<group restype="x-gettext-plurals">{trans_unit("%d days", "%d Tage")}</group>',
        f'<group translate="no"><group>{trans_unit("No", "Nein")}</group></group>',
        f"<group>{YES_1}</group>",
    )
    assert entries_of(xlf(version_1)) == [YES]
    matches = f'<m:matches xmlns:m="urn:m"><m:match>{proposal}</m:match></m:matches>'
    unit = YES_2.replace("<segment>", f"{matches}<ignorable>{proposal}</ignorable><segment>")
    assert entries_of(xlf(xliff_2(unit))) == [YES]


def test_each_file_of_version_1_has_its_own_languages(xlf):
    french = '</body></file><file source-language="en-GB" target-language="fr"><body>'
    keyed = '</body></file><file source-language="en" target-language="en"><body>'
    text = xliff_1(YES_1, french, trans_unit("Yes", "Oui"), keyed, trans_unit("app.yes", "Yes"))
    assert entries_of(xlf(text)) == [YES, {"en-GB": "Yes", "fr": "Oui"}]


def test_a_target_may_name_its_own_language(xlf):
    unit = trans_unit("Yes", "Ja", on_target='xml:lang="de"')
    assert entries_of(xlf(xliff_1(unit, languages='source-language="en"'))) == [YES]


def test_each_translated_segment_of_a_unit_is_an_entry(xlf):
    def marked(*texts):
        return " ".join(f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in enumerate(texts))

    unit = (
        f"<trans-unit><source>Yes. No. Go.</source><seg-source>{marked('Yes.', 'No.', 'Go.')}"
        f"</seg-source><target>{marked('Ja.', '', 'Los.')}</target></trans-unit>"
    )
    assert pairs(xlf(xliff_1(unit))) == [("Yes.", "Ja."), ("Go.", "Los.")]


def test_a_wrapped_line_is_a_space_unless_spaces_are_preserved(xlf):
    units = [trans_unit("a\n  b", "c\n  d", each) for each in ("", 'xml:space="preserve"')]
    assert pairs(xlf(xliff_1(*units))) == [("a b", "c d"), ("a\n  b", "c\n  d")]


def test_tags_of_version_1_are_matched_by_id(xlf):
    tags = [
        '<g id="1">a</g>',
        '<ph id="2">%s</ph>',
        '<x id="3" equiv-text="{{name}}"/>',
        '<bpt id="4" rid="r">&lt;b&gt;</bpt>b<ept id="5" rid="r">&lt;/b&gt;</ept>',
        '<x id="START_ITALIC_TEXT"/><mrk mtype="term">c</mrk><x id="CLOSE_ITALIC_TEXT"/>',
    ]
    (entry,) = entries_of(xlf(xliff_1(trans_unit("".join(tags), "".join(reversed(tags))))))
    assert entry["en"] == (
        Pair("a", "", "", 0),
        Code(Role.WORD, "%s", 1),
        Code(Role.WORD, "{{name}}", 2),
        Pair("b", "<b>", "</b>", 3),
        Pair("c", "", "", 4),
    )
    assert entry["de"] == entry["en"][::-1]


def test_tags_of_version_2_take_their_spelling_from_the_original_data(xlf):
    data = '<data id="o">&lt;b></data><data id="c">&lt;/b></data><data id="n">{0}</data>'
    bold, number = '<pc id="1" dataRefStart="o" dataRefEnd="c">{}</pc>', '<ph id="2" dataRef="n"/>'
    source = f'{bold.format("Add")}<cp hex="0001"/>{number}<sc id="3"/>it<ec startRef="3"/>'
    target = f'<sm id="m"/><sc id="3"/>es<ec startRef="3"/>{number}{bold.format("dazu")}'
    segment = f"<segment><source>{source}</source><target>{target}</target></segment>"
    (entry,) = entries_of(
        xlf(xliff_2(f"<unit><originalData>{data}</originalData>{segment}</unit>"))
    )
    assert spelled(entry["en"]) == "<b>Add</b>\x01{0}it"
    assert sketch(entry["de"]) == "[2 es]{1 word}[dazu]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (xliff_1(YES_1, languages='source-language="en"'), "Add target-language to <file>"),
        (xliff_2(YES_2, languages='srcLang="en"'), "Add trgLang to <xliff>"),
        (
            xliff_1(YES_1, "<trans-unit/>"),
            "Line 4 of the XLIFF file begins a trans-unit that lacks",
        ),
        (xliff_1(trans_unit("No", "")), "no usable entry"),
        ("<resources/>", "Expected xliff"),
    ],
    ids=["no language", "no language in version 2", "no source", "nothing finished", "other XML"],
)
def test_a_bad_xliff_file_is_refused_with_its_cause(xlf, text, expected):
    assert expected in refusal(xlf(text))


def test_only_finished_gettext_entries_are_used(catalogue):
    text = po(
        '#, c-format, fuzzy\nmsgid "a"\nmsgstr "A"',
        'msgid "b"\nmsgstr ""',
        '#, fuzzy\n#~ msgid "c"\n#~ msgstr "C"',
        YES_PO,
        '#  Machine translation by ct2serve, to check\nmsgid "d"\nmsgstr "D"',
        'msgctxt "NAME OF TRANSLATORS"\nmsgid "Your names"\nmsgstr "Erika"',
    )
    assert entries_of(catalogue(text)) == [YES]


def test_the_header_names_the_languages(catalogue):
    text = po('msgid "Ja"\nmsgstr "Da"', language="sr_RS@latin", settings=["X-Source-Language: de"])
    assert entries_of(catalogue(text)) == [{"de": "Ja", "sr-Latn_RS": "Da"}]


def test_a_text_with_contexts_is_used_only_if_it_has_one_translation(catalogue):
    rows = [
        ("month", "May", "Mai"),
        ("verb", "May", "Darf"),
        ("menu", "Quit", "Beenden"),
        ("button", "Quit", "Beenden"),
        (None, "Open", "Öffnen"),
        ("state", "Open", "Offen"),
    ]
    entries = (f'msgctxt "{c}"\n' * bool(c) + f'msgid "{a}"\nmsgstr "{b}"' for c, a, b in rows)
    assert pairs(catalogue(po(*entries))) == [("Quit", "Beenden"), ("Open", "Öffnen")]


FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"


@pytest.mark.parametrize(
    ("language", "rule", "expected"),
    [
        ("de", "nplurals=2; plural=n != 1;", {"file": "0", "files": "1"}),
        ("fr", "nplurals=2; plural=n > 1;", {"file": "0", "files": "1"}),
        ("ja", "nplurals=1; plural=0;", {"files": "0"}),
        ("pl", f"nplurals=3; plural=n==1 ? 0 : {FEW};", {"file": "0"}),
        ("ru", f"nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : {FEW};", {}),
        ("de", "nplurals=INTEGER; plural=EXPRESSION;", {}),
        ("de", "nplurals=2; plural=n/0;", {}),
    ],
)
def test_a_plural_form_is_used_only_if_it_is_unambiguous(catalogue, language, rule, expected):
    forms = "".join(f'\nmsgstr[{n}] "{n}"' for n in range(3))
    entry = f'msgid "file"\nmsgid_plural "files"{forms}'
    text = po(YES_PO, entry, language=language, settings=[f"Plural-Forms: {rule}"])
    assert dict(pairs(catalogue(text))) == {"Yes": "Ja", **expected}


@pytest.mark.parametrize(
    ("encoding", "charset"),
    [
        ("utf-8-sig", "UTF-8"),
        ("utf-16", "UTF-8"),
        ("latin-1", "ISO-8859-1"),
    ],
)
def test_a_catalogue_is_read_in_its_encoding(catalogue, encoding, charset):
    text = po(
        'msgid "Door"\nmsgstr "Tür"', settings=[f"Content-Type: text/plain; charset={charset}"]
    )
    assert pairs(catalogue(text.replace("\n", "\r\n").encode(encoding))) == [("Door", "Tür")]


BAD_CATALOGUES = {
    "no header": (YES_PO, "no Language header"),
    "empty language": (po(YES_PO, language=""), "no Language header"),
    "a language's name": (po(YES_PO, language="German"), "names the language 'German'"),
    "English": (po(YES_PO, language="en"), "X-Source-Language"),
    "syntax": (po(YES_PO, "Yes=Ja"), "Line 8 of the PO file is 'Yes=Ja'"),
    "encoding": (po('msgid "a"\nmsgstr "ä"').encode("latin-1"), "not UTF-8 text, at line 6"),
    "long text": (po(f'msgid "a"\nmsgstr "{"b" * 100_001}"'), "Line 5 of the PO file begins an"),
    "nothing finished": (po('msgid "a"\nmsgstr ""'), "no usable entry"),
}


@pytest.mark.parametrize("name", BAD_CATALOGUES)
def test_a_bad_catalogue_is_refused_with_its_cause(catalogue, name):
    content, expected = BAD_CATALOGUES[name]
    assert expected in refusal(catalogue(content))

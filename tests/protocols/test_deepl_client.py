"""DeepL's own client, unmodified, against a real server."""

import io
from datetime import UTC, datetime, timedelta

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries

KEY = {"Authorization": "DeepL-Auth-Key one"}
HOUSE, HAUS = "The house is small.", "Das Haus ist klein."
EN_DE = {"source_lang": "EN", "target_lang": "DE"}


@pytest.fixture(scope="module")
def server(serve_module, t5, relabelled):
    models = {
        "t5": {"path": t5, "beam_size": 1, "device": "cpu", "compute_type": "float32"},
        "others": relabelled("deu_Latn", "eng_Latn por_Latn zho_Hant nob_Latn"),
        "newer": relabelled("en", "it", converter_version="99.0.0"),
    }
    keys = ["one", "two", "fresh", {"key": "slow", "characters_per_minute": 30}]
    settings = {"api_keys": keys, "limits": {"max_glossary_terms": 5}}
    return serve_module({"server": settings, "models": models})


@pytest.fixture
def connect(server):
    return lambda key: deepl.DeepLClient(key, server_url=server.url)


@pytest.fixture
def client(connect):
    return connect("one")


def refused(status, words, call, *arguments, **options):
    with pytest.raises(deepl.DeepLException, match=words) as caught:
        call(*arguments, **options)
    assert caught.value.http_status_code == status
    return caught.value


def test_a_text(client):
    result = client.translate_text(HOUSE, **EN_DE)
    assert (result.text, result.detected_source_lang, result.billed_characters) == (HAUS, "EN", 19)


def test_a_list_keeps_its_order_and_its_empty_texts(client):
    results = client.translate_text([HOUSE, "", "Thank you."], source_lang="en", target_lang="fr")
    assert [result.text for result in results] == ["La maison est petite.", "", "Je vous remercie."]


def test_each_text_is_detected_and_one_in_the_target_language_is_kept(client):
    english = "This sentence has been written in English already, and needs nothing."
    german = "Dieser Satz wurde schon auf Deutsch geschrieben und braucht nichts."
    into_german = client.translate_text([english, german], target_lang="DE")
    assert [result.detected_source_lang for result in into_german] == ["EN", "DE"]
    assert into_german[0].text != english and into_german[1].text == german
    assert client.translate_text(english, target_lang="EN-GB").text == english


def test_equal_languages_make_no_round_trip(client):
    assert client.translate_text(HOUSE, source_lang="EN", target_lang="EN-US").text == HOUSE


def test_languages_are_in_deepls_codes_and_every_one_works(client):
    sources = client.get_source_languages()
    assert [(each.code, each.name) for each in sources] == [("DE", "German"), ("EN", "English")]
    targets = {each.code: each for each in client.get_target_languages()}
    assert " ".join(targets) == "DE EN-GB EN-US FR NB PT-BR PT-PT RO ZH ZH-HANT"
    assert targets["PT-BR"].name == "Portuguese (Brazil)"
    assert targets["DE"].supports_formality is False
    for code in targets:
        assert client.translate_text("The dog is big.", source_lang="DE", target_lang=code).text
    refused(400, "ZH-HANS", client.translate_text, "Hund", source_lang="DE", target_lang="ZH-HANS")


def test_usage_is_counted_for_each_key(connect):
    client = connect("fresh")
    assert client.get_usage().character.count == 0
    client.translate_text([HOUSE, "Größe"], **EN_DE)
    usage = client.get_usage()
    assert (usage.character.count, usage.any_limit_reached) == (24, False)


def test_a_wrong_key(connect):
    error = refused(403, "not valid", connect("wrong").translate_text, HOUSE, **EN_DE)
    assert isinstance(error, deepl.AuthorizationException)


def test_a_keys_rate_limit(connect):
    connect("slow").translate_text(HOUSE, **EN_DE)
    error = refused(429, "30 characters", connect("slow").translate_text, HOUSE, **EN_DE)
    assert isinstance(error, deepl.TooManyRequestsException)


def test_a_refused_model_is_no_reason_to_retry(client):
    error = refused(400, "99.0.0", client.translate_text, HOUSE, source_lang="EN", target_lang="IT")
    assert not error.should_retry


@pytest.mark.parametrize("kind", ["html", "xml"])
def test_tags_and_ignored_tags(client, kind):
    text = f"<p>{HOUSE}</p><keep>{HOUSE}</keep>"
    result = client.translate_text(text, tag_handling=kind, ignore_tags="keep,other", **EN_DE)
    assert result.text == f"<p>{HAUS}</p><keep>{HOUSE}</keep>"


def test_split_sentences(client, server):
    def asked(text, mode):
        before = server.metric("cache_lookups_total")
        result = client.translate_text(text, split_sentences=mode, **EN_DE)
        return server.metric("cache_lookups_total") - before, result.text

    assert asked(f"{HOUSE} {HOUSE[:-6]}big.", deepl.SplitSentences.ALL)[0] == 2
    assert asked(f"{HOUSE} {HOUSE[:-6]}big.", deepl.SplitSentences.OFF)[0] == 1
    assert asked("The house\nis small.", deepl.SplitSentences.ALL)[1].count("\n") == 1
    count, joined = asked("The house\nis small.", deepl.SplitSentences.NO_NEWLINES)
    assert (count, joined.split()) == (1, HAUS.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"formality": "more"}, "prefer_more"),
        ({"custom_instructions": ["Be brief."]}, "custom_instructions"),
        ({"style_rule": "abc"}, "style_id"),
        ({"translation_memory": "abc"}, "translation_memory_id"),
        ({"tag_handling": "markdown"}, "tag_handling"),
        ({"split_sentences": "2"}, "split_sentences"),
        ({"target_lang": "JA"}, "No model translates"),
    ],
    ids=str,
)
def test_what_cannot_be_honoured_is_an_error(client, options, words):
    refused(400, words, client.translate_text, HOUSE, **EN_DE | options)


def test_what_may_fall_back_does(client, server):
    options = {"formality": "prefer_less", "model_type": "quality_optimized", "context": "A doll."}
    result = client.translate_text(HOUSE, preserve_formatting=True, **options, **EN_DE)
    assert (result.text, result.model_type_used) == (HAUS, "latency_optimized")
    body = {"text": [HOUSE], **options, **EN_DE}
    (entry,) = server.client.post("/v2/translate", json=body, headers=KEY).json()["translations"]
    assert [(w["code"], "context" in w["message"]) for w in entry["warnings"]] == [
        ("option_unused", True)
    ]


def test_the_forms_and_keys_of_old_integrations(server):
    fields = {"text": [HOUSE, "<x>a</x>"], "auth_key": "one", "show_billed_characters": "0"}
    fields |= {"tag_handling": "xml", "ignore_tags": "x,y", "formality": "", **EN_DE}
    entry = {"detected_source_language": "EN", "tag_handling_version": "v1"}
    expected = {"translations": [entry | {"text": HAUS}, entry | {"text": "<x>a</x>"}]}
    assert server.client.post("/v2/translate", data=fields).json() == expected
    assert server.client.get("/v2/translate", params=fields).json() == expected


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v2/translate", b'{"text": [], "target_lang": "DE"}', 400),
        ("/v2/translate", b'{"text": [1], "target_lang": "DE"}', 400),
        ("/v2/translate", b'{"text": ["\\ud800"], "target_lang": "DE"}', 400),
        ("/v2/translate", b"text=a", 400),
        ("/v2/translate", b"{", 400),
        ("/v2/translate", b"target_lang=DE" + b"&text=a" * 2001, 413),
        ("/v2/translate", b"target_lang=DE" + b"&text=a" * 50_000, 413),
        ("/v2/document", b"target_lang=DE&file=a", 400),
        ("/v2/write/rephrase", b"", 404),
        ("/v3/style_rules", b"", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_have_deepls_shape(server, path, body, status):
    reply = server.client.post(path, content=body, headers=KEY)
    assert reply.status_code == status
    assert {key: type(value) for key, value in reply.json().items()} == {
        "message": str,
        "code": str,
    }


def test_a_glossary_from_creation_to_deletion(client, connect):
    pairs = {(each.source_lang, each.target_lang) for each in client.get_glossary_languages()}
    assert {("en", "de"), ("de", "zh")} <= pairs and ("en", "it") not in pairs
    terms = {"house": "Gebäude", 'the "gate"': "Tor"}
    made = client.create_glossary("Häfen", "EN", "DE", terms)
    assert (made.name, made.ready, made.source_lang, made.entry_count) == ("Häfen", True, "EN", 2)
    assert abs(datetime.now(UTC) - made.creation_time) < timedelta(minutes=10)
    assert client.get_glossary(made.glossary_id).name == "Häfen"
    assert made.glossary_id in [each.glossary_id for each in client.list_glossaries()]
    assert client.get_glossary_entries(made) == terms
    assert "Gebäude" in client.translate_text(HOUSE, glossary=made, **EN_DE).text
    french = {"source_lang": "EN", "target_lang": "FR", "glossary": made.glossary_id}
    refused(400, "no entries from 'en' into 'fr'", client.translate_text, HOUSE, **french)

    other = connect("two")
    assert other.list_glossaries() == []
    refused(404, "no glossary", other.translate_text, HOUSE, glossary=made, **EN_DE)
    refused(404, "no glossary", other.delete_glossary, made)

    client.delete_glossary(made)
    for call in (client.get_glossary, client.get_glossary_entries, client.delete_glossary):
        error = refused(404, "no glossary", call, made.glossary_id)
        assert isinstance(error, deepl.GlossaryNotFoundException)


@pytest.mark.parametrize(
    "saved",
    [
        'house,Gebäude\n"yes, sir",jawohl',
        '\ufeff"house",Gebäude\r\n\r\n"yes, sir",jawohl\r\n,\r\n',
        'house,Gebäude,en,de\nhouse,bâtiment,en,fr\n"yes, sir",jawohl,EN,DE',
    ],
)
def test_a_glossary_from_csv(client, saved):
    made = client.create_glossary_from_csv("csv", "EN", "DE", saved)
    assert client.get_glossary_entries(made) == {"house": "Gebäude", "yes, sir": "jawohl"}


def test_glossaries_that_cannot_be_made(client):
    refused(400, "Line 2", client.create_glossary_from_csv, "a", "EN", "DE", "a,b\nc")
    refused(400, "no entries", client.create_glossary_from_csv, "a", "EN", "DE", "\n")
    refused(400, "No model", client.create_glossary, "a", "EN", "JA", {"a": "b"})
    refused(
        413, "limit is 5", client.create_glossary, "a", "EN", "DE", dict.fromkeys("abcdef", "x")
    )


def test_a_multilingual_glossary_is_edited_and_used(client):
    def entries(target, **terms):
        return MultilingualGlossaryDictionaryEntries("EN", target, terms)

    def used(target):
        options = {"source_lang": "EN", "target_lang": target, "glossary": made.glossary_id}
        return client.translate_text(HOUSE, **options).text

    made = client.create_multilingual_glossary(
        "both", [entries("DE", house="Gebäude"), entries("FR", house="cabane")]
    )
    assert "Gebäude" in used("DE") and "cabane" in used("FR")
    refused(400, "/v3/glossaries", client.get_glossary, made.glossary_id)

    assert client.update_multilingual_glossary_name(made, "renamed").name == "renamed"
    client.update_multilingual_glossary_dictionary(made, entries("DE", gate="Tor"))
    (merged,) = client.get_multilingual_glossary_entries(made, "EN", "DE").dictionaries
    assert deepl.convert_tsv_to_dict(merged.entries) == {"house": "Gebäude", "gate": "Tor"}
    replaced = client.replace_multilingual_glossary_dictionary(made, entries("DE", house="Heim"))
    assert replaced.entry_count == 1 and "Heim" in used("DE")

    client.delete_multilingual_glossary_dictionary(made, source_lang="EN", target_lang="FR")
    refused(404, "no dictionary", client.get_multilingual_glossary_entries, made, "EN", "FR")
    (left,) = client.get_multilingual_glossary(made.glossary_id).dictionaries
    assert left.target_lang == "DE"
    client.delete_multilingual_glossary(made)
    assert made.glossary_id not in [g.glossary_id for g in client.list_multilingual_glossaries()]


def test_of_several_glossaries_the_first_wins(client):
    first = client.create_glossary("first", "EN", "DE", {"house": "Heim"})
    second = client.create_glossary("second", "EN", "DE", {"house": "Bau", "small": "winzig"})
    text = client.translate_text(HOUSE, glossary_ids=[first, second], **EN_DE).text
    assert "Heim" in text and "winzig" in text


def test_a_document_from_a_file(client, tmp_path):
    cue = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n"
    (tmp_path / "Film.SRT").write_bytes(cue.format(HOUSE).encode("utf-8-sig"))
    status = client.translate_document_from_filepath(
        tmp_path / "Film.SRT", tmp_path / "out.srt", target_lang="DE"
    )
    assert (status.done, status.billed_characters) == (True, 19)
    assert (tmp_path / "out.srt").read_bytes() == cue.format(HAUS).encode()


def test_a_catalogue_states_its_language_as_gettext_spells_it(client):
    template = 'msgid ""\nmsgstr "Language: \\n"\n\nmsgid "The dog is small."\nmsgstr ""\n'
    options = {"filename": "app.pot", "source_lang": "DE", "target_lang": "PT-BR"}
    client.translate_document(template, output := io.BytesIO(), **options)
    assert b"Language: pt_BR" in output.getvalue()
    assert b'msgstr "Das Hund ist klein."' in output.getvalue()


def test_a_document_needs_its_owner_and_its_key(client, connect):
    terms = client.create_glossary("document", "EN", "DE", {"house": "Gebäude"})
    handle = client.translate_document_upload(HOUSE, filename="a.txt", glossary=terms, **EN_DE)
    assert client.translate_document_wait_until_done(handle).done
    client.translate_document_download(handle, output := io.BytesIO())
    assert "Gebäude" in output.getvalue().decode()
    refused(404, "no document", connect("two").translate_document_get_status, handle)
    guessed = deepl.DocumentHandle(handle.document_id, "ä" * 64)
    refused(404, "no document", client.translate_document_get_status, guessed)
    refused(404, "Not found", client.translate_document_download, guessed)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (b"%PDF\xff", {"filename": "a.pdf"}, "'.pdf' cannot be translated"),
        (b"PK\x03\x04\xff", {"filename": "a.docx"}, "cut short"),
        ("Größe".encode("latin-1"), {}, "not UTF-8"),
        (HOUSE, {"output_format": "pdf"}, "output_format"),
        (HOUSE, {"target_lang": "JA"}, "No model translates"),
        (HOUSE, {"formality": "less"}, "formality"),
    ],
    ids=str,
)
def test_a_bad_document_is_refused_at_upload_and_not_kept(client, server, content, options, words):
    before = set(server.folder.glob("state/documents/*"))
    options = {"filename": "a.txt"} | EN_DE | options
    refused(400, words, client.translate_document_upload, content, **options)
    assert set(server.folder.glob("state/documents/*")) == before

"""DeepL's routes, with requests that its Python and Node clients do not send."""

import pytest

from support.serving import until

DOG, HUND = "The dog is small.", "Das Hund ist klein."
EN_DE = {"source_lang": "EN", "target_lang": "DE"}
STABLE = {"status": "stable"}
WOLF = EN_DE | {"entries": "dog\tWolf"}


@pytest.fixture(scope="module")
def http(serve_module, toy_config, relabelled):
    config = toy_config()
    config["models"]["others"] = relabelled("deu_Latn", "eng_Latn zho_Hant nob_Latn")
    return serve_module(config).client


@pytest.fixture
def glossary(http):
    """The path of a new glossary."""
    body = {"name": "first", "dictionaries": [EN_DE | {"entries": "cat\tLuchs"}]}
    return "/v3/glossaries/" + http.post("/v3/glossaries", json=body).json()["glossary_id"]


def stored(http, glossary):
    (dictionary,) = http.get(f"{glossary}/entries", params=EN_DE).json()["dictionaries"]
    return http.get(glossary).json()["name"], dictionary["entries"].splitlines()


def languages(http, resource):
    reply = http.get("/v3/languages", params={"resource": resource, "include": "beta"})
    return {each["lang"]: each for each in reply.json()}


def usable(listed, side):
    return " ".join(code for code, each in listed.items() if each[f"usable_as_{side}"])


@pytest.mark.parametrize(
    ("resource", "sources", "targets"),
    [
        ("translate_text", "de en", "de en-GB en-US nb zh zh-Hant"),
        ("translate_document", "de en", "de en-GB en-US nb zh zh-Hant"),
        ("glossary", "de en", "de en nb zh"),
        ("write", "", ""),
    ],
)
def test_the_languages_of_each_resource(http, resource, sources, targets):
    listed = languages(http, resource)
    assert (usable(listed, "source"), usable(listed, "target")) == (sources, targets)


def test_a_language_has_only_the_features_that_work(http):
    listed = languages(http, "translate_text")
    assert listed["en-US"] == {
        "lang": "en-US",
        "name": "English (United States)",
        "usable_as_source": False,
        "usable_as_target": True,
        "status": "stable",
        "features": {"tag_handling": STABLE, "glossary": STABLE},
    }
    resources = {each["name"]: each for each in http.get("/v3/languages/resources").json()}
    assert list(resources) == ["translate_text", "translate_document", "glossary"]
    features = [each["name"] for each in resources["translate_text"]["features"]]
    assert features == [*listed["de"]["features"]] == ["tag_handling", "glossary", "auto_detection"]


@pytest.mark.parametrize("query", ["", "?resource=text"])
def test_languages_need_a_known_resource(http, query):
    reply = http.get(f"/v3/languages{query}")
    assert reply.status_code == 400 and "resource" in reply.json()["message"]


@pytest.mark.parametrize("name", ["dictionaries[0].{}", "dictionaries[0][{}]"])
@pytest.mark.parametrize("multipart", [False, True])
def test_an_update_in_a_form_is_stored(http, glossary, name, multipart):
    form = {name.format(key): value for key, value in WOLF.items()}
    body = {"files": {k: (None, v) for k, v in form.items()}} if multipart else {"data": form}
    assert http.patch(glossary, **body).status_code == 200
    assert stored(http, glossary) == ("first", ["cat\tLuchs", "dog\tWolf"])


def test_numbered_texts_come_back_in_the_order_of_their_numbers(http):
    form = {"text[10]": DOG, "text[2]": "The cat is big.", **EN_DE}
    translations = http.post("/v2/translate", data=form).json()["translations"]
    assert [each["text"] for each in translations] == ["Das Katze ist groß.", HUND]


@pytest.mark.parametrize(
    ("request_line", "body", "named"),
    [
        ("PATCH {}", {"json": {"name": "new", "dictonaries": [WOLF]}}, "dictonaries"),
        ("PATCH {}", {"json": WOLF}, "source_lang"),
        ("PATCH {}", {"json": {"dictionaries[0].entries": "dog\tWolf"}}, "dictionaries[0]"),
        ("PATCH {}", {"data": {"dictionaries[][entries]": "dog\tWolf"}}, "dictionaries[]"),
        ("PATCH {}", {"data": {"name": "new", "dictionaries[0].entries": "a\tb"}}, "source_lang"),
        ("PATCH {}", {"data": {"dictionaries": "a", "dictionaries[0].entries": "b"}}, "two ways"),
        ("PATCH {}", {"data": {"dictionaries[0]": "a", "dictionaries[0].name": "b"}}, "two ways"),
        ("PUT {}/dictionaries", {"json": WOLF | {"name": "new"}}, "name"),
        ("POST /v2/glossaries", {"json": WOLF | {"name": "a", "dictionaries": []}}, "dictionaries"),
        ("POST /v3/glossaries", {"json": WOLF | {"name": "a", "dictionaries": [WOLF]}}, "entries"),
    ],
    ids=str,
)
def test_a_change_that_would_not_be_stored_is_refused(http, glossary, request_line, body, named):
    before = http.get("/v3/glossaries").json()
    reply = http.request(*request_line.format(glossary).split(), **body)
    assert reply.status_code == 400 and named in reply.json()["message"]
    assert http.get("/v3/glossaries").json() == before
    assert stored(http, glossary) == ("first", ["cat\tLuchs"])


def test_csv_rows_of_other_languages_are_left_out_with_a_warning(http, glossary):
    rows = {"entries": "dog,Wolf,en,de\ndog,loup,en,fr\n\ncat,lynx,en,fr", "entries_format": "csv"}
    (warning,) = http.put(f"{glossary}/dictionaries", json=EN_DE | rows).json()["warnings"]
    assert warning["code"] == "entries_unused" and warning["message"].startswith("2 row")
    assert stored(http, glossary) == ("first", ["dog\tWolf"])


def translated(http, text, **options):
    reply = http.post("/v2/translate", json={"text": [text], **EN_DE, **options})
    (entry,) = reply.json()["translations"]
    return entry["text"], [each["code"] for each in entry.get("warnings", [])]


@pytest.mark.parametrize("tags", ["a,b", ["a", "b"], ["a, b"], ["x,a", "b,"]], ids=str)
def test_a_list_of_tags_may_have_commas_anywhere(http, tags):
    text = f"<a>{DOG}</a><b>{DOG}</b><c>{DOG}</c>"
    expected = f"<a>{DOG}</a><b>{DOG}</b><c>{HUND}</c>"
    assert translated(http, text, tag_handling="xml", ignore_tags=tags) == (expected, [])


def test_a_list_of_tags_without_tag_handling_gets_a_warning(http):
    assert translated(http, DOG, ignore_tags=["a"]) == (HUND, ["option_unused"])


def test_weblates_check_of_its_settings(http):
    """It sends every setting, also those that are blank."""
    options = {"formality": "", "tag_handling": "xml", "ignore_tags": ["x"]}
    assert translated(http, DOG, **options) == (HUND, [])


def test_a_document_is_taken_at_the_java_clients_path_with_a_final_slash(http):
    handle = http.post("/v2/document/", data=EN_DE, files={"file": ("a.txt", DOG)}).json()
    path = f"/v2/document/{handle['document_id']}"
    until(lambda: http.post(path, data=handle).json()["status"] == "done")
    assert http.post(f"{path}/result", data=handle).text == HUND


@pytest.mark.parametrize("end", ["\n", "\r\n", " \n\n  "])
def test_a_line_end_in_xml_ends_a_sentence_unless_asked_otherwise(http, end):
    text = f"The dog is <b>small</b>{end}The cat is big."
    kept, _ = translated(http, text, tag_handling="xml")
    assert [line.split()[:2] for line in kept.split(end)] == [["Das", "Hund"], ["Das", "Katze"]]
    joined, _ = translated(http, text, tag_handling="xml", split_sentences="nonewlines")
    assert "\n" not in joined

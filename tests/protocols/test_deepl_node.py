"""DeepL's own Node client, unmodified, against a real server.

Unlike the Python client, it sends forms, and lists languages through /v3.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import program

DOG, HUND = "The dog is small.", "Das Hund ist klein."
PROGRAM = """
const deepl = require("deepl-node");
const client = new deepl.DeepLClient(process.env.KEY, {
  serverUrl: process.env.SERVER, maxRetries: 0, minTimeout: 120000,
});
const dictionary = (sourceLangCode, targetLangCode, entries) => (
  {sourceLangCode, targetLangCode, entries: new deepl.GlossaryEntries({entries})}
);
const stored = async (glossary, source, target) => (
  await client.getMultilingualGlossaryDictionaryEntries(glossary, source, target)
).entries.entries();
const failure = (promise) => promise.then(() => null, (e) => [e.constructor.name, e.message]);
(async () => { BODY })().then((result) => console.log(JSON.stringify(result)));
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the packages of node/package-lock.json."""
    npm = program("npm")
    folder = tmp_path_factory.mktemp("node")
    shutil.copytree(Path(__file__).with_name("node"), folder, dirs_exist_ok=True)
    command = [npm, "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(command, cwd=folder, check=True, timeout=600)
    return folder


@pytest.fixture(scope="module")
def server(installed, serve_module, toy_config, relabelled):
    config = toy_config(api_keys=["one"])
    config["models"]["others"] = relabelled("deu_Latn", "eng_Latn zho_Hans")
    return serve_module(config)


@pytest.fixture
def node(installed, server):
    """Runs the body of a JavaScript function, and gives what it returns."""

    def run(body, key="one"):
        result = subprocess.run(
            [program("node"), "--eval", PROGRAM.replace("BODY", body)],
            cwd=installed,
            env=os.environ | {"SERVER": server.url, "KEY": key},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def test_languages(node):
    sources, targets, pairs = node("""
        return [await client.getSourceLanguages(), await client.getTargetLanguages(),
                await client.getGlossaryLanguagePairs()];
    """)
    assert sources == [{"name": "German", "code": "de"}, {"name": "English", "code": "en"}]
    assert [each["code"] for each in targets] == ["de", "en-GB", "en-US", "zh", "zh-HANS"]
    assert targets[0] == {"name": "German", "code": "de", "supportsFormality": False}
    assert {f"{p['sourceLang']}>{p['targetLang']}" for p in pairs} == {
        "de>en", "de>zh", "en>de", "en>zh",
    }  # fmt: skip


def test_texts(node):
    one, several, marked = node("""
        const options = {tagHandling: "xml", ignoreTags: ["a", "b"], outlineDetection: true};
        return [
          await client.translateText("The dog is small.", "en", "de"),
          await client.translateText(["The cat is big.", "The dog is small."], "en", "de"),
          await client.translateText("<p>The dog is small.</p><b>The dog</b>", "en", "de", options),
        ];
    """)
    assert (one["text"], one["detectedSourceLang"], one["billedCharacters"]) == (HUND, "en", 17)
    assert [each["text"] for each in several] == ["Das Katze ist groß.", HUND]
    assert marked["text"] == f"<p>{HUND}</p><b>The dog</b>"


def test_a_glossary_is_made_and_every_kind_of_update_is_stored(node):
    id, created = node("""
        const made = await client.createMultilingualGlossary("Häfen & Co", [
          dictionary("en", "de", {dog: "Köter", "C++": "C++ 100%"}),
          dictionary("de", "en", {Hund: "hound"}),
        ]);
        return [made.glossaryId, [await stored(made, "en", "de"), await stored(made, "de", "en")]];
    """)
    assert created == [{"dog": "Köter", "C++": "C++ 100%"}, {"Hund": "hound"}]

    def after(update):
        return node(f"""
            const id = "{id}";
            await client.{update};
            const {{name}} = await client.getMultilingualGlossary(id);
            const {{text}} = await client.translateText("{DOG}", "en", "de", {{glossary: id}});
            return {{name, text, terms: await stored(id, "en", "de")}};
        """)

    now = after('updateMultilingualGlossaryDictionary(id, dictionary("en", "de", {dog: "Wolf"}))')
    assert (now["name"], now["terms"]) == ("Häfen & Co", {"dog": "Wolf", "C++": "C++ 100%"})
    assert "Wolf" in now["text"]
    now = after('replaceMultilingualGlossaryDictionary(id, dictionary("en", "de", {cat: "Luchs"}))')
    assert (now["terms"], now["text"]) == ({"cat": "Luchs"}, HUND)
    now = after('updateMultilingualGlossaryDictionaryFromCsv(id, "en", "de", "gate,Pforte")')
    assert now["terms"] == {"cat": "Luchs", "gate": "Pforte"}
    assert after('updateMultilingualGlossaryName(id, "renamed")')["name"] == "renamed"
    changes = '{name: "both", dictionaries: [dictionary("en", "de", {cat: "Tiger"})]}'
    now = after(f"updateMultilingualGlossary(id, {changes})")
    assert (now["name"], now["terms"]) == ("both", {"cat": "Tiger", "gate": "Pforte"})

    left, error = node(f"""
        await client.deleteMultilingualGlossaryDictionary("{id}", "de", "en");
        const {{dictionaries}} = await client.getMultilingualGlossary("{id}");
        await client.deleteMultilingualGlossary("{id}");
        return [dictionaries, await failure(client.getMultilingualGlossary("{id}"))];
    """)
    assert left == [{"sourceLangCode": "en", "targetLangCode": "de", "entryCount": 2}]
    assert error[0] == "GlossaryNotFoundError"


def test_a_document_with_a_glossary_of_v2(node, installed):
    (installed / "in.txt").write_text(f"{DOG}\n\nThe cat is big.\n")
    status = node("""
        const entries = new deepl.GlossaryEntries({entries: {cat: "Luchs"}});
        const glossary = await client.createGlossary("old", "en", "de", entries);
        return client.translateDocument("in.txt", "out.txt", "en", "de", {glossary});
    """)
    first, empty, last = (installed / "out.txt").read_text().splitlines()
    assert (status["status"], first, empty) == ("done", HUND, "")
    assert "Luchs" in last


def test_errors_reach_the_caller_with_their_cause(node):
    kind, message = node("return failure(client.getSourceLanguages());", key="wrong")
    assert kind == "AuthorizationError" and "not valid" in message
    language, profile, watermark = node("""
        const file = {filename: "a.txt", enableWatermark: true};
        return [
          await failure(client.translateText("Hello", "en", "ja")),
          await failure(client.translateText("Hello", "en", "de", {styleProfile: "abc"})),
          await failure(client.translateDocumentUpload(Buffer.from("Hello"), "en", "de", file)),
        ];
    """)
    assert "No model translates" in language[1]
    assert "style_profile_id" in profile[1] and "enable_watermark" in watermark[1]

"""A file is read again after it is written, and what differs from its source is kept or named."""

import asyncio
import dataclasses
import io
import json

import pytest

from ct2serve.core.file_progress import Progress
from ct2serve.core.files import SourceFile, write_translation
from ct2serve.formats import json as json_format
from ct2serve.formats.document import FileOptions
from ct2serve.formats.edits import Edits
from support import dataset_files
from support.dataset_files import Capitals


def through(source, suffix, change, output=None):
    """The file and its warnings, with `change` in the place of the whole pipeline."""
    output, progress, warnings = output or io.BytesIO(), Progress(), []
    progress.warned = warnings.append
    file = SourceFile(io.BytesIO(source.encode()), "The file", suffix)
    asyncio.run(write_translation(Capitals(change), file, output, progress))
    assert {warning.code for warning in warnings} <= {"structure_changed"}
    return output.getvalue().decode(), [(each.location, each.message) for each in warnings]


@pytest.mark.parametrize("output", [io.BytesIO, dataset_files.Pipe])
@pytest.mark.parametrize(
    ("source", "translation", "fault"),
    [
        ("Hello %s", "Hallo und guten Tag", "lacks '%s'"),
        ("Hello {name}", "Hallo {Name}", "no ICU argument 'name'"),
        ("The account of {name}", "Le compte d'{name}'", "no ICU argument 'name'"),
        ("{n, plural, other {# of {all}}}", "{n, plural, other {# von {all}}", "no ICU argument"),
        ("Hello", "Hallo {Welt}", "has '{Welt}'"),
        ("Read <b>this</b>", "Lies <b>das", "lacks '</b>'"),
        ("See https://example.org/a", "Siehe dort", "lacks a link"),
    ],
)
def test_a_message_that_would_break_keeps_its_source(source, translation, fault, output):
    changes = {source: translation, "Yes": "Ja"}
    text, warnings = through(json.dumps({"a": source, "b": "Yes"}), ".json", changes.get, output())
    assert json.loads(text) == {"a": source, "b": "Ja"}
    ((location, message),) = warnings
    assert location == "key a" and fault in message and "the source was kept" in message


def test_an_entry_of_a_catalogue_is_checked_too():
    text, warnings = through('msgid "Hello %(name)s"\nmsgstr ""\n', ".po", lambda _: "Hallo")
    assert 'msgstr "Hello %(name)s"' in text and [location for location, _ in warnings] == [
        "line 1"
    ]


def test_messages_under_a_language_that_changes_are_found_again():
    text, warnings = through(
        "en:\n  a: Hello\n  b: Bye %{name}\n", ".yml", lambda old: f"Neu {old}"
    )
    assert (text, warnings) == ("de:\n  a: Neu Hello\n  b: Neu Bye %{name}\n", [])


def test_a_writer_that_forgets_an_escape_is_caught(monkeypatch):
    monkeypatch.setattr(json_format, "spelled", lambda value: f'"{value}"')
    changes = {"Yes": 'Ja", "admin": "wahr', "Bye": "Ade"}
    text, warnings = through('{"a": "Yes", "b": "Bye"}', ".json", changes.get)
    assert text == '{"a": "Yes", "b": "Ade"}'
    assert [location for location, _ in warnings] == ["key a"]

    _, ((location, message),) = through('{\n"a": "Yes"}', ".json", lambda _: 'Ja "so"')
    assert location == "the file" and "Line 2" in message


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [('href="/a"', 'href="/ein"', "lacks a tag"), ("the end", "<i>das Ende", "has gained a tag")],
)
def test_a_page_whose_tags_differ_gets_a_warning_with_the_line(old, new, fault):
    page = '<html lang="de">\n<p>One.</p>\n<p><a href="/a">Two</a> and the end</p></html>'
    text, ((location, message),) = through(page, ".html", lambda text: text.replace(old, new))
    assert text == page.replace(old, new)
    assert location == "line 3" and fault in message


def test_a_cue_that_the_writer_has_added_is_named(monkeypatch):
    cue = "{0}\n00:00:0{0},000 --> 00:00:0{0},900\nHello.\n\n"
    render = Edits.render
    monkeypatch.setattr(Edits, "render", lambda *given: render(*given) + cue.format(3))
    _, ((location, message),) = through(cue.format(1) + cue.format(2), ".srt", str.upper)
    assert location == "cue 3" and "differ from the source's" in message


def test_raw_mode_gives_what_the_model_wrote():
    file = SourceFile(io.BytesIO(b'{"a": "Hello %s"}'), "The file", ".json")
    (document,) = file.read(dataclasses.replace(FileOptions("de"), raw=True))
    assert document.write_all(["Hallo"], output := io.BytesIO(), {}) == []
    assert output.getvalue() == b'{"a": "Hallo"}'

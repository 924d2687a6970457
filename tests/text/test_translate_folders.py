"""`ct2serve translate` on a folder: what it skips and copies, and what it says at the end."""

import json

import pytest

import ct2serve
from ct2serve.workflows.translate.sites import generator_of
from ct2serve.workflows.translate.worklist import worklist_for_file
from support import serving

ENGLISH, GERMAN = "The dog is small.", "Das Hund ist klein."
MESSAGES = json.dumps({"text": ENGLISH, "name": ENGLISH})


@pytest.fixture
def run(bundle, tmp_path):
    def run(files, *flags, output="out"):
        for name, text in files.items():
            (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        folders = tmp_path / "in", "--output-dir", tmp_path / output
        return serving.run("translate", "-m", bundle, *folders, *flags)

    return run


def tree(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_other_files_are_copied_on_request(run, tmp_path):
    others = {"img/logo.svg": "<svg/>", "app.ts": ENGLISH, "rows.csv": f"a,b\n{ENGLISH},1\n"}
    files = others | {"a.txt": ENGLISH, ".env": "secret"}
    assert "Skipped 3 in other formats" in run(files).stderr
    done = run(files, "--copy-others")
    assert done.returncode == 0 and "Copied 3 other" in done.stderr
    assert tree(tmp_path / "out") == others | {"a.txt": GERMAN}


def test_a_copy_never_replaces_an_input(run, tmp_path):
    files = {"a.txt": ENGLISH, "logo.svg": "one", "in/logo.svg": "two"}
    done = run(files, "--copy-others", output=".")
    assert done.returncode == 1 and "would replace the input" in done.stderr
    assert tree(tmp_path) == {f"in/{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    "files", [{"page.adoc": ENGLISH}, {"page.adoc": ENGLISH, "a.json": '{"position": 2}'}]
)
def test_a_run_that_translates_nothing_fails(run, files):
    done = run(files, "--copy-others")
    assert done.returncode == 1 and "to translate" in done.stderr


def test_a_catalogue_that_is_finished_is_no_failure(run):
    assert run({"de.po": f'msgid "{ENGLISH}"\nmsgstr "{GERMAN}"\n'}).returncode == 0


def test_the_summary_says_what_was_skipped_and_which_pattern_named_nothing(run, tmp_path):
    files = {"a.json": MESSAGES, "b.txt": ENGLISH}
    done = run(files, "--skip", "name")
    assert done.returncode == 0 and "Skipped 1 text(s) with 17 character(s)" in done.stderr
    assert tree(tmp_path / "out") == {
        "a.json": MESSAGES.replace(ENGLISH, GERMAN, 1),
        "b.txt": GERMAN,
    }
    done = run(files, "--skip", "name", "--skip", "nmae")
    assert (
        done.returncode == 1 and "No file has a key, column, sheet or style 'nmae'" in done.stderr
    )


def test_fields_choose_in_documents_where_a_folder_has_no_dataset(run, tmp_path):
    assert run({"a.json": MESSAGES}, "--field", "text").returncode == 0
    assert tree(tmp_path / "out") == {"a.json": MESSAGES.replace(ENGLISH, GERMAN, 1)}


def test_python_counts_what_it_skips_and_can_name_a_format(bundle, tmp_path):
    (source := tmp_path / "a.ftl").write_text(MESSAGES)
    with ct2serve.Translator(bundle) as translator:
        with pytest.raises(ct2serve.Error, match="Fluent"):
            translator.translate_file(source, tmp_path / "b")
        done = translator.translate_file(source, tmp_path / "b", format="json", skip="name")
    assert (done.characters, done.skipped_texts, done.skipped_characters) == (17, 1, 17)


@pytest.mark.parametrize(
    ("files", "page", "expected"),
    [
        ({"hugo.toml": ""}, "content/en/a.md", "hugo"),
        ({"config/_default/params.toml": ""}, "content/a.md", "hugo"),
        ({"docusaurus.config.ts": ""}, "docs/api/a.markdown", "docusaurus"),
        ({"docs/.vitepress/config.js": ""}, "docs/guide/a.markdown", "vitepress"),
        ({"mkdocs.yml": "markdown_extensions:\n  # - attr_list\n"}, "docs/a.markdown", "mkdocs"),
        (
            {"mkdocs.yml": "markdown_extensions:\n  - attr_list\n"},
            "docs/a.markdown",
            "mkdocs-attr-list",
        ),
        ({"mkdocs.yml": ""}, "README.md", None),
        ({}, "docs/a.markdown", None),
    ],
)
def test_the_project_around_a_page_shows_its_generator(tmp_path, files, page, expected):
    for name, text in (files | {page: ENGLISH}).items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert generator_of(worklist_for_file(tmp_path / page, tmp_path / "out")) == expected


def test_a_page_that_shows_nothing_of_its_generator_gets_ids_that_it_reads(run, tmp_path):
    files = {"content/a.md": f"## {ENGLISH}\n", "hugo.toml": ""}
    assert run(files).returncode == 0
    assert tree(tmp_path / "out") == {"content/a.md": f"## {GERMAN} {{#the-dog-is-small}}\n"}
    assert run(files, "--site-generator", "Docusaurus").returncode == 0
    assert tree(tmp_path / "out") == {"content/a.md": f"## {GERMAN} \\{{#the-dog-is-small}}\n"}

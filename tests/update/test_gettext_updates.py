"""Updating a gettext catalogue from its template, judged by gettext's own tools."""

import subprocess

import pytest

from ct2serve.bundle.errors import BadRequest
from support.programs import program
from support.updating import Project

MACHINE = "# Machine translation by ct2serve\n"
FILES = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
FOUR_FORMS = (
    "Plural-Forms: nplurals=4; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && "
    "(n%100<12 || n%100>14) ? 1 : n%10==0 || n%10>=5 || (n%100>=11 && n%100<=14) ? 2 : 3);"
)


def catalogue(*entries, language="de", charset="UTF-8", more=""):
    settings = [f"Language: {language}", f"Content-Type: text/plain; charset={charset}", more]
    header = 'msgid ""\nmsgstr ""\n' + "".join(f'"{row}\\n"\n' for row in settings if row)
    return "\n".join([header, *entries])


def template(*entries):
    return catalogue(*entries, language="", charset="CHARSET")


def entry(source, translation="", above=""):
    return f'{above}msgid "{source}"\nmsgstr "{translation}"\n'


def assert_sound(project):
    """It compiles, it has each message of its source, and a further update has nothing to do."""
    subprocess.run([program("msgfmt"), "-c", "-o", "/dev/null", project.output], check=True)
    subprocess.run([program("msgcmp"), "--use-fuzzy", project.output, project.source], check=True)
    assert not project.check().changes
    assert not project.update().is_written


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, ".po")


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_first_run_adds_what_is_missing_and_leaves_the_rest(project, newline):
    first = entry("Open it", "Öffnen", "# Ann's\n#: old.py:1\n")
    obsolete = '#~ msgid "Gone"\n#~ msgstr "Weg"\n'
    project.text = catalogue(first, obsolete).replace("\n", newline)
    run = project.update(template(entry("Open it"), entry("Shut it", above="#: a.py:2\n")))
    added = entry("Shut it", "SHUT IT", MACHINE + "#: a.py:2\n")
    assert project.text == catalogue(first, added, obsolete).replace("\n", newline)
    assert run.asked == ["Shut it"]
    assert_sound(project)


def test_a_catalogue_with_only_a_header_is_filled(project):
    project.text = catalogue()
    project.update(template(entry("Open it")))
    assert project.text == catalogue(entry("Open it", "OPEN IT", MACHINE))


def test_an_empty_entry_is_filled_below_its_translators_comment(project):
    project.text = catalogue(entry("Open it", above="# Ask Ann.\n"))
    project.update(template(entry("Open it")))
    assert project.text == catalogue(entry("Open it", "OPEN IT", "# Ask Ann.\n" + MACHINE))


def test_a_correction_follows_its_reworded_source_as_fuzzy(project):
    project.update(template(entry("Open the file now"), entry("Shut the door now")))
    project.correct("OPEN THE FILE NOW", "Datei öffnen")
    run = project.update(template(entry("Open the files now"), entry("Shut the doors now")))
    marks = MACHINE + '#, fuzzy\n#| msgid "Open the file now"\n'
    assert entry("Open the files now", "Datei öffnen", marks) in project.text
    assert (run.asked, [code for code, _ in run.warnings]) == (
        ["Shut the doors now"],
        ["needs_review"],
    )
    assert_sound(project)
    project.correct("#, fuzzy\n", "")
    assert not project.update().warnings


def test_a_message_that_gains_a_plural_is_not_defined_twice(project):
    project.text = catalogue(entry("%d file", "%d Datei"))
    project.update(template(FILES))
    assert project.text.endswith('msgstr[0] "%d Datei"\nmsgstr[1] "%d Datei"\n')
    assert_sound(project)


def test_an_obsolete_entry_comes_back_with_its_source(project):
    kept = entry("Open it", "Öffnen")
    project.text = catalogue(kept, '# Ann\'s\n#~ msgid "Gone"\n#~ msgstr ""\n#~ "Weg"\n')
    assert not project.update(template(entry("Open it"), entry("Gone"))).asked
    assert project.text == catalogue(kept, '# Ann\'s\nmsgid "Gone"\nmsgstr ""\n"Weg"\n')
    assert_sound(project)


def test_a_new_plural_gets_the_forms_of_the_translations_header(tmp_path):
    project = Project(tmp_path, ".po", "ru")
    project.text = before = catalogue(entry("Open it", "Открыть"), language="ru", more=FOUR_FORMS)
    project.update(template(entry("Open it"), FILES))
    assert project.text.startswith(before)
    assert project.text.count("msgstr[") == 4
    assert_sound(project)


def test_finished_plurals_with_other_forms_are_not_copied(tmp_path):
    project = Project(tmp_path, ".po", "ru")
    project.text = catalogue(language="ru", more=FOUR_FORMS)
    two_forms = "Plural-Forms: nplurals=2; plural=n != 1;"
    finished = FILES.replace('""', '"%d файл"')
    with pytest.raises(BadRequest, match="Its Plural-Forms header is 'nplurals=4"):
        project.update(catalogue(entry("Open it"), finished, language="ru", more=two_forms))


def test_the_header_names_the_character_set_of_new_entries(project):
    project.text = catalogue(entry("Open it", "Auf"), charset="ISO-8859-1")
    project.update(template(entry("Open it"), entry("The café")))
    assert project.text.startswith(catalogue())
    assert_sound(project)


def test_a_catalogue_in_another_language_is_left_alone(project):
    project.text = before = catalogue(entry("Open it", "Ouvrir"), language="fr")
    with pytest.raises(BadRequest, match="gives the language 'fr'"):
        project.update(template(entry("Open it"), entry("Shut it")))
    assert project.text == before


def test_a_catalogue_of_keys_follows_its_english_texts(project):
    project.update(catalogue(entry("open_button", "Open it"), language="en"))
    run = project.update(catalogue(entry("open_button", "Open that"), language="en"))
    assert run.asked == ["Open that"]
    assert project.text.endswith(entry("open_button", "OPEN THAT", MACHINE))

"""What an update keeps, replaces and reports, in a file whose texts have keys."""

import json

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.formats.document import RecordOptions
from support.updating import Project

REVIEW = [("needs_review", "key save")]


def source(**changes):
    texts = {"save": "Save the file", "open": "Open the door", "width": 80} | changes
    return json.dumps({k: v for k, v in texts.items() if v is not None}, indent=2) + "\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, ".json")
    project.update(source())
    project.correct("SAVE THE FILE", "Datei sichern")
    return project


def values(project):
    return json.loads(project.text)


def test_only_new_and_changed_texts_reach_the_model(project):
    run = project.update(source(open="Open the gate", quit="Leave now", width=90))
    assert run.asked == ["Open the gate", "Leave now"]
    assert project.text == source(
        save="Datei sichern", open="OPEN THE GATE", quit="LEAVE NOW", width=90
    )
    assert run.changes == [("stale", "key open"), ("stale", "key width"), ("missing", "key quit")]


def test_a_correction_whose_source_changes_is_reported_until_it_is_touched(project):
    assert project.update(source(save="Save all files")).warnings == REVIEW
    assert (run := project.update()).warnings == REVIEW
    assert (run.asked, values(project)["save"]) == ([], "Datei sichern")
    project.correct("Datei sichern", "Alles sichern")
    assert project.update().warnings == []
    assert values(project)["save"] == "Alles sichern"


def test_a_review_ends_when_the_source_is_as_it_was(project):
    project.update(source(save="Save all files"))
    assert project.update(source()).warnings == []


@pytest.mark.parametrize(
    ("resolve", "expected"), [("accept", "Datei sichern"), ("replace", "SAVE ALL FILES")]
)
def test_a_review_can_be_resolved_and_other_corrections_stay(project, resolve, expected):
    project.correct("OPEN THE DOOR", "Tür öffnen")
    project.update(source(save="Save all files"))
    assert project.update(resolve=resolve).warnings == []
    assert project.update().warnings == []
    assert (values(project)["save"], values(project)["open"]) == (expected, "Tür öffnen")


def test_a_removed_text_goes_and_a_correction_of_it_is_quoted(project):
    run = project.update(source(save=None, open=None))
    assert (project.text, run.warnings) == (
        '{\n  "width": 80\n}\n',
        [("correction_removed", "key save")],
    )


@pytest.mark.parametrize("left", ['"save": "",', ""])
def test_an_emptied_or_removed_translation_is_made_again(project, left):
    project.correct('"save": "Datei sichern",', left)
    assert project.update().asked == ["Save the file"]
    assert values(project)["save"] == "SAVE THE FILE"


def test_a_setting_that_a_person_has_emptied_stays_empty(project):
    project.update(source(delimiter=","))
    project.correct('","', '""')
    assert (project.update().changes, values(project)["delimiter"]) == ([], "")


def test_a_translation_that_was_there_first_is_a_persons(tmp_path):
    project = Project(tmp_path, ".json")
    project.text = '{"old": "Veraltet", "width": 80, "save": "Sichern"}'
    run = project.update(source())
    assert (run.asked, run.warnings) == (["Open the door"], [("not_in_source", "key old")])
    assert project.update(source(save="Save all", width=9)).warnings == REVIEW
    assert (
        project.text
        == '{"old": "Veraltet", "width": 9, "save": "Sichern", "open": "OPEN THE DOOR"}'
    )


def test_a_translation_keeps_its_encoding_order_and_layout(project):
    text = '\ufeff{\r\n\t"width":80,\r\n\t// Ann\r\n\t"open":"\\u004fPEN THE DOOR"\r\n}'
    project.output.write_bytes(text.encode("utf-16-le"))
    project.update(source(save=None, open="Open it", menu={"quit": "Leave"}))
    assert project.output.read_bytes().decode("utf-16-le") == (
        '\ufeff{\r\n\t"width":80,\r\n\t"menu": {\r\n\t\t"quit": "LEAVE"\r\n\t},'
        '\r\n\t// Ann\r\n\t"open":"OPEN IT"\r\n}'
    )


def test_a_source_that_is_only_saved_differently_changes_nothing(project):
    project.update()
    state = project.state.read_bytes()
    run = project.update("\ufeff" + source().replace("\n", "\r\n").replace("  ", "\t"))
    assert (run.changes, run.is_written, project.state.read_bytes()) == ([], False, state)


def test_a_text_that_becomes_a_plural_waits_for_review_if_it_was_corrected(project):
    forms = {"one": "One thing", "other": "Many things"}
    assert project.update(source(save=forms, open=forms)).warnings == REVIEW
    assert values(project)["save"] == "Datei sichern"
    assert values(project)["open"] == {"one": "ONE THING", "other": "MANY THINGS"}
    project.update(resolve="replace")
    assert values(project)["save"] == values(project)["open"]


def test_forms_that_only_the_target_has_follow_their_source(tmp_path):
    project = Project(tmp_path, ".json", target="ru")
    project.update('{"n_one": "One file", "n_other": "Some files"}')
    project.correct('"n_few": "SOME FILES"', '"n_few": "файла"')
    run = project.update('{"n_one": "One file", "n_other": "Some pages"}')
    assert (values(project)["n_few"], values(project)["n_many"]) == ("файла", "SOME PAGES")
    assert run.warnings == [("needs_review", "key n_few")]


def test_a_plural_form_that_a_person_has_added_stays_without_a_warning(tmp_path):
    project = Project(tmp_path, ".json")
    project.text = '{"n_zero": "Keine", "n_one": "Eine", "n_other": "Viele"}'
    assert project.update('{"n_one": "One file", "n_other": "Some files"}') == ([], [], [], False)


def test_a_translation_in_another_encoding_is_left_alone(project):
    project.output.write_bytes(data := project.text.replace("Datei", "Tür").encode("latin-1"))
    with pytest.raises(UserError, match="is not UTF-8 text, at line 2"):
        project.update(source(open="Open it"))
    assert project.output.read_bytes() == data


def test_a_text_that_is_no_longer_skipped_is_translated(tmp_path):
    project = Project(tmp_path, ".json")
    project.update(source(), records=RecordOptions(skip=("open",)))
    assert project.update().asked == ["Open the door"]


def test_a_list_of_another_length_is_kept_whole_on_a_first_run(tmp_path):
    project = Project(tmp_path, ".json")
    project.text = '{"words": ["eins", "zwei"]}'
    run = project.update('{"words": ["first", "second", "third"], "hi": "Hello"}')
    assert run.warnings == [("needs_review", "key words")]
    assert values(project) == {"words": ["eins", "zwei"], "hi": "HELLO"}


def test_a_root_key_may_spell_its_language_in_another_way(tmp_path):
    project = Project(tmp_path, ".yml")
    project.update("en:\n  save: Save the file\n  open: Open it\n")
    project.target = "de-DE"
    assert project.update("en:\n  save: Save all\n  open: Open it\n").asked == ["Save all"]
    assert project.text == "de:\n  save: SAVE ALL\n  open: OPEN IT\n"


def test_a_broken_translation_is_left_alone(project):
    project.correct('"Datei sichern"', '"Datei sichern')
    before = project.text
    with pytest.raises(UserError, match=r"de\.json was left as it is.*Line 2"):
        project.update(source(open="Open it"))
    assert project.text == before


def test_a_check_lists_what_an_update_would_do(project):
    assert project.check().changes == []
    changed = source(save="Save all", open=None, quit="Leave")
    assert project.check(changed).changes == [
        ("stale", "key save"),
        ("missing", "key quit"),
        ("removed", "key open"),
    ]
    project.update()
    assert project.check()[:2] == ([], REVIEW)


def test_a_file_of_another_format_is_one_piece(tmp_path):
    project = Project(tmp_path, ".txt")
    project.update("One line\n")
    assert project.update().asked == []
    assert project.update("One line\nAnother\n").asked == ["One line", "Another"]
    project.correct("ANOTHER", "Noch eine")
    assert project.update("One line\n").warnings == [("needs_review", "the file")]
    assert project.text == "ONE LINE\nNoch eine\n"

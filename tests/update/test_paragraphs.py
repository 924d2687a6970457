"""Following paragraphs, which have no keys, while people and the source both change them."""

import pytest

from ct2serve.bundle.errors import UserError
from support.updating import Project

ONE, TWO, THREE = "Boil the water first.", "Add two spoons of tea.", "Wait for five minutes."
NEW, OTHER = "Milk is a matter of taste.", "Sugar comes last of all."
FIXED = "Zwei Löffel Tee dazugeben."


def page(*paragraphs):
    return "\n\n".join(paragraphs) + "\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, ".md")
    project.update(page(ONE, TWO, THREE))
    project.correct(TWO.upper(), FIXED)
    return project


def assert_left_alone(project, source, reason, resolve="keep"):
    before = project.text, project.state.exists() and project.state.read_bytes()
    with pytest.raises(UserError, match=reason) as refusal:
        project.update(source, resolve)
    assert refusal.value.code == "cannot_match"
    assert (project.text, project.state.exists() and project.state.read_bytes()) == before


def test_a_correction_moves_with_its_source(project):
    assert project.update(page(TWO, NEW, THREE, ONE)).asked == [NEW]
    assert project.text == page(FIXED, NEW.upper(), THREE.upper(), ONE.upper())


def test_a_reworded_paragraph_is_found_beside_a_new_one(project):
    run = project.update(page(ONE, NEW, "Add three spoons of tea.", THREE))
    assert run.warnings == [("needs_review", "line 5")]
    assert project.text == page(ONE.upper(), NEW.upper(), FIXED, THREE.upper())


def test_a_source_that_is_wrapped_anew_has_not_changed(project):
    assert project.update(page(ONE, TWO.replace(" of ", "\nof "), THREE))[:3] == ([], [], [])


def test_markup_follows_the_source_around_a_correction(project):
    assert project.update(page(ONE, f"> {TWO}", THREE))[1:3] == ([], [])
    assert project.text == page(ONE.upper(), f"> {FIXED}", THREE.upper())


def test_code_with_an_empty_line_moves_into_a_quotation_and_out_again(tmp_path):
    project = Project(tmp_path, ".md")
    plain, quoted = "DIG.\n\n```\na\n\nb\n```\n", "> DIG.\n>\n> ```\n> a\n>\n> b\n> ```\n"
    for source in (plain, quoted, plain):
        project.update(source)
        assert project.text == source


def test_two_paragraphs_in_the_place_of_a_corrected_one_are_not_guessed_at(project):
    assert_left_alone(project, page(ONE, NEW, OTHER, THREE), "Add two spoons.*not clear")
    assert [code for code, _ in project.update(resolve="replace").warnings] == [
        "correction_removed"
    ]
    assert project.text == page(ONE, NEW, OTHER, THREE).upper()


@pytest.mark.parametrize("in_its_place", [(), (NEW,)])
def test_a_paragraph_that_is_both_moved_and_changed_is_not_guessed_at(project, in_its_place):
    assert_left_alone(
        project, page(ONE, *in_its_place, THREE, "Add two spoons of green tea."), "not clear"
    )


def test_a_translation_is_accepted_only_once_it_is_in_step(project):
    source = page(ONE, THREE, "Add two spoons of green tea.")
    assert_left_alone(project, source, "not clear", resolve="accept")
    project.text = page(ONE.upper(), THREE.upper(), FIXED)
    assert project.update(resolve="accept")[1:] == ([], [], False)


def test_it_is_not_guessed_which_of_two_equal_paragraphs_has_gone(tmp_path):
    project = Project(tmp_path, ".md")
    project.update(page(ONE, TWO, TWO, THREE))
    project.correct(TWO.upper(), FIXED)
    assert project.update().warnings == []
    assert_left_alone(project, page(ONE, TWO, THREE), "not clear")


def test_a_correction_that_resembles_its_neighbours_old_words_is_not_taken_for_them(project):
    project.update()
    project.text = page("Zwei Löffel Wasser dazugeben.", "Nun die Blätter.", THREE.upper())
    assert_left_alone(project, page(TWO, THREE), "joined, split or replaced")


def test_a_rewritten_paragraph_beside_a_move_is_not_taken_to_be_gone(project):
    assert_left_alone(project, page(THREE, NEW, ONE), "not clear")


def test_equal_paragraphs_keep_their_own_corrections(tmp_path):
    project = Project(tmp_path, ".md")
    project.update(page(ONE, TWO, THREE, TWO))
    project.text = page(ONE.upper(), "Erstens.", THREE.upper(), "Zweitens.")
    project.update(page(THREE, TWO, NEW))
    assert project.text == page(THREE.upper(), "Zweitens.", NEW.upper())


def test_what_a_person_adds_removes_or_moves_stays_so(project):
    project.update()
    project.text = page(THREE.upper(), FIXED, "Von Ann übersetzt.")
    before = project.text
    assert project.update()[:3] == ([], [], [])
    assert project.update(page(ONE, TWO, THREE, NEW)).asked == [NEW]
    assert project.text == before.replace(FIXED, f"{NEW.upper()}\n\n{FIXED}")


def test_a_note_at_the_end_of_a_file_stays_apart_from_what_follows(project):
    project.text += "\nVon Ann übersetzt."
    project.update()
    project.update(page(ONE, TWO, THREE, NEW))
    assert project.text.endswith(page("Von Ann übersetzt.", NEW.upper()))


def test_joined_paragraphs_stay_until_their_source_changes(project):
    project.text = page("Wasser kochen, und dann Tee hinein.", THREE.upper())
    assert project.update(page(ONE, TWO, "Wait for six minutes.")).warnings == []
    assert project.text == page("Wasser kochen, und dann Tee hinein.", "WAIT FOR SIX MINUTES.")
    assert_left_alone(project, page(ONE, NEW, TWO, THREE), "joined, split or replaced")
    changed = page(ONE, "Add ten spoons of tea.", "Wait for six minutes.")
    assert_left_alone(project, changed, "joined, split or replaced")
    assert project.update(resolve="accept")[1:] == ([], [], False)
    assert project.update()[:3] == ([], [], [])


def test_a_paragraph_that_both_files_have_gained_is_not_doubled(project):
    project.text += "\nMilch ist Geschmackssache.\n"
    assert_left_alone(project, page(ONE, TWO, THREE, NEW), "each gained a part")
    assert project.update(resolve="accept")[1:] == ([], [], False)
    assert project.update(page(ONE, TWO, THREE, NEW + " Really.")).warnings == [
        ("needs_review", "line 7")
    ]


def test_code_follows_the_source_unless_a_person_changed_it(tmp_path):
    project = Project(tmp_path, ".md")
    project.text = page("Erst.", "```\nmake\n```", "Dann.", "```\nrun # los\n```")
    project.update(page(ONE, "```\nmake\n```", TWO, "```\nrun # go\n```"))
    run = project.update(page(ONE, "```\nmake all\n```", TWO, "```\nrun -v # go\n```"))
    assert project.text == page("Erst.", "```\nmake all\n```", "Dann.", "```\nrun # los\n```")
    assert run.warnings == [("needs_review", "line 9")]


@pytest.mark.parametrize(
    ("translation", "reason"),
    [
        (page("Erst `a`.", "Dann `b`."), "it has 2 parts, and its source has 3"),
        (page("Erst `a`.", "## Dann", "Ende."), "line 3 of the translation does not fit line 3"),
        (page("Vorwort.", "Erst `a`.", "Dann `b`."), "line 1 of the translation does not fit"),
    ],
)
def test_a_first_run_does_not_guess_at_a_translation_that_is_out_of_step(
    tmp_path, translation, reason
):
    project = Project(tmp_path, ".md")
    project.text = translation
    assert_left_alone(project, page("First `a`.", "Then `b`.", "The end."), reason)


def test_markup_that_both_have_changed_is_not_guessed_at(tmp_path):
    project = Project(tmp_path, ".html")
    project.update(f"<p>{ONE}</p>\n<p>{TWO}</p>\n")
    project.correct(f"<p>{TWO.upper()}", f'<p class="lang">{TWO.upper()}')
    project.update(f"<p>{ONE}</p>\n<p>Add no spoons of tea.</p>\n")
    assert '<p class="lang">ADD NO SPOONS OF TEA.</p>' in project.text
    assert_left_alone(project, f'<p>{ONE}</p>\n<p id="x">Add no spoons of tea.</p>\n', "markup")

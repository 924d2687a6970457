"""Updating XLIFF 1.2 and 2."""

import pytest

from ct2serve.bundle.errors import BadRequest
from support.updating import Project

MACHINE = ' state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(*units, language="", name="app"):
    language = language and f' target-language="{language}"'
    body = f"<body>\n{''.join(units)}</body>" if units else "<body/>"
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="{name}" source-language="en"{language}>\n{body}\n</file>\n</xliff>\n'
    )


def unit(name, source, *more, indent="  "):
    lines = [f"<source>{source}</source>", *more]
    inner = "".join(f"{indent}  {line}\n" for line in lines)
    return f'{indent}<trans-unit id="{name}">\n{inner}{indent}</trans-unit>\n'


def target(text, attributes=""):
    return f"<target{attributes}>{text}</target>"


def version_2(inner):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="f"><unit id="u">{inner}</unit></file></xliff>'
    )


def codes(run):
    return [code for code, _ in run.warnings]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, ".xlf")


def test_a_new_unit_takes_the_translations_indentation(project):
    kept = unit("a", "Open it", target("Öffnen"), indent="\t")
    project.text = version_1(kept, language="de")
    run = project.update(version_1(unit("a", "Open it"), unit("b", "Shut it")))
    added = unit("b", "Shut it", target("SHUT IT", MACHINE), indent="\t")
    assert (project.text, run.asked) == (version_1(kept, added, language="de"), ["Shut it"])


def test_the_lines_of_a_text_keep_their_indentation(project):
    project.text = version_1(unit("a", "Open it", target("Öffnen"), indent="\t"), language="de")
    project.update(version_1(unit("a", "Open it"), unit("b", "One cat\n  Two dogs")))
    assert "<source>One cat\n  Two dogs</source>" in project.text


def test_a_target_for_an_older_source_is_kept_for_review_with_its_note(project):
    note = '<note from="ann">A verb</note>'
    old = unit("a", "Open it", target("Öffnen", ' state="final"'), note, indent="\t")
    project.text = version_1(old, language="de")
    run = project.update(version_1(unit("a", "Open that")))
    review = target("Öffnen", ' state="needs-review-translation"')
    assert project.text == version_1(
        unit("a", "Open that", review, note, indent="\t"), language="de"
    )
    assert (run.asked, codes(run), codes(project.update())) == ([], *[["needs_review"]] * 2)
    project.correct("needs-review-translation", "translated")
    assert not project.update().warnings


def test_an_empty_target_is_filled_and_keeps_its_note(project):
    note = '<note from="ann">A verb</note>'
    project.text = version_1(unit("a", "Open it", "<target/>", note))
    project.update(version_1(unit("a", "Open it")))
    filled = unit("a", "Open it", target("OPEN IT", MACHINE), note)
    assert project.text == version_1(filled)


def test_a_target_that_a_person_has_approved_is_a_persons_work(project):
    project.update(version_1(unit("a", "Open it"), unit("b", "Shut it")))
    project.correct('id="a"', 'id="a" approved="yes"')
    run = project.update(version_1(unit("a", "Open that"), unit("b", "Shut that")))
    assert (run.asked, codes(run)) == (["Shut that"], ["needs_review"])
    assert "OPEN IT" in project.text
    assert "approved" not in project.text


def test_a_self_closed_body_takes_units(project):
    project.text = version_1(language="de")
    project.update(version_1(unit("a", "Open it")))
    assert target("OPEN IT", MACHINE) in project.text
    assert not project.check().changes


def test_a_carried_target_keeps_the_data_of_its_codes(project):
    data = '<originalData><data id="d">%s</data></originalData>'
    project.update(
        version_2(f'{data}<segment><source>Open <ph id="1" dataRef="d"/></source></segment>')
    )
    project.correct("OPEN", "Öffne")
    run = project.update(version_2("<segment><source>Open that</source></segment>"))
    assert (
        f'{data}<segment state="initial" subState="ct2serve:needs-review">'
        '<source>Open that</source><target>Öffne <ph id="1" dataRef="d"/></target>'
    ) in project.text
    assert codes(run) == codes(project.update()) == ["needs_review"]


@pytest.mark.parametrize(
    ("existing", "reason"),
    [
        (version_1(unit("a", "Open it", target("Ouvrir")), language="fr"), "target language 'fr'"),
        (version_1(unit("a", "Open it", target("Auf")), name="old"), "'a' is in 'old'"),
        (version_2("<segment><source>Open it</source></segment>"), "another version"),
    ],
    ids=["language", "file", "version"],
)
def test_a_translation_that_does_not_fit_is_left_alone(project, existing, reason):
    project.text = existing
    with pytest.raises(BadRequest, match=reason):
        project.update(version_1(unit("a", "Open it"), unit("b", "Shut it")))
    assert project.text == existing


def test_a_translation_may_be_the_same_as_its_source(project):
    project.text = version_1(unit("a", "Radio", target("Radio")))
    assert not project.update(version_1(unit("a", "Radio"))).is_written


def test_a_copy_of_a_version_2_source_is_given_its_language(project):
    project.text = source = version_2("<segment><source>Open it</source></segment>")
    project.update(source)
    assert 'trgLang="de"' in project.text

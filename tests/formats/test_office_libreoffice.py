"""LibreOffice opens each translated document, and finds in it what it finds in the original."""

import subprocess

import pytest

from support.office_reading import backwards, census, paragraphs, translated, tree
from support.office_samples import SAMPLES
from support.programs import program

OPENED = [suffix for suffix in SAMPLES if suffix != ".epub"]  # it writes EPUB, but reads none


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Each sample before and after translation, as LibreOffice's own XML. One launch does all."""
    soffice = program("soffice")
    folder = tmp_path_factory.mktemp("libreoffice")
    for suffix in OPENED:
        data = SAMPLES[suffix]()
        (folder / f"before-{suffix[1:]}{suffix}").write_bytes(data)
        (folder / f"after-{suffix[1:]}{suffix}").write_bytes(translated(data, suffix, backwards))
    files = list(folder.iterdir())
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xml", "--outdir", folder, *files]
    subprocess.run(command, check=True, capture_output=True, timeout=300)

    def pair(suffix):
        return [(folder / f"{when}-{suffix[1:]}.xml").read_bytes() for when in ("before", "after")]

    return pair


@pytest.mark.parametrize("suffix", OPENED)
def test_the_same_paragraphs_tables_and_pictures(opened, suffix):
    before, after = map(census, opened(suffix))
    assert before["p"] and before["frame"]
    for name in (
        "p",
        "h",
        "table",
        "table-cell",
        "frame",
        "image",
        "note",
        "annotation",
        "a",
        "page",
    ):
        assert after[name] == before[name], name


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".odt", ".odp"])
def test_the_translation_shows_in_its_language(opened, suffix):
    _, after = opened(suffix)
    assert any("THE EATS DOG THE." in text for text in paragraphs(after))
    assert "BREAD RED" in [span.text for span in tree(after).iter("{*}span")]
    assert b'fo:language="de" fo:country="DE"' in after


def test_formulas_give_the_same_results(opened):
    for xml in opened(".xlsx"):
        root = tree(xml)
        assert root.xpath("//*[@table:formula]/@office:value", namespaces=root.nsmap) == [
            "1",
            "7.5",
        ]

"""Updates of Markdown and HTML pages, whose markup changes around their paragraphs."""

import pytest

from support.updating import Project

TITLE, REST = "# Growing beans\n", "\n## Next year\n\nDig again.\n"
# Each page before and after a change, and the sentences that the change sends to the model.
CHANGES = {
    "a row": (
        ".md",
        "| Name | Height |\n|-|-|\n| Peas | Short |\n",
        "| Name | Height |\n|-|-|\n| Runner beans | Tall |\n| Peas | Short |\n",
        ["Runner beans", "Tall"],
    ),
    "a setting": (
        ".md",
        "---\ntitle: The garden\n---\nDig the bed.\n",
        "---\ntitle: The garden\nsummary: All about beans\n---\nDig the bed.\n",
        ["All about beans"],
    ),
    "new front matter": (
        ".md",
        "Dig the bed.\n",
        '+++\ntitle = "The garden"\n+++\nDig the bed.\n',
        ["The garden"],
    ),
    "a paragraph below a title": (
        ".md",
        f"{TITLE}\nDig the bed.\n{REST}",
        f"{TITLE}\nBuy some seeds.\n\nDig the bed.\n{REST}",
        ["Buy some seeds."],
    ),
    "a title": (
        ".md",
        f"{TITLE}Dig the bed.\n{REST}",
        f"# Growing peas\nDig the bed.\n{REST}",
        ["Growing peas"],
    ),
    "a paragraph that becomes a heading": (
        ".md",
        f"{TITLE}\nFirst steps\n{REST}",
        f"{TITLE}\n## First steps\n{REST}",
        ["First steps"],
    ),
    "code that moves into a quotation": (
        ".md",
        "Dig the bed.\n\n```\ndig\n\nsow\n```\n",
        "> Dig the bed.\n>\n> ```\n> dig\n>\n> sow\n> ```\n",
        [],
    ),
    "code that moves out of a quotation": (
        ".md",
        "> Dig the bed.\n>\n> ```\n> dig\n>\n> sow\n> ```\n",
        "Dig the bed.\n\n```\ndig\n\nsow\n```\n",
        [],
    ),
    "a new definition": (
        ".md",
        "Visit [the shop] today.\n",
        "Visit [the shop] today.\n\n[the shop]: shop.md\n",
        ["Visit the shop today.", "the shop"],
    ),
    "a tab": (
        ".mdx",
        '<Tabs>\n  <Tab label="Clay soil">\n    Add sand.\n  </Tab>\n</Tabs>\n',
        '<Tabs>\n  <Tab label="Heavy soil">\n    Add sand.\n  </Tab>\n</Tabs>\n',
        ["Heavy soil"],
    ),
    "an item": (
        ".html",
        "<ul><li>Dig the bed.<li>Sow it.</ul><p>Then wait.",
        "<ul><li>Dig the bed.<li>Sow it.<li>Water it.</ul><p>Then wait.",
        ["Water it."],
    ),
    "an attribute": (
        ".html",
        '<html lang="en"><nav title="Main menu"><p>Home page</p></nav></html>',
        '<html lang="en"><nav title="Site menu"><p>Home page</p></nav></html>',
        ["Site menu"],
    ),
    "a wrapper": (
        ".html",
        "<p>Dig the bed.</p>\n<script>dig()</script>\n",
        "<main>\n  <p>Dig the bed.</p>\n</main>\n<script>sow()</script>\n",
        [],
    ),
}


def lengthened(sentence):
    return f"Nun {sentence}"


@pytest.mark.parametrize("name", CHANGES)
def test_an_updated_page_is_what_a_fresh_translation_would_be(tmp_path, name):
    suffix, before, after, asked = CHANGES[name]
    (tmp_path / "fresh").mkdir()
    project = Project(tmp_path, suffix, function=lengthened)
    fresh = Project(tmp_path / "fresh", suffix, function=lengthened)
    project.update(before)
    fresh.update(after)
    assert project.update(after).asked == asked
    assert project.text == fresh.text
    assert not project.update().is_written


def test_a_paragraph_can_be_added_directly_below_a_title_with_an_anchor(tmp_path):
    project = Project(tmp_path, ".md", function=lengthened)
    project.update(f"{TITLE}Dig the bed.\n{REST}")
    assert project.update(f"{TITLE}Buy seeds.\n\nDig the bed.\n{REST}").asked == ["Buy seeds."]
    assert project.text.count('<a id="growing-beans">') == 1
    assert "\nNun Buy seeds.\n\nNun Dig the bed.\n" in project.text
    assert not project.update().changes


def test_a_formatted_translation_is_still_the_models(tmp_path):
    project = Project(tmp_path, ".md")
    project.update("* Dig the *whole* bed.\n* Sow it.\n\nName|Height\n-|-\nPeas|Short\n")
    table = "| NAME | HEIGHT |\n| ---- | ------ |\n| PEAS | SHORT  |\n"
    project.text = f"- DIG THE _WHOLE_\n  BED.\n- SOW IT.\n\n{table}"
    run = project.update("* Dig the *new* bed.\n* Sow it.\n\nName|Height\n-|-\nPeas|Short\n")
    assert (project.text, run.warnings) == (f"- DIG THE *NEW* BED.\n- SOW IT.\n\n{table}", [])


def test_a_correction_in_a_web_page_stays_in_its_cell(tmp_path):
    project = Project(tmp_path, ".html")
    project.update("<table><tr><td>Peas<td>Short</table>")
    project.correct("PEAS", "Erbsen")
    run = project.update("<table><tr><td>Beans<td>Tall<tr><td>Peas<td>Short</table>")
    assert project.text == "<table><tr><td>BEANS<td>TALL<tr><td>Erbsen<td>SHORT</table>"
    assert run.asked == ["Beans", "Tall"]

"""What language detection is shown of a page."""

from ct2serve.core import detection


def test_long_markup_leaves_room_for_the_words():
    picture = '<img src="data:image/png;base64,' + "iVBORw0KGgo\n" * 5000 + '">'
    script = "<SCRIPT>" + "let a = 1;\n" * 5000 + "</SCRIPT>"
    assert detection.sample([picture + script + "<p>Der Hund.</p>"]) == "<p>Der Hund.</p>"

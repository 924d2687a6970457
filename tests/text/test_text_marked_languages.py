"""Text that a page marks as another language."""

import pytest

from support.fake_model import FakeModel, codes, shouting
from support.office_reading import parts
from support.office_samples import book_file
from support.text_files import translated, translated_bytes


def shouted(text, format="html", **options):
    return FakeModel(shouting).translate(text, format, **options)


@pytest.mark.parametrize(
    "page",
    [
        '<nav><a lang="fr">Français</a> <a lang="en-GB">@</a> <a lang=de>Deutsch</a></nav>',
        "<p>@ <i lang=fr>joie <b>de</b> vivre</i> @.</p>",
        "<p>@</p><blockquote lang=FR><p>Il pleut.</p><p>Restons ici.</p></blockquote>",
        "<p>@</p><div lang=fr><p>Dites <q lang=en>@</q> ici.<code lang=en>ls all</code></div>",
        '<p>@</p><p lang=fr title="Titre"><img alt="Une porte"><img lang=en alt="@"></p>',
        "<a lang=fr>Français</a>",
        '<p lang="">@</p><p lang="{{ lang }}">@</p><p lang=und>@</p><a hreflang=fr>@</a>',
    ],
)
def test_another_language_is_kept(page):
    result = shouted(page.replace("@", "go on"), translate_attributes=True)
    assert (result.text, codes(result)) == (page.replace("@", "GO ON"), [])


def test_it_is_a_word_of_its_sentence_and_a_kept_segment():
    model = FakeModel(shouting)
    result = model.translate("She has <i lang=fr>joie de vivre</i> now.", "html")
    assert model.seen == ["She has X1 now."]
    assert [(each.start, each.text, each.origin) for each in result.segments][1:] == [
        (19, "joie de vivre", "kept")
    ]


@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("<html lang=fr><p>@</p><p lang=fr>@</p>", "<html lang=de><p>@</p><p lang=de>@</p>"),
        ("<title>@</title><body lang=fr>@", "<title>@</title><body lang=de>@"),
        (
            "<p lang=it>@</p><p lang=it>@ <b lang=fr>oui</b></p>",
            "<p lang=de>@</p><p lang=de>@ <b lang=fr>oui</b></p>",
        ),
        (
            "<html lang=en><a lang=en>@</a><a lang=de>Deutsch</a>",
            "<html lang=de><a lang=de>@</a><a lang=de>Deutsch</a>",
        ),
    ],
)
def test_a_language_that_marks_the_whole_page_is_its_own_and_becomes_the_target(page, written):
    assert translated(page.replace("@", "go on"), ".html") == written.replace("@", "GO ON")


def test_a_page_that_is_mostly_kept_says_so():
    result = shouted(f"<nav>Home</nav>\n<main lang=fr>{'<p>It is marked wrongly.</p>' * 20}</main>")
    assert [(each.code, each.line) for each in result.warnings] == [("untranslated", 2)]


def test_xml_marks_a_language_with_its_own_attribute():
    text = '<a xml:lang="{}"><b>{}</b><b xml:lang="de">Tür</b><c lang="sh">{}</c></a>'
    assert translated(text.format("en", "door", "run"), ".xml") == text.format("de", "DOOR", "RUN")


def test_a_book_keeps_a_quotation_in_the_target_language():
    book = book_file('<p>He said <q xml:lang="de">guten Tag</q> to us.</p>')
    chapters = b"".join(parts(translated_bytes(book, ".epub")).values()).decode(errors="replace")
    assert '<p>HE SAID <q xml:lang="de">guten Tag</q> TO US.</p>' in chapters


def test_the_second_model_of_a_pivot_judges_by_the_first_language():
    page = "<p>@ <b lang=fr>@</b></p><p lang=en>an English motto</p>"
    result = shouted(page.replace("@", "go on"), first_source="fr")
    assert result.text == page.replace("@", "GO ON")

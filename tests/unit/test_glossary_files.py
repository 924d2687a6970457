"""Glossaries as spreadsheets save them."""

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.config.glossary_file import parse_glossary


@pytest.mark.parametrize(
    "text",
    [
        "cart\tKorb\nred, old\trot\n",
        "sep=;\r\ncart;Korb\r\nred, old;rot\r\n",
        "sep=|\ncart|Korb\nred, old|rot\n",
        "red, old;rot\ncart;Korb\n",
        'Shop terms,\n,\nsource,target\ncart,Korb\n"red, old",rot\n',
        "Shop terms, June\n\nTerm;Translation\ncart;Korb\nred, old;rot\n",
        '# Exported: 1 June, 2024\nsource,target\ncart,Korb\n"red, old",rot\n',
        'Shop terms\nEnglish,German\ncart,Korb\n"red, old",rot\n',
        ',cart,Korb\n,"red, old",rot\n',
        'cart,,Korb,\n"red, old",,rot,\n',
        ',source,,target\n,cart,,Korb\n,"red, old",,rot\n',
    ],
)
def test_a_csv_file_gives_the_same_terms_however_it_was_saved(text):
    assert parse_glossary(text, ",") == {"cart": "Korb", "red, old": "rot"}


def test_terms_above_a_row_that_looks_like_a_header_are_kept():
    assert parse_glossary("cart,Korb\nsource,target\n", ",")["cart"] == "Korb"
    assert parse_glossary("English,Englisch\n", ",") == {"English": "Englisch"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("sep=;\ncart;Korb\ndoor\n", "Line 3 .* ';' between"),
        ("Shop terms\ncart,Korb\n", "Line 1 "),
        ("cart,Korb,noun\n", "Line 1 .* header"),
        ("source,target\ncart,\n", "Line 2 .* no translation"),
        (",cart,\n", "Line 1 .* no translation"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(text, problem):
    with pytest.raises(BadRequest, match=problem):
        parse_glossary(text, ",")

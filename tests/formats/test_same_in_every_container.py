"""The same content gives the same result as a text, and in every kind of file that can hold it."""

import html
import json
import re

import pytest

from support.fake_model import FakeModel, shouting
from support.office_reading import backwards, parts, tree
from support.office_samples import bare_docx, bare_odt, book_file, run
from support.text_files import read, translated, translated_bytes

ICU = "You have {n, plural,\n  one {# new file}\n\n  other {# new files}\n}."
PAGE = (
    '<html xmlns="http://www.w3.org/1999/xhtml" lang="en"><head><title>First chapter</title></head>'
    "<body>{}</body></html>"
)


def between(pattern, text):
    return re.search(pattern, text if isinstance(text, str) else text.decode(), re.S)[1]


def as_text(text, format="text", function=backwards, **options):
    return FakeModel(function).translate(text, format, **options).text


def in_android(markup):
    strings = f'<resources><string name="a">{markup}</string></resources>'
    return between('"a">(.*)</string>', translated(strings, ".xml", backwards))


def in_xliff(markup):
    source = markup.replace("<b>", '<g id="1">').replace("</b>", "</g>")
    file = f'<xliff version="1.2"><file><trans-unit id="1"><source>{source}</source></trans-unit>'
    target = between(
        "<target.*?>(.*)</target>", translated(f"{file}</file></xliff>", ".xlf", backwards)
    )
    return target.replace('<g id="1">', "<b>").replace("</g>", "</b>")


def in_word(markup):
    pieces = re.split("</?b>", markup)
    runs = "".join(run(piece, "<w:b/>" * (at % 2)) for at, piece in enumerate(pieces))
    xml = parts(translated_bytes(bare_docx(runs), ".docx", backwards))["word/document.xml"]
    return "".join(
        ("{}" if each.find("{*}rPr/{*}b") is None else "<b>{}</b>").format(
            html.escape(each.findtext("{*}t"), quote=False)
        )
        for each in tree(xml).iter("{*}r")
    )


def in_opendocument(markup):
    opening, closing = '<text:span text:style-name="bold">', "</text:span>"
    file = bare_odt(markup.replace("<b>", opening).replace("</b>", closing))
    xml = parts(translated_bytes(file, ".odt", backwards))["content.xml"]
    return between("<text:p>(.*)</text:p>", xml).replace(opening, "<b>").replace(closing, "</b>")


def in_book(body, function=backwards, **options):
    document = read(book_file(body), ".epub")
    chapter = FakeModel(function).translate_unit(document.units[1], **options)
    return between("<body>(.*)</body>", chapter.text)


def in_markdown(markup, translate):
    output = translate(re.sub("</?b>", "**", markup))
    return re.sub(r"\*\*(.*?)\*\*", r"<b>\1</b>", output)


CONTAINERS = {
    "xml text": lambda markup: between("<p>(.*)</p>", as_text(f"<p>{markup}</p>", "xml")),
    "plain text": as_text,
    "markdown text": lambda markup: in_markdown(markup, lambda text: as_text(text, "markdown")),
    ".txt": lambda markup: translated(markup, ".txt", backwards),
    ".md": lambda markup: in_markdown(markup, lambda text: translated(text, ".md", backwards)),
    ".html": lambda markup: translated(markup, ".html", backwards),
    ".json": lambda markup: json.loads(translated(json.dumps([markup]), ".json", backwards))[0],
    ".epub": in_book,
    "android": in_android,
    ".xlf": in_xliff,
    ".docx": in_word,
    ".odt": in_opendocument,
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("The dog eats <b>red bread</b> daily.", "DAILY <b>BREAD RED</b> EATS DOG THE."),
        ("<b>Write</b> to me@example.org soon.", "SOON me@example.org TO <b>WRITE</b>."),
        (
            "Send <b>{count} files</b> home. Then rest.",
            "HOME <b>FILES {count}</b> SEND. REST THEN.",
        ),
    ],
)
def test_a_sentence_with_bold_words(container, markup, expected):
    assert as_text(markup, "html") == CONTAINERS[container](markup) == expected


@pytest.mark.parametrize("attributes", [True, False])
def test_a_chapter_is_read_as_the_same_page_is(attributes):
    body = (
        '<p>Run <span class="pre">make clean house</span> and press '
        '<span class="material-icons">delete</span> now.</p><p lang="fr">Bonjour</p>'
        '<p><img src="a.png" alt="A door"/></p>'
    )
    expected = re.sub("Run|and press|now", lambda words: words[0].upper(), body)
    expected = expected.replace("A door", "A DOOR") if attributes else expected
    (page,) = read(PAGE.format(body), ".xhtml").units
    as_page = FakeModel(shouting).translate_unit(page, translate_attributes=attributes).text
    assert between("<body>(.*)</body>", as_page) == expected
    assert in_book(body, shouting, translate_attributes=attributes) == expected


@pytest.mark.parametrize(
    "body",
    [
        '<p>@ <?page note="x > some words"?> @</p><!--> some words -->',
        "<noscript><p>@</p></noscript>",
        '<p>@ <h:code xmlns:h="http://www.w3.org/1999/xhtml">make it</h:code> @</p>',
    ],
)
def test_a_chapter_and_an_xhtml_file_have_the_syntax_of_xml(body):
    source, expected = body.replace("@", "go on"), body.replace("@", "GO ON")
    assert in_book(source, shouting) == expected
    assert between("<body>(.*)</body>", translated(PAGE.format(source), ".xhtml")) == expected


def test_a_script_in_a_cdata_section_of_xhtml_stays():
    script = '<script>//<![CDATA[\nif (a > b) var title = "Go on", lang = "en";\n//]]></script>'
    assert script in translated(PAGE.format(script), ".xhtml")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ICU, "YOU HAVE {n, plural,\n  one {# NEW FILE}\n\n  other {# NEW FILES}\n}."),
        ("Go **far\naway** now.", "GO **FAR\nAWAY** NOW."),
        ("Go\n```\nmake\n\ntest\n```\non", "GO\n```\nmake\n\ntest\n```\nON"),
    ],
)
def test_what_runs_over_several_lines_of_a_text_file(text, expected, newline):
    text, expected = (f"{each}\n".replace("\n", newline) for each in (text, expected))
    assert len(read(text, ".txt").units) < text.count("\n")
    assert translated(text, ".txt") == as_text(text, function=shouting) == expected


@pytest.mark.parametrize("attributes", [True, False])
@pytest.mark.parametrize(
    "settings",
    [
        '+++\ntitle = "Go on"\nslug = "go"\n[params]\nsummary = "Go on"\n+++\n',
        "---\ntitle: Go on\nslug: go\nseo:\n  description: 'Go on'\nparts:\n- title: Go on\n---\n",
    ],
)
def test_front_matter(settings, attributes):
    page = settings + "\nStop here.\n"
    expected = page.replace("Stop here", "STOP HERE")
    expected = expected.replace("Go on", "GO ON") if attributes else expected
    (unit,) = read(page, ".md").units
    assert (
        FakeModel(shouting).translate_unit(unit, translate_attributes=attributes).text == expected
    )
    assert as_text(page, "markdown", shouting, translate_attributes=attributes) == expected


@pytest.mark.parametrize(
    ("text", "suffix", "keys"),
    [
        ('{"nav": {"items": ["Door"]}}', ".json", [("nav", "items", 0)]),
        ("nav:\n  title: Door\n", ".yml", [("nav", "title")]),
        (
            '<resources><plurals name="a"><item quantity="one">Door</item></plurals></resources>',
            ".xml",
            [("a", "one")],
        ),
        (
            '<xliff version="2.0"><file id="f"><unit id="u"><segment><source>Go</source></segment>'
            "<segment><source>Stop</source></segment></unit></file></xliff>",
            ".xlf",
            [("f", "u", 0), ("f", "u", 1)],
        ),
        (
            'msgctxt "menu"\nmsgid "Door"\nmsgid_plural "Doors"\nmsgstr[0] ""\n',
            ".po",
            [("menu", "Door", 0), ("menu", "Door", 1)],
        ),
    ],
)
def test_a_unit_keeps_its_key_when_it_moves_in_its_file(text, suffix, keys):
    for version in (text, f"\n\n{text}"):
        assert [unit.key for unit in read(version, suffix).units] == keys

"""A memory's exact matches, in front of a model that shouts whatever reaches it."""

import io
import pickle
import unicodedata

import docx
import pytest

from ct2serve.formats.document import FileOptions
from ct2serve.formats.reading_back import checked
from ct2serve.text.memory import MemoryBuilder
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.unit import Code, Pair, Role, Unit
from support.fake_model import FakeModel, codes, shouting
from support.text_files import read


def built(*entries):
    builder = MemoryBuilder()
    for entry in entries:
        builder.add(entry)
    return builder.build()


def translate(text, *pairs, format="text", target="de", **options):
    memory = built(*({"en": source, target: translation} for source, translation in pairs))
    return FakeModel(shouting, target=target).translate(text, format, memory=memory, **options)


def translated_file(data, suffix, *pairs, target="de"):
    """The file after the check that every written file gets, which must find nothing."""
    memory = built(*({"en": source, target: translation} for source, translation in pairs))
    document = checked(read(data, suffix, target), suffix, FileOptions(target))
    model, output = FakeModel(shouting, target=target), io.BytesIO()
    results = [model.translate_unit(unit, memory=memory) for unit in document.units]
    assert document.write_all([result.content for result in results], output, {}) == []
    return output.getvalue() if isinstance(data, bytes) else output.getvalue().decode()


def code(index, written=""):
    return Code(Role.WORD, written, index)


DOOR = ("Close the door.", "Mach die Tür zu.")
PARAGRAPH = ("It is late. Go home.", "Es ist spät, geh also heim.")


def test_a_match_reaches_no_model_and_has_no_score():
    model = FakeModel(shouting)
    memory = built({"en": DOOR[0], "de": DOOR[1]})
    result = model.translate("Hello there. Close the door.", memory=memory, segments=True)
    assert (result.text, model.seen) == ("HELLO THERE. Mach die Tür zu.", ["Hello there."])
    assert [(s.start, s.end, s.source, s.origin, s.score) for s in result.segments] == [
        (0, 12, "Hello there.", "model", -0.5),
        (13, 28, "Close the door.", "memory", None),
    ]


def test_a_persons_words_get_no_warnings_of_the_models():
    result = translate("Wait 24 hours for the parcel.", ("Wait 24 hours for the parcel.", "Morgen"))
    assert (result.text, codes(result)) == ("Morgen", [])


def test_every_alternative_has_the_memorys_words():
    model = FakeModel(lambda text: ["Hallo dort.", "Guten Tag."])
    options = {"memory": built({"en": DOOR[0], "de": DOOR[1]}), "alternatives": 1}
    result = model.translate("Hello there. Close the door.", **options)
    assert [each.text for each in result.alternatives] == ["Guten Tag. Mach die Tür zu."]
    alone = model.translate(DOOR[0], **options)
    assert (alone.alternatives, alone.score, alone.quality) == ((), None, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  The café is shut.\r\n", "  Zu.\r\n"),
        (unicodedata.normalize("NFD", "The café is shut."), "Zu."),
        ("The café\r\n   is  shut.", "Zu."),
        ("The ca\u00adfé\u00a0is shut.", "Zu."),
        ("the café is shut.", "THE CAFÉ IS SHUT."),
        ("The café is shut!", "THE CAFÉ IS SHUT!"),
        ("The café is shut", "THE CAFÉ IS SHUT"),
        ("The café\tis shut.", "THE CAFÉ\tIS SHUT."),
        ("The café\n\nis shut.", "THE CAFÉ\n\nIS SHUT."),
    ],
)
def test_exact_forgives_spelling_of_space_and_accents_alone(text, expected):
    assert translate(text, ("The café is shut.", "Zu.")).text == expected


@pytest.mark.parametrize(
    ("format", "page"),
    [
        ("text", "Hello there.\n\n{}\n\nBye now."),
        ("text", "Hello there.\n- {}\nBye now."),
        ("html", "<h1>Hello there</h1>\n<p>{}</p><p>Bye now.</p>"),
        ("markdown", "# Hello there\n\n{}\n\n- Bye now.\n"),
        ("markdown", "| Hello there |\n|---|\n| {} |\n"),
    ],
)
def test_a_paragraph_wins_over_its_sentences(format, page):
    result = translate(page.format(PARAGRAPH[0]), PARAGRAPH, ("Go home.", "Geh."), format=format)
    assert PARAGRAPH[1] in result.text
    assert [s.source for s in result.segments if s.origin == "memory"] == [PARAGRAPH[0]]


@pytest.mark.parametrize(
    ("format", "page", "expected"),
    [
        ("text", "Hi you.\r\n\r\nIt is\r\nlate. Go home.\r\n", "HI YOU.\r\n\r\n{}\r\n"),
        ("html", "<p>\n  It is\n  late. Go home.\n</p>", "<p>\n  {}\n</p>"),
        ("markdown", "> It is\r\n> late. Go\r\n> home.\r\n", "> {}\r\n"),
    ],
)
def test_a_wrapped_paragraph_matches(format, page, expected):
    assert translate(page, PARAGRAPH, format=format).text == expected.format(PARAGRAPH[1])


def test_no_entry_reaches_over_two_blocks():
    result = translate("<p>It is late.</p><p>Go home.</p>", PARAGRAPH, format="html")
    assert result.text == "<p>IT IS LATE.</p><p>GO HOME.</p>"


def test_line_ends_are_kept_only_where_the_text_has_them():
    entry = ("It is\nlate.", "Es ist\n\tspät.")
    assert translate("It is\r\nlate.", entry).text == "Es ist\r\n\tspät."
    assert translate("# It is late.", entry, format="markdown").text == "# Es ist spät."


def test_the_latest_entry_wins_unless_another_has_the_very_same_spaces():
    entries = [("Name ", "Eins"), ("Name", "Zwei"), ("Name", "Drei")]
    assert [translate(t, *entries).text for t in ("Name", " Name", "Name ")] == [
        "Drei",
        " Drei",
        "Eins ",
    ]


def test_a_memory_outranks_a_glossary():
    glossary = Glossary({"door": "Pforte", "the door": "das Tor"})
    text = "<p>Close the <b>door</b>. Paint a door.</p>"
    entry = ("Close the <b>door</b>.", "<b>Tür</b> zu.")
    result = translate(text, entry, format="html", glossary=glossary)
    assert result.text == "<p><b>Tür</b> zu. PAINT A Pforte.</p>"


TAGGED = {
    "typed": ("Ask {name} to <b>save</b> it.", "<b>Sichern</b> soll es {name}."),
    "native": (
        ("Ask ", code(0, "{name}"), " to ", Pair("save", "<i>", "</i>", 1), " it."),
        (Pair("Sichern", "<i>", "</i>", 1), " soll es ", code(0, "{name}"), "."),
    ),
    "abstract": (
        ("Ask ", code(0), " to ", Pair("save", index=1), " it."),
        (Pair("Sichern", index=1), " soll es ", code(0), "."),
    ),
}
XLIFF = (
    '<xliff version="1.2"><file source-language="en" original="a" datatype="plaintext"><body>'
    '<trans-unit id="1"><source>{}</source></trans-unit></body></file></xliff>'
)
ANDROID = '<resources xmlns:xliff="urn:x"><string name="a">{}</string></resources>'


@pytest.mark.parametrize("entry", TAGGED)
@pytest.mark.parametrize("before", ["", "Hello there. "])
@pytest.mark.parametrize(
    ("suffix", "file", "name", "opening", "closing"),
    [
        (".txt", "{}", "{name}", "<em>", "</em>"),
        (".txt", "{}", "{name}", "**", "**"),
        (".html", "<p>{}</p>", "{name}", '<a href="/x?a&amp;b">', "</a>"),
        (".md", "{}\n", "{name}", "_", "_"),
        (".mdx", "{}\n", "{name}", "[", "](/save)"),
        (".xlf", XLIFF, '<x id="7" equiv-text="{name}"/>', '<g id="8">', "</g>"),
        (".xlf", XLIFF, '<ph id="7">{name}</ph>', '<bpt id="8">[</bpt>', '<ept id="8">]</ept>'),
        (".xml", ANDROID, '<xliff:g id="n">{name}</xliff:g>', "<u>", "</u>"),
    ],
    ids=["tags", "stars", "html", "md", "mdx", "g", "bpt", "android"],
)
def test_the_documents_own_tags_stand_in_the_memorys_places(
    entry, before, suffix, file, name, opening, closing
):
    source = file.format(f"{before}Ask {name} to {opening}save{closing} it.")
    expected = f"{before.upper()}{opening}Sichern{closing} soll es {name}."
    assert expected in translated_file(source, suffix, TAGGED[entry])


@pytest.mark.parametrize("entry", TAGGED)
def test_a_word_paragraph_keeps_its_own_formatting(entry):
    document, data = docx.Document(), io.BytesIO()
    paragraph = document.add_paragraph("Ask {name} to ")
    paragraph.add_run("save").underline = True
    paragraph.add_run(" it.")
    document.add_paragraph(PARAGRAPH[0])
    document.save(data)
    output = translated_file(data.getvalue(), ".docx", TAGGED[entry], PARAGRAPH)
    first, second = docx.Document(io.BytesIO(output)).paragraphs
    runs = [(run.text, run.underline) for run in first.runs]
    assert (runs, second.text) == ([("Sichern", True), (" soll es {name}.", None)], PARAGRAPH[1])


@pytest.mark.parametrize(
    ("format", "text", "entry", "expected"),
    [
        (
            "html",
            '<a href="1">Cats</a> chase <a href="2">mice</a>.',
            ("<b>Cats</b> chase <i>mice</i>.", "<i>Mäuse</i> fliehen <b>Katzen</b>."),
            '<a href="2">Mäuse</a> fliehen <a href="1">Katzen</a>.',
        ),
        (
            "markdown",
            "[Cats](a) chase [mice](b) with `ls`.",
            ("[Cats](a) chase [mice](b) with `ls`.", "`ls`: [Mäuse](b) fliehen [Katzen](a)."),
            "`ls`: [Mäuse](b) fliehen [Katzen](a).",
        ),
        (
            "markdown",
            "Run `ls` now.",
            ("Run <code>ls</code> now.", "Jetzt <code>ls</code>."),
            "Jetzt `ls`.",
        ),
        ("html", "Run <kbd>ls</kbd> now.", ("Run `ls` now.", "Nun `ls`."), "Nun <kbd>ls</kbd>."),
        ("html", "<p><i>Note</i></p>", ("<b>Note</b>", "<b>Merke</b>"), "<p><i>Merke</i></p>"),
        ("html", "<p><i>Note</i></p>", ("Note", "Merke"), "<p><i>Merke</i></p>"),
        ("html", "<p>1. Done 🎉</p>", ("1. Done 🎉", "1. 🎉 Fertig"), "<p>1. 🎉 Fertig</p>"),
        (
            "html",
            "<p>We are open<br>on Monday.</p>",
            ("We are open<br/>on Monday.", "Montags<br/>offen."),
            "<p>Montags<br>offen.</p>",
        ),
        (
            "markdown",
            "Press ![a](b.png) to go.",
            (("Press ", code(0, "<img/>"), " to go."), ("Mit ", code(0, "<img/>"), " los.")),
            "Mit ![a](b.png) los.",
        ),
        (
            "text",
            r"Hi you. It is \emph{very} late.",
            (r"It is \emph{very} late.", r"\emph{Sehr} spät."),
            r"HI YOU. \emph{Sehr} spät.",
        ),
        (
            "html",
            "<p>Read on. <a>Terms</a>, <a id=b>Privacy</a></p>",
            ("Read on. <i>Terms</i>, <u>Privacy</u>", "Lies <u>Schutz</u> und <i>AGB</i>."),
            "<p>Lies <a id=b>Schutz</a> und <a>AGB</a>.</p>",
        ),
        ("html", "<a>Terms</a> <a>Privacy</a>", ("Terms", "AGB"), "<a>AGB</a> <a>PRIVACY</a>"),
        (
            "html",
            "<p>Read on. (https://example.com/en)</p>",
            ("Read on. (https://example.com/en)", "Lies https://example.com/de."),
            "<p>Lies https://example.com/de.</p>",
        ),
        (
            "markdown",
            "Use `<pre>` or `</p>` here.",
            (
                ("Use ", Pair("<pre>"), " or ", Pair("</p>", index=1), " here."),
                (Pair("</p>", index=1), " oder ", Pair("<pre>"), "."),
            ),
            "`</p>` oder `<pre>`.",
        ),
        ("text", "Hi you.\n_Save", ("_Save", "S_ichern"), "HI YOU.\nS_ichern"),
    ],
)
def test_tags_follow_their_words(format, text, entry, expected):
    assert translate(text, entry, format=format).text == expected


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("text", "*A* <Enter> &amp; [b](c) {user_name_}"),
        ("html", "*A* &lt;Enter&gt; &amp;amp; [b](c) {user_name_}"),
        ("markdown", r"\*A\* &lt;Enter> &amp;amp; \[b\](c) {user_name_}"),
    ],
)
def test_a_memorys_text_stays_text(format, expected):
    entry = ("Hit <Return> & go {user_name_}", "*A* <Enter> &amp; [b](c) {user_name_}")
    text = entry[0] if format == "text" else "Hit &lt;Return&gt; &amp; go {user_name_}"
    assert translate(text, entry, format=format).text == expected


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("%s has %d cats", "%2$d Katzen hat %1$s"),
        ("%-10s has cats", "%-14s hat Katzen"),
        ("{a} likes {b}", "{b} mag {a}, ja, {a}"),
        ("Since %b %d", "Seit %d. %b"),
        ("use --file=FILE <path>", "nimm --file=DATEI <Pfad>"),
        ("It is 100%% done", "Zu 100 %% fertig"),
        ("{n, plural, one {cat} other {# cats}}", "{n, plural, =0 {nix} other {# Katzen}}"),
    ],
)
def test_a_catalogue_gets_what_a_person_may_rightly_write(source, translation):
    output = translated_file(f'msgid "{source}"\nmsgstr ""\n', ".po", (source, translation))
    assert f'msgstr "{translation}"' in output


@pytest.mark.parametrize(
    ("text", "source", "translation"),
    [
        ("Hello {name}", "Hello {user}", "Hallo {user}"),
        ("Hello %s", "Hello %d", "Hallo %d"),
        ("Hello {name}", "Hello", "Hallo"),
        ("Hello {name}", "Hello {name}", "Hallo"),
        ("Hello {name}", "Hello {name}", "Hallo {Name}"),
        ("Hello {name}", "Hello {name}", "Hallo {name} %s"),
        ("Hello %s", "Hello %s", "Hallo %s %s"),
        ("Hello %s or %s", "Hello %s or %s", "Hallo %s"),
        ("Hello %s or %d", "Hello %s or %d", "Hallo %d oder %s"),
        ("Hello %s or %d", ("Hello ", code(0), " or ", code(1)), ("Hallo", code(1), code(0))),
        ("Hello {name}", ("Hello ", code(0)), ("Hallo ", code(1))),
        ("Hello {name}", "Hello <br/>", "Hallo <br/>"),
        ("Hello <b>you</b> all", "Hello you all", "Hallo ihr alle"),
        ("Hello <b>you</b> all", "Hello you <b>all</b>", "Hallo ihr <b>alle</b>"),
        ("Hello <b>you</b> all", "Hello <b>you</b> all", "Hallo ihr alle"),
        ("Hello <b>you</b> all", "Hello <b>you</b> all", "Hallo <b>ihr alle"),
        ("Hello <b>you</b> all", "Hello <b>you</b> all", "Hallo <b>ihr</b> <b>alle</b>"),
        ("Hello you", "Hello you", "Hallo <script>du</script>"),
        ("Hello you", "Hello you", "Hallo \ufdd3\U00100000"),
        ("Hello you", "Hello you", " "),
    ],
)
@pytest.mark.parametrize("format", ["text", "html"])
def test_an_entry_with_other_placeholders_or_tags_is_not_used(format, text, source, translation):
    result = translate(text, (source, translation), format=format)
    assert [segment.origin for segment in result.segments] == ["model"]


def test_a_message_must_keep_its_arguments():
    message = "{n, plural, one {cat} other {cats}}"
    for wrong in ("{m, plural, other {Katzen}}", "{n, plural, other {{x} Katzen}}", "{n, plural,"):
        assert translate(message, (message, wrong)).text == "{n, plural, one {CAT} other {CATS}}"


def test_a_broken_entry_does_not_hide_an_earlier_one():
    assert translate("Hello %s", ("Hello %s", "Hallo %s"), ("Hello %s", "Hi")).text == "Hallo %s"


def test_a_space_beside_a_line_break_does_not_count():
    line_break = Code(Role.LINE_BREAK, index=1)
    memory = built({"en": ("Open", code(0), "today"), "de": ("Heute", code(0), "offen")})
    result = FakeModel().translate_unit(Unit(("Open ", line_break, "today")), memory=memory)
    assert result.content == ("Heute", line_break, "offen")


def test_a_files_code_is_never_repeated():
    unit = Unit(("Hello ", Code(Role.WORD, "{name}")))
    memory = built({"en": "Hello {name}", "de": "{name}, {name}"})
    assert FakeModel(shouting).translate_unit(unit, memory=memory).text == "HELLO {name}"


def test_an_apostrophe_does_not_break_the_message_around_it():
    text, entry = "{g, select, other {Of {name}}}", ("Of {name}", "D'{name}")
    assert translate(text, entry).text == "{g, select, other {D’{name}}}"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", ["%d eins", "%d viele"]),
        ("fr", ["%d eins", "%d viele"]),
        ("pl", ["%d eins", "%d FILES", "%d FILES"]),
    ],
)
def test_one_entry_does_not_fill_several_plural_forms(target, expected):
    catalogue = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    pairs = ("%d file", "%d eins"), ("%d files", "%d viele")
    lines = translated_file(catalogue, ".po", *pairs, target=target).splitlines()
    assert [line.split('"')[1] for line in lines if line.startswith("msgstr[")] == expected


def test_one_entry_does_not_fill_several_branches():
    text = "{n, plural, one {# file} other {# files}}"
    pairs = ("# file", "# eins"), ("# files", "# viele")
    assert translate(text, *pairs).text == "{n, plural, one {# eins} other {# viele}}"
    assert translate(text, *pairs, target="pl").text == (
        "{n, plural, one {# eins} few {# FILES} many {# FILES} other {# FILES}}"
    )


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("en", "de", "Zug"),
        ("eng_Latn", "DE_at", "Zug"),
        ("en", "pt-BR", "trem"),
        ("en", "pt-PT", "comboio"),
        ("en", "zh-TW", "火車"),
        ("en", "zh-CN", "TRAIN"),
        ("en", "zh", "TRAIN"),
        ("fr", "de", "TRAIN"),
    ],
)
def test_the_closest_language_wins(source, target, expected):
    memory = built(
        {"en-US": "train", "pt-BR": "trem", "de-DE": "Zug", "zh-TW": "火車"},
        {"EN": "train", "pt-PT": "comboio"},
    )
    result = FakeModel(shouting).translate(
        "train", memory=memory, memory_languages=(source, target)
    )
    assert (result.text, memory.serves(source, target)) == (expected, expected != "TRAIN")


def test_an_entry_works_in_any_direction_and_varieties_keep_their_sides():
    memory = built({"en-US": "color", "en-GB": "colour", "de": "Farbe"})

    def ask(text, *languages):
        return FakeModel(shouting).translate(text, memory=memory, memory_languages=languages).text

    assert ask("Farbe", "de", "en-GB") == ask("color", "en-US", "en-GB") == "colour"
    assert ask("colour", "en-US", "en-GB") == "COLOUR"


def test_sentences_are_joined_as_the_target_language_wants():
    pairs = ("It is late.", "很晚了。"), ("Go home.", "回家吧。")
    assert translate(PARAGRAPH[0], *pairs, target="zh").text == "很晚了。回家吧。"


def test_a_memory_compares_by_its_content_and_survives_a_pickle():
    entries = [{"en": "a\ud800", "de": "ÿ"}, dict(zip(("en", "de"), TAGGED["native"], strict=True))]
    memory = pickle.loads(pickle.dumps(built(*entries)))
    assert (memory.entries, list(memory)) == (2, entries)
    assert len({memory, built(*entries), built(*reversed(entries)), built()}) == 3
    assert built({"en": "ab", "de": "c"}) != built({"en": "a", "de": "bc"})


def test_a_memory_takes_little_more_than_its_text():
    entries = [{"en": f"Sentence {n}.", "de": f"Satz {n}."} for n in range(5000)]
    text = sum(len(each) for entry in entries for each in entry.values())
    assert len(pickle.dumps(built(*entries))) < text + 50 * len(entries)


def test_a_singular_that_is_made_from_the_plural_does_not_take_the_plurals_entry():
    source = '{"n_one": "Only this file is left", "n_other": "{{count}} files"}'
    output = translated_file(
        source, ".json", ("{{count}} files", "{{count}} fichiers"), target="fr"
    )
    assert '"n_one": "{{count}} FILES"' in output
    assert '"n_other": "{{count}} fichiers"' in output

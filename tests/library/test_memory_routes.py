"""A memory behind the service: pivots, streams, the cache of texts, and a missing language."""

import asyncio
import gc
import weakref

import pytest

from ct2serve.core.local import open_service, read_local_config
from ct2serve.core.options import Options
from ct2serve.text import pipeline
from ct2serve.text.memory import MemoryBuilder
from ct2serve.text.unit import Code, Pair, Role, Unit
from support.serving import write_config
from support.stamps import restamped

DOG, HUND = "The dog is small.", "Das Hund ist klein."
CAT = "The cat is old."
LONG, SHORT = "It is late. Go home now.", "E târziu, z. B. acum. Du-te"


def built(*entries):
    builder = MemoryBuilder()
    for entry in entries:
        builder.add(entry)
    return builder.build()


MEMORY = built(
    {"en": CAT, "ro": "Pisica & co.", "de": "Die Katze ist alt."},
    {"en": LONG, "ro": SHORT, "de": "Spät."},
    {"en": "One.\n\nTwo.", "ro": "Unu.\n\nDoi.", "de": "Eins.\n\nZwei."},
    {"en": "Ask {name} to <b>save</b> it.", "ro": "<b>Salvează</b>, {name}."},
    {"de": HUND, "ro": "The second model's pair is not the request's."},
    {"en": HUND, "ro": "The first model's output is no source."},
)


@pytest.fixture(scope="module")
def run(bundle, tmp_path_factory):
    """Calls a method of a service that has en-de, and so en-ro through a pivot."""
    folder = tmp_path_factory.mktemp("pivot")
    onward = restamped(bundle, folder, languages=[{"sources": ["de"], "targets": ["ro"]}])
    models = {"toy": bundle, "onward": onward}
    models = {name: {"path": path, "device": "cpu"} for name, path in models.items()}
    config = read_local_config(write_config(folder / "models.yaml", {"models": models}), {})
    with asyncio.Runner() as runner:
        service = runner.run((opened := open_service(config)).__aenter__())
        yield lambda name, *arguments: runner.run(getattr(service, name)(*arguments))
        runner.run(opened.__aexit__(None, None, None))


def options(target="de", **others):
    return Options(**{"source": "en", "target": target, "memory": MEMORY, **others})


def translate(run, text, target="de", **others):
    return run("translate", [text], options(target, **others))[0]


def streamed(run, text, target="de", **others):
    pieces = []

    async def send(piece):
        pieces.append(piece.translation)

    run("stream", [text], options(target, **others), send)
    return pieces


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("text", f" {CAT}\n", " Pisica & co.\n"),
        ("text", "One.\n\nTwo.", "Unu.\n\nDoi."),
        ("text", f"{CAT} Ask {{name}} to <i>save</i> it.", "Pisica & co. <i>Salvează</i>, {name}."),
        ("html", f"<p>{CAT}</p><p>{LONG}</p>", f"<p>Pisica &amp; co.</p><p>{SHORT}</p>"),
        ("markdown", "- Ask {name} to _save_ it.\n", "- _Salvează_, {name}.\n"),
    ],
)
def test_a_pivot_uses_the_entries_for_its_two_ends(run, format, text, expected):
    result = translate(run, text, "ro", format=format, segments=True)
    assert (result.text, result.pivot) == (expected, "de")
    assert {(each.origin, each.score) for each in result.segments} == {("memory", None)}
    assert all(each.text in expected for each in result.segments)


def test_a_pivot_translates_the_rest_as_it_would_without_a_memory(run):
    rest = translate(run, DOG, "ro", memory=None).text
    text = f"{DOG} {CAT} {DOG}\n{LONG}"
    result = translate(run, text, "ro", segments=True)
    assert result.text == f"{rest} Pisica & co. {rest}\n{SHORT}"
    assert [(each.source, each.text, each.origin) for each in result.segments] == [
        (DOG, rest, "model"),
        (CAT, "Pisica & co.", "memory"),
        (DOG, rest, "model"),
        (LONG, SHORT, "memory"),
    ]
    assert "".join(each.text for each in streamed(run, text, "ro")) == result.text


def test_a_units_codes_pass_through_a_pivot(run):
    name, bold = Code(Role.WORD, index=1), Pair("save", index=2)
    unit = Unit(("Ask ", name, " to ", bold, " it."))
    ((result, _),) = run("translate_units", [unit], options("ro"), [])
    assert result.content == (Pair("Salvează", index=2), ", ", name, ".")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{LONG}\n\n{DOG}", ["Spät.\n\n", HUND]),
        (f"It is late.\nGo home now.\n\n{DOG}", ["Spät.\n\n", HUND]),
        (f"{LONG}\n{DOG}", [f"Spät.\n{HUND}"]),
        ("One.\n\nTwo.", ["Eins.\n\nZwei."]),
    ],
)
def test_a_stream_does_not_cut_an_entry(run, text, expected):
    assert [each.text for each in streamed(run, text)] == expected


def test_the_cache_keeps_each_memorys_answers_apart(run, monkeypatch):
    memories = [None, built({"en": DOG, "de": "Eins."}), built({"en": DOG, "de": "Zwei."})]
    for _ in range(2):
        assert [translate(run, DOG, memory=m).text for m in memories] == [HUND, "Eins.", "Zwei."]
        monkeypatch.setattr(pipeline, "translate_unit", None)  # so only the cache can answer


def test_two_varieties_of_one_models_language_get_their_own_entries(run):
    memory = built({"en": "January", "de-AT": "Jänner", "de-DE": "Januar"})
    targets = ("de-AT", "de-DE", "de-AT")
    texts = [translate(run, "January", target, memory=memory).text for target in targets]
    assert texts == ["Jänner", "Januar", "Jänner"]


def test_the_cache_keeps_no_memory_alive(run):
    memory = built({"en": DOG, "de": "Drei."})
    assert translate(run, DOG, memory=memory).text == "Drei."
    reference = weakref.ref(memory)
    del memory
    gc.collect()
    assert reference() is None


def test_a_memory_without_the_pair_is_warned_of_once(run):
    memory, text = built({"en": DOG, "fr": "Petit."}, {"de": "A", "fr": "B"}), f"{DOG} {DOG}"
    for _ in range(2):  # the second comes from the cache
        (warning,) = translate(run, text, memory=memory).warnings
        assert warning.code == "memory_unused"
        assert warning.message == (
            "The memory has no entry from en to de, so it was not used. "
            "Its languages are: en, fr, de."
        )
    pieces = streamed(run, f"{DOG}\n\n{DOG}", memory=memory)
    assert [each.warnings for each in pieces] == [(warning,), ()]
    assert translate(run, text).warnings == ()


@pytest.mark.parametrize(("format", "form"), [("markdown", "%s\n\n"), ("html", "<p>%s</p>\n")])
def test_only_the_wanted_pieces_of_a_page_go_through_a_pivot(run, format, form):
    page = Unit(
        "".join(form % each for each in (DOG, CAT, DOG, CAT)), format, wanted=frozenset({1})
    )
    ((result, _),) = run("translate_units", [page], options("ro"), [])
    expected = DOG, "Pisica &amp; co." if format == "html" else "Pisica & co.", DOG, CAT
    assert result.text == "".join(form % each for each in expected)

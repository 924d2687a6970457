"""Progress within one block or text. The toy model's batches hold a few sentences each."""

import asyncio
import io
import json

import pytest

from ct2serve.cli.reports.translate import TranslatePrinter
from ct2serve.core.config.schema import Config
from ct2serve.core.file_progress import Progress
from ct2serve.core.files import SourceFile, translate_file
from ct2serve.core.local import open_service
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from support import command
from support.documents import file_processes, finished, status, submit
from support.office_samples import bare_docx, run
from support.serving import until, write_config
from support.stamps import restamped

SMALL_BATCHES = {"max_batch_tokens": 64, "compute_type": "float32"}
HELD = "today"  # only the last sentence has it. A word that the model cannot spell would be masked.
FILES = {
    ".txt": lambda lines: "\n".join(lines).encode(),
    ".md": lambda lines: "\n\n".join(lines).encode(),
    ".html": lambda lines: "".join(f"<p>{each}</p>" for each in lines).encode(),
    ".json": lambda lines: json.dumps(lines).encode(),
    ".docx": lambda lines: bare_docx(*map(run, lines)),
}


@pytest.fixture(scope="module")
def sentences(pairs):
    others = [source for source, _ in pairs if HELD not in source.lower()]
    return [*others[:59], f"A dog eats {HELD}."]


@pytest.fixture(scope="module")
def server(serve_module, toy, bundle, checker, tmp_path_factory):
    languages = [{"sources": ["de"], "targets": ["fr"]}]
    onward = restamped(bundle, tmp_path_factory.mktemp("models"), languages=languages)
    config = toy(SMALL_BATCHES, workers=2) | {"checker": {"path": checker, "device": "cpu"}}
    config["models"]["onward"] = config["models"]["toy"] | {"path": onward}
    return serve_module(config, faulty=True)


def streamed(server, text, **fields):
    """The batch with the last sentence is held until a piece has shown some progress."""
    server.inject(hold_word=HELD)
    pieces, body = [], {"text": text, "source": "en", "stream": True, **fields}
    try:
        with server.client.stream("POST", "/translate", json=body) as reply:
            for line in reply.iter_lines():
                pieces.append(json.loads(line))
                if pieces[-1].get("progress", 0) > 0.1:
                    server.inject()
    finally:
        server.inject()
    assert pieces.pop() == {"done": True}
    return pieces


def moves_steadily(shares):
    return shares == sorted(shares) and len({each for each in shares if 0.05 < each < 0.95}) >= 4


def advances(config, suffix, content, source="en"):
    class Recorder(Progress):
        def advanced(self, size):
            shares.append(shares[-1] + size / len(content))

    async def translate():
        async with open_service(Config.model_validate(config)) as service:
            file = SourceFile(io.BytesIO(content), "a", suffix)
            options = Options(source=source, target="de")
            await translate_file(service, file, io.BytesIO(), options, Recorder())

    shares = [0]
    asyncio.run(translate())
    return shares


@pytest.mark.parametrize("suffix", FILES)
def test_a_file_of_one_block_advances_with_each_batch_up_to_its_size(toy, sentences, suffix):
    shares = advances(toy(SMALL_BATCHES), suffix, FILES[suffix](sentences))
    assert moves_steadily(shares) and shares[-1] == pytest.approx(1)


def test_detecting_a_files_language_has_no_deadline(toy, sentences, monkeypatch):
    monkeypatch.setattr(Service, "_deadline", lambda _: asyncio.timeout(0))
    assert advances(toy(), ".txt", FILES[".txt"](sentences), "auto")[-1] == pytest.approx(1)


def test_the_bar_advances_with_the_batches_of_a_worker(toy, sentences, tmp_path, monkeypatch):
    (page := tmp_path / "a.md").write_bytes(content := FILES[".md"](sentences))
    config, done = write_config(tmp_path / "models.yaml", toy(SMALL_BATCHES)), [0]
    monkeypatch.setattr(TranslatePrinter, "advanced", lambda _, n: done.append(done[-1] + n))
    ran = command.translate(page, "-m", config, "--workers", 2, "-o", tmp_path / "b.md")
    assert ran.status == 0, ran.err
    assert moves_steadily([each / len(content) for each in done]) and done[-1] == len(content)


def test_a_client_sees_the_batches_of_a_file_that_a_workers_child_translates(server, sentences):
    server.inject(hold_word=HELD)
    page = FILES[".html"](sentences) + b"<!--%s-->" % (b" " * 2**21)
    try:
        reply = submit(server, page, "a.html", source="en", target="de")
        until(lambda: 0.3 < status(server, reply.json()["id"]).get("progress", 0) < 0.95)
        assert file_processes(server)
    finally:
        server.inject()
    assert finished(server, reply)[0]["status"] == "done"


@pytest.mark.parametrize("target", ["de", "fr"])
@pytest.mark.parametrize(("format", "suffix"), [("html", ".html"), ("markdown", ".md")])
def test_markup_moves_in_empty_pieces_and_then_comes_whole(
    server, sentences, format, suffix, target
):
    text, fields = FILES[suffix](sentences).decode(), {"format": format, "target": target}
    *empty, last = streamed(server, text, **fields)
    shares = [each["progress"] for each in empty]
    assert shares == sorted(shares) and 0.1 < shares[-1] < 1
    assert all(
        each == last | {"text": "", "warnings": [], "progress": each["progress"]} for each in empty
    )
    assert last == server.post(text, source="en", **fields).json()["translations"][0] | {
        "index": 0,
        "progress": 1,
    }


@pytest.mark.parametrize("target", ["de", "fr"])
def test_checked_text_keeps_arriving_with_its_segments_also_through_a_pivot(
    server, sentences, target
):
    text, fields = " ".join(sentences), {"target": target, "segments": True, "quality": True}
    pieces = streamed(server, text, **fields)
    (whole,) = server.post(text, source="en", **fields).json()["translations"]

    def facts(segment):
        return segment["start"], segment["source"], segment["text"], segment["quality"] is None

    assert pieces == sorted(pieces, key=lambda each: each["progress"])
    assert sum(bool(each["text"]) for each in pieces) >= 3
    assert "".join(each["text"] for each in pieces) == whole["text"]
    assert [facts(s) for each in pieces for s in each["segments"]] == [
        *map(facts, whole["segments"])
    ]


def test_only_the_first_unfinished_text_of_a_stream_moves_and_a_short_one_never(server, sentences):
    page, other = (FILES[".html"](each).decode() for each in (sentences, sentences[:-1]))
    pieces = streamed(server, [page, sentences[0], other], format="html", target="de")
    indices = [each["index"] for each in pieces]
    assert indices == sorted(indices) and indices.count(1) == 1
    assert [each["index"] for each in pieces if each["progress"] == 1] == [0, 1, 2]

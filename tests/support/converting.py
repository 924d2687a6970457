"""Running `ct2serve convert`, and holding a bundle against a framework's own answers."""

import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from ct2serve.bundle.codec import Codecs
from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters import convert as conversion
from ct2serve.core.local import open_model
from ct2serve.core.options import Options
from support import serving
from support.tiny_corpus import HELD_OUT, lines


def convert(source, output, *flags, env=None):
    threads = {"OMP_NUM_THREADS": "1"}
    return serving.run("convert", source, "--output", output, *flags, env=threads | (env or {}))


def converted(source, output, *flags, env=None):
    result = convert(source, output, *flags, env=env)
    assert result.returncode == 0, result.stderr
    return result


def convert_here(source, output, check=None, **flags):
    """The conversion without a new process for the command, which saves a second."""
    options = ConvertOptions.model_validate({"from": str(source), **flags})
    return conversion.convert(options, output, check=check)


def unstamped(bundle, folder):
    """A copy of a bundle as a plain CTranslate2 folder."""
    return shutil.copytree(bundle, folder, ignore=shutil.ignore_patterns("ct2serve.json"))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def two_at_a_time(function, cases):
    """Each case's future, by name. A conversion mostly waits for imports, on one core."""
    with ThreadPoolExecutor(2) as pool:
        return {name: pool.submit(function, name) for name in cases}


def check_flags(folder):
    """Flags for a float32 conversion that is checked on sentences of the toy language."""
    (folder / "check.txt").write_text("\n".join(lines("en", HELD_OUT)), "utf-8")
    return ["--quantization", "float32", "--check", folder / "check.txt"]


def assert_full_agreement(result):
    assert "same input tokens:  12 of 12" in result.stdout, result.stdout
    assert "same translation:   12 of 12" in result.stdout, result.stdout


def refusal(result, output):
    """The message, which must be short, and must have left nothing behind."""
    assert result.returncode == 1, result.stderr
    assert "Traceback" not in result.stderr
    assert not output.exists()
    assert not list(output.parent.glob(f".{output.name}*"))
    message = result.stderr[result.stderr.index("ct2serve: ") :]
    assert message.count("\n") <= 4
    return message


def translate(bundle, texts, source=None, target=None):
    async def run():
        async with open_model(bundle, device="cpu") as service:
            options = Options(source=source, target=target, raw=True, beam_size=1)
            return [result.text for result in await service.translate(texts, options)]

    return asyncio.run(run())


def reference(folder, targets=None):
    rows = json.loads((folder / "reference.json").read_text("utf-8"))
    return [row for row in rows if not targets or row["target"] in targets]


def assert_matches(bundle, rows):
    """The tokens that the encoder gets, and the service's greedy output."""
    codecs = Codecs(bundle, read_stamp(bundle).parsed_recipe())
    assert len(rows) >= 8 and any(len(row["tokens"]) >= 20 for row in rows)
    for pair in {(row["source"], row["target"]) for row in rows}:
        own = [row for row in rows if (row["source"], row["target"]) == pair]
        codec = codecs.for_pair(*pair)
        end = ["</s>"] * codec.special.runtime_adds_end
        sent = [[*codec.frame(codec.pieces(row["text"])), *end] for row in own]
        assert sent == [row["tokens"] for row in own], (sent, own)
        assert_translations(translate(bundle, [row["text"] for row in own], *pair), own)


def assert_translations(found, rows):
    """Where the framework's limit on length cut a translation, ours may go on from there."""
    for text, row in zip(found, rows, strict=True):
        compared = text[: len(row["translation"])] if row["cut"] else text
        assert compared == row["translation"], (text, row)


def pairs(bundle):
    return {pair for group in read_stamp(bundle).languages for pair in group.pairs()}

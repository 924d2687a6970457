"""The memory and CPU that the containers take, from which the manifests' requests are set.

    python benchmarks/container_sizes.py SENTENCES [--cpus 2] [--memory 4g] [--seconds 30]

The convert image makes t5-small and the checker. Then the cpu image serves them, with one more part
in each row, while 16 clients send sentences that are not in the cache. The last row adds the two
largest documents that the default limits allow, both at once. Memory is the highest sum of the
resident memory of the container's processes, so pages that they share count once for each. The
containers use the host's network, and listen on loopback. Needs Docker on this machine.
"""

import argparse
import asyncio
import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

import psutil
import wire
from containers import running
from large_files import CHARACTERS, SIZE, large_file
from memories import write_tmx
from watching import ProcessTree

from ct2serve.bundle.match import USUAL_CHECKER

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.nginx import free_port

CLIENTS, ENTRIES = 16, 100_000
MODEL = {"models": {"t5-small": {"convert": "google-t5/t5-small"}}}
CHECKED = MODEL | {"checker": {"convert": USUAL_CHECKER}}
WORKERS = CHECKED | {"server": {"workers": 2}}
EVERYTHING = WORKERS | {"memories": {"large": "large.tmx"}}
ROWS = {
    "t5-small": (MODEL, ()),
    "and the checker": (CHECKED, ()),
    "and two workers": (WORKERS, ()),
    f"and a memory of {ENTRIES:,} entries": (EVERYTHING, ()),
    "and two of the largest documents": (EVERYTHING, ("xlsx", "xlf")),
}


def converting(arguments, folder):
    (folder / "models.yaml").write_text(json.dumps(CHECKED))
    flags = [*limits(arguments), "--env", "HF_HOME=/data/downloads"]
    with running(f"{arguments.images}:convert", folder, flags) as container:
        tree, most = ProcessTree(int(container.state("Pid"))), 0
        while psutil.pid_exists(next(iter(tree.lasting))):
            most = max(most, tree.sample().memory)
            time.sleep(0.1)
        time.sleep(2)  # Docker records the exit status a moment later
        assert container.state("ExitCode") == "0", container.log()
    print(f"| Converting t5-small and the checker | | {most:,.0f} MiB | |", flush=True)


def limits(arguments):
    memory = ["--memory", arguments.memory, "--memory-swap", arguments.memory]
    return ["--network", "host", "--cpus", arguments.cpus, *memory]


async def load(pool, tree, sentences, files, seconds):
    """Returns the most memory, and the number of sentences that were translated."""
    send, deadline, count, most = pool.sender(target="de"), time.monotonic() + seconds, 0, 0

    async def client():
        nonlocal count
        while time.monotonic() < deadline or not documents.done():
            await send([next(sentences)])
            count += 1

    documents = asyncio.gather(*(pool.document(f.data, name=f.name, target="de") for f in files))
    clients = asyncio.gather(*(client() for _ in range(CLIENTS)))
    while not clients.done():
        most = max(most, tree.sample().memory)
        await asyncio.sleep(0.1)
    await clients
    assert all(status == 200 for status, _ in await documents), str(documents.result())[:500]
    return most, count


async def serving(arguments, folder, name, config, kinds):
    (folder / "models.yaml").write_text(json.dumps(config))
    files = [large_file(kind, CHARACTERS, SIZE) for kind in kinds]
    lines = arguments.sentences.read_text("utf-8").splitlines()
    # A number in front keeps a repeated line out of the cache.
    sentences = (f"{n} {line}" if n else line for n in itertools.count() for line in lines)
    port = free_port()
    image, command = f"{arguments.images}:cpu", ["serve", "--port", port]
    with running(image, folder, [*limits(arguments), "--no-healthcheck"], command) as container:
        while b"Ready." not in (log := container.log()):
            assert container.state("Running") == "true", log
            await asyncio.sleep(1)
        tree = ProcessTree(int(container.state("Pid")))
        idle = tree.sample()
        with wire.ConnectionPool(f"http://127.0.0.1:{port}") as pool:
            most, count = await load(pool, tree, sentences, files, arguments.seconds)
        rate = "" if files else f"{count / (tree.sample().cpu - idle.cpu):.1f}"
    print(f"| {name} | {idle.memory:,.0f} MiB | {most:,.0f} MiB | {rate} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sentences", type=Path, help="English ones, one on each line")
    parser.add_argument("--images", default="ct2serve", help="their name, without the tag")
    parser.add_argument("--cpus", default="2")
    parser.add_argument("--memory", default="4g", help="the limit of each container")
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    print("| | Idle | At most | Sentences for each second of CPU |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        converting(arguments, folder := Path(name))
        write_tmx(folder / "large.tmx", ENTRIES, "utf-8")
        for row, (config, kinds) in ROWS.items():
            asyncio.run(serving(arguments, folder, row, config, kinds))


if __name__ == "__main__":
    main()

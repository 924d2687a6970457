"""Whether a request or a document is lost while containers are replaced behind the manual's proxy.

    python benchmarks/replace_containers.py BUNDLE SENTENCES [--image ct2serve:cpu] [--rounds 2]

Two containers share a state folder, behind nginx with the block of docs/how-to/scale.md. In each
round, one after the other is stopped, removed and started anew. Meanwhile four clients send
sentences, one sends small documents and one sends bulky ones, and none of them tries anything
twice. Each result must equal the one from before the first stop. Needs Docker and nginx.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import wire
from containers import Container
from large_files import large_file

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.nginx import free_port, manual_block, running_nginx

PATIENCE = 600  # seconds, after which a request or a document counts as lost


class Clients:
    def __init__(self, pool, sentences, target):
        def text(sentence):
            return lambda: pool.exchange(wire.request({"text": sentence, "target": target}))

        def document(kind, characters, size, seed):
            file = large_file(kind, characters, size, seed)
            return lambda: pool.document(file.data, name=file.name, target=target, **file.fields)

        self._sends = {
            "requests": [text(sentence) for sentence in sentences],
            "small documents": [document("txt", 1000, 0, seed) for seed in range(3)],
            "bulky documents": [document(kind, 5000, 2**21, 0) for kind in ("docx", "parquet")],
        }
        self._expected = {}
        self.right, self.lost, self.goes_on = Counter(), [], True

    async def learn(self):
        for send in itertools.chain(*self._sends.values()):
            self._expected[send] = await send()
            assert self._expected[send][0] == 200, self._expected[send]

    async def run(self):
        kinds = [*self._sends, "requests", "requests", "requests"]
        await asyncio.gather(*(self._client(kind, start) for start, kind in enumerate(kinds)))

    async def _client(self, kind, start):
        for send in itertools.islice(itertools.cycle(self._sends[kind]), start * 7, None):
            if not self.goes_on:
                break
            try:
                reply = await asyncio.wait_for(send(), PATIENCE)
            except (OSError, EOFError) as error:
                reply = None, repr(error)
            if reply == self._expected[send]:
                self.right[kind] += 1
            else:
                self.lost.append((kind, reply[0], reply[1][:200]))
            await asyncio.sleep(0.1)


def fill(folder, arguments):
    shutil.copytree(arguments.bundle, folder / "models/model")
    # In int8, a translation can depend on the other sentences in its batch.
    models = {"model": {"compute_type": "float32"}}
    server = {"cache_size": 0, "workers": arguments.workers, "shutdown_grace": arguments.grace}
    (folder / "models.yaml").write_text(json.dumps({"server": server, "models": models}))


async def measure(arguments, stack):
    fill(folder := Path(stack.enter_context(tempfile.TemporaryDirectory())), arguments)
    ports = {written: free_port() for written in (8001, 8002, 8080)}
    replicas, statuses = {}, []

    def start(written):
        flags = ["--publish", f"127.0.0.1:{ports[written]}:8000"]
        replicas[written] = Container(arguments.image, folder, flags)
        replicas[written].wait_until_healthy()

    def replace_all():
        for written in [8001, 8002] * arguments.rounds:
            statuses.append(replicas[written].stop())
            replicas.pop(written).remove()
            start(written)

    stack.callback(lambda: [container.remove() for container in replicas.values()])
    log = stack.enter_context(running_nginx(folder, manual_block("scale.md", ports)))
    start(8001)
    start(8002)
    pool = stack.enter_context(wire.ConnectionPool(f"http://127.0.0.1:{ports[8080]}"))
    sentences = arguments.sentences.read_text("utf-8").splitlines()[:40]
    clients = Clients(pool, sentences, arguments.target)
    await clients.learn()
    load = asyncio.create_task(clients.run())
    await asyncio.sleep(5)
    await asyncio.to_thread(replace_all)
    clients.goes_on = False
    await load

    print(f"Containers replaced: {len(statuses)}, with the exit statuses {statuses}")
    print(f"Right: {', '.join(f'{count} {kind}' for kind, count in clients.right.items())}")
    print(f"Failed tries that nginx logged: {log.read_text().count('[error]')}")
    print(f"Lost or different: {len(clients.lost)}", *clients.lost[:20], sep="\n  ")
    return 1 if clients.lost or any(statuses) else 0


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("sentences", type=Path, help="English ones, one on each line")
    parser.add_argument("--image", default="ct2serve:cpu")
    parser.add_argument("--target", default="de")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument(
        "--grace", type=float, default=30, help="shutdown_grace; a short one leaves documents over"
    )
    with contextlib.ExitStack() as stack:
        return await measure(parser.parse_args(), stack)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))

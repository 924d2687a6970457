"""The clients of soak.py that send large files, and the one whose key is limited."""

import asyncio
import itertools
import json
import random
import time
from collections import Counter

from large_files import large_file

# Each is over 1 MiB, so it gets a child process. Past 131,072 characters it counts as large.
LARGE_FILES = {"po": 10_000, "docx": 10_000, "html": 10_000, "jsonl.gz": 10_000, "xlf": 140_000}
LARGE_BYTES = 3 * 2**19
CANCELLED_SHARE = 0.6
CHARACTERS_PER_MINUTE = 3000
PATIENCE = 600  # seconds, after which a document counts as lost


class DocumentClients:
    """No sentence of these files is poisoned, so each that is accepted must end in its result."""

    def __init__(self, wrong):
        self.outcomes, self._wrong, self._random = Counter(), wrong, random.Random(1)
        self._large = [
            large_file(kind, characters, LARGE_BYTES, seed)
            for seed, (kind, characters) in enumerate(LARGE_FILES.items())
        ]
        # Two of these fit in a minute, and three do not.
        self._small = [large_file("txt", CHARACTERS_PER_MINUTE * 2 // 5, 0, n) for n in range(3)]
        self._expected, self._seconds = {}, {}

    async def learn(self, pool):
        """Have the server translate each file while nothing disturbs it."""
        for file in (*self._large, *self._small):
            started = time.monotonic()
            status, self._expected[file.data] = await _send(pool, file)
            assert status == 200, self._expected[file.data]
            self._seconds[file.data] = time.monotonic() - started

    async def send_large(self, pool, goes_on):
        """A cancel comes at any moment from the upload to the result. The delay is drawn from the
        time that the file last took, which grows with the load."""
        while goes_on():
            file, started = self._random.choice(self._large), time.monotonic()
            if self._random.random() < CANCELLED_SHARE:
                delay = self._random.random() ** 2 * self._seconds[file.data]
                await self._check("large", pool, file, cancel_after=delay)
            elif await self._check("large", pool, file):
                self._seconds[file.data] = time.monotonic() - started

    async def send_limited(self, pool, goes_on):
        for number, file in enumerate(itertools.cycle(self._small)):
            if not goes_on() and number >= len(self._small):
                break
            await self._check("limited", pool, file)
        if not pool.waits["rate_limited"]:
            self._wrong.append("No document waited for its key's next minute.")

    async def _check(self, kind, pool, file, cancel_after=None):
        """Whether the file was translated."""
        try:
            async with asyncio.timeout(cancel_after or PATIENCE):
                status, body = await _send(pool, file)
        except (TimeoutError, OSError, EOFError) as error:
            if cancel_after and isinstance(error, TimeoutError):
                self.outcomes[f"{kind} cancelled"] += 1
            else:
                self._wrong.append((file.name, repr(error)))
            return False
        if status == 503 and "id" not in (reply := json.loads(body)):
            self.outcomes[f"{kind} not accepted: {reply['error']['code']}"] += 1
            await asyncio.sleep(0.5)
        elif status == 200 and body == self._expected[file.data]:
            self.outcomes[f"{kind} translated"] += 1
        else:
            self._wrong.append((file.name, status, "another result" if status == 200 else body))
        return status == 200


def _send(pool, file):
    return pool.document(file.data, name=file.name, **file.fields)

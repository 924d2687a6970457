"""The largest upload of every format: what it costs, how soon a cancel ends it, and its refusal.

    python benchmarks/largest_files.py BUNDLE [FORMAT ...] [--scale 0.1] [--files FOLDER]

BUNDLE translates English into German. The files are those of large_files.py, whose few hundred
sentences are in the server's cache, so the times are those of everything but the model.

A real server gets each format's largest file, and then its largest one that is read on a thread.
Both are translated, and then sent again to be cancelled as they are read, translated and written.
It also gets three files to refuse: one just past the limit on characters, one up to eight times
past it, and one past the limit on bytes.

The exit status is 1 if an allowed file fails, work goes on for over a second after a cancel,
/health takes over half a second, the server and its children pass 2 GiB, or a refusal costs
clearly more than reading the allowed file.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import large_files
from uploads import Upload
from watching import MIB, HealthWatch, ProcessTree

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import Server

CAP_MIB, CANCEL_SECONDS, HEALTH_SECONDS = 2048, 1, 0.5
# A refusal may cost this many times the reading, and then this much more, which is noise.
REFUSAL_RATIO, REFUSAL_CPU, REFUSAL_MIB = 1.25, 0.3, 32
ON_A_THREAD = MIB  # the most bytes of a file that gets no child process
PHASES = ("read", "translated", "written")
_SHORTEST_WRITING = 0.25  # seconds; a shorter one cannot be caught

HEADING = f"""\
Memory is capped by watching, and not by a cgroup: the kernel's peak resident sizes of the server
and its children are summed at least ten times a second. Costs are CPU seconds/MiB of growth.
A cancel is in seconds, as the file is read, translated and written. "-" was too short to catch.

{"":22}{"allowed file":^22}{"refused":^27}{"cancel":^15}{"cancel, 1 MiB":^15}  peak health
{"format":10}{"MiB":>4}{"chars":>8}{"reading":>11}{"in all":>11}\
{"just past":>11}{"far past":>9}{"bytes":>7}{"  read tran writ"[1:] * 2}   MiB      s"""


class Files:
    """The files for these limits. They are made once, so empty `folder` when a writer changes."""

    def __init__(self, folder, scale):
        self._folder = folder
        self.characters = int(large_files.CHARACTERS * scale)
        self.size = int(large_files.SIZE * scale)

    def make_all(self, kind):
        for make in (self.allowed, self.light, self.just_past, self.far_past):
            make(kind)

    def allowed(self, kind):
        return self._kept(kind, self.characters, self.size)

    def light(self, kind):
        """It is filled with text and not with padding, up to a tenth of the limit."""
        return self._fullest(kind, self.characters // 10, min(self.size, ON_A_THREAD))

    def just_past(self, kind):
        return self._kept(kind, self.characters + self.characters // 1000, self.size)

    def far_past(self, kind):
        """At a small scale it gets no child process if the allowed file gets none."""
        is_light = len(self.allowed(kind).data) <= ON_A_THREAD
        size = min(self.size, ON_A_THREAD) if is_light else self.size
        return self._fullest(kind, 8 * self.characters, size)

    def too_many_bytes(self, kind):
        file = self.allowed(kind)
        return file._replace(data=file.data.ljust(self.size + 1, b"\n"))

    def _fullest(self, kind, characters, size):
        def make():
            count = characters
            while len((file := large_files.large_file(kind, count, size)).data) > size:
                count = int(0.98 * count * size / len(file.data))
            return file

        return self._kept(kind, characters, size, make)

    def _kept(self, kind, characters, size, make=None):
        file = large_files.named(kind)
        path = self._folder / f"{characters}-{size}-{file.name}"
        if not path.exists():
            made = make() if make else large_files.large_file(kind, characters, size)
            self._folder.mkdir(parents=True, exist_ok=True)
            (part := path.with_name(f"{path.name}.part")).write_bytes(made.data)
            part.replace(path)
        return file._replace(data=path.read_bytes())


class Trial:
    """All that is done with one format. `faults` says what was not as it should be."""

    def __init__(self, server, tree):
        self._server, self._tree = server, tree
        self.faults, self.peak = [], 0.0

    @contextlib.contextmanager
    def _sent(self, file):
        upload = Upload(self._server, self._tree, file)
        try:
            yield upload
        finally:
            self.peak = max(self.peak, self._tree.peak)

    def allowed(self, file, label, to_the_end=True, phases=PHASES):
        """The characters, the costs of reading and of the whole, and the times of the cancels."""
        whole, last_share, cancels = None, None, dict.fromkeys(PHASES)
        with self._sent(file) as upload:
            upload.wait_for(upload.is_read)
            reading = upload.cost()
            if to_the_end:
                upload.wait_for(upload.has_ended)
                whole = upload.cost()
                # A file is written while its progress stands still for the last time.
                if upload.progress and whole.seconds - upload.progress_since > _SHORTEST_WRITING:
                    last_share = upload.progress
                if not upload.error and upload.result() in (b"", file.data):
                    self.faults.append(f"{label} came back untranslated")
                upload.cancel()
            else:
                cancels["translated"] = self._cancel(upload, lambda: upload.progress)
        if upload.error:
            self.faults.append(f"{label} failed: {upload.error['message']}")
            return None, reading, whole, cancels
        moments = {
            "read": lambda: again.seconds > min(reading.seconds / 2, 3),
            "translated": to_the_end and (lambda: again.progress),
            "written": last_share and (lambda: again.progress >= last_share),
        }
        for phase in filter(moments.get, phases):
            with self._sent(file) as again:
                cancels[phase] = self._cancel(again, moments[phase], while_read=phase == "read")
        for phase, seconds in cancels.items():
            if (seconds or 0) > CANCEL_SECONDS:
                self.faults.append(f"{label}, cancelled as it was {phase}, ran {seconds:.2f} s on")
        return upload.job.get("characters"), reading, whole, cancels

    def _cancel(self, upload, moment, while_read=False):
        """The seconds that work went on for, or None if the moment was missed."""
        is_caught = upload.wait_for(moment) and not (while_read and upload.is_read())
        seconds = upload.cancel()
        return seconds if is_caught or seconds > CANCEL_SECONDS else None

    def refused(self, file, label, reading):
        """Its cost. One that is too high is measured once more, since CPU times vary."""
        for _ in range(2):
            with self._sent(file) as upload:
                upload.wait_for(upload.is_read)
                cost = upload.cost()
                upload.cancel()
            if (upload.error or {}).get("code") != "document_too_large":
                self.faults.append(f"the file {label} was not refused as too large: {upload.job}")
                return cost
            if (
                cost.cpu <= REFUSAL_RATIO * reading.cpu + REFUSAL_CPU
                and cost.memory <= REFUSAL_RATIO * reading.memory + REFUSAL_MIB
            ):
                return cost
        self.faults.append(f"refusing the file {label} cost more than reading the allowed one")
        return cost


def _cost(cost, width):
    return (f"{cost.cpu:.1f}/{cost.memory:.0f}" if cost else "-").rjust(width)


def _times(cancels):
    return "".join("    -" if each is None else f"{each:5.2f}" for each in cancels.values())


def measure(kind, files, trial, health, arguments):
    """One row of the table."""
    file = files.allowed(kind)
    to_the_end = arguments.to_the_end is None or kind in arguments.to_the_end
    count, reading, whole, cancels = trial.allowed(
        file, "the largest file", to_the_end, arguments.cancel
    )
    just = trial.refused(files.just_past(kind), "just past the limit", reading)
    far = trial.refused(files.far_past(kind), "far past the limit", reading)
    heavy = trial.refused(files.too_many_bytes(kind), "with too many bytes", reading)
    *_, light_cancels = trial.allowed(files.light(kind), "the file of 1 MiB")
    if (slowest := health.take_worst()) > HEALTH_SECONDS:
        trial.faults.append(f"/health took {slowest:.2f} s")
    if trial.peak > CAP_MIB:
        trial.faults.append(f"the server took {trial.peak:,.0f} MiB")
    return (
        f"{kind:10}{len(file.data) / MIB:4.0f}{count or '-':>8}{_cost(reading, 11)}"
        f"{_cost(whole, 11)}{_cost(just, 11)}{_cost(far, 9)}{_cost(heavy, 7)}"
        f"{_times(cancels)}{_times(light_cancels)}{trial.peak:6.0f}{slowest:7.2f}"
    )


def warm_up(server, tree):
    """Fill the cache. Returns the seconds of a cancel that had to wait for a batch of the model."""
    upload = Upload(server, tree, large_files.large_file("txt", 100_000, 0))
    upload.wait_for(upload.is_read)
    time.sleep(0.5)
    seconds = upload.cancel()
    for kind in ("txt", "docx"):
        upload = Upload(server, tree, large_files.large_file(kind, 100_000, 0))
        upload.wait_for(upload.has_ended)
        assert not upload.error, upload.error
        upload.cancel()
    return seconds


def run(kinds, files, arguments):
    """Try each format that `kinds` still has, on one server.

    Returns what `warm_up` does, and the faults.
    """
    limits = {"max_document_characters": files.characters, "max_document_bytes": files.size}
    model = {"path": arguments.bundle.absolute(), "beam_size": 1}
    config, faults = {"server": {"limits": limits}, "models": {"model": model}}, []
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        server = Server(Path(folder), config, flags=["--workers", arguments.workers])
        stack.callback(server.stop)
        tree = ProcessTree(server.wait().process.pid)
        uncached = warm_up(server, tree)
        health = stack.enter_context(HealthWatch(server.port))
        for kind in kinds:
            trial = Trial(server, tree)
            row = measure(kind, files, trial, health, arguments)
            print(row + " FAILED" * bool(trial.faults), flush=True)
            faults += [f"{kind}: {fault}" for fault in trial.faults]
    return uncached, faults


def parse_arguments():
    kinds = large_files.kinds()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("formats", nargs="*", default=kinds, help=f"of {', '.join(kinds)}")
    parser.add_argument("--scale", type=float, default=1, help="of the files and of the limits")
    parser.add_argument("--workers", default="1")
    parser.add_argument("--servers", type=int, default=1, help="that share out the formats")
    parser.add_argument("--files", type=Path, help="a folder that keeps the files for other runs")
    parser.add_argument("--only-files", action="store_true", help="make the files, and stop")
    parser.add_argument(
        "--to-the-end",
        nargs="*",
        metavar="FORMAT",
        help="translate only these formats' largest files, and cancel the others once they begin",
    )
    parser.add_argument(
        "--cancel", nargs="*", choices=PHASES, default=PHASES, help="when to cancel a largest file"
    )
    arguments = parser.parse_args()
    if unknown := {*arguments.formats, *(arguments.to_the_end or ())} - set(kinds):
        parser.error(f"there is no format {', '.join(unknown)}")
    return arguments


def main():
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.servers) as pool:
        files = Files(arguments.files or Path(folder), arguments.scale)
        for kind in arguments.formats:
            files.make_all(kind)
        if arguments.only_files:
            return False
        print(f"Limits: {files.characters:,} characters, {files.size:,} bytes.", HEADING, sep="\n")
        kinds = iter(arguments.formats)
        runs = [pool.submit(run, kinds, files, arguments) for _ in range(arguments.servers)]
        uncached, found = zip(*(each.result() for each in runs), strict=True)
    faults = [fault for each in found for fault in each]
    print(f"\nWith an empty cache, the model's batch ran {max(uncached):.2f} s past a cancel.")
    print(*faults or ["All else is within its bounds."], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

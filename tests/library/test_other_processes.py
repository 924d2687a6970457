"""A translator in other people's processes: pickled, forked, and still open at the exit."""

import asyncio
import copy
import os
import pickle
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import dill
import pytest

import ct2serve
from ct2serve.core.engine import runtime as engine
from support import fake_gpu, serving, toy_language

DOG, HUND = "The dog is small.", "Das Hund ist klein."
TIMEOUT = 120

PRELUDE = f"""
import asyncio, atexit, gc, multiprocessing, os, pickle, signal, sys, threading, time
atexit.register(lambda: [handler() for handler in EARLY_EXIT_HANDLERS])
EARLY_EXIT_HANDLERS = []  # they run after any handler that ct2serve registers
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
import ct2serve
from ct2serve.core.engine.runtime import Ct2Engine

DOG, BUNDLE = {DOG!r}, sys.argv[1]
MANY = [f"The dog is small and {{n}} big." for n in range(20_000)]

def forked(work):
    '''Run `work` in a child, which then leaves by the interpreter's usual way out.'''
    sys.stdout.flush()
    if not (child := os.fork()):
        signal.alarm(60)
        work()
        gc.collect()
        sys.exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7

def in_the_engine(start):
    '''Run `start` on a daemon thread, and return once the engine is at work for it.'''
    entered, run = threading.Event(), Ct2Engine.run
    Ct2Engine.run = lambda self, asks: entered.set() or run(self, asks)
    threading.Thread(target=start, daemon=True).start()
    entered.wait()
"""


@pytest.fixture
def python(bundle, tmp_path):
    """Runs a program, and returns the lines that it printed. It must complain of nothing."""

    def python(program, *arguments, status=0, complaint="", env=None):
        (script := tmp_path / "program.py").write_text(PRELUDE + textwrap.dedent(program))
        offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path)}
        quiet = {"HF_DATASETS_DISABLE_PROGRESS_BARS": "1", "PYTHONWARNINGS": "ignore:This process"}
        done = subprocess.run(
            [sys.executable, script, bundle, *arguments],
            cwd=tmp_path,
            env=os.environ | offline | quiet | (env or {}),
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        last_words = done.stderr.splitlines()[-1] if done.stderr else ""
        assert (done.returncode, last_words) == (status, complaint), done.stderr
        assert done.stderr.count("Traceback") <= 1, done.stderr
        return done.stdout.splitlines()

    return python


@pytest.fixture
def engines(monkeypatch):
    """The placement of each engine that is built."""
    placements, build = [], engine.Ct2Engine.__init__

    def noted(self, folder, placement, *others):
        placements.append(placement)
        build(self, folder, placement, *others)

    monkeypatch.setattr(engine.Ct2Engine, "__init__", noted)
    return placements


# Pickling

COPIERS = {
    "pickle": lambda each: pickle.loads(pickle.dumps(each)),
    "dill": lambda each: dill.loads(dill.dumps(each)),
    "cloudpickle": lambda each: cloudpickle.loads(cloudpickle.dumps(each)),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
}


@pytest.mark.parametrize("copied", COPIERS.values(), ids=COPIERS)
def test_a_copy_loads_at_its_first_use_and_is_closed_on_its_own(
    bundle, copied, engines, monkeypatch, tmp_path
):
    monkeypatch.chdir(bundle.parent)
    with ct2serve.Translator(bundle.name, device="cpu", max_batch_tokens=777) as original:
        monkeypatch.chdir(tmp_path)
        with copied(original) as twin:
            assert len(engines) == 1
            assert twin.translate(DOG).text == HUND
            assert [each.max_batch_tokens for each in engines] == [777, 777]
            assert pickle.dumps(twin) == pickle.dumps(original)
        assert original.translate(DOG).text == HUND
    with pytest.raises(ct2serve.Error, match="closed"):
        copied(original).translate(DOG)


def test_a_tokenizers_relative_path_travels_as_an_absolute_one(bundle, monkeypatch, tmp_path):
    monkeypatch.chdir(bundle)
    tokenizer = {"type": "bpe", "codes": "shared.codes"}
    with ct2serve.Translator(bundle, tokenizer=tokenizer) as original:
        monkeypatch.chdir(tmp_path)
        with copy.copy(original) as twin:
            assert twin.translate(DOG) == original.translate(DOG)


def test_a_copy_of_an_async_translator_works_on_another_loop(bundle):
    async def use(translator):
        async with translator:
            return (await translator.translate(DOG)).text, pickle.dumps(translator)

    original = ct2serve.AsyncTranslator(bundle)
    before = pickle.dumps(original)
    assert asyncio.run(use(original)) == asyncio.run(use(pickle.loads(before))) == (HUND, before)
    with pytest.raises(ct2serve.Error, match="closed"):
        asyncio.run(use(copy.copy(original)))


def test_the_pickle_changes_with_the_files_and_the_settings(bundle, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    (terms := tmp_path / "terms.csv").write_text("dog,Wolf\n")
    config = {"models": {"toy": {"path": model}}, "glossaries": {"pets": str(terms)}}
    path = serving.write_config(tmp_path / "models.yaml", config)

    def pickled(path, **settings):
        return pickle.dumps(ct2serve.AsyncTranslator(path, **settings))

    assert pickled(model, beam_size=1, replicas=1) == pickled(model, replicas=1, beam_size=1)
    assert pickled(model, beam_size=1) != pickled(model, beam_size=2)
    seen = [pickled(path)]
    for file in (terms, path):
        file.write_text(file.read_text() + "\n")
        seen.append(pickled(path))
    with ct2serve.Translator(model) as old:
        seen.append(pickle.dumps(old))
        shutil.copyfile(bundle / "model.bin", model / "model.bin")
        with ct2serve.Translator(model) as new:  # `old` still answers with the old weights
            seen += [pickle.dumps(old), pickle.dumps(new), pickled(path)]
    assert len(set(seen)) == len(seen)


def test_a_copy_without_its_files_can_be_passed_on_and_raises_when_it_is_used(bundle, tmp_path):
    with ct2serve.Translator(model := shutil.copytree(bundle, tmp_path / "model")) as original:
        saved = pickle.dumps(original)
    shutil.rmtree(model)
    with copy.copy(pickle.loads(saved)) as twin, pytest.raises(ct2serve.Error, match="no model in"):
        twin.translate(DOG)


def test_results_can_be_pickled(bundle, tmp_path):
    (source := tmp_path / "a.txt").write_text(DOG)
    with ct2serve.Translator(bundle) as translator:
        results = [
            translator.translate(f"{DOG} 犬です。", segments=True, alternatives=1),
            translator.translate_file(source, tmp_path / "b.txt"),
        ]
    assert results[0].warnings and results[0].segments
    assert pickle.loads(pickle.dumps(results)) == results


def test_datasets_maps_in_two_processes_and_finds_its_cache_in_the_next_run(python):
    program = """
        import datasets

        translator = ct2serve.Translator(BUNDLE, cpu_threads=1)
        if not os.path.exists("saved"):
            translator.translate(DOG)
            datasets.Dataset.from_dict({"en": [DOG, None, DOG, DOG]}).save_to_disk("saved")

        def translate(batch):
            os.write(1, b"translating\\n")  # in one piece, since two processes write
            return {"de": [each and each.text for each in translator.translate(batch["en"])]}

        print(list(datasets.load_from_disk("saved").map(translate, batched=True, num_proc=2)["de"]))
    """
    column = str([HUND, None, HUND, HUND])
    assert python(program) == ["translating", "translating", column]
    assert python(program) == [column]


# Forking


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_translates_and_ends(python, method):
    program = """
        if __name__ == "__main__":
            translator = ct2serve.Translator(BUNDLE)
            context = multiprocessing.get_context(sys.argv[2])
            with context.Pool(2) as pool:
                print(*[each.text for each in pool.map(translator.translate, [DOG, DOG])])
            child = context.Process(target=translator.translate, args=[DOG])
            child.start()
            child.join()
            print(child.exitcode)
    """
    assert python(program, method) == [f"{HUND} {HUND}", "0"]


@pytest.mark.parametrize("settings", ["replicas=1, threads=2", "use_idle_cores=True"])
def test_a_child_leaves_its_parents_engine_alone_whatever_it_does(python, settings):
    program = f"""
        translator = ct2serve.Translator(BUNDLE, cpu_threads=2, {settings})

        def use():
            print(translator.translate(DOG).text)

        def drop():
            global translator
            del translator

        use()
        forked(lambda: None)
        forked(drop)
        forked(translator.close)
        forked(lambda: (use(), forked(use), translator.close()))
        forked(lambda: print(ct2serve.Translator(BUNDLE, {settings}).translate(DOG).text))
        print(len(translator.translate(MANY[:200])))
        translator.close()
    """
    assert python(program) == [HUND] * 4 + ["200"]


def test_a_fork_waits_for_the_locks_of_a_thread_that_translates(python):
    program = """
        lock, run = threading.Lock(), Ct2Engine.run

        def locked(self, asks):
            with lock:  # as a library's own lock is held
                return run(self, asks)

        Ct2Engine.run = locked
        translator = ct2serve.Translator(BUNDLE)
        in_the_engine(lambda: translator.translate(MANY))
        for _ in range(3):
            forked(lambda: print(translator.translate(DOG).text))
        print(translator.translate(DOG).text)
    """
    assert python(program) == [HUND] * 4


def test_a_child_raises_if_the_fork_could_not_wait(python):
    program = """
        ct2serve.core.lifetime._FORK_WAIT = ct2serve.core.lifetime._EXIT_WAIT = 0.1
        translator = ct2serve.Translator(BUNDLE)
        Ct2Engine.run = lambda self, asks: threading.Event().wait()
        in_the_engine(lambda: translator.translate(DOG))

        def use():
            try:
                translator.translate(DOG)
            except ct2serve.Error as error:
                print(error)

        forked(use)
    """
    assert "'spawn'" in python(program)[0]


def test_a_checker_and_an_async_translator_work_in_a_child(python, checker):
    program = """
        translator = ct2serve.AsyncTranslator(BUNDLE, checker=sys.argv[2], device="cpu")

        async def judge():
            pairs = [(DOG, "Der Hund ist klein.")]
            reviews = await translator.quality(pairs, source="en", target="de")
            print(pickle.loads(pickle.dumps(reviews))[0].quality > 0.5)

        loop = asyncio.new_event_loop()
        loop.run_until_complete(judge())
        forked(lambda: asyncio.run(judge()))
        loop.run_until_complete(judge())
    """
    assert python(program, checker) == ["True"] * 3


@pytest.fixture(scope="module")
def fake_card(tmp_path_factory):
    built = fake_gpu.build(tmp_path_factory.mktemp("fake-gpu"))
    return fake_gpu.FakeGpu(built, tmp_path_factory.mktemp("faults")).env


TRY_ON_A_CARD = """
        import logging
        logging.getLogger("ct2serve").addHandler(logging.NullHandler())

        def attempt(make):
            try:
                make().translate(DOG, raw=True, beam_size=1)
                print("works")
            except ct2serve.Error as error:
                print("spawn" if "'spawn'" in error.message else error)
"""


def test_after_cuda_a_child_names_the_cure_on_the_fake_gpu(python, fake_card):
    program = """
        def on(device):
            return lambda: ct2serve.Translator(BUNDLE, device=device, max_batch_tokens=64)

        on_cpu = on("cpu")()
        forked(lambda: attempt(on("cuda")))  # the parent has not used CUDA yet
        translator = on("auto")()
        for make in (lambda: translator, on("cuda"), lambda: on_cpu):
            forked(lambda: attempt(make))
        attempt(lambda: translator)
    """
    lines = python(TRY_ON_A_CARD + program, env=fake_card)
    assert lines == ["works", "spawn", "spawn", "works", "works"]


def test_a_child_asks_the_fake_driver_about_another_librarys_cuda(python, fake_card):
    program = """
        import ctypes

        class Refusing(ctypes.CDLL):
            def cuInit(self, flags):
                return 3

        ctypes.CDLL = Refusing
        forked(lambda: attempt(lambda: ct2serve.Translator(BUNDLE, device="cuda")))
    """
    assert python(TRY_ON_A_CARD + program, env=fake_card) == ["spawn"]


# The exit


@pytest.mark.parametrize(
    ("ending", "status", "complaint"),
    [
        ("pass", 0, ""),
        ("sys.exit(3)", 3, ""),
        ("with translator: raise ValueError('no')", 1, "ValueError: no"),
        ("signal.raise_signal(signal.SIGINT)", -signal.SIGINT, "KeyboardInterrupt"),
    ],
)
def test_a_daemon_threads_endless_call_does_not_hold_up_the_exit(python, ending, status, complaint):
    program = f"""
        translator, run = ct2serve.Translator(BUNDLE), Ct2Engine.run
        Ct2Engine.run = lambda self, asks: time.sleep(0.2) or run(self, asks)
        in_the_engine(lambda: print(len(translator.translate(MANY))))
        {ending}
    """
    assert python(program, status=status, complaint=complaint) == []


def test_a_batch_that_outlasts_the_wait_does_not_crash_the_exit(python):
    program = """
        ct2serve.core.lifetime._EXIT_WAIT = 1
        translator = ct2serve.Translator(BUNDLE)

        def endless(self, asks):
            engine, sources = self._pools[0].translator, [asks[0].source] * 50_000
            engine.translate_batch(sources, max_batch_size=8, min_decoding_length=100)

        Ct2Engine.run = endless
        in_the_engine(lambda: translator.translate(DOG))
        print("buffered")
        sys.exit(3)
    """
    assert python(program, status=3) == ["buffered"]


@pytest.mark.parametrize("step", ["ParquetFile.__init__", "ParquetWriter.__init__"])
def test_the_exit_does_not_cut_a_daemon_thread_short_inside_pyarrow(python, step):
    program = f"""
        import pyarrow as pa, pyarrow.parquet as pq
        pq.write_table(pa.table({{"text": [DOG]}}), "in.parquet")
        translator, entered, step = ct2serve.Translator(BUNDLE), threading.Event(), pq.{step}

        def slow(*args, **keywords):
            entered.set()
            time.sleep(1)
            try:
                step(*args, **keywords)
            finally:  # the step fails if the cancelled call has closed its file
                print("finished", flush=True)

        def translate():
            translator.translate_file("in.parquet", "out.parquet", fields=["text"])

        pq.{step} = slow
        threading.Thread(target=translate, daemon=True).start()
        entered.wait()
    """
    assert "finished" in python(program)


def test_ctrl_c_ends_a_call_and_leaves_no_draft_of_a_file(python, tmp_path):
    program = """
        translator, run = ct2serve.Translator(BUNDLE), Ct2Engine.run
        once = [lambda: os.kill(os.getpid(), signal.SIGINT)]
        Ct2Engine.run = lambda self, asks: (once and once.pop()()) or run(self, asks)
        open("long.txt", "w").write("\\n".join(MANY))
        translator.translate_file("long.txt", "out.txt")
    """
    python(program, status=-signal.SIGINT, complaint="KeyboardInterrupt")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["long.txt", "program.py"]


@pytest.mark.parametrize(
    "use",
    [
        "asyncio.run(translator.translate(DOG))",
        "loop.run_until_complete(translator.translate(DOG)); loop.close()",
        "loop.run_until_complete(translator.translate(DOG)); "
        "in_the_engine(lambda: loop.run_until_complete(translator.translate(MANY)))",
    ],
    ids=["run", "closed loop", "daemon thread"],
)
def test_an_async_translator_need_not_be_closed(python, use):
    program = f"""
        translator, loop = ct2serve.AsyncTranslator(BUNDLE), asyncio.new_event_loop()
        {use}
    """
    assert python(program) == []


def test_other_threads_and_exit_handlers_translate_after_the_main_thread_has_ended(python):
    program = """
        def late():
            global translator
            threading.main_thread().join()
            translator = ct2serve.Translator(BUNDLE)
            print(len(translator.translate(MANY[:200], source="auto", target="de")))

        EARLY_EXIT_HANDLERS.append(lambda: print(translator.translate(DOG).text))
        threading.Thread(target=late).start()
    """
    assert python(program) == ["200", HUND]


# Cores


@pytest.mark.parametrize("settings", [{}, {"replicas": 3}, {"threads": 4, "use_idle_cores": True}])
def test_the_engine_keeps_to_cpu_threads(bundle, engines, monkeypatch, settings):
    running, most, lock, run = [], [0], threading.Lock(), engine.Ct2Engine.run

    def counted(self, asks):
        with lock:
            running.append(self)
            most[0] = max(most[0], len(running))
        try:
            return run(self, asks)
        finally:
            running.remove(self)

    sources = [toy_language.write(words, "en") for words in toy_language.word_lists(64, 3, 9, 1)]
    with ct2serve.Translator(bundle, device="cpu", cpu_threads=1, **settings) as original:
        monkeypatch.setattr(engine.Ct2Engine, "run", counted)
        with ThreadPoolExecutor(8) as callers:
            list(callers.map(original.translate, sources))
        with copy.copy(original) as twin:
            twin.translate(sources)
    assert most == [1] and [each.threads for each in engines] == [1, 1]

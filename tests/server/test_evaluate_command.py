"""`ct2serve evaluate`, whose figures must be sacreBLEU's own."""

import json
import subprocess
import sys
from collections import Counter

import pytest

import ct2serve
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.bundle.stamp import Languages, read_stamp
from ct2serve.workflows.evaluate.corpus import Corpus, find_pair, read_corpus
from ct2serve.workflows.evaluate.scores import Scorer
from support import serving
from support.stamps import restamped


@pytest.fixture
def files(pairs, tmp_path):
    """The flags for sentences and their references, of which every third lacks a word."""
    sources = [source for source, _ in pairs]
    references = [text if n % 3 else text.partition(" ")[2] for n, (_, text) in enumerate(pairs)]
    for name, lines in (("test.en", sources), ("test.de", references)):
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    return ["--source", tmp_path / "test.en", "--reference", tmp_path / "test.de"]


@pytest.fixture
def worse(bundle, tmp_path):
    """The toy model, made to misread every `e`."""
    recipe = read_stamp(bundle).recipe
    reader = recipe["source_tokenizer"] | {"replace": {"e": "o"}}
    return restamped(bundle, tmp_path, "worse", recipe=recipe | {"source_tokenizer": reader})


@pytest.fixture
def evaluate(runtime_env):
    def run(*arguments, status=0):
        result = serving.run("evaluate", *arguments, env=runtime_env)
        assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
        return result

    return run


def test_scores_and_significance_equal_those_of_sacrebleus_command(
    evaluate, bundle, worse, files, pairs, tmp_path
):
    saved = tmp_path / "saved"
    flags = ["--beam-size", "1,2", "--output-dir", saved, "--json"]
    report = json.loads(evaluate(bundle, worse, *files, *flags).stdout)
    first, _, third, _ = entries = report["models"]
    assert [(entry["bundle"], entry["beam_size"]) for entry in entries] == [
        (str(path), beam) for path in (bundle, worse) for beam in (1, 2)
    ]
    assert (saved / "1.txt").read_text("utf-8").splitlines() == [text for _, text in pairs]

    def sacrebleu(*flags):
        command = [sys.executable, "-m", "sacrebleu", files[3], "-m", "chrf", "bleu", "-w", "4"]
        return subprocess.check_output([*command, *flags], text=True)

    theirs = {row["name"]: row for row in json.loads(sacrebleu("-i", saved / "1.txt"))}
    table = sacrebleu("-i", saved / "1.txt", saved / "3.txt", "--paired-bs", "-f", "text")
    for key, name in (("chrf", "chrF2"), ("bleu", "BLEU")):
        assert first[key] == pytest.approx(theirs[name]["score"], abs=1e-4)
        assert report["signatures"][key] == theirs[name]["signature"]
        change = third["against_first"][key]
        assert f"{third[key]:.4f}" in table and f"(p = {change['p_value']:.4f})*" in table
        assert change["significant"] and change["difference"] == third[key] - first[key]

    assert first["bundle_id"] == bundle_id(read_stamp(bundle)) != third["bundle_id"]
    assert first["size_bytes"] > (bundle / "model.bin").stat().st_size
    assert first["against_first"] is None and first["lines_per_second"] > 0
    gaps = [abs(line["chrf"] - line["first_chrf"]) for line in third["differing_lines"]]
    assert len(gaps) == 3 and gaps == sorted(gaps, reverse=True)
    line = third["differing_lines"][0]
    assert (line["source"], line["first_translation"]) == pairs[line["line"] - 1]


def test_thresholds_set_the_exit_status(evaluate, bundle, worse, files):
    passed = evaluate(worse, bundle, *files, "--fail-if-worse", "--min-bleu", "0")
    assert "2 differs from 1 in" in passed.stdout and "nrefs:1|" in passed.stdout
    failed = evaluate(bundle, worse, *files, "--fail-if-worse", "--min-chrf", "100", status=1)
    assert "is below 100" in failed.stderr and "below the first's (p = " in failed.stderr


def test_the_target_is_detected_and_stored_rounding_is_pointed_out(evaluate, t5, tmp_path):
    (tmp_path / "en").write_text("The house is small and the garden is large.\nIt is cold here.\n")
    (tmp_path / "fr").write_text(
        "La maison est petite et le jardin est grand.\nQuel temps glacial !\n"
    )
    flags = ["--source", tmp_path / "en", "--reference", tmp_path / "fr", "--raw", "--json"]
    report = json.loads(evaluate(t5, *flags, "--compute-type", "float32").stdout)
    (entry,) = report["models"]
    assert (report["target"], entry["compute_type"]) == ("fr", "float32")
    assert entry["lowest_lines"][0]["line"] == 2
    assert "--quantization float32" in report["notes"][0]


def test_warnings_are_those_that_a_client_gets(evaluate, bundle, tmp_path):
    texts = ["The dog eats 4711 books.", "Zebras quarrel vexingly.", "The gate is open."]
    (file := tmp_path / "text").write_text("\n".join(texts))
    report = json.loads(evaluate(bundle, "--source", file, "--reference", file, "--json").stdout)
    with ct2serve.Translator(bundle) as translator:
        results = translator.translate(texts)
    codes = [notice.code for each in results for notice in each.warnings]
    (entry,) = report["models"]
    assert codes and entry["warnings"] == Counter(codes)
    assert entry["flagged_share"] == sum(bool(each.warnings) for each in results) / 3
    assert entry["meaning_changed_share"] is None


@pytest.fixture
def flawed(tmp_path):
    """The flags for four lines, with three sentences that the toy model cannot read whole.

    Those are doubted for that fault, but only the two of the first line are long enough to judge.
    """
    long = "The small dog eats bread and the old cat sees the garden near Հայաստան."
    lines = [f"{long} {long}", "The Հայաստան.", *["The dog eats bread."] * 2]
    (file := tmp_path / "flawed").write_text("\n".join(lines), "utf-8")
    return ["--source", file, "--reference", file]


def test_a_flagged_line_counts_once_and_a_changed_meaning_also_apart(
    evaluate, bundle, checker, flawed, tmp_path
):
    strict = restamped(checker, tmp_path, checker={"unrelated": 0.99, "translated": 1})
    (entry,) = json.loads(evaluate(bundle, *flawed, "--checker", strict, "--json").stdout)["models"]
    assert entry["warnings"]["meaning_changed"] == 2
    assert (entry["flagged_share"], entry["meaning_changed_share"]) == (0.5, 0.25)

    head, row = evaluate(bundle, *flawed, "--checker", strict).stdout.splitlines()[2:4]
    assert head.endswith("Warnings  Flagged  Meaning changed")
    assert row.split()[-2:] == ["50.00%", "25.00%"]
    assert evaluate(bundle, *flawed).stdout.splitlines()[2].endswith("Warnings  Flagged")


def test_a_language_that_the_checker_does_not_know_gets_no_share(
    evaluate, bundle, checker, flawed, tmp_path
):
    zulu = restamped(bundle, tmp_path, languages=[{"sources": ["en"], "targets": ["zu"]}])
    report = json.loads(evaluate(zulu, *flawed, "--checker", checker, "--json").stdout)
    assert report["models"][0]["meaning_changed_share"] is None
    assert "no meaning was checked" in report["notes"][-1]


def test_a_checker_that_cannot_be_used_is_reported_before_any_translation(evaluate, bundle, files):
    for flags, expected in (([], "was refused"), (["--raw"], "takes no --checker")):
        message = evaluate(bundle, *files, "--checker", bundle, *flags, status=1).stderr
        assert expected in message and "Translating" not in message


def test_a_mistake_is_reported_before_any_translation(evaluate, bundle, files, tmp_path):
    other = restamped(bundle, tmp_path, languages=[{"sources": ["en"], "targets": ["fr"]}])
    for second, expected in (
        (other, "does not translate en into de"),
        (tmp_path / "x", "no model"),
        (tmp_path / "models.yaml", "is a config file, and a bundle's folder was expected"),
    ):
        message = evaluate(bundle, second, *files, status=1).stderr
        assert expected in message and "Translating" not in message


def test_equal_translations_do_not_differ_significantly():
    corpus = Corpus(["a", "b"], [["Das Tor ist offen.", "Der Hund isst gern."]], [1, 2])
    lines = ["Das Tor ist zu.", "Der Hund isst gern."]
    assert Scorer(corpus, "de").p_values(lines, lines) == {"chrf": 1, "bleu": 1}


@pytest.mark.parametrize(("target", "tokenizer"), [("zh-TW", "zh"), ("ja", "char")])
def test_bleu_suits_a_language_without_spaces(target, tokenizer):
    scorer = Scorer(Corpus(["a"], [["东京是日本的首都"]], [1]), target)
    assert scorer.scores(["东京是日本的都市"])["bleu"] > 50
    assert f"|tok:{tokenizer}|" in scorer.signatures["bleu"]


def corpus_of(source, reference, tmp_path):
    (tmp_path / "source").write_bytes(source.encode())
    (tmp_path / "reference").write_bytes(reference.encode())
    return read_corpus(tmp_path / "source", [tmp_path / "reference"])


@pytest.mark.parametrize(
    ("source", "reference"),
    [
        ("\ufeffa\u2028a\r\nb\r\n", "x\ny"),
        ("a\u2028a\nb\n\n\n", "x\ny\n"),
        ("a\u2028a\n\nb\n", "x\n \ny\n"),
        ("a\u2028a\n\nb\n", "x\ny\n"),
    ],
)
def test_files_as_people_save_them_give_the_same_sentences(source, reference, tmp_path):
    corpus = corpus_of(source, reference, tmp_path)
    assert (corpus.sources, corpus.references) == (["a\u2028a", "b"], [["x", "y"]])


@pytest.mark.parametrize(
    ("source", "reference", "expected"),
    [("a\nb\n", "x\n", r"has 2 lines of text, and \S+ has 1"), ("\n", "\n", "holds no text")],
)
def test_files_that_do_not_line_up_are_refused(source, reference, expected, tmp_path):
    with pytest.raises(UserError, match=expected):
        corpus_of(source, reference, tmp_path)


def test_a_variety_is_never_guessed():
    corpus = Corpus(["a"], [["O cachorro está dormindo no jardim da nossa casa."]], [1])
    offered = [(Languages(sources=("en",), targets=("de", "pt", "pt-BR")),)]
    with pytest.raises(UserError, match=r"could be pt, pt-BR\. Name it with --target-lang"):
        find_pair(corpus, offered, None, None)

"""Models that come ready: OPUS-MT archives, Argos packages and plain CTranslate2 folders."""

import json
import shutil

import numpy
import pytest
import yaml
from sentencepiece import sentencepiece_model_pb2

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import sha256
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters.checks.full_check import Check, CheckFailed
from ct2serve.workflows.sentences import made_up
from support.converting import (
    assert_matches,
    convert,
    convert_here,
    converted,
    edit_json,
    pairs,
    reference,
    refusal,
    translate,
    unstamped,
)
from support.tiny_corpus import HELD_OUT, install, lines, run_module, train_sentencepiece
from support.toy_language import write

PAIR = ("--source-lang", "en", "--target-lang", "de")


def test_an_opus_mt_archive_translates_as_its_weights_do_in_transformers(
    hf_models, tmp_path, output
):
    archive = shutil.make_archive(tmp_path / "opus-2020", "zip", hf_models / "marian_native")
    converted(archive, output, "--quantization", "float32")
    assert pairs(output) == {("en", "de"), ("en", "fr")}
    assert read_stamp(output).converter == "ct2-marian-converter"
    assert_matches(output, reference(hf_models / "marian_native"))


def test_an_opus_mt_vocabulary_of_another_size_is_refused(hf_models, tmp_path, output):
    folder = shutil.copytree(hf_models / "marian_native", tmp_path / "model")
    rows = (folder / "opus.vocab.yml").read_text("utf-8").splitlines()
    (folder / "opus.vocab.yml").write_text("\n".join(rows[:-3]), "utf-8")
    message = refusal(convert(folder, output), output)
    assert f"has {len(rows) - 3} tokens" in message
    assert f"has {len(rows)} rows" in message


@pytest.fixture
def trained_by_marian(hf_models, tmp_path):
    """The tiny OPUS-MT model as Marian's trainer leaves one, with its tokens in one vocab.spm."""
    source, folder = hf_models / "marian_native", tmp_path / "run"
    folder.mkdir()
    for name in ("model.npz", "model.iter5000.npz", "model.npz.optimizer.npz"):
        shutil.copy(source / "opus.npz", folder / name)
    joint = sentencepiece_model_pb2.ModelProto.FromString((source / "source.spm").read_bytes())
    scores = {piece.piece: piece.score for piece in joint.pieces}
    kinds = {"</s>": "CONTROL", "<unk>": "UNKNOWN"}
    ids = yaml.safe_load((source / "opus.vocab.yml").read_text("utf-8"))
    del joint.pieces[:]
    for token in sorted(ids, key=ids.get):
        kind = kinds.get(token, "NORMAL" if token in scores else "UNUSED")
        joint.pieces.add(piece=token, score=scores.get(token, 0), type=kind)
    (folder / "vocab.spm").write_bytes(joint.SerializeToString())
    description = {"models": ["/gpu7/run/model.npz"], "vocabs": ["/gpu7/run/vocab.spm"] * 2}
    (folder / "model.npz.decoder.yml").write_text(yaml.dump(description | {"beam-size": 12}))
    return folder


@pytest.mark.parametrize("given", [".", "model.npz", "model.npz.decoder.yml"])
def test_marian_with_one_vocab_spm(given, trained_by_marian, hf_models, output, capsys):
    convert_here(trained_by_marian / given, output, source_lang="en", quantization="float32")
    assert_matches(output, reference(hf_models / "marian_native"))
    assert "`beam_size: 12`" in capsys.readouterr().err


def test_marian_is_asked_for_its_languages_before_it_is_converted(
    trained_by_marian, output, capsys
):
    (trained_by_marian / "model.npz.decoder.yml").unlink()
    with pytest.raises(UserError, match="Pass --source-lang"):
        convert_here(trained_by_marian, output)
    assert "Converting" not in capsys.readouterr().err


def test_an_opus_mt_card_names_its_languages_in_the_download_line(hf_models, tmp_path, output):
    folder = shutil.copytree(hf_models / "marian_native", tmp_path / "model")
    link = "https://example.org/OPUS-MT-models/en-de+fr/opus-2020.zip"
    (folder / "README.md").write_text(f"* model: transformer\n* download: [opus.zip]({link})\n")
    convert_here(folder, output)
    assert pairs(output) == {("en", "de"), ("en", "fr")}


def test_a_marian_student_is_named(tmp_path, output):
    options = {"type": "transformer", "transformer-decoder-autoreg": "rnn", "dec-cell": "ssru"}
    stored = numpy.frombuffer(yaml.dump(options).encode() + b"\0", "int8")
    numpy.savez(tmp_path / "student.npz", **{"special:model.yml": stored})
    with pytest.raises(UserError, match=r"\(SSRU\) decoder.*Convert the teacher"):
        convert_here(tmp_path / "student.npz", output)


@pytest.fixture
def plain(bundle, tmp_path):
    return unstamped(bundle, tmp_path / "plain")


@pytest.fixture(scope="module")
def argos(tmp_path_factory):
    return install(tmp_path_factory.mktemp("argos"), "argostranslate==1.11.0")


@pytest.mark.parametrize("kind", ["bpe.model", "sentencepiece.model"])
def test_an_argos_package_translates_as_argos_does(
    kind, argos, plain, opennmt_models, tmp_path, output
):
    package = tmp_path / "packages" / "translate-en_de"
    package.mkdir(parents=True)
    metadata = {"package_version": "1.9", "from_code": "en", "to_code": "de"}
    if kind == "bpe.model":
        shutil.copytree(plain, package / "model")
        (package / "model" / "shared.codes").rename(package / kind)
    else:
        converted(opennmt_models / "prefixed", package / "model", *PAIR, "--quantization=float32")
        (package / "model" / "shared.spm").rename(package / kind)
        (package / "model" / "ct2serve.json").unlink()
        metadata["target_prefix"] = "<de>"
    (package / "metadata.json").write_text(json.dumps(metadata))
    run_module("support.tiny_argos", package, packages=[argos])
    archive = shutil.make_archive(tmp_path / "en_de", "zip", package.parent)

    converted(shutil.move(archive, tmp_path / "en_de.argosmodel"), output)
    assert_matches(output, reference(package))


def test_an_adopted_stamp_says_only_what_is_known(plain, output):
    config = json.loads((plain / "config.json").read_text())
    recorded = config.pop("ctranslate2_version")
    converted(plain, output, *PAIR)
    stamp = read_stamp(output)
    assert (stamp.converter, stamp.converter_version) == (None, recorded)

    (plain / "config.json").write_text(json.dumps(config))
    converted(plain, output, *PAIR, "--force")
    stamp = read_stamp(output)
    assert (stamp.converter, stamp.converter_version, stamp.required_cuda) == (None, None, None)
    assert stamp.quantization == "float32"
    assert sha256(output / "model.bin") == sha256(plain / "model.bin")
    words = ["the", "dog", "sees", "a", "bird"]
    assert translate(output, [write(words, "en")]) == [write(words, "de")]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), "Pass --source-lang and --target-lang"),
        ((*PAIR, "--runtime", "cuda10.2"), "cannot be made older"),
        ((*PAIR, "--quantization", "int8"), "compute_type: int8"),
        ((*PAIR, "--source-prefix", "__en__"), "needs '__en__', which its vocabulary lacks"),
        ((*PAIR, "--user-dir", "."), "--user-dir: not an option"),
    ],
)
def test_what_adoption_cannot_do_is_refused(flags, expected, plain, output):
    assert expected in refusal(convert(plain, output, *flags), output)


def test_another_models_tokenizer_is_refused(plain, tmp_path, output):
    train_sentencepiece(tmp_path / "french.model", ["fr"])
    result = convert(plain, output, *PAIR, "--sentencepiece-model", tmp_path / "french.model")
    assert "is not this model's source tokenizer" in refusal(result, output)


def test_a_bundle_is_not_converted_again(bundle, checkpoint, output):
    assert str(checkpoint) in refusal(convert(bundle, output), output)


def test_check_refuses_a_high_share_of_unknown_pieces(plain, output):
    result = convert(plain, output, *PAIR, "--check")  # real English, to a model of 32 words
    assert "does not know" in refusal(result, output)
    assert "Check: 20 sentences, en to de" in result.stdout


def test_check_reads_a_file_from_windows_and_says_when_it_cannot_compare(plain, tmp_path, output):
    file = tmp_path / "my sentences.txt"
    file.write_bytes("\r\n\r\n".join([*lines("en", HELD_OUT), "the " * 200]).encode("utf-8-sig"))
    report = converted(plain, output, *PAIR, "--check", file).stdout
    assert "12 sentences, en to de (1 more do not fit the model)" in report
    assert "unknown pieces:     0 of" in report
    assert "not compared" in report


def test_check_without_sentences_in_the_language_says_what_it_skips(plain, output, capsys):
    convert_here(plain, output, Check(), source_lang="mi", target_lang="de")
    assert "none are built in for mi" in capsys.readouterr().out


def test_check_judges_a_real_model_by_its_language(t5, tmp_path, output):
    flags = {"source_lang": "en", "target_lang": "de"}
    phrase = "translate English to French: "
    with pytest.raises(CheckFailed, match=r"are in fr, and de was asked for.* was not kept"):
        convert_here(unstamped(t5, tmp_path / "t5"), output, Check(), task_phrase=phrase, **flags)


def test_an_end_token_that_scores_do_not_settle_is_asked_for(plain, output):
    edit_json(plain / "config.json", add_source_eos=False)  # and its vocabulary has <blank>
    flags = {"source_lang": "en", "target_lang": "de"}
    with pytest.raises(UserError, match="Pass --source-suffix '</s>' or --source-suffix ''"):
        convert_here(plain, output, **flags)  # it can read none of the sample sentences
    stamp = convert_here(plain, output, source_suffix="", **flags)
    assert stamp.parsed_recipe().source_suffix == ()


def test_a_real_models_scores_show_that_the_caller_must_append_the_end_token(t5, tmp_path, output):
    """With <blank> in its vocabulary, t5-small looks like a folder from Eole."""
    vocabulary = unstamped(t5, tmp_path / "t5") / "shared_vocabulary.json"
    vocabulary.write_text(vocabulary.read_text().replace("<extra_id_99>", "<blank>"))
    flags = {"source_lang": "en", "target_lang": "de"}
    phrase = "translate English to German: "
    check = Check(tuple(made_up(150)))
    stamp = convert_here(vocabulary.parent, output, check, task_phrase=phrase, **flags)
    assert stamp.parsed_recipe().source_suffix == ("</s>",)

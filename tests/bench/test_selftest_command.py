import json

import yaml

from ct2serve.core.engine.host import probe_host
from support.serving import run
from support.stamps import restamped


def test_it_passes_on_the_cpu_without_torch_and_a_server_takes_its_settings(
    bundle, serve, tmp_path
):
    for name in ("torch", "transformers", "matplotlib"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('it was imported')")
    # Each line is more than the model takes at once, and 64 of them more than a usual queue holds.
    (tmp_path / "text").write_text(("The dog eats. The gate is open. " * 1000 + "\n") * 2)
    flags = ("--device", "cpu", "--seconds", 0.2, "--text", tmp_path / "text")
    result = run("selftest", bundle, *flags, env={"PYTHONPATH": str(tmp_path)})
    assert result.returncode == 0, result.stdout + result.stderr
    for words in ("compare cpu int8", "largest batch", "reload cpu", "server", "throughput"):
        assert f"pass     {words}: " in result.stdout
    assert "% of bare CTranslate2's" in result.stdout
    assert ("pass     workers: " in result.stdout) is (probe_host().cpus > 1)
    assert f"0 failed, {1 + (probe_host().cpus == 1)} skipped." in result.stdout

    settings = yaml.safe_load(result.stdout.split("models.yaml:\n\n")[1].split("\n\n")[0])
    server = yaml.safe_load(result.stdout.split("in the config:\n\n")[1].split("\n\n")[0])
    assert server["server"]["workers"] >= 1
    model = serve(server | {"models": {"toy": {"path": bundle, **settings}}}).models()["toy"]
    assert (model["status"], model["compute_type"]) == ("ready", "float32")


def test_a_refused_model_fails_with_the_cure_and_the_rest_is_skipped(bundle, tmp_path):
    result = run("selftest", restamped(bundle, tmp_path, converter_version="99.0"), "--json")
    gate, *rest = json.loads(result.stdout)["steps"]
    assert (result.returncode, gate["result"]) == (1, "fail")
    assert "Convert it again" in gate["reason"]
    assert {step["result"] for step in rest} == {"skipped"}


def test_a_mistake_in_the_command_is_named(bundle):
    for arguments, words in [
        (["no-such-folder"], "is not a folder"),
        ([bundle, "--device", "gpu"], "expected auto, cpu, cuda"),
        ([bundle, "--text", "no-such-file"], "no-such-file"),
    ]:
        result = run("selftest", *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert words in result.stderr and "Traceback" not in result.stderr

"""A bundle meets a server with an older CTranslate2, and the refusal's own command cures it."""

import re
import shlex
import shutil

import pytest

from support.serving import run


@pytest.mark.parametrize(("release", "cuda"), [("2.24.0", "10.2"), ("3.24.0", "11.0")])
def test_the_command_in_a_refusal_cures_it(host, serve, bundle, runtime, tmp_path, release, cuda):
    env = host("11.4", release)
    config = {"models": {"toy": {"path": shutil.copytree(bundle, tmp_path / "my model")}}}
    refusing = serve(config, env=env, wait=False)
    assert refusing.process.wait(60) == 1
    assert f"CTranslate2 {runtime.version}, and this server runs {release}" in refusing.log

    command = shlex.split(re.search(r"`ct2serve (convert .*?)`", refusing.log)[1])
    assert command[command.index("--runtime") + 1] == release
    converted = run(*command)
    assert converted.returncode == 0, converted.stderr

    server = serve(config, env=env)
    model = server.models()["toy"]
    assert (model["converter_version"], model["required_cuda"]) == (release, cuda)
    assert server.translate("The gate is open.") == "Das Tor ist offen."


def test_a_family_that_the_runtime_lacks_is_not_sent_to_convert_again(host, t5):
    result = run("inspect", t5, env=host("10.2", "2.24.0"))
    assert result.returncode == 1
    assert "Converting it again will not help" in result.stdout

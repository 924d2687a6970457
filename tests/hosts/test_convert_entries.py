"""The `convert:` entries of a config."""

from support.serving import run, write_config


def test_entries_are_converted_once_and_a_bad_one_stops_no_other(serve, checkpoint, tmp_path):
    models = {"bad": {"convert": "./absent.pt"}, "toy": {"convert": {"from": checkpoint}}}
    config = write_config(tmp_path / "models.yaml", {"models": models})
    result = run("convert", "--config", config)
    assert result.returncode == 1
    assert "These models were not converted: bad." in result.stderr
    made = (tmp_path / "models/toy/model.bin").stat().st_mtime_ns

    server = serve(config)
    assert server.translate("The gate is open.", model="toy") == "Das Tor ist offen."
    assert server.models()["bad"]["status"] == "refused"
    assert (tmp_path / "models/toy/model.bin").stat().st_mtime_ns == made

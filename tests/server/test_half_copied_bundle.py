import shutil

from support.serving import error_of, until


def test_a_bundle_that_was_half_copied_at_a_request_serves_once_it_is_whole(
    serve, toy, bundle, tmp_path
):
    folder = shutil.copytree(bundle, tmp_path / "copy")
    server = serve(toy({"path": folder, "load": "on_demand"}))
    weights = (folder / "model.bin").read_bytes()
    (folder / "model.bin").write_bytes(weights[:1000])
    assert error_of(server.post("The gate is open.")) == (503, "model_refused")

    (folder / "model.bin").write_bytes(weights)
    until(lambda: server.models()["toy"]["status"] == "unloaded")
    assert server.translate("The gate is open.") == "Das Tor ist offen."
    assert server.metric("model_refusals_total") == 1

import subprocess
import sys
from pathlib import Path

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,negative_data_rejection,"
    "unsupported_method"
)


def test_schemathesis_finds_no_server_error_and_no_departure(serve, bundle, tmp_path):
    server = serve({"server": {"admin_keys": ["admin"]}, "models": {"toy": {"path": bundle}}})
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    # With some seeds, Schemathesis 4.32 stops in its own generator of uploads, before it sends one:
    # "Unsupported type: 'Binary'". A new field of /documents may therefore need another seed.
    command += ["--checks", CHECKS, "--seed", "2", "--max-examples", "150", "--no-color"]
    command += ["--header", "Authorization: Bearer admin", "--suppress-health-check", "all"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout
    assert server.metric("requests_total", route="/translate", status="200") > 0
    assert " ERROR " not in server.log

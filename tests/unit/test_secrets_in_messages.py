"""A key that was written in the wrong way must not come back in the error, and so in the log."""

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.loader import load_config
from ct2serve.server.keys import Keys

SECRET = "Zx81hunter2"


@pytest.mark.parametrize(
    "entry",
    [
        "!@", "*@", "!!@", "!!int @", "!<@>", "!a!@", "&a @: b", "{key: !@ }", "{key: *@ }",
        "{key_env: @}", "{key_file: @}", "{@: 1}", "{key: a, requests_per_minute: @}", '"@\\q"',
        "!@'s", "%@", "`@",
    ],
)  # fmt: skip
def test_the_error_says_where_and_hides_what(entry, tmp_path):
    path = tmp_path / "models.yaml"
    path.write_text(f"models: {{a: }}\nserver:\n  api_keys:\n    - {entry.replace('@', SECRET)}\n")
    with pytest.raises(UserError, match=r"line \d|Entry 1 of api_keys|not valid YAML") as caught:
        Keys(load_config(path).server)
    assert SECRET.lower() not in str(caught.value).lower()

"""`server.public_url` is checked when the config is loaded."""

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.loader import load_config


def loaded(folder, url):
    path = folder / "models.yaml"
    path.write_text(f"server:\n  public_url: '{url}'\nmodels:\n  a: {{path: a}}\n")
    return load_config(path).server.public_url


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("https://example.org", "https://example.org"),
        ("HTTPS://Example.org:443/Tools/mt/", "https://example.org/Tools/mt"),
        ("http://[::1]:8080/", "http://[::1]:8080"),
        ("https://bücher.example/über", "https://xn--bcher-kva.example/%C3%BCber"),
    ],
)
def test_a_path_can_follow_it(tmp_path, written, expected):
    assert loaded(tmp_path, written) == expected


@pytest.mark.parametrize(
    "written",
    [
        "",
        "/mt",
        "example.org/mt",
        "ftp://example.org",
        "https:///mt",
        "https://example.org:99999",
        "https://example.org/m t",
        "https://example.org/?a=b",
        "https://example.org/#top",
        "https://ann@example.org",
    ],
)
def test_anything_else_is_refused_with_its_line(tmp_path, written):
    with pytest.raises(UserError, match=r"line 2: server.public_url: .*https://example.org/mt"):
        loaded(tmp_path, written)

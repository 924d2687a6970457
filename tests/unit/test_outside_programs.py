"""What becomes of a test whose program is missing."""

import pytest

from support.programs import program


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_program_is_a_skip_except_in_ci(ci, outcome, monkeypatch):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(BaseException, match="no-such-program is not installed") as raised:
        program("no-such-program")
    assert raised.type is outcome.Exception


def test_the_first_installed_name_is_taken(tmp_path, monkeypatch):
    (tmp_path / "second").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert program("first", "second") == str(tmp_path / "second")

"""Fixtures that run the command in this process."""

import json

import pytest

from logreg_core.cli import main


@pytest.fixture
def check_json(capsys):
    """Return a function that runs `check --json` and parses its output as strict JSON."""

    def run_check(path, *options):
        assert main(["check", str(path), *map(str, options), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run_check


@pytest.fixture
def write_csv(tmp_path):
    """Return a function that writes text to a temporary table.csv and returns its path."""

    def write_text(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_text(text, encoding=encoding)
        return str(tmp_path / "table.csv")

    return write_text


@pytest.fixture
def capture_error(capsys):
    """Return a function that runs a failing command and returns its single line of stderr."""

    def run_command(*arguments):
        assert main(list(arguments)) == 2
        captured = capsys.readouterr()
        assert not captured.out
        [line] = captured.err.splitlines()
        return line

    return run_command

"""The options of `logreg-lab check`, generated from the settings that declare one."""

import argparse
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from logreg_core.cli.options import CommandParser
from logreg_core.experiment.settings import SECTION_OF, SETTINGS

# Each setting's flag, followed by its metavars.
_OPTIONS = {name: each.cli_option.split() for name, each in SETTINGS.items() if each.cli_option}


def build_check_parser() -> argparse.ArgumentParser:
    """Return the parser of `check`. It leaves values as strings for the settings to validate."""
    parser = CommandParser(
        "logreg-lab check",
        usage="%(prog)s FILE [options]",
        description="Say whether a table has signal and what is wrong with it. "
        "Whatever is not given is chosen as the dashboard chooses it.",
    )
    parser.add_argument("path", type=Path, metavar="FILE", help="a table")
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    for flag, name, metavar, help_text in (
        (
            "--test-file",
            "test_path",
            "FILE",
            "train on all of the first file, and test on this one",
        ),
        ("--report", "report_path", "FILE.html", "also write the live report"),
    ):
        parser.add_argument(flag, dest=name, type=Path, metavar=metavar, help=help_text)
    groups = {name: parser.add_argument_group(name) for name in dict.fromkeys(SECTION_OF.values())}
    for name, (flag, *metavars) in _OPTIONS.items():
        setting, group = SETTINGS[name], groups[SECTION_OF[name]]
        keywords: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if metavars:
            keywords = {"metavar": metavars[0]}
        if setting.is_list:
            keywords |= {"nargs": "+", "action": "extend"}
        group.add_argument(flag, dest=name, help=setting.help.replace("%", "%%"), **keywords)
        if setting.disabled_value is not None:
            keywords = {"action": "store_const", "const": setting.disabled_value}
            group.add_argument(_negate_flag(flag), dest=name, help="don't guess it", **keywords)
    return parser


def get_option_flag(setting: str) -> str:
    """Return the command-line flag of the setting named `setting`, such as "--test-size"."""
    return _OPTIONS[setting][0]


def format_as_options(changes: Mapping[str, Any]) -> str | None:
    """Return the setting `changes` as shell-quoted options; None if empty or one has no option."""
    arguments = []
    for name, value in changes.items():
        # --positive implies one_vs_rest, and the command has no views.
        if name in ("one_vs_rest", "threshold_view") or value == SETTINGS[name].default:
            continue
        if name not in _OPTIONS:
            return None
        flag = get_option_flag(name)
        if isinstance(value, bool) or value == SETTINGS[name].disabled_value:
            arguments.append(flag if value else _negate_flag(flag))
        else:
            arguments += [flag, *map(str, value if isinstance(value, tuple) else [value])]
    return shlex.join(arguments) or None


def _negate_flag(flag: str) -> str:
    """Return the negative form of a command-line `flag`: "--no-x" for "--x"."""
    return flag.replace("--", "--no-")

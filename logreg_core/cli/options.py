"""The argument parsers of the dashboard and of `publish`."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from logreg_core.errors import InputError

_SERVER_OPTION_PREFIXES = ("--server.", "--browser.")


class CommandParser(argparse.ArgumentParser):
    """A parser that rejects abbreviated options and raises `InputError` on a usage error."""

    def __init__(self, prog: str, **keywords: Any) -> None:
        super().__init__(prog, allow_abbrev=False, **keywords)

    def error(self, message: str) -> NoReturn:
        """Raise InputError with `message`, where argparse would print the usage and exit."""
        raise InputError(f"{message}. See {self.prog} --help.")


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib import metadata  # slow to import

        try:
            print(f"logreg-lab {metadata.version('logreg-lab')}")
        except metadata.PackageNotFoundError:
            print("logreg-lab (not installed)")
        parser.exit()


def build_dashboard_parser() -> argparse.ArgumentParser:
    """Return the parser of `logreg-lab [FILE]`, without the options for Streamlit."""
    parser = CommandParser(
        "logreg-lab",
        usage="%(prog)s [FILE] [--server.* VALUE] [--browser.* VALUE]\n"
        "       %(prog)s check FILE [options]\n"
        "       %(prog)s publish DIR [--lessons FOLDER]",
        description="Open the dashboard. Options such as --server.port 8600 go on to Streamlit.",
        epilog="For the verdict on a file in the terminal, see logreg-lab check --help.",
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a table to open")
    parser.add_argument(
        "--version", action=_VersionAction, nargs=0, help="show the version and exit"
    )
    return parser


def build_publish_parser() -> argparse.ArgumentParser:
    """Return the parser of `logreg-lab publish`."""
    description = "Write the lessons as a static site, which needs no server."
    parser = CommandParser("logreg-lab publish", description=description)
    parser.add_argument("directory", type=Path, metavar="DIR", help="where the site goes")
    parser.add_argument("--lessons", type=Path, metavar="FOLDER", help="your own lessons, to add")
    return parser


def split_server_options(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Split `arguments` into (this command's arguments, Streamlit's options with their values)."""
    command_arguments, server_options = [], []
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith(_SERVER_OPTION_PREFIXES):
            command_arguments.append(argument)
        elif "=" in argument:
            server_options.append(argument)
        elif (value := next(remaining, None)) is not None:
            server_options += [argument, value]
        else:
            raise InputError(f"{argument} needs a value.")
    return command_arguments, server_options

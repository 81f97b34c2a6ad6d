"""The `logreg-lab` command: open the dashboard, check a file, or publish the lessons.

Each subcommand imports its dependencies after parsing, so --help and usage errors skip pandas.
"""

import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TextIO

from logreg_core.cli import options
from logreg_core.errors import InputError

EXIT_INPUT_ERROR = 2
EXIT_INTERRUPTED = 130

# Control characters, surrogates, line separators and bidirectional overrides.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_ZERO_WIDTH_JOINERS = "\u200c\u200d"  # safe, and required by several writing systems
_ASCII_FORMS = {"“": '"', "”": '"', "’": "'", "−": "-", "–": "-", "×": "x", "·": "*", "≥": ">="}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with `argv` (by default the process's) and return its exit code."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        if arguments[:1] == ["check"]:
            _run_check(arguments[1:])
        elif arguments[:1] == ["publish"]:
            _run_publish(arguments[1:])
        else:
            return _run_dashboard(arguments)
    except InputError as error:
        _write_lines([f"logreg-lab: {error}"], sys.stderr)
        return EXIT_INPUT_ERROR
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. The flush on exit would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _run_check(arguments: list[str]) -> None:
    """Run the `check` command with `arguments`, and print its result as text or JSON."""
    from logreg_core.cli.check_options import build_check_parser

    values = vars(build_check_parser().parse_args(arguments))
    as_json = values.pop("json")

    from logreg_core.cli.check import check_file

    if as_json:
        from logreg_core.cli.json_output import format_json_lines as format_lines
    else:
        from logreg_core.cli.text_output import format_text_lines as format_lines

    _write_lines(format_lines(check_file(**values)), sys.stdout)


def _run_publish(arguments: list[str]) -> None:
    """Run the `publish` command with `arguments`, which writes the lessons as a static site."""
    parsed = options.build_publish_parser().parse_args(arguments)

    from logreg_core.lessons.site import publish_site

    publish_site(parsed.directory, parsed.lessons, lambda title: _write_lines([title], sys.stdout))
    _write_lines([f"Written to {parsed.directory / 'index.html'}"], sys.stdout)


def _run_dashboard(arguments: list[str]) -> int:
    """Start the dashboard server with `arguments`; on Windows, return its exit code."""
    arguments, server_options = options.split_server_options(arguments)
    path = options.build_dashboard_parser().parse_args(arguments).file

    from logreg_core.cli.launch import launch_server

    return launch_server(path, server_options)


def _write_lines(lines: Iterable[str], stream: TextIO) -> None:
    """Write `lines`, which may quote user data, escaping unsafe and unencodable characters."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    for line in lines:
        stream.write("".join(_escape_character(character, encoding) for character in line) + "\n")
    stream.flush()


def _escape_character(character: str, encoding: str) -> str:
    """Return `character` if it is printable in `encoding`, or else an ASCII form or escape."""
    category = unicodedata.category(character)
    is_safe = category not in _UNSAFE_CATEGORIES or character in _ZERO_WIDTH_JOINERS
    if is_safe and character.encode(encoding, "ignore").decode(encoding):
        return character
    return _ASCII_FORMS.get(character) or character.encode("unicode_escape").decode("ascii")

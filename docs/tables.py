"""Rewrites the docs' tables of settings and options from their declarations: `make docs`."""

import re
from collections.abc import Iterator
from pathlib import Path

from logreg_core.experiment.declaration import Declaration
from logreg_core.experiment.settings import SETTINGS


def _format_code(value: object) -> str:
    return f"`{str(value).lower()}`" if value not in (None, (), "") else ""


def _format_allowed_values(declaration: Declaration) -> str:
    bounds = declaration.bounds
    low, high = bounds.get("ge", bounds.get("gt")), bounds.get("le")
    return f"{low:,} to {high:,}" if high else ", ".join(map(_format_code, declaration.options))


def _format_defaults(declaration: Declaration) -> str:
    legacy = [
        f"version {version}: {_format_code(value) or 'none'}"
        for version, value in declaration.legacy_defaults.items()
    ]
    return "; ".join(filter(None, [_format_code(declaration.default), *legacy]))


def _format_row(name: str, declaration: Declaration, default: str) -> str:
    return f"| `{name}` | {declaration.help} | {_format_allowed_values(declaration)} | {default} |"


def _generate_settings_table() -> Iterator[str]:
    yield "| Setting | Meaning | Allowed | If left out |\n|---|---|---|---|"
    for name, declaration in SETTINGS.items():
        yield _format_row(name, declaration, _format_defaults(declaration))


def _generate_options_table() -> Iterator[str]:
    yield "| Option | Meaning | Allowed | Default |\n|---|---|---|---|"
    for declaration in SETTINGS.values():
        if declaration.cli_option:
            flag, _, values = declaration.cli_option.partition(" ")
            has_negation = not values or declaration.disabled_value is not None
            usage = declaration.cli_option + f"`, `--no-{flag[2:]}" * has_negation
            yield _format_row(usage, declaration, _format_code(declaration.default))


TABLE_GENERATORS = {"formats.md": _generate_settings_table, "command.md": _generate_options_table}


def render_page(file_name: str) -> str:
    """Return the text of the docs page `file_name` with its table regenerated."""
    text = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
    table = "\n".join(TABLE_GENERATORS[file_name]())
    return re.sub(r"(?<=<!-- make docs -->\n)(\|.*\n)*", lambda _: table + "\n", text)


if __name__ == "__main__":
    for page in TABLE_GENERATORS:
        Path(__file__).with_name(page).write_text(render_page(page), encoding="utf-8")

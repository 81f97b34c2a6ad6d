"""The settings that override the detected format of a file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from logreg_core.experiment.declaration import Settings, declare_list, declare_setting

_ENCODINGS = (
    *("utf_8", "utf_16", "utf_16_le", "cp1252", "latin_1", "iso8859_15", "mac_roman", "cp850"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8_r"),
    *("cp932", "gb18030", "big5", "cp949"),
)
_Strings = Annotated[tuple[str, ...], Field(max_length=1000)]
_SEPARATOR_ALIASES = {"tab": "\t", "\\t": "\t", "space": " "}


def _resolve_separator_alias(value: object) -> object:
    """Return the separator that `value` names in `_SEPARATOR_ALIASES`, or `value` unchanged."""
    return _SEPARATOR_ALIASES.get(value, value) if isinstance(value, str) else value


class ReadingSettings(Settings):
    """How a file is parsed. A setting that is None is detected."""

    sheet: str | None = declare_setting(
        None, "Sheet", "The sheet of the workbook to read.", cli_option="--sheet NAME"
    )
    encoding: str | None = declare_setting(
        None,
        "Encoding",
        "Such as utf-8 or cp1251; change it if accented letters look wrong.",
        suggestions={name: name.upper().replace("_", "-") for name in _ENCODINGS},
        cli_option="--encoding NAME",
    )
    separator: Annotated[str | None, BeforeValidator(_resolve_separator_alias)] = declare_setting(
        None,
        "Separator",
        "The character between cells, or tab, or space for any run of blanks.",
        suggestions={",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar"},
        min_length=1,
        max_length=1,
        cli_option="--separator CHAR",
    )
    decimal: Literal[".", ","] | None = declare_setting(
        None,
        "Decimal mark",
        "Whether one and a half is written 1.5 or 1,5.",
        options={".": "Point: 1.5", ",": "Comma: 1,5"},
        cli_option="--decimal MARK",
    )
    skip_rows: int | None = declare_setting(
        None,
        "Lines to skip",
        "Title lines above the header or the first row.",
        ge=0,
        le=1000,
        cli_option="--skip-rows N",
    )
    header: bool | None = declare_setting(
        None,
        "First row is a header",
        "Without one, columns are named column_1, column_2…",
        cli_option="--header",
    )
    interpret: bool = declare_setting(
        True,
        "Interpret cells",
        "Read units, limits such as <1.0, padded numbers, merged cells and tick boxes.",
        legacy_defaults={1: False},
        cli_option="--interpret",
    )
    also_missing: _Strings = declare_list(
        (),
        "Also missing",
        "Cells that hold one of these count as gaps, in every column.",
        cli_option="--also-missing TEXT ...",
    )
    not_missing: _Strings = declare_list(
        (),
        "Not missing",
        "In columns of text, these are labels, though they usually mark a gap.",
        cli_option="--not-missing TEXT ...",
    )
    display_names: _Strings = declare_list(
        (),
        "Display names",
        "What to call columns in place of the file's names.",
        cli_option="--rename OLD=NEW ...",
    )

"""`Grid`, the untyped result of every format reader, and the code that the readers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from logreg_core.arrays import Ints
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.formatting import format_count, format_list
from logreg_core.io.cells import MAX_EXACT_INTEGER, ColumnStyle, RawColumn
from logreg_core.io.header import HeaderLayout, Row
from logreg_core.io.limits import check_table_size
from logreg_core.io.notation import DetectedDecimal
from logreg_core.io.spelling import match_name


@dataclass(frozen=True)
class Grid:
    """A file's raw columns from the first data row on, before row filtering and type inference."""

    format: str
    columns: list[RawColumn]
    layout: HeaderLayout
    decimal: DetectedDecimal
    settings: ReadingSettings  # with the format-specific values detected, such as the separator
    sheets: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    field_counts: Ints | None = None  # for each row of a text file
    declared_styles: Sequence[ColumnStyle | None] = ()  # from the file's metadata, by column


def build_grid_from_arrow(
    file_format: str,
    table: pa.Table,
    settings: ReadingSettings,
    declared_styles: Mapping[str, ColumnStyle] | None = None,
) -> Grid:
    """Return a Grid of the scalar columns of `table`, for a `file_format` with named columns.

    `declared_styles` holds the styles from the file's metadata, by column name.
    """
    check_table_size(*table.shape)
    scalar_indices = [index for index, field in enumerate(table.schema) if _is_scalar(field.type)]
    if not len(table):
        raise make_no_rows_error()
    if not scalar_indices:
        raise InputError(f"The {file_format} file has no column of numbers, text or dates.")
    findings = []
    if skipped := [field.name for field in table.schema if not _is_scalar(field.type)]:
        summary = f"Skipped {format_list(skipped)}, holding lists, records or raw bytes."
        findings.append(Finding("skipped-columns", "note", summary))
    table = table.select(scalar_indices)
    inapplicable = dict.fromkeys(("sheet", "encoding", "separator", "skip_rows", "header"))
    return Grid(
        file_format,
        [_normalize_type(column, settings.interpret) for column in table.columns],
        HeaderLayout([], table.column_names, []),
        DetectedDecimal("."),
        settings.model_copy(update=inapplicable),
        findings=tuple(findings),
        declared_styles=[(declared_styles or {}).get(name) for name in table.column_names],
    )


def _is_scalar(dtype: pa.DataType) -> bool:
    """Return whether the Arrow `dtype` is not a nested, extension or binary type."""
    is_complex = pa.types.is_nested(dtype) or isinstance(dtype, pa.BaseExtensionType)
    return not is_complex and "binary" not in str(dtype)


def _normalize_type(column: RawColumn, interpret: bool) -> RawColumn:
    """Cast `column` to int64, float64 or text; dates and dictionaries are unchanged.

    Integers that float64 would round become text.
    """
    dtype = column.type
    if pa.types.is_integer(dtype) or (interpret and pa.types.is_decimal(dtype) and not dtype.scale):
        if all(abs(end or 0) < MAX_EXACT_INTEGER for end in pc.min_max(column).as_py().values()):
            return column.cast(pa.int64())
    elif pa.types.is_floating(dtype) or pa.types.is_decimal(dtype):
        return column.cast(pa.float64())
    elif pa.types.is_timestamp(dtype) or pa.types.is_date(dtype) or pa.types.is_dictionary(dtype):
        return column
    return column.cast(pa.large_string())


def resolve_sheet_name(requested: str, names: Sequence[str]) -> str:
    """Return the entry of `names` that matches `requested`, or raise InputError."""
    name = match_name(requested, names)
    if name is None:
        raise InputError(
            f"The file has no sheet {format_list([requested])}. Choose from {format_list(names)}.",
            Fix("Use the first sheet with a table", {"sheet": None}),
        )
    return name


def record_sheet_choice(grid: Grid, name: str, names: Sequence[str], is_default: bool) -> Grid:
    """Return `grid` with `name` recorded as the selected one of the file's tables `names`.

    If `is_default`, a finding says that the largest was selected. A single table is not recorded.
    """
    if len(names) == 1:
        return grid
    findings = grid.findings
    if is_default:
        others = format_list(other for other in names if other != name)
        summary = f"Read “{name}”, the largest table in the file. It also holds {others}."
        findings += (Finding("sheet", "note", summary),)
    settings = grid.settings.model_copy(update={"sheet": name})
    return replace(grid, settings=settings, sheets=tuple(names), findings=findings)


def make_no_rows_error() -> InputError:
    """Return the error for a table without data rows."""
    return InputError("The table has no data rows. It needs one row for each case.")


def quote_excerpt(text: str) -> str:
    """Return `text` in quotation marks, on one line and truncated to 60 characters."""
    text = " ".join(text.split())
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def report_skipped_rows(rows: list[Row], location: str) -> list[Finding]:
    """Return a note that `rows` at `location` ("above the table") were skipped; [] if blank."""
    texts = [" ".join(row) for row in rows if any(row)]
    if not texts:
        return []
    suffix = " and what follows" if len(texts) > 1 else ""
    count = format_count(len(texts), "row")
    summary = f"Skipped {count} {location}: {quote_excerpt(texts[0])}{suffix}."
    return [Finding("skipped-rows", "note", summary)]

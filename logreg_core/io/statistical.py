"""Readers for SPSS, Stata, SAS and R files, with their value labels and declared missing values."""

import io
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from logreg_core.errors import InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.cells import ColumnStyle
from logreg_core.io.grid import Grid, build_grid_from_arrow, record_sheet_choice, resolve_sheet_name
from logreg_core.io.limits import check_table_size, check_uncompressed_size
from logreg_core.io.spelling import format_label
from logreg_core.limits import MAX_CELLS, MAX_ROWS

_PYREADSTAT_FUNCTIONS = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def read_with_pyreadstat(file_format: str, content: bytes, settings: ReadingSettings) -> Grid:
    """Parse `content` as the SPSS, Stata or SAS format named by `file_format`."""
    import pyreadstat

    read_file = getattr(pyreadstat, _PYREADSTAT_FUNCTIONS[file_format])
    _, metadata = read_file(io.BytesIO(content), metadataonly=True)
    check_table_size(metadata.number_rows or 0, metadata.number_columns)
    # Some formats store no row count; one row over the limit is enough to reject the file.
    row_limit = min(MAX_ROWS, MAX_CELLS // max(metadata.number_columns, 1)) + 1
    frame, metadata = read_file(
        io.BytesIO(content), row_limit=0 if metadata.number_rows else row_limit
    )
    return _build_grid_from_frame(file_format, frame, metadata.variable_value_labels, settings)


def read_r_data(content: bytes, settings: ReadingSettings) -> Grid:
    """Parse the data frame `settings.sheet`, or the largest one, of the .rds or .rda `content`."""
    import rdata

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days.astype(float), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds.astype(float), unit="s"),
        "haven_labelled": _convert_haven_labelled,
    }
    expanders = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    for compact_class in (b"compact_intseq", b"compact_realseq"):
        expanders[compact_class] = partial(_expand_within_limit, expanders[compact_class])
    with warnings.catch_warnings(action="ignore"):  # rdata warns of each class with no constructor
        parsed = rdata.parser.parse_data(
            content,
            altrep_constructor_dict=expanders,
            extension=".rda" if content[:2] == b"RD" else ".rds",
        )
        converted = rdata.conversion.convert(parsed, constructors, default_encoding="utf-8")
    objects = converted if isinstance(converted, dict) else {"": converted}
    frames = {str(key): value for key, value in objects.items() if isinstance(value, pd.DataFrame)}
    if not frames:
        raise InputError(
            "The R file holds no data frame. Convert with as.data.frame() and save it."
        )
    name = max(frames, key=lambda name: frames[name].size)
    if settings.sheet is not None and len(frames) > 1:
        name = resolve_sheet_name(settings.sheet, list(frames))
    frame = frames[name]
    if not all(str(label).isdecimal() for label in frame.index[:100]):
        frame = frame.reset_index(names="", allow_duplicates=True)
    grid = _build_grid_from_frame("R", frame, {}, settings)
    return record_sheet_choice(grid, name, list(frames), is_default=settings.sheet is None)


def _expand_within_limit(expand: Any, sequence: Any) -> Any:
    """Return `expand(sequence)` after a size check, because R stores 1:1e9 in a few bytes."""
    check_uncompressed_size(8 * int(sequence.value[0]))
    return expand(sequence)


def _convert_haven_labelled(values: Any, attributes: Mapping[str, Any]) -> Any:
    """Apply the missing values and value labels of a column that R's haven package imported."""
    column = pd.Series(values)
    column = column.mask(column.isin(np.ravel(attributes.get("na_values", []))))
    codes: Any = attributes.get("labels")
    if not hasattr(codes, "coords"):
        return column.array
    labels = dict(zip(codes.values, codes.coords[codes.dims[0]].values, strict=True))
    return _apply_value_labels(pa.array(column), labels)[0].to_pandas().array


def _apply_value_labels(
    column: pa.Array, labels: Mapping[Any, str]
) -> tuple[pa.Array, ColumnStyle | None]:
    """Return (`column` with `labels` for codes, style); (`column`, None) if a code has no label."""
    value_labels = {format_label(code): str(label) for code, label in labels.items()}
    encoded = column.dictionary_encode()
    if not 0 < len(encoded.dictionary) <= len(value_labels):
        return column, None
    texts = [value_labels.get(format_label(value)) for value in encoded.dictionary.to_pylist()]
    if not all(texts):
        return column, None
    style = ColumnStyle(is_categorical=True, value_labels=value_labels)
    return pa.array(texts).take(encoded.indices), style


def _build_grid_from_frame(
    file_format: str, frame: pd.DataFrame, labels: Mapping[str, Any], settings: ReadingSettings
) -> Grid:
    """Return `frame` as a Grid. `labels` maps a column name to its {code: label} mapping."""
    columns, styles = [], {}
    for name, values in frame.items():
        column, style = pa.array(values.astype("str") if values.dtype.kind == "c" else values), None
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if name in labels:
            column, style = _apply_value_labels(column, labels[str(name)])
        elif isinstance(values.dtype, pd.CategoricalDtype):
            column, style = column.cast(pa.string()), ColumnStyle(is_categorical=True)
        if style:
            styles[str(name)] = style
        columns.append(column)
    table = pa.table(columns, list(map(str, frame.columns)))
    return build_grid_from_arrow(file_format, table, settings, styles)

"""Operations on raw Arrow columns, as the format readers return them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logreg_core.arrays import Floats, Ints
from logreg_core.io.notation import DecimalMark, match_any

MAX_EXACT_INTEGER = 10**15  # float64 keeps every digit of smaller integers
_UNIQUENESS_SAMPLE_ROWS = 50_000

RawColumn: TypeAlias = pa.ChunkedArray  # text, unless the file itself types it as numbers or dates


@dataclass(frozen=True)
class ColumnStyle:
    """How a column is written. A file to score is parsed with the training file's styles."""

    decimal: DecimalMark = "."
    unit: str = ""  # such as "%" or "mg"
    is_checkbox: bool = False  # any value means yes, and an empty cell means no
    is_categorical: bool = False  # declared by the file, even if the values look like numbers
    is_index: bool = False  # declared by the file to hold row names
    value_labels: Mapping[str, str] = field(default_factory=dict)  # code: label


def is_text(column: RawColumn) -> bool:
    """Return whether `column` has a string or dictionary type."""
    return pa.types.is_dictionary(column.type) or "string" in str(column.type)


def to_stripped_text(column: RawColumn) -> pa.ChunkedArray:
    """Cast `column` to strings without surrounding whitespace; null becomes ""."""
    return pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")


def find_matching_rows(columns: Sequence[RawColumn], cells: Sequence[str]) -> Ints:
    """Return the indices of the rows in which each of `columns` equals its entry in `cells`."""
    # Chunk by chunk, to avoid a copy of a whole text column.
    masks = (pc.equal(to_stripped_text(chunk), cells[0]) for chunk in columns[0].chunks)
    rows = np.flatnonzero(pa.chunked_array(masks, pa.bool_()).to_numpy())
    for column, cell in zip(columns[1:], cells[1:], strict=True):
        if len(rows):
            rows = rows[pc.equal(to_stripped_text(column.take(rows)), cell).to_numpy()]
    return rows


def factorize_column(column: RawColumn) -> tuple[Ints, pa.Array]:
    """Return `(codes, texts)`, such that row i of `column` has the stripped text `texts[codes[i]]`.

    A long column of nearly unique strings is not deduplicated, which would save nothing.
    """
    if (
        len(column) > _UNIQUENESS_SAMPLE_ROWS
        and column.type == pa.string()
        and len(column[:_UNIQUENESS_SAMPLE_ROWS].unique()) > 0.99 * _UNIQUENESS_SAMPLE_ROWS
    ):
        return np.arange(len(column)), to_stripped_text(column).combine_chunks()
    encoded = pc.dictionary_encode(column.combine_chunks())
    texts = to_stripped_text(encoded.dictionary)
    codes = encoded.indices.cast(pa.int32()).fill_null(len(texts)).to_numpy()
    return codes, pa.concat_arrays([texts, pa.array([""], texts.type)])


def mask_missing_markers(column: RawColumn, markers: Sequence[str]) -> RawColumn:
    """Return `column` with null in each cell that equals one of `markers`, ignoring case."""
    if not markers:
        return column
    codes, texts = factorize_column(column)
    is_missing = match_any(texts, [marker.strip().lower() for marker in markers])[codes]
    return pc.if_else(is_missing, None, column) if is_missing.any() else column


def downcast_to_integers(values: Floats) -> Any:
    """Return `values` as int64 (int8 if all are within ±11) if exact, or else unchanged."""
    max_magnitude = np.abs(values).max(initial=0)
    if not max_magnitude < MAX_EXACT_INTEGER or (values != np.rint(values)).any():
        return values
    return values.astype(np.int8 if max_magnitude < 12 else np.int64)

"""Dialect detection for delimited text, and parsing of its lines into string columns."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from logreg_core.arrays import Ints
from logreg_core.errors import Fix, InputError
from logreg_core.io import limits
from logreg_core.io.header import Row

_SEPARATORS = "\t;,|"
_MAX_SNIFFED_CHARACTERS = 20_000
_BATCH_CELLS = 200_000
_ROW_LIMIT_MARGIN = 1000  # during parsing, the row count still includes blank rows and footers
_UNCLOSED_QUOTE_MESSAGE = (
    "A quote in the file is never closed, so its rows can't be told apart. "
    "Close or remove the stray quote."
)


@dataclass(frozen=True)
class Dialect:
    """The separator, quote and escape characters of a delimited file."""

    separator: str  # " " means any run of spaces and tabs
    quote: str = '"'
    escape: str | None = None

    def create_reader(self, lines: Iterable[str]) -> Any:
        """Return a `csv.reader` of `lines` in this dialect."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )


def detect_dialect(lines: list[str], separator: str | None) -> Dialect:
    """Return the Dialect detected in `lines`. A `separator` other than None is used as given."""
    lines = [line.strip(" \n") for line in lines if line.strip()]
    if separator in ('"', "\n", "\r", "\0") or not (separator or "").isascii():
        raise InputError(
            f"{separator!r} can't separate fields. Choose another separator.",
            Fix("Guess the separator", {"separator": None}),
        )
    candidates = [separator] if separator else _find_separator_candidates(lines)
    separated_lines = (line for line in lines if any(each in line for each in candidates))
    sample = "\n".join(islice(separated_lines, 60))[:_MAX_SNIFFED_CHARACTERS]
    if len(sample) == _MAX_SNIFFED_CHARACTERS:
        sample = sample.rpartition("\n")[0]
    single_quoted = '"' not in sample and re.search(r"(^|[\t;,| ])'[^\n]*'([\t;,| \n]|$)", sample)
    has_escapes = '\\"' in sample
    if not sample or (len(candidates) == 1 and not single_quoted and not has_escapes):
        return Dialect(candidates[0])

    import clevercsv  # slow to import, and most files are unambiguous

    sniffed = clevercsv.Sniffer().sniff(re.sub(r"([;,|]) +", r"\1", sample), delimiters=candidates)
    if sniffed is None or sniffed.delimiter not in candidates:
        return Dialect(candidates[0])
    return Dialect(
        sniffed.delimiter,
        "'" if single_quoted and sniffed.quotechar == "'" else '"',
        "\\" if has_escapes and sniffed.escapechar == "\\" else None,
    )


def _find_separator_candidates(lines: list[str]) -> list[str]:
    """Return the separator of a "sep=" line, or else those that occur in most records."""
    if lines and (declaration := re.fullmatch(r'"?sep=([\t;,|: ])"?', lines[0])):
        return [declaration[1]]
    text = re.sub('"[^"]*"', lambda cell: cell[0].replace("\n", " "), "\n".join(lines))
    records = text.split("\n")
    records = records[len(records) // 4 :]  # the first ones may be titles

    def is_frequent(separator: str) -> bool:
        return 2 * sum(separator in record for record in records) > len(records)

    return list(filter(is_frequent, _SEPARATORS)) or [" " if is_frequent(" ") else ","]


def parse_rows(lines: list[str], dialect: Dialect) -> tuple[list[Row], list[int]]:
    """Parse `lines` in `dialect`; return the rows and the index of each row's first line.

    A quoted field may span several lines. The last index is that of the line after the last row.
    """
    reader = dialect.create_reader(lines)
    rows, line_offsets = [], [0]
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            line_offsets.append(reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"Line {line_offsets[-1] + 1:,} starts a field that is too long to be a table's cell. "
            "Check the separator, and look for a quote that is never closed."
        ) from error
    return rows, line_offsets


def parse_columns(
    text: bytes,
    offset: int,
    dialect: Dialect,
    column_count: int,
    dictionary_columns: Collection[int] = (),
) -> tuple[pa.Table, Ints]:
    """Parse `text[offset:]` in `dialect`; return `column_count` string columns and field counts.

    There is one field count per row. The column indices in `dictionary_columns` are
    dictionary-encoded, which saves time and memory.
    """
    dictionary_type = pa.dictionary(pa.int32(), pa.string())
    column_types = {
        str(index): dictionary_type if index in dictionary_columns else pa.string()
        for index in range(column_count)
    }
    quote, padded_quote = dialect.quote.encode(), f"{dialect.separator} {dialect.quote}".encode()
    try:
        # Arrow supports neither runs of whitespace nor a space before a quote.
        if dialect.separator == " " or (quote in text and padded_quote in text):
            lines = io.TextIOWrapper(io.BytesIO(text[offset:]), "utf-8")
            rows = filter(None, dialect.create_reader(lines))
            table, field_counts = _tabulate_ragged_rows(rows, column_count, dialect.separator)
        else:
            buffer = pa.py_buffer(text)[offset:]
            table, field_counts = _parse_with_arrow(buffer, dialect, column_types)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(_UNCLOSED_QUOTE_MESSAGE) from error
    last_cell = table.column(min(int(field_counts[-1]), column_count) - 1)[-1].as_py() or ""
    if "\n" in last_cell.strip() and not text[-100:].rstrip(b" ,;|\t\r\n").endswith((b'"', b"'")):
        raise InputError(_UNCLOSED_QUOTE_MESSAGE)
    return table, field_counts


def _parse_with_arrow(
    buffer: pa.Buffer, dialect: Dialect, column_types: dict[str, pa.DataType]
) -> tuple[pa.Table, Ints]:
    """Return the table and per-row field counts of `buffer`. Ragged rows are parsed by `csv`."""
    ragged_lines: dict[int, str] = {}

    def defer_row(row: arrow_csv.InvalidRow) -> str:
        ragged_lines[row.number - 1] = row.text
        return "skip"

    names, column_count = list(column_types), len(column_types)
    reader = arrow_csv.open_csv(
        buffer,
        arrow_csv.ReadOptions(use_threads=False, block_size=limits.BLOCK_BYTES, column_names=names),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
            invalid_row_handler=defer_row,
        ),
        arrow_csv.ConvertOptions(column_types=column_types, check_utf8=False),
    )
    batches, regular_count = [], 0
    for batch in reader:
        batches.append(batch)
        regular_count += len(batch)
        limits.check_table_size(regular_count + len(ragged_lines) - _ROW_LIMIT_MARGIN, column_count)
    table = pa.Table.from_batches(batches, reader.schema)
    field_counts = np.full(regular_count, column_count)
    if not ragged_lines:
        return table, field_counts
    rows = (next(dialect.create_reader([line]), [""]) for line in ragged_lines.values())
    ragged_table, ragged_counts = _tabulate_ragged_rows(rows, column_count, dialect.separator)
    table = pa.concat_tables([table, ragged_table.cast(table.schema)])
    field_counts = np.append(field_counts, ragged_counts)
    if min(ragged_lines) >= regular_count:
        return table, field_counts
    ragged_indices = list(ragged_lines)
    row_indices = np.append(np.delete(np.arange(len(table)), ragged_indices), ragged_indices)
    order = np.argsort(row_indices, kind="stable")
    return table.take(order), field_counts[order]


def _tabulate_ragged_rows(
    rows: Iterable[Row], column_count: int, separator: str
) -> tuple[pa.Table, Ints]:
    """Return `rows` padded or joined to `column_count` columns, and each row's field count."""
    tables, field_counts, rows = [], [], iter(rows)
    while batch := list(islice(rows, _BATCH_CELLS // column_count + 1)):
        for row in batch:
            while len(row) > column_count and not row[-1].strip():
                row.pop()
            field_counts.append(len(row))
            if len(row) > column_count:
                row[column_count - 1 :] = [separator.join(row[column_count - 1 :])]
            row += [""] * (column_count - len(row))
        limits.check_table_size(len(field_counts) - _ROW_LIMIT_MARGIN, column_count)
        cells = pa.array(batch, pa.list_(pa.string()))
        tables.append(pa.table({str(i): pc.list_element(cells, i) for i in range(column_count)}))
    return pa.concat_tables(tables), np.array(field_counts)

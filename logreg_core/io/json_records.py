"""Reader for JSON: a list of records, JSON Lines, or the orientations that pandas writes."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from logreg_core.errors import InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.grid import Grid, build_grid_from_arrow
from logreg_core.io.limits import check_table_size
from logreg_core.limits import MAX_SHEET_CELLS

# Numbers are kept as strings, so that 1.10 and long identifiers are exported unchanged.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
_NON_WHITESPACE_REGEX = re.compile(r"\S")


def read_json(content: bytes, settings: ReadingSettings) -> Grid:
    """Parse JSON `content` into one row per record. Nested keys become columns such as "a.b"."""
    if content.count(b'":') > MAX_SHEET_CELLS:  # parsing so many would take gigabytes
        raise InputError(f"The JSON has more than {MAX_SHEET_CELLS:,} fields. Save it as CSV.")
    documents = list(_iter_documents(content.decode("utf-8-sig")))
    records = documents if len(documents) > 1 else _extract_records(documents[0])
    if not all(isinstance(record, dict) for record in records):
        raise InputError(
            'The JSON holds no table. It needs a list of records, such as [{"age": 31, "ill": 0}].'
        )
    records = [dict(_flatten_record(record)) for record in records]
    names = list(dict.fromkeys(name for record in records for name in record))
    check_table_size(len(records), len(names), MAX_SHEET_CELLS)
    columns = [_build_column([record.get(name) for record in records]) for name in names]
    return build_grid_from_arrow("JSON", pa.table(columns, names), settings)


def _iter_documents(text: str) -> Iterator[Any]:
    """Yield each top-level JSON value in `text`; raise InputError at a syntax error."""
    end = 0
    while match := _NON_WHITESPACE_REGEX.search(text, end):
        try:
            document, end = _DECODER.raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"The JSON breaks off or has a fault in line {error.lineno:,}: {error.msg}. "
                "Correct it, or export it again."
            ) from error
        yield document


def _extract_records(document: Any) -> list[Any]:
    """Return the rows of a JSON `document`, whether it is stored by row or by column."""
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [dict(zip(names, row, strict=True)) for row in document["data"]]
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    if record_lists := [items for items in lists if items and isinstance(items[0], dict)]:
        return max(record_lists, key=len)
    if len(lists) == len(values) and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if all(isinstance(value, dict) for value in values):
        # Of the two key levels, the one with integer keys, or else the longer, indexes the rows.
        inner_keys = values[0]
        if all(map(str.isdecimal, document)) or not (
            len(inner_keys) > len(values) or all(map(str.isdecimal, inner_keys))
        ):
            return values
        return [{name: cells.get(key) for name, cells in document.items()} for key in inner_keys]
    return [document]


def _flatten_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the (dotted key, value) pairs of the nested `record`, such as ("a.b", 1)."""
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten_record(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _build_column(cells: list[Any]) -> pa.Array:
    """Return `cells` as a string array, or as a null list array if any cell is a list."""
    if any(isinstance(cell, list) for cell in cells):
        return pa.nulls(len(cells), pa.list_(pa.string()))  # reported as a skipped column
    texts = [json.dumps(cell) if isinstance(cell, bool) else cell for cell in cells]
    return pa.array(texts, pa.string())

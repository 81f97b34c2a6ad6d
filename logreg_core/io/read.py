"""Entry points that read a file of any supported format into a `Table`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from logreg_core.errors import InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.build import build_raw_table, build_table
from logreg_core.io.formats import read_grid
from logreg_core.io.grid import quote_excerpt
from logreg_core.io.rows import classify_rows_to_score, select_data_rows
from logreg_core.io.table import Table
from logreg_core.limits import MAX_BYTES

_DEFAULT_SETTINGS = ReadingSettings()


def read_file_bytes(path: Path, max_bytes: int = MAX_BYTES + 1) -> bytes:
    """Return the first `max_bytes` of `path`; raise InputError if unreadable, empty or too big."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"“{path}” is over the limit of {MAX_BYTES // 1024**2} MB. "
                "Save a sample of its rows, or fewer columns."
            )
        with path.open("rb") as file:
            content = file.read(max_bytes)  # bounded, because a pipe reports no size
    except OSError as error:
        raise InputError(f"“{path}” can't be read: {error.strerror}.") from error
    if not content:
        raise InputError(f"“{path}” is empty.")
    return content


def get_printable_name(path: Path) -> str:
    """Return the last component of `path`, with undecodable bytes replaced by "?"."""
    return path.name.encode(errors="replace").decode()


def read_table(content: bytes, name: str, settings: ReadingSettings = _DEFAULT_SETTINGS) -> Table:
    """Parse `content` into a typed Table, detecting each of `settings` that is None.

    Every failure raises InputError. The file's `name` is used only in error messages.
    """
    with _guard_read(content, name):
        table = build_table(read_grid(content, settings))
        return replace(table, content=content, requested_settings=settings)


def read_table_to_score(
    content: bytes, name: str, training_table: Table, sheet: str | None = None
) -> Table:
    """Parse a file to score into an untyped Table, expecting the layout of `training_table`.

    `content` and `name` are the file's bytes and name; a `sheet` of None is detected. Malformed
    rows are kept and marked in `row_errors`. `apply_schema` converts the cells.
    """
    settings = ReadingSettings(sheet=sheet, interpret=training_table.reading.interpret)
    with _guard_read(content, name):
        grid = read_grid(content, settings, training_table)
        row_mask, row_errors = classify_rows_to_score(grid)
        return replace(build_raw_table(grid, row_mask), row_errors=row_errors)


def read_raw_cells(table: Table) -> pd.DataFrame:
    """Return the rows of `table` as written in its file, before type conversion and renaming.

    The file is parsed again, so that raw cells take no memory until an export needs them.
    """
    if not table.content:
        return table.frame
    grid = read_grid(table.content, table.requested_settings)
    train = build_raw_table(grid, select_data_rows(grid)[0]).frame
    if table.external_test_set is None:
        return train
    raw_test = read_raw_cells(table.external_test_set.table)
    typed_test = table.frame[len(train) :].reset_index(drop=True)
    test_columns = {}
    for name, test_name in table.external_test_set.column_names.items():
        raw_name = name if name in train else table.get_original_name(name)
        test_columns[raw_name] = raw_test.get(test_name, typed_test[name])
    test = pd.DataFrame(test_columns)
    dtypes = {name: "str" for name in test if train[name].dtype != test[name].dtype}
    return pd.concat([train.astype(dtypes), test.astype(dtypes)], ignore_index=True)


@contextmanager
def _guard_read(content: bytes, name: str) -> Iterator[None]:
    """Enforce `MAX_BYTES`, convert any exception to InputError, and free Arrow's memory pool."""
    if len(content) > MAX_BYTES:
        megabytes = MAX_BYTES // 1024**2
        raise InputError(f"The file is larger than {megabytes} MB. Use a sample of the rows.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library raises its own exception types on a corrupt file
        raise InputError(
            f"{quote_excerpt(name) if name else 'The file'} is damaged, or not a table that can "
            f"be read ({quote_excerpt(str(error))}). Save it again as CSV or Excel."
        ) from error
    finally:
        pa.default_memory_pool().release_unused()

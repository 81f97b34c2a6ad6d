"""Server time of every view, export and file format, and memory: `python -m benchmarks.wide`."""

import io
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

from benchmarks.client import SEED_EXPANDER_LABEL, PageError, change_seed, open_session, start_app
from benchmarks.data import generate_binary_data
from benchmarks.timing import print_columns, time_calls
from benchmarks.visitors import SESSION_COUNT
from devtools.launch import Server
from logreg_core.experiment.settings import SETTINGS
from logreg_core.io.read import read_table
from logreg_core.paths import APP_ROOT, START_FILE_VARIABLE
from pages.ui.startup import CLEANUP_INTERVAL_SECONDS

ROW_COUNTS = (500, 100_000, 1_000_000)
SYNTHETIC_QUERIES = {"blobs": "source=blobs", "five classes": "source=blobs&classes=5"}
TABLE_KINDS = ("plain", "correlated", "badly scaled", "imbalanced", "categorical")
FEATURE_COUNT = 6
SESSION_TTL_SECONDS = 2  # how long the server keeps a disconnected session

# For each format: the most rows that such a file realistically has, and its writer.
_write_csv = partial(pd.DataFrame.to_csv, index=False)
_write_workbook = partial(pd.DataFrame.to_excel, index=False)
FILE_FORMATS: dict[str, tuple[int, Callable[[pd.DataFrame, io.BytesIO], object]]] = {
    "CSV": (1_000_000, _write_csv),
    "Semicolons, decimal commas": (1_000_000, partial(_write_csv, sep=";", decimal=",")),
    "Tabs, UTF-16": (1_000_000, partial(_write_csv, sep="\t", encoding="utf-16")),
    "Parquet": (1_000_000, pd.DataFrame.to_parquet),
    "Excel": (100_000, partial(_write_workbook, engine="openpyxl")),
    "OpenDocument": (500, partial(_write_workbook, engine="odf")),
}


def generate_table(kind: str, row_count: int) -> pd.DataFrame:
    """Return `row_count` rows of one `kind` in `TABLE_KINDS`, with a yes/no "outcome" column."""
    X, y = generate_binary_data(row_count, FEATURE_COUNT, kind)
    table = pd.DataFrame(X.round(5)).add_prefix("x")
    if kind == "categorical":
        for name, level_count in (("x0", 3), ("x1", 8), ("x2", 20)):
            labels = [f"kind {index}" for index in range(level_count)]
            table[name] = pd.qcut(table[name], level_count, labels)
    return table.assign(outcome=np.where(y, "yes", "no"))


def format_timing(measure: Callable[..., float], *args: object, **kwargs: object) -> str:
    """Call `measure`, which returns seconds; return them as milliseconds, or its error message."""
    try:
        return f"{measure(*args, **kwargs) * 1000:,.0f}"
    except PageError as error:
        return f"failed: {error}"


def time_all_views(server: Server, query: str) -> dict[str, str]:
    """Return the milliseconds of each view and export in one session of `server` with `query`.

    The first page loads the data and fits the model; the others reuse them.
    """
    with open_session(server, query) as client:
        timings = {"Playground, with loading and training": format_timing(client.open_page)}
        timings["Playground again"] = format_timing(client.open_page)
        client.expand_container("Export")
        for button in client.find_elements("download_button"):
            timings[f"Export: {button.label}"] = format_timing(client.request_download, button)
        for page in ("data", "training", "threshold", "model"):
            page_timing = format_timing(client.open_page, page)
            label = SETTINGS[f"{page}_view"].label
            groups = client.find_elements("button_group")
            (selector,) = (group for group in groups if group.label == label)
            first_view, *other_views = (option.content for option in selector.options)
            timings[f"{page.title()}: {first_view}"] = page_timing
            for view in other_views:
                timings[f"{page.title()}: {view}"] = format_timing(
                    client.set_widget, "button_group", label, string_array_value={"data": [view]}
                )
    return timings


def print_view_timings(
    row_counts: Iterable[int] = ROW_COUNTS, table_kinds: Iterable[str] = TABLE_KINDS
) -> None:
    """Print a table for each of `row_counts`: synthetic data, and a file of each `table_kinds`."""
    with TemporaryDirectory() as directory:
        # Each new session opens this file, unless its query names a source.
        path = Path(directory, "table.csv")
        _write_csv(generate_table("plain", ROW_COUNTS[0]), path)
        with patch.dict(os.environ, {START_FILE_VARIABLE: str(path)}), start_app("ours") as server:
            time_all_views(server, "")  # warm-up, for the imports
            for row_count in row_counts:
                columns = {
                    name: time_all_views(server, f"{query}&size={row_count}")
                    for name, query in SYNTHETIC_QUERIES.items()
                }
                for kind in table_kinds:
                    _write_csv(generate_table(kind, row_count), path)
                    columns[f"{kind} file"] = time_all_views(server, "")
                print_columns(f"{row_count:,} rows, ms", columns)


def print_lesson_timings() -> None:
    """Print the milliseconds that each lesson takes to open."""

    def time_lesson(name: str) -> str:
        with open_session(server, f"lesson={name}") as client:
            return format_timing(client.open_page, "lessons")

    names = sorted(path.stem for path in (APP_ROOT / "pages/lesson_texts").glob("*.md"))
    with start_app("ours") as server:
        time_lesson(names[0])  # warm-up, for the imports
        timings = {name: time_lesson(name) for name in names}
    print_columns("Lesson, on its own data", {"ms": timings})


def print_read_timings(row_counts: Iterable[int] = ROW_COUNTS) -> None:
    """Print the median milliseconds to parse each file format at each of `row_counts`."""

    def time_read(table: pd.DataFrame, format_name: str) -> float:
        _, write = FILE_FORMATS[format_name]
        write(table, buffer := io.BytesIO())
        return median(time_calls(partial(read_table, buffer.getvalue(), format_name), 0.2, 3))

    columns = {}
    for row_count in row_counts:
        table = generate_table("categorical", row_count)
        columns[f"{row_count:,} rows"] = {
            name: format_timing(time_read, table, name)
            for name, (max_rows, _) in FILE_FORMATS.items()
            if row_count <= max_rows
        }
    print_columns("Reading a file, ms", columns)


def track_memory(server: Server, change_count: int) -> Iterator[tuple[str, str]]:
    """Yield a label and `server`'s RSS in MB, over `change_count` changes and two load peaks."""

    def format_rss() -> str:
        return f"{psutil.Process(server.process.pid).memory_info().rss / 1024**2:,.0f}"

    with open_session(server) as client:
        client.open_page()
        client.expand_container(SEED_EXPANDER_LABEL)
        yield "The first page", format_rss()
        for step in range(1, change_count + 1):
            change_seed(client, "ours", step + 1)
            if step % (change_count // 5) == 0:
                yield f"After {step:,} changes", format_rss()
    for batch in (1, 2):
        with ExitStack() as stack:
            for seed in range(SESSION_COUNT):
                stack.enter_context(open_session(server, f"size=100000&seed={seed}")).open_page()
            yield f"Class {batch}: {SESSION_COUNT} sessions with 100,000 rows each", format_rss()
        time.sleep(SESSION_TTL_SECONDS + 1)
        with open_session(server) as client:  # a connect or disconnect evicts expired sessions
            client.open_page()
        time.sleep(CLEANUP_INTERVAL_SECONDS + 1)
        yield f"Class {batch} has left", format_rss()


def print_memory_usage(change_count: int = 1000) -> None:
    """Print the server's memory during `change_count` setting changes, and around load peaks."""
    with start_app("ours", f"--server.disconnectedSessionTTL={SESSION_TTL_SECONDS}") as server:
        print_columns("The server's memory", {"MB": dict(track_memory(server, change_count))})


def main() -> None:
    """Print the tables of views, lessons, file formats and memory."""
    print_view_timings()
    print_lesson_timings()
    print_read_timings()
    print_memory_usage()


if __name__ == "__main__":
    main()

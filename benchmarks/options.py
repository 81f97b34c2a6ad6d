"""Time and memory of each option and of `show`: `python -m benchmarks.options [ROWS ...]`."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import measure_process, print_columns

ROW_COUNTS = (1000, 100_000, 1_000_000)
FIT_OPTIONS = "--target churned --features tenure spend calls region"
RANDOM_SPLIT_OPTIONS = f"{FIT_OPTIONS} --split random"
SCORE_OPTIONS = "--target churned --score old new"
OPTIONS_BY_TASK = {
    "`check`, all guessed": "",
    "`--split random`": RANDOM_SPLIT_OPTIONS,
    "`--split group`": f"{FIT_OPTIONS} --split group --split-by customer",
    "`--split time`": f"{FIT_OPTIONS} --split time --split-by month",
    "`--test-file`": f"{FIT_OPTIONS} --test-file {{csv_path}}",
    "`--degree 2`": f"{RANDOM_SPLIT_OPTIONS} --degree 2",
    "`--log`, `--interaction`": f"{RANDOM_SPLIT_OPTIONS} --log spend --interaction tenure region",
    "`--firth`": f"{RANDOM_SPLIT_OPTIONS} --firth",
    "`--min-recall`, with a fit": f"{RANDOM_SPLIT_OPTIONS} --min-recall 0.9",
    "`--report`, with a fit": f"{RANDOM_SPLIT_OPTIONS} --report {{directory}}/report.html",
    "`--score`, two of them": SCORE_OPTIONS,
    "`--min-precision`, with scores": f"{SCORE_OPTIONS} --min-precision 0.5",
    "`--by`, with scores": f"{SCORE_OPTIONS} --by region",
}
READ_FRAME_CODE = "import logreg_core, pandas; table = pandas.read_parquet({path!r}); "
API_CALLS = {
    "`show` of a DataFrame": "logreg_core.show(table, 'churned')._repr_html_()",
    "`show` of its scores": "logreg_core.show(table, 'churned', score='new')._repr_html_()",
}


def generate_customers(row_count: int) -> pd.DataFrame:
    """Return `row_count` rows, 5 per customer, with missing values, a date and two scores."""
    rng = np.random.default_rng(row_count)
    customer = rng.integers(row_count // 5, size=row_count)
    tenure, spend = rng.gamma(3, 10, row_count), rng.lognormal(4, 0.6, row_count)
    calls, region = rng.poisson(2, row_count), rng.integers(8, size=row_count)
    logits = (
        0.4 * calls - 0.04 * tenure + 0.1 * region - 1 + rng.normal(size=row_count // 5)[customer]
    )
    days = np.sort(rng.integers(1000, size=row_count))
    table = {
        "customer": pd.Series(customer).map("C{:07}".format),
        "month": np.datetime64("2022-01-01") + days,
        "region": pd.Series(region).map("region {}".format),
        "tenure": tenure.round(1),
        "spend": np.where(rng.random(row_count) < 0.05, np.nan, spend.round(2)),
        "calls": calls,
        "old": (logits + rng.normal(0, 2, row_count)).round(4),
        "new": (logits + rng.normal(0, 1, row_count)).round(4),
        "churned": np.where(rng.logistic(size=row_count) < logits, "yes", "no"),
    }
    return pd.DataFrame(table)


def measure_commands(row_count: int) -> Iterator[tuple[str, str]]:
    """Yield each task's label and its formatted time and peak memory on `row_count` rows."""
    with TemporaryDirectory() as directory:
        csv_path, parquet_path = f"{directory}/table.csv", f"{directory}/table.parquet"
        table = generate_customers(row_count)
        table.to_csv(csv_path, index=False)
        table.to_parquet(parquet_path)
        commands = {
            task: ["-m", "logreg_core", "check", csv_path]
            + [
                argument.format(csv_path=csv_path, directory=directory)
                for argument in shlex.split(options)
            ]
            for task, options in OPTIONS_BY_TASK.items()
        }
        commands |= {
            task: ["-c", READ_FRAME_CODE.format(path=parquet_path) + call]
            for task, call in API_CALLS.items()
        }
        for task, arguments in commands.items():
            seconds, megabytes, _ = measure_process(*arguments)
            yield task, f"{seconds:.1f} s, {megabytes:,.0f} MB"


def main(row_counts: Iterable[int] = ROW_COUNTS) -> None:
    """Print a table with a column for each of `row_counts`."""
    print_columns(
        "Whole process",
        {f"{row_count:,} rows": dict(measure_commands(row_count)) for row_count in row_counts},
    )


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or ROW_COUNTS)

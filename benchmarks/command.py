"""`logreg-lab check` against a minimal script, as processes: `python -m benchmarks.command`."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.timing import BenchmarkResult, measure_process, print_results

ROW_COUNT, FEATURE_COUNT = 1_000_000, 9
REPEAT_COUNT = 3
MAX_MEMORY_RATIO = 2  # of our peak RSS to the baseline's

BASELINE_SCRIPT = """
import json, sys
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
X = pd.read_csv(sys.argv[1])
y = X.pop("outcome")
print(json.dumps({"auc": roc_auc_score(y, LogisticRegression().fit(X, y).decision_function(X))}))
"""


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    auc: float


def write_table(path: Path) -> None:
    """Write a seeded CSV of normal features and a logistic "outcome" column to `path`."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROW_COUNT, FEATURE_COUNT)).round(5)
    table = pd.DataFrame(X).add_prefix("x")
    table["outcome"] = (rng.logistic(size=ROW_COUNT) < X @ rng.normal(size=FEATURE_COUNT)) * 1
    table.to_csv(path, index=False)


def _measure_once(*arguments: str) -> Measurement:
    seconds, megabytes, stdout = measure_process(*arguments)
    return Measurement(seconds, megabytes, json.loads(stdout)["auc"])


@cache
def measure_commands() -> tuple[Measurement, Measurement]:
    """Run our command and the baseline alternately; return the medians of each, in that order."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "large.csv")
        write_table(path)
        commands = (
            ("-m", "logreg_core", "check", str(path), "--json"),
            ("-c", BASELINE_SCRIPT, str(path)),
        )
        repeats = [[_measure_once(*command) for command in commands] for _ in range(REPEAT_COUNT)]
    ours, baseline = map(Measurement._make, np.median(repeats, axis=0))
    # Our AUC is on the test set and the baseline's on all rows, so they differ by sampling error.
    if abs(ours.auc - baseline.auc) > 0.003:
        raise AssertionError(f"Our AUC {ours.auc} differs from the baseline's {baseline.auc}.")
    return ours, baseline


def run_benchmarks() -> Iterator[BenchmarkResult]:
    """Yield the wall time of `check` on a million rows, with the peak memory in the labels."""
    ours, baseline = measure_commands()
    shape = f"{ROW_COUNT:,}×{FEATURE_COUNT + 1}"
    yield BenchmarkResult(
        f"`logreg-lab check`, {shape}; {ours.megabytes:.0f} MB at the peak",
        ours.seconds,
        f"pandas and scikit-learn; {baseline.megabytes:.0f} MB",
        baseline.seconds,
        target_speedup=1,
    )


if __name__ == "__main__":
    print_results(run_benchmarks())
    ours, baseline = measure_commands()
    ratio = ours.megabytes / baseline.megabytes
    print(f"\nPeak memory is {ratio:.2f}× the baseline's; the limit is {MAX_MEMORY_RATIO}×.")

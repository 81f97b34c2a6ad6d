"""How often a constraint holds on new data: `python -m benchmarks.floors [TRIALS]`."""

import sys
from dataclasses import astuple
from itertools import product
from math import isnan

from devtools.constraint_simulation import METRIC_MINIMUMS, SAMPLERS, simulate_constraint


def main(trial_count: int = 200) -> None:
    """Print a Markdown table of the rates over `trial_count` trials of each scenario."""
    print("| Data | Rows | Constraint | Promised | Then kept | Broken | Best estimate holds |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name, row_count, metric in product(SAMPLERS, (300, 3000), METRIC_MINIMUMS):
        rates = simulate_constraint(SAMPLERS[name], row_count, metric, trial_count)
        cells = ("none" if isnan(rate) else f"{rate:.0%}" for rate in astuple(rates))
        print(f"| {name} | {row_count:,} | {metric} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

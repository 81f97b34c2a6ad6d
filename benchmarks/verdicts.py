"""The verdict's error rates on seeded tables: `python -m benchmarks.verdicts [TRIALS [SEED]]`."""

import sys
from collections import Counter

from devtools.verdict_simulation import (
    CLEAN_SCENARIOS,
    NOISE_SCENARIOS,
    SIGNAL_SCENARIOS,
    estimate_auc_coverage,
    find_false_warnings,
    reports_signal,
    simulate_verdicts,
)


def main(trial_count: int = 300, first_seed: int = 1_000_000) -> None:
    """Print a Markdown table of the rates over `trial_count` tables of each scenario.

    The default `first_seed` avoids the seeds on which the rules were tuned and are tested.
    """
    print(f"| Case, {trial_count} tables of each | Rate |\n|---|--:|")
    sections = {"Noise called signal": NOISE_SCENARIOS, "Signal found": SIGNAL_SCENARIOS}
    for heading, scenarios in sections.items():
        for name, generate in scenarios.items():
            verdicts = simulate_verdicts(generate, trial_count, first_seed)
            rate = sum(map(reports_signal, verdicts)) / trial_count
            print(f"| {heading}: {name} | {rate:.1%} |", flush=True)
    for name, generate in CLEAN_SCENARIOS.items():
        verdicts = simulate_verdicts(generate, trial_count, first_seed)
        code_sets = list(map(find_false_warnings, verdicts))
        code_counts = Counter(code for codes in code_sets for code in codes)
        details = ", ".join(f"`{code}` {count}" for code, count in code_counts.items())
        rate = sum(map(bool, code_sets)) / trial_count
        print(f"| A wrong warning: {name} | {rate:.1%} {details} |", flush=True)
    for positive_count in (20, 50, 200):
        coverage = estimate_auc_coverage(positive_count, 10 * trial_count, first_seed)
        print(f"| The AUC's interval covers it: {positive_count} positives | {coverage:.1%} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

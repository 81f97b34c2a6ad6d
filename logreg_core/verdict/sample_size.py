"""Findings on too few rows: in a class, in a level, per term or in the test set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from logreg_core.arrays import Ints
from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import Finding, Fix
from logreg_core.formatting import format_count, format_list, format_percent
from logreg_core.results import Run
from logreg_core.verdict.signal import MIN_TEST_ROWS_PER_CLASS

IMBALANCE_FRACTION = 0.15
SEVERE_IMBALANCE_FRACTION = 0.05
MIN_CLASS_ROWS = 20
MIN_LEVEL_ROWS = 3
MIN_ROWS_PER_TERM = 5  # of the minority class


def check_imbalance(dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding if a binary `dataset` has a class prevalence under `IMBALANCE_FRACTION`."""
    fractions = np.bincount(dataset.y) / len(dataset.y)
    if len(fractions) == 2 and fractions.min() < IMBALANCE_FRACTION:
        minority, majority = (dataset.classes[code] for code in fractions.argsort())
        yield Finding(
            "imbalance",
            "warning" if fractions.min() < SEVERE_IMBALANCE_FRACTION else "note",
            f"Only {format_percent(fractions.min())} of the rows are “{minority}”.",
            f"Always answering “{majority}” is {format_percent(fractions.max())} accurate, "
            "and the usual threshold may catch few of them.",
            "Judge by precision and recall, and choose the threshold for your goal.",
        )


def check_rare_classes(dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding on the classes of a multiclass `dataset` that have too few rows."""
    sizes = np.bincount(dataset.y)
    order = np.argsort(sizes, kind="stable")
    rare = order[sizes[order] < min(MIN_CLASS_ROWS, sizes.mean() / 2)]
    if len(sizes) <= 2 or not len(rare):
        return
    low, high = sizes[rare[[0, -1]]]
    counts = str(low) if low == high else f"{low} {'and' if len(rare) == 2 else 'to'} {high}"
    names = format_list(dataset.classes[code] for code in rare)
    subject = f"The class {names} has" if len(rare) == 1 else f"The classes {names} have"
    yield Finding(
        "rare-class",
        "warning",
        f"{subject} only {counts} rows.",
        "So few can be neither learned nor tested well.",
        "Merge classes or add rows.",
        _suggest_binary_target(dataset, sizes) if dataset.table.format else None,
    )


def _suggest_binary_target(dataset: Dataset, class_sizes: Ints) -> Fix:
    """Return a fix that binarizes the target: near its median if numeric, else largest vs rest."""
    values = pd.to_numeric(pd.Series(dataset.classes), errors="coerce").to_numpy(dtype=float)
    if np.isfinite(values).all():
        order = values.argsort()
        counts_below = class_sizes[order].cumsum()[:-1]
        cutoff = float(values[order][1 + np.abs(counts_below - class_sizes.sum() / 2).argmin()])
        return Fix(f"Cut the target at {cutoff:g}", {"target_cut": cutoff, "positive": None})
    largest = dataset.classes[class_sizes.argmax()]
    return Fix(f"Model “{largest}” against the rest", {"positive": largest, "one_vs_rest": True})


def check_rare_levels(dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding on the category levels of `dataset` with under `MIN_LEVEL_ROWS` rows."""
    levels = [
        f"{name}={level}"
        for name, column in dataset.features.select_dtypes("category").items()
        for level, count in column.value_counts(sort=False).items()
        if 0 < count < min(MIN_LEVEL_ROWS, len(column) / 20)
    ]
    if levels:
        summary = f"Only one or two rows have {format_list(levels, 4, 'or')}."
        explanation = "Little can be learned about such a category, so its interval is very wide."
        yield Finding("rare-level", "note", summary, explanation)


def check_rows_per_term(run: Run) -> Iterator[Finding]:
    """Yield a finding if an unpenalised `run` has too few minority-class rows for its terms."""
    settings, term_count = run.run_config.model, len(run.term_names)
    sizes = np.bincount(run.dataset.y[run.train_rows])
    minority = np.argsort(sizes)[-2]  # the second largest; `check_rare_classes` reports the others
    size = int(sizes[minority])
    if settings.l2 or settings.l1 or term_count < 2 or size >= MIN_ROWS_PER_TERM * term_count:
        return
    l2 = float(
        f"{term_count / len(run.train_rows):.1g}"
    )  # a prior variance of about 1 on the logit
    yield Finding(
        "few-positives",
        "warning",
        f"{format_count(term_count, 'term')} are fitted to only "
        f"{format_count(size, 'training row')} of “{run.dataset.classes[minority]}”.",
        f"With under {MIN_ROWS_PER_TERM} such rows a term, the weights follow noise.",
        f"Use {'a lower degree' if settings.degree > 1 else 'fewer features'} or a penalty.",
        Fix(f"Add an L2 penalty of {l2:g}", {"l2": l2}),
    )


def check_test_set_size(run: Run) -> Iterator[Finding]:
    """Yield a finding if the test set of a binary `run` has too few rows of one class."""
    dataset = run.dataset
    sizes = np.bincount(dataset.y[run.test_rows], minlength=2)
    minority = int(sizes[1] <= sizes[0])
    if len(dataset.classes) > 2 or not sizes.any() or sizes[minority] >= MIN_TEST_ROWS_PER_CLASS:
        return
    is_random = dataset.column_settings.split in (None, "random")
    is_half_enough = is_random and np.sum(dataset.y == minority) >= 2 * MIN_TEST_ROWS_PER_CLASS
    yield Finding(
        "few-test-rows",
        "warning" if sizes[minority] < MIN_TEST_ROWS_PER_CLASS / 2 else "note",
        f"The test rows hold only {sizes[minority]} of “{dataset.classes[minority]}”.",
        "Precision, recall and the test AUC swing widely from one split to the next.",
        "Hold out more rows." if is_half_enough else "Read them as rough, or add rows.",
        Fix("Hold out half of the rows", {"test_size": 0.5}) if is_half_enough else None,
    )
